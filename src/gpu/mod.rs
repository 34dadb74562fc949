//! Draws and scores on a [`Device`]. The [manual](crate::guide::gpu) has an example, and the bounds.

mod context;
mod device;
mod distribution;
mod job;
mod kernel;
mod model;
mod operations;
mod pieces;
mod tensor;

pub use device::{Activity, Device};
pub use distribution::DeviceDistribution;
pub use tensor::{DeviceElement, DeviceInput, DeviceTensor};
pub use wgpu;
