//! The whole batch under test.

use std::ops::Range;

use super::law::Law;
use super::odds::Odds;
use super::settings::Harness;
use crate::api::shell::{plan_sample, sample_into, scored_shape};
use crate::tensor::Dense;
use crate::tensor::shape::unravel;
use crate::{AnyTensor, DType, Error, RawDistribution, Result, Source, Stream, TensorRef};

pub(super) const MIN_DRAWS: usize = 100;
/// No more of the checks than this can fail by chance, so each has this share of the false alarms.
const STATISTICAL_CHECKS: usize = 16;

pub(super) struct Subject<'a> {
    pub raw: &'a dyn RawDistribution,
    /// The dtypes that its type has.
    pub param_dtype: DType,
    pub dtype: DType,
    /// Those that its methods tell.
    pub stated: [DType; 2],
    pub harness: Harness,
}

pub(super) fn to_vec(tensor: &AnyTensor) -> Result<Vec<f64>> {
    Ok(tensor.as_tensor()?.to_row_major()?.into_owned())
}

/// Equal bits, with all NaNs alike.
pub(super) fn identical(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len()
        && a.iter().zip(b).all(|(a, b)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan())
}

impl Subject<'_> {
    /// The numbers in one draw of the whole batch.
    pub(super) fn width(&self) -> usize {
        self.raw.batch_shape().iter().chain(self.raw.event_shape()).product()
    }

    /// f64, unless a float dtype is narrower.
    pub(super) fn precision(&self) -> DType {
        let is_narrow = self.param_dtype != DType::F64
            || !self.raw.support().is_discrete()
                && self.dtype.coarser(DType::F64).epsilon() > f64::EPSILON;
        if is_narrow { DType::F32 } else { DType::F64 }
    }

    pub(super) fn tolerance(&self) -> f64 {
        self.harness.tolerance.unwrap_or(if self.precision() == DType::F64 { 1e-6 } else { 1e-4 })
    }

    /// What one statistical check may take.
    pub(super) fn odds(&self) -> Odds {
        Odds::new(self.harness.false_alarm).shared(STATISTICAL_CHECKS)
    }

    /// One of so many members that are examined, scored by `raw`.
    pub(super) fn law<'a>(
        &self,
        raw: &'a dyn RawDistribution,
        element: usize,
        of: usize,
    ) -> Law<'a> {
        let (precision, tolerance, odds) =
            (self.precision(), self.tolerance(), self.odds().shared(of));
        Law { raw, element, dtype: self.dtype, precision, tolerance, odds }
    }

    pub(super) fn stream(&self, index: u64) -> Stream {
        Stream::new(self.harness.seed).split(index)
    }

    /// The source of the first call of the stream with this index.
    pub(super) fn source(&self, index: u64) -> Source {
        self.stream(index).next_call()
    }

    pub(super) fn draw(
        &self,
        source: Source,
        sample: &[usize],
        rows: Option<Range<usize>>,
    ) -> Result<AnyTensor> {
        let (shape, source) =
            plan_sample(self.raw.batch_shape(), self.raw.event_shape(), source, sample, rows)?;
        AnyTensor::collect(self.dtype, &shape, &mut |out| sample_into(self.raw, source, out))
    }

    /// The rows that the statistical checks use.
    pub(super) fn rows(&self) -> usize {
        (self.harness.draws.saturating_mul(8) / self.width().max(8)).max(MIN_DRAWS)
    }

    pub(super) fn draw_many(&self) -> Result<Dense> {
        Dense::of(&self.draw(self.source(0), &[self.rows()], None)?.as_tensor()?)
    }

    pub(super) fn log_prob(&self, value: &TensorRef<'_>) -> Result<AnyTensor> {
        let shape = scored_shape(self.raw.batch_shape(), self.raw.event_shape(), value.shape())?;
        AnyTensor::collect(self.param_dtype, &shape, &mut |out| self.raw.write_log_prob(value, out))
    }
}

/// Puts the place in the batch in front of an error.
pub(super) fn place(raw: &dyn RawDistribution, element: usize, error: Error) -> Error {
    match raw.batch_shape() {
        [] => error,
        batch => error.within(&format!("at batch index {:?}", unravel(element, batch))),
    }
}
