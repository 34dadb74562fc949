//! A tail of a density that is known by its log: its mass, and means over it.

use super::Tail;
use super::quadrature::{nodes, outward_intervals};
use crate::simd::scalar::exp;

/// Below this, rounding leaves nothing of a difference of logs, and a tail's log is the density's to all digits.
const FAR: f64 = -1e15;

/// A density from a point outwards. It may rise a little before it falls for good.
pub(crate) struct Falling<'a> {
    log: &'a dyn Fn(f64) -> f64,
    side: f64,
    top: f64,
    /// The mass over `exp(top)`.
    reach: f64,
    intervals: Vec<(f64, f64)>,
}

impl<'a> Falling<'a> {
    /// `log` takes the offset from the point. It has no feature narrower than `width`, unless it falls faster.
    pub(crate) fn new(log: &'a dyn Fn(f64) -> f64, upper: bool, mut width: f64) -> Self {
        let (side, top) = (if upper { 1.0 } else { -1.0 }, log(0.0));
        if top < FAR {
            return Self { log, side, top, reach: 1.0, intervals: Vec::new() };
        }
        let least = 1e-15 * width;
        while width > least && top - log(side * width) > 8.0 {
            width *= 0.25;
        }
        let noise = 4.0 * f64::EPSILON * (top.abs() + 1.0 / width.min(1.0).sqrt());
        let ratio = |u: f64| exp((log(side * u) - top).max(f64::NEG_INFINITY));
        let (reach, intervals) = outward_intervals(&ratio, width, f64::INFINITY, noise);
        Self { log, side, top, reach, intervals }
    }

    /// The one on the side that is thought the smaller, or the other if that holds nearly all of a total of 1.
    pub(crate) fn smaller(log: &'a dyn Fn(f64) -> f64, upper: bool, width: f64) -> Self {
        let own = Self::new(log, upper, width);
        if own.mass().value(false) <= 0.9 { own } else { Self::new(log, !upper, width) }
    }

    pub(crate) fn is_upper(&self) -> bool {
        self.side > 0.0
    }

    /// Its mass, held as a lower tail.
    pub(crate) fn mass(&self) -> Tail {
        Tail::lower(self.reach, self.top)
    }

    pub(crate) fn tail(&self) -> Tail {
        self.mass().flipped_if(self.is_upper())
    }

    /// The means of some smooth functions of the offset.
    pub(crate) fn means<const N: usize>(&self, f: &dyn Fn(f64) -> [f64; N]) -> [f64; N] {
        let (mut total, mut sums) = (0.0, [0.0; N]);
        for (u, weight) in self.intervals.iter().flat_map(|&(a, b)| nodes(a, b)) {
            let mass = weight * exp((self.log)(self.side * u) - self.top);
            if mass > 0.0 {
                let own = f(self.side * u);
                (total, sums) = (total + mass, std::array::from_fn(|i| sums[i] + mass * own[i]));
            }
        }
        if total > 0.0 { sums.map(|sum| sum / total) } else { f(0.0) }
    }
}

/// The entropy of a variable, from the log density of an offset from the middle of its mass, and the log of the
/// variable's derivative in that offset.
pub(crate) fn entropy(
    log: &dyn Fn(f64) -> f64,
    ln_stretch: &dyn Fn(f64) -> f64,
    width: f64,
) -> f64 {
    let part = |upper: bool| {
        let own = Falling::new(log, upper, width);
        super::saddle::times_log(
            own.mass().value(false),
            own.means(&|t| [ln_stretch(t) - log(t)])[0],
        )
    };
    part(false) + part(true)
}
