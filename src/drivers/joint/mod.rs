//! Families of vectors and matrices. They compute in f64, a slab at a time.

pub(crate) mod driver;
mod gradient;
pub(crate) mod prepared;
