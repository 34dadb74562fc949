//! The derivatives of log-gamma: a recurrence up to 12 or more, then Stirling's series.

use std::f64::consts::PI;

use super::coefficients::{BERNOULLI, DIGAMMA, DIGAMMA_ROOT};
use super::quadrature::gauss;
use super::saddle::ln_1p_ratio;
use crate::simd::scalar::ln;
use crate::simd::{Lane, Real};

const LARGE: f64 = 12.0;

/// `digamma(x) - ln(x)`, for `x > 0`.
pub(crate) fn digamma_excess(x: f64) -> f64 {
    if x < LARGE {
        return digamma(x) - ln(x);
    }
    let terms = BERNOULLI.iter().enumerate().rev();
    -0.5 / x
        - terms.fold(0.0, |sum, (k, bernoulli)| (sum + bernoulli / (2 * k + 2) as f64) / (x * x))
}

/// `x^2 (trigamma(x) - 1/x)`, for `x > 0`.
pub(crate) fn trigamma_excess(x: f64) -> f64 {
    if x < LARGE {
        return 1.0 + x * (x * polygamma(1, x + 1.0) - 1.0);
    }
    0.5 + BERNOULLI.iter().rev().fold(0.0, |sum, bernoulli| sum / (x * x) + bernoulli) / x
}

/// The sine and cosine of `pi x`.
fn turn(x: f64) -> (f64, f64) {
    let (sin, cos) = Lane::<f64>(x - 2.0 * (0.5 * x).round_ties_even()).sin_cos_pi();
    (sin.0, cos.0)
}

/// NaN at the poles.
pub(crate) fn digamma(x: f64) -> f64 {
    let near_root = |t: f64| {
        (t - (DIGAMMA_ROOT[0] - 1.0) - DIGAMMA_ROOT[1]) * Lane::<f64>(t).rational(&DIGAMMA).0
    };
    match x {
        ..=0.0 if x == x.floor() => f64::NAN,
        ..0.0 => digamma(1.0 - x) - PI * turn(x).1 / turn(x).0,
        ..1.0 => near_root(x) - 1.0 / x,
        ..LARGE => {
            (1..x as u32).fold(near_root(x.fract()), |sum, k| sum + 1.0 / (x - f64::from(k)))
        }
        LARGE.. => ln(x) + digamma_excess(x),
        _ => x,
    }
}

/// Infinite at the poles.
pub(crate) fn trigamma(x: f64) -> f64 {
    match x {
        f64::NEG_INFINITY => f64::NAN,
        ..=0.0 if x == x.floor() => f64::INFINITY,
        ..0.0 => (PI / turn(x).0) * (PI / turn(x).0) - polygamma(1, 1.0 - x),
        _ => polygamma(1, x),
    }
}

/// The derivative of digamma of this order, which may be 0, for `x > 0`.
pub(crate) fn polygamma(order: u32, mut x: f64) -> f64 {
    if order == 0 {
        return digamma(x);
    }
    let (n, mut sum) = (f64::from(order), 0.0);
    let inverse_power = |x: f64| (0..order).fold(1.0, |power, _| power / x);
    while x < LARGE + n {
        (sum, x) = (sum + inverse_power(x) / x, x + 1.0);
    }
    let (mut series, mut factor) = (1.0 / n + 0.5 / x, 1.0 / n);
    for (bernoulli, k) in BERNOULLI.iter().zip((2..).step_by(2).map(f64::from)) {
        factor *= (n + k - 2.0) * (n + k - 1.0) / (k * (k - 1.0)) / (x * x);
        series += bernoulli * factor;
    }
    -(1..=order).fold(sum + series * inverse_power(x), |product, k| -product * f64::from(k))
}

/// `polygamma(order, x + step) - polygamma(order, x)`, for `step >= 0`, however small.
pub(crate) fn polygamma_gap(order: u32, x: f64, step: f64) -> f64 {
    match order {
        0 if x > 1e17 => ln_1p_ratio(step, x),
        _ if step < 0.25 * x && x > 1e-30 => {
            step * gauss(&|t| polygamma(order + 1, x + t * step), 0.0, 1.0)
        }
        // From the recurrence, so that two poles do not meet as NaN.
        0 if x < 1.0 => step / (x + step) / x + polygamma_gap(0, x + 1.0, step),
        0 => ln_1p_ratio(step, x) + digamma_excess(x + step) - digamma_excess(x),
        _ => polygamma(order, x + step) - polygamma(order, x),
    }
}
