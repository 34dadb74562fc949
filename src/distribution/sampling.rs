//! The driver of `sample`: picks the table or the precision, and draws by the block.

use std::sync::Arc;

use super::family::Kernels;
use super::{Elementwise, Engine, RawDistribution};
use crate::dtype::DType;
use crate::error::{Error, Result, error};
use crate::random::{Alias, Bulk, Draws, Noise, Slot, Source};
use crate::simd::{BLOCK, Lane, Native};
use crate::tensor::parallel::Memo;
use crate::tensor::shape::join;
use crate::tensor::walk::{Few, Walker};
use crate::tensor::{Dense, TensorMut, TensorRef};

/// The most counts that a single distribution's table holds.
const MAX_TABLE: f64 = 2048.0;

pub(super) fn failed() -> Error {
    error!(Parameter, "the sampler found no draw for these parameters")
}

pub(super) fn sample(
    family: &Elementwise,
    engine: &Engine,
    source: Source,
    out: TensorMut<'_>,
) -> Result<()> {
    if let Some((first, table)) = table_of(family, engine)? {
        return from_table(table, *first, source, out);
    }
    by_formula(family, engine, &engine.tensors(), source, out)
}

/// The first count and the table of a single distribution, if it is drawn from one.
pub(super) fn table_of<'a>(
    family: &Elementwise,
    engine: &'a Engine,
) -> Result<Option<&'a (f64, Alias)>> {
    if !engine.is_single() {
        return Ok(None);
    }
    Ok(engine.cache.alias.get_or_try(|| tabulate(family, engine))?.as_deref())
}

/// The one f32 draw at the source's first position.
#[cfg(feature = "gpu")]
pub(crate) fn draw_at(family: &Elementwise, params: &[f32], source: Source) -> Result<f32> {
    let (params, mut draw): (Few<_>, _) =
        (params.iter().map(crate::AsTensor::<f32>::as_tensor).collect(), [0.0]);
    in_blocks(&family.single, &params, source, TensorMut::flat(&mut draw, &[]))?;
    Ok(draw[0])
}

/// Runs the family's sampler on `params`, which are the engine's or some of them.
pub(super) fn by_formula(
    family: &Elementwise,
    engine: &Engine,
    params: &[TensorRef<'_>],
    source: Source,
    out: TensorMut<'_>,
) -> Result<()> {
    if engine.dtype == DType::F64 || (family.samples_in_f64)(&engine.extents) {
        in_blocks(&family.double, params, source, out)
    } else {
        in_blocks(&family.single, params, source, out)
    }
}

/// The elements of a parameter at some positions of the batch.
pub(super) fn choose(param: &TensorRef<'_>, batch: &[usize], chosen: &[usize]) -> Result<Dense> {
    let inputs = [param];
    let walker = Walker::new(&inputs, batch)?;
    Dense::from_fn(&[chosen.len()], |i| walker.at(0, chosen[i]).to_f64())
}

fn tabulate(family: &Elementwise, engine: &Engine) -> Result<Option<Arc<(f64, Alias)>>> {
    let is_long = |(first, last): &(f64, f64)| {
        last - first >= MAX_TABLE || last.max(-first) > Alias::MAX_LEN as f64
    };
    let span = (family.span)(&engine.single_params()).filter(|span| !is_long(span));
    let Some((first, last)) = span else { return Ok(None) };
    let counts = Dense::from_fn(&[(last - first) as usize + 1], |i| first + i as f64)?;
    let shape = join(&engine.batch, counts.shape());
    let masses = Dense::collect(&shape, |out| engine.write_prob(&counts.tensor(), out))?;
    Ok(Some(Arc::new((first, Alias::new(&masses)?))))
}

/// Draws `first` plus an index of the table; f32 holds every sum.
pub(super) fn from_table(
    table: &Alias,
    first: f64,
    source: Source,
    out: TensorMut<'_>,
) -> Result<()> {
    let mut walker = Walker::new(&[], out.shape())?;
    walker.phase = source.offset % BLOCK;
    out.fill(1, &|mut part| {
        walker.blocks::<f32>(part.range(), 1, &mut |block| {
            let draws = &mut block.spare[0].0[..block.len];
            table.fill(source, block.start, first as f32, draws);
            part.store(block.start, draws)
        })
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
    draw_blocks(&inputs, source, out, &|draws| (kernels.sample)(draws, &slots))
}

/// Runs `sampler` on each block of the output.
pub(super) fn draw_blocks<T: Native>(
    inputs: &[&TensorRef<'_>],
    source: Source,
    out: TensorMut<'_>,
    sampler: &(dyn Fn(&mut Bulk<'_, T>) -> Slot + Sync),
) -> Result<()> {
    let (mut walker, dtype) = (Walker::new(inputs, out.shape())?, out.dtype());
    walker.phase = source.offset % BLOCK;
    out.fill(1, &|mut part| {
        walker.blocks::<T>(part.range(), Bulk::<T>::COLUMNS, &mut |block| {
            let (start, mut draws) = (block.start, Bulk::new(source, block, dtype));
            let slot = sampler(&mut draws);
            part.store(start, draws.finish(slot).ok_or_else(failed)?)
        })
    })
}

/// Writes `inverse` of each element of `numbers` and a signed uniform.
pub(crate) fn invert(
    numbers: &TensorRef<'_>,
    source: Source,
    out: TensorMut<'_>,
    inverse: &(dyn Fn(f64, f64) -> f64 + Sync),
) -> Result<()> {
    draw_blocks::<f64>(&[numbers], source, out, &|draws| {
        let u = draws.noise(Noise::Uniform);
        draws.map([Slot::parameter(0, false), u], |[number, u]| Lane(inverse(number.0, u.0)))
    })
}

/// Noise of one kind.
pub(crate) fn noise(kind: Noise, source: Source, shape: &[usize]) -> Result<Dense> {
    Dense::collect(shape, |out| draw_blocks::<f64>(&[], source, out, &|draws| draws.noise(kind)))
}
