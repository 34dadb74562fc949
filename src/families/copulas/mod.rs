//! What the copulas share.

pub(super) mod archimedean;
pub(super) mod cube;
pub(super) mod elliptical;
