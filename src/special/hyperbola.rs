//! The function `exp(order t - x cosh(t))`. Its integral is twice Bessel's K, and it is the density of the log of a
//! generalised inverse Gaussian.

use std::f64::consts::{LN_2, PI};

use super::bessel_orders::{LARGE, debye_exponent, ln_debye};
use super::gaps::exp_gap;
use super::logs::of::hypot;
use super::saddle::ln_ratio;
use super::{HALF_LN_TAU, hump};
use crate::simd::scalar::{exp, exp_m1, ln, ln_1p};

/// About its peak the exponent is `-a (exp(t) - 1 - t) - b (exp(-t) - 1 + t)`, with `a - b = order` and `4 a b = x²`.
#[derive(Clone, Copy)]
pub(crate) struct Hyperbola {
    order: f64,
    x: f64,
    pub radius: f64,
    /// `a` and `b`.
    pub walls: [f64; 2],
}

impl Hyperbola {
    pub(crate) fn new(order: f64, x: f64) -> Self {
        let radius = hypot(order, x);
        let sum = radius + order.abs();
        let (large, small) = (0.5 * sum, 0.5 * x * (x / sum));
        Self { order, x, radius, walls: if order >= 0.0 { [large, small] } else { [small, large] } }
    }

    /// The `t` of the peak.
    pub(crate) fn peak(&self) -> f64 {
        let size = self.order.abs();
        match size < self.x {
            true => ln_1p(size / self.x * (1.0 + size / (self.radius + self.x))),
            false => ln_ratio(self.radius + size, self.x),
        }
        .copysign(self.order)
    }

    /// The exponential of the peak.
    pub(crate) fn centre(&self) -> f64 {
        let sum = self.radius + self.order.abs();
        if self.order >= 0.0 { sum / self.x } else { self.x / sum }
    }

    /// About the width of the peak, and at most 1.
    pub(crate) fn width(&self) -> f64 {
        1.0 / (1.0 + self.radius).sqrt()
    }

    /// The exponent at an offset from the peak, less that at the peak.
    pub(crate) fn log(&self, t: f64) -> f64 {
        let (size, [ahead, behind]) = (t.abs(), if t < 0.0 { [1, 0] } else { [0, 1] });
        if size >= 600.0 {
            // The lower wall may have underflowed.
            let ln_high = ln_ratio(self.radius + self.order.abs(), 2.0);
            let is_high = (t >= 0.0) == (self.order >= 0.0);
            let ln_wall = if is_high { ln_high } else { 2.0 * ln_ratio(self.x, 2.0) - ln_high };
            return -exp(ln_wall + size) - self.walls[behind] * (size.min(f64::MAX) - 1.0);
        } else if self.radius > LARGE {
            return -self.walls[ahead] * exp_gap(size) - self.walls[behind] * exp_gap(-size);
        }
        let rise = exp_m1(size);
        -self.walls[ahead] * (rise - size) - self.walls[behind] * (size - rise / (1.0 + rise))
    }

    /// The integrals of some functions of the offset and of its exponent. The first must bound the others.
    pub(crate) fn integrals<const N: usize>(&self, f: &dyn Fn(f64, f64) -> [f64; N]) -> [f64; N] {
        hump::integrals(hump::step(self.radius.sqrt(), 0.24), &|t| f(t, self.log(t)))
    }

    /// The log of the integral over the height of the peak.
    pub(crate) fn ln_area(&self) -> f64 {
        match self.radius >= LARGE {
            true => HALF_LN_TAU - 0.5 * ln(self.radius) + ln_debye(self.order, -self.radius),
            false => ln(self.integrals(&|_, log| [exp(log)])[0]),
        }
    }

    /// The means of the offset and of its exponent.
    pub(crate) fn means(&self) -> [f64; 2] {
        let [total, offset, log] =
            self.integrals(&|t, log| [1.0, t, log].map(|own| own * exp(log)));
        [offset / total, log / total]
    }

    /// `radius - x`.
    fn surplus(&self) -> f64 {
        self.order * (self.order / (self.radius + self.x))
    }

    /// `ln(exp(x) K(order, x))`.
    pub(crate) fn ln_scaled_k(&self) -> f64 {
        self.ln_area() - LN_2 + (self.order * self.peak() - self.surplus())
    }

    /// Its derivatives in the order and in the log of `x`.
    pub(crate) fn slopes_of_scaled_k(&self) -> [f64; 2] {
        let [offset, log] = self.means();
        [self.peak() + offset, log - self.order * offset - self.surplus()]
    }
}

/// `ln(K(order, x))`, for a finite order and `x >= 0`.
pub(crate) fn ln_bessel_k(order: f64, x: f64) -> f64 {
    let (order, half) = (order.abs(), hypot(0.5 * order, 0.5 * x));
    if x == 0.0 || x == f64::INFINITY {
        return -ln(x);
    } else if half >= 0.5 * LARGE {
        return 0.5 * ln(0.25 * PI / half) - debye_exponent(order, x, half)
            + ln_debye(order, -2.0 * half);
    }
    let own = Hyperbola::new(order, x);
    own.ln_area() - LN_2 - own.radius + order * own.peak()
}
