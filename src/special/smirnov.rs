//! The law of the one-sided Kolmogorov-Smirnov statistic of `n` values (Birnbaum and Tingey, 1951).

use super::quadrature::sum_weighted;
use super::saddle::{binomial_deviance, ln_beta_peak};
use super::solve::least_count;
use super::{Chance, Tail, Tangent};
use crate::simd::scalar::{exp, ln, ln_1p};
use crate::simd::{Fma, Number, Real};

/// A number with its first two derivatives.
pub(crate) type Jet = Tangent<Tangent<Number>>;

/// What is asked of a law.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    /// The log of the sf.
    Tail,
    /// The log of the density.
    Density,
    /// The derivative of that.
    Slope,
}

/// The log density or its slope at `x`, from the log of the cdf.
pub(crate) fn from_ln_cdf(
    order: Order,
    x: f64,
    once: impl Fn(Tangent<Number>) -> Tangent<Number>,
    twice: impl Fn(Jet) -> Jet,
) -> f64 {
    let x = Tangent::new(Number(x), true);
    if order == Order::Density {
        let own = once(x);
        return own.value.0 + ln(own.slope().0);
    }
    let rate = twice(Tangent::new(x, true)).slope();
    rate.value.0 + rate.slope().0 / rate.value.0
}

/// Whether the cdf is the smaller tail, and its alternating sum is short.
fn is_low(n: f64, x: f64) -> bool {
    n * x <= 1.0 || n * x <= 5.0 && n * x * x < 0.35
}

/// The log of the cdf there, for `1/n < x`.
fn ln_cdf<R: Real>(n: f64, terms: f64, x: R) -> R {
    let (mut sum, mut ways) = (R::from(0.0), 1.0);
    for k in (0..terms as u32).map(f64::from) {
        let gap = x - k / n;
        sum = sum
            + (0..k as u32).fold((gap.ln_1p() * (n - k - 1.0)).exp(), |own, _| own * gap) * ways;
        ways *= (k - n) / (k + 1.0);
    }
    (sum * x).ln()
}

/// The log of the sum of the positive terms of the sf, or of their derivatives.
pub(crate) fn upper_sum(order: Order, n: f64, x: f64) -> f64 {
    let (lead, room) = (n * x, (-n).fma(x, n));
    let chances = |j: f64| [(j + lead) / n, (room - j) / n];
    // A term is a binomial mass, whose mean is `lead` above its count.
    let log = |j: f64| {
        let [p, q] = chances(j);
        match j {
            0.0 => n * ln_1p(-x),
            _ => {
                let deviance = binomial_deviance(j, n - j, Chance::new([p, q], [0.0; 2]), lead);
                ln_beta_peak(j, n - j) - deviance + ln(x / p * (1.0 / j + 1.0 / (n - j)))
            }
        }
    };
    let last = (room.ceil() - 1.0).max(0.0);
    let peak = match n * x * x < 8.0 {
        true => (0.5 * last).floor(),
        false => least_count((0.0, last), 0.5 * last, &|j| log(j + 1.0) <= log(j)),
    };
    let top = log(peak);
    let sum = |weight: &dyn Fn(f64) -> f64| {
        let side = |first: f64, step: f64, room: f64| {
            sum_weighted(&|t| exp(log(first + step * t) - top), &|t| weight(first + step * t), room)
        };
        // So far out, differences of the logs are noise.
        if top < -1e13 {
            weight(peak)
        } else {
            side(peak, 1.0, last - peak) + side(peak - 1.0, -1.0, peak - 1.0)
        }
    };
    let fall = |j: f64| {
        let [p, q] = chances(j);
        (lead / q - j / lead) / p
    };
    let bend = |j: f64| {
        let [p, q] = chances(j);
        ((n + lead / q) / q + j / lead / x - fall(j)) / p - fall(j) * fall(j)
    };
    match order {
        Order::Tail => top + ln(sum(&|_| 1.0)),
        Order::Density => top + ln(sum(&fall)),
        Order::Slope => sum(&bend) / sum(&fall),
    }
}

/// For `0 < x < 1`.
pub(crate) fn tail(n: f64, x: f64) -> Tail {
    match is_low(n, x) {
        true if n * x <= 1.0 => Tail::lower(x, (n - 1.0) * ln_1p(x)),
        true => Tail::lower(1.0, ln_cdf(n, (n * x).ceil(), Number::<f64>(x)).0),
        false => Tail::upper(1.0, upper_sum(Order::Tail, n, x)),
    }
}

/// The log density or its slope, for `0 <= x <= 1`. At the jump they are the limits from below.
pub(crate) fn density(order: Order, n: f64, x: f64) -> f64 {
    let terms = (n * x).ceil();
    match order {
        Order::Density if terms <= 1.0 => ln_1p(n * x) + (n - 2.0) * ln_1p(x),
        _ if terms <= 1.0 => n / (1.0 + n * x) + (n - 2.0) / (1.0 + x),
        _ if x == 1.0 => f64::NEG_INFINITY,
        _ if is_low(n, x) => {
            from_ln_cdf(order, x, |x| ln_cdf(n, terms, x), |x| ln_cdf(n, terms, x))
        }
        _ => upper_sum(order, n, x),
    }
}
