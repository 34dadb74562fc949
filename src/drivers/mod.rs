//! What runs a family's formulas over tensors.
//!
//! An [`Instance`](instance::Instance) holds validated parameters, and hands each operation to the driver of its form:
//! `elementwise` for scalar parameters, `tabulated` for a list of outcomes, and `joint` for vectors and matrices.

pub(crate) mod draws;
pub(crate) mod elementwise;
pub(crate) mod given;
pub(crate) mod hooks;
pub(crate) mod instance;
pub(crate) mod joint;
pub(crate) mod lookup;
pub(crate) mod scores;
pub(crate) mod tabulated;
