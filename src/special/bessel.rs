//! The modified Bessel functions of orders 0 and 1, scaled by `exp(-x)`, for `x >= 0`.

use super::coefficients::*;
use crate::simd::scalar::scalars;
use crate::simd::{Mask, Real};

const SWITCH: f64 = 8.0;

#[inline(always)]
pub(crate) fn i0e<R: Real>(x: R) -> R {
    let (t, u) = (x * x * 0.25, x.recip().mul_add(2.0 * SWITCH, -1.0));
    let (near, far) = match R::IS_F32 {
        true => (t.polynomial(&I0_NEAR_32), u.polynomial(&I0_FAR_32)),
        false => (t.polynomial(&I0_NEAR_64), u.polynomial(&I0_FAR_64)),
    };
    x.le(SWITCH).pick(t.mul_add(near, 1.0) * (-x).exp(), far / x.sqrt())
}

/// `x (i0e(x) - i1e(x))`, for `x >= SWITCH`.
#[inline(always)]
fn far_gap<R: Real>(x: R) -> R {
    x.recip().mul_add(2.0 * SWITCH, -1.0).polynomial(&I_GAP_FAR) / x.sqrt()
}

#[inline(always)]
pub(crate) fn i1e<R: Real>(x: R) -> R {
    x.le(SWITCH).pick(x * (x * x * 0.25).polynomial(&I1_NEAR) * (-x).exp(), i0e(x) - far_gap(x) / x)
}

/// `x (1 - I1(x)/I0(x))`.
#[inline(always)]
pub(crate) fn shortfall<R: Real>(x: R) -> R {
    x.le(SWITCH).pick(x * (i0e(x) - i1e(x)), far_gap(x)) / i0e(x)
}

/// `I1(x)/I0(x)`: the mean cosine of a von Mises angle.
#[inline(always)]
fn ratio<R: Real>(x: R) -> R {
    i1e(x) / i0e(x)
}

/// Its derivative. The closed form loses a factor of `x` to cancellation, so far out it is a series.
pub(crate) fn mean_cosine_slope(x: f64) -> f64 {
    let (mean, short) = (mean_cosine(x), ratio_shortfall(x));
    match x {
        ..1e-10 => 0.5,
        ..SWITCH => 1.0 - mean / x - mean * mean,
        ..1e3 => (2.0 * short - 1.0 + short * (1.0 - short) / x) / x,
        _ => {
            crate::simd::Lane::<f64>(1.0 / x)
                .polynomial(&[0.5, 0.25, 0.375, 25.0 / 32.0, 65.0 / 32.0])
                .0
                / x
                / x
        }
    }
}

scalars! {
    mean_cosine(x) = ratio;
    i0e_at(x) = i0e;
    ratio_shortfall(x) = shortfall;
}
