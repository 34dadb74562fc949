//! A coarse look along a ray: where its integrands matter, and whether they diverge at its ends.

use super::lockstep::{Probe, Sample};
use super::rays::Ray;
use crate::compose::toolkit::*;

/// Where a ray is looked at, either way from its unit. The steps are long, since in the log of a distance
/// every tail is a line or falls faster.
const STEPS: [f64; 18] = [
    2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 512.0, 4096.0, 65536.0, 1e6, 1e8, 1e11, 1e14, 1e30,
    1e75, 1e150, 1e300,
];
/// A term whose log is this far below the greatest adds nothing.
const NEGLIGIBLE: f64 = 42.0;

/// The logs of the weight and of the function's size at a point of a ray.
#[derive(Clone, Copy)]
pub(super) struct Term {
    t: f64,
    ln_weight: f64,
    ln_size: f64,
    sign: f64,
}

impl Term {
    pub(super) fn new(t: f64, sample: &Sample) -> Self {
        let value = sample.value.gap_from(0.0);
        Self { t, ln_weight: sample.ln_weight, ln_size: value.ln(), sign: value.sign() }
    }

    /// The log of the size of the integrand of a power.
    pub(super) fn ln(&self, power: usize) -> f64 {
        if power == 0 || self.is_zero() {
            self.ln_weight
        } else {
            self.ln_weight + power as f64 * self.ln_size
        }
    }

    fn is_zero(&self) -> bool {
        self.ln_weight == f64::NEG_INFINITY
    }

    /// Whether floats resolve it: it is neither out of their range nor lost in cancellation.
    fn is_resolved(&self, order: usize) -> bool {
        let is_clear = |power: usize| {
            let noise =
                4.0 * f64::EPSILON * (self.ln_weight.abs() + power as f64 * self.ln_size.max(0.0));
            noise <= 0.01 + 0.25 * self.ln(power).abs()
        };
        self.ln_weight.is_finite() && self.ln_size < f64::INFINITY && (0..=order).all(is_clear)
    }
}

pub(super) async fn sample(probe: &Probe, ray: &Ray<'_>, places: &[f64]) -> Result<Vec<Sample>> {
    let mut samples = probe.at(places.iter().map(|&t| ray.point(t))).await?;
    samples.iter_mut().zip(places).for_each(|(sample, &t)| sample.ln_weight += ray.ln_factor(t));
    Ok(samples)
}

async fn terms(probe: &Probe, ray: &Ray<'_>, places: &[f64]) -> Result<Vec<Term>> {
    sample(probe, ray, places)
        .await?
        .iter()
        .zip(places)
        .map(|(sample, &t)| Term::new(t, sample))
        .try_vec()
}

/// The places of a first look, in rising order.
pub(super) fn grid(ray: &Ray<'_>) -> Result<Vec<f64>> {
    let inner = STEPS.iter().rev().map(|step| -step).chain([0.0]).chain(STEPS);
    let far = ray.ln_widths.iter().map(|width| width - ray.unit.ln()).filter(|&t| t > 12.0);
    let inner = inner
        .chain(far.flat_map(|t| [t - 4.0, t, t + 4.0]))
        .filter(|&t| ray.span[0] < t && t < ray.span[1]);
    let mut places = ray.span.into_iter().chain(inner).filter(|t| t.is_finite()).try_vec()?;
    places.sort_unstable_by(f64::total_cmp);
    places.dedup();
    Ok(places)
}

/// What lies beyond the last resolved term of a power, from the terms a quarter, half and all the way to it.
///
/// A power law makes their logs a line. Where the function outgrows the density only beyond the range of
/// floats, the ratio of their logs shows it: it rises without slowing.
fn beyond(terms: &[Term], power: usize, is_endless: bool) -> Integral {
    let [first, middle, last] = [0, 1, 2].map(|j| terms[j].ln(power));
    // A line that clearly falls converges, however slowly.
    let unevenness = (last - middle - 2.0 * (middle - first)).abs();
    let slack = (4.0 * unevenness + 1e-11 * terms[2].ln_weight.abs().max(1e3)).min(0.1);
    let is_rising = last >= middle - slack && last > f64::NEG_INFINITY;
    let ratios = [0, 1, 2].map(|j| ln(terms[j].ln_size / -terms[j].ln_weight));
    let outgrows = power > 0
        && terms[2].ln_weight < -1e9
        && ratios[2] - ratios[1] > 1e-6
        && (0.0..=1.01 * (ratios[2] - ratios[1])).contains(&(ratios[1] - ratios[0]));
    let keeps_rising =
        is_rising && (terms[2].t.abs() > 1e6 || last - middle >= 1.8 * (middle - first) - 0.2);
    if is_rising && last > 1e5 || is_endless && (outgrows || keeps_rising) {
        return Integral::of(
            Wide::of(f64::INFINITY * if power % 2 == 1 { terms[2].sign } else { 1.0 }),
            0.0,
        );
    }
    let ln_error =
        if is_rising { f64::INFINITY } else { last + ln(0.5 * terms[2].t.abs() / (middle - last)) };
    Integral {
        error: Wide::from_log(1.0, if last == f64::NEG_INFINITY { last } else { ln_error }),
        ..Integral::ZERO
    }
}

pub(super) struct Scan {
    /// The terms that floats resolve, in rising order.
    terms: Vec<Term>,
    /// For each power, what lies beyond them: an infinity, or an error.
    pub beyond: [Integral; 5],
}

impl Scan {
    pub(super) async fn new(probe: &Probe, ray: &Ray<'_>, order: usize) -> Result<Self> {
        let mut all = terms(probe, ray, &grid(ray)?).await?;
        let mut scan = Self { terms: Vec::new(), beyond: [Integral::ZERO; 5] };
        let resolved = (0..all.len()).filter(|&j| all[j].is_resolved(order));
        let Some(top) = resolved.max_by(|&i, &j| all[i].ln_weight.total_cmp(&all[j].ln_weight))
        else {
            return if all.iter().any(Term::is_zero) { Ok(scan) } else { Err(super::unsettled()) };
        };
        let (ln_top, mut outer) = (all[top].ln_weight, all.split_off(top));
        all.push(outer[0]);
        all.reverse();
        for (side, end) in [(&mut all, ray.span[0]), (&mut outer, ray.span[1])] {
            let count = side.iter().take_while(|term| term.is_resolved(order)).count();
            let mut next = side.get(count).copied();
            side.truncate(count);
            if let Some(lost) = next {
                let from = side[count - 1].t;
                let closer = terms(
                    probe,
                    ray,
                    &[1.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0]
                        .map(|j| from + (lost.t - from) * j / 16.0),
                )
                .await?;
                let count = closer.iter().take_while(|term| term.is_resolved(order)).count();
                side.extend(closer[..count].last());
                next = closer.get(count).copied().or(next);
            }
            let last = side[side.len() - 1];
            match next {
                // The support ends here, where the density is still far from underflow.
                Some(zero) if zero.is_zero() && last.ln_weight > ln_top - 300.0 => side.push(zero),
                None if end.is_finite() => {}
                _ => {
                    let places = [0.25, 0.5, 1.0]
                        .map(|share| (share * last.t).clamp(ray.span[0], ray.span[1]));
                    let (trend, is_outward) =
                        (terms(probe, ray, &places).await?, last.t * end > 0.0);
                    for (power, sum) in scan.beyond[..=order].iter_mut().enumerate() {
                        *sum = sum.plus(match is_outward {
                            true => beyond(&trend, power, end.is_infinite()),
                            false => Integral {
                                error: Wide::from_log(1.0, last.ln(power)),
                                ..Integral::ZERO
                            },
                        });
                    }
                }
            }
        }
        scan.terms = all.into_iter().skip(1).rev().chain(outer).try_vec()?;
        Ok(scan)
    }

    /// The log of the greatest term of a power.
    pub(super) fn ln_top(&self, power: usize) -> f64 {
        self.terms.iter().map(|term| term.ln(power)).fold(f64::NEG_INFINITY, f64::max)
    }

    /// The intervals that may matter beside terms of these logs, each with a measure of how much. One from
    /// minus infinity reaches the origin itself, near which the integrands are bounded.
    pub(super) fn intervals(
        &self,
        ray: &Ray<'_>,
        ln_tops: &[f64],
    ) -> impl Iterator<Item = (f64, [f64; 2])> {
        let matter = move |term: &Term| {
            let excess = ln_tops.iter().enumerate().map(|(power, top)| term.ln(power) - top);
            excess.fold(f64::NEG_INFINITY, f64::max) + ln_1p(term.t.abs())
        };
        let is_bounded = |unit: &usize| {
            let (inner, unit) = (&self.terms[..*unit], self.terms[*unit]);
            let is_flat = |term: &Term| {
                (0..ln_tops.len())
                    .all(|power| term.ln(power) <= unit.ln(power) + term.t * (1.0 - 1e-12) + 3.0)
            };
            ray.span[0].is_infinite()
                && inner.first().is_some_and(|term| term.t <= -64.0)
                && inner.iter().all(is_flat)
        };
        let unit = self.terms.iter().position(|term| term.t == 0.0).filter(is_bounded);
        let innermost =
            unit.map(|unit| (matter(&self.terms[unit]) + 3.0, [f64::NEG_INFINITY, 0.0]));
        // A power of the function may peak far beyond the density, so one more is taken on the way out.
        let others = (unit.unwrap_or(0) + 1..self.terms.len()).map(move |j| {
            let near = &self.terms[j.saturating_sub(if self.terms[j].t > 0.0 { 2 } else { 1 })..=j];
            (
                near.iter().map(matter).fold(f64::NEG_INFINITY, f64::max),
                [self.terms[j - 1].t, self.terms[j].t],
            )
        });
        innermost.into_iter().chain(others).filter(|interval| interval.0 > -NEGLIGIBLE)
    }
}
