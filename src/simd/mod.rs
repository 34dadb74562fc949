//! The SIMD level in use.
//!
//! The loops are compiled for each [`Level`], and the best that the CPU has is chosen at run time. All levels give
//! the same bits.

pub(crate) mod coefficients;
mod dispatch;
pub(crate) mod elementary;
mod fma;
mod lane;
mod loops;
mod number;
pub(crate) mod opaque;
pub(crate) mod real;
pub(crate) mod scalar;
#[cfg(test)]
mod tests;
#[cfg(feature = "gpu")]
pub(crate) mod trace;
mod twin;

pub use dispatch::Level;
pub(crate) use dispatch::{has_vectors, on_vectors, vectorized, with_fma};
pub(crate) use elementary::HALF_LN_TAU;
pub(crate) use fma::Fma;
pub(crate) use lane::{BLOCK, Column, Lane, Native};
pub(crate) use loops::{exponentiate, find_nans, for_each_row, map_lanes, map_lanes_to};
pub(crate) use number::Number;
pub(crate) use real::{Mask, Real, Sealed, unroll};
pub(crate) use twin::{Quad, SPAN, Twin, map_bundles};
