//! Derivatives: what is asked, the typed methods, and the drivers.
//!
//! Every distribution has one operation, a weighted sum of derivatives reduced to the shapes of its
//! outputs. Element-wise derivatives are the case without a reduction.

mod blocks;
mod events;
mod ext;
pub(crate) mod intervals;
mod request;
mod scalar;
mod short;
mod smooth;
mod sums;
mod vanishing;

pub(super) use blocks::write_gradient;
pub use ext::{Grad, Gradient, GradientBuffer, GradientBuffers, Gradients, GradientsExt};
pub(crate) use ext::{draw_with_gradient, drawn_score_gradient};
pub(crate) use request::weighted;
pub use request::{GradientRequest, Quantity};
pub(super) use short::Short;
pub(crate) use smooth::Smooth;
pub(super) use smooth::SmoothTable;
pub(crate) use sums::{Pulled, Rowwise, Sums, padded};
pub(crate) use vanishing::Vanishing;
