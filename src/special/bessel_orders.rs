//! The modified Bessel functions of any real order, in logs.
//!
//! Where `hypot(order, x)` is large, Debye's expansion holds uniformly. Elsewhere I is its power series,
//! and K an integral, which is in `hyperbola.rs`.

use std::f64::consts::{LN_2, PI};

use super::HALF_LN_TAU;
use super::extended::ExtendedFloat;
use super::logs::of::hypot;
use super::saddle::{ln_gamma_1p, ln_gamma_density, ln_ratio, times_log};
use crate::simd::scalar::{ln, ln_1p, ln_1p_minus};

/// From this `hypot(order, x)` on, the first term that the expansion lacks is below 1e-17.
pub(super) const LARGE: f64 = 50.0;
const TERMS: usize = 13;

/// Debye's polynomials `u_k(p)/p^k`, in powers of `p^2`, by their recurrence (DLMF 10.41.9).
const DEBYE: [[f64; TERMS]; TERMS] = {
    let (mut all, mut k) = ([[0.0; TERMS]; TERMS], 1);
    all[0][0] = 1.0;
    while k < TERMS {
        let mut m = 0;
        while m < k {
            let (own, power) = (all[k - 1][m], (k - 1 + 2 * m) as f64);
            all[k][m] += own * (0.5 * power + 0.125 / (power + 1.0));
            all[k][m + 1] -= own * (0.5 * power + 0.625 / (power + 3.0));
            m += 1;
        }
        k += 1;
    }
    all
};

/// The log of Debye's series for I; with a negative `radius`, for K.
pub(super) fn ln_debye(order: f64, radius: f64) -> f64 {
    let (square, inverse) = ((order / radius) * (order / radius), 1.0 / radius);
    let polynomial = |k: usize| DEBYE[k][..=k].iter().rev().fold(0.0, |sum, c| sum * square + c);
    let terms = if radius.abs() > 1e3 { 7 } else { TERMS };
    ln_1p((1..terms).rev().fold(0.0, |sum, k| (sum + polynomial(k)) * inverse))
}

/// The sum of `t^j / ((j + 1)! (shape + 1)_j)`, for `t` below 625: I's series after its first term.
fn later_terms(shape: f64, t: f64) -> f64 {
    let (mut sum, mut term, mut j) = (1.0, 1.0, 1.0);
    while term > 1e-17 * sum {
        term *= t / ((j + 1.0) * (shape + j));
        (sum, j) = (sum + term, j + 1.0);
    }
    sum
}

/// `radius - order asinh(order/x)`, given half the radius.
pub(super) fn debye_exponent(order: f64, x: f64, half: f64) -> f64 {
    let angle = match order / x {
        ratio @ ..1e100 => ln_1p(ratio + ratio * (0.5 * order / (half + 0.5 * x))),
        _ => LN_2 + ln(order) - ln(x),
    };
    2.0 * (half - 0.5 * order * angle)
}

/// `ln(I(order, x))`, for a finite `order >= 0` and `x >= 0`.
pub(crate) fn ln_bessel_i(order: f64, x: f64) -> f64 {
    let (half, t) = (hypot(0.5 * order, 0.5 * x), 0.25 * x * x);
    match x {
        f64::INFINITY => x,
        _ if half < 0.5 * LARGE => {
            let rest = t / (order + 1.0) * later_terms(order + 1.0, t);
            times_log(order, ln_ratio(x, 2.0)) - ln_gamma_1p(order) + ln_1p(rest)
        }
        _ => {
            debye_exponent(order, x, half) - 0.5 * (ln(half) + LN_2) - HALF_LN_TAU
                + ln_debye(order, 2.0 * half)
        }
    }
}

/// The log of the sum of `Poisson(j; mean) y^(s - 1) exp(-y) / gamma(s)` over `s = shape + j`, which is
/// `(y/mean)^(order/2) exp(-mean - y) I(order, 2 sqrt(mean y))` with `order = shape - 1`.
///
/// It is the density of a noncentral gamma, and the mass of a difference of Poisson counts.
pub(crate) fn ln_bessel_mass(shape: f64, mean: f64, y: ExtendedFloat) -> f64 {
    let (order, root) = (shape - 1.0, mean.sqrt() * y.value.sqrt());
    let quarter = hypot(0.25 * order, 0.5 * root);
    if quarter < 0.25 * LARGE {
        let t = mean * y.value;
        let later = later_terms(shape, t);
        // The log of a tiny shape would cancel between the first term and the rest.
        return match shape < 1.0 && t > shape {
            true => ln_gamma_density(shape + 1.0, y) + ln(mean * (later + shape / t)),
            false => ln_gamma_density(shape, y) + ln_1p(t / shape * later),
        } - mean;
    }
    // The largest term has the count `mean (1 + tilt)`, and the exponent is the sum of two deviances.
    let middle = 0.125 * order + 0.5 * quarter;
    let tilt = (0.25 * y.minus(mean) - 0.25 * order) / (0.25 * mean + middle);
    let gap = if tilt > -0.5 { ln_1p_minus(tilt) } else { y.ln() - ln(middle) - 2.0 * LN_2 - tilt };
    order * gap - mean * tilt * tilt - (0.5 * ln(quarter) + LN_2 + HALF_LN_TAU)
        + ln_debye(order, 4.0 * quarter)
}

/// The von Mises-Fisher law of the cosine from the mean, whose own mean is a ratio of two I's.
pub(crate) struct Resultant {
    /// The greatest log density on the sphere.
    pub ln_peak: f64,
    /// The mean cosine over the concentration, which is the variance across the mean.
    pub across: f64,
    /// 1 less the mean cosine.
    pub lack: f64,
    /// The deviation of the cosine.
    pub deviation: f64,
}

impl Resultant {
    /// In `d >= 2` dimensions, at the concentration `x`.
    pub(crate) fn new(d: f64, x: f64) -> Self {
        let order = 0.5 * d - 1.0;
        let (radius, ln_area) = (hypot(order, x).min(f64::MAX), order * ln(PI) + 2.0 * HALF_LN_TAU);
        if radius < LARGE {
            let t = 0.25 * x * x;
            let [own, next] = [1.0, 2.0].map(|k| t / (order + k) * later_terms(order + k, t));
            let (across, ln_sum) = ((1.0 + next) / (1.0 + own) / d, ln_1p(own));
            let mean = x * across;
            return Self {
                ln_peak: ln_gamma_1p(order) - ln_area + (x - ln_sum),
                across,
                lack: 1.0 - mean,
                deviation: ((1.0 - mean) * (1.0 + mean) - (d - 1.0) * across).sqrt(),
            };
        }
        // Debye's series is one in the radius alone. These are its derivatives in the log of that.
        let (square, mut sums) = ((order / radius) * (order / radius), [0.0; 3]);
        for k in (0..TERMS).rev() {
            let own = (0..=k).rev().fold([0.0; 3], |sums, m| {
                let power = -((k + 2 * m) as f64);
                let factors = [1.0, power, power * power];
                [0, 1, 2].map(|i| sums[i] * square + DEBYE[k][m] * factors[i])
            });
            sums = [0, 1, 2].map(|i| sums[i] / radius + own[i]);
        }
        let (first, share, sine) = (sums[1] / sums[0], order / radius, x / radius);
        let (rest, second) = (0.5 - first, sums[2] / sums[0] - first * first);
        let surplus = order * (share / (1.0 + sine));
        let bend = order / (1.0 + share) - rest + sine * sine * (2.0 * rest + second);
        Self {
            ln_peak: order * ln(0.5 * order + 0.5 * radius) - surplus
                + 0.5 * ln(radius)
                + HALF_LN_TAU
                - ln(sums[0])
                - ln_area,
            across: (1.0 / (1.0 + share) - rest / radius) / radius,
            lack: ((order + surplus) / (1.0 + share) + sine * rest) / radius,
            deviation: bend.sqrt() / radius,
        }
    }
}
