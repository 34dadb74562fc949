//! One wgpu device: its limits, its pipelines, and its failures as errors.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};

use wgpu::{BufferUsages as Usage, ErrorFilter};

use super::kernel::{Kernel, OPERANDS, Task};
use super::memory::{Memory, Piece, bytes, locked};
use crate::error::{Error, Result, error};
use crate::tape::shader::{MAX_TERMS, SHARED, Terms};

/// Where the terms and the walks start in the uniform `Call`, and its words.
const TERMS: usize = 20;
pub(super) const WALKS: usize = TERMS + MAX_TERMS;
pub(super) type Call = [u32; WALKS + OPERANDS * 128];
/// The words of a report's head, and of each of its records.
pub(super) const HEAD: usize = 4;
pub(super) const RECORD: usize = 2 + OPERANDS;
/// Words go to and from the device at most this many at a time.
const TRANSFER: usize = 1 << 22;
/// The most submissions between two waits, which bounds the memory that wgpu holds for them.
const BACKLOG: usize = 2048;

/// The operands and the output.
pub(super) type Bindings<'a> = [Option<&'a Piece>; OPERANDS + 1];

/// The counts of [`Activity`](super::Activity).
#[derive(Default)]
pub(super) struct Counts {
    pub pipelines: AtomicU64,
    pub repaired: AtomicU64,
    pub dispatches: AtomicU64,
    pub waits: AtomicU64,
    pub allocations: AtomicU64,
    pub bind_groups: AtomicU64,
}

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
    /// Whether the device's `fma` rounds once.
    pub is_fused: bool,
    pub counts: Counts,
    pub memory: Arc<Mutex<Memory>>,
    pub report: Piece,
    /// Partial sums on their way out, or repairs on their way in.
    pub spare: Piece,
    /// Stands for the operands that a kernel lacks.
    nothing: Piece,
    layout: wgpu::BindGroupLayout,
    work: Mutex<Work>,
}

/// What calls take turns to use.
struct Work {
    programs: HashMap<Kernel, Program>,
    call: wgpu::Buffer,
    staging: wgpu::Buffer,
    /// The submissions since the last wait.
    backlog: usize,
}

struct Program {
    source: String,
    pipeline: Option<wgpu::ComputePipeline>,
    terms: Terms,
    /// The bits of the shared inputs of the last call, and its terms.
    last: Option<([u32; SHARED], Vec<f32>)>,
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
    let entries = [0, 1, 2, 3, 4, 5, 6, 7, 8].map(|binding| {
        let ty = match binding {
            8 => wgpu::BufferBindingType::Uniform,
            _ => wgpu::BufferBindingType::Storage { read_only: binding < 6 },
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
        let is_card = info.device_type == wgpu::DeviceType::DiscreteGpu;
        let longest = if is_card { 1 << 16 } else { 1 << 12 };
        let groups = (limits.max_compute_workgroups_per_dimension as usize).min(longest);
        if piece < 1024
            || threads < 32
            || groups == 0
            || limits.max_storage_buffers_per_shader_stage < 8
        {
            return Err(error!(
                Device,
                "the device's limits must allow 8 storage buffers of 4 KiB, and workgroups of 32 threads"
            ));
        }
        let threads = 1 << threads.ilog2();
        let groups = groups.min(piece / 8);
        let capacity = ((piece - HEAD) / RECORD).min(1 << 16).min(16 * threads * groups);
        let mut memory = Memory::default();
        memory.room = if is_card { 1 << 30 } else { 1 << 26 };
        let mut context = guarded(&device, || {
            let storage = |words| {
                Piece::new(buffer(&device, words, Usage::STORAGE | Usage::COPY_SRC), 0, words)
            };
            Ok(Self {
                device: device.clone(),
                queue,
                info,
                piece,
                threads,
                groups,
                capacity,
                is_fused: true,
                counts: Counts::default(),
                memory: Arc::new(memory.into()),
                report: storage(HEAD + RECORD * capacity),
                spare: storage((8 * groups).max(2 * capacity)),
                nothing: storage(1),
                layout: layout(&device),
                work: Mutex::new(Work {
                    programs: HashMap::new(),
                    call: buffer(&device, size_of::<Call>() / 4, Usage::UNIFORM),
                    staging: buffer(&device, piece.min(TRANSFER), Usage::MAP_READ),
                    backlog: 0,
                }),
            })
        })?;
        context.wait()?;
        context.is_fused = context.probe()?;
        Ok(context)
    }

    /// Whether `fma` finds the 2^-24 in the square of 1 + 2^-12.
    fn probe(&self) -> Result<bool> {
        let (mut call, mut bindings, mut found) = (self.call(1, 0), [None; OPERANDS + 1], [0]);
        let near_one = 1.0 + 1.0 / 4096.0;
        call[..3].copy_from_slice(&[near_one, near_one, -1.0 - 1.0 / 2048.0].map(f32::to_bits));
        bindings[OPERANDS] = Some(&self.spare);
        self.dispatch(Kernel::of(Task::Rows("probe")), [0.0; SHARED], &mut call, bindings, 1)?;
        self.read(&self.spare, 0, &mut found).map(|()| found[0] != 0)
    }

    /// The shaders' `Call` for this many elements, from a place in the output on.
    pub(super) fn call(&self, len: usize, out_start: usize) -> Call {
        let mut call = [0; _];
        (call[10], call[11], call[16]) = (len as u32, out_start as u32, self.capacity as u32);
        call
    }

    fn with_work<T>(&self, body: impl FnOnce(&mut Work) -> Result<T>) -> Result<T> {
        guarded(&self.device, || body(&mut locked(&self.work)))
    }

    /// Memory that may hold anything, unless it is `zeroed`.
    pub(super) fn storage(&self, words: usize, zeroed: bool) -> Result<Piece> {
        let kept = locked(&self.memory).take(words);
        if let Some(piece) = kept {
            return if zeroed { self.clear(&piece, words).map(|()| piece) } else { Ok(piece) };
        }
        self.counts.allocations.fetch_add(1, Relaxed);
        let new = || {
            guarded(&self.device, || {
                Ok(buffer(&self.device, words, Usage::STORAGE | Usage::COPY_SRC))
            })
        };
        let again = |_| {
            locked(&self.memory).release_all();
            self.wait().and_then(|()| new())
        };
        new().or_else(again).map(|buffer| Piece::new(buffer, 0, words))
    }

    fn compile(&self, source: &str) -> Result<wgpu::ComputePipeline> {
        let (device, label) = (&self.device, Some("variate"));
        let pipeline = guarded(device, || {
            let module = wgpu::ShaderModuleDescriptor {
                label,
                source: wgpu::ShaderSource::Wgsl(source.into()),
            };
            let checks = wgpu::ShaderRuntimeChecks {
                force_loop_bounding: false,
                ..wgpu::ShaderRuntimeChecks::checked()
            };
            #[expect(
                unsafe_code,
                reason = "a counter in each loop would keep the driver from unrolling it"
            )]
            // SAFETY: every loop of the shaders has a bound of its own, and a formula cannot add one.
            let module = unsafe { device.create_shader_module_trusted(module, checks) };
            let messages = pollster::block_on(module.get_compilation_info()).messages;
            if let Some(first) = messages
                .iter()
                .find(|message| message.message_type == wgpu::CompilationMessageType::Error)
            {
                return Err(error!(Device, "a shader does not compile: {}", first.message)
                    .with_details(Explained));
            }
            Ok(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label,
                    bind_group_layouts: &[Some(&self.layout)],
                    immediate_size: 0,
                })),
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            }))
        })?;
        self.counts.pipelines.fetch_add(1, Relaxed);
        Ok(pipeline)
    }

    /// The kernel's pipeline. Its terms are written to the call.
    fn pipeline(
        &self,
        work: &mut Work,
        kernel: Kernel,
        shared: [f32; SHARED],
        call: &mut Call,
    ) -> Result<wgpu::ComputePipeline> {
        let program = work.programs.entry(kernel).or_insert_with(|| {
            let (source, terms) = kernel.source(self.threads, self.is_fused);
            Program { source, pipeline: None, terms, last: None }
        });
        let bits = shared.map(f32::to_bits);
        program.last.take_if(|last| last.0 != bits);
        let terms = &program.last.get_or_insert_with(|| (bits, program.terms.at(shared))).1;
        if !kernel.has_infinities && terms.iter().any(|term| term.is_infinite()) {
            return self.pipeline(work, Kernel { has_infinities: true, ..kernel }, shared, call);
        }
        call[TERMS..][..terms.len()].copy_from_slice(bytemuck::cast_slice(terms));
        if let Some(pipeline) = &program.pipeline {
            return Ok(pipeline.clone());
        }
        let pipeline = self.compile(&program.source)?;
        (program.source, program.pipeline) = (String::new(), Some(pipeline.clone()));
        Ok(pipeline)
    }

    fn group(&self, work: &Work, bindings: Bindings<'_>) -> Result<wgpu::BindGroup> {
        let pieces = bindings.map(|piece| piece.unwrap_or(&self.nothing));
        let ids = pieces.map(|piece| piece.id);
        if let Some(group) = locked(&self.memory).group(&ids) {
            return Ok(group);
        }
        let slices =
            pieces.into_iter().chain([&self.report]).map(Piece::slice).chain([work.call.slice(..)]);
        let entries: Vec<_> = (0..)
            .zip(slices)
            .map(|(binding, slice)| {
                let (buffer, offset, size) =
                    (slice.buffer(), slice.offset(), wgpu::BufferSize::new(slice.size()));
                let resource =
                    wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size });
                wgpu::BindGroupEntry { binding, resource }
            })
            .collect();
        let descriptor =
            wgpu::BindGroupDescriptor { label: None, layout: &self.layout, entries: &entries };
        let group = guarded(&self.device, || Ok(self.device.create_bind_group(&descriptor)))?;
        self.counts.bind_groups.fetch_add(1, Relaxed);
        locked(&self.memory).keep_group(ids, group.clone());
        Ok(group)
    }

    /// Queues a kernel, and does not wait for it.
    pub(super) fn dispatch(
        &self,
        kernel: Kernel,
        shared: [f32; SHARED],
        call: &mut Call,
        bindings: Bindings<'_>,
        groups: usize,
    ) -> Result<()> {
        self.with_work(|work| {
            let (pipeline, group) =
                (self.pipeline(work, kernel, shared, call)?, self.group(work, bindings)?);
            self.queue.write_buffer(&work.call, 0, bytemuck::cast_slice(call));
            let mut encoder = self.encoder();
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(groups as u32, 1, 1);
            drop(pass);
            self.counts.dispatches.fetch_add(1, Relaxed);
            self.enqueue(work, encoder, 1)
        })
    }

    fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    fn submit(&self, encoder: wgpu::CommandEncoder) -> Result<wgpu::SubmissionIndex> {
        self.queue.submit([encoder.finish()]).ok_or_else(|| {
            let mut harmless = self.encoder();
            harmless.clear_buffer(&self.nothing.buffer, 0, None);
            self.queue
                .submit([harmless.finish()])
                .map_or_else(lost, |_| error!(Device, "the GPU refused the work"))
        })
    }

    /// Submits work that counts as this many submissions, and waits if the backlog is full.
    fn enqueue(&self, work: &mut Work, encoder: wgpu::CommandEncoder, weight: usize) -> Result<()> {
        self.submit(encoder)?;
        work.backlog += weight;
        if work.backlog < BACKLOG { Ok(()) } else { self.fetch(work, &self.nothing, 0, &mut [0]) }
    }

    pub(super) fn clear(&self, piece: &Piece, words: usize) -> Result<()> {
        self.with_work(|work| {
            let mut encoder = self.encoder();
            encoder.clear_buffer(&piece.buffer, piece.offset, Some(bytes(words)));
            self.enqueue(work, encoder, 1)
        })
    }

    fn fetch(&self, work: &mut Work, from: &Piece, first: usize, out: &mut [u32]) -> Result<()> {
        let (size, mut encoder) = (bytes(out.len()), self.encoder());
        encoder.copy_buffer_to_buffer(
            &from.buffer,
            from.offset + bytes(first),
            &work.staging,
            0,
            size,
        );
        let submission_index = Some(self.submit(encoder)?);
        let (sender, receiver) = mpsc::channel();
        work.staging
            .map_async(wgpu::MapMode::Read, ..size, move |result| drop(sender.send(result)));
        work.backlog = 0;
        self.counts.waits.fetch_add(1, Relaxed);
        // wgpu panics if the device is lost during the wait.
        let wait = || self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
        let is_done = matches!(catch_unwind(AssertUnwindSafe(wait)), Ok(Ok(_)));
        // Another thread's poll may be the one to run the callback.
        let is_mapped = is_done && matches!(receiver.recv(), Ok(Ok(())));
        let view = is_mapped.then(|| work.staging.get_mapped_range(..size).ok()).flatten();
        let copied = view.map(|view| bytemuck::cast_slice_mut(out).copy_from_slice(&view));
        work.staging.unmap();
        copied.ok_or_else(lost)
    }

    /// Waits for the work so far, and reads words from the `first` on.
    pub(super) fn read(&self, from: &Piece, first: usize, out: &mut [u32]) -> Result<()> {
        let step = self.piece.min(TRANSFER);
        self.with_work(|work| {
            out.chunks_mut(step)
                .enumerate()
                .try_for_each(|(i, out)| self.fetch(work, from, first + i * step, out))
        })
    }

    pub(super) fn write(&self, to: &Piece, words: &[u32]) -> Result<()> {
        self.with_work(|work| {
            words.chunks(TRANSFER).enumerate().try_for_each(|(i, words)| {
                self.queue.write_buffer(
                    &to.buffer,
                    to.offset + bytes(i * TRANSFER),
                    bytemuck::cast_slice(words),
                );
                self.enqueue(work, self.encoder(), words.len().div_ceil(TRANSFER / BACKLOG))
            })
        })
    }

    pub(super) fn wait(&self) -> Result<()> {
        self.read(&self.nothing, 0, &mut [0])
    }
}
