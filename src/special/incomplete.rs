//! The regularised incomplete gamma and beta functions, as tails, and their inverses.
//!
//! Near the centre of a large shape they use Temme's uniform expansion. Everywhere else a power
//! series or a continued fraction converges within about a hundred terms.

use super::extended::ExtendedFloat;
use std::f64::consts::{LN_2, TAU};

use super::gaussian::{erfcx_at, normal_quantile_at};
use super::logs::of::sigmoid;
use super::saddle::*;
use super::solve::invert;
use super::{Chance, Tail, TailMass};
use crate::simd::scalar::{exp, exp_m1, ln, ln_1p, ln_gamma};

const LARGE_SHAPE: f64 = 100.0;
/// The expansion's series in zeta has radius 2.5 or more, so here its last term is below 1e-16.
const CENTRE: f64 = 0.3;
const ORDER: usize = 19;
const SERIES_LIMIT: f64 = 1.5;
const MAX_TERMS: u32 = 2000;
const EPSILON: f64 = f64::EPSILON / 2.0;

/// The Taylor coefficients of `zeta/w`, where `w w' = zeta (1 + w)(1 - ratio w)`. Here `w` is the
/// relative distance from the mean, and `ratio` that of the two beta shapes, or 0 for a gamma.
const fn uniform_series(ratio: f64) -> [f64; ORDER] {
    // w = zeta v, and square = v^2.
    let (mut v, mut square, mut series) = ([1.0; ORDER], [1.0; ORDER], [1.0; ORDER]);
    let mut n = 1;
    while n < ORDER {
        let older = if n >= 2 { square[n - 2] } else { 0.0 };
        square[n] = 2.0 / (n + 2) as f64 * ((1.0 - ratio) * v[n - 1] - ratio * older);
        let (mut products, mut quotient, mut i) = (0.0, 0.0, 1);
        while i < n {
            (products, quotient, i) =
                (products + v[i] * v[n - i], quotient + v[i] * series[n - i], i + 1);
        }
        v[n] = 0.5 * (square[n] - products);
        series[n] = -quotient - v[n];
        n += 1;
    }
    series
}

/// Temme's expansion (1979, 1982), summed by the backward recurrence of Gil, Segura and Temme
/// (2012). The exponent is `-deviance = -size zeta^2/2`.
fn uniform(series: &[f64; ORDER], size: f64, deviance: f64, upper: bool) -> Tail {
    let side = if upper { 1.0 } else { -1.0 };
    let zeta = side * (2.0 * deviance / size).sqrt();
    let (mut sum, mut next, mut after) = (0.0, 0.0, 0.0);
    for m in (1..ORDER).rev() {
        (next, after) = (series[m] + (m + 1) as f64 * after / size, next);
        sum = sum * zeta + next;
    }
    let correction = sum / ((1.0 + after / size) * TAU.sqrt() * size.sqrt());
    Tail::lower(0.5 * erfcx_at(deviance.sqrt()) + side * correction, -deviance).flipped_if(upper)
}

/// The sum of the terms for 1, 2 and so on, or NaN if they never become negligible beside `floor`.
fn series(floor: f64, mut term: impl FnMut(f64) -> f64) -> f64 {
    let mut sum = 0.0;
    for n in 1..MAX_TERMS {
        let term = term(n.into());
        sum += term;
        if term.abs() <= 0.25 * EPSILON * (floor + sum.abs()) {
            return sum;
        }
    }
    f64::NAN
}

/// `first + a1/(b1 + a2/(b2 + ...))` by Steed's method, or NaN if it does not settle.
fn fraction(first: f64, terms: impl Fn(f64) -> (f64, f64)) -> f64 {
    let (mut ratio, mut change) = (0.0, 0.0);
    first
        + series(first.abs(), |n| {
            let (a, b) = terms(n);
            let next = 1.0 / (b + a * ratio);
            (change, ratio) = (if n == 1.0 { a * next } else { -a * ratio * next * change }, next);
            change
        })
}

/// Legendre's fraction: `y^a exp(-y)` over the upper incomplete gamma function, given `y - a`.
pub(crate) fn legendre_fraction(a: f64, excess: f64) -> f64 {
    let unit = 1.0 / (excess.abs() + 1.0);
    fraction((excess + 1.0) * unit, |n| {
        (n * unit * ((a - n) * unit), (excess + 2.0 * n + 1.0) * unit)
    }) / unit
}

/// The lower tail is `exp(exponent) (1 + shape sum)`. With a small shape that can be near 1, and
/// then the upper is formed directly.
fn from_power_series(shape: f64, exponent: f64, sum: f64) -> Tail {
    match shape < 1.0 && exponent > -LN_2 {
        true => Tail::upper((-exp_m1(exponent) - exp(exponent) * shape * sum).abs(), 0.0),
        false => Tail::lower(1.0 + shape * sum, exponent),
    }
}

/// The tail of a gamma distribution with rate 1.
pub(crate) fn gamma_tail(a: f64, y: ExtendedFloat) -> Tail {
    if y.value == f64::INFINITY {
        return Tail::upper(0.0, 0.0);
    }
    let excess = y.minus(a);
    if a >= LARGE_SHAPE {
        let deviance = deviance(a, y, excess);
        if deviance <= 0.5 * CENTRE * CENTRE * a {
            return uniform(&const { uniform_series(0.0) }, a, deviance, excess > 0.0);
        }
    }
    let mut term = 1.0;
    if a < 1.0 && y.value <= SERIES_LIMIT {
        let sum = series(0.0, |n| {
            term *= -y.value / n;
            term / (a + n)
        });
        from_power_series(a, a * y.ln() - ln_gamma_1p(a), sum)
    } else if excess < 0.5 {
        let sum = series(1.0, |n| {
            term *= y.value / (a + n);
            term
        });
        Tail::lower(1.0 + sum, ln_poisson(a, y))
    } else {
        scaled(true, a, legendre_fraction(a, excess), ln_poisson(a, y))
    }
}

/// A tail of `exp(exponent) top/bottom`, where the quotient may underflow.
fn scaled(upper: bool, top: f64, bottom: f64, exponent: f64) -> Tail {
    let tail = if top / bottom > 1e-290 {
        Tail::lower(top / bottom, exponent)
    } else {
        Tail::lower(1.0, exponent + ln_ratio(top, bottom))
    };
    tail.flipped_if(upper)
}

/// The fraction of DiDonato and Morris (1992): `p^a q^b / B(a, b)` over the lower tail. It takes
/// `shortfall = a - (a + b) p` as given, since that cancels when `p` is near 1.
fn beta_fraction(a: f64, b: f64, x: Chance, shortfall: f64) -> f64 {
    let unit = 1.0 / (shortfall.abs() + 1.0);
    let terms = |m: f64| {
        let (before, after) = (a + (2.0 * m - 1.0), a + (2.0 * m + 1.0));
        let (growth, rest) =
            ((a * x.p + (b + (m - 1.0)) * x.p) * unit, m * unit * ((b - m) * x.p / before));
        let own = (a + m) / after * (shortfall + 1.0 + m * (1.0 + x.q));
        ((a + (m - 1.0)) / before * growth * rest, (m + own) * unit + rest)
    };
    fraction(a / (a + 1.0) * (shortfall + 1.0) * unit, terms) / unit
}

/// The tail of a beta distribution.
pub(crate) fn beta_tail(a: f64, b: f64, x: Chance) -> Tail {
    if x.p > x.q {
        return beta_tail(b, a, x.flipped()).flipped();
    } else if a == b && x.p == x.q && x.lost == [0.0; 2] {
        return Tail::lower(0.5, 0.0);
    }
    let excess = binomial_excess(a, b, x);
    let deviance = binomial_deviance(a, b, x, excess);
    let (small, ratio) = (a.min(b), a.min(b) / a.max(b));
    if small >= LARGE_SHAPE && deviance <= 0.5 * CENTRE * CENTRE * small * (1.0 + ratio) {
        // The expansion measures from the side of the smaller shape.
        return uniform(
            &uniform_series(ratio),
            (small * (1.0 + ratio)).min(f64::MAX),
            deviance,
            (excess > 0.0) == (a <= b),
        )
        .flipped_if(a > b);
    }
    let ln_power = || ln_beta_peak(a, b) - deviance;
    if b * x.p > SERIES_LIMIT {
        let bottom = if excess > 0.0 {
            beta_fraction(b, a, x.flipped(), excess)
        } else {
            beta_fraction(a, b, x, -excess)
        };
        return scaled(excess > 0.0, 1.0, bottom, ln_power());
    }
    let mut term = 1.0;
    let sum = series(0.0, |n| {
        term *= (n - b) * x.p / n;
        term / (a + n)
    });
    let exponent = match a < 1.0 {
        true => {
            a * ExtendedFloat::new(if x.p.is_normal() { b * x.p } else { 0.0 }, 0.0, || {
                ln(b) + x.ln_p
            })
            .ln()
                + ln_rising_excess(b, a)
                - ln_gamma_1p(a)
        }
        false => ln_power() - b * x.ln_q - ln(a),
    };
    from_power_series(a, exponent, sum)
}

/// A first guess at a gamma quantile: Wilson and Hilferty's, or the first term of the nearer tail.
pub(crate) fn gamma_guess(a: f64, level: TailMass) -> f64 {
    let base = 1.0 - 1.0 / (9.0 * a) + normal_quantile_at(level) / (3.0 * a.sqrt());
    let cube = a * base * base * base;
    if a >= 1.0 && level.ln_mass > -5.0 && base > 0.5 {
        return cube;
    }
    let (near_zero, far) =
        (exp((level.ln_lower() + ln_gamma_1p(a)) / a), -level.ln_mass - ln_gamma(a));
    match cube {
        _ if level.is_upper() && far > 3.0 * (a + 1.0) => far + (a - 1.0) * ln(far),
        _ if cube > near_zero && near_zero > 0.1 * (a + 1.0) => cube,
        _ => near_zero * (1.0 + near_zero / (a + 1.0)),
    }
}

/// A first guess at the log odds of a beta quantile.
pub(crate) fn beta_guess(a: f64, b: f64, level: TailMass) -> f64 {
    let central = ln_ratio(a, b) + normal_quantile_at(level) * (1.0 / a + 1.0 / b).sqrt();
    let ln_beta = ln_beta(a, b);
    // From the first term of either end's series, if that end is near.
    let low = (level.ln_lower() + ln(a) + ln_beta) / a;
    let high = (level.flipped().ln_lower() + ln(b) + ln_beta) / b;
    match central {
        _ if low + ln_1p(b) < ln_1p(a) - 1.0 && low < -1.0 => low,
        _ if high + ln_1p(a) < ln_1p(b) - 1.0 && high < -1.0 => -high,
        _ if a < 5.0 && b > 10.0 * a => ln(gamma_guess(a, level)) - ln(b),
        _ if b < 5.0 && a > 10.0 * b => ln(a) - ln(gamma_guess(b, level.flipped())),
        central => central,
    }
}

pub(crate) fn gamma_inverse(a: f64, level: TailMass) -> f64 {
    let (tail, density) = (
        |y| gamma_tail(a, ExtendedFloat::exact(y)),
        |y| ln_gamma_density(a, ExtendedFloat::exact(y)),
    );
    invert(level, (0.0, f64::INFINITY), gamma_guess(a, level), &tail, &density)
}

pub(crate) fn beta_inverse(a: f64, b: f64, level: TailMass) -> f64 {
    let (tail, density) = (
        |x| beta_tail(a, b, Chance::from_prob(x)),
        |x| ln_beta_density(a, b, Chance::from_prob(x)),
    );
    invert(level, (0.0, 1.0), sigmoid(beta_guess(a, b, level)), &tail, &density)
}
