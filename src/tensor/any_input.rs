//! Arguments whose dtype may be known only at run time.

use ndarray::{ArrayBase, DataMut, Dimension};

use super::{AnyTensor, AsTensor, AsTensorMut, TensorMut, TensorRef};
use crate::dtype::{DType, Element};
use crate::error::{Result, error};

/// A tensor whose dtype may be known only at run time: an [`AnyTensor`], a reference to one, or
/// any [`AsTensor`]. `Kind` is inferred.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a tensor")]
pub trait AnyInput<Kind> {
    /// Borrows the elements. Complex numbers and strings are an error.
    fn try_as_tensor(&self) -> Result<TensorRef<'_>>;

    /// The name of an [`AnyTensor`] that has one, for the messages of checks.
    #[doc(hidden)]
    fn label(&self) -> Option<&str> {
        None
    }
}

impl<T: Element, A: AsTensor<T>> AnyInput<T> for A {
    fn try_as_tensor(&self) -> Result<TensorRef<'_>> {
        Ok(self.as_tensor())
    }
}

macro_rules! run_time_inputs {
    ($($rust:ty, $x:ident => $tensor:expr $(, $label:expr)?;)*) => {$(
        impl AnyInput<()> for $rust {
            fn try_as_tensor(&self) -> Result<TensorRef<'_>> {
                let $x = self;
                                $tensor
            }

            $(fn label(&self) -> Option<&str> {
                let $x = self;
                $label
            })?
        }
    )*};
}

run_time_inputs! {
    AnyTensor, x => x.as_tensor(), x.name();
    &AnyTensor, x => x.as_tensor(), x.name();
    TensorRef<'_>, x => Ok(x.clone());
    &TensorRef<'_>, x => Ok((*x).clone());
}

/// An [`AnyTensor`], or an ndarray array or view of any layout, for a result to be written into.
pub trait AnyOutput {
    /// Borrows it for a result of this dtype. To have another is an error.
    fn try_as_output(&mut self, dtype: DType) -> Result<TensorMut<'_>>;
}

impl AnyOutput for AnyTensor {
    fn try_as_output(&mut self, dtype: DType) -> Result<TensorMut<'_>> {
        self.as_output(dtype)
    }
}

impl<T: Element, S: DataMut<Elem = T>, D: Dimension> AnyOutput for ArrayBase<S, D> {
    fn try_as_output(&mut self, dtype: DType) -> Result<TensorMut<'_>> {
        match T::DTYPE == dtype {
            true => Ok(self.as_tensor_mut()),
            false => Err(error!(Dtype, "the result is {dtype}, but the output {}", T::DTYPE)),
        }
    }
}
