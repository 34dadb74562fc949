//! Pieces that several families' formulas share.

use crate::random::{Draws, lanes};
use crate::simd::{Mask, Number, Real, scalar::ln};
use crate::special::Chance;
use crate::special::logs::div_or_zero;

/// How a parameter gives a probability.
pub(crate) trait Odds {
    /// Whether the parameter is the log odds.
    const IS_LOG: bool;

    fn lanes<R: Real>(parameter: R) -> Chance<R>;
    fn chance(parameter: f64) -> Chance;
    /// The parameter that gives this probability.
    fn parameter(probs: f64) -> f64;
    /// `q - p`, accurate near 0.
    fn lean(parameter: f64) -> f64;
    /// The derivative of `successes ln(p) + failures ln(q)`.
    fn slope<R: Real>(counts: [R; 2], chances: [R; 2]) -> R;
}

pub struct Probs;
pub struct Logits;

impl Odds for Probs {
    const IS_LOG: bool = false;

    #[inline(always)]
    fn lanes<R: Real>(probs: R) -> Chance<R> {
        Chance::of_prob(probs)
    }

    fn chance(probs: f64) -> Chance {
        Chance::from_prob(probs)
    }

    #[inline(always)]
    fn slope<R: Real>([successes, failures]: [R; 2], [p, q]: [R; 2]) -> R {
        div_or_zero(successes, p) - div_or_zero(failures, q)
    }

    fn parameter(probs: f64) -> f64 {
        probs
    }

    fn lean(probs: f64) -> f64 {
        1.0 - 2.0 * probs
    }
}

impl Odds for Logits {
    const IS_LOG: bool = true;

    #[inline(always)]
    fn lanes<R: Real>(logits: R) -> Chance<R> {
        Chance::of_logit(logits)
    }

    fn chance(logits: f64) -> Chance {
        Chance::from_logit(logits)
    }

    #[inline(always)]
    fn slope<R: Real>([successes, failures]: [R; 2], [p, q]: [R; 2]) -> R {
        successes.mul_add(q, -failures * p)
    }

    fn parameter(probs: f64) -> f64 {
        crate::special::logs::of::logit(probs)
    }

    fn lean(logits: f64) -> f64 {
        0.0 - crate::special::logs::of::tanh(0.5 * logits)
    }
}

/// `(x - loc)/scale`, even where the difference overflows.
#[inline(always)]
pub(super) fn standardize<R: Real>(x: R, loc: R, scale: R) -> R {
    let gap = x - loc;
    if R::FAST {
        return gap / scale;
    }
    let [x, loc, scale] = within_range(gap, [x, loc, scale]);
    (x - loc) / scale
}

/// `(x - loc)/scale` of one f64.
pub(super) fn standardize_one(x: f64, loc: f64, scale: f64) -> f64 {
    standardize(Number::<f64>(x), Number(loc), Number(scale)).0
}

/// Each value over `unit`; if `FAST`, by one division.
#[inline(always)]
pub(super) fn per<R: Real, const N: usize>(unit: R, mut values: [R; N]) -> [R; N] {
    for value in &mut values {
        *value = if R::FAST { *value * unit.recip() } else { *value / unit };
    }
    values
}

/// The formula of a family whose gradient is all in `exact_gradient`.
#[inline(always)]
pub(super) fn no_gradient<R: Real, const N: usize>() -> (R, [R; N]) {
    (f64::NAN.into(), [f64::NAN.into(); N])
}

/// How `scale Y^(1/concentration)` moves with those two, for a fixed `Y`.
pub(super) fn power_velocity([concentration, scale]: [f64; 2], x: f64) -> [f64; 2] {
    [-x * crate::special::saddle::ln_ratio(x, scale) / concentration, x / scale]
}

/// The counts that hold all but 2^-64 of the mass, where the tails are no heavier than those of a
/// Poisson with this variance (Bernstein's inequality).
pub(super) fn poisson_span(mean: f64, variance: f64, most: f64) -> Option<(f64, f64)> {
    let reach = 15.0 + (225.0 + 90.0 * variance).sqrt();
    Some(((mean - reach).floor().max(0.0), (mean + reach).ceil().min(most)))
}

/// The chance of the rarer outcome, which keeps its digits; negative if that is failure.
#[inline(always)]
pub(super) fn rarer<O: Odds, R: Real>(odds: R) -> R {
    let Chance { p, q, .. } = O::lanes(odds);
    p.le(q).pick(p.abs(), -q)
}

/// The chance of the rarer outcome as a column, for a sampler. A GPU may drop the sign of a 0, so a failure that cannot
/// happen gets a chance too small for any noise to reach.
pub(super) fn rarer_chance<O: Odds, D: Draws>(draws: &mut D, odds: D::Column) -> D::Column {
    lanes!(draws, |odds| {
        let Chance { p, q, .. } = O::lanes(odds);
        p.le(q).pick(p.abs(), -q.max(if D::Real::IS_F32 { 1e-30 } else { 1e-100 }))
    })
}

/// The values, halved if `width`, the greatest difference between them, has overflowed.
#[inline(always)]
pub(super) fn within_range<R: Real, const N: usize>(width: R, mut values: [R; N]) -> [R; N] {
    let factor = width.is_finite().pick(1.0, 0.5);
    for value in &mut values {
        *value = *value * factor;
    }
    values
}

/// `ln|b - a|`, even where the difference overflows.
pub(super) fn ln_distance(a: f64, b: f64) -> f64 {
    if (b - a).is_finite() {
        ln((b - a).abs())
    } else {
        ln(b.midpoint(-a).abs()) + std::f64::consts::LN_2
    }
}

/// Half of a number of degrees of freedom, which stays positive.
#[inline(always)]
pub(super) fn half<R: Real>(df: R) -> R {
    (df * 0.5).gt(0.0).pick(df * 0.5, df)
}

/// Half the degrees of freedom, of one f64.
pub(super) fn half_of(df: f64) -> f64 {
    half(Number::<f64>(df)).0
}

/// The support of a law on 0 to 1 that infinite logits push to one end.
#[inline(always)]
pub(super) fn unit_bounds<R: Real>(logits: R) -> (R, R) {
    (logits.eq(f64::INFINITY).pick(1.0, 0.0), logits.eq(f64::NEG_INFINITY).pick(0.0, 1.0))
}

/// [`Odds::slope`] of one parameter.
pub(super) fn odds_slope<O: Odds>(counts: [f64; 2], parameter: f64) -> f64 {
    let Chance { p, q, .. } = O::chance(parameter);
    O::slope(counts.map(Number::<f64>), [Number(p), Number(q)]).0
}
