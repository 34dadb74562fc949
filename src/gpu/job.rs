//! A kernel with its operands, over a shape, in dispatches that fit the limits.

use std::ops::Range;
use std::sync::Arc;

use super::context::{Context, WALKS};
use super::kernel::{Access, Kernel, OPERANDS, Task, operand_of};
use super::pieces::Pieces;
use crate::drivers::elementwise::table::Numbers;
use crate::error::Result;
use crate::random::{Source, shader::address_of};
use crate::tape::shader::SHARED;
use crate::tensor::runs::Walk;
use crate::tensor::shape::Shape;

/// The bits of an element's operands.
pub(super) type Inputs = [u32; OPERANDS];

#[derive(Clone)]
pub(super) struct Operand {
    pub pieces: Arc<Pieces>,
    /// That of its elements, or of its rows.
    pub shape: Shape,
    has_rows: bool,
}

impl Operand {
    pub(super) fn of_elements(pieces: &Arc<Pieces>, shape: &[usize]) -> Self {
        Self { pieces: pieces.clone(), shape: shape.into(), has_rows: false }
    }

    pub(super) fn of_rows(pieces: &Arc<Pieces>, shape: &[usize]) -> Self {
        Self { has_rows: true, ..Self::of_elements(pieces, shape) }
    }
}

/// Where a job's parameters are.
#[derive(Clone, Copy, Default)]
pub(super) struct Params {
    /// Those that are the same for every element, and last the side of a tail.
    pub shared: [f32; SHARED],
    /// A bit for each that has an operand.
    pub varying: u8,
}

impl Params {
    pub(super) fn at(self, inputs: Inputs) -> Numbers {
        let own =
            |i| operand_of(self.varying, i).map_or(self.shared[i], |at| f32::from_bits(inputs[at]));
        std::array::from_fn(|i| own(i).into())
    }
}

pub(super) struct Job {
    pub task: Task,
    pub shape: Shape,
    pub operands: [Option<Operand>; OPERANDS],
    pub params: Params,
    /// The shaders' `width` and `extra`.
    pub layout: (usize, i32),
    pub source: Option<Source>,
    /// Whether the value, or the draw, is an i32.
    pub is_integer: bool,
    pub has_infinities: bool,
}

impl Job {
    pub(super) fn new(task: Task, shape: &[usize]) -> Self {
        let (operands, params, layout, source, is_integer, has_infinities) = Default::default();
        Self {
            task,
            shape: shape.into(),
            operands,
            params,
            layout,
            source,
            is_integer,
            has_infinities,
        }
    }

    /// A job of `rows.wgsl`.
    pub(super) fn of_rows(name: &'static str, shape: &[usize], layout: (usize, i32)) -> Self {
        Self { layout, ..Self::new(Task::Rows(name), shape) }
    }

    pub(super) fn with(mut self, place: usize, operand: Option<Operand>) -> Self {
        self.operands[place] = operand;
        self
    }

    pub(super) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn kernel(&self) -> Kernel {
        let operands = self.operands.each_ref().map(|operand| match operand {
            None => Access::Absent,
            Some(own) if own.has_rows => Access::Rows,
            Some(own) if own.shape.iter().product::<usize>() == self.len() => Access::Contiguous,
            Some(_) => Access::Strided,
        });
        let Self { task, is_integer, has_infinities, .. } = *self;
        Kernel { task, operands, varying: self.params.varying, is_integer, has_infinities }
    }

    /// Queues as many of these positions as one dispatch takes. Gives where they end, and the workgroups.
    pub(super) fn dispatch(
        &self,
        context: &Context,
        Range { start, end }: Range<usize>,
        out: Option<&Pieces>,
        tag: u32,
    ) -> Result<(usize, usize)> {
        let walks = self
            .operands
            .each_ref()
            .map(|own| own.as_ref().map(|own| Walk::new(&own.shape, &self.shape, own.pieces.rows)));
        let (key, offset) = self.source.map_or(([0; 8], 0), address_of);
        let (position, group) = (offset + start, self.task.per_thread() * context.threads);
        let skipped = if self.source.is_some() { position % 256 } else { 0 };
        let room = (group * context.groups - skipped).min(context.piece - start % context.piece);
        let end =
            walks.iter().flatten().fold(end.min(start + room), |end, walk| walk.reach(start, end));
        let (mut call, mut bindings) =
            (context.call(end - start, start % context.piece), [None; OPERANDS + 1]);
        call[..8].copy_from_slice(&key);
        call[8..10].copy_from_slice(&[position as u32, (position as u64 >> 32) as u32]);
        call[13..16].copy_from_slice(&[tag, self.layout.0 as u32, self.layout.1.cast_unsigned()]);
        for (i, words) in call[WALKS..].chunks_mut(128).enumerate() {
            let operand = self.operands[i].as_ref().zip(walks[i].as_ref());
            bindings[i] =
                operand.map(|(own, walk)| &own.pieces.pieces[walk.describe(start, words)]);
        }
        bindings[OPERANDS] =
            Some(out.map_or(&context.spare, |out| &out.pieces[start / context.piece]));
        let groups = (skipped + end - start).div_ceil(group);
        context
            .dispatch(self.kernel(), self.params.shared, &mut call, bindings, groups)
            .map(|()| (end, groups))
    }
}
