//! Derivatives: what is asked, and the typed methods.
//!
//! Every distribution has one operation, a weighted sum of derivatives reduced to the shapes of its
//! outputs. Element-wise derivatives are the case without a reduction.

pub(crate) mod blocks;
pub(crate) mod ext;
pub(crate) mod intervals;
pub(crate) mod request;
pub(crate) mod sums;
mod tasks;
