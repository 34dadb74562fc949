//! Sums of `k^-s`, by the Euler-Maclaurin formula.

use super::coefficients::BERNOULLI;
use super::logs::of::{exp_relative, times_exp};
use super::saddle::ln_1p_ratio;
use crate::simd::scalar::{exp, ln};

/// The sum of `(q + n)^-s` over all `n >= 0`, which is `factor exp(exponent)`.
pub(crate) struct PowerSum {
    pub factor: f64,
    pub exponent: f64,
    /// The mean of `ln(1 + n/q)`, with those terms as weights.
    pub mean_log: f64,
}

/// The sum from `k` on less the integral, over `k^-s`; and its derivative in `s`.
fn correction(s: f64, k: f64) -> [f64; 2] {
    let (mut sum, mut slope, mut term, mut rate) = (0.5, 0.0, 0.5 * s / k, 1.0 / s);
    for (bernoulli, n) in BERNOULLI.iter().zip((2..).step_by(2).map(f64::from)) {
        (sum, slope) = (sum + bernoulli * term, slope + bernoulli * term * rate);
        term *= (s + (n - 1.0)) / k * ((s + n) / k) / ((n + 1.0) * (n + 2.0));
        rate += 1.0 / (s + (n - 1.0)) + 1.0 / (s + n);
    }
    [sum, slope]
}

/// Whether that correction is exact from `k` on.
fn is_smooth(s: f64, k: f64) -> bool {
    k / 1.2 >= s + 9.0
}

impl PowerSum {
    /// For `s > 1` and `q > 0`. Within sixty terms the rest is smooth or negligible.
    pub(crate) fn new(s: f64, q: f64) -> Self {
        // In units of the first term times `max(q, 1)`, so that the integral cannot overflow.
        let (unit, mut sum, mut logs, mut n) = (q.max(1.0), 0.0, 0.0, 0.0);
        loop {
            let log = ln_1p_ratio(n, q);
            let term = exp(-s * log);
            if is_smooth(s, q + n) {
                let (integral, [rest, slope]) = ((q + n) / unit / (s - 1.0), correction(s, q + n));
                let whole = term * (integral + rest / unit);
                sum += whole;
                logs += whole * log + term * (integral / (s - 1.0) - slope / unit);
                break;
            }
            (sum, logs, n) = (sum + term / unit, logs + log * term / unit, n + 1.0);
            if n > 1.0 && term * log <= 1e-18 * logs * unit {
                break;
            }
        }
        let power = if q > 1.0 { s - 1.0 } else { s };
        Self { factor: sum, exponent: -power * ln(q), mean_log: logs / sum }
    }

    /// Hurwitz's zeta function.
    pub(crate) fn value(&self) -> f64 {
        times_exp(self.factor, self.exponent)
    }
}

/// The sum of `k^-s` from 1 to `last`, for `1 < s < 2`, without the pole that two zetas would cancel.
pub(crate) fn harmonic(s: f64, last: f64) -> f64 {
    const SMOOTH: f64 = 14.0;
    let power = |k: f64| exp(-s * ln(k));
    let head: f64 = (1..=last.min(SMOOTH - 1.0) as u32).map(|k| power(k.into())).sum();
    if last < SMOOTH {
        return head;
    }
    let span = ln((last + 1.0) / SMOOTH);
    let integral = SMOOTH * span * exp_relative((1.0 - s) * span);
    head + power(SMOOTH) * (integral + correction(s, SMOOTH)[0])
        - power(last + 1.0) * correction(s, last + 1.0)[0]
}
