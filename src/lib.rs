#![doc = include_str!("../README.md")]

mod distribution;
mod dtype;
mod error;
pub mod families;
mod random;
pub mod simd;
mod special;
mod tensor;

pub use distribution::{
    Bound, Constraint, Distribution, DistributionExt, ParamValues, Parameter, Params,
    RawDistribution, Support,
};
pub use dtype::{DType, Draw, Element, Float, HasDType, Integer, Scalar, Stored};
pub use error::{Error, ErrorKind, Result};
#[doc(no_inline)]
pub use families::*;
pub use random::{Source, Stream};
pub use tensor::{AnyTensor, AsShape, AsTensor, AsTensorMut, TensorMut, TensorRef};
pub use {half, ndarray};

/// The families, [`Stream`], and the traits whose methods they have.
///
/// Each trait is also exported without its name, so that its methods still resolve when another
/// prelude, such as rand's, brings the same name.
pub mod prelude {
    #[doc(no_inline)]
    pub use ndarray::array;

    #[doc(no_inline)]
    pub use crate::families::*;
    pub use crate::{AsTensor, DType, Distribution, DistributionExt, RawDistribution, Stream};
    pub use crate::{AsTensor as _, Distribution as _, DistributionExt as _, RawDistribution as _};
}
