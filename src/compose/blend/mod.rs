//! The operations of a mixture, which wrappers of several kinds share.

mod entropy;
mod few;
mod gradient;
mod pooling;
mod sampling;
mod unrounded;

use super::expectation;
use super::toolkit::*;
use crate::api::inversion::{if_supported, invert};
use crate::api::printing::outline;
use crate::drivers::instance::Instance;
use crate::families::weights::softmax;
use crate::linalg::transposed;
use crate::special::settled;
use crate::tensor::logs::{exponentials, logarithms};
use crate::tensor::reduce::sum;

/// Above this many numbers in the batch times the components, a family's components are taken one
/// at a time.
const MAX_TOGETHER: usize = 1 << 14;

/// The weights and the shapes of a mixture. Its methods take the components: a list, or if
/// `batched`, one distribution whose last batch axis runs over them.
pub(crate) struct Blend {
    /// The distribution of the component's index.
    pub chooser: Instance,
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
        chooser: Instance,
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
        let shape = join(&chooser.batch, &[count]);
        let ln_weights = if shape.contains(&0) {
            Dense::zeros(&shape)?
        } else {
            let classes =
                Dense::from_fn(&join(&[count], &vec![1; chooser.batch.len()]), |k| k as f64)?;
            let by_class = <dyn RawDistribution>::scores(&chooser, &classes.tensor())?;
            transposed(&by_class, count, by_class.len() / count)?.reshaped(&shape)
        };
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
            .instance()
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
    /// far, and the sum in units of it, are kept. For probabilities, so is what the mean lacks of 1,
    /// which has the digits of a log near 0.
    fn ln_mean(
        &self,
        parts: List<'_>,
        values: &[&Dense],
        is_probability: bool,
        operation: Operation<'_>,
    ) -> Result<Dense> {
        const NEAR: f64 = -0.1;
        let lead = self.lead(values[0]);
        let (mut tops, mut sums) = (Dense::from_fn(lead, |_| f64::MIN)?, Dense::zeros(lead)?);
        let mut lacking = Dense::from_fn(lead, |_| if is_probability { 0.0 } else { -1.0 })?;
        self.each(parts, values, operation, &mut |first, logs| {
            let width = logs.width();
            if lacking.iter().any(|&lacking| lacking > NEAR) {
                let weights = Self::columns(&self.weights, first, logs.shape())?;
                for (lacking, (logs, weights)) in
                    lacking.iter_mut().zip(logs.chunks(width).zip(weights.chunks(width)))
                {
                    for (&log, &weight) in logs.iter().zip(weights) {
                        match log {
                            _ if *lacking <= NEAR => break,
                            ..-0.7 if weight > 0.2 => *lacking = -1.0,
                            ..-40.0 => *lacking -= weight,
                            _ => *lacking += weighted(weight, exp_m1(log)),
                        }
                    }
                }
            }
            let (mut terms, mut drops) = (self.ln_terms(first, logs)?, Dense::zeros(lead)?);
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
        let logs = logarithms(&sums)?.reshaped(lead);
        Ok(logs.mapped(|i, log| {
            if lacking[i] > NEAR && !log.is_nan() { ln_1p(lacking[i]) } else { log + tops[i] }
        }))
    }

    /// Runs `body` with the values and the operation that give the components' scores. A mass outweighs any
    /// density, so a component that has fewer masses at a value than another counts as 0 there.
    fn with_scoring<R>(
        &self,
        parts: List<'_>,
        x: &Dense,
        body: impl FnOnce(&[&Dense], Operation<'_>) -> Result<R>,
    ) -> Result<R> {
        if !matches!(self.support, Support::Mixed(..)) || x.is_empty() {
            return body(&[x], &|part, x| part.scores(&x[0]));
        }
        let size = self.event.iter().product::<usize>();
        body(
            &[x, &self.masses(parts, x)?.summed(self.event.len())?.repeated(&self.event)?],
            &|part, values| {
                let own = part.masses(&values[0])?;
                let most = Dense::broadcast(&values[1], own.shape())?;
                let own = own.summed(self.event.len())?;
                Ok(part.scores(&values[0])?.mapped(|k, score| {
                    if own[k] < most[k * size] { f64::NEG_INFINITY } else { score }
                }))
            },
        )
    }

    fn scores(&self, parts: List<'_>, x: &Dense) -> Result<Dense> {
        if self.has_few_densities() {
            return self.scores_of_few(parts, x);
        }
        let is_probability = self.support.is_atomic() || matches!(self.support, Support::Mixed(..));
        self.with_scoring(parts, x, |values, score| {
            self.ln_mean(parts, values, is_probability, score)
        })
    }

    /// For each number of some values, 1 if it is scored by a mass: as in the component that has the most.
    pub(super) fn masses(&self, parts: List<'_>, x: &Dense) -> Result<Dense> {
        let (size, mut most, mut masses) = (
            self.event.iter().product::<usize>(),
            Dense::zeros(self.lead(x))?,
            Dense::zeros(x.shape())?,
        );
        let width = if self.batched { self.count() } else { 1 };
        let (apart, shape) =
            (join(&join(most.shape(), &[1]), &self.event), join(most.shape(), &[width]));
        for (first, part) in parts.iter().enumerate() {
            let own = part.masses(&if self.batched { x.tensor_as(&apart) } else { x.tensor() })?;
            let weights = Self::columns(&self.ln_weights, first, &shape)?;
            for (k, event) in own.chunks(size.max(1)).enumerate() {
                if weights[k] > f64::NEG_INFINITY && sum(event) > most[k / width] {
                    most[k / width] = sum(event);
                    masses[k / width * size..][..size].copy_from_slice(event);
                }
            }
        }
        Ok(masses)
    }

    pub(super) fn log_prob(
        &self,
        parts: List<'_>,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        let scratch =
            if self.has_few_densities() { self.count().div_ceil(4) } else { self.scratch() };
        out.fill_slabs(0, &self.batch, scratch, &|slab| {
            self.scores(parts, &slab.read(value, &self.event)?)
        })
    }

    /// The result of every component, along a last axis.
    fn table(&self, parts: List<'_>, values: &[&Dense], operation: Operation<'_>) -> Result<Dense> {
        let mut all = Dense::zeros(&join(self.lead(values[0]), &[self.count()]))?;
        self.each(parts, values, operation, &mut |first, logs| {
            let rows = all.chunks_mut(self.count()).zip(logs.chunks(logs.width()));
            rows.for_each(|(row, logs)| row[first..][..logs.len()].copy_from_slice(logs));
            Ok(())
        })?;
        Ok(all)
    }

    /// A quantity of every component, along a last axis.
    pub(super) fn quantities(&self, parts: List<'_>, of: Quantity, x: &Dense) -> Result<Dense> {
        match of.tail() {
            Some(op) => self.table(parts, &[x], &|part, x| part.tails(op, &x[0])),
            None => self.with_scoring(parts, x, |values, score| self.table(parts, values, score)),
        }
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
            _ if op.is_log() => self.ln_mean(parts, &[values], true, own),
            _ if !self.support.is_atomic() => self.mean(parts, &[values], own),
            _ => Ok(self
                .mean(parts, &[values], own)?
                .mapped(|_, tail| if tail < 0.999 { settled(tail) } else { tail })),
        }
    }

    pub(super) fn between(
        &self,
        parts: List<'_>,
        ends: [&Dense; 2],
        accuracy: Accuracy,
    ) -> Result<Dense> {
        self.ln_mean(parts, &ends, true, &|part, ends| accuracy.intervals(part, &ends[0], &ends[1]))
    }

    pub(super) fn moment(
        &self,
        whole: &dyn RawDistribution,
        parts: List<'_>,
        moment: Moment,
    ) -> Result<Dense> {
        if matches!(moment, Moment::Entropy | Moment::Median | Moment::Mode) {
            return expectation::moment(whole, moment);
        }
        let (pooled, is_blurred) = self.pooled_moment(parts, moment)?;
        // A wrapper's mean may have saturated, and the gaps between such means are then lost.
        let has_wrappers = parts.iter().any(|part| part.structure().composite().is_some());
        if is_blurred && has_wrappers && self.event.is_empty() {
            expectation::moment(whole, moment)
        } else {
            Ok(pooled)
        }
    }
}
