//! The operations of a mixture, which wrappers of several kinds share.

use super::inversion::{if_supported, invert};
use super::toolkit::*;
use super::{expectation, pooling};
use crate::distribution::defaults::{exponentials, logarithms};
use crate::distribution::{Engine, outline};
use crate::families::weights::softmax;
use crate::linalg::transposed;
use crate::special::Tail;
use crate::tensor::reduce::sum;

/// Above this many numbers in the batch times the components, a family's components are taken one
/// at a time.
const MAX_TOGETHER: usize = 1 << 14;

/// The weights and the shapes of a mixture. Its methods take the components: a list, or if
/// `batched`, one distribution whose last batch axis runs over them.
pub(crate) struct Blend {
    /// The distribution of the component's index.
    pub chooser: Engine,
    /// In the chooser's batch shape, then the components.
    pub weights: Dense,
    pub ln_weights: Dense,
    pub batched: bool,
    pub batch: Shape,
    pub event: Shape,
    pub support: Support,
}

pub(super) type List<'a> = &'a [&'a dyn RawDistribution];
/// An operation of one component on the values given.
type Operation<'a> = &'a dyn Fn(&dyn RawDistribution, &[TensorRef<'_>]) -> Result<Dense>;
/// Takes the results of some neighbouring components along a last axis, and their index.
type Sink<'a> = &'a mut dyn FnMut(usize, Dense) -> Result<()>;

/// The least support that holds two.
fn union(a: Support, b: Support) -> Option<Support> {
    let ((a_low, a_high), (b_low, b_high)) = (a.bounds(), b.bounds());
    let outer = |a, b, pick: fn(f64, f64) -> f64, other| match (a, b) {
        (Bound::Fixed(a), Bound::Fixed(b)) => Bound::Fixed(pick(a, b)),
        _ => other,
    };
    let (low, high) = (
        outer(a_low, b_low, f64::min, Bound::LEAST),
        outer(a_high, b_high, f64::max, Bound::GREATEST),
    );
    let is_of_numbers = |support| {
        matches!(
            support,
            Support::Interval(..) | Support::Integers(..) | Support::Atoms(_) | Support::Mixed(..)
        )
    };
    match (a, b) {
        (Support::Interval(..), Support::Interval(..)) => Some(Support::Interval(low, high)),
        (Support::Partitions(_), Support::Partitions(_)) if a == b => Some(a),
        _ if a.is_discrete() && b.is_discrete() => Some(Support::Integers(low, high)),
        _ if a.is_atomic() && b.is_atomic() => Some(Support::Atoms("the components")),
        _ if is_of_numbers(a) && is_of_numbers(b) => Some(Support::Mixed(low, high)),
        _ => (a == b).then_some(a),
    }
}

impl Blend {
    pub(super) fn new(
        chooser: Engine,
        count: usize,
        parts: List<'_>,
        batched: bool,
    ) -> Result<Self> {
        let Some(first) = parts.first() else {
            return Err(error!(Parameter, "there must be at least one component"));
        };
        let given = if batched { first.batch_shape().last().copied() } else { Some(parts.len()) };
        if given != Some(count) {
            let found = if batched {
                format!("their batch shape is {:?}", first.batch_shape())
            } else {
                format!("there are {}", parts.len())
            };
            return Err(error!(
                Shape,
                "{count} weights need as many components, in a list or along the last batch axis, but {found}"
            ));
        }
        let (mut batch, mut support) = (chooser.batch.clone(), first.support());
        for part in parts {
            let own = &part.batch_shape()[..part.batch_shape().len() - usize::from(batched)];
            batch = broadcast(&batch, own).map_err(|_| {
                error!(
                    Shape,
                    "the batch shape {own:?} of {} does not broadcast with {batch:?}",
                    outline(*part)
                )
            })?;
            if part.event_shape() != first.event_shape() {
                return Err(error!(
                    Shape,
                    "components must share their event shape, but have {:?} and {:?}",
                    first.event_shape(),
                    part.event_shape()
                ));
            }
            support = union(support, part.support()).ok_or_else(|| {
                error!(
                    Parameter,
                    "densities on {support} and on {} cannot be mixed",
                    part.support()
                )
            })?;
        }
        let classes = Dense::from_fn(&join(&[count], &vec![1; chooser.batch.len()]), |k| k as f64)?;
        let by_class = <dyn RawDistribution>::scores(&chooser, &classes.tensor())?;
        let ln_weights = transposed(&by_class, count, by_class.len() / count)?
            .reshaped(&join(&chooser.batch, &[count]));
        Ok(Self {
            weights: exponentials(&ln_weights)?,
            ln_weights,
            chooser,
            batched,
            batch,
            event: first.event_shape().into(),
            support,
        })
    }

    pub(super) fn count(&self) -> usize {
        self.weights.width()
    }

    /// The scratch space for each position.
    pub(super) fn scratch(&self) -> usize {
        self.event.iter().product::<usize>() * if self.batched { self.count().min(256) } else { 1 }
    }

    fn lead<'a>(&self, values: &'a Dense) -> &'a [usize] {
        &values.shape()[..values.shape().len() - self.event.len()]
    }

    /// Runs `operation` on the components, a few at a time. The values have one shape, to which
    /// batch + event broadcasts.
    fn each(
        &self,
        parts: List<'_>,
        values: &[&Dense],
        operation: Operation<'_>,
        sink: Sink<'_>,
    ) -> Result<()> {
        let (lead, plain) =
            (self.lead(values[0]), values.iter().map(|values| values.tensor()).collect::<Vec<_>>());
        let column = join(lead, &[1]);
        if !self.batched {
            return parts
                .iter()
                .enumerate()
                .try_for_each(|(k, part)| sink(k, operation(*part, &plain)?.reshaped(&column)));
        }
        let rows: usize = self.batch.iter().product();
        match parts[0]
            .structure()
            .engine()
            .filter(|_| rows > self.count() && rows.saturating_mul(self.count()) > MAX_TOGETHER)
        {
            Some(family) => (0..self.count()).try_for_each(|k| {
                sink(k, operation(&family.select_last(k)?, &plain)?.reshaped(&column))
            }),
            None => sink(
                0,
                operation(
                    parts[0],
                    &values
                        .iter()
                        .map(|values| values.tensor_as(&join(&column, &self.event)))
                        .collect::<Vec<_>>(),
                )?,
            ),
        }
    }

    /// Some columns of a table of weights, from `first` on, in `shape`.
    fn columns(table: &Dense, first: usize, shape: &[usize]) -> Result<Dense> {
        if shape.last() == Some(&table.width()) {
            return table.spread(shape);
        }
        Dense::from_fn(&join(table.lead(), &[1]), |row| table[row * table.width() + first])?
            .spread(shape)
    }

    /// The logs of the weights times the exponentials of some components' results.
    fn ln_terms(&self, first: usize, logs: Dense) -> Result<Dense> {
        let weights = Self::columns(&self.ln_weights, first, logs.shape())?;
        Ok(logs.mapped(|i, log| {
            if weights[i] == f64::NEG_INFINITY && !log.is_nan() {
                weights[i]
            } else {
                log + weights[i]
            }
        }))
    }

    /// The weighted mean of the results.
    fn mean(&self, parts: List<'_>, values: &[&Dense], operation: Operation<'_>) -> Result<Dense> {
        let (mut sums, mut totals) =
            (Dense::zeros(self.lead(values[0]))?, Dense::zeros(self.lead(values[0]))?);
        self.each(parts, values, operation, &mut |first, results| {
            let (weights, width) =
                (Self::columns(&self.weights, first, results.shape())?, results.width());
            let terms = results.mapped(|i, result| {
                if weights[i] == 0.0 && !result.is_nan() { 0.0 } else { weights[i] * result }
            });
            for (i, (terms, weights)) in terms.chunks(width).zip(weights.chunks(width)).enumerate()
            {
                (sums[i], totals[i]) = (sums[i] + sum(terms), totals[i] + sum(weights));
            }
            Ok(())
        })?;
        // Over the rounded sum of the weights, so that the mean of ones is 1.
        Ok(sums.mapped(|i, sum| sum / totals[i]))
    }

    /// The log of the weighted mean of the exponentials of the results. Only the greatest term so
    /// far, and the sum in units of it, are kept.
    fn ln_mean(
        &self,
        parts: List<'_>,
        values: &[&Dense],
        operation: Operation<'_>,
    ) -> Result<Dense> {
        let (mut tops, mut sums) = (
            Dense::from_fn(self.lead(values[0]), |_| f64::MIN)?,
            Dense::zeros(self.lead(values[0]))?,
        );
        self.each(parts, values, operation, &mut |first, logs| {
            let (width, mut terms, mut drops) =
                (logs.width(), self.ln_terms(first, logs)?, Dense::zeros(tops.shape())?);
            for (i, row) in terms.chunks_mut(width).enumerate() {
                let top = row
                    .iter()
                    .fold(tops[i], |top, &term| if term > top { term } else { top })
                    .min(f64::MAX);
                row.iter_mut().for_each(|term| *term -= top);
                (drops[i], tops[i]) = (tops[i] - top, top);
            }
            let (terms, drops) = (exponentials(&terms)?, exponentials(&drops)?);
            terms
                .chunks(width)
                .enumerate()
                .for_each(|(i, row)| sums[i] = sums[i] * drops[i] + sum(row));
            Ok(())
        })?;
        Ok(logarithms(&sums)?.mapped(|i, log| log + tops[i]).reshaped(tops.shape()))
    }

    /// The same for logs of probabilities, which keeps the digits of a result near 0.
    fn ln_probability(
        &self,
        parts: List<'_>,
        values: &[&Dense],
        operation: Operation<'_>,
    ) -> Result<Dense> {
        const NEAR: f64 = -0.1;
        let logs = self.ln_mean(parts, values, operation)?;
        if !logs.iter().any(|&log| log > NEAR) {
            return Ok(logs);
        }
        let lacking = self.mean(parts, values, &|part, values| {
            Ok(operation(part, values)?.mapped(|_, log| exp_m1(log)))
        })?;
        Ok(logs.mapped(|i, log| if log > NEAR { ln_1p(lacking[i]) } else { log }))
    }

    /// The log densities, or at a point where some components have a mass, the log of that alone.
    fn scores(&self, parts: List<'_>, x: &Dense) -> Result<Dense> {
        let score: Operation<'_> = &|part, x| part.scores(&x[0]);
        if self.support.is_atomic() {
            return self.ln_probability(parts, &[x], score);
        }
        let all = self.ln_mean(parts, &[x], score)?;
        if !parts.iter().any(|part| part.support().is_atomic()) {
            return Ok(all);
        }
        // A point with a mass outweighs any density.
        let masses = self.ln_mean(parts, &[x], &|part, x| {
            Ok(score(part, x)?
                .mapped(|_, log| if part.support().is_atomic() { log } else { f64::NEG_INFINITY }))
        })?;
        Ok(all.mapped(|i, all| if masses[i] > f64::NEG_INFINITY { masses[i] } else { all }))
    }

    pub(super) fn log_prob(
        &self,
        parts: List<'_>,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        out.fill_slabs(0, &self.batch, self.scratch(), &|slab| {
            self.scores(parts, &slab.read(value, &self.event)?)
        })
    }

    /// A quantity of every component, along a last axis.
    pub(super) fn quantities(&self, parts: List<'_>, of: Quantity, x: &Dense) -> Result<Dense> {
        let mut all = Dense::zeros(&join(self.lead(x), &[self.count()]))?;
        let own: Operation<'_> =
            &|part, x| of.tail().map_or_else(|| part.scores(&x[0]), |op| part.tails(op, &x[0]));
        self.each(parts, &[x], own, &mut |first, logs| {
            all.chunks_mut(self.count())
                .zip(logs.chunks(logs.width()))
                .for_each(|(row, logs)| row[first..][..logs.len()].copy_from_slice(logs));
            Ok(())
        })?;
        let is_atomic = |k: usize| parts[k % parts.len()].support().is_atomic();
        if of == Quantity::LogProb && (0..parts.len()).any(is_atomic) && !self.support.is_atomic() {
            let weights = self.ln_weights.spread(all.shape())?;
            for (row, weights) in all.chunks_mut(self.count()).zip(weights.chunks(self.count())) {
                let has_mass =
                    (0..row.len()).any(|k| is_atomic(k) && row[k] + weights[k] > f64::NEG_INFINITY);
                (0..row.len())
                    .filter(|&k| has_mass && !is_atomic(k))
                    .for_each(|k| row[k] = f64::NEG_INFINITY);
            }
        }
        Ok(all)
    }

    /// The chance of each component, given each value.
    pub(super) fn responsibilities(&self, parts: List<'_>, x: &Dense) -> Result<Dense> {
        // Components with a pole here share it.
        let terms = self
            .ln_terms(0, self.quantities(parts, Quantity::LogProb, x)?)?
            .mapped(|_, term| term.clamp(f64::NEG_INFINITY, f64::MAX));
        softmax(terms, false)
    }

    /// A result of each component, in shape batch + components + `own`.
    pub(super) fn stacked(
        &self,
        parts: List<'_>,
        own: &[usize],
        result: &dyn Fn(&dyn RawDistribution) -> Result<Dense>,
    ) -> Result<Dense> {
        let (shape, size) =
            (join(&join(&self.batch, &[self.count()]), own), own.iter().product::<usize>());
        if self.batched {
            return result(parts[0])?.spread(&shape);
        }
        let each = parts
            .iter()
            .map(|part| result(*part)?.spread(&join(&self.batch, own)))
            .collect::<Result<Vec<_>>>()?;
        Dense::from_fn(&shape, |k| {
            each[k / size % each.len()][k / size / each.len() * size + k % size]
        })
    }

    pub(super) fn end(&self, parts: List<'_>, upper: bool, out: TensorMut<'_>) -> Result<()> {
        let ends = self.stacked(parts, &self.event, &|part| {
            Dense::collect(&join(part.batch_shape(), &self.event), |out| part.write_end(upper, out))
        })?;
        let (size, count, weights) = (
            self.event.iter().product::<usize>(),
            self.count(),
            self.ln_weights.spread(&join(&self.batch, &[self.count()]))?,
        );
        let outer = Dense::from_fn(&join(&self.batch, &self.event), |i| {
            let possible = (i / size * count..(i / size + 1) * count)
                .filter(|&k| weights[k] > f64::NEG_INFINITY);
            possible
                .map(|k| ends[k * size + i % size])
                .fold(f64::NAN, if upper { f64::max } else { f64::min })
        })?;
        out.map([&outer.tensor()], |[end]| end)
    }

    pub(super) fn tail(
        &self,
        whole: &dyn RawDistribution,
        parts: List<'_>,
        op: TailOp,
        values: &Dense,
    ) -> Result<Dense> {
        let own: Operation<'_> = &|part, values| part.tails(op, &values[0]);
        match op {
            _ if op.is_inverse() => invert(
                whole,
                op,
                values,
                &if_supported(self.mean(parts, &[values], own), values.shape())?,
            ),
            _ if op.is_log() => self.ln_probability(parts, &[values], own),
            _ if !self.support.is_atomic() => self.mean(parts, &[values], own),
            _ => Ok(self.mean(parts, &[values], own)?.mapped(|_, tail| {
                if tail < 0.999 {
                    Tail::lower(tail, 0.0).with_ties_settled().value(false)
                } else {
                    tail
                }
            })),
        }
    }

    pub(super) fn between(&self, parts: List<'_>, low: &Dense, high: &Dense) -> Result<Dense> {
        self.ln_probability(parts, &[low, high], &|part, ends| part.intervals(&ends[0], &ends[1]))
    }

    pub(super) fn moment(
        &self,
        whole: &dyn RawDistribution,
        parts: List<'_>,
        moment: Moment,
    ) -> Result<Dense> {
        match moment {
            Moment::Entropy | Moment::Median | Moment::Mode => {
                expectation::moment(whole, moment, &|op, levels| whole.tails(op, &levels.tensor()))
            }
            _ => pooling::moment(self, parts, moment),
        }
    }
}
