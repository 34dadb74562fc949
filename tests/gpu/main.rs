//! The GPU back end beside the CPU. Without an adapter these tests fail.

#![allow(clippy::disallowed_methods)]

mod agreement;
#[path = "../suite/common.rs"]
#[allow(dead_code)]
mod common;
mod coverage;
mod families;
mod gradients;
mod interface;
mod limits;
mod queue;
mod vectors;

use std::sync::LazyLock;

use variate::gpu::{Device, wgpu};

static GPU: LazyLock<Device> = LazyLock::new(|| Device::gpu().unwrap());

/// A device with counts of its own, and these limits.
fn open(required_limits: wgpu::Limits) -> Device {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let request = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&request)).unwrap();
    Device::from_wgpu(device, queue).unwrap()
}
