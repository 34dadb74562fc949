//! Special functions.

mod chance;
pub(crate) mod saddle;
mod sum;

pub(crate) use chance::{Chance, sigmoid, softplus, tanh};
pub(crate) use sum::Sum;

/// `ln(2 pi)/2`.
pub(crate) const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;
