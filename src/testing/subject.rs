//! The distribution under test, with its results as plain f64.

use std::ops::Range;

use super::Harness;
use crate::api::shell::{plan_sample, sample_into, scored_shape};
use crate::tensor::collect;
use crate::{AnyTensor, DType, RawDistribution, Result, Source, Stream, TensorMut, TensorRef};

pub(super) const MIN_DRAWS: usize = 100;

pub(super) struct Subject<'a> {
    pub raw: &'a dyn RawDistribution,
    pub param_dtype: DType,
    pub dtype: DType,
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

    /// The source of the first call of the harness's stream with this index.
    pub(super) fn source(&self, index: u64) -> Source {
        Stream::new(self.harness.seed).split(index).next_call()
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

    pub(super) fn draw_many(&self) -> Result<Vec<f64>> {
        to_vec(&self.draw(self.source(0), &[self.rows()], None)?)
    }

    pub(super) fn log_prob(&self, value: &TensorRef<'_>) -> Result<AnyTensor> {
        let shape = scored_shape(self.raw.batch_shape(), self.raw.event_shape(), value.shape())?;
        AnyTensor::collect(self.param_dtype, &shape, &mut |out| self.raw.write_log_prob(value, out))
    }

    /// Runs `write` in f64 on rows of one point for each element of the batch.
    pub(super) fn at_points(
        &self,
        points: &[f64],
        write: impl FnOnce(&TensorRef<'_>, TensorMut<'_>) -> Result<()>,
    ) -> Result<Vec<f64>> {
        let shape = [&[points.len() / self.width().max(1)], self.raw.batch_shape()].concat();
        let results = collect(&shape, |out| write(&TensorRef::flat(points, &shape), out))?;
        Ok(results.into_raw_vec_and_offset().0)
    }
}
