//! Pieces that several families' formulas share.

use crate::random::{Draws, lanes};
use crate::simd::{Mask, Real};
use crate::special::Chance;

/// The greatest count up to which f32 holds every integer.
pub(super) const F32_COUNT_LIMIT: f64 = (1 << 24) as f64;

/// How a parameter gives a probability.
pub(super) trait Odds {
    fn lanes<R: Real>(parameter: R) -> Chance<R>;
    fn chance(parameter: f64) -> Chance;
}

pub(super) struct Probs;
pub(super) struct Logits;

impl Odds for Probs {
    #[inline(always)]
    fn lanes<R: Real>(probs: R) -> Chance<R> {
        Chance::of_prob(probs)
    }

    fn chance(probs: f64) -> Chance {
        Chance::from_prob(probs)
    }
}

impl Odds for Logits {
    #[inline(always)]
    fn lanes<R: Real>(logits: R) -> Chance<R> {
        Chance::of_logit(logits)
    }

    fn chance(logits: f64) -> Chance {
        Chance::from_logit(logits)
    }
}

/// `(x - loc)/scale`, even where the difference overflows.
#[inline(always)]
pub(super) fn standardize<R: Real>(x: R, loc: R, scale: R) -> R {
    let gap = x - loc;
    if R::FAST {
        return gap / scale;
    }
    let halve = gap.is_finite().pick(1.0, 0.5);
    (x * halve - loc * halve) / (scale * halve)
}

/// The counts that hold all but 2^-64 of the mass, where the tails are no heavier than those of a
/// Poisson with this variance (Bernstein's inequality).
pub(super) fn poisson_span(mean: f64, variance: f64, most: f64) -> Option<(f64, f64)> {
    let reach = 15.0 + (225.0 + 90.0 * variance).sqrt();
    Some(((mean - reach).floor().max(0.0), (mean + reach).ceil().min(most)))
}

/// The chance of the rarer outcome, which keeps its digits; negative if that is failure.
pub(super) fn rarer_chance<O: Odds, D: Draws>(draws: &mut D, odds: D::Column) -> D::Column {
    lanes!(draws, |odds| {
        let Chance { p, q, .. } = O::lanes(odds);
        p.le(q).pick(p.abs(), -q)
    })
}

/// Whether a [`rarer_chance`] is that of failure. A chance of 0 has a sign too.
#[inline(always)]
pub(super) fn is_flipped<R: Real>(rarer: R) -> R::Mask {
    R::from(1.0).copysign(rarer).lt(0.0)
}
