//! The checks of vectors and matrices, whose densities cannot be integrated on a mesh.

mod chart;
mod joint;
mod moments;
mod normalisation;
mod strays;

pub(super) use joint::joint;
pub(super) use moments::{covariance, entropy, mean, median, mode, variance};
pub(super) use normalisation::normalisation;
pub(super) use strays::{far_tails, support};
