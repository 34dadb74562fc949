//! Inputs, outputs, broadcasting, casts and reductions.

mod any;
mod any_input;
pub mod check;
mod constant;
mod dense;
pub(crate) mod gather;
mod input;
pub(crate) mod interrupt;
pub(crate) mod logs;
pub(crate) mod memory;
mod output;
pub(crate) mod parallel;
pub(crate) mod reduce;
mod results;
#[cfg(any(test, feature = "gpu"))]
pub(crate) mod runs;
mod scatter;
pub(crate) mod shape;
mod slab;
mod sparse;
mod store;
pub(crate) mod violations;
pub(crate) mod walk;

pub use any::AnyTensor;
pub use any_input::{AnyInput, AnyOutput};
pub use constant::{Constant, constant};
pub(crate) use dense::Dense;
pub use input::{AsTensor, TensorRef};
pub(crate) use memory::TryVec;
pub use output::{AsTensorMut, TensorMut};
pub(crate) use output::{allocate, collect};
pub use results::IntoArrays;
pub(crate) use scatter::scatter;
pub use shape::AsShape;
pub(crate) use slab::{Slab, Slabs};
pub use sparse::sparse_to_dense;
#[cfg(feature = "serde")]
pub(crate) use store::cast;
pub(crate) use store::{Part, convert, hold_count};
