//! Families by name, on tensors whose dtypes are known at run time.

mod distribution;
mod registry;
#[cfg(feature = "serde")]
mod spec;

pub use distribution::AnyDistribution;
pub use registry::FamilyInfo;
