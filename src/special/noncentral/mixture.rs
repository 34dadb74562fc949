//! The terms of a Poisson mixture's density at one point.

use crate::simd::scalar::{exp, ln, ln_1p};
use crate::special::Chance;
use crate::special::extended::ExtendedFloat;
use crate::special::logs::of::{hypot, times_exp};
use crate::special::saddle::*;

/// A term below this share of its sum ends it.
pub(super) const NEGLIGIBLE: f64 = 1e-17;
/// Up to this count at the largest term, a recurrence through every term is the cheaper way.
pub(super) const DENSE: f64 = 1e4;
/// Above this count, Laplace's approximation is exact, and floats are too coarse for nodes.
pub(super) const HUGE: f64 = 1e24;
/// The most nodes on one side of a strided sum. They reach 13 deviations or more.
pub(super) const MAX_NODES: u32 = 48;
/// A series may start at the count 0 if the log of that term is within this of the log of the sum.
pub(super) const NEAR: f64 = 24.0;
/// Such a series gives way to the general sum after this many terms.
pub(super) const MAX_FIRST_TERMS: u32 = 200;

/// A value of the mixed variable.
#[derive(Clone, Copy)]
pub(crate) enum Point {
    /// Of a gamma with rate 1.
    Gamma(ExtendedFloat),
    /// Of a beta with this second concentration.
    Beta(f64, Chance),
}

/// The law with the concentration `shape + j`, where `j` is Poisson with this `mean`, at a point.
#[derive(Clone, Copy)]
pub(crate) struct Mixture {
    pub shape: f64,
    pub mean: f64,
    pub at: Point,
}

/// The largest term of the density, for a real count.
#[derive(Clone, Copy)]
pub(super) struct Saddle {
    pub count: f64,
    /// `count/mean - 1`, with all its digits.
    pub tilt: f64,
}

impl Point {
    /// `[g, h]` such that the density of concentration `s + 1` over that of `s` is `(g + h s)/s`.
    pub(super) fn gain(self) -> [f64; 2] {
        match self {
            Self::Gamma(y) => [y.value, 0.0],
            Self::Beta(b, x) if x.p.is_normal() => [b * x.p, x.p],
            Self::Beta(b, x) => [times_exp(b, x.ln_p), x.p],
        }
    }

    /// That ratio less 1, times `s`: how far the point is above the centre of the component.
    pub(super) fn excess(self, s: f64) -> f64 {
        match self {
            Self::Gamma(y) => y.minus(s),
            Self::Beta(b, x) => binomial_excess(s, b, x),
        }
    }

    /// The log of that ratio, given the excess.
    pub(super) fn ln_gain(self, s: f64, excess: f64) -> f64 {
        match self {
            _ if (-0.5..1e300).contains(&(excess / s)) => ln_1p(excess / s),
            Self::Gamma(y) => y.ln() - ln(s),
            Self::Beta(b, x) => x.ln_p + ln_1p_ratio(b, s),
        }
    }

    /// The log density of the log of a gamma, or of the logit of a beta.
    pub(crate) fn ln_power(self, s: f64) -> f64 {
        match self {
            Self::Gamma(y) => ln_poisson(s, y) + ln(s),
            Self::Beta(b, x) => ln_beta_power(s, b, x),
        }
    }
}

/// A step with three bits, at most 2/3 of this deviation. The trapezoid rule's error is then `exp(-44)`.
pub(super) fn stride(deviation: f64) -> f64 {
    f64::from_bits((deviation / 1.5).to_bits() >> 50 << 50)
}

impl Mixture {
    pub(super) fn concentration(&self, count: f64) -> f64 {
        (self.shape + count).min(f64::MAX)
    }

    pub(super) fn ln_weight(&self, count: f64) -> f64 {
        ln_poisson(count, ExtendedFloat::exact(self.mean))
    }

    /// The root of `j (shape + j) = mean (g + h (shape + j))`, in quarters so that no sum overflows.
    pub(super) fn saddle(&self) -> Saddle {
        let ([g, h], a, m) = (self.at.gain(), 0.25 * self.shape, 0.25 * self.mean);
        let (lean, cross) = (0.5 * (a - h * m), m.sqrt() * (h * a + 0.25 * g).sqrt());
        let root = hypot(lean, cross);
        let quarter = if lean > 0.0 { cross * (cross / (lean + root)) } else { root - lean };
        let excess = self.at.excess(self.concentration(self.mean));
        let tilt = 0.25 * excess / (0.5 * (a + m * (2.0 - h)) + root);
        let count = if tilt.abs() < 0.5 { self.mean + self.mean * tilt } else { 4.0 * quarter };
        Saddle { count: count.min(f64::MAX), tilt }
    }

    /// The deviation of the count about a large saddle.
    pub(super) fn deviation(&self, count: f64) -> f64 {
        let s = self.concentration(count);
        let stiffness = match self.at {
            Point::Gamma(_) => 1.0,
            Point::Beta(b, _) => 1.0 / (1.0 + s / b),
        };
        (count / (1.0 + count / s * stiffness)).sqrt()
    }

    /// The log of the weight at a saddle above [`HUGE`], times the width of the sum about it.
    pub(super) fn ln_laplace(&self, Saddle { count, tilt }: Saddle) -> f64 {
        let excess = if tilt.abs() < 0.5 { -self.mean * tilt } else { self.mean - count };
        ln(self.deviation(count) / count.sqrt())
            - deviance(count, ExtendedFloat::exact(self.mean), excess)
    }

    /// Visits each term that counts, with its offset from a central one and its size beside that one.
    /// Gives the central count and the sum. Every term is visited while that count is at most `dense`.
    #[inline]
    pub(super) fn walk(
        &self,
        Saddle { count, .. }: Saddle,
        dense: f64,
        visit: &mut dyn FnMut(f64, f64, f64),
    ) -> (f64, f64) {
        if count > dense {
            return (count, self.strided(count, visit));
        }
        let [g, h] = self.at.gain();
        let ratio = |j: f64| match self.mean {
            0.0 => 0.0,
            mean => mean / (j + 1.0) * (g / (self.shape + j) + h),
        };
        let peak = count.floor() + f64::from(ratio(count.floor()) > 1.0);
        let mut total = 1.0;
        visit(peak, 0.0, 1.0);
        for side in [1.0, -1.0] {
            let (mut j, mut term) = (peak, 1.0);
            // The first negligible term is visited too, since a derivative may magnify it.
            while term > NEGLIGIBLE * total && j + side >= 0.0 {
                term *=
                    if side > 0.0 { ratio(j).min(1.0) } else { (1.0 / ratio(j - 1.0)).min(2.0) };
                (j, total) = (j + side, total + term);
                if term > 0.0 {
                    visit(peak, j - peak, term);
                }
            }
        }
        (peak, total)
    }

    /// The terms are continued by ratios of gamma functions, in which nothing large cancels.
    fn strided(&self, count: f64, visit: &mut dyn FnMut(f64, f64, f64)) -> f64 {
        let (s, step) = (self.concentration(count), stride(self.deviation(count)));
        let slope =
            self.at.ln_gain(s, self.at.excess(s)) + ln_ratio(self.mean, count) - ln_1p(1.0 / count);
        let term = |offset: f64| {
            let rise = |x: f64| ln_rising_excess(x.min(1e300), offset);
            let joint = if let Point::Beta(b, _) = self.at { rise(s + b) } else { 0.0 };
            step * exp((offset * slope - rise(count + 1.0) - (rise(s) - joint)).min(50.0))
        };
        let mut total = step;
        visit(count, 0.0, step);
        for side in [step, -step] {
            for offset in (1..=MAX_NODES).map(|k| side * f64::from(k)) {
                let own = term(offset);
                total += own;
                visit(count, offset, own);
                if own <= NEGLIGIBLE * total {
                    break;
                }
            }
        }
        total
    }

    /// The log of the density over its first term, if that is small.
    fn ln_first_terms(&self) -> Option<f64> {
        let ([g, h], mut term, mut total) = (self.at.gain(), 1.0, 1.0);
        for j in (0..MAX_FIRST_TERMS).map(f64::from).take_while(|_| self.mean < NEAR) {
            let s = self.shape + j;
            term *= self.mean * (g + h * s) / ((j + 1.0) * s);
            total += term;
            if term <= NEGLIGIBLE * total {
                return Some(ln(total)).filter(|log| *log < NEAR && self.shape < 1e300);
            }
        }
        None
    }

    /// The log density, given that of a component as a function of its concentration.
    pub(crate) fn ln_density(&self, component: &dyn Fn(f64) -> f64) -> f64 {
        if let Some(log) = self.ln_first_terms() {
            return log - self.mean + component(self.shape);
        }
        let saddle = self.saddle();
        let (count, ln_weight) = if saddle.count > HUGE {
            (saddle.count, self.ln_laplace(saddle))
        } else {
            let (count, total) = self.walk(saddle, DENSE, &mut |_, _, _| ());
            (count, self.ln_weight(count) + ln(total))
        };
        ln_weight + component(self.concentration(count))
    }

    /// The log density of the log of a gamma, or of the logit of a beta.
    pub(crate) fn ln_power(&self) -> f64 {
        self.ln_density(&|s| self.at.ln_power(s))
    }
}

/// The mean of a function of a Poisson count and of its offset from the `mean`.
pub(crate) fn poisson_mean(mean: f64, f: &dyn Fn(f64, f64) -> f64) -> f64 {
    let (mut sum, mut total) = (0.0, 0.0);
    if mean > DENSE {
        let step = stride(mean.sqrt());
        for offset in (-24..=24).map(|k| step * f64::from(k)) {
            let count = (mean + offset).min(f64::MAX);
            let fall = deviance(count, ExtendedFloat::exact(mean), -offset) + remainder(count);
            let weight = exp(-fall) * (mean / count).sqrt();
            (sum, total) = (sum + weight * f(count, offset), total + weight);
        }
        return sum / total;
    }
    // To the end of the floats, since a tiny concentration can make up for a tiny weight.
    for side in [1.0, -1.0] {
        let (mut j, mut weight) = (mean.floor(), 1.0);
        while weight > 1e-305 {
            if side > 0.0 || j < mean.floor() {
                (sum, total) = (sum + weight * f(j, j - mean), total + weight);
            }
            weight *= if side > 0.0 { mean / (j + 1.0) } else { j / mean.max(1.0) };
            j += side;
        }
    }
    sum / total
}
