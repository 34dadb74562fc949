//! The driver of `log_prob`: prepares terms, runs the kernel by the block, and repairs what it flags.

use smallvec::SmallVec;

use super::engine::{Scorer, Scores, Sink};
use super::family::Kernels;
use super::{Elementwise, Engine};
use crate::dtype::erased::Erase;
use crate::dtype::{Element, Scalar};
use crate::error::Result;
use crate::simd::{BLOCK, Column, Native, find_nans};
use crate::tensor::TensorRef;
use crate::tensor::shape::{Shape, broadcast_all};
use crate::tensor::walk::{Few, Walker, with_columns};

/// Terms are kept for the whole call if they repeat and take no more bytes than this. Otherwise
/// each block prepares its own.
const MAX_KEPT_BYTES: usize = 1 << 19;
/// For this few elements, finding out costs more than preparing each.
const SHORT: usize = 32;

/// Terms that depend on the parameters alone, if they are worth keeping.
pub(super) struct Kept<T> {
    terms: SmallVec<[T; 16]>,
    shape: Shape,
}

impl<T: Native> Kept<T> {
    /// `prepare` gives `width` terms, for a result of this shape.
    #[inline]
    pub(super) fn new(
        family: &Elementwise,
        params: &[TensorRef<'_>],
        shape: &[usize],
        width: usize,
        prepare: &mut Prepare<'_, T>,
    ) -> Result<Self> {
        let (len, mut terms) = (shape.iter().product::<usize>(), SmallVec::new());
        if len <= SHORT {
            return Ok(Self { terms, shape: Shape::new() });
        }
        let zero = [T::default()];
        let unused = TensorRef::flat(&zero, &[]);
        let used = |(i, param)| if family.unprepared.contains(&i) { &unused } else { param };
        let used: Few<&TensorRef<'_>> = params.iter().enumerate().map(used).collect();
        let shape = broadcast_all(used.iter().map(|param| param.shape()))?;
        let distinct = shape.iter().product::<usize>();
        if distinct < len && distinct.saturating_mul(width * size_of::<T>()) <= MAX_KEPT_BYTES {
            if terms.try_reserve_exact(distinct * width).is_err() {
                return Ok(Self { terms, shape });
            }
            terms.resize(distinct * width, T::default());
            Walker::new(&used, &shape)?.blocks::<T>(0..distinct, width, &mut |block| {
                prepare(block.inputs, block.len, block.spare);
                for (term, column) in terms.chunks_mut(distinct).zip(&*block.spare) {
                    term[block.start..][..block.len].copy_from_slice(&column.0[..block.len]);
                }
                Ok(())
            })?;
        }
        Ok(Self { terms, shape })
    }

    /// Each term, or none.
    #[inline]
    pub(super) fn tensors(&self) -> SmallVec<[TensorRef<'_>; 4]> {
        self.terms
            .chunks(self.shape.iter().product::<usize>().max(1))
            .map(|term| TensorRef::flat(term, &self.shape))
            .collect()
    }
}

type Prepare<'a, T> = dyn FnMut(&[&[T]], usize, &mut [Column<T>]) + 'a;

pub(super) fn score<T: Native>(
    family: &Elementwise,
    kernels: &Kernels<T>,
    engine: &Engine,
    value: &TensorRef<'_>,
    shape: &[usize],
    run: &mut dyn FnMut(&Scorer<'_>) -> Result<()>,
) -> Result<()> {
    let params = engine.tensors();
    let kept = Kept::new(family, &params, shape, family.terms, &mut { kernels.prepare })?;
    let terms = kept.tensors();
    let inputs: Few<_> = params.iter().chain(&terms).chain([value]).collect();
    let walker = Walker::new(&inputs, shape)?;
    let (count, missing) = (params.len(), family.terms - terms.len());

    run(&|range, mut sink| {
        walker.blocks::<T>(range, missing + 1, &mut |block| {
            let (start, len) = (block.start, block.len);
            let (terms, results) = block.spare.split_at_mut(missing);
            let mut kernel = |out: &mut [T]| match (kernels.fused, out.as_mut_array()) {
                _ if missing == 0 => (kernels.log_prob)(block.inputs, out),
                (Some(fused), Some(whole)) => fused(block.inputs, whole),
                _ => {
                    (kernels.prepare)(block.inputs, len, terms);
                    let mut columns = Few::from_slice(block.inputs);
                    columns.insert_many(count, terms.iter().map(|term| &term.0[..len]));
                    (kernels.log_prob)(&columns, out)
                }
            };
            let repaired = |i: usize| {
                let at = |input: usize| match block.inputs[input][i] {
                    inexact if inexact.is_nan() => walker.at(input, start + i).to_f64(),
                    exact => exact.to_f64(),
                };
                let row: [f64; 4] = std::array::from_fn(|j| if j < count { at(j) } else { 0.0 });
                (family.careful)(&row, at(inputs.len() - 1))
            };
            if let Sink::Store(part) = &mut sink
                && let Some(out) = part.direct::<T>(start, len)
            {
                if kernel(out) {
                    repair(out, |i| T::from_f64(repaired(i)));
                }
                return Ok(());
            }
            let results = &mut results[0].0[..len];
            let flagged = kernel(results);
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
            return sink.take(start, Scores::Double(wide), spare);
        }
        let mut erased = T::erase_mut(results);
        match f32::slice_mut(&mut erased) {
            Some(scores) => sink.take(start, Scores::Single(scores), spare),
            None => sink.take(
                start,
                Scores::Double(f64::slice_mut(&mut erased).unwrap_or_default()),
                spare,
            ),
        }
    })
}

/// One score with the bits of the bulk f32 kernel, unless that would flag it.
pub(super) fn score_one_in_f32(family: &Elementwise, params: &[f64], value: Scalar) -> Option<f64> {
    let narrow = |wide: f64| Some(wide as f32).filter(|&narrow| f64::from(narrow) == wide);
    let mut row = Few::new();
    for &param in params {
        row.push(narrow(param)?);
    }
    row.push(match value {
        Scalar::Int(count) => i32::try_from(count).ok()?.to_f32_or_nan(),
        _ => narrow(value.to_f64())?,
    });
    with_columns::<f32, _>(family.terms, |terms| {
        let mut columns: Few<&[f32]> = row.iter().map(std::slice::from_ref).collect();
        (family.single.prepare)(&columns, 1, terms);
        columns.insert_many(params.len(), terms.iter().map(|term| &term.0[..1]));
        let mut score = [0.0];
        (!(family.single.log_prob)(&columns, &mut score)).then_some(score[0].into())
    })
}
