//! The shape rules of every operation, shared by the typed and the run-time layer.

use crate::dtype::Element;
use crate::tensor::hold_count;
use rand::Rng;
use std::ops::Range;

use smallvec::SmallVec;

use crate::api::operations::{Moment, TailOp};
use crate::api::raw::RawDistribution;
use crate::dtype::DType;
use crate::error::{Error, Result, error};
use crate::random::Source;
use crate::tensor::shape::{Shape, broadcast, broadcasts_to, element_count, join};
use crate::tensor::violations::{Condition, Domain, describe_both, expect_within};
use crate::tensor::{AnyTensor, TensorMut, TensorRef};

/// Puts the distribution's name in front of an error of `body`.
#[inline]
pub(crate) fn named<D: RawDistribution + ?Sized, T>(
    d: &D,
    body: impl FnOnce() -> Result<T>,
) -> Result<T> {
    body().map_err(|error| error.within(d.name()))
}

/// The shape of the scores of a value: its broadcast with batch + event, less the event axes.
pub(crate) fn scored_shape(batch: &[usize], event: &[usize], value: &[usize]) -> Result<Shape> {
    let item = join(batch, event);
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
    let out = out.expect_items(&join(d.batch_shape(), d.event_shape()))?;
    d.write_sample(source, out.holding_counts(d.support().is_discrete()))
}

/// Checks that a distribution is a single scalar one, as the `_one` methods need.
#[inline]
pub(crate) fn expect_single(batch: &[usize], event: &[usize]) -> Result<()> {
    if batch.iter().all(|&len| len == 1) && event.is_empty() {
        return Ok(());
    }
    Err(not_single(batch, event))
}

#[cold]
fn not_single(batch: &[usize], event: &[usize]) -> Error {
    let item = join(batch, event);
    error!(
        Shape,
        "`as_rand` and the `_one` methods need a single scalar distribution, not shape {item:?}"
    )
}

/// Replaces the float parameters, in order.
pub(crate) fn set_floats<D: RawDistribution + ?Sized>(
    d: &mut D,
    values: &[TensorRef<'_>],
) -> Result<()> {
    let names: SmallVec<[_; 4]> = d.params().floats().map(|param| param.name.clone()).collect();
    if names.len() != values.len() {
        return Err(error!(Parameter, "expected values for {names:?}, but got {}", values.len()));
    }
    let values: SmallVec<[_; 4]> =
        names.iter().map(|name| &**name).zip(values.iter().cloned()).collect();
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
    let (item, shape) = (join(d.batch_shape(), d.event_shape()), out.shape());
    if !broadcasts_to(&item, shape) {
        return Err(error!(
            Shape,
            "the distribution's shape {item:?} does not broadcast to {shape:?}"
        ));
    } else if !shape.ends_with(d.event_shape()) {
        let event = d.event_shape();
        return Err(error!(Shape, "an event of shape {event:?} cannot be stretched to {shape:?}"));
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

/// The shape of a summary.
pub(crate) fn moment_shape<D: RawDistribution + ?Sized>(d: &D, moment: Moment) -> Shape {
    let events = std::iter::repeat_n(d.event_shape(), moment.events());
    d.batch_shape().iter().chain(events.flatten()).copied().collect()
}

/// Checks the argument of a quantile.
pub(crate) fn expect_levels(op: TailOp, value: &TensorRef<'_>) -> Result<()> {
    match (op.is_inverse(), op.is_log()) {
        (true, true) => expect_within("log_p", value, Domain(f64::NEG_INFINITY, 0.0, "at most 0")),
        (true, false) => expect_within("p", value, Domain::PROBABILITY),
        (false, _) => Ok(()),
    }
}

/// Checks the ends of intervals.
pub(crate) fn expect_ordered(low: &TensorRef<'_>, high: &TensorRef<'_>) -> Result<()> {
    let found = Condition::NotAbove.violations(low, high, 1)?;
    let Some(index) = found.first.first() else { return Ok(()) };
    let [low, high] = describe_both(Condition::NotAbove, [("low", low), ("high", high)], index);
    Err(error!(Value, "`low` must be at most `high`, but {low} and {high}"))
}

/// Draws and their log densities, in these dtypes.
pub(crate) fn sample_and_log_prob(
    d: &dyn RawDistribution,
    source: Source,
    sample: &[usize],
    dtypes: [DType; 2],
) -> Result<[AnyTensor; 2]> {
    named(d, || {
        let (shape, source) = plan_sample(d.batch_shape(), d.event_shape(), source, sample, None)?;
        let [draws, scores] = d.sample_and_score(source, &shape, dtypes[0])?;
        Ok([draws, AnyTensor::rounded(&scores.as_tensor()?, dtypes[1])?])
    })
}

/// For each number of `value`, whether it is scored by a mass.
pub(crate) fn has_mass(
    d: &dyn RawDistribution,
    value: &TensorRef<'_>,
) -> Result<ndarray::ArrayD<bool>> {
    named(d, || {
        let shape = join(&d.scored_shape(value.shape())?, d.event_shape());
        crate::tensor::collect(&shape, |out| d.write_has_mass(value, out))
    })
}

/// One draw from a single scalar distribution.
#[inline]
pub(crate) fn drawn<S: Element, D: RawDistribution + ?Sized, R: Rng + ?Sized>(
    d: &D,
    mut rng: &mut R,
) -> Result<S> {
    let draw = d.draw_one(&mut rng, S::DTYPE)?;
    // Asking for the support is slow, and most draws are held either way.
    let held = S::from_f64(draw);
    let is_held = matches!(S::DTYPE, DType::F32 | DType::F64) && held.to_f64().is_finite();
    if is_held || S::DTYPE.is_floating() && !d.support().is_discrete() {
        Ok(held)
    } else {
        hold_count(draw)
    }
}
