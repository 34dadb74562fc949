//! Draws, scores, tails and gradients on a [`Device`]. The [manual](crate::guide::gpu) has an example, and the bounds.

mod context;
mod device;
mod distribution;
mod draws;
mod gradients;
mod job;
mod kernel;
mod logits;
mod memory;
mod model;
mod pieces;
mod queue;
mod scores;
mod tensor;
mod vectors;

pub use device::{Activity, Device};
pub use distribution::DeviceDistribution;
pub use gradients::DeviceGradient;
pub use tensor::{DeviceElement, DeviceInput, DeviceTensor};
pub use wgpu;
