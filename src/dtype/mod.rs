//! Element types and their rules.

mod element;
pub(crate) mod erased;
mod kinds;
mod narrow;
mod scalar;

pub use element::{Draw, Element, Float, HasDType, Integer, Stored};
pub use kinds::DType;
pub(crate) use kinds::with_element;
pub use scalar::Scalar;

/// Counts up to this magnitude are exact in f64.
pub(crate) const MAX_COUNT: f64 = (1u64 << 53) as f64;
