//! Distributions made of distributions. Each works on tensors, through the operations of its parts.

mod blend;
mod blend_gradient;
mod blend_sampling;
mod censored;
mod expectation;
mod independent;
mod inversion;
mod limits;
mod mixture;
mod pooling;
mod transformed;
pub mod transforms;
mod truncated;
mod wrapper;
mod zeros;

pub use censored::Censored;
pub use independent::Independent;
pub use mixture::{Components, Mixture};
pub(crate) use mixture::{responsibilities_shape, write_responsibilities};
pub use transformed::Transformed;
pub use truncated::Truncated;
pub use zeros::{Hurdle, ZeroInflated};

/// What a wrapper's file needs.
mod toolkit {
    pub(super) use super::wrapper::{Core, Own, Parts, Wrapper, wrapper};
    pub(super) use crate::distribution::gradient::{Gradients, Pulled, Quantity, Sums, weighted};
    pub(super) use crate::distribution::shell::{expect_levels, expect_ordered};
    pub(super) use crate::distribution::{
        Bound, Distribution, Moment, Moments, RawDistribution, Support, TailOp, Tails, unsupported,
    };
    pub(super) use crate::dtype::{DType, Element, Float};
    pub(super) use crate::error::{Result, error};
    pub(super) use crate::random::Source;
    pub(super) use crate::simd::scalar::{exp, exp_m1, ln, ln_1p};
    pub(super) use crate::special::logs::of::ln_add_exp;
    pub(super) use crate::tensor::shape::{Shape, broadcast, join, unravel};
    pub(super) use crate::tensor::{AnyTensor, AsTensor, Dense, Slab, TensorMut, TensorRef};
}
