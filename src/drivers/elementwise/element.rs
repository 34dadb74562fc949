//! One distribution of a batch: its tails, quantiles and summaries, in scalar code.

use crate::api::operations::Summary;
use crate::api::operations::TailOp;
use crate::api::support::Support;
use crate::drivers::elementwise::integrated::Integrated;
use crate::drivers::elementwise::table::{FamilyTable, Numbers, numbers};
use crate::error::Result;
use crate::special::gaussian::normal_quantile_at;
use crate::special::solve::{invert, least_count};
use crate::special::{Tail, TailMass};

pub(crate) struct Element<'a> {
    pub family: &'a FamilyTable,
    pub params: Numbers,
    pub ends: (f64, f64),
}

pub(crate) fn finish(op: TailOp, tail: Tail) -> f64 {
    if op.is_log() { tail.ln(op.is_upper()) } else { tail.value(op.is_upper()) }
}

impl<'a> Element<'a> {
    /// The distribution in row `i` of the parameters' columns.
    pub(crate) fn at(family: &'a FamilyTable, columns: &[&[f64]], i: usize) -> Self {
        Self::new(family, numbers(family.count, |j| columns[j][i]))
    }

    pub(crate) fn new(family: &'a FamilyTable, params: Numbers) -> Self {
        Self { family, params, ends: (family.ends)(&params) }
    }

    /// What integrals or sums of the density give, for a family that lacks a formula.
    fn integrated(&self) -> Integrated<'_> {
        Integrated::new(self.family, &self.params, self.ends)
    }

    /// A point strictly within the support, or for counts one below its upper end.
    fn inner_point(&self) -> f64 {
        match self.ends {
            (low, high) if (high - low).is_finite() => {
                if self.is_continuous() {
                    low.midpoint(high)
                } else {
                    low
                }
            }
            (low, _) if low.is_finite() => (low + low.abs().max(1.0)).min(f64::MAX),
            (_, high) if high.is_finite() => (high - high.abs().max(1.0)).max(f64::MIN),
            _ => 0.0,
        }
    }

    fn lacks_tails(&self) -> bool {
        let x = self.inner_point();
        (self.family.tail)(&self.params, x).is_unknown()
            && (self.family.exact_tail)(&self.params, x).is_unknown()
    }

    /// Says why the tails are NaN, if they come from a density whose total is not 1.
    pub(crate) fn expect_normalised(&self) -> Result<()> {
        if self.ends.0 < self.ends.1 && self.lacks_tails() {
            self.integrated().expect_normalised()
        } else {
            Ok(())
        }
    }

    /// The same law about 0, and the location that it had, if it has one to lose.
    pub(crate) fn centred(&self) -> Option<(Self, f64)> {
        let mut params = self.params;
        let loc = std::mem::take(&mut params[self.family.location?]);
        (loc != 0.0).then(|| (Self::new(self.family, params), loc))
    }

    pub(crate) fn is_continuous(&self) -> bool {
        matches!(self.family.support, Support::Interval(..) | Support::Mixed(..))
    }

    /// Whether this is the point at which a density has a mass beside it.
    pub(crate) fn is_atom(&self, x: f64) -> bool {
        matches!(self.family.support, Support::Mixed(..)) && x == self.ends.0
    }

    pub(crate) fn log_prob(&self, x: f64) -> f64 {
        (self.family.log_prob_repaired)(&self.params, x)
    }

    /// The tail where the vector formula, if any, has none.
    pub(crate) fn exact_tail(&self, x: f64) -> Tail {
        let (x, (low, high)) =
            (if self.family.support.is_discrete() { x.floor() } else { x }, self.ends);
        let tail = match x {
            _ if x.is_nan() => return Tail::unknown(),
            _ if x >= high => return Tail::upper(0.0, 0.0),
            _ if x < low
                || x == f64::NEG_INFINITY
                || x == low && self.is_continuous() && !self.is_atom(x) =>
            {
                return Tail::lower(0.0, 0.0);
            }
            _ => (self.family.exact_tail)(&self.params, x),
        };
        let tail = if tail.is_unknown() { self.integrated().tail(x) } else { tail };
        if self.is_continuous() || !self.family.has_ties { tail } else { tail.with_ties_settled() }
    }

    /// The tail, with the bits that a block gives.
    pub(crate) fn tail(&self, x: f64) -> Tail {
        let own = self.family.tails.unless_void().map(|_| (self.family.tail)(&self.params, x));
        own.filter(|tail| !tail.is_unknown()).unwrap_or_else(|| self.exact_tail(x))
    }

    /// Where the search for a quantile starts.
    pub(crate) fn guess(&self, level: TailMass) -> f64 {
        let moment = |moment| (self.family.moment)(&self.params, moment);
        (self.family.guess)(&self.params, level)
            .or_else(|| {
                Some(moment(Summary::Mean)? + moment(Summary::StdDev)? * normal_quantile_at(level))
            })
            .unwrap_or_else(|| {
                if self.lacks_tails() { self.integrated().guess(level) } else { self.inner_point() }
            })
    }

    /// The quantile that `op` asks for at `p`, which is `level`. `hint` may be NaN.
    pub(crate) fn quantile(&self, op: TailOp, p: f64, level: TailMass, hint: f64) -> f64 {
        self.quantile_by(op, p, level, hint, &|k| finish(op, self.tail(k)))
    }

    /// The same, given the tail at a count that `op` is the inverse of.
    pub(crate) fn quantile_by(
        &self,
        op: TailOp,
        p: f64,
        level: TailMass,
        hint: f64,
        count_tail: &dyn Fn(f64) -> f64,
    ) -> f64 {
        if p.is_nan() {
            return p;
        } else if level.ln_mass == f64::NEG_INFINITY || self.ends.0 == self.ends.1 {
            return if level.is_upper() { self.ends.1 } else { self.ends.0 };
        }
        if self.is_atom(self.ends.0) && op.has_reached(count_tail(self.ends.0), p) {
            return self.ends.0;
        }
        let guess = if hint.is_nan() { self.guess(level) } else { hint };
        match self.is_continuous() {
            true => invert(level, self.ends, guess, &|x| self.tail(x), &|x| self.log_prob(x)),
            false => {
                let is_known = std::cell::Cell::new(true);
                let least = least_count(self.ends, guess, &|k| {
                    let tail = count_tail(k);
                    is_known.set(is_known.get() && !tail.is_nan());
                    op.has_reached(tail, p)
                });
                if is_known.get() { least } else { f64::NAN }
            }
        }
    }

    pub(crate) fn summary(&self, moment: Summary, median: impl FnOnce() -> f64) -> Result<f64> {
        Ok(match moment {
            _ if self.ends.0 < self.ends.1 => {
                let value = match (self.family.moment)(&self.params, moment) {
                    Some(value) => value,
                    None if moment == Summary::Median => match median() {
                        median if median.is_nan() => self.expect_normalised().map(|()| median)?,
                        median => median,
                    },
                    None => self.integrated().moment(moment)?,
                };
                // Adding 0 takes the sign off a zero.
                value + 0.0
            }
            Summary::Mean | Summary::Median | Summary::Mode => self.ends.0,
            Summary::Skewness | Summary::Kurtosis => f64::NAN,
            Summary::Entropy if self.is_continuous() => f64::NEG_INFINITY,
            Summary::Variance | Summary::StdDev | Summary::Entropy => 0.0,
        })
    }
}
