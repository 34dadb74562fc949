//! The integrals of a scalar density, with bounds on their errors.
//!
//! They use nothing of the library's own quadrature, which is among the things that they judge.

mod cell;
mod edges;
mod mesh;

pub(super) use cell::Integrand;
pub(super) use mesh::Mesh;
