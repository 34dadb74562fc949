//! Tensors from a few literal values.

use super::AnyTensor;
use super::shape::{AsShape, Shape};
use crate::dtype::DType;
use crate::error::Result;

/// Starts a constant tensor: one value gives a scalar, several a vector.
///
/// ```
/// use variate::{DType, constant};
///
/// assert_eq!(constant([7]).build()?.shape(), [0; 0]);
/// assert_eq!(constant([1, 2, 3]).build()?.shape(), [3]);
/// let eye = constant([1, 0, 0, 1]).dims([2, 2]).dtype(DType::F32).name("eye").build()?;
/// assert_eq!((eye.name(), eye.view::<f32>()?[[1, 1]]), (Some("eye"), 1.0));
/// # Ok::<(), variate::Error>(())
/// ```
pub fn constant(values: impl Into<AnyTensor>) -> Constant {
    Constant { values: values.into(), dims: None, dtype: None }
}

/// A tensor under construction. See [`constant`].
#[derive(Clone, Debug)]
#[must_use = "call `build` to get the tensor"]
pub struct Constant {
    values: AnyTensor,
    dims: Option<Shape>,
    dtype: Option<DType>,
}

impl Constant {
    /// The shape, which the values fill in row-major order. A single value is repeated.
    pub fn dims(self, dims: impl AsShape) -> Self {
        Self { dims: Some(dims.with_dims(Shape::from_slice)), ..self }
    }

    /// The dtype, reached by [`AnyTensor::cast`]. The default is that of the values.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// The tensor's name.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { values: self.values.with_name(name), ..self }
    }

    /// The tensor, unless the values do not fit the shape or the dtype.
    pub fn build(self) -> Result<AnyTensor> {
        let values = match self.dtype {
            Some(dtype) if dtype != self.values.dtype() => self.values.cast(dtype)?,
            _ => self.values,
        };
        match (self.dims, values.len()) {
            (Some(dims), 1) => values.fill(&dims),
            (Some(dims), _) => values.reshape(&dims[..]),
            (None, 1) if values.shape().len() == 1 => values.reshape(()),
            (None, _) => Ok(values),
        }
    }
}
