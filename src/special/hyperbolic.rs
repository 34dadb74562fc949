//! Hyperbolic functions that keep their digits near 0, and do not overflow on the way.

use std::f64::consts::LN_2;

use crate::simd::{Mask, Real};

/// Beyond this, 1 is lost beside a square.
const LARGE: f64 = 1e9;

/// `sqrt(1 + x²)`.
#[inline(always)]
pub(crate) fn hypot_1<R: Real>(x: R) -> R {
    x.abs().lt(LARGE).pick(x.mul_add(x, 1.0).sqrt(), x.abs())
}

/// `ln(sqrt(1 + x²))`. The log of the size of `x` is read only where that is large.
#[inline(always)]
pub(crate) fn ln_hypot_1<R: Real>(x: R, ln_size: R) -> R {
    x.abs().lt(LARGE).pick(x.square().ln_1p() * 0.5, ln_size)
}

/// The inverse of sinh. The log of the size of `x` is read only where that is large.
#[inline(always)]
pub(crate) fn asinh<R: Real>(x: R, ln_size: R) -> R {
    let near = (x.abs() + x.square() / (hypot_1(x) + 1.0)).ln_1p();
    x.abs().lt(LARGE).pick(near, ln_size + LN_2).copysign(x)
}

/// `factor sinh(x)`.
#[inline(always)]
pub(crate) fn times_sinh<R: Real>(factor: R, x: R) -> R {
    x.abs().exp_times(factor * (-(x.abs() * -2.0).exp_m1() * 0.5)).copysign(x)
}

/// `ln(cosh(x))`, with an absolute error of a rounding.
#[inline(always)]
pub(crate) fn ln_cosh<R: Real>(x: R) -> R {
    x.abs() + ((x.abs() * -2.0).exp_m1() * 0.5).ln_1p()
}
