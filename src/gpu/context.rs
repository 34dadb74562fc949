//! One wgpu device: its limits, its pipelines, and its failures as errors.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use wgpu::{BufferUsages as Usage, ErrorFilter};

use super::kernel::{Kernel, Key};
use crate::error::{Error, Result, error};

/// The words of the uniform `Call`.
pub(super) const CALL_WORDS: usize = 20 + 5 * 128;
/// Those of a report's head, and of each of its records.
pub(super) const HEAD: usize = 4;
pub(super) const RECORD: usize = 6;
/// Words go to and from the device at most this many at a time.
const TRANSFER: usize = 1 << 22;

pub(super) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: wgpu::AdapterInfo,
    /// The words in one binding.
    pub piece: usize,
    /// The threads in a workgroup, and the workgroups in a dispatch.
    pub threads: usize,
    pub groups: usize,
    /// The records in a report.
    pub capacity: usize,
    pub repaired: AtomicU64,
    work: Mutex<Work>,
}

/// What calls take turns to use.
pub(super) struct Work {
    pub layout: wgpu::BindGroupLayout,
    pub pipelines: HashMap<Key, wgpu::ComputePipeline>,
    pub call: wgpu::Buffer,
    pub report: wgpu::Buffer,
    /// Partial sums on their way out, or repairs on their way in.
    pub spare: wgpu::Buffer,
    /// Stands for the operands that a kernel lacks.
    pub nothing: wgpu::Buffer,
    staging: wgpu::Buffer,
}

pub(super) fn bytes(words: usize) -> u64 {
    4 * words as u64
}

/// Marks an error that explains any that wgpu reports beside it.
struct Explained;

fn lost() -> Error {
    error!(Device, "the GPU was lost or destroyed").with_details(Explained)
}

/// Runs `body`, and gives any error of wgpu's as ours.
fn guarded<T>(device: &wgpu::Device, body: impl FnOnce() -> Result<T>) -> Result<T> {
    let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
    let [invalid, internal, memory] = filters.map(|filter| device.push_error_scope(filter));
    let result = body();
    let errors = [memory, internal, invalid].map(|scope| pollster::block_on(scope.pop()));
    let is_explained = result.as_ref().is_err_and(|error| error.details::<Explained>().is_some());
    match errors.into_iter().flatten().next() {
        Some(wgpu::Error::OutOfMemory { .. }) => Err(error!(Device, "the GPU is out of memory")),
        Some(error) if !is_explained => Err(error!(Device, "the GPU refused the work: {error}")),
        _ => result,
    }
}

fn buffer(device: &wgpu::Device, words: usize, usage: Usage) -> wgpu::Buffer {
    let (label, usage) = (Some("variate"), usage | Usage::COPY_DST);
    device.create_buffer(&wgpu::BufferDescriptor {
        label,
        size: bytes(words),
        usage,
        mapped_at_creation: false,
    })
}

fn layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let entries = [0, 1, 2, 3, 4, 5, 6, 7].map(|binding| {
        let ty = match binding {
            7 => wgpu::BufferBindingType::Uniform,
            _ => wgpu::BufferBindingType::Storage { read_only: binding < 5 },
        };
        let ty =
            wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        }
    });
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some("variate"),
        entries: &entries,
    })
}

impl Context {
    pub(super) fn new(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        let limits = device.limits();
        let size = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 30);
        let piece = size as usize / 4 / 256 * 256;
        let threads = limits
            .max_compute_invocations_per_workgroup
            .min(limits.max_compute_workgroup_size_x)
            .min(256);
        // A driver may reset a device whose dispatch takes seconds, so only a card gets long ones.
        let info = device.adapter_info();
        let longest =
            if info.device_type == wgpu::DeviceType::DiscreteGpu { 1 << 16 } else { 1 << 12 };
        let groups = (limits.max_compute_workgroups_per_dimension as usize).min(longest);
        if piece < 1024
            || threads < 32
            || groups == 0
            || limits.max_storage_buffers_per_shader_stage < 7
        {
            return Err(error!(
                Device,
                "the device's limits must allow 7 storage buffers of 4 KiB, and workgroups of 32 threads"
            ));
        }
        let threads = 1 << threads.ilog2();
        let (groups, capacity) =
            (groups.min(piece), ((piece - HEAD) / RECORD).min(1 << 16).min(16 * threads * groups));
        let work = guarded(&device, || {
            let storage = |words| buffer(&device, words, Usage::STORAGE | Usage::COPY_SRC);
            Ok(Mutex::new(Work {
                layout: layout(&device),
                pipelines: HashMap::new(),
                call: buffer(&device, CALL_WORDS, Usage::UNIFORM),
                report: storage(HEAD + RECORD * capacity),
                spare: storage(groups.max(2 * capacity)),
                nothing: storage(1),
                staging: buffer(&device, piece.min(TRANSFER), Usage::MAP_READ),
            }))
        })?;
        let repaired = AtomicU64::new(0);
        let context =
            Self { device, queue, info, piece, threads, groups, capacity, repaired, work };
        context.with_work(|work| context.confirm(work))?;
        Ok(context)
    }

    pub(super) fn work(&self) -> MutexGuard<'_, Work> {
        self.work.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn with_work<T>(&self, body: impl FnOnce(&mut Work) -> Result<T>) -> Result<T> {
        guarded(&self.device, || body(&mut self.work()))
    }

    pub(super) fn storage(&self, words: usize) -> Result<wgpu::Buffer> {
        guarded(&self.device, || Ok(buffer(&self.device, words, Usage::STORAGE | Usage::COPY_SRC)))
    }

    pub(super) fn pipeline(
        &self,
        work: &mut Work,
        kernel: Kernel,
    ) -> Result<wgpu::ComputePipeline> {
        if let Some(pipeline) = work.pipelines.get(&kernel.key()) {
            return Ok(pipeline.clone());
        }
        let (device, label) = (&self.device, Some("variate"));
        let pipeline = guarded(device, || {
            let source = wgpu::ShaderSource::Wgsl(kernel.source(self.threads).into());
            let module =
                device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
            let messages = pollster::block_on(module.get_compilation_info()).messages;
            if let Some(first) = messages
                .iter()
                .find(|message| message.message_type == wgpu::CompilationMessageType::Error)
            {
                return Err(error!(Device, "a shader does not compile: {}", first.message)
                    .with_details(Explained));
            }
            let bind_group_layouts = &[Some(&work.layout)];
            Ok(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label,
                    bind_group_layouts,
                    immediate_size: 0,
                })),
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            }))
        })?;
        work.pipelines.insert(kernel.key(), pipeline.clone());
        Ok(pipeline)
    }

    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    pub(super) fn submit(
        &self,
        work: &Work,
        encoder: wgpu::CommandEncoder,
    ) -> Result<wgpu::SubmissionIndex> {
        self.queue.submit([encoder.finish()]).ok_or_else(|| {
            let mut harmless = self.encoder();
            harmless.clear_buffer(&work.nothing, 0, None);
            self.queue
                .submit([harmless.finish()])
                .map_or_else(lost, |_| error!(Device, "the GPU refused the work"))
        })
    }

    /// Waits for the work so far, and reads words from a byte offset.
    pub(super) fn read(
        &self,
        work: &Work,
        from: &wgpu::Buffer,
        offset: u64,
        out: &mut [u32],
    ) -> Result<()> {
        let step = self.piece.min(TRANSFER);
        for (i, out) in out.chunks_mut(step).enumerate() {
            let (size, mut encoder) = (bytes(out.len()), self.encoder());
            encoder.copy_buffer_to_buffer(from, offset + bytes(i * step), &work.staging, 0, size);
            let submission_index = Some(self.submit(work, encoder)?);
            let (sender, receiver) = mpsc::channel();
            work.staging
                .map_async(wgpu::MapMode::Read, ..size, move |result| drop(sender.send(result)));
            // wgpu panics if the device is lost during the wait.
            let wait =
                || self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
            let is_done = matches!(catch_unwind(AssertUnwindSafe(wait)), Ok(Ok(_)));
            // Another thread's poll may be the one to run the callback.
            let is_mapped = is_done && matches!(receiver.recv(), Ok(Ok(())));
            let view = is_mapped.then(|| work.staging.get_mapped_range(..size).ok()).flatten();
            let copied = view.map(|view| bytemuck::cast_slice_mut(out).copy_from_slice(&view));
            work.staging.unmap();
            copied.ok_or_else(lost)?;
        }
        Ok(())
    }

    pub(super) fn write(
        &self,
        work: &Work,
        to: &wgpu::Buffer,
        offset: u64,
        words: &[u32],
    ) -> Result<()> {
        // Waiting bounds the memory that wgpu holds for the copies.
        words.chunks(TRANSFER).enumerate().try_for_each(|(i, words)| {
            self.queue.write_buffer(to, offset + bytes(i * TRANSFER), bytemuck::cast_slice(words));
            self.confirm(work)
        })
    }

    /// Waits for the work so far. A lost device shows in nothing else.
    pub(super) fn confirm(&self, work: &Work) -> Result<()> {
        self.read(work, &work.nothing, 0, &mut [0])
    }
}
