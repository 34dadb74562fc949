//! Families of vectors and matrices. They compute in f64, a slab at a time.

pub(crate) mod driver;
pub(crate) mod faces;
mod gradient;
pub(crate) mod prepared;
