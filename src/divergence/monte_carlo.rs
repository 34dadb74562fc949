//! The divergence of any pair, from draws.

use ndarray::ArrayD;

use super::pairs::{common_batch, expect_comparable};
use crate::api::raw::{Distribution, RawDistribution};
use crate::api::support::Support;
use crate::compose::Shared;
use crate::dtype::{Element, Float};
use crate::error::{Result, error};
use crate::random::{Source, Stream};
use crate::tensor::shape::{element_count, join};
use crate::tensor::{Dense, Slabs};
use crate::unrounded::hazards::Hazards;

/// A Monte Carlo estimate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean over the draws.
    pub value: ArrayD<f64>,
    /// Its standard error. That is 0 where a draw has shown the value to be infinite.
    pub standard_error: ArrayD<f64>,
}

/// An estimate of `KL(p ‖ q)` for any two distributions of the same event, from draws of `p`, in
/// the broadcast of their batch shapes. It takes one call of the stream, and little memory.
///
/// Each draw is scored as it was before it was rounded. Where `p` has a point mass and `q` only a
/// density, the divergence is infinite. A distribution of masses alone cannot be compared with one of
/// densities alone, nor can densities on sets of different dimensions: such a pair is an error.
///
/// ```
/// use variate::{kl_divergence_estimate, prelude::*};
///
/// let (p, q) = (Normal::new(0.0, 1.0)?, Laplace::new(0.0, 1.0)?);
/// let kl = kl_divergence_estimate(&p, &q, &mut Stream::new(1), 100_000)?;
/// assert!((kl.value[[]] - 0.072_093).abs() < 5.0 * kl.standard_error[[]]);
/// # Ok::<(), variate::Error>(())
/// ```
pub fn kl_divergence_estimate<P: Float, S: Element, T: Element>(
    p: &(impl Distribution<P, S> + ?Sized),
    q: &(impl Distribution<P, T> + ?Sized),
    stream: &mut Stream,
    draws: usize,
) -> Result<Estimate> {
    estimate(&p, &q, stream.next_call(), draws)
}

/// For two families, from the rounded draws, unless one of those may have saturated.
fn plain_log_ratios(
    p: &dyn RawDistribution,
    q: &dyn RawDistribution,
    source: Source,
    shape: &[usize],
) -> Result<Option<Dense>> {
    if p.structure().instance().and(q.structure().instance()).is_none() {
        return Ok(None);
    }
    let x = Dense::collect(shape, |out| p.write_sample(source, out))?;
    let (own, other) = (p.scores(&x.tensor())?, q.scores(&x.tensor())?);
    for (d, scores) in [(p, &own), (q, &other)] {
        let is_suspect = match d.support().is_atomic() {
            true => scores.iter().any(|score| !score.is_finite()),
            false => Hazards::new(d)?.suspects(d, &x, scores)?.contains(&true),
        };
        if is_suspect {
            return Ok(None);
        }
    }
    Ok(Some(own.mapped(|i, own| own - other[i])))
}

/// The log of the ratio of the two densities at each of some draws of `p`, in this whole shape.
fn log_ratios(
    p: &dyn RawDistribution,
    q: &dyn RawDistribution,
    source: Source,
    shape: &[usize],
) -> Result<Dense> {
    let rank = p.event_shape().len();
    let is_plain = |base: &&dyn RawDistribution| {
        matches!(base.support(), Support::Interval(..) | Support::Ordered)
    };
    if let Some(shared) = Shared::of(p, q)?.filter(|shared| shared.bases.iter().all(is_plain)) {
        let [own, other] = shared.bases;
        return log_ratios(own, other, shared.source(source)?, &shared.shape(shape))?
            .summed(shared.absorbed);
    }
    if let Some(ratios) = plain_log_ratios(p, q, source, shape)? {
        return Ok(ratios);
    }
    let x = p.precise_draws(source, shape)?;
    let (own, mut other) = (p.precise_scores(&x)?, q.precise_scores(&x)?);
    if [p, q].iter().any(|d| matches!(d.support(), Support::Mixed(..))) {
        let masses = q.masses(&x.values()?.tensor())?;
        let unmatched = masses.mapped(|k, has_mass| f64::from(x[k].is_exact() && has_mass == 0.0));
        let unmatched = match matches!(p.support(), Support::Mixed(..)) || p.support().is_atomic() {
            true => unmatched.summed(rank)?,
            false => Dense::zeros(own.shape())?,
        };
        other = other.mapped(|i, score| if unmatched[i] > 0.0 { f64::NEG_INFINITY } else { score });
    }
    match (0..own.len())
        .find(|&i| !own[i].is_finite() || other[i].is_nan() || other[i] == f64::INFINITY)
    {
        Some(i) => Err(error!(
            Value,
            "a draw of {} is beyond what floats resolve: its log densities are {} and {}",
            p.name(),
            own[i],
            other[i]
        )),
        None => Ok(own.mapped(|i, own| own - other[i])),
    }
}

/// Infinity where `p` has a mass at one of its bounds or atoms and `q` has none, however rare that is; else 0.
fn unmatched_masses(
    p: &dyn RawDistribution,
    q: &dyn RawDistribution,
    batch: &[usize],
) -> Result<Dense> {
    let mut infinite = Dense::zeros(batch)?;
    if !matches!(p.support(), Support::Mixed(..))
        || !p.event_shape().is_empty()
        || p.structure().composite().is_none()
        || infinite.is_empty()
    {
        return Ok(infinite);
    }
    for group in p.landmarks(true).or_else(|_| p.landmarks(false))? {
        let (count, points) = (group.count(), group.spread(batch)?.points);
        let x = Dense::from_fn(&join(&[count], batch), |k| {
            points[k % infinite.len() * count + k / infinite.len()].value()
        })?;
        let (own, other, width) = (p.masses(&x.tensor())?, q.masses(&x.tensor())?, infinite.len());
        (0..x.len())
            .filter(|&k| own[k] > other[k])
            .for_each(|k| infinite[k % width] = f64::INFINITY);
    }
    Ok(infinite)
}

fn average(
    p: &dyn RawDistribution,
    q: &dyn RawDistribution,
    source: Source,
    draws: usize,
) -> Result<Estimate> {
    let batch = common_batch(p, q)?;
    if draws < 2 {
        return Err(error!(Value, "`draws` must be at least 2, not {draws}"));
    }
    expect_comparable(p, q)?;
    let (whole, size) = (join(&[draws], &batch), p.event_size());
    element_count(&join(&whole, p.event_shape()))?;
    let [mut means, mut squares, mut infinite] =
        [Dense::zeros(&batch)?, Dense::zeros(&batch)?, unmatched_masses(p, q, &batch)?];
    for slab in Slabs::new(&whole, &batch, size).all() {
        let source = source.of_events(size, slab.start).part(0, size)?;
        let terms = log_ratios(p, q, source, &join(&slab.shape, p.event_shape()))?;
        for (position, &term) in (slab.start..).zip(&*terms) {
            let (i, count) = (position % means.len(), (position / means.len() + 1) as f64);
            if term.is_finite() {
                // Welford's recurrence.
                let gap = term - means[i];
                means[i] += gap / count;
                squares[i] += gap * (term - means[i]);
            } else {
                infinite[i] = f64::INFINITY;
            }
        }
    }
    let errors = squares.mapped(|i, square| {
        if infinite[i] > 0.0 { 0.0 } else { (square / draws as f64 / (draws - 1) as f64).sqrt() }
    });
    Ok(Estimate {
        value: means.mapped(|i, mean| mean + infinite[i]).tensor().to_array()?,
        standard_error: errors.tensor().to_array()?,
    })
}

pub(crate) fn estimate(
    p: &dyn RawDistribution,
    q: &dyn RawDistribution,
    source: Source,
    draws: usize,
) -> Result<Estimate> {
    average(p, q, source, draws).map_err(|error| error.within("kl_divergence_estimate"))
}
