//! The shape rules of every operation, shared by the typed and the run-time layer.

use std::ops::Range;

use smallvec::SmallVec;

use super::RawDistribution;
use crate::error::{Result, error};
use crate::random::Source;
use crate::tensor::shape::{Shape, broadcast, broadcasts_to, element_count};
use crate::tensor::{TensorMut, TensorRef};

/// Puts the distribution's name in front of an error of `body`.
#[inline]
pub(crate) fn named<D: RawDistribution + ?Sized, T>(
    d: &D,
    body: impl FnOnce() -> Result<T>,
) -> Result<T> {
    body().map_err(|error| error.within(d.name()))
}

/// Batch + event.
fn item_shape(batch: &[usize], event: &[usize]) -> Shape {
    batch.iter().chain(event).copied().collect()
}

/// The shape of the scores of a value: its broadcast with batch + event, less the event axes.
pub(crate) fn scored_shape(batch: &[usize], event: &[usize], value: &[usize]) -> Result<Shape> {
    let item = item_shape(batch, event);
    match broadcast(value, &item) {
        Ok(shape) if shape.ends_with(event) => {
            Ok(Shape::from_slice(&shape[..shape.len() - event.len()]))
        }
        _ => Err(error!(
            Shape,
            "a value of shape {value:?} does not broadcast with the distribution's shape {item:?} to a shape of valid size"
        )),
    }
}

/// The shape of a draw, or of some rows of it, and the source of just those rows.
pub(crate) fn plan_sample(
    batch: &[usize],
    event: &[usize],
    mut source: Source,
    sample: &[usize],
    rows: Option<Range<usize>>,
) -> Result<(Shape, Source)> {
    let mut shape: Shape = sample.iter().chain(batch).chain(event).copied().collect();
    element_count(&shape)?;
    if let Some(rows) = rows {
        if sample.first().is_none_or(|&len| rows.start > rows.end || rows.end > len) {
            return Err(error!(Shape, "rows {rows:?} are not within the sample shape {sample:?}"));
        }
        source.offset = rows.start * element_count(&shape[1..])?;
        shape[0] = rows.len();
    }
    Ok((shape, source))
}

/// Fills `out` with draws, whatever its sample shape.
pub(crate) fn sample_into<D: RawDistribution + ?Sized>(
    d: &D,
    source: Source,
    out: TensorMut<'_>,
) -> Result<()> {
    let out = out.expect_items(&item_shape(d.batch_shape(), d.event_shape()))?;
    d.write_sample(source, out.holding_counts(d.support().is_discrete()))
}

/// Checks that a distribution is a single scalar one, as the `_one` methods need.
#[inline]
pub(crate) fn expect_single(batch: &[usize], event: &[usize]) -> Result<()> {
    if batch.iter().all(|&len| len == 1) && event.is_empty() {
        return Ok(());
    }
    let item = item_shape(batch, event);
    Err(error!(Shape, "the `_one` methods need a single scalar distribution, not shape {item:?}"))
}

/// Replaces the float parameters, in order.
pub(crate) fn set_floats<D: RawDistribution + ?Sized>(
    d: &mut D,
    values: &[TensorRef<'_>],
) -> Result<()> {
    let names: SmallVec<[_; 4]> = d
        .params()
        .iter()
        .filter(|param| param.1.dtype().is_floating())
        .map(|param| param.0)
        .collect();
    if names.len() != values.len() {
        return Err(error!(Parameter, "expected values for {names:?}, but got {}", values.len()));
    }
    let values: SmallVec<[_; 4]> = names.into_iter().zip(values.iter().cloned()).collect();
    d.replace_params(&values)
}

/// The shape of the result of `log_prob_between`.
pub(crate) fn between_shape(batch: &[usize], low: &[usize], high: &[usize]) -> Result<Shape> {
    scored_shape(batch, &[], &broadcast(low, high)?)
}

/// Fills `out` with independent draws, where its shape is any that batch + event broadcasts to.
pub(crate) fn sample_broadcast<D: RawDistribution + ?Sized>(
    d: &D,
    source: Source,
    out: TensorMut<'_>,
) -> Result<()> {
    let (item, shape) = (item_shape(d.batch_shape(), d.event_shape()), out.shape());
    if !broadcasts_to(&item, shape) {
        return Err(error!(
            Shape,
            "the distribution's shape {item:?} does not broadcast to {shape:?}"
        ));
    }
    d.write_sample(source, out.holding_counts(d.support().is_discrete()))
}

/// Fills `out` with some rows of a draw.
pub(crate) fn sample_rows_into<D: RawDistribution + ?Sized>(
    d: &D,
    source: Source,
    sample: &[usize],
    rows: Range<usize>,
    out: TensorMut<'_>,
) -> Result<()> {
    let (shape, source) =
        plan_sample(d.batch_shape(), d.event_shape(), source, sample, Some(rows))?;
    sample_into(d, source, out.expect_shape(&shape)?)
}

/// Fills `out` with the log probabilities of intervals.
pub(crate) fn between_into<D: RawDistribution + ?Sized>(
    d: &D,
    low: &TensorRef<'_>,
    high: &TensorRef<'_>,
    out: TensorMut<'_>,
) -> Result<()> {
    d.write_log_prob_between(
        low,
        high,
        out.expect_shape(&between_shape(d.batch_shape(), low.shape(), high.shape())?)?,
    )
}
