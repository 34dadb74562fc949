//! Inputs, outputs, broadcasting, casts and reductions.

mod any;
mod gather;
mod input;
mod output;
pub(crate) mod parallel;
pub(crate) mod reduce;
pub(crate) mod shape;
mod store;
pub(crate) mod violations;
pub(crate) mod walk;

pub use any::AnyTensor;
pub use input::{AsTensor, TensorRef};
pub use output::{AsTensorMut, TensorMut};
pub(crate) use output::{allocate, collect};
pub use shape::AsShape;
pub(crate) use store::{Part, cast, convert, hold_count, round_to};
