//! Families by name, on tensors whose dtypes are known at run time.

mod construction;
mod distribution;
mod equality;
mod modelling;
mod naming;
mod pieces;
mod registry;
#[cfg(feature = "serde")]
mod spec;
mod wrappers;

pub use distribution::AnyDistribution;
pub use pieces::BatchOutline;
pub use registry::FamilyInfo;
pub use wrappers::Argument;
