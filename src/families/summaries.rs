//! Pieces that several families' moments share.

use crate::api::operations::Summary::{self, *};
use crate::simd::Fma;
use crate::simd::scalar::ln;
use crate::special::growth::Growth;
use crate::special::logs::of::times_exp;
use crate::special::quadrature::Integrand;

/// The entropy of a standard normal.
pub(super) const NORMAL_ENTROPY: f64 = crate::special::HALF_LN_TAU + 0.5;

/// The variance or the standard deviation of `scale` times a variable with this `variance`.
pub(super) fn dispersion(moment: Summary, scale: f64, variance: f64) -> f64 {
    if moment == Variance { variance * scale * scale } else { variance.sqrt() * scale }
}

/// `a/(a + b)`, even where the sum overflows.
pub(super) fn share(a: f64, b: f64) -> f64 {
    if (a + b).is_finite() { a / (a + b) } else { 0.5 * a / a.midpoint(b) }
}

/// The moment of a right tail that falls as `x^-index`, if it diverges or is undefined.
pub(super) fn diverging(moment: Summary, index: f64) -> Option<f64> {
    match moment {
        Skewness | Kurtosis if index <= 2.0 => Some(f64::NAN),
        Mean if index <= 1.0 => Some(f64::INFINITY),
        Variance | StdDev if index <= 2.0 => Some(f64::INFINITY),
        Skewness if index <= 3.0 => Some(f64::INFINITY),
        Kurtosis if index <= 4.0 => Some(f64::INFINITY),
        _ => None,
    }
}

/// The first four moments of `scale Y^step`.
pub(super) fn power_moment(moment: Summary, scale: f64, growth: &Growth<'_>) -> f64 {
    match moment {
        Mean => times_exp(scale, growth.ln_mean()),
        Skewness => growth.shape(3) * growth.step.signum(),
        Kurtosis => growth.shape(4),
        _ => {
            let (factor, exponent) = growth.deviation();
            let (factor, exponent) = match factor * growth.step.abs() {
                small @ ..1.0 => (small, exponent),
                large => (1.0, exponent + ln(large)),
            };
            dispersion(moment, times_exp(factor * scale, exponent), 1.0)
        }
    }
}

/// The first four moments of `origin + unit T`, where `integral(g)` is proportional to `E[g(T)]`.
pub(super) fn integrated_moment(
    moment: Summary,
    origin: f64,
    unit: f64,
    integral: &dyn Fn(Integrand<'_>) -> f64,
) -> f64 {
    let total = integral(&|_| 1.0);
    let mean = integral(&|t| t) / total;
    let central =
        |order: u32| integral(&|t| (0..order).fold(1.0, |power, _| power * (t - mean))) / total;
    match moment {
        Mean => unit.fma(mean, origin),
        Skewness => central(3) / (central(2) * central(2).sqrt()) * unit.signum(),
        Kurtosis => central(4) / (central(2) * central(2)) - 3.0,
        _ => dispersion(moment, unit.abs(), central(2)),
    }
}

/// A summary of a normal around 0, other than the entropy.
pub(super) fn centred_normal(summary: Summary, variance: f64, deviation: f64) -> f64 {
    match summary {
        Variance => variance,
        StdDev => deviation,
        _ => 0.0,
    }
}
