//! Inputs, outputs, broadcasting, casts and reductions.

mod any;
pub mod check;
mod constant;
mod dense;
pub(crate) mod gather;
mod input;
pub(crate) mod memory;
mod output;
pub(crate) mod parallel;
pub(crate) mod reduce;
#[cfg(any(test, feature = "gpu"))]
pub(crate) mod runs;
pub(crate) mod shape;
mod slab;
mod sparse;
mod store;
pub(crate) mod violations;
pub(crate) mod walk;

pub use any::AnyTensor;
pub use constant::{Constant, constant};
pub(crate) use dense::Dense;
pub(crate) use gather::scatter;
pub use input::{AnyInput, AsTensor, TensorRef};
pub(crate) use memory::TryVec;
pub use output::{AsTensorMut, TensorMut};
pub(crate) use output::{allocate, collect};
pub use shape::AsShape;
pub(crate) use slab::{Slab, Slabs};
pub use sparse::sparse_to_dense;
#[cfg(feature = "serde")]
pub(crate) use store::cast;
pub(crate) use store::{Part, convert, hold_count};
