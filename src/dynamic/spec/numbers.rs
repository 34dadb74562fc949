//! The numbers of a spec, and giving them a dtype.

use crate::api::constraint::Parameter;
use crate::dtype::{DType, Scalar, with_element};
use crate::error::{Result, error};
use crate::tensor::shape::{element_count, indexed, unravel};
use crate::tensor::{AnyTensor, TensorRef, TryVec, cast};

/// A tensor that has no dtype yet.
pub(super) struct Numbers {
    pub shape: Vec<usize>,
    pub data: Vec<Scalar>,
}

impl Numbers {
    pub(super) fn of(tensor: &TensorRef<'_>) -> Result<Self> {
        let data = (0..tensor.len()).map(|i| tensor.at(i)).try_vec()?;
        Ok(Self { shape: tensor.shape().to_vec(), data })
    }

    /// The tensor, or the first element that the dtype does not hold.
    pub(super) fn to_tensor(&self, name: &str, dtype: DType) -> Result<Result<AnyTensor, String>> {
        let (count, given) = (element_count(&self.shape)?, self.data.len());
        if count != given {
            return Err(error!(Shape, "`{name}` has shape {:?}, but {given} numbers", self.shape));
        }
        let offender =
            |i: usize| format!("{} = {}", indexed(name, &unravel(i, &self.shape)), self.data[i]);
        with_element!(dtype, T => {
            let held = self.data.iter().map_while(|&value| cast::<T>(value)).try_vec()?;
            match held.len() {
                len if len < given => Ok(Err(offender(len))),
                _ => AnyTensor::from_flat(held, &self.shape).map(Ok),
            }
        }, Ok(Err(name.to_owned())))
    }

    pub(super) fn to_param(&self, param: &Parameter, float: DType) -> Result<AnyTensor> {
        let Parameter { name, constraint, .. } = *param;
        if constraint.is_integer() {
            return self
                .to_tensor(name, DType::I64)?
                .map_err(|it| error!(Parameter, "`{name}` must be {constraint}, but {it}"));
        }
        self.to_floats(name, float)
    }

    pub(super) fn to_floats(&self, name: &str, float: DType) -> Result<AnyTensor> {
        self.to_tensor(name, float)?.map_err(|it| {
            error!(Parameter, "`{name}` must be within the range of {float}, but {it}")
        })
    }
}
