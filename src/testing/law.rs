//! One distribution of a batch, as plain functions of f64.

use super::bracket::{Bracket, Tails};
use super::odds::Odds;
use super::report::{claimed, fail, require};
use super::wide::Wide;
use crate::dtype::Scalar::Float;
use crate::simd::scalar::ln;
use crate::tensor::Dense;
use crate::tensor::memory::try_reserved;
use crate::{DType, Moment, RawDistribution, Result, Support, TailOp, TensorRef};

#[derive(Clone, Copy)]
pub(super) struct Law<'a> {
    /// The whole batch. If it is periodic, this scores one turn.
    pub raw: &'a dyn RawDistribution,
    /// The place in the batch.
    pub element: usize,
    /// The dtype of the draws.
    pub dtype: DType,
    /// f64 or f32: what the draws are taken to be computed in.
    pub precision: DType,
    /// The relative error that a probability or a moment may have.
    pub tolerance: f64,
    /// For each statistical check.
    pub odds: Odds,
}

impl Law<'_> {
    pub(super) fn is_discrete(&self) -> bool {
        self.raw.support().is_discrete()
    }

    /// Whether it may have masses other than at the integers.
    pub(super) fn has_atoms(&self) -> bool {
        matches!(self.raw.support(), Support::Atoms(_) | Support::Mixed(..))
    }

    /// The probability that a sampler's uniform numbers and a cdf near 1 cannot resolve.
    pub(super) fn slack(&self) -> f64 {
        if self.precision == DType::F64 { 1e-12 } else { 2.5e-7 }
    }

    /// The least number, and the least tail, whose relative error counts.
    pub(super) fn least(&self) -> f64 {
        if self.precision == DType::F64 { 1e-300 } else { 1e-30 }
    }

    /// A draw may underflow by this much.
    pub(super) fn least_draw(&self) -> f64 {
        if self.dtype == DType::F16 { 1e-7 } else { self.least() }
    }

    /// This member's results of an operation on a list of events.
    pub(super) fn at(
        &self,
        events: &[f64],
        operation: &dyn Fn(&TensorRef<'_>) -> Result<Dense>,
    ) -> Result<Vec<f64>> {
        let (batch, size) = (self.raw.batch_shape(), self.raw.event_size());
        let members: usize = batch.iter().product();
        let mut results = try_reserved(events.len() / size)?;
        for part in events.chunks(((1 << 18) / (members * size)).max(1) * size) {
            let lead = [vec![part.len() / size], vec![1; batch.len()]].concat();
            let shape = [&lead, self.raw.event_shape()].concat();
            let all = operation(&TensorRef::flat(part, &shape))?;
            results.extend(all[self.element..].iter().step_by(members));
        }
        Ok(results)
    }

    pub(super) fn scores(&self, events: &[f64]) -> Result<Vec<f64>> {
        self.at(events, &|x| self.raw.scores(x))
    }

    /// A tail or a quantile, if the distribution has it.
    pub(super) fn tail(&self, op: TailOp, points: &[f64]) -> Result<Option<Vec<f64>>> {
        claimed(self.at(points, &|x| self.raw.tails(op, x)))
    }

    /// This member's part of a summary of the batch.
    pub(super) fn part(&self, whole: &[f64]) -> Vec<f64> {
        let size = whole.len() / self.raw.batch_shape().iter().product::<usize>();
        whole[self.element * size..][..size].to_vec()
    }

    /// The ends of the support of a scalar, with infinity for one that is not told.
    pub(super) fn ends(&self) -> Result<[f64; 2]> {
        let own = claimed(self.raw.ends(self.raw.batch_shape()))?;
        let own = own.map(|ends| ends.map(|end| end[self.element]));
        let [low, high] = own.unwrap_or(self.raw.support().fixed_ends().into());
        require!(low <= high, "the support runs from {} to {}", Float(low), Float(high));
        Ok([low, high])
    }

    pub(super) fn moment(&self, moment: Moment) -> Result<Vec<f64>> {
        Ok(self.part(&self.raw.summary(moment)?))
    }

    /// Both tails at some points as the distribution states them, if it states either.
    pub(super) fn stated_tails(&self, points: &[f64]) -> Result<Option<Vec<Tails>>> {
        let side = |is_upper| -> Result<Option<Vec<Bracket>>> {
            for op in [true, false].map(|is_log| TailOp::of(false, is_upper, is_log)) {
                let Some(values) = self.tail(op, points)? else { continue };
                if let Some(place) = values.iter().position(|value| value.is_nan()) {
                    fail!("`{op}` of {} is NaN", Float(points[place]));
                }
                return Ok(Some(values.iter().map(|&value| self.probability(op, value)).collect()));
            }
            Ok(None)
        };
        let rest = |tail: &Bracket| (Bracket::exactly(1.0) - *tail).positive();
        let (lower, upper) = match (side(false)?, side(true)?) {
            (Some(lower), Some(upper)) => (lower, upper),
            (Some(lower), None) => (lower.clone(), lower.iter().map(rest).collect()),
            (None, Some(upper)) => (upper.iter().map(rest).collect(), upper),
            (None, None) => return Ok(None),
        };
        Ok(Some(
            lower.into_iter().zip(upper).map(|(lower, upper)| Tails { lower, upper }).collect(),
        ))
    }

    /// The probabilities that a tail or its log may stand for.
    pub(super) fn probability(&self, op: TailOp, value: f64) -> Bracket {
        let p = if op.is_log() { Wide::exp(value) } else { value.into() };
        let margin = if p > 0.5.into() {
            Wide::from(self.tolerance * (1.0 - p.to_f64()).abs() + self.slack())
        } else {
            // The error of an exponential grows with its argument.
            let growth = 1.0 + p.abs().ln().abs().min(1e3) / 16.0;
            p.abs() * (self.tolerance * growth) + (self.least() * f64::from(!op.is_log())).into()
        };
        Bracket::exactly(p).widened(margin).positive()
    }

    /// Whether `x` is a count that the dtype of the draws, and f64, hold along with its neighbours.
    pub(super) fn is_exact_count(&self, x: f64) -> bool {
        self.is_discrete() && x.abs() * self.dtype.epsilon() < 1.0
    }

    /// The range `low < X <= high` of the true values that may have been drawn as `x`.
    pub(super) fn rounded_from(&self, x: f64) -> [f64; 2] {
        let dtype = if self.dtype.is_floating() { self.dtype } else { DType::F64 };
        if self.is_exact_count(x) {
            return [x - 1.0, x];
        } else if matches!(self.raw.support(), Support::Atoms(_)) && dtype == DType::F64 {
            return [x.next_down(), x];
        }
        let least = match self.precision {
            DType::F64 => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        };
        let down = |x: f64| {
            let before = if x == f64::NEG_INFINITY { return x } else { dtype.next_down(x) };
            // A draw that is an exponential has the rounding of its log.
            let size = before.abs();
            let growth = 1.0 + ln(size.max(least)).abs();
            before - (4.0 * self.precision.epsilon() * growth * size + least)
        };
        [down(x), -down(-x)]
    }
}
