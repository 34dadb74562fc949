//! The moments of `Y^step` from the log moments of `Y`, such as a Weibull's from an exponential's.
//!
//! With a small step the central moments cancel to order `step^4`. So they are written in the
//! forward differences of the log moments, and those as averages of derivatives.

use super::logs::of::{exp_relative, ln_1m_exp};
use super::polygamma::polygamma;
use super::quadrature::gauss;
use super::saddle::ln_gamma_1p;
use crate::simd::scalar::{exp, ln};

/// `K(t) = ln E[Y^t]`.
pub(crate) struct Growth<'a> {
    pub step: f64,
    /// `K` is finite above minus this, and has no pole nearer to 0.
    pub room: f64,
    pub cumulant: &'a dyn Fn(f64) -> f64,
    /// The derivative of `K` of an order from 1 to 4.
    pub derivative: &'a dyn Fn(u32, f64) -> f64,
    /// Whether `K` also has a pole at `room`.
    pub two_sided: bool,
}

const BINOMIALS: [[f64; 5]; 5] = [
    [1., 0., 0., 0., 0.],
    [1., 1., 0., 0., 0.],
    [1., 2., 1., 0., 0.],
    [1., 3., 3., 1., 0.],
    [1., 4., 6., 4., 1.],
];

impl Growth<'static> {
    /// The powers of a standard exponential.
    pub(crate) fn exponential(step: f64) -> Self {
        // Every moment has overflowed long before, and their logs must not.
        let step = step.clamp(-1e300, 1e300);
        Self {
            step,
            room: 1.0,
            cumulant: &ln_gamma_1p,
            derivative: &|order, t| polygamma(order - 1, 1.0 + t),
            two_sided: false,
        }
    }
}

impl Growth<'_> {
    pub(crate) fn diverges(&self, order: u32) -> bool {
        (self.step < 0.0 || self.two_sided) && f64::from(order) * self.step.abs() >= self.room
    }

    /// The forward difference of `K` at 0, over `step^order`.
    pub(crate) fn difference(&self, order: u32) -> f64 {
        let signed = |j: u32| {
            BINOMIALS[order as usize][j as usize] * if j.is_multiple_of(2) { 1.0 } else { -1.0 }
        };
        if self.step.abs() > 0.2 * self.room {
            let sum: f64 = (0..order)
                .map(|j| signed(j) * (self.cumulant)(f64::from(order - j) * self.step))
                .sum();
            return (0..order).fold(sum, |sum, _| sum / self.step);
        }
        // The derivative, averaged under the density of a sum of `order` uniforms.
        let spline = |s: f64| {
            let power = |x: f64| (1..order).fold(1.0, |power, k| power * x / f64::from(k));
            (0..=s as u32).map(|j| signed(j) * power(s - f64::from(j))).sum::<f64>()
        };
        let integrand =
            |s: f64| spline(s.min(f64::from(order) - s)) * (self.derivative)(order, s * self.step);
        (0..order).map(|j| gauss(&integrand, j.into(), (j + 1).into())).sum()
    }

    /// `(exp(difference) - 1)/step^order`, and that difference undivided.
    fn excess(&self, order: u32) -> (f64, f64) {
        let scaled = self.difference(order);
        let plain = (0..order).fold(scaled, |product, _| product * self.step);
        (scaled * exp_relative(plain), plain)
    }

    /// The log of the mean.
    pub(crate) fn ln_mean(&self) -> f64 {
        if self.diverges(1) { f64::INFINITY } else { (self.cumulant)(self.step) }
    }

    /// The standard deviation over `|step|`, as a factor and an exponent.
    pub(crate) fn deviation(&self) -> (f64, f64) {
        match if self.diverges(2) { (1.0, f64::INFINITY) } else { self.excess(2) } {
            (_, f64::INFINITY) => (1.0, f64::INFINITY),
            (_, second @ 1.0..) => {
                (1.0, self.ln_mean() + 0.5 * (second + ln_1m_exp(-second)) - ln(self.step.abs()))
            }
            (excess, _) => (excess.sqrt(), self.ln_mean()),
        }
    }

    /// The skewness (order 3) or excess kurtosis (order 4) of `Y^step/step`.
    pub(crate) fn shape(&self, order: u32) -> f64 {
        let sign = if self.step < 0.0 && order == 3 { -1.0 } else { 1.0 };
        if self.diverges(order) {
            return if self.diverges(2) { f64::NAN } else { sign * f64::INFINITY };
        }
        let ((a, second), (b, third), step) = (self.excess(2), self.excess(3), self.step);
        let (c, fourth) = if order == 4 { self.excess(4) } else { (0.0, 0.0) };
        if second >= 1.0 || second.is_nan() {
            // Nothing cancels here, but much overflows: the raw moments over mean^n, as logs.
            let logs =
                [0.0, 0.0, second, 3.0 * second + third, 6.0 * second + 4.0 * third + fourth];
            let (n, ln_variance) = (order as usize, second + ln_1m_exp(-second));
            let share: f64 = (0..=n)
                .map(|j| {
                    BINOMIALS[n][j]
                        * exp(logs[n - j] - logs[n])
                        * if j % 2 == 0 { 1.0 } else { -1.0 }
                })
                .sum();
            let standardized = share * exp(logs[n] - 0.5 * f64::from(order) * ln_variance);
            return sign
                * if standardized.is_nan() {
                    f64::INFINITY
                } else {
                    standardized - f64::from(3 * (order - 3))
                };
        }
        let (variance, cube) = (a * step * step, exp(3.0 * second));
        if order == 3 {
            return step * a.sqrt() * (3.0 + variance) + cube * (b / a / a.sqrt());
        }
        let (rise, lift) = (b * step * step * step, b / a * step);
        let own = variance * (16.0 + variance * (15.0 + variance * (6.0 + variance)));
        let squares = lift * lift * (6.0 + rise * (4.0 + rise)) + exp(4.0 * third) * (c / a / a);
        own + cube * (4.0 * lift * (3.0 + variance * (3.0 + variance)) + cube * squares)
    }
}
