//! Runs a kernel over a shape, in dispatches that fit the limits, and has the CPU repair what it leaves.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::context::{CALL_WORDS, Context, HEAD, RECORD, Work, bytes};
use super::kernel::Kernel;
use super::pieces::Pieces;
use crate::error::Result;
use crate::random::{Source, shader::address_of};
use crate::tensor::reduce::Extent;
use crate::tensor::runs::Walk;

/// The place of the value among the operands.
pub(super) const VALUE: usize = 4;

/// The shaders' `mode` of a score.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    LogProb,
    Prob,
    Sum,
}

/// The bits of an element's operands.
pub(super) type Inputs = [u32; 5];

pub(super) struct Job<'a> {
    pub context: &'a Context,
    pub kernel: Kernel,
    pub shape: &'a [usize],
    /// Each with the shape of its rows.
    pub operands: [Option<(&'a Pieces, &'a [usize])>; 5],
    /// A table's `width` and `extra`.
    pub table: (usize, i32),
    pub source: Option<Source>,
    pub mode: Mode,
    /// Whether the value, or the draw, is an i32.
    pub is_integer: bool,
}

/// What one dispatch did.
struct Outcome {
    positions: Range<usize>,
    groups: usize,
    marks: [u32; 3],
    /// The elements that it left, in order.
    left: Vec<(usize, Inputs)>,
}

type Bindings<'a> = [Option<wgpu::BufferSlice<'a>>; 6];

impl<'a> Job<'a> {
    pub(super) fn new(context: &'a Context, kernel: Kernel, shape: &'a [usize]) -> Self {
        Self {
            context,
            kernel,
            shape,
            operands: [None; 5],
            table: (0, 0),
            source: None,
            mode: Mode::LogProb,
            is_integer: false,
        }
    }

    /// The head of the shaders' `Call`.
    fn call(&self, start: usize, len: usize, out_start: usize) -> [u32; CALL_WORDS] {
        let (key, offset) = self.source.map_or(([0; 8], 0), address_of);
        let (position, mut words) = ((offset + start) as u64, [0; CALL_WORDS]);
        // A table is not read element by element.
        let is_read = |i: &usize| self.operands[*i].is_some() && (*i == VALUE || self.table.0 == 0);
        words[..8].copy_from_slice(&key);
        words[8..19].copy_from_slice(&[
            position as u32,
            (position >> 32) as u32,
            len as u32,
            out_start as u32,
            0,
            self.mode as u32,
            (0..5).filter(is_read).map(|i| 1 << i).sum(),
            self.is_integer.into(),
            self.table.0 as u32,
            self.table.1.cast_unsigned(),
            self.context.capacity as u32,
        ]);
        words
    }

    fn dispatch(
        &self,
        work: &Work,
        pipeline: &wgpu::ComputePipeline,
        call: &[u32],
        bindings: Bindings<'_>,
        groups: usize,
    ) -> Result<()> {
        let Context { device, queue, .. } = self.context;
        let given = bindings.into_iter().map(|slice| slice.unwrap_or(work.nothing.slice(..)));
        let slices = given.chain([work.report.slice(..), work.call.slice(..)]);
        let entries: Vec<_> = (0..)
            .zip(slices)
            .map(|(binding, slice)| {
                let (buffer, offset, size) =
                    (slice.buffer(), slice.offset(), wgpu::BufferSize::new(slice.size()));
                wgpu::BindGroupEntry {
                    binding,
                    resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                        buffer,
                        offset,
                        size,
                    }),
                }
            })
            .collect();
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &work.layout,
            entries: &entries,
        });
        queue.write_buffer(&work.call, 0, bytemuck::cast_slice(call));
        let mut encoder = self.context.encoder();
        encoder.clear_buffer(&work.report, 0, Some(bytes(HEAD)));
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(groups as u32, 1, 1);
        drop(pass);
        self.context.submit(work, encoder).map(drop)
    }

    /// Dispatches over every position, and hands each outcome to `finish`.
    fn run(
        &self,
        out: Option<&Pieces>,
        finish: &mut dyn FnMut(&mut Work, Outcome) -> Result<()>,
    ) -> Result<()> {
        let (context, len) = (self.context, self.shape.iter().product::<usize>());
        let walks = self
            .operands
            .map(|operand| operand.map(|(pieces, own)| Walk::new(own, self.shape, pieces.rows)));
        // Up to `crowded` so many elements are left to the CPU that a report allows only short steps.
        let (mut start, mut crowded, mut step, group) = (0, 0, 0, 16 * context.threads);
        while start < len {
            let skipped = self.source.map_or(0, |source| (source.offset + start) % 256);
            let room =
                (group * context.groups - skipped).min(context.piece - start % context.piece);
            let end = len.min(start + if start < crowded { room.min(step) } else { room });
            let end = walks.iter().flatten().fold(end, |end, walk| walk.reach(start, end));
            let groups = (skipped + end - start).div_ceil(group);
            let is_done = context.with_work(|work| {
                let (pipeline, mut bindings) = (context.pipeline(work, self.kernel)?, [None; 6]);
                let mut call = self.call(start, end - start, start % context.piece);
                for (i, words) in call[20..].chunks_mut(128).enumerate() {
                    let operand = self.operands[i].zip(walks[i].as_ref());
                    bindings[i] = operand
                        .map(|((own, _), walk)| own.pieces[walk.describe(start, words)].slice());
                }
                bindings[5] =
                    Some(out.map_or(work.spare.slice(..), |out| {
                        out.pieces[start / context.piece].slice()
                    }));
                self.dispatch(work, &pipeline, &call, bindings, groups)?;
                let mut head = [0; HEAD];
                context.read(work, &work.report, 0, &mut head)?;
                let [count, marks @ ..] = head;
                if count as usize > context.capacity {
                    step = ((end - start) / count as usize / 2).max(1) * context.capacity;
                    return Ok(false);
                }
                let mut records = vec![[0; RECORD]; count as usize];
                context.read(work, &work.report, bytes(HEAD), records.as_flattened_mut())?;
                records.sort_unstable();
                context.repaired.fetch_add(count.into(), Relaxed);
                let left = records
                    .into_iter()
                    .map(|[index, inputs @ ..]| (start + index as usize, inputs))
                    .collect();
                finish(work, Outcome { positions: start..end, groups, marks, left }).map(|()| true)
            })?;
            if is_done { start = end } else { crowded = crowded.max(end) }
        }
        Ok(())
    }

    /// Fills `out`. `repair` gives the bits of the element at a position.
    pub(super) fn write(
        &self,
        out: &Pieces,
        repair: &dyn Fn(usize, Inputs) -> Result<u32>,
    ) -> Result<()> {
        let context = self.context;
        self.run(Some(out), &mut |work, Outcome { positions, left, .. }| {
            if left.is_empty() {
                return Ok(());
            }
            let pair = |&(position, inputs)| {
                Ok([(position % context.piece) as u32, repair(position, inputs)?])
            };
            let (pairs, pipeline) = (
                left.iter().map(pair).collect::<Result<Vec<_>>>()?,
                context.pipeline(work, Kernel::Patch)?,
            );
            context.queue.write_buffer(&work.spare, 0, bytemuck::cast_slice(&pairs));
            let mut bindings = [None; 6];
            (bindings[0], bindings[5]) = (
                Some(work.spare.slice(..)),
                Some(out.pieces[positions.start / context.piece].slice()),
            );
            self.dispatch(
                work,
                &pipeline,
                &self.call(0, pairs.len(), 0),
                bindings,
                pairs.len().div_ceil(16 * context.threads),
            )?;
            context.confirm(work)
        })
    }

    /// Adds up the scores: each workgroup's in f32, and those sums in f64.
    pub(super) fn sum(&self, repair: &dyn Fn(Inputs) -> f64) -> Result<f64> {
        let mut total = 0.0;
        self.run(None, &mut |work, Outcome { groups, marks, left, .. }| {
            let mut partial = vec![0.0f32; groups];
            self.context.read(work, &work.spare, 0, bytemuck::cast_slice_mut(&mut partial))?;
            let marked = [f64::NEG_INFINITY, f64::NAN]
                .into_iter()
                .zip(marks)
                .filter(|pair| pair.1 != 0)
                .map(|pair| pair.0);
            total += marked
                .chain(partial.into_iter().map(f64::from))
                .chain(left.iter().map(|left| repair(left.1)))
                .sum::<f64>();
            Ok(())
        })?;
        Ok(total)
    }
}

/// The extent of some f32.
pub(super) fn extent(context: &Context, pieces: &Pieces, shape: &[usize]) -> Result<Extent> {
    let (mut job, mut keys) = (Job::new(context, Kernel::Extent, shape), None);
    job.operands[0] = Some((pieces, shape));
    job.run(None, &mut |_, Outcome { marks: [low, high, _], .. }| {
        keys = Some(keys.map_or([low, high], |[a, b]: [u32; 2]| [a.max(low), b.max(high)]));
        Ok(())
    })?;
    let float =
        |key: u32| f64::from(f32::from_bits(if key >> 31 == 1 { key ^ 1 << 31 } else { !key }));
    Ok(keys.map_or(Extent::EMPTY, |[low, high]| Extent { low: float(!low), high: float(high) }))
}
