//! [`Stream`], and the base samplers that families are built from.

mod alias;
mod bulk;
mod chacha;
pub(crate) mod counts;
pub(crate) mod draws;
pub(crate) mod gamma;
mod inversion;
pub(crate) mod noise;
mod recorded;
#[cfg(feature = "gpu")]
pub(crate) mod shader;
mod single;
mod source;
mod stream;
mod ziggurat;

pub(crate) use alias::Alias;
pub(crate) use bulk::{Bulk, Slot};
pub(crate) use draws::{Draws, lanes};
pub(crate) use noise::{Noise, Uniform};
pub(crate) use recorded::{Recorder, Sampler};
pub(crate) use single::Single;
pub use source::Source;
pub use stream::Stream;
