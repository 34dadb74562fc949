#![doc = include_str!("guide_links.md")]
#![doc = include_str!("../README.md")]
// Without a feature, the numerics that only it uses are unreachable, and no code is made of them.
#![cfg_attr(not(feature = "analysis"), allow(dead_code, unused_imports, unused_macros))]

#[cfg(feature = "analysis")]
pub mod analysis;
mod api;
mod compose;
pub mod define;
mod divergence;
pub mod draw;
mod drivers;
mod dtype;
mod dynamic;
mod error;
pub mod families;
pub mod feed;
mod fit;
#[cfg(feature = "gpu")]
pub mod gpu;
#[cfg(doc)]
pub mod guide;
mod linalg;
pub mod network;
mod random;
pub mod simd;
pub mod special;
mod tape;
mod tensor;
pub mod testing;
mod unrounded;

pub use api::abilities::{Moments, MomentsExt, Tails, TailsExt, Univariate};
pub use api::as_rand::AsRand;
pub use api::batch::BatchExt;
pub use api::censoring::{CensoredData, Mark};
pub use api::constraint::{Constraint, Parameter};
pub use api::ext::DistributionExt;
pub use api::gradient::ext::{
    Grad, Gradient, GradientBuffer, GradientBuffers, Gradients, GradientsExt,
};
pub use api::gradient::request::{GradientRequest, Quantity};
pub use api::operations::{Moment, TailOp};
pub use api::params::{ParamValues, Params};
pub use api::raw::{Distribution, RawDistribution};
pub use api::support::{Bound, Support};
pub use compose::{
    Censored, Components, Hurdle, Independent, Joined, Mixture, Transformed, Truncated,
    ZeroInflated, transforms,
};
pub use divergence::{Estimate, kl_divergence, kl_divergence_estimate};
pub use dtype::{DType, Draw, Element, Float, HasDType, Integer, Scalar, Stored};
pub use dynamic::{AnyDistribution, Argument, BatchOutline, FamilyInfo};
pub use error::{Error, ErrorKind, Result};
#[doc(no_inline)]
pub use families::*;
pub use fit::{Fit, Fittable, Fitted};
pub use random::{Source, Stream};
pub use tensor::interrupt::interrupt_when;
pub use tensor::{
    AnyInput, AnyOutput, AnyTensor, AsShape, AsTensor, AsTensorMut, Constant, IntoArrays,
    TensorMut, TensorRef, check, constant, sparse_to_dense,
};
pub use {half, ndarray, num_complex, rand};

/// The families, the wrappers, [`Stream`], and the traits whose methods they have.
///
/// Each trait is also exported without its name, so that its methods still resolve when another
/// prelude, such as rand's, brings the same name.
pub mod prelude {
    #[doc(no_inline)]
    pub use ndarray::array;
    #[doc(no_inline)]
    pub use rand::distr::Distribution as _;

    #[doc(no_inline)]
    pub use crate::families::*;
    #[doc(no_inline)]
    pub use crate::{
        AnyDistribution, AnyTensor, AsTensor, BatchExt, Censored, DType, Distribution,
        DistributionExt, Fittable, Gradients, GradientsExt, Hurdle, Independent, IntoArrays,
        Joined, Mixture, Moments, MomentsExt, RawDistribution, Stream, Tails, TailsExt,
        Transformed, Truncated, Univariate, ZeroInflated, transforms::TransformExt,
    };
    pub use crate::{
        AsTensor as _, BatchExt as _, Distribution as _, DistributionExt as _, Fittable as _,
        Gradients as _, GradientsExt as _, IntoArrays as _, Moments as _, MomentsExt as _,
        RawDistribution as _, Tails as _, TailsExt as _, transforms::TransformExt as _,
    };
}
