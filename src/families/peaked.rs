//! Counts with one peak whose normaliser and moments are sums.

use super::lattice::{partial_entropy, summed_tail};
use super::toolkit::*;
use crate::special::quadrature::sum_weighted;

pub(super) struct Peaked<F> {
    pub mode: f64,
    pub ends: (f64, f64),
    /// The log mass at an offset from the mode less that at the mode, continued smoothly between the integers.
    pub log: F,
}

impl<F: Fn(f64) -> f64> Peaked<F> {
    /// The counts below and above the mode.
    pub(super) fn room(&self) -> [f64; 2] {
        [self.mode - self.ends.0, self.ends.1 - self.mode]
    }

    fn sums(&self) -> Sums<'_> {
        let (room, log) = (self.room(), &self.log);
        let next =
            |side: usize| if room[side] > 0.0 { log([-1.0, 1.0][side]) } else { f64::NEG_INFINITY };
        Sums { log, room, ln_next: next(0).max(next(1)) }
    }

    /// Minus the log mass of the mode.
    pub(super) fn ln_total(&self) -> f64 {
        self.sums().ln_total()
    }

    /// The mean of a smooth function of the offset, which is 0 at the mode.
    pub(super) fn mean_of(&self, f: &dyn Fn(f64) -> f64) -> f64 {
        let sums = self.sums();
        of::times_exp(sums.others(f), sums.ln_next - sums.ln_total())
    }

    pub(super) fn tail(&self, ln_total: f64, k: f64) -> Tail {
        let log = |k: f64, offset: f64| (self.log)(k - self.mode + offset) - ln_total;
        summed_tail(&log, self.ends, self.mode, self.mode, k)
    }

    pub(super) fn moment(&self, moment: Summary) -> Option<f64> {
        match moment {
            Median => None,
            Mode => Some(self.mode),
            _ => Some(self.sums().moment(moment) + if moment == Mean { self.mode } else { 0.0 }),
        }
    }
}

struct Sums<'a> {
    log: &'a dyn Fn(f64) -> f64,
    room: [f64; 2],
    /// The log at the likelier neighbour of the mode. That is the unit of the sums, since it may underflow.
    ln_next: f64,
}

impl Sums<'_> {
    /// The sum over all counts but the mode.
    fn others(&self, f: &dyn Fn(f64) -> f64) -> f64 {
        let side = |sign: f64, room: f64| {
            let mass = |t: f64| exp((self.log)(sign * (t + 1.0)) - self.ln_next);
            sum_weighted(&mass, &|t| f(sign * (t + 1.0)), room - 1.0)
        };
        if self.ln_next == f64::NEG_INFINITY {
            0.0
        } else {
            side(-1.0, self.room[0]) + side(1.0, self.room[1])
        }
    }

    fn ln_total(&self) -> f64 {
        ln_1p(of::times_exp(self.others(&|_| 1.0), self.ln_next))
    }

    /// Of the offset from the mode.
    fn moment(&self, moment: Summary) -> f64 {
        let ln_total = self.ln_total();
        let root = exp(0.5 * (self.ln_next - ln_total));
        let raw = |order: u32| self.others(&|t| (0..order).fold(1.0, |power, _| power * t));
        let first = raw(1);
        let mean = root * root * first;
        match moment {
            Mean => return mean,
            Entropy => {
                let log = |t: f64| (self.log)(t) - ln_total;
                return partial_entropy(&log, self.room[1])
                    + partial_entropy(&|t| log(-1.0 - t), self.room[0] - 1.0);
            }
            _ => {}
        }
        let second = raw(2);
        let variance = second - mean * first;
        match moment {
            Skewness => {
                (raw(3) - mean * (3.0 * second - 2.0 * mean * first))
                    / (variance * variance.sqrt())
                    / root
            }
            Kurtosis => {
                let rest = 4.0 * raw(3) - mean * (6.0 * second - 3.0 * mean * first);
                (raw(4) - mean * rest) / (variance * root) / (variance * root) - 3.0
            }
            _ => dispersion(moment, root, variance),
        }
    }
}
