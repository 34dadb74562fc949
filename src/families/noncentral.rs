//! What the noncentral chi-squared, beta and F share: each is a Poisson mixture of its central law.

use super::toolkit::*;
use crate::special::noncentral::{Mixture, Point, poisson_mean};
use crate::special::quadrature::integrate_outward_noisy;

/// The concentration of the central gamma with the same mean and variance, and its scale (Patnaik, 1949).
pub(super) fn matched(shape: f64, mean: f64) -> (f64, f64) {
    let scale = 1.0 + share(mean, shape);
    ((shape / scale + mean / scale).max(shape), scale)
}

/// The cumulants of a noncentral gamma over its mean: the second, the third over the square of that, and
/// the fourth over its cube.
pub(super) fn cumulants(shape: f64, mean: f64) -> [f64; 3] {
    let (own, inverse) = (share(mean, shape), 1.0 / (1.0 + share(mean, shape)));
    [
        ((1.0 + own) / (shape + mean).min(f64::MAX)).min(f64::MAX),
        2.0 * (1.0 + 2.0 * own) * inverse * inverse,
        6.0 * (1.0 + 3.0 * own) * inverse * inverse * inverse,
    ]
}

/// The mean of a function of the first concentration. Below 1e-308 a digamma would overflow.
pub(super) fn over_shapes(shape: f64, mean: f64, f: &dyn Fn(f64) -> f64) -> f64 {
    poisson_mean(mean, &|count, _| f((shape + count).clamp(1e-308, f64::MAX)))
}

/// The entropy of the log of a noncentral gamma, or given a second concentration, of a beta's logit.
pub(super) fn latent_entropy(shape: f64, mean: f64, other: Option<f64>) -> f64 {
    let ([variance, third, _], inverse) = (cumulants(shape, mean), other.map_or(0.0, |b| 1.0 / b));
    let total = variance + inverse;
    if total < 1e-7 {
        // Edgeworth's expansion, from the cumulants of the two logs.
        let (own, rest) = (variance / total, inverse / total);
        let growth = total * (own * own * (2.5 - third) + 0.5 * rest * rest);
        let lean = own * own * (third - 3.0) + rest * rest;
        return NORMAL_ENTROPY + 0.5 * (ln(total) + growth) - total * lean * lean / 12.0;
    }
    // One of the two gammas is wide, so the other is a constant long before it reaches this size.
    let shrink = (1e22 / shape.max(mean)).min(1.0);
    let (shape, mean, other) =
        ((shape * shrink).max(1e-300), mean * shrink, other.map(|b| b.clamp(1e-300, 1e22)));
    let centre = (shape + mean).max(1.0) / other.map_or(1.0, |b| b.max(1.0));
    let integrand = |t: f64| {
        let value = ExtendedFloat::new(centre * exp(t), 0.0, || ln(centre) + t);
        let at = other.map_or(Point::Gamma(value), |b| Point::Beta(b, Chance::from_odds(value)));
        let log = Mixture { shape, mean, at }.ln_power();
        if log > -745.0 { -log * exp(log) } else { 0.0 }
    };
    let width = total.sqrt().min(1.0);
    let side =
        |sign: f64| integrate_outward_noisy(&|t| integrand(sign * t), width, 1e305, 1e-15 / width);
    side(1.0) + side(-1.0)
}
