//! The modified Bessel functions of orders 0 and 1, with their exponentials taken out, for `x >= 0`.

use super::coefficients::*;
use crate::simd::scalar::scalars;
use crate::simd::{Mask, Number, Real};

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

/// `x K0(x)` and `x K1(x)`, for `x <= 1`.
fn near_k<R: Real>(x: R) -> [R; 2] {
    // Below this the two are 0 and 1 to every digit.
    let x = x.max(R::MIN_POSITIVE * 4.0);
    let (t, log) = (x * x * 0.25, (x * 0.5).ln() + super::EULER);
    let i0 = t.mul_add(t.polynomial(&I0_NEAR_64), 1.0);
    [
        x * t.mul_add(t.polynomial(&K0_NEAR), -log * i0),
        t.mul_add((log * 4.0).mul_add(t.polynomial(&I1_NEAR), -t.polynomial(&K1_NEAR)), 1.0),
    ]
}

#[inline(always)]
fn far_k1<R: Real>(x: R) -> R {
    x.recip().rational(&K1_FAR) * x.sqrt()
}

/// `x exp(x) K1(x)`, which rises from 1 at 0 as `sqrt(pi x/2)`.
pub(crate) fn scaled_k1<R: Real>(x: R) -> R {
    x.le(1.0).pick(near_k(x)[1] * x.exp(), far_k1(x))
}

#[inline(always)]
fn far_growth<R: Real>(x: R) -> R {
    x.recip().rational(&K_GAP_FAR)
}

/// The derivative of its log in the log of `x`, which is `x (1 - K0(x)/K1(x))`.
pub(crate) fn k1_growth<R: Real>(x: R) -> R {
    let [k0, k1] = near_k(x);
    x.le(1.0).pick(x * (k1 - k0) / k1, far_growth(x))
}

/// `K0(x)/K1(x)`.
pub(crate) fn k_ratio(x: f64) -> f64 {
    let [k0, k1] = near_k(Number::<f64>(x));
    if x <= 1.0 { k0.0 / k1.0 } else { 1.0 - k1_growth_at(x) / x }
}

/// [`scaled_k1`] of one f64, without the side that it does not need.
pub(crate) fn scaled_k1_at(x: f64) -> f64 {
    if x <= 1.0 { scaled_k1(Number::<f64>(x)).0 } else { far_k1_at(x) }
}

/// [`k1_growth`] of one f64, likewise.
pub(crate) fn k1_growth_at(x: f64) -> f64 {
    if x <= 1.0 { k1_growth(Number::<f64>(x)).0 } else { far_growth_at(x) }
}

scalars! {
    far_growth_at(x) = far_growth;
    far_k1_at(x) = far_k1;
    mean_cosine(x) = ratio;
    i0e_at(x) = i0e;
    ratio_shortfall(x) = shortfall;
}
