//! Distributions made of distributions. Each works on tensors, through the operations of its parts.

mod blend;

mod censored;
mod expectation;
mod independent;

mod limits;
mod mixture;
mod own;
mod transformed;
pub mod transforms;
mod truncated;
mod unrounded;
mod wrapper;
mod zeros;

pub use censored::Censored;
pub use independent::Independent;
pub use mixture::{Components, Mixture};
pub(crate) use mixture::{responsibilities_shape, write_responsibilities};
pub use transformed::Transformed;
pub(crate) use transformed::shared_map;
pub use truncated::Truncated;
pub use zeros::{Hurdle, ZeroInflated};

/// What a wrapper's file needs.
mod toolkit {
    pub(super) use super::own::Own;
    pub(super) use super::unrounded::Unrounded;
    pub(super) use super::wrapper::{Core, Parts, Wrapper, wrapper};
    pub(super) use crate::distribution::gradient::{
        Gradients, Pulled, Quantity, Sums, Vanishing, weighted,
    };
    pub(super) use crate::distribution::precise::{
        Feature, Integral, Landmarks, Points, Query, Total,
    };
    pub(super) use crate::distribution::shell::{expect_levels, expect_ordered};
    pub(super) use crate::distribution::{
        Bound, Distribution, Moment, Moments, RawDistribution, Role, Support, TailOp, Tails,
        unsupported,
    };
    pub(super) use crate::dtype::{DType, Element, Float};
    pub(super) use crate::error::{Result, error};
    pub(super) use crate::random::Source;
    pub(super) use crate::simd::scalar::{exp, exp_m1, ln, ln_1p};
    pub(super) use crate::special::logs::of::ln_add_exp;
    pub(super) use crate::special::{Precise, Wide};
    pub(super) use crate::tensor::TryVec;
    pub(super) use crate::tensor::memory::{try_push, try_reserved};
    pub(super) use crate::tensor::shape::{Shape, broadcast, join, unravel};
    pub(super) use crate::tensor::{AnyTensor, AsTensor, Dense, Slab, TensorMut, TensorRef};
}
