//! One distribution of a batch: its tails, quantiles and summaries, in scalar code.

use super::{Elementwise, Summary, Support, TailOp};
use crate::special::gaussian::normal_quantile_at;
use crate::special::solve::{invert, least_count};
use crate::special::{Level, Tail};
use crate::tensor::walk::{Few, with_columns};

pub(super) struct Element<'a> {
    pub family: &'a Elementwise,
    pub params: [f64; 4],
    count: usize,
    pub ends: (f64, f64),
}

/// Whether a count's tail, as `op`'s own inverse computes it, has reached the level `p`.
pub(crate) fn has_reached(op: TailOp, tail: f64, p: f64) -> bool {
    if op.is_upper() { tail <= p } else { tail >= p }
}

pub(crate) fn finish(op: TailOp, tail: Tail) -> f64 {
    if op.is_log() { tail.ln(op.is_upper()) } else { tail.value(op.is_upper()) }
}

impl<'a> Element<'a> {
    /// The distribution in row `i` of the parameters' columns.
    pub(super) fn at(family: &'a Elementwise, columns: &[&[f64]], i: usize) -> Self {
        Self::new(
            family,
            std::array::from_fn(|j| columns.get(j).map_or(0.0, |column| column[i])),
            columns.len(),
        )
    }

    /// From the first `count` of these.
    pub(super) fn new(family: &'a Elementwise, params: [f64; 4], count: usize) -> Self {
        Self { family, params, count, ends: (family.law.ends)(&params) }
    }

    /// The same law about 0, and the location that it had, if it has one to lose.
    pub(super) fn centred(&self) -> Option<(Self, f64)> {
        let mut params = self.params;
        let loc = std::mem::take(&mut params[self.family.law.location?]);
        (loc != 0.0).then(|| (Self::new(self.family, params, self.count), loc))
    }

    pub(super) fn is_continuous(&self) -> bool {
        matches!(self.family.support, Support::Interval(..))
    }

    pub(super) fn log_prob(&self, x: f64) -> f64 {
        (self.family.careful)(&self.params, x)
    }

    /// The tail where the vector formula, if any, has none.
    pub(super) fn exact_tail(&self, x: f64) -> Tail {
        let (x, (low, high)) =
            (if self.family.support.is_discrete() { x.floor() } else { x }, self.ends);
        match x {
            _ if x.is_nan() => Tail::unknown(),
            _ if x >= high => Tail::upper(0.0, 0.0),
            _ if x < low || x == low && self.is_continuous() => Tail::lower(0.0, 0.0),
            _ if self.is_continuous() => (self.family.law.exact_tail)(&self.params, x),
            _ => (self.family.law.exact_tail)(&self.params, x).with_ties_settled(),
        }
    }

    /// The tail, with the bits that a block gives.
    pub(super) fn tail(&self, x: f64) -> Tail {
        let fast = self.family.law.tail.map(|kernel| {
            let columns: Few<_> =
                self.params[..self.count].iter().chain([&x]).map(std::slice::from_ref).collect();
            with_columns::<f64, _>(3, |out| {
                kernel(&columns, 1, out);
                Tail { factor: out[0].0[0], exponent: out[1].0[0], rest: out[2].0[0] }
            })
        });
        fast.filter(|tail| !tail.is_unknown()).unwrap_or_else(|| self.exact_tail(x))
    }

    pub(super) fn guess(&self, level: Level) -> f64 {
        (self.family.law.guess)(&self.params, level).unwrap_or_else(|| {
            let moment =
                |moment| (self.family.law.summary)(&self.params, moment).unwrap_or(f64::NAN);
            moment(Summary::Mean) + moment(Summary::StdDev) * normal_quantile_at(level)
        })
    }

    /// The quantile that `op` asks for at `p`, which is `level`. `hint` may be NaN.
    pub(super) fn quantile(&self, op: TailOp, p: f64, level: Level, hint: f64) -> f64 {
        if p.is_nan() {
            return p;
        } else if level.ln_mass == f64::NEG_INFINITY || self.ends.0 == self.ends.1 {
            return if level.is_upper() { self.ends.1 } else { self.ends.0 };
        }
        let guess = if hint.is_nan() { self.guess(level) } else { hint };
        match self.is_continuous() {
            true => invert(level, self.ends, guess, &|x| self.tail(x), &|x| self.log_prob(x)),
            false => {
                least_count(self.ends, guess, &|k| has_reached(op, finish(op, self.tail(k)), p))
            }
        }
    }

    pub(super) fn summary(&self, moment: Summary, median: impl FnOnce() -> f64) -> f64 {
        match moment {
            // Adding 0 takes the sign off a zero.
            _ if self.ends.0 < self.ends.1 => {
                (self.family.law.summary)(&self.params, moment).unwrap_or_else(median) + 0.0
            }
            Summary::Mean | Summary::Median | Summary::Mode => self.ends.0,
            Summary::Skewness | Summary::Kurtosis => f64::NAN,
            Summary::Entropy if self.is_continuous() => f64::NEG_INFINITY,
            Summary::Variance | Summary::StdDev | Summary::Entropy => 0.0,
        }
    }
}
