//! How gamma and beta quantiles move with a concentration, at a fixed level.
//!
//! The derivative of a tail is the integral of the score over it. Divided by the density, that is
//! the implicit reparameterisation of Figurnov, Mohamed and Mnih (2018).

use super::Chance;
use super::extended::ExtendedFloat;
use super::incomplete::beta_tail;
use super::logs::of::softplus;
use super::polygamma::{digamma, digamma_excess, polygamma_gap};
use super::quadrature::{integrate_outward, integrate_outward_noisy};
use super::saddle::ln_ratio;
use crate::simd::scalar::{exp, exp_m1, ln, ln_1p, ln_1p_minus};

/// Above this concentration the series and the fraction are longer than the integral.
const LARGE_SHAPE: f64 = 1e4;

/// `d ln(y)/da` for a gamma with rate 1.
pub(crate) fn gamma_velocity(a: f64, y: ExtendedFloat) -> f64 {
    let (value, excess) = (y.value, y.minus(a));
    let score = || if value.is_normal() { ln_ratio(value, a) + y.rest / value } else { y.ln() - ln(a) } - digamma_excess(a);
    if value == f64::INFINITY {
        0.0
    } else if a > LARGE_SHAPE && value > 0.5 * a && value < 2.0 * a {
        let (side, score) = (1f64.copysign(excess), score());
        let integrand = |t: f64| {
            (score + side * t)
                * exp(value * ln_1p_minus(exp_m1(side * t).max(-0.999)) - excess.abs() * t)
        };
        side * integrate_outward(&integrand, 1.0 / (excess.abs() + value.sqrt()), 1.0)
    } else if excess < 0.0 || value <= 1.5 {
        // The lower tail's power series, differentiated term by term.
        let mut score = if a < 8.0 { y.ln() - digamma(a + 1.0) } else { score() - 1.0 / a };
        let (mut term, mut sum, mut n) = (1.0, score, 1.0);
        while term > 1e-18 {
            (term, score) = (term * value / (a + n), score - 1.0 / (a + n));
            (sum, n) = (sum + term * score, n + 1.0);
        }
        -sum / a
    } else {
        // Legendre's fraction and its derivative, from the last term back.
        let depth = (20.0 + 120.0 / value + 6.0 * a.min(LARGE_SHAPE).sqrt()) as u32;
        let (mut fraction, mut slope) = (excess + f64::from(2 * depth + 1), -1.0);
        for n in (1..=depth).rev().map(f64::from) {
            let share = (a - n) / fraction;
            (fraction, slope) =
                (excess + (2.0 * n - 1.0) + n * share, n * (1.0 - share * slope) / fraction - 1.0);
        }
        (score() - slope / fraction) / fraction
    }
}

/// Above these degrees of freedom, [`chi_velocity`] is an expansion in their reciprocal.
pub(crate) const MANY_DEGREES: f64 = 5e3;

/// `dt/d(df)`, where `exp(2t)` is a chi-squared over its degrees of freedom.
pub(crate) fn chi_velocity(df: f64, t: f64) -> f64 {
    let (a, rise) = ((0.5 * df).max(1e-300), exp_m1((2.0 * t).min(700.0)));
    if df <= MANY_DEGREES {
        let y = ExtendedFloat::new(a * exp(t) * exp(t), 0.0, || ln(a) + 2.0 * t);
        return 0.25 * (gamma_velocity(a, y) - 1.0 / a);
    }
    // Those two terms would cancel. These solve the equation of continuity, order by order.
    let first = match t.abs() {
        0.0 => 0.0,
        ..0.2 => 0.5 * ln_1p_minus(rise) / rise,
        _ => t / rise - 0.5,
    };
    let second = match t.abs() {
        ..0.01 => (1.0 - t * (1.0 - t * (0.2 + t * (2.0 / 15.0 - t / 21.0)))) / 6.0,
        _ => (0.5 + (-2.0 * t - 2.0 * first) / rise) / rise,
    };
    let third = (1.0 - 8.0 / 7.0 * (t * t).min(0.5)) / 30.0 - 4.0 / 105.0 / df;
    (first + (second + third / df) / df) / df
}

/// `d logit(x)/da` for a beta.
pub(crate) fn beta_velocity(a: f64, b: f64, x: Chance) -> f64 {
    // So near 0 the tail is `x^a / (a B(a, b))`, whereas the integral below cancels for a small `a`.
    if x.ln_p.is_finite() && x.ln_p + ln_1p(b) < -45.0 {
        return -(x.ln_p + (digamma(a + b) - digamma(a + 1.0))) / a;
    }

    let (side, logit) = (if beta_tail(a, b, x).is_upper() { 1.0 } else { -1.0 }, x.ln_p - x.ln_q);
    let gap = polygamma_gap(0, a, b);
    let integrand = |t: f64| {
        // The logs of the two chances at a logit `t` further out, over those at `x`.
        let (p, q) = match side * t {
            t @ -1.0..1.0 => (-ln_1p(x.q * exp_m1(-t)), -ln_1p(x.p * exp_m1(t))),
            t => (-softplus(-logit - t) - x.ln_p, -softplus(logit + t) - x.ln_q),
        };
        (x.ln_p + p + gap) * exp(a * p + b * q)
    };
    let (spread, pull) = (((a + b) * x.p * x.q).sqrt(), (a * x.q - b * x.p).abs());
    let width = 1.0 / (1.0 + spread + pull);
    let noise = 8.0
        * f64::EPSILON
        * (1.0 + (a * x.q + b * x.p) * width + gap * (1.0 + spread) * f64::from(spread > 1.0));
    if logit.is_finite() {
        side * integrate_outward_noisy(&integrand, width, f64::INFINITY, noise)
    } else {
        0.0
    }
}
