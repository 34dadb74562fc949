//! The error function and the normal distribution's tails.

use crate::simd::Fma;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, PI, SQRT_2, TAU};

use super::coefficients::{DEVIATE_32, DEVIATE_64, ERF, ERFCX_32, ERFCX_64, NODES_5, WEIGHTS_5};
use super::quadrature::{gauss, integrate_outward};
use super::solve::solve;
use super::{HALF_LN_TAU, Tail, TailMass};
use crate::simd::scalar::{atan, exp, ln};
use crate::simd::{Lane, Mask, Real, unroll};

/// `sqrt(pi/2)`.
pub(crate) const SQRT_HALF_PI: f64 = SQRT_2 / FRAC_2_SQRT_PI;

/// `exp(x^2) erfc(x)`, for `x >= 0`.
#[inline(always)]
pub(crate) fn erfcx<R: Real>(x: R) -> R {
    let w = (x + 3.0).recip();
    let u = w.mul_add(6.0, -1.0);
    w * if R::IS_F32 { u.polynomial(&ERFCX_32) } else { u.polynomial(&ERFCX_64) }
}

/// Mills's ratio: the normal's upper tail over its density, for `z >= 0`.
#[inline(always)]
pub(crate) fn mills<R: Real>(z: R) -> R {
    erfcx(z * FRAC_1_SQRT_2) * SQRT_HALF_PI
}

/// `factor exp(-weight x^2)` as a factor and an exponent, with the square's rounding undone.
#[inline(always)]
fn damped<R: Real>(factor: R, weight: f64, x: R) -> (R, R) {
    let exponent = x * -weight * x;
    let lost = (x * -weight).mul_add(x, -exponent);
    (factor.mul_add(x.abs().lt(1e3).pick(lost, 0.0), factor), exponent)
}

/// The tail of a standard normal.
#[inline(always)]
pub(crate) fn normal_tail<R: Real>(z: R) -> Tail<R> {
    let (factor, exponent) =
        damped(z.eq(0.0).pick(0.5, erfcx(z.abs() * FRAC_1_SQRT_2) * 0.5), 0.5, z);
    Tail::beyond(z, factor, exponent)
}

/// `erf(x)` as the lower tail, or `erfc(x)` as the upper, for `x >= 0`.
#[inline(always)]
pub(crate) fn erf_tail<R: Real>(x: R) -> Tail<R> {
    let (factor, exponent) = damped(erfcx(x), 1.0, x);
    Tail::upper(factor, exponent).unless(x.lt(1.0), Tail::lower(x * (x * x).polynomial(&ERF), 0.0))
}

/// The size that a standard normal's exceeds with chance `exp(-hazard)`. NaN if that chance is
/// below the least f64, or in f32 below 3e-9.
#[inline(always)]
pub(crate) fn deviate<R: Real>(hazard: R) -> R {
    let root = (hazard + LN_2).sqrt();
    let (reach, ratio) = match R::IS_F32 {
        true => (4.5, root.rational(&DEVIATE_32)),
        false => (27.5, root.rational(&DEVIATE_64)),
    };
    root.le(reach).pick(hazard * ratio, f64::NAN)
}

#[inline(always)]
pub(crate) fn normal_quantile<R: Real>(level: TailMass<R>) -> R {
    if R::IS_F32 {
        return level.signed(deviate(-(level.mass.abs() * 2.0).ln()));
    }
    // Near the median, -ln(1 - inner) as a series keeps the relative accuracy.
    let inner = level.mass.abs().mul_add(-2.0, 1.0);
    let series = inner * inner.polynomial(&[1.0, 0.5, 1.0 / 3.0, 0.25, 0.2, 1.0 / 6.0]);
    level.signed(deviate(inner.lt(1.0 / 256.0).pick(series, -level.ln_mass - LN_2)))
}

/// The quantile of the size of a standard normal.
#[inline(always)]
pub(crate) fn half_normal_quantile<R: Real>(level: TailMass<R>) -> R {
    deviate(level.hazard())
}

/// The integral of `exp(-t (start + t/2))` from 0 to `width`, for `start >= 0`: the normal's mass
/// on an interval, over its density at the near end.
#[inline(always)]
pub(crate) fn strip<R: Real>(start: R, width: R) -> R {
    let drop = width * width.mul_add(0.5, start);
    let mut narrow = R::from(0.0);
    unroll!(i in [0 1 2 3 4] {
        let t = width * NODES_5[i];
        // The exponent is above -0.05, where this much of its series is exact.
        let series = [
            1.0,
            1.0,
            0.5,
            1.0 / 6.0,
            1.0 / 24.0,
            1.0 / 120.0,
            1.0 / 720.0,
            1.0 / 5040.0,
            1.0 / 40320.0,
        ];
        narrow = (-t * t.mul_add(0.5, start)).polynomial(&series).mul_add(WEIGHTS_5[i], narrow);
    });
    let wide = mills(start) - (-drop).exp() * mills(start + width);
    width.eq(0.0).pick(0.0, drop.lt(0.05).pick(narrow * width, wide))
}

/// The functions of this module, on one f64.
pub(crate) mod of {
    crate::simd::scalar::scalars! {
        deviate(hazard) = super::deviate;
        positive_erfcx(x) = super::erfcx;
    }
}

pub(crate) fn normal_tail_at(z: f64) -> Tail {
    Tail::scalar(
        #[inline(always)]
        || normal_tail(Lane(z)),
    )
}

pub(crate) fn erf_tail_at(x: f64) -> Tail {
    Tail::scalar(
        #[inline(always)]
        || erf_tail(Lane(x)),
    )
}

/// `exp(x^2) erfc(x)`, for any `x`.
pub(crate) fn erfcx_at(x: f64) -> f64 {
    if x >= 0.0 {
        return of::positive_erfcx(x);
    }
    let lost = if x > -30.0 { x.fma(x, -(x * x)) } else { 0.0 };
    2.0 * exp(x * x) * (1.0 + lost) - of::positive_erfcx(-x)
}

pub(crate) fn mills_at(z: f64) -> f64 {
    erfcx_at(z * FRAC_1_SQRT_2) * SQRT_HALF_PI
}

/// `1 - z mills(z)`, the fall of Mills's ratio; for large `z` from Laplace's continued fraction.
pub(crate) fn mills_fall(z: f64) -> f64 {
    if z < 4.0 {
        return 1.0 - z * mills_at(z);
    }
    let rest = (1..=40).rev().fold(0.0, |rest, n| f64::from(n) / (z + rest));
    rest / (z + rest)
}

/// `mills(z) - mills(z + width)`, for `z > -1`.
pub(crate) fn mills_gap(z: f64, width: f64) -> f64 {
    match width < 0.25 * z.max(1.0) {
        true => width * gauss(&|t| mills_fall(z + t * width), 0.0, 1.0),
        false => mills_at(z) - mills_at(z + width),
    }
}

/// A standard normal's quantile; to a few digits, as a first guess, below the least f64.
pub(crate) fn normal_quantile_at(level: TailMass) -> f64 {
    let z = of::deviate(-level.ln_mass - LN_2);
    let far = || SQRT_2 * (-level.ln_mass - HALF_LN_TAU - 0.5 * (LN_2 + ln(-level.ln_mass))).sqrt();
    (if z.is_nan() { far() } else { z }).copysign(-level.mass)
}

/// The inverse of [`erfcx_at`], for `y >= 0`.
pub(crate) fn erfcx_inverse(y: f64) -> f64 {
    let guess = if y > 2.0 { -ln(0.5 * y).sqrt() } else { (1.0 - y) * FRAC_2_SQRT_PI / (2.0 * y) };
    if (1.0 - y).abs() < 1e-4 {
        // Here the function's rounding would swamp the root, so its series is inverted instead.
        let rest = |x: f64| x * x * (1.0 - x * (FRAC_2_SQRT_PI / 1.5 - 0.5 * x));
        return (0..5).fold(0.0, |x, _| (1.0 - y + rest(x)) / FRAC_2_SQRT_PI);
    } else if y < 1e-18 || y == f64::INFINITY {
        return guess;
    }
    solve((f64::NEG_INFINITY, f64::INFINITY), guess, &mut |x| {
        let value = erfcx_at(x);
        (super::saddle::ln_ratio(y, value), FRAC_2_SQRT_PI * mills_fall(x * SQRT_2) / value)
    })
}

/// `2 (T(h, inf) - T(h, a))` of Owen's function, for `h, a >= 0`, as a lower tail. It has an
/// integral of its own, so nothing cancels.
pub(crate) fn owens_remainder(h: f64, a: f64) -> Tail {
    let unit = a.max(1.0);
    let (g, start) = (h * unit, a / unit);
    let exponent = -0.5 * h * h - 0.5 * (h * a) * (h * a);
    if g < 1e-18 || exponent == f64::NEG_INFINITY {
        return Tail::lower(atan(1.0 / a) / PI, exponent);
    }
    // In units of the integrand's own width.
    let shrink = 1.0 / (1.0 + g * start);
    let (width, rate) = (shrink / (1.0 + g), shrink * g / (1.0 + g));
    let integrand = |t: f64| {
        let x = start + t * width;
        exp(-rate * t * (g * start + 0.5 * rate * t)) / (1.0 / (unit * unit) + x * x)
    };
    let integral = integrate_outward(&integrand, 1.0, f64::INFINITY) / PI;
    Tail::lower(integral, exponent + ln(shrink) - ln(1.0 + g) - ln(unit))
}

/// Owen's T function.
pub(crate) fn owens_t(h: f64, a: f64) -> f64 {
    let (h, size) = (h.abs(), a.abs());
    let tail = normal_tail_at(h).value(true);
    let value = match size {
        _ if tail == 0.0 => 0.0,
        f64::INFINITY => 0.5 * tail,
        1.0.. => 0.5 * (tail - owens_remainder(h, size).value(false)),
        _ => {
            let integrand =
                |t: f64| exp(-0.5 * (h * size * t) * (h * size * t)) / (1.0 + size * t * size * t);
            let (factor, exponent) = damped(Lane::<f64>(size / TAU), 0.5, Lane(h));
            factor.0 * integrate_outward(&integrand, 1.0 / (1.0 + h * size), 1.0) * exp(exponent.0)
        }
    };
    value.copysign(a)
}
