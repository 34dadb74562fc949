//! Elementary functions and log-gamma, without branches.
//!
//! Each states a bound on its error in ulps, for f32 and f64: the worst measured, rounded up.
//! `tests.rs` holds it to that.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_4, LOG2_E, SQRT_2};

use super::coefficients::*;
use super::{Mask, Real};

/// `ln(2 pi)/2`.
pub(crate) const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;

/// `ln(1 + f) - f` as a product, for `1/sqrt(2) <= 1 + f <= sqrt(2)`.
#[inline(always)]
fn ln_excess<R: Real>(f: R) -> (R, R) {
    if R::IS_F32 {
        return (f * f, f.polynomial(&LN_32));
    }
    // ln(1 + f) = 2 atanh(s), and 2s = f - sf.
    let s = f / (f + 2.0);
    let z = s * s;
    (s, z.mul_add(z.polynomial(&ATANH_64), -f))
}

/// `ln((1 + f) 2^k)`.
#[inline(always)]
pub(super) fn ln_reduced<R: Real>(f: R, k: R) -> R {
    let (a, b) = ln_excess(f);
    let [high, low] = if R::IS_F32 { LN_2_32 } else { LN_2_64 };
    // In f32 the rounding of ln(2) happens to be a twentieth of an ulp.
    k.mul_add(high, a.mul_add(b, if R::IS_F32 { f } else { k.mul_add(low, f) }))
}

/// 1.5 ulps.
#[inline(always)]
pub(crate) fn ln<R: Real>(x: R) -> R {
    if R::FAST {
        // Anything but a positive normal number decomposes to an exponent out of this range.
        let (m, k) = x.decompose();
        return ln_reduced(
            m - 1.0,
            k.abs().lt(if R::IS_F32 { 126.0 } else { 1022.0 }).pick(k, f64::NAN),
        );
    }
    let small = x.lt(R::MIN_POSITIVE);
    let (m, k) = (x * small.pick((1u64 << 60) as f64, 1.0)).decompose();
    let value = ln_reduced(m - 1.0, k - small.pick(60.0, 0.0));
    let edge = x.eq(0.0).pick(f64::NEG_INFINITY, x.lt(0.0).pick(f64::NAN, x));
    (x.gt(0.0) & x.lt(f64::INFINITY)).pick(value, edge)
}

/// 1.5 ulps.
#[inline(always)]
pub(crate) fn ln_1p<R: Real>(x: R) -> R {
    let sum = x + 1.0;
    let (m, k) = sum.decompose();
    // Near 0 the argument is the reduced one already. Elsewhere, add what rounding the sum lost.
    let (is_near, lost) = (k.eq(0.0), (x - (sum - 1.0)) / sum);
    let value = ln_reduced(is_near.pick(x, m - 1.0), k) + is_near.pick(0.0, lost);
    let edge = if R::FAST {
        R::from(f64::NAN)
    } else {
        sum.eq(0.0).pick(f64::NEG_INFINITY, sum.gt(0.0).pick(x, f64::NAN))
    };
    (sum.gt(0.0) & sum.lt(f64::INFINITY)).pick(value, edge)
}

#[inline(always)]
pub(crate) fn ln_1p_minus<R: Real>(x: R) -> R {
    let (a, b) = ln_excess(x);
    (x.gt(FRAC_1_SQRT_2 - 1.0) & x.lt(SQRT_2 - 1.0)).pick(a * b, x.ln_1p() - x)
}

/// `(k, e)` with `exp(x) = 2^k (1 + e)`.
#[inline(always)]
fn exp_reduced<R: Real>(x: R) -> (R, R) {
    let [high, low] = if R::IS_F32 { LN_2_32 } else { LN_2_64 };
    let k = (x * LOG2_E).round();
    let r = k.mul_add(-low, k.mul_add(-high, x));
    let series = if R::IS_F32 { r.polynomial(&EXP_32) } else { r.polynomial(&EXP_64) };
    (k, (r * r).mul_add(series, r))
}

/// 1.1 ulps.
#[inline(always)]
pub(crate) fn exp<R: Real>(x: R) -> R {
    let limit = if R::IS_F32 { 110.0 } else { 760.0 };
    let (k, e) = exp_reduced(x.max(-limit).min(limit));
    // Two factors reach subnormals and infinity.
    let half = (k * 0.5).floor();
    let first = half.power_of_two();
    e.mul_add(first, first) * (k - half).power_of_two()
}

#[inline(always)]
pub(crate) fn exp_times<R: Real>(x: R, factor: R) -> R {
    if R::FAST {
        // The same bits, for a factor of moderate size.
        let (k, e) = exp_reduced(x);
        let value = factor.mul_add(e, factor) * k.power_of_two();
        return x.abs().lt(if R::IS_F32 { 60.0 } else { 600.0 }).pick(value, f64::NAN);
    }
    let limit = if R::IS_F32 { 200.0 } else { 1500.0 };
    let (k, e) = exp_reduced(x.max(-limit).min(limit));
    // Three exact steps the same way, so none leaves the range unless the result does.
    let third = (k * (1.0 / 3.0)).round();
    let (step, last) = (third.power_of_two(), third.mul_add(-2.0, k).power_of_two());
    let scaled = factor * step;
    scaled.is_finite().pick(scaled.mul_add(e, scaled), scaled) * step * last
}

/// 2 ulps.
#[inline(always)]
pub(crate) fn exp_m1<R: Real>(x: R) -> R {
    let (k, e) = exp_reduced(x.max(-50.0).min(if R::IS_F32 { 88.9 } else { 710.0 }));
    let half = (k - 1.0).power_of_two();
    k.eq(0.0).pick(e, half.mul_add(e, half - 0.5) * 2.0)
}

/// The sine and cosine of `r + quadrant pi/2`, for `|r| <= pi/4`.
#[inline(always)]
pub(super) fn sin_cos_reduced<R: Real>(r: R, quadrant: R) -> (R, R) {
    let z = r * r;
    let (odd, even) = if R::IS_F32 {
        (z.polynomial(&SIN_32), z.polynomial(&COS_32))
    } else {
        (z.polynomial(&SIN_64), z.polynomial(&COS_64))
    };
    let (sin, cos) = ((r * z).mul_add(odd, r), z.mul_add(z.mul_add(even, -0.5), 1.0));
    let turn = (quadrant * 0.25).round().mul_add(-4.0, quadrant);
    // The cosine and sine of the quadrant, from -2 to 2: one of them is 0, the other 1 or -1.
    let c = -turn.abs() + 1.0;
    let s = turn.mul_add(c, turn);
    (sin.mul_add(c, cos * s), cos.mul_add(c, -sin * s))
}

/// 2 ulps.
#[inline(always)]
pub(crate) fn sin_cos<R: Real>(x: R) -> (R, R) {
    let ([a, b, c], bits) = if R::IS_F32 { (HALF_PI_32, 16) } else { (HALF_PI_64, 40) };
    let x = x.abs().le((1u64 << bits) as f64).pick(x, f64::NAN);
    let k = (x * FRAC_2_PI).round();
    sin_cos_reduced(k.mul_add(-c, k.mul_add(-b, k.mul_add(-a, x))), k)
}

/// 2 ulps.
#[inline(always)]
pub(crate) fn atan<R: Real>(x: R) -> R {
    let a = x.abs();
    let (low, high) = (a.le(0.5), a.ge(2.0));
    let r = low.pick(a, high.pick(-1.0, a - 1.0)) / low.pick(1.0, high.pick(a, a + 1.0));
    let z = r * r;
    let series = if R::IS_F32 { z.polynomial(&ATAN_32) } else { z.polynomial(&ATAN_64) };
    let eighths = low.pick(0.0, high.pick(2.0, 1.0));
    let lost = if R::IS_F32 { HALF_PI_32[1] } else { HALF_PI_64[1] } / 2.0;
    eighths.mul_add(FRAC_PI_4, (r * z).mul_add(series, eighths * lost) + r).copysign(x)
}

#[inline(always)]
pub(crate) fn stirling_remainder<R: Real>(x: R) -> R {
    let w = x.recip();
    w * if R::IS_F32 { w.polynomial(&STIRLING_32) } else { w.rational(&STIRLING_64) }
}

/// `ln_gamma(2 + z)`, for `-1/2 <= z <= 6`.
#[inline(always)]
pub(super) fn ln_gamma_2p<R: Real>(z: R) -> R {
    z * if R::IS_F32 { z.rational(&LN_GAMMA_32) } else { z.rational(&LN_GAMMA_64) }
}

/// 9 ulps, beside the zeros at 1 and 2 as well.
#[inline(always)]
pub(crate) fn ln_gamma<R: Real>(x: R) -> R {
    let (below_half, shifted) = (x.lt(0.5), x.lt(1.5));
    let log = below_half.pick(x.mul_add(x, x), x).ln();
    let near = ln_gamma_2p(x - below_half.pick(0.0, shifted.pick(1.0, 2.0)));
    let far = (x - 0.5).mul_add(log - 1.0, x.stirling_remainder() + (HALF_LN_TAU - 0.5));
    x.lt(8.0).pick(near - shifted.pick(log, 0.0), far)
}

#[inline(always)]
pub(crate) fn ln_normal<R: Real>(x: R) -> R {
    let (mantissa, exponent) = x.decompose();
    ln_reduced(mantissa - 1.0, exponent)
}

#[inline(always)]
pub(crate) fn sin_cos_pi<R: Real>(x: R) -> (R, R) {
    let quadrant = (x * 2.0).round();
    sin_cos_reduced(x.mul_add(2.0, -quadrant) * std::f64::consts::FRAC_PI_2, quadrant)
}

/// Defines methods of [`Real`] as the functions of this file: those that are named, or all.
macro_rules! methods {
    () => {
        $crate::simd::elementary::methods!(ln -> Self, ln_normal -> Self, ln_1p -> Self, ln_1p_minus -> Self, exp -> Self,
            exp_times(factor) -> Self, exp_m1 -> Self, sin_cos -> (Self, Self), sin_cos_pi -> (Self, Self), atan -> Self,
            ln_gamma -> Self, stirling_remainder -> Self);
    };
    ($($name:ident $(($other:ident))? -> $result:ty),+) => {$(
        #[inline(always)]
        fn $name(self $(, $other: Self)?) -> $result {
            $crate::simd::elementary::$name(self $(, $other)?)
        }
    )+};
}
pub(crate) use methods;
