//! The Poisson and binomial cores that most densities share.
//!
//! Large log-gammas are never subtracted. Stirling's formula is applied by hand, which leaves its
//! small remainder and a deviance that vanishes at the mode (Loader, 2000). The forms on lanes are
//! fast and report their cancellation; those on f64 hold for every argument.

use super::extended::ExtendedFloat;
use crate::simd::Fma;
use std::f64::consts::TAU;

use super::coefficients::BERNOULLI;
use super::{Chance, HALF_LN_TAU, Sum};
use crate::simd::scalar::{ln, ln_1p, ln_1p_minus, ln_gamma, ln_gamma_2p, stirling_remainder};
use crate::simd::{Mask, Real};

/// `ln(x)` of an intermediate result: NaN if that has lost digits by underflow.
#[inline(always)]
fn ln_if_normal<R: Real>(x: R) -> R {
    if R::FAST { x.ln() } else { x.ge(R::MIN_POSITIVE).pick(x.ln(), f64::NAN) }
}

/// `power ln(t) - shape (t - 1)`. Both terms use the same rounded `t`, so its error cancels.
#[inline(always)]
pub(crate) fn power_term<R: Real>(power: R, shape: R, t: R) -> Sum<R> {
    Sum::of(power * ln_if_normal(t)) - shape * (t - 1.0)
}

/// For a gamma density of `y` in units of `unit`: the terms `[(a + 1)^-1, constant]` that
/// [`gamma_density`] takes.
#[inline(always)]
pub(crate) fn gamma_terms<R: Real>(a: R, unit: R) -> [R; 2] {
    let inverse = (a + 1.0).recip();
    let factor = a * inverse * (inverse * (1.0 / TAU)).sqrt() * unit;
    [inverse, ln_if_normal(factor) - (a + 1.0).stirling_remainder()]
}

/// `ln(unit y^(a - 1) exp(-y) / gamma(a))`.
#[inline(always)]
pub(crate) fn gamma_density<R: Real>(a: R, [inverse, constant]: [R; 2], y: R) -> Sum<R> {
    power_term(a - 1.0, a + 1.0, y * inverse) + constant
}

/// `ln(rate^k exp(-rate) / k!)`.
#[inline(always)]
pub(crate) fn poisson_mass<R: Real>(k: R, rate: R) -> Sum<R> {
    let next = k + 1.0;
    let constant = (next * TAU).ln().mul_add(0.5, next.stirling_remainder());
    power_term(k, next, rate * next.recip()) - constant
}

/// The part of `-ln(B(a, b))` that Stirling's formula leaves, for `a, b >= 1`.
#[inline(always)]
fn beta_remainder<R: Real>(a: R, b: R) -> R {
    (a + b).stirling_remainder() - a.stirling_remainder() - b.stirling_remainder()
}

/// The terms that [`beta_density`] takes: Stirling's formula on `B(a + 1, b + 1)`, whose
/// arguments are at least 1.
#[inline(always)]
pub(crate) fn beta_terms<R: Real>(a: R, b: R) -> [R; 3] {
    let total = (a + 1.0) + (b + 1.0);
    let (u, v) = (total * (a + 1.0).recip(), total * (b + 1.0).recip());
    let shift = (a / (a + b) * u) * (b / (a + b + 1.0) * v);
    let factor = shift * (u * v * total * (1.0 / TAU)).sqrt();
    [u, v, ln_if_normal(factor) + beta_remainder(a + 1.0, b + 1.0)]
}

/// `ln(p^(a - 1) q^(b - 1) / B(a, b))`.
#[inline(always)]
pub(crate) fn beta_density<R: Real>(
    [a, b]: [R; 2],
    [u, v, constant]: [R; 3],
    [p, q]: [R; 2],
) -> Sum<R> {
    power_term(a - 1.0, a + 1.0, p * u) + power_term(b - 1.0, b + 1.0, q * v) + constant
}

/// `ln(factor p^j q^k / B(j + 1, k + 1))`, for `j, k >= 0`.
#[inline(always)]
pub(crate) fn binomial_mass<R: Real>([j, k]: [R; 2], [p, q]: [R; 2], factor: R) -> Sum<R> {
    let (a, b) = (j + 1.0, k + 1.0);
    let (u, v) = ((a + b) * a.recip(), (a + b) * b.recip());
    let constant = ((u * v * (a + b) * (1.0 / TAU)).sqrt() * factor).ln() + beta_remainder(a, b);
    // A chance that has underflowed has lost digits, which its product would hide.
    let constant = p.min(q).ge(R::MIN_POSITIVE).pick(constant, f64::NAN);
    power_term(j, a, p * u) + power_term(k, b, q * v) + constant
}

/// `x log`, with 0 x log 0 = 0.
pub(crate) fn times_log(x: f64, log: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x * log }
}

/// `ln(a/b)`, accurate near 1 and when the ratio is out of range.
pub(crate) fn ln_ratio(a: f64, b: f64) -> f64 {
    match a / b {
        0.5..2.0 => ln_1p((a - b) / b),
        ratio if ratio.is_normal() => ln(ratio),
        _ => ln(a) - ln(b),
    }
}

/// `ln(gamma(1 + x))`, accurate for small `x`.
pub(crate) fn ln_gamma_1p(x: f64) -> f64 {
    if x.abs() <= 0.5 { ln_gamma_2p(x) - ln_1p(x) } else { ln_gamma(1.0 + x) }
}

/// `ln(gamma(x)) - (x - 1/2) ln(x) + x - ln(2 pi)/2`, for any positive `x`.
pub(crate) fn remainder(x: f64) -> f64 {
    if x >= 1.0 {
        stirling_remainder(x)
    } else {
        ln_gamma_1p(x) - (x + 0.5) * ln(x) + x - HALF_LN_TAU
    }
}

/// `k ln(k/mean) + mean - k`, given `excess = mean - k` accurately.
pub(crate) fn deviance(k: f64, mean: ExtendedFloat, excess: f64) -> f64 {
    match excess / k {
        _ if k == 0.0 || excess == f64::INFINITY => excess,
        t @ -0.5..1.0 => -k * ln_1p_minus(t),
        _ if mean.ln.is_some() => k * (ln(k) - mean.ln()) + excess,
        _ => k * ln_ratio(k, mean.value) + excess,
    }
}

/// `ln(y^k exp(-y) / gamma(k + 1))`, for any real `k >= 0`.
pub(crate) fn ln_poisson(k: f64, y: ExtendedFloat) -> f64 {
    if y.value == f64::INFINITY {
        return f64::NEG_INFINITY;
    }
    if k < 1.0 {
        return times_log(k, y.ln()) - y.value - ln_gamma_1p(k);
    }
    -deviance(k, y, y.minus(k)) - stirling_remainder(k) - 0.5 * ln(k) - HALF_LN_TAU
}

/// `ln(y^(a - 1) exp(-y) / gamma(a))`.
pub(crate) fn ln_gamma_density(a: f64, y: ExtendedFloat) -> f64 {
    match a {
        _ if y.value == f64::INFINITY => f64::NEG_INFINITY,
        ..8.0 => times_log(a - 1.0, y.ln()) - y.value - ln_gamma(a),
        _ if y.ln() == f64::NEG_INFINITY => f64::NEG_INFINITY,
        _ if y.ln.is_some() => ln_poisson(a, y) + ln(a) - y.ln(),
        _ => ln_poisson(a, y) + ln_ratio(a, y.value),
    }
}

/// `ln(gamma(x + step) / (gamma(x) x^step))`, with an error that is small beside a small `step`.
pub(crate) fn ln_rising_excess(x: f64, step: f64) -> f64 {
    if x < 10.0 {
        let shifted = x + 10.0;
        let lost: f64 = (0..10).map(|i| ln_1p_ratio(step, x + f64::from(i))).sum();
        return ln_rising_excess(shifted, step) + step * ln_ratio(shifted, x) - lost;
    }
    let t = step / x;
    let leading = if t < 1.0 {
        x * ln_1p_minus(t) + (step - 0.5) * ln_1p(t)
    } else {
        (x + step - 0.5) * ln_1p(t) - step
    };
    // Stirling's series differenced term by term, with 1 - r^n = (1 - r)(1 + r + ... + r^(n-1)).
    let r = 1.0 / (1.0 + t);
    let (mut series, mut geometric, mut power) = (0.0, 1.0, 1.0 / x);
    for (bernoulli, order) in BERNOULLI.iter().zip((2..).step_by(2).map(f64::from)) {
        series += bernoulli / (order * (order - 1.0)) * power * geometric;
        (geometric, power) = (1.0 + r + r * r * geometric, power / (x * x));
    }
    leading - t * r * series
}

/// [`ln_rising_excess`] at `-step`, for `0 <= step < x`.
pub(crate) fn ln_falling_excess(x: f64, step: f64) -> f64 {
    let ln_share = if step < 0.5 * x { ln_1p(-step / x) } else { ln_ratio(x - step, x) };
    -ln_rising_excess(x - step, step) - step * ln_share
}

/// `ln(1 + a/b)`, also where the ratio overflows.
pub(crate) fn ln_1p_ratio(a: f64, b: f64) -> f64 {
    if a / b < 1e300 { ln_1p(a / b) } else { ln(a) - ln(b) }
}

/// `ln(B(a, b))`.
pub(crate) fn ln_beta(a: f64, b: f64) -> f64 {
    let (small, large) = if a < b { (a, b) } else { (b, a) };
    if large < 8.0 {
        return ln_gamma(small) + (ln_gamma(large) - ln_gamma(small + large));
    }
    if small < 8.0 {
        return ln_gamma(small) - small * ln(large) - ln_rising_excess(large, small);
    }
    let (ln_share, remainders) =
        (ln_1p(small / large), remainder(a) + remainder(b) - remainder(a + b));
    HALF_LN_TAU - 0.5 * ln(small) - small * ln_1p(large / small) - (large - 0.5) * ln_share
        + remainders
}

/// `(a + b) p - a`, the excess of the mean over `a`, without cancellation.
pub(crate) fn binomial_excess(a: f64, b: f64, x: Chance) -> f64 {
    if x.p > x.q {
        return -binomial_excess(b, a, x.flipped());
    }
    // Halved, so that the sum cannot overflow.
    let (large, small) = (0.5 * a.max(b), 0.5 * a.min(b));
    let sum = large + small;
    2.0 * (small - (sum - large)).fma(x.p, sum.fma(x.lost[0], sum.fma(x.p, -0.5 * a)))
}

/// `-ln((p/p0)^a (q/q0)^b)` with `p0 = a/(a + b)`, given [`binomial_excess`].
pub(crate) fn binomial_deviance(a: f64, b: f64, x: Chance, excess: f64) -> f64 {
    let side = |k: f64, p: f64, ln_p: f64, excess: f64| {
        let mean = if p.is_normal() { a * p + b * p } else { 0.0 };
        deviance(
            k,
            ExtendedFloat::new(mean, 0.0, || ln(a.max(b)) + ln_1p(a.min(b) / a.max(b)) + ln_p),
            excess,
        )
    };
    side(a, x.p, x.ln_p, excess) + side(b, x.q, x.ln_q, -excess)
}

/// `ln(p0^a q0^b / B(a, b))`: the greatest value of [`ln_beta_power`].
pub(crate) fn ln_beta_peak(a: f64, b: f64) -> f64 {
    let (small, large) = if a < b { (a, b) } else { (b, a) };
    let remainders = remainder(a + b) - remainder(large) - remainder(small);
    0.5 * ln(small / (1.0 + small / large)) - HALF_LN_TAU + remainders
}

/// `ln(p^a q^b / B(a, b))`.
pub(crate) fn ln_beta_power(a: f64, b: f64, x: Chance) -> f64 {
    ln_beta_peak(a, b) - binomial_deviance(a, b, x, binomial_excess(a, b, x))
}

/// `ln(p^(a - 1) q^(b - 1) / B(a, b))`.
pub(crate) fn ln_beta_density(a: f64, b: f64, x: Chance) -> f64 {
    let powers = times_log(a - 1.0, x.ln_p) + times_log(b - 1.0, x.ln_q);
    if x.ln_p + x.ln_q == f64::NEG_INFINITY && powers.is_infinite() {
        return powers;
    } else if a.min(b) < 8.0 {
        return powers - ln_beta(a, b);
    }
    ln_beta_power(a, b, x) - x.ln_p - x.ln_q
}

/// The log probability of `j` successes and `k` failures.
pub(crate) fn ln_binomial(j: f64, k: f64, x: Chance) -> f64 {
    if j == 0.0 || k == 0.0 {
        return times_log(j, x.ln_p) + times_log(k, x.ln_q);
    }
    ln_beta_power(j, k, x) + ln(1.0 / j + 1.0 / k)
}
