//! Calls that queue, and the CPU's repair of the elements that they leave.
//!
//! Every kernel appends those elements to one report, which is read only when a result is needed. If the report has
//! overflowed, the queued calls run again, in steps so short that it does not.

use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use super::context::{Context, HEAD, RECORD};
use super::job::{Inputs, Job, Operand};
use super::kernel::{Kernel, OPERANDS, Task};
use super::memory::locked;
use super::pieces::Pieces;
use crate::error::Result;
use crate::tensor::reduce::Extent;

/// Queued calls keep their operands alive, so there are at most this many.
const MAX_QUEUED: usize = 256;

/// Elements that a kernel has left: their positions and operands.
pub(super) type Left = [(usize, Inputs)];

type Fix = dyn Fn(&Context, &Left) -> Result<Vec<u32>> + Send + Sync;

/// Gives the bits of the elements that are left. It must not hold a `Device`, which would then never be dropped.
pub(super) struct Repair {
    /// For an error that is found after the call has returned.
    pub name: &'static str,
    pub fix: Box<Fix>,
}

impl Repair {
    pub(super) fn each(
        name: &'static str,
        fix: impl Fn(usize, Inputs) -> Result<u32> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            fix: Box::new(move |_, left| {
                left.iter().map(|&(position, inputs)| fix(position, inputs)).collect()
            }),
        }
    }
}

struct Queued {
    job: Job,
    out: Weak<Pieces>,
    repair: Repair,
    /// The tag and the first position of each dispatch.
    dispatches: Vec<(u32, usize)>,
}

#[derive(Default)]
struct Queue {
    calls: Vec<Queued>,
    tag: u32,
    /// Whether the report may hold anything.
    is_unread: bool,
}

/// What the dispatches since the last reading have reported.
struct Report {
    marks: [u32; 2],
    count: usize,
    /// In order of tag and index. None if they did not fit.
    records: Option<Vec<[u32; RECORD]>>,
}

/// What a step of a job gives: its workgroups, its marks and what it has left.
type Finish<'a> = &'a mut dyn FnMut(usize, [u32; 2], &Left) -> Result<()>;

pub(super) struct Gpu {
    context: Context,
    calls: Mutex<Queue>,
}

impl Deref for Gpu {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

fn left_by(records: &[[u32; RECORD]], (tag, start): (u32, usize)) -> Vec<(usize, Inputs)> {
    let own = records[records.partition_point(|record| record[0] < tag)..]
        .iter()
        .take_while(|record| record[0] == tag);
    own.map(|&[_, index, inputs @ ..]| (start + index as usize, inputs)).collect()
}

fn expect_sound(pieces: &Pieces) -> Result<()> {
    locked(&pieces.state).fault.clone().map_or(Ok(()), Err)
}

impl Queue {
    fn next_tag(&mut self) -> u32 {
        (self.tag, self.is_unread) = (self.tag.wrapping_add(1), true);
        self.tag
    }

    fn read(&mut self, context: &Context) -> Result<Report> {
        let mut head = [0; HEAD];
        context.read(&context.report, 0, &mut head)?;
        let [count, first, second, overflow] = head;
        let mut records = (overflow == 0).then(|| vec![[0; RECORD]; count as usize]);
        if let Some(records) = &mut records {
            context.read(&context.report, HEAD, records.as_flattened_mut())?;
            records.sort_unstable();
        }
        if head != [0; HEAD] {
            context.clear(&context.report, HEAD)?;
        }
        self.is_unread = false;
        Ok(Report { marks: [first, second], count: count as usize, records })
    }

    /// Repairs the results of all queued calls. One that cannot be repaired keeps the error.
    fn settle(&mut self, context: &Context) -> Result<()> {
        if !self.is_unread {
            return Ok(());
        }
        let records = self.read(context)?.records;
        for Queued { job, out, repair, dispatches } in std::mem::take(&mut self.calls) {
            let Some(out) = out.upgrade() else { continue };
            let outcome = match &records {
                Some(records) => dispatches
                    .into_iter()
                    .try_for_each(|own| patch(context, &out, &repair, &left_by(records, own))),
                None => self.write(context, &job, &out, &repair),
            };
            let mut state = locked(&out.state);
            (state.is_pending, state.fault) =
                (false, outcome.err().map(|error| error.within(repair.name)));
        }
        Ok(())
    }

    /// Finishes the calls whose results a job reads.
    fn prepare(&mut self, context: &Context, job: &Job) -> Result<()> {
        let mut operands = job.operands.iter().flatten().map(|operand| &*operand.pieces);
        if operands.clone().any(|pieces| locked(&pieces.state).is_pending) {
            self.settle(context)?;
        }
        operands.try_for_each(expect_sound)
    }

    /// Runs a job, and reads the report after each dispatch.
    fn run(
        &mut self,
        context: &Context,
        job: &Job,
        out: Option<&Pieces>,
        finish: Finish<'_>,
    ) -> Result<()> {
        self.settle(context)?;
        // Up to `crowded` so many elements are left to the CPU that a report allows only short steps.
        let (mut start, mut crowded, mut step) = (0, 0, 0);
        while start < job.len() {
            let (limit, tag) = (
                if start < crowded { job.len().min(start + step) } else { job.len() },
                self.next_tag(),
            );
            let (end, groups) = job.dispatch(context, start..limit, out, tag)?;
            let Report { marks, count, records } = self.read(context)?;
            if let Some(records) = records {
                finish(groups, marks, &left_by(&records, (tag, start)))?;
                start = end;
            } else {
                (step, crowded) =
                    (((end - start) / count / 2).max(1) * context.capacity, crowded.max(end));
            }
        }
        Ok(())
    }

    fn write(&mut self, context: &Context, job: &Job, out: &Pieces, repair: &Repair) -> Result<()> {
        self.run(context, job, Some(out), &mut |_, _, left| patch(context, out, repair, left))
    }
}

/// Writes the repairs of one dispatch.
fn patch(context: &Context, out: &Pieces, repair: &Repair, left: &Left) -> Result<()> {
    let Some(&(first, _)) = left.first() else { return Ok(()) };
    context.counts.repaired.fetch_add(left.len() as u64, Relaxed);
    let places = left.iter().map(|own| (own.0 % context.piece) as u32);
    let pairs: Vec<_> = places.zip((repair.fix)(context, left)?).map(<[u32; 2]>::from).collect();
    context.write(&context.spare, pairs.as_flattened())?;
    let (mut bindings, groups) = ([None; OPERANDS + 1], pairs.len().div_ceil(16 * context.threads));
    (bindings[0], bindings[OPERANDS]) =
        (Some(&context.spare), Some(&out.pieces[first / context.piece]));
    context.dispatch(
        Kernel::of(Task::Patch),
        Default::default(),
        &mut context.call(pairs.len(), 0),
        bindings,
        groups,
    )
}

impl Gpu {
    pub(super) fn new(context: Context) -> Self {
        Self { context, calls: Mutex::default() }
    }

    /// Queues a job that fills `out`. A kernel that leaves nothing in doubt needs no `repair`.
    pub(super) fn enqueue(
        &self,
        job: Job,
        out: &Arc<Pieces>,
        repair: Option<Repair>,
    ) -> Result<()> {
        let mut queue = locked(&self.calls);
        queue.calls.retain(|call| call.out.strong_count() > 0);
        if queue.calls.len() >= MAX_QUEUED {
            queue.settle(self)?;
        }
        queue.prepare(self, &job)?;
        // The user may read the result, or change an operand, before a repair.
        let all = job.operands.iter().flatten().map(|operand| &operand.pieces).chain([out]);
        if all.into_iter().any(|pieces| locked(&pieces.state).is_exposed) {
            let repair = repair
                .unwrap_or_else(|| Repair::each("", |_, _| unreachable!("nothing is in doubt")));
            return queue.write(self, &job, out, &repair).and_then(|()| self.wait());
        }
        let (mut start, mut dispatches) = (0, Vec::new());
        while start < job.len() {
            let tag = if repair.is_some() { queue.next_tag() } else { 0 };
            dispatches.push((tag, start));
            start = job.dispatch(self, start..job.len(), Some(out), tag)?.0;
        }
        if let Some(repair) = repair.filter(|_| start > 0) {
            locked(&out.state).is_pending = true;
            queue.calls.push(Queued { job, out: Arc::downgrade(out), repair, dispatches });
        }
        Ok(())
    }

    /// Fills `out` before it returns, for a job whose repair may well fail.
    pub(super) fn complete(&self, job: &Job, out: &Pieces, repair: &Repair) -> Result<()> {
        let mut queue = locked(&self.calls);
        queue.prepare(self, job)?;
        queue.write(self, job, out, repair)
    }

    pub(super) fn finish(&self, pieces: &Pieces) -> Result<()> {
        if locked(&pieces.state).is_pending {
            locked(&self.calls).settle(self)?;
        }
        expect_sound(pieces)
    }

    pub(super) fn wait_for_all(&self) -> Result<()> {
        let mut queue = locked(&self.calls);
        let (was_unread, before) = (queue.is_unread, self.counts.dispatches.load(Relaxed));
        queue.settle(self)?;
        if was_unread && self.counts.dispatches.load(Relaxed) == before {
            Ok(())
        } else {
            self.wait()
        }
    }

    /// Finishes the calls that write or read some memory, before the user has it.
    pub(super) fn expose(&self, pieces: &Pieces) -> Result<()> {
        self.wait_for_all()?;
        let mut state = locked(&pieces.state);
        (state.is_exposed, state.only) = (true, None);
        state.fault.clone().map_or(Ok(()), Err)
    }

    /// Drops what is known of memory that is about to be overwritten, and any repair that it awaits.
    pub(super) fn forget(&self, pieces: &Arc<Pieces>) {
        locked(&self.calls).calls.retain(|call| call.out.as_ptr() != Arc::as_ptr(pieces));
        let mut state = locked(&pieces.state);
        (state.is_pending, state.fault, state.only) = (false, None, None);
    }

    fn reduce(&self, job: &Job, finish: Finish<'_>) -> Result<()> {
        let mut queue = locked(&self.calls);
        queue.prepare(self, job)?;
        queue.run(self, job, None, finish)
    }

    /// Adds up each of a job's results: a workgroup's in f32, and those sums in f64.
    pub(super) fn sums(&self, job: &Job, repair: &dyn Fn(Inputs) -> Vec<f64>) -> Result<Vec<f64>> {
        let mut totals = vec![0.0; job.task.results()];
        self.reduce(job, &mut |groups, [marks, _], left| {
            let (count, mut partial) = (totals.len(), vec![0.0f32; groups * totals.len()]);
            self.read(&self.spare, 0, bytemuck::cast_slice_mut(&mut partial))?;
            self.counts.repaired.fetch_add(left.len() as u64, Relaxed);
            for (k, total) in totals.iter_mut().enumerate() {
                let special = [f64::NEG_INFINITY, f64::NAN, f64::INFINITY].into_iter().enumerate();
                let marked =
                    special.filter(|(bit, _)| marks >> (3 * k + bit) & 1 == 1).map(|pair| pair.1);
                *total += marked
                    .chain(partial[k..].iter().step_by(count).map(|&sum| sum.into()))
                    .sum::<f64>();
            }
            for &(_, inputs) in left {
                totals.iter_mut().zip(repair(inputs)).for_each(|(total, term)| *total += term);
            }
            Ok(())
        })?;
        Ok(totals)
    }

    /// The extent of some f32.
    pub(super) fn extent(&self, operand: Operand) -> Result<Extent> {
        let (job, mut keys) = (Job::new(Task::Extent, &operand.shape), None);
        self.reduce(&job.with(0, Some(operand)), &mut |_, [low, high], _| {
            keys = Some(keys.map_or([low, high], |[a, b]: [u32; 2]| [a.max(low), b.max(high)]));
            Ok(())
        })?;
        let float =
            |key: u32| f64::from(f32::from_bits(if key >> 31 == 1 { key ^ 1 << 31 } else { !key }));
        Ok(keys.map_or(Extent::EMPTY, |[low, high]| Extent { low: float(!low), high: float(high) }))
    }
}
