//! Operations in terms of other operations, for distributions without a way of their own.

use crate::api::operations::TailOp;
use crate::api::raw::RawDistribution;
use crate::api::shell::{expect_ordered, scored_shape};
use crate::api::support::{Bound, Support};
use crate::error::Result;
use crate::error::unsupported;
use crate::random::Source;
use crate::simd::Fma;
use crate::simd::scalar::{ln, ln_1p};
use crate::special::coefficients::{NODES_12, WEIGHTS_12};
use crate::special::logs::of::{ln_1m_exp, ln_add_exp};
use crate::tensor::logs::exponentials;
use crate::tensor::shape::{Shape, broadcast, join};
use crate::tensor::{AsTensor, Dense, Slabs, TensorMut, TensorRef};

/// Results in f64, in the broadcast of the value and the batch.
impl dyn RawDistribution + '_ {
    pub(crate) fn event_size(&self) -> usize {
        self.event_shape().iter().product()
    }

    pub(crate) fn scored_shape(&self, value: &[usize]) -> Result<Shape> {
        scored_shape(self.batch_shape(), self.event_shape(), value)
    }

    pub(crate) fn scores(&self, value: &TensorRef<'_>) -> Result<Dense> {
        Dense::collect(&self.scored_shape(value.shape())?, |out| self.write_log_prob(value, out))
    }

    /// For each number of some values, 1 if it is scored by a mass, and else 0.
    pub(crate) fn masses(&self, value: &TensorRef<'_>) -> Result<Dense> {
        let shape = join(&self.scored_shape(value.shape())?, self.event_shape());
        Dense::collect(&shape, |out| self.write_has_mass(value, out))
    }

    pub(crate) fn tails(&self, op: TailOp, value: &TensorRef<'_>) -> Result<Dense> {
        Dense::collect(&self.scored_shape(value.shape())?, |out| self.write_tail(op, value, out))
    }

    pub(crate) fn intervals(&self, low: &TensorRef<'_>, high: &TensorRef<'_>) -> Result<Dense> {
        let shape = self.scored_shape(&broadcast(low.shape(), high.shape())?)?;
        Dense::collect(&shape, |out| self.write_log_prob_between(low, high, out))
    }

    /// For a wrapper's part: [`intervals`](Self::intervals) whose masses are accurate, though a log near 0 may not
    /// be. The digits of such a log take three calls of a truncation's base, and so are left to the outermost one.
    pub(crate) fn inner_intervals(
        &self,
        low: &TensorRef<'_>,
        high: &TensorRef<'_>,
    ) -> Result<Dense> {
        let Some(wrapper) = self.structure().composite() else { return self.intervals(low, high) };
        let shape = self.scored_shape(&broadcast(low.shape(), high.shape())?)?;
        wrapper.inner_intervals(Dense::broadcast(low, &shape)?, Dense::broadcast(high, &shape)?)
    }

    /// One event at each position of `shape`, from a source whose positions count events.
    pub(crate) fn draws(&self, source: Source, part: u64, shape: &[usize]) -> Result<Dense> {
        let source = source.part(part, self.event_size())?;
        Dense::collect(&join(shape, self.event_shape()), |out| self.write_sample(source, out))
    }

    pub(crate) fn summary(&self, moment: crate::api::operations::Moment) -> Result<Dense> {
        Dense::collect(&crate::api::shell::moment_shape(self, moment), |out| {
            self.write_moment(moment, out)
        })
    }

    /// The ends of the support, in a shape that batch + event broadcasts to.
    pub(crate) fn ends(&self, shape: &[usize]) -> Result<[Dense; 2]> {
        let end = |upper| Dense::collect(shape, |out| self.write_end(upper, out));
        Ok([end(false)?, end(true)?])
    }
}

/// An interval with less than this share of its tail loses too much to their difference.
pub(crate) const NARROW: f64 = 1e-3;

/// A node of a rule for the mass of `low < X <= high`, and the log of its weight: Gauss's, or
/// each count. `None` if the rule does not apply.
pub(crate) fn node(
    d: &dyn RawDistribution,
    low: f64,
    high: f64,
    index: usize,
) -> Option<(f64, f64)> {
    match d.support() {
        Support::Interval(..) if (high - low).is_finite() => {
            Some(((high - low).fma(NODES_12[index], low), ln(WEIGHTS_12[index] * (high - low))))
        }
        Support::Integers(..) if high.floor() - low.floor() <= NODES as f64 => {
            let count = low.floor() + (index + 1) as f64;
            Some((count, ln(f64::from(count <= high))))
        }
        // So many counts with so little of the tail have a mass that is smooth.
        Support::Integers(..) if (high - low).is_finite() => {
            let width = high.floor() - low.floor();
            Some((
                width.fma(NODES_12[index], low.floor() + 0.5).round(),
                ln(WEIGHTS_12[index] * width),
            ))
        }
        _ => None,
    }
}

pub(crate) const NODES: usize = NODES_12.len();

/// The defaults of the methods of [`RawDistribution`].
impl dyn RawDistribution + '_ {
    pub(crate) fn default_prob(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        out.fill_slabs(0, self.batch_shape(), self.event_size(), &|slab| {
            exponentials(&self.scores(&slab.read(value, self.event_shape())?.tensor())?)
        })
    }

    pub(crate) fn default_sum_log_prob(&self, value: &TensorRef<'_>) -> Result<f64> {
        Slabs::new(&self.scored_shape(value.shape())?, self.batch_shape(), self.event_size())
            .sum(&|slab| self.scores(&slab.read(value, self.event_shape())?.tensor()))
    }

    pub(crate) fn default_has_mass(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        let (event, support) = (self.event_shape(), self.support());
        if !support.is_atomic() && !matches!(support, Support::Mixed(..)) {
            return out.map([], |[]| 0.0);
        } else if !support.is_atomic() && !event.is_empty() {
            return Err(unsupported(
                "telling masses from densities in a vector, without `write_has_mass`,",
            ));
        }
        out.fill_slabs(event.len(), self.batch_shape(), self.event_size(), &|slab| {
            let x = slab.read(value, event)?;
            let mut scores = self.scores(&x.tensor())?;
            if !support.is_atomic() {
                // A mass is all of the jump from the float before, and a density far more than that.
                let before = x.map(|_, x| x.next_down())?;
                let jumps = self.intervals(&before.tensor(), &x.tensor())?;
                scores = scores
                    .only(|i| (jumps[i] - scores[i]).abs() < 0.1 && x[i] - before[i] < 0.5)?;
            }
            scores.mapped(|_, score| f64::from(score > f64::NEG_INFINITY)).repeated(event)
        })
    }

    pub(crate) fn default_end(&self, upper: bool, out: TensorMut<'_>) -> Result<()> {
        match (self.support().bounds(), upper) {
            ((Bound::Fixed(end), _), false) | ((_, Bound::Fixed(end)), true) => {
                out.map([], |[]| end)
            }
            _ if self.event_shape().is_empty() => {
                self.write_tail(TailOp::Quantile, &f64::from(upper).as_tensor(), out)
            }
            _ => Err(unsupported("finding the ends of this support")),
        }
    }

    pub(crate) fn default_between(
        &self,
        low: &TensorRef<'_>,
        high: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        expect_ordered(low, high)?;
        out.fill_slabs(0, self.batch_shape(), 8, &|slab| {
            let (low, high) = (slab.read(low, &[])?, slab.read(high, &[])?);
            let both = |op| {
                Ok::<_, crate::Error>([
                    self.tails(op, &low.tensor())?,
                    self.tails(op, &high.tensor())?,
                ])
            };
            let ([before, up_to], [from, after]) = (both(TailOp::LogCdf)?, both(TailOp::LogSf)?);
            let mut narrow = crate::tensor::memory::try_reserved(low.len())?;
            let mut results = Dense::from_fn(&slab.shape, |i| {
                let (whole, excluded) =
                    if from[i] < up_to[i] { (from[i], after[i]) } else { (up_to[i], before[i]) };
                let outside = crate::simd::scalar::exp(ln_add_exp(before[i], after[i]));
                if outside < 0.5 {
                    return ln_1p(-outside);
                } else if whole == f64::NEG_INFINITY || low[i] == high[i] {
                    return f64::NEG_INFINITY;
                }
                let is_summed = !self.support().is_discrete()
                    || high[i].floor() - low[i].floor() <= NODES as f64
                    || excluded - whole > -1e-7;
                narrow.extend(
                    node(self, low[i], high[i], 0)
                        .filter(|_| is_summed && excluded - whole > -NARROW)
                        .map(|_| i),
                );
                whole + ln_1m_exp((excluded - whole).min(0.0))
            })?;
            narrow.iter().for_each(|&i| results[i] = f64::NEG_INFINITY);
            for index in (0..NODES).take_while(|_| !narrow.is_empty()) {
                let at = |i: usize| node(self, low[i], high[i], index).unwrap_or((low[i], 0.0));
                let logs = self.scores(&Dense::from_fn(&slab.shape, |i| at(i).0)?.tensor())?;
                narrow.iter().for_each(|&i| results[i] = ln_add_exp(results[i], logs[i] + at(i).1));
            }
            Ok(results
                .mapped(|i, log| if low[i].is_nan() || high[i].is_nan() { f64::NAN } else { log }))
        })
    }
}
