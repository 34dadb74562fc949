//! Adaptive quadrature along rays, by Clenshaw and Curtis's rule. Its nodes include the ends of a panel, so
//! no kink or jump goes unseen.

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::lockstep::{Probe, Sample};
use super::rays::Ray;
use super::scan::{self, Scan, Term};
use crate::compose::toolkit::*;
use crate::simd::scalar::sin_cos;

/// The intervals between the nodes.
const ORDER: usize = 32;
/// The difference from the rule of half the order, relative to the whole, at which a panel is kept.
const TOLERANCE: f64 = 2e-13;
const MAX_SPLITS: usize = 1500;

/// The weight of a node of the rule with this many intervals, on 0 to 1.
fn weight(order: usize, node: usize) -> f64 {
    let term = |j: usize| {
        let cos = sin_cos(2.0 * PI * (j * node) as f64 / order as f64).1;
        cos / (4 * j * j - 1) as f64 * if 2 * j == order { 1.0 } else { 2.0 }
    };
    (1.0 - (1..=order / 2).map(term).sum::<f64>()) / order as f64
        * if node.is_multiple_of(order) { 0.5 } else { 1.0 }
}

/// Each node, its weight, and that less its weight in the rule of half the order.
static RULE: LazyLock<[[f64; 3]; ORDER + 1]> = LazyLock::new(|| {
    std::array::from_fn(|k| {
        let coarse = if k % 2 == 0 { weight(ORDER / 2, k / 2) } else { 0.0 };
        [
            0.5 - 0.5 * sin_cos(PI * k as f64 / ORDER as f64).1,
            weight(ORDER, k),
            weight(ORDER, k) - coarse,
        ]
    })
});

impl Sample {
    /// Its term in the integral of each power up to an order.
    pub(super) fn powers(&self, order: usize) -> impl Iterator<Item = Integral> {
        let (value, mut term) = (self.value.gap_from(0.0), Wide::from_log(1.0, self.ln_weight));
        let mut before = Wide::ZERO;
        let rounding =
            if value.is_out_of_range() { 0.5 * f64::EPSILON * value.ln().abs() } else { 0.0 };
        (0..=order).map(move |power| {
            let own = Integral::of(term, self.noise + power as f64 * rounding);
            let error = own.error.plus(before.times(Wide::of(self.value_noise)));
            (before, term) = (term.abs(), term.times(value));
            Integral { error, ..own }
        })
    }
}

/// An interval of a ray. One from minus infinity is integrated in the distance itself, not in its log.
#[derive(Clone, Copy)]
struct Panel<'a> {
    ray: &'a Ray<'a>,
    ends: [f64; 2],
}

/// The log of the most that a concave function may reach between these nodes, if that is far above them all.
fn hidden_peak(logs: &[f64; ORDER + 1]) -> Option<f64> {
    let top = (0..=ORDER).max_by(|&i, &j| logs[i].total_cmp(&logs[j]))?;
    let extended = |from: usize, through: usize, to: usize| {
        let (&from_log, steps) = (
            logs.get(from)?,
            (RULE[to][0] - RULE[through][0]) / (RULE[through][0] - RULE[from][0]),
        );
        Some(logs[through] + (logs[through] - from_log).max(0.0) * steps)
            .filter(|log| log.is_finite())
    };
    let reach = |j: usize| {
        let lines = [extended(j.wrapping_sub(1), j, j + 1), extended(j + 2, j + 1, j)];
        lines.into_iter().flatten().reduce(f64::min)
    };
    let peak = (top.saturating_sub(1)..=top.min(ORDER - 1)).filter_map(reach).reduce(f64::max)?;
    (peak > logs[top] + 2.0 + 1e-13 * logs[top].abs()).then_some(peak)
}

impl Panel<'_> {
    /// The integral of each power, and the log of the rule's error in it.
    async fn integrate(&self, probe: &Probe, order: usize) -> Result<[(Integral, f64); 5]> {
        let ([from, to], is_linear) = (self.ends, self.ends[0].is_infinite());
        let places =
            RULE.map(
                |[node, ..]| {
                    if is_linear { to + ln(node).max(-60.0) } else { from + (to - from) * node }
                },
            );
        let mut samples = scan::sample(probe, self.ray, &places).await?;
        let (mut sums, mut gaps) = ([Integral::ZERO; 5], [Wide::ZERO; 5]);
        for ((sample, t), [_, weight, excess]) in samples.iter_mut().zip(places).zip(*RULE) {
            sample.ln_weight += if is_linear { to - t } else { ln(to - from) };
            for (power, term) in sample.powers(order).enumerate() {
                sums[power] = sums[power].plus(term.times(Wide::of(weight), 0.0));
                gaps[power] = gaps[power].plus(term.value.times(Wide::of(excess)));
            }
        }
        if sums.iter().any(|sum| sum.value.value.is_nan()) {
            return Err(super::unsettled());
        }
        let terms: [Term; ORDER + 1] = std::array::from_fn(|j| Term::new(places[j], &samples[j]));
        Ok(std::array::from_fn(|power| {
            let hidden =
                (power <= order).then(|| hidden_peak(&terms.map(|term| term.ln(power)))).flatten();
            (sums[power], hidden.unwrap_or(gaps[power].ln()))
        }))
    }

    /// `None` once floats cannot tell its nodes apart.
    fn halves(self) -> Option<[Self; 2]> {
        let middle = match self.ends {
            [f64::NEG_INFINITY, to] => to - to.abs().max(2.0),
            [from, to]
                if from * to > 0.0
                    && !(0.125..8.0).contains(&(from / to))
                    && from.abs().min(to.abs()) >= 1.0 =>
            {
                (from.abs().sqrt() * to.abs().sqrt()).copysign(from)
            }
            [from, to] => from.midpoint(to),
        };
        let [from, to] = self.ends;
        (to - middle > 4.0 * f64::EPSILON * middle.abs())
            .then_some([[from, middle], [middle, to]].map(|ends| Self { ends, ..self }))
    }
}

/// Adds the integrals along some rays to `sums`.
pub(super) async fn integrate(
    probe: &Probe,
    rays: &[Ray<'_>],
    order: usize,
    sums: &mut [Integral; 5],
) -> Result<()> {
    let mut scans = try_reserved(rays.len())?;
    for ray in rays {
        let scan = Scan::new(probe, ray, order).await?;
        sums.iter_mut().zip(scan.beyond).for_each(|(sum, beyond)| *sum = sum.plus(beyond));
        scans.push(scan);
    }
    let ln_top = |power: usize| {
        scans.iter().map(|scan| scan.ln_top(power)).fold(sums[power].size.ln(), f64::max)
    };
    let ln_tops: [f64; 5] = std::array::from_fn(ln_top);
    let mut waiting = Vec::new();
    for (ray, scan) in rays.iter().zip(scans) {
        scan.intervals(ray, &ln_tops[..=order])
            .try_for_each(|(matter, ends)| try_push(&mut waiting, (matter, Panel { ray, ends })))?;
    }
    // The heaviest come first, so that the others are judged against the whole.
    waiting.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut splits, mut squares) = (MAX_SPLITS + 8 * waiting.len(), [Wide::ZERO; 5]);
    while let Some((matter, panel)) = waiting.pop() {
        let own = panel.integrate(probe, order).await?;
        let is_settled = |power: usize| {
            let (integral, ln_error) = own[power];
            let ln_whole = sums[power].size.plus(integral.size).ln().max(ln_tops[power] - 7.0);
            ln_error <= (ln(TOLERANCE) + ln_whole).max(integral.error.ln() + 1.0)
        };
        if let Some(halves) = panel.halves().filter(|_| splits > 0 && !(0..=order).all(is_settled))
        {
            splits -= 1;
            halves.into_iter().try_for_each(|half| try_push(&mut waiting, (matter, half)))?;
            continue;
        }
        for (power, (integral, ln_error)) in own.into_iter().enumerate() {
            sums[power] = sums[power].plus(integral);
            squares[power] = squares[power].plus(Wide::from_log(1.0, 2.0 * ln_error));
        }
    }
    // What is left of the panels' errors is noise, which adds in squares.
    sums.iter_mut()
        .zip(squares)
        .for_each(|(sum, square)| sum.error = sum.error.plus(square.sqrt()));
    Ok(())
}
