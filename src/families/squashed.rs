//! The moments of `sigmoid(loc + scale Z)` for a symmetric `Z`, by quadrature in log space.

use super::summaries::dispersion;
use crate::api::operations::Summary::{self, *};
use crate::simd::Fma;
use crate::simd::scalar::{exp, ln};
use crate::special::logs::of::{ln_1m_exp, ln_add_exp, sigmoid, softplus};
use crate::special::quadrature::ln_integrate;

pub(super) struct Squashed {
    pub loc: f64,
    pub scale: f64,
    pub ln_density: fn(f64) -> f64,
    pub entropy: f64,
    /// Whether `exp(t z)` moves the peak of the density to `t`, as it does a normal's.
    pub tilts: bool,
}

impl Squashed {
    /// The log of the integral of the density times `exp(ln_g)`, over `z > 0`.
    fn ln_half(&self, ln_g: &dyn Fn(f64) -> f64, growth: f64) -> f64 {
        let (step, width) = (self.loc.abs() / self.scale, (1.0 / self.scale).min(1.0));
        let peak = if self.tilts { (growth * self.scale).min(step) } else { 0.0 };
        let reach = 100.0 + 100.0 * step.min(1e100);
        ln_integrate(
            &|z| (self.ln_density)(z) + ln_g(z),
            &[(0.0, 0.25 * width), (step.min(1e100), 0.25 * width), (peak, 0.5)],
            reach,
        )
    }

    /// For any moment but the median and the mode.
    pub(super) fn moment(&self, moment: Summary) -> f64 {
        // Beyond this scale all is at the ends, and only the entropy still changes, in proportion.
        let excess = (self.scale / 1e100).max(1.0);
        let (size, scale) = (self.loc.abs().min(f64::MAX) / excess, self.scale / excess);
        let is_out_of_reach = size > 1e18 * scale.max(1.0);
        // So far down that the sigmoid is an exponential for all the mass, `loc` only scales it.
        let linear = if self.tilts {
            800.0 + scale * (40.0 + 4.0 * scale)
        } else {
            800.0 / (1.0 - 4.0 * scale).max(0.0)
        };
        let near = Self {
            loc: if moment == Entropy { size } else { size.min(linear) }.copysign(self.loc),
            scale,
            ..*self
        };
        match moment {
            Entropy if is_out_of_reach => -self.loc.abs(),
            Entropy => near.integrated(moment) * excess,
            _ if near.loc.abs() < 1e9 || near.loc.abs() < 1e4 * scale => near.integrated(moment),
            Mean => f64::from(self.loc > 0.0),
            Skewness => -self.loc * f64::INFINITY,
            Kurtosis => f64::INFINITY,
            _ => 0.0,
        }
    }

    fn integrated(&self, moment: Summary) -> f64 {
        // Mirrored so that the median is below 1/2, where floats are dense.
        let (loc, scale) = (-self.loc.abs(), self.scale);
        if moment == Entropy {
            let ln_cost = |y: f64| ln(y.abs() + 2.0 * softplus(-y.abs()));
            let sides =
                |z: f64| ln_add_exp(ln_cost(scale.fma(z, loc)), ln_cost(scale.fma(-z, loc)));
            return self.entropy + ln(scale) - exp(self.ln_half(&sides, 0.0));
        }
        // The distance from the median on each side of z = 0: a difference of sigmoids, as a product.
        let rise = |z: f64| ln_1m_exp(-scale * z) - softplus(loc) - softplus(-scale.fma(z, loc));
        let fall = |z: f64| ln_1m_exp(-scale * z) - softplus(-loc) - softplus(scale.fma(-z, loc));
        let logs = |order: f64| {
            [self.ln_half(&|z| order * rise(z), order), self.ln_half(&|z| order * fall(z), 0.0)]
        };
        // A moment about the median, as a factor and an exponent.
        let raw = |order: u32| {
            let [up, down] = logs(order.into());
            let top = up.max(down);
            (
                exp(up - top) + exp(down - top) * if order.is_multiple_of(2) { 1.0 } else { -1.0 },
                top,
            )
        };
        let (first, ln_first) = raw(1);
        if moment == Mean {
            let mean = if loc == 0.0 { 0.5 } else { sigmoid(loc) + first * exp(ln_first) };
            return if self.loc > 0.0 { 1.0 - mean } else { mean };
        }
        let (second, ln_second) = raw(2);
        let ln_unit = 0.5 * (ln(second) + ln_second);
        let scaled = |order: u32| {
            let (factor, log) = raw(order);
            factor * exp(log - f64::from(order) * ln_unit)
        };
        let mean = first * exp(ln_first - ln_unit);
        let variance = 1.0 - mean * mean;
        match moment {
            Skewness if loc == 0.0 => 0.0,
            Skewness => {
                -self.loc.signum() * (scaled(3) - mean * (3.0 - 2.0 * mean * mean))
                    / (variance * variance.sqrt())
            }
            Kurtosis => {
                (scaled(4)
                    - mean
                        * (4.0 * scaled(3).min(f64::MAX / 8.0) - mean * (6.0 - 3.0 * mean * mean)))
                    / (variance * variance)
                    - 3.0
            }
            _ => dispersion(moment, exp(ln_unit), variance),
        }
    }
}
