//! Draws: from a table, by the family's sampler, or by inversion.

use std::sync::OnceLock;

use rand::Rng;

use super::tails;
use crate::api::operations::TailOp;
use crate::api::raw::RawDistribution;
use crate::drivers::draws::{draw_blocks, failed, from_table};
use crate::drivers::elementwise::element::Element;
use crate::drivers::elementwise::table::{FamilyTable, Kernels};
use crate::drivers::instance::Instance;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::random::{Alias, Bulk, Draws, Noise, Single, Slot, Source};
use crate::simd::{BLOCK, Native};
use crate::special::TailMass;
use crate::tensor::parallel::Memo;
use crate::tensor::shape::join;
use crate::tensor::walk::{Few, Walker};
use crate::tensor::{Dense, TensorMut, TensorRef};

/// The most counts that a single distribution's table holds.
const MAX_TABLE: f64 = 2048.0;

/// The first count, and a table for draws from there on.
type CountTable = OnceLock<Option<(f64, Alias)>>;

pub(crate) fn sample(
    family: &FamilyTable,
    instance: &Instance,
    source: Source,
    out: TensorMut<'_>,
) -> Result<()> {
    if let Some((first, table)) = table_of(family, instance)? {
        return from_table(table, *first, source, out);
    }
    by_formula(family, is_wide(family, instance), &instance.tensors(), source, out)
}

/// The first count and the table of a single distribution, if it is drawn from one.
pub(crate) fn table_of<'a>(
    family: &FamilyTable,
    instance: &'a Instance,
) -> Result<Option<&'a (f64, Alias)>> {
    if !instance.is_single() || !family.support.is_discrete() {
        return Ok(None);
    }
    Ok(instance.tables::<CountTable>().get_or_try(|| tabulate(family, instance))?.as_ref())
}

fn tabulate(family: &FamilyTable, instance: &Instance) -> Result<Option<(f64, Alias)>> {
    let element = Element::new(family, instance.numbers());
    let likely = (family.likely_counts)(&element.params).or_else(|| {
        let [first, last] = [1.0, -1.0]
            .map(|side| family.lacks_sampler().then(|| invert(&element, side / u64::MAX as f64)));
        first.zip(last)
    });
    let is_short = |(first, last): &(f64, f64)| {
        (0.0..MAX_TABLE).contains(&(last - first)) && last.max(-first) <= Alias::MAX_LEN as f64
    };
    let Some((first, last)) = likely.filter(is_short) else { return Ok(None) };
    let counts = Dense::from_fn(&[(last - first) as usize + 1], |i| first + i as f64)?;
    let shape = join(&instance.batch, counts.shape());
    let masses = Dense::collect(&shape, |out| instance.write_prob(&counts.tensor(), out))?;
    Ok(Some((first, Alias::new(&masses)?)))
}

/// The quantile at a signed uniform.
fn invert(element: &Element<'_>, u: f64) -> f64 {
    let op = if u > 0.0 { TailOp::Quantile } else { TailOp::Isf };
    element.quantile(op, u.abs(), TailMass::new(u.abs(), u < 0.0), f64::NAN)
}

pub(crate) fn draw_one(
    family: &FamilyTable,
    instance: &Instance,
    rng: &mut dyn Rng,
    dtype: DType,
) -> Result<f64> {
    let (params, mut draws) = (instance.numbers(), Single { rng, dtype });
    match (family.draw)(&mut draws, &params) {
        draw if !draw.is_nan() => Ok(draw),
        _ if family.lacks_sampler() => {
            let (columns, mut draw) = (params.each_ref().map(std::slice::from_ref), [0.0]);
            by_inversion(
                family,
                &columns[..family.count],
                &[draws.noise(Noise::Uniform).0],
                &mut draw,
            )
            .map(|()| draw[0])
        }
        _ => Err(failed()),
    }
}

/// Writes the quantiles at signed uniforms, each from the tail that it is nearer to.
fn by_inversion(
    family: &FamilyTable,
    params: &[&[f64]],
    uniforms: &[f64],
    out: &mut [f64],
) -> Result<()> {
    let (mut levels, mut results) = ([0.0; BLOCK], [0.0; BLOCK]);
    let (levels, results) = (&mut levels[..out.len()], &mut results[..out.len()]);
    for (op, side) in [(TailOp::Quantile, 1.0), (TailOp::Isf, -1.0)] {
        for (level, u) in levels.iter_mut().zip(uniforms) {
            *level = if u * side > 0.0 { u.abs() } else { f64::NAN };
        }
        tails::in_f64(
            family,
            op,
            &params.iter().copied().chain([&*levels]).collect::<Few<_>>(),
            results,
        );
        (0..out.len()).filter(|&i| !levels[i].is_nan()).for_each(|i| out[i] = results[i]);
    }
    match out.iter().position(|draw| draw.is_nan()) {
        Some(i) => Element::at(family, params, i).expect_normalised().and(Err(failed())),
        None => Ok(()),
    }
}

/// The one f32 draw at the source's first position, of a batch that `is_wide` if it is sampled in f64.
#[cfg(feature = "gpu")]
pub(crate) fn draw_at(
    family: &FamilyTable,
    params: &[f64],
    is_wide: bool,
    source: Source,
) -> Result<f64> {
    let params: Few<_> = params.iter().map(crate::AsTensor::<f64>::as_tensor).collect();
    let (mut count, mut draw) = ([0.0f64], [0.0f32]);
    match family.support.is_discrete() {
        true => by_formula(family, is_wide, &params, source, TensorMut::flat(&mut count, &[]))
            .map(|()| count[0]),
        false => by_formula(family, is_wide, &params, source, TensorMut::flat(&mut draw, &[]))
            .map(|()| draw[0].into()),
    }
}

fn is_wide(family: &FamilyTable, instance: &Instance) -> bool {
    instance.dtype == DType::F64 || (family.samples_in_f64)(&instance.extents)
}

/// Draws with `params`, in f64 if the batch that they are from `is_wide`.
fn by_formula(
    family: &FamilyTable,
    is_wide: bool,
    params: &[TensorRef<'_>],
    source: Source,
    out: TensorMut<'_>,
) -> Result<()> {
    if family.lacks_sampler() {
        out.map_blocks(
            &params.iter().collect::<Few<_>>(),
            tails::SCALAR_COST,
            &|start, columns, results| {
                let uniforms = crate::drivers::draws::noise(
                    Noise::Uniform,
                    source.advanced(start),
                    &[results.len()],
                )?;
                by_inversion(family, columns, &uniforms, results)
            },
        )
    } else if is_wide {
        in_blocks(&family.in_f64, params, source, out)
    } else {
        in_blocks(&family.in_f32, params, source, out)
    }
}

/// The elements of a parameter at some positions of the batch.
pub(crate) fn choose(param: &TensorRef<'_>, batch: &[usize], chosen: &[usize]) -> Result<Dense> {
    let inputs = [param];
    let walker = Walker::new(&inputs, batch)?;
    Dense::from_fn(&[chosen.len()], |i| walker.at(0, chosen[i]).to_f64())
}

/// Draws each element from the element of the batch at its `chosen` position.
pub(crate) fn sample_chosen(
    family: &FamilyTable,
    instance: &Instance,
    source: Source,
    chosen: &[usize],
) -> Result<Dense> {
    let columns = instance
        .tensors()
        .iter()
        .map(|param| choose(param, &instance.batch, chosen))
        .collect::<Result<Few<_>>>()?;
    let params: Few<_> = columns.iter().map(Dense::tensor).collect();
    Dense::collect(&[chosen.len()], |out| {
        by_formula(family, is_wide(family, instance), &params, source, out)
    })
}

fn in_blocks<T: Native>(
    kernels: &Kernels<T>,
    params: &[TensorRef<'_>],
    source: Source,
    out: TensorMut<'_>,
) -> Result<()> {
    let slots: Few<_> =
        params.iter().enumerate().map(|(i, param)| Slot::parameter(i, param.len() == 1)).collect();
    let inputs: Few<_> = params.iter().collect();
    if let Some(compiled) = kernels.compiled.sample {
        return draw_blocks(Bulk::<T>::COLUMNS, &inputs, source, out, &|draws| {
            compiled(draws, &slots)
        });
    }
    let sampler = kernels.sampler(out.dtype());
    let scratch = sampler.scratch().ok_or_else(|| {
        error!(
            Unsupported,
            "a sampler may ask for noise 31 times in a branch, and have branches 8 deep"
        )
    })?;
    draw_blocks(scratch, &inputs, source, out, &|draws| sampler.run(draws, &slots))
}
