//! Compounds of `exp` and `ln` that lose their digits when written out.

use std::f64::consts::LN_2;

use super::Chance;
use crate::simd::{Mask, Real};

#[inline(always)]
pub(crate) fn sigmoid<R: Real>(x: R) -> R {
    Chance::of_logit(x).p
}

/// `ln(1 + exp(x))`.
#[inline(always)]
pub(crate) fn softplus<R: Real>(x: R) -> R {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

#[inline(always)]
pub(crate) fn tanh<R: Real>(x: R) -> R {
    let below_one = (x.abs() * -2.0).exp_m1();
    (below_one / (below_one + 2.0)).copysign(x)
}

/// The log density of a standard logistic.
#[inline(always)]
pub(crate) fn ln_logistic<R: Real>(z: R) -> R {
    (-z.abs()).exp().ln_1p().mul_add(-2.0, -z.abs())
}

/// `(exp(x) - 1)/x`.
#[inline(always)]
pub(crate) fn exp_relative<R: Real>(x: R) -> R {
    x.eq(0.0).pick(1.0, x.exp_m1() / x)
}

/// [`exp_relative`], in a form whose derivative does not cancel near 0.
pub(crate) fn smooth_exp_relative<R: Real>(x: R) -> R {
    let series =
        (2..=12).rev().fold(R::from(1.0), |sum, k| (x * (1.0 / f64::from(k))).mul_add(sum, 1.0));
    x.abs().lt(0.2).pick(series, x.exp_m1() / x)
}

/// [`ln_relative`], in a form whose derivative does not cancel near 0.
pub(crate) fn smooth_ln_relative<R: Real>(x: R) -> R {
    let series = (1..=12).rev().fold(R::from(0.0), |sum, k| (-x).mul_add(sum, 1.0 / f64::from(k)));
    x.abs().lt(0.03).pick(series, x.ln_1p() / x)
}

/// `ln(1 + x)/x`.
#[inline(always)]
pub(crate) fn ln_relative<R: Real>(x: R) -> R {
    x.eq(0.0).pick(1.0, x.ln_1p() / x)
}

/// `ln(1 - exp(x))`, for `x <= 0` (Mächler, 2012).
#[inline(always)]
pub(crate) fn ln_1m_exp<R: Real>(x: R) -> R {
    let (near, power) = (x.gt(-LN_2), x.exp());
    let rest = near.pick(-x.exp_m1(), -power + 1.0);
    rest.ln() - near.pick(0.0, (rest - 1.0 + power) / rest)
}

/// `ln(a/b)`, accurate near 1; and unless `FAST`, where an f64 ratio is out of range.
#[inline(always)]
pub(crate) fn ln_quotient<R: Real>(a: R, b: R) -> R {
    let plain = a / b;
    let shift = match R::FAST || R::IS_F32 {
        true => R::from(0.0),
        false => (plain.lt(1e-290) & a.gt(0.0))
            .pick(540.0, (plain.gt(1e290) & b.gt(0.0)).pick(-540.0, 0.0)),
    };
    let (a, b) =
        if R::FAST { (a, b) } else { (a * shift.power_of_two(), b * (-shift).power_of_two()) };
    let ratio = a / b;
    let lost = (-ratio).mul_add(b, a) / a;
    if R::FAST {
        ratio.ln() + lost
    } else {
        shift.mul_add(-2.0 * LN_2, ratio.ln() + lost.is_finite().pick(lost, 0.0))
    }
}

/// `ln(a b)`; unless `FAST`, also where the product is out of range.
#[inline(always)]
pub(crate) fn ln_product<R: Real>(a: R, b: R) -> R {
    let product = a * b;
    if R::FAST {
        product.ln()
    } else {
        (product.ge(R::MIN_POSITIVE) & product.is_finite()).pick(product.ln(), a.ln() + b.ln())
    }
}

/// `a/b`, with 0/0 = 0.
#[inline(always)]
pub(crate) fn div_or_zero<R: Real>(a: R, b: R) -> R {
    a.eq(0.0).pick(0.0, a / b)
}

/// `factor exp(x)`, also where the exponential alone is out of range.
#[inline(always)]
pub(crate) fn times_exp<R: Real>(factor: R, x: R) -> R {
    x.exp_times(factor)
}

/// `ln(x/(1 - x))`.
#[inline(always)]
pub(crate) fn logit<R: Real>(x: R) -> R {
    let rest = -x + 1.0;
    let lost = (rest - 1.0 + x) / rest;
    ln_quotient(x, rest) + rest.gt(0.0).pick(lost, 0.0)
}

/// The functions of this module, on one f64.
pub(crate) mod of {
    crate::simd::scalar::scalars! {
        sigmoid(x) = super::sigmoid;
        softplus(x) = super::softplus;
        tanh(x) = super::tanh;
        ln_logistic(z) = super::ln_logistic;
        exp_relative(x) = super::exp_relative;
        ln_1m_exp(x) = super::ln_1m_exp;
        logit(x) = super::logit;
        times_exp(factor, x) = super::times_exp;
    }

    /// `sqrt(a^2 + b^2)`, also where a square is out of range.
    pub(crate) fn hypot(a: f64, b: f64) -> f64 {
        let (small, large) = (a.abs().min(b.abs()), a.abs().max(b.abs()));
        match large {
            1e-140..1e140 => (a * a + b * b).sqrt(),
            0.0 | f64::INFINITY => large,
            _ => large * (1.0 + (small / large) * (small / large)).sqrt(),
        }
    }

    /// `ln(exp(a) + exp(b))`.
    pub(crate) fn ln_add_exp(a: f64, b: f64) -> f64 {
        if a == b { a + super::LN_2 } else { a.max(b) + softplus(-(a - b).abs()) }
    }
}
