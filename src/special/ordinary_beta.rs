//! The beta distribution's tail on lanes, for shapes from 1/2 to 500.

use super::Tail;
use super::saddle::{beta_density, beta_terms};
use crate::simd::{Mask, Real, unroll};

/// The fraction of DiDonato and Morris (1992) for the lower tail at `p`, as its reciprocal. It has a fixed number
/// of terms, cleared of divisions, and is NaN if the last of them still counts.
#[inline(always)]
fn fraction<R: Real>([a, b]: [R; 2], [p, q]: [R; 2]) -> R {
    let (lead, stride) = (a * q - b * p + 1.0, q + 1.0);
    // Each is the last convergent's, and that of the one before.
    let (mut tops, mut bottoms) = ([a + 1.0, R::from(0.0)], [a * lead, R::from(1.0)]);
    unroll!(step in [1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26] {
        let m = step as f64;
        let (before, after, rest) = (a + (2.0 * m - 1.0), a + (2.0 * m + 1.0), (b - m) * m * p);
        let older = if const { step == 1 } { a } else { (a + (m - 1.0)) * (a + (2.0 * m - 3.0)) };
        let alpha = older * (a + b + (m - 1.0)) * p * (rest * after);
        let beta = (before * m + rest) * after + (a + m) * before * (stride * m + lead);
        tops = [beta * tops[0] + alpha * tops[1], tops[0]];
        bottoms = [beta * bottoms[0] + alpha * bottoms[1], bottoms[0]];
    });
    let (last, previous) = (tops[0] / bottoms[0], tops[1] / bottoms[1]);
    (last - previous).abs().lt(last * 4e-15).pick(last, f64::NAN)
}

/// The tail at `p`, whose complement is `q`. It is unknown for other shapes, far out, and where the fraction is slow.
#[inline(always)]
pub(crate) fn tail<R: Real>([a, b]: [R; 2], [p, q]: [R; 2]) -> Tail<R> {
    // Just past the mean, the fraction of the smaller variable still converges sooner.
    let excess = b * p - a * q;
    let lower = excess.lt(p.lt(q).pick(2.0, -2.0));
    let pair = |first: R, second: R| [lower.pick(first, second), lower.pick(second, first)];
    let factor = fraction(pair(a, b), pair(p, q)) * p * q;
    let exponent = beta_density([a, b], beta_terms(a, b), [p, q]).value;
    // The other tail is 1 less this one, which must leave it enough digits.
    let is_ordinary = a.min(b).ge(0.5)
        & a.max(b).le(500.0)
        & p.min(q).gt(1e-100)
        & exponent.gt(-60.0)
        & (factor * exponent.exp()).lt(0.98);
    Tail::lower(is_ordinary.pick(lower.pick(factor, -factor), f64::NAN), exponent)
}
