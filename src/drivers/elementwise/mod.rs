//! The driver of a [`Family`](crate::define::Family). Tapes or compiled loops do whole blocks, and scalar code the
//! elements that those leave as NaN.

pub(crate) mod compiled;
pub(crate) mod derivatives;
pub(crate) mod driver;
pub(crate) mod element;
pub(crate) mod formulas;
pub(crate) mod gradient;
pub(crate) mod integrated;
pub(crate) mod interval;
#[cfg(feature = "gpu")]
pub(crate) mod narrow;
pub(crate) mod newton;
pub(crate) mod sampling;
pub(crate) mod scoring;
#[cfg(feature = "gpu")]
pub(crate) mod shaders;
pub(crate) mod small_batch;
pub(crate) mod table;
pub(crate) mod tails;
