//! Moments of a scalar distribution from its quantiles, or for counts from its masses. The
//! elements of the batch refine their integrals in step.

use std::f64::consts::{LN_2, PI};

use super::toolkit::*;
use crate::simd::scalar::sin_cos;
use crate::special::saddle::ln_ratio;

/// The quantiles of an operation at levels whose shape ends in the batch's.
pub(super) type Quantiles<'a> = &'a dyn Fn(TailOp, &Dense) -> Result<Dense>;

/// The intervals in Clenshaw and Curtis's rule. Its nodes include the ends of a panel, so no kink
/// or jump of a quantile function goes unseen.
const ORDER: usize = 32;
/// Panels in `-ln(level)` double from `ln(2)` until the level underflows.
const EDGES: usize = 11;
const MAX_SPLITS: usize = 200;
const MAX_COUNTS: f64 = (1 << 26) as f64;

/// What is averaged.
#[derive(Clone, Copy)]
enum Integrand<'a> {
    /// A power of `(x - centre)/unit - shift`.
    Power(u32, [&'a Dense; 3]),
    Surprise,
}

impl Integrand<'_> {
    /// Its value for batch element `i`, times a weight.
    fn weighted(self, i: usize, x: f64, score: f64, ln_weight: f64) -> f64 {
        match self {
            _ if ln_weight == f64::NEG_INFINITY => 0.0,
            Self::Power(order, [centre, unit, shift]) => {
                let gap = (-shift[i]).mul_add(unit[i], x - centre[i]);
                let size = exp(f64::from(order) * ln_ratio(gap.abs(), unit[i]) + ln_weight);
                if order % 2 == 1 { size.copysign(gap) } else { size }
            }
            // This far out, a point that has rounded onto a pole or a zero stands for nothing.
            Self::Surprise if !score.is_finite() && ln_weight < -30.0 => 0.0,
            Self::Surprise => -score * exp(ln_weight),
        }
    }

    /// The relative noise that the rounding of a quantile leaves in it.
    fn noise(self, i: usize) -> f64 {
        if let Self::Power(_, [centre, unit, _]) = self {
            f64::EPSILON * centre[i].abs() / unit[i]
        } else {
            0.0
        }
    }
}

fn unsettled() -> crate::Error {
    error!(Unsupported, "the integral for this moment does not settle within the range of f64")
}

/// The weight of a node of the rule with this many intervals, on 0 to 1.
fn weight(order: usize, node: usize) -> f64 {
    let term = |j: usize| {
        let cos = sin_cos(2.0 * PI * (j * node) as f64 / order as f64).1;
        cos / (4 * j * j - 1) as f64 * if 2 * j == order { 1.0 } else { 2.0 }
    };
    (1.0 - (1..=order / 2).map(term).sum::<f64>()) / order as f64
        * if node.is_multiple_of(order) { 0.5 } else { 1.0 }
}

/// What lies beyond the last finite edge, from the integrand at the edges. A power-law tail makes
/// that an exponential, whose log is a line.
fn remainder(at_edges: &[f64], negligible: f64) -> Result<f64> {
    let known = at_edges.iter().take_while(|value| value.is_finite()).count();
    let Some(&[first, second, last]) = at_edges[..known].last_chunk() else {
        return Some(at_edges[known]).filter(|value| value.is_infinite()).ok_or_else(unsettled);
    };
    let width = LN_2 * f64::from(1 << (known - 3));
    let (early, late) = (ln(second / first) / width, ln(last / second) / (2.0 * width));
    match late {
        _ if last.abs() <= negligible && (known == at_edges.len() || late <= early + 1e-6) => {
            Ok(0.0)
        }
        -1e-9.. if late >= early - 1e-6 => Ok(last * f64::INFINITY),
        _ if (late - early).abs() < 1e-9 * late.abs() => Ok(last / -late),
        _ => Err(unsettled()),
    }
}

/// One element's integral.
#[derive(Default)]
struct Panels {
    waiting: Vec<(f64, f64)>,
    /// The ends, the value and the error of each.
    done: Vec<[f64; 4]>,
    beyond: f64,
}

impl Panels {
    /// The next panel to compute, while the sum is not accurate.
    /// The `known` noise is surely there, so no split is spent on it.
    fn next(&mut self, noise: f64, known: f64) -> Result<Option<(f64, f64)>> {
        let size: f64 = self.done.iter().map(|panel| panel[2].abs()).sum();
        let worst =
            (0..self.done.len()).max_by(|&i, &j| self.done[i][3].total_cmp(&self.done[j][3]));
        if let Some(worst) = worst.filter(|&i| {
            self.waiting.is_empty()
                && self.done[i][3] > noise.clamp(2e-13, 2e-12).max(known / 20.0) * size
        }) {
            if self.done.len() > MAX_SPLITS {
                // What is left is rounding in the integrand, if it is small.
                return if self.done[worst][3] < noise.max(1e-9) * size {
                    Ok(None)
                } else {
                    Err(unsettled())
                };
            }
            let [a, b, ..] = self.done.swap_remove(worst);
            self.waiting.extend([(a, a.midpoint(b)), (a.midpoint(b), b)]);
        }
        if size.is_nan() { Err(unsettled()) } else { Ok(self.waiting.pop()) }
    }
}

/// The integral over the levels of one tail up to 1/2, for each element of the batch.
fn half(
    d: &dyn RawDistribution,
    quantiles: Quantiles<'_>,
    op: TailOp,
    integrand: Integrand<'_>,
    noise: &Dense,
) -> Result<Vec<f64>> {
    let (batch, width) = (d.batch_shape(), d.batch_shape().iter().product::<usize>());
    let evaluate = |count: usize, depth: &dyn Fn(usize, usize) -> f64| {
        let levels = Dense::from_fn(&join(&[count], batch), |k| -depth(k / width, k % width))?;
        let points = quantiles(op, &levels)?;
        let scores = if let Integrand::Surprise = integrand {
            d.scores(&points.tensor())?
        } else {
            Dense::zeros(points.shape())?
        };
        Ok::<_, crate::Error>(
            points.mapped(|k, x| integrand.weighted(k % width, x, scores[k], levels[k])),
        )
    };
    let edge = |j: usize| LN_2 * f64::from(1 << j);
    let at_edges = evaluate(EDGES, &|j, _| edge(j))?;
    let start = |i: usize| {
        let own: Vec<_> = at_edges.iter().skip(i).step_by(width).copied().collect();
        let known = own.iter().take_while(|value| value.is_finite()).count();
        let negligible = 1e-18 * own[..known].iter().fold(0.0, |top, value| value.abs().max(top));
        let beyond = remainder(&own, negligible)?;
        let end = own[..known]
            .iter()
            .rposition(|value| value.abs() > negligible)
            .map_or(0, |last| (last + 2).min(known));
        Ok(Panels {
            waiting: (1..end)
                .filter(|_| beyond.is_finite())
                .map(|j| (edge(j - 1), edge(j)))
                .collect(),
            beyond,
            ..Panels::default()
        })
    };
    let mut all = (0..width).map(start).collect::<Result<Vec<_>>>()?;
    let nodes: [f64; ORDER + 1] =
        std::array::from_fn(|k| 0.5 - 0.5 * sin_cos(PI * k as f64 / ORDER as f64).1);
    let fine: [f64; ORDER + 1] = std::array::from_fn(|k| weight(ORDER, k));
    let coarse: [f64; ORDER + 1] =
        std::array::from_fn(|k| if k % 2 == 0 { weight(ORDER / 2, k / 2) } else { 0.0 });
    loop {
        let next = all
            .iter_mut()
            .enumerate()
            .map(|(i, panels)| panels.next(integrand.noise(i).max(noise[i]), noise[i]))
            .collect::<Result<Vec<_>>>()?;
        if next.iter().all(Option::is_none) {
            return Ok(all
                .iter()
                .map(|panels| panels.done.iter().fold(panels.beyond, |sum, panel| sum + panel[2]))
                .collect());
        }
        let values =
            evaluate(ORDER + 1, &|k, i| next[i].map_or(f64::NAN, |(a, b)| a + (b - a) * nodes[k]))?;
        for (i, (a, b)) in next.into_iter().enumerate().filter_map(|(i, panel)| Some((i, panel?))) {
            let rule = |weights: &[f64]| {
                (b - a)
                    * weights
                        .iter()
                        .enumerate()
                        .map(|(k, weight)| weight * values[k * width + i])
                        .sum::<f64>()
            };
            all[i].done.push([a, b, rule(&fine), (rule(&fine) - rule(&coarse)).abs()]);
        }
    }
}

/// The sum over the counts that have any mass to speak of.
fn sum(
    d: &dyn RawDistribution,
    quantiles: Quantiles<'_>,
    integrand: Integrand<'_>,
) -> Result<Dense> {
    const MARGIN: f64 = 4.0;
    let (batch, depth) = (d.batch_shape(), Dense::from_fn(d.batch_shape(), |_| -80.0)?);
    let (first, last) =
        (quantiles(TailOp::QuantileFromLog, &depth)?, quantiles(TailOp::IsfFromLog, &depth)?);
    let span = first.iter().zip(&*last).fold(0.0, |span, (first, last)| (last - first).max(span))
        + 2.0 * MARGIN;
    if span > MAX_COUNTS || last.iter().any(|&last| last >= crate::dtype::MAX_COUNT) {
        return Err(error!(Unsupported, "this moment is a sum over too many counts"));
    }
    let (width, mut totals) = (first.len().max(1), Dense::zeros(batch)?);
    let rows = (4096 / width).clamp(1, span as usize + 1);
    for start in (0..=span as usize).step_by(rows) {
        let counts = Dense::from_fn(&join(&[rows], batch), |k| {
            first[k % width] - MARGIN + (start + k / width) as f64
        })?;
        let scores = d.scores(&counts.tensor())?;
        let own = |k: &usize| counts[*k] <= last[k % width] + MARGIN;
        (0..counts.len()).filter(own).for_each(|k| {
            totals[k % width] += integrand.weighted(k % width, counts[k], scores[k], scores[k])
        });
    }
    Ok(totals)
}

/// Any moment but the median and the covariance.
pub(super) fn moment(
    d: &dyn RawDistribution,
    moment: Moment,
    quantiles: Quantiles<'_>,
) -> Result<Dense> {
    noisy_moment(d, moment, &Dense::zeros(d.batch_shape())?, quantiles)
}

/// The same, where rounding leaves this relative noise in the levels of each element's quantiles.
pub(super) fn noisy_moment(
    d: &dyn RawDistribution,
    moment: Moment,
    noise: &Dense,
    quantiles: Quantiles<'_>,
) -> Result<Dense> {
    let batch = d.batch_shape();
    let average = |integrand: Integrand<'_>| {
        if d.support().is_discrete() {
            return sum(d, quantiles, integrand);
        }
        let (lower, upper) = (
            half(d, quantiles, TailOp::QuantileFromLog, integrand, noise)?,
            half(d, quantiles, TailOp::IsfFromLog, integrand, noise)?,
        );
        Dense::from_fn(batch, |i| lower[i] + upper[i])
    };
    match moment {
        _ if !d.event_shape().is_empty() => return Err(unsupported(moment.name())),
        Moment::Entropy if matches!(d.support(), Support::Interval(..) | Support::Integers(..)) => {
            return average(Integrand::Surprise);
        }
        Moment::Entropy | Moment::Mode => return Err(unsupported(moment.name())),
        _ => {}
    }
    let at = |op, level: f64| quantiles(op, &Dense::from_fn(batch, |_| level)?);
    let (median, low, high) =
        (at(TailOp::Quantile, 0.5)?, at(TailOp::Quantile, 0.1)?, at(TailOp::Isf, 0.1)?);
    let unit = high.mapped(|i, high| {
        Some(high.midpoint(-low[i])).filter(|unit| unit.is_normal()).unwrap_or(1.0)
    });
    let shift = average(Integrand::Power(1, [&median, &unit, &Dense::zeros(batch)?]))?;
    let mean = Dense::from_fn(batch, |i| shift[i].mul_add(unit[i], median[i]))?;
    // Where the mean diverges, so do the others around any point.
    let shift = shift.mapped(|_, shift| if shift.is_finite() { shift } else { 0.0 });
    let central = |order| average(Integrand::Power(order, [&median, &unit, &shift]));
    let standardized = |order: u32, less: f64| {
        let variance = central(2)?;
        let power = |i: usize| if order == 3 { variance[i].sqrt() } else { variance[i] };
        Ok(central(order)?.mapped(|i, own| own / variance[i] / power(i) - less))
    };
    match moment {
        Moment::Mean => Ok(mean),
        Moment::Skewness => standardized(3, 0.0),
        Moment::Kurtosis => standardized(4, 3.0),
        _ => Ok(central(2)?.mapped(|i, square| match moment {
            _ if mean[i].is_nan() => f64::NAN,
            Moment::StdDev => square.sqrt() * unit[i],
            _ => square * unit[i] * unit[i],
        })),
    }
}
