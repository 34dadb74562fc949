//! Digamma and its differences on lanes, less the logarithms that would cancel.

use super::coefficients::{DIGAMMA_REST_32, DIGAMMA_REST_64};
use crate::simd::{Mask, Real, unroll};

/// `digamma(x) - ln(x + 1)`, for `x > 0`.
#[inline(always)]
pub(crate) fn digamma_minus_ln_1p<R: Real>(x: R) -> R {
    let w = (x + 1.0).recip();
    let rest =
        if R::IS_F32 { w.polynomial(&DIGAMMA_REST_32) } else { w.rational(&DIGAMMA_REST_64) };
    -w.mul_add(w.mul_add(rest, 0.5), x.recip())
}

/// A polynomial at `v`, and its slope from there to `u`, without a difference.
#[inline(always)]
fn divided<R: Real>(coefficients: &[f64; 9], u: R, v: R) -> (R, R) {
    let (mut value, mut slope) = (R::from(coefficients[8]), R::from(0.0));
    unroll!(i in [7 6 5 4 3 2 1 0] {
        (value, slope) = (value.mul_add(v, coefficients[i]), slope.mul_add(u, value));
    });
    (value, slope)
}

/// `digamma(x + step) - digamma(x) - ln(1 + step/(x + 1))`, for any `step >= 0`, however small.
#[inline(always)]
fn lift_gap<R: Real>(x: R, step: R) -> R {
    let (u, v) = ((x + 1.0).recip(), (x + step + 1.0).recip());
    let (rest, slope) = if R::IS_F32 {
        divided(&DIGAMMA_REST_32, u, v)
    } else {
        let ((top, top_slope), (bottom, bottom_slope)) =
            (divided(&DIGAMMA_REST_64.0, u, v), divided(&DIGAMMA_REST_64.1, u, v));
        let rest = top / bottom;
        (rest, (-rest).mul_add(bottom_slope, top_slope) / (u - v).mul_add(bottom_slope, bottom))
    };
    (step * v * u)
        .mul_add((u + v).mul_add(rest, (u * u).mul_add(slope, 0.5)), step / (x + step) / x)
}

/// `digamma(x + step) - digamma(x)`.
#[inline(always)]
pub(crate) fn digamma_gap<R: Real>(x: R, step: R) -> R {
    (step / (x + 1.0)).ln_1p() + lift_gap(x, step)
}

/// `digamma(x + step) - digamma(x) - ln(1 + step/x)`.
#[inline(always)]
pub(crate) fn excess_gap<R: Real>(x: R, step: R) -> R {
    // The log is dwarfed by 1/x long before its argument rounds to 0.
    (-step / (x + step) / (x + 1.0)).max(if R::IS_F32 { 1e-7 - 1.0 } else { 2e-16 - 1.0 }).ln_1p()
        + lift_gap(x, step)
}

/// `ln(1 + e) - e`. Near -1, `e` has lost the digits that its ratio, `1 + e`, still has.
#[inline(always)]
pub(crate) fn ln_gap<R: Real>(e: R, ratio: R) -> R {
    e.gt(-0.5).pick(e.ln_1p_minus(), ratio.ln() - e)
}
