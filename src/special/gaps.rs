//! The gaps between convex functions and their tangents (Bregman divergences).
//!
//! Every divergence is a sum of these. Each is found from the exact difference of its arguments, so
//! none is a difference of nearly equal terms.

use crate::simd::scalar::{exp, exp_m1, ln_1p, ln_1p_minus};
use crate::special::logs::of::times_exp;
use crate::special::polygamma::{digamma_excess, trigamma_excess};
use crate::special::quadrature::gauss;
use crate::special::saddle::{ln_ratio, remainder};

/// `exp(x) - 1 - x`.
pub(crate) fn exp_gap(x: f64) -> f64 {
    match x {
        -0.5..0.5 => -ln_1p_minus(exp_m1(x)),
        f64::INFINITY => x,
        _ => exp_m1(x) - x,
    }
}

/// `p ln(p/q) + q - p`, from the logs of `p`, `q` and `q/p`.
pub(crate) fn mass_gap(ln_p: f64, ln_q: f64, ln_ratio: f64) -> f64 {
    match ln_ratio {
        _ if ln_p == f64::NEG_INFINITY => exp(ln_q),
        _ if ln_q == f64::NEG_INFINITY => f64::INFINITY,
        1.0.. => exp(ln_q) * (1.0 - exp(-ln_ratio) * (1.0 + ln_ratio)),
        _ => times_exp(exp_gap(ln_ratio), ln_p),
    }
}

/// The gap over a short step, from the second derivative at each share of the step.
pub(crate) fn by_curvature(curvature: &dyn Fn(f64) -> f64) -> f64 {
    gauss(&|t| (1.0 - t) * curvature(t), 0.0, 1.0)
}

/// A positive number of each distribution, and the exact step from the first to the second.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub from: f64,
    pub to: f64,
    pub step: f64,
}

impl Pair {
    pub(crate) fn new(from: f64, to: f64) -> Self {
        Self { from, to, step: to - from }
    }

    /// `ln(to/from)`.
    pub(crate) fn ln_ratio(self) -> f64 {
        if self.step.abs() < 0.5 * self.from {
            ln_1p(self.step / self.from)
        } else {
            ln_ratio(self.to, self.from)
        }
    }

    /// The gap of `ln(gamma(x)) - x ln(x) + x`.
    fn stirling_gap(self) -> f64 {
        let Self { from, to, step } = self;
        if step.abs() < 0.25 * from {
            let relative = |t: f64| step / (from + t * step);
            return by_curvature(&|t| relative(t) * relative(t) * trigamma_excess(from + t * step));
        }
        // Below this the product is -1 to all digits, and its factor would overflow.
        let slope = from.max(1e-300) * digamma_excess(from.max(1e-300));
        remainder(to) - remainder(from) - 0.5 * self.ln_ratio() - step / from * slope
    }

    /// Between gammas of these concentrations, given the log of the second's rate over the first's.
    pub(crate) fn of_gammas(self, ln_rates: f64) -> f64 {
        self.stirling_gap() + self.to * exp_gap(ln_rates - self.ln_ratio())
    }
}

/// Between Dirichlets of these concentrations.
pub(crate) fn of_dirichlets(pairs: impl Iterator<Item = Pair> + Clone) -> f64 {
    let sum = |part: fn(Pair) -> f64| pairs.clone().map(part).sum::<f64>();
    let total =
        Pair { from: sum(|pair| pair.from), to: sum(|pair| pair.to), step: sum(|pair| pair.step) };
    pairs.map(|pair| pair.of_gammas(total.ln_ratio())).sum::<f64>() - total.stirling_gap()
}
