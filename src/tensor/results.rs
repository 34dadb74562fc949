//! Results in the types that programs go on with.

use ndarray::{Array, Array1, Array2, ArrayD, Dimension};

use super::TryVec;
use crate::error::{Result, error};

/// Conversions of a result: an `ArrayD`, or an [`AnyTensor`](crate::AnyTensor) of the dtype of `T`. Another rank is an error of kind
/// `Shape`. The elements of a result are not copied.
///
/// # Draws as a `Vec`, and scores as a matrix
///
/// ```
/// use variate::prelude::*;
///
/// let draws: Vec<f64> = Normal::new(0.0, 1.0)?.sample(&mut Stream::new(1), 5)?.into_vec()?;
/// let scores = Normal::new([[0.0], [1.0]], 1.0)?.log_prob(&draws)?.into_array2()?;
/// assert_eq!(scores.dim(), (2, 5));
/// # Ok::<(), variate::Error>(())
/// ```
pub trait IntoArrays<T>: Sized {
    /// An array of any fixed or dynamic rank.
    fn into_rank<D: Dimension>(self) -> Result<Array<T, D>>;

    /// An array of one axis.
    fn into_array1(self) -> Result<Array1<T>> {
        self.into_rank()
    }

    /// An array of two axes.
    fn into_array2(self) -> Result<Array2<T>> {
        self.into_rank()
    }

    /// The elements in row-major order, at any rank.
    fn into_vec(self) -> Result<Vec<T>> {
        let array: ArrayD<T> = self.into_rank()?;
        if !array.is_standard_layout() {
            return array.into_iter().try_vec();
        }
        let (len, (mut data, first)) = (array.len(), array.into_raw_vec_and_offset());
        data.drain(..first.unwrap_or(0));
        data.truncate(len);
        Ok(data)
    }
}

impl<T> IntoArrays<T> for ArrayD<T> {
    fn into_rank<D: Dimension>(self) -> Result<Array<T, D>> {
        let shape = self.raw_dim();
        self.into_dimensionality().map_err(|_| {
            let rank = D::NDIM.unwrap_or_default();
            error!(Shape, "expected a rank of {rank}, but the shape is {:?}", shape.slice())
        })
    }
}
