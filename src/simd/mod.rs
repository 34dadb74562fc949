//! The SIMD level in use.
//!
//! Every kernel is compiled for each [`Level`], and the best that the CPU has is chosen at run
//! time. All levels give the same bits.

pub(crate) mod coefficients;
mod dispatch;
mod elementary;
mod fma;
mod lane;
mod real;
pub(crate) mod scalar;
#[cfg(test)]
mod tests;
#[cfg(feature = "gpu")]
pub(crate) mod trace;
mod twin;

pub use dispatch::Level;
pub(crate) use dispatch::{fused, vectorized};
pub(crate) use elementary::HALF_LN_TAU;
pub(crate) use fma::Fma;
pub(crate) use lane::{
    BLOCK, Column, Lane, Native, exponentiate, find_nans, map_derivatives, map_lanes, map_lanes_to,
};
pub(crate) use real::{Mask, Real, unroll};
pub(crate) use twin::{Quad, SPAN, Twin, map_bundles};
