//! Reductions whose order ignores the vector width.

use super::TensorRef;
use super::walk::Walker;
use crate::dtype::DType;
use crate::error::Result;
use crate::simd::{Native, vectorized};

/// The sum in f64, as sixteen interleaved partial sums.
pub(crate) fn sum<T: Native>(values: &[T]) -> f64 {
    let (groups, rest) = values.as_chunks::<16>();
    let mut partial = [0.0; 16];
    if !groups.is_empty() {
        vectorized(
            &mut partial,
            #[inline(always)]
            |partial| {
                for group in groups {
                    for j in 0..16 {
                        partial[j] += group[j].to_f64();
                    }
                }
            },
        );
        for width in [8, 4, 2, 1] {
            (0..width).for_each(|j| partial[j] += partial[j + width]);
        }
    }
    rest.iter().fold(partial[0], |total, value| total + value.to_f64())
}

/// The least and greatest of some values. Both are NaN if any value is; with no values the least
/// is infinity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub low: f64,
    pub high: f64,
}

impl Extent {
    pub(crate) const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    pub(crate) fn of(tensor: &TensorRef<'_>) -> Result<Self> {
        let values = tensor.as_flat::<f64>().unwrap_or_default();
        match tensor.len() {
            1 => {
                let only = values.first().copied().unwrap_or_else(|| tensor.at(0).to_f64());
                Ok(Self { low: only, high: only })
            }
            2..=16 if !values.is_empty() && !values.iter().any(|value| value.is_nan()) => {
                Ok(values.iter().fold(Self::EMPTY, |Self { low, high }, &value| Self {
                    low: if value < low { value } else { low },
                    high: if value > high { value } else { high },
                }))
            }
            _ if tensor.dtype() == DType::F32 => Self::in_blocks::<f32>(tensor),
            _ => Self::in_blocks::<f64>(tensor),
        }
    }

    fn in_blocks<T: Native>(tensor: &TensorRef<'_>) -> Result<Self> {
        let (mut extent, mut any_nan) = (Self::EMPTY, false);
        Walker::new(&[tensor], tensor.shape())?.blocks::<T>(0..tensor.len(), 0, &mut |block| {
            let (low, high) = T::extremes(block.inputs[0]);
            any_nan |= low.is_nan() || high.is_nan();
            extent =
                Self { low: extent.low.min(low.to_f64()), high: extent.high.max(high.to_f64()) };
            Ok(())
        })?;
        Ok(if any_nan { Self { low: f64::NAN, high: f64::NAN } } else { extent })
    }
}
