//! [`Stream`], and the base samplers that families are built from.

mod address;
mod alias;
mod bulk;
mod chacha;
pub(crate) mod counts;
pub(crate) mod draws;
mod fast;
pub(crate) mod gamma;
mod inversion;
mod kinds;
mod layers;
pub(crate) mod noise;
mod recorded;
#[cfg(feature = "gpu")]
pub(crate) mod shader;
pub(crate) mod simulation;
mod single;
mod source;
mod stream;
mod xoshiro;
mod ziggurat;

pub(crate) use alias::Alias;
pub(crate) use bulk::{Bulk, Slot};
pub(crate) use draws::{Draws, lanes};
pub use kinds::Noise;
pub(crate) use noise::Uniform;
pub(crate) use recorded::{Recorder, Sampler};
pub(crate) use single::Single;
pub use source::Source;
pub use stream::Stream;
