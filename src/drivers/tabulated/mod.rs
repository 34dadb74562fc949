//! Families whose parameters list finitely many outcomes along their last axis.

pub(crate) mod chunks;
pub(crate) mod driver;
pub(crate) mod rows;
