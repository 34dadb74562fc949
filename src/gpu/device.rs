//! Where tensors live and work is done.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::context::Context;
use super::queue::Gpu;
use crate::error::{Result, error};

/// The CPU, which is the default, or a GPU. Clones are the same device, and share its pipelines.
#[derive(Clone, Default)]
pub struct Device(pub(super) Option<Arc<Gpu>>);

/// What a [`Device`] has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// The pipelines that it has compiled.
    pub pipelines: usize,
    /// The elements that it has left to the CPU.
    pub repaired: u64,
    /// The kernels that it has started.
    pub dispatches: u64,
    /// How often the host has waited for it.
    pub waits: u64,
    /// The buffers that it has made for tensors. It reuses those that are freed.
    pub allocations: u64,
    /// The bind groups that it has made.
    pub bind_groups: u64,
}

/// Best first: discrete cards, integrated ones, and last the drivers in software.
fn adapters() -> Vec<wgpu::Adapter> {
    if wgpu::Instance::enabled_backend_features().is_empty() {
        return Vec::new();
    }
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 0,
        wgpu::DeviceType::IntegratedGpu => 1,
        wgpu::DeviceType::Cpu => 3,
        _ => 2,
    });
    adapters
}

impl Device {
    /// The CPU.
    pub fn cpu() -> Self {
        Self(None)
    }

    /// The first of [`gpu_names`](Self::gpu_names). If there is none, that is an error.
    pub fn gpu() -> Result<Self> {
        Self::gpu_named("")
    }

    /// The first GPU whose name contains `part`, in any case.
    pub fn gpu_named(part: &str) -> Result<Self> {
        let adapters = adapters();
        let names: Vec<_> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
        let Some(place) =
            names.iter().position(|name| name.to_lowercase().contains(&part.to_lowercase()))
        else {
            return Err(match names.is_empty() {
                true => error!(
                    Device,
                    "no GPU adapter was found: install a Vulkan, Metal or DX12 driver"
                ),
                false => {
                    error!(Device, "no GPU adapter has `{part}` in its name; there are {names:?}")
                }
            });
        };
        let request = wgpu::DeviceDescriptor {
            required_limits: adapters[place].limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapters[place].request_device(&request))
            .map_err(|error| error!(Device, "cannot open {}: {error}", names[place]))?;
        Self::from_wgpu(device, queue)
    }

    /// The names of the adapters: discrete cards, then integrated ones, then drivers in software.
    pub fn gpu_names() -> Vec<String> {
        adapters().iter().map(|adapter| adapter.get_info().name).collect()
    }

    /// A wgpu device of your own, with its queue. Work is split to fit its limits, and its error
    /// handlers are left as they are. A call here polls it, which may run callbacks of yours: those must
    /// not use this `Device`, or they would wait for that call.
    pub fn from_wgpu(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        Ok(Self(Some(Arc::new(Gpu::new(Context::new(device, queue)?)))))
    }

    /// The wgpu device and queue of a GPU.
    pub fn as_wgpu(&self) -> Option<(&wgpu::Device, &wgpu::Queue)> {
        self.0.as_ref().map(|context| (&context.device, &context.queue))
    }

    /// The adapter's name, or `"cpu"`.
    pub fn name(&self) -> &str {
        self.0.as_ref().map_or("cpu", |context| &context.info.name)
    }

    /// Whether this is not the CPU device.
    pub fn is_gpu(&self) -> bool {
        self.0.is_some()
    }

    /// Whether this is a GPU driver that runs on the CPU, such as Mesa's llvmpipe.
    pub fn is_software(&self) -> bool {
        self.0.as_ref().is_some_and(|context| context.info.device_type == wgpu::DeviceType::Cpu)
    }

    /// Its counts so far, which on the CPU stay 0.
    pub fn activity(&self) -> Activity {
        self.0.as_ref().map_or(Activity::default(), |gpu| Activity {
            pipelines: gpu.counts.pipelines.load(Relaxed) as usize,
            repaired: gpu.counts.repaired.load(Relaxed),
            dispatches: gpu.counts.dispatches.load(Relaxed),
            waits: gpu.counts.waits.load(Relaxed),
            allocations: gpu.counts.allocations.load(Relaxed),
            bind_groups: gpu.counts.bind_groups.load(Relaxed),
        })
    }

    /// Waits until every queued call has finished, as a timing needs. An error in one call's result stays with that tensor.
    #[doc(alias("synchronize"))]
    pub fn wait(&self) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |gpu| gpu.wait_for_all())
    }

    /// Gives back the memory of dropped tensors, which a GPU keeps for new ones.
    #[doc(alias("empty_cache"))]
    pub fn release_memory(&self) -> Result<()> {
        self.wait()?;
        self.0.iter().for_each(|gpu| super::memory::locked(&gpu.memory).release_all());
        Ok(())
    }

    pub(super) fn expect_same(&self, other: &Self) -> Result<()> {
        if self == other {
            Ok(())
        } else {
            Err(error!(Device, "a tensor is on {other}, another device than this {self}"))
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
