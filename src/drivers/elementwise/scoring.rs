//! Log densities: the kernel does each block, and scalar code repairs the elements that it leaves as NaN.

use crate::drivers::elementwise::table::{FamilyTable, Kernels, numbers};
use crate::drivers::instance::Instance;
use crate::drivers::scores::{BlockScores, Scorer, Scores, Sink};
use crate::dtype::erased::Erase;
use crate::dtype::{Element, Scalar};
use crate::error::Result;
use crate::simd::{BLOCK, Native, find_nans};
use crate::special::MAX_PARAMETERS;
use crate::tensor::TensorRef;
use crate::tensor::walk::{Few, Walker, with_columns};

impl BlockScores for FamilyTable {
    fn score(
        &self,
        instance: &Instance,
        value: &TensorRef<'_>,
        shape: &[usize],
        in_f32: bool,
        run: &mut dyn FnMut(&Scorer<'_>) -> Result<()>,
    ) -> Result<()> {
        match in_f32 {
            true => score(self, &self.in_f32, instance, value, shape, run),
            false => score(self, &self.in_f64, instance, value, shape, run),
        }
    }
}

fn score<T: Native>(
    family: &FamilyTable,
    kernels: &Kernels<T>,
    instance: &Instance,
    value: &TensorRef<'_>,
    shape: &[usize],
    run: &mut dyn FnMut(&Scorer<'_>) -> Result<()>,
) -> Result<()> {
    let params = instance.tensors();
    let kernel = kernels.score.prepare(&params, shape)?;
    let terms = kernel.terms();
    let inputs: Few<_> = params.iter().chain(&terms).chain([value]).collect();
    let walker = Walker::new(&inputs, shape)?;
    run(&|range, mut sink| {
        walker.blocks::<T>(range, 1, &mut |block| {
            let (start, len) = (block.start, block.len);
            let repaired = |i: usize| {
                let at = |input: usize| match block.inputs[input][i] {
                    inexact if inexact.is_nan() => walker.at(input, start + i).to_f64(),
                    exact => exact.to_f64(),
                };
                (family.log_prob_repaired)(&numbers(family.count, at), at(inputs.len() - 1))
            };
            if let Sink::Store(part) = &mut sink
                && let Some(out) = part.direct::<T>(start, len)
            {
                if kernel.run(block.inputs, len, out) {
                    repair(out, |i| T::from_f64(repaired(i)));
                }
                return Ok(());
            }
            let results = &mut block.spare[0].0[..len];
            let flagged = kernel.run(block.inputs, len, results);
            deliver(&mut sink, start, results, flagged.then_some(&repaired))
        })
    })
}

#[cold]
fn repair<T: Native>(scores: &mut [T], repaired: impl Fn(usize) -> T) {
    let mut positions = [0; BLOCK];
    let count = find_nans(scores, &mut positions);
    positions[..count].iter().for_each(|&i| scores[usize::from(i)] = repaired(i.into()));
}

/// Hands a block to the sink; in f64 if it has repairs, which may be beyond the range of f32.
fn deliver<T: Native>(
    sink: &mut Sink<'_, '_>,
    start: usize,
    results: &mut [T],
    repaired: Option<&impl Fn(usize) -> f64>,
) -> Result<()> {
    with_columns::<f64, _>(2, |columns| {
        let (wide, spare) = columns.split_at_mut(1);
        let (wide, spare) = (&mut wide[0].0[..results.len()], &mut spare[0].0);
        if let Some(repaired) = repaired {
            wide.iter_mut().zip(&*results).for_each(|(slot, result)| *slot = result.to_f64());
            repair(wide, repaired);
            return sink.take(start, Scores::F64(wide), spare);
        }
        let mut erased = T::erase_mut(results);
        match f32::slice_mut(&mut erased) {
            Some(scores) => sink.take(start, Scores::F32(scores), spare),
            None => sink.take(
                start,
                Scores::F64(f64::slice_mut(&mut erased).unwrap_or_default()),
                spare,
            ),
        }
    })
}

/// One score, with the bits that a block gives.
#[inline]
pub(crate) fn score_one(family: &FamilyTable, params: &[f64], value: Scalar, in_f32: bool) -> f64 {
    let x = value.to_f64();
    let score = if in_f32 {
        score_in_f32(family, params, value).unwrap_or(f64::NAN)
    } else {
        (family.log_prob_or_nan)(params, x)
    };
    if score.is_nan() { (family.log_prob_repaired)(params, x) } else { score }
}

/// `None` unless f32 holds the parameters and the value.
#[inline(never)]
fn score_in_f32(family: &FamilyTable, params: &[f64], value: Scalar) -> Option<f64> {
    let narrow = |wide: f64| Some(wide as f32).filter(|&narrow| f64::from(narrow) == wide);
    let (mut row, mut score) = ([0.0; MAX_PARAMETERS + 1], [0.0]);
    for (slot, &param) in row.iter_mut().zip(&params[..family.count]) {
        *slot = narrow(param)?;
    }
    row[family.count] = match value {
        Scalar::Int(count) => i32::try_from(count).ok()?.to_f32_or_nan(),
        _ => narrow(value.to_f64())?,
    };
    family.in_f32.score.run(
        &row.each_ref().map(std::slice::from_ref)[..=family.count],
        1,
        &mut score,
    );
    Some(score[0].into())
}

/// The scores of a few f64 under one distribution.
pub(crate) fn score_few(family: &FamilyTable, params: &[f64], values: &[f64], out: &mut [f64]) {
    if let Some(compiled) = family.in_f64.score.for_scalar_params().filter(|_| values.len() > 1) {
        let mut columns = [values; MAX_PARAMETERS + 1];
        columns
            .iter_mut()
            .zip(&params[..family.count])
            .for_each(|(column, param)| *column = std::slice::from_ref(param));
        if !compiled(&columns, values.len(), out) {
            return;
        }
    }
    out.iter_mut()
        .zip(values)
        .for_each(|(score, &x)| *score = score_one(family, params, Scalar::Float(x), false));
}
