//! Walking broadcast tensors a block at a time, as columns of f32 or f64.

use std::ops::Range;

use smallvec::SmallVec;

use super::TensorRef;
use super::gather::{Axes, axes, gather};
use super::shape::{Shape, broadcasts_to, unravel};
use crate::dtype::Scalar;
use crate::dtype::erased::{Elements, Layout, each};
use crate::error::{Result, error};
use crate::simd::{BLOCK, Column, Native, find_nans};

/// Room for the operands of a call without an allocation.
pub(crate) type Few<T> = SmallVec<[T; 10]>;

/// Tensors broadcast to one shape.
pub(crate) struct Walker<'a> {
    inputs: &'a [&'a TensorRef<'a>],
    shape: Shape,
    len: usize,
    /// Blocks end where the position plus this is a multiple of the block size.
    pub phase: usize,
}

/// Up to [`BLOCK`] neighbouring positions.
pub(crate) struct Block<'a, T> {
    pub start: usize,
    pub len: usize,
    /// One column for each tensor.
    pub inputs: &'a [&'a [T]],
    /// Scratch columns, which keep their values from one block to the next.
    pub spare: &'a mut [Column<T>],
}

/// Lends `count` columns of this thread's scratch space, which is allocated once.
pub(crate) fn with_columns<T: Native, R>(
    count: usize,
    body: impl FnOnce(&mut [Column<T>]) -> R,
) -> R {
    let mut columns = T::with_pool(Vec::pop).flatten().unwrap_or_default();
    if columns.len() < count {
        columns.resize(count, Column::new());
    }
    let result = body(&mut columns[..count]);
    T::with_pool(|pool| pool.push(columns));
    result
}

/// Has `redo` compute the NaNs of a block again, from their rows of `columns`, packed side by side.
pub(crate) fn redo_nans<T: Native, U: Native>(
    columns: &[&[T]],
    out: &mut [T],
    redo: &Kernel<'_, U>,
) {
    let mut pending = [0; BLOCK];
    let count = find_nans(out, &mut pending);
    if count == 0 {
        return;
    }
    with_columns::<U, _>(columns.len() + 1, |scratch| {
        let (rows, (packed, results)) = (&pending[..count], scratch.split_at_mut(columns.len()));
        for (packed, column) in packed.iter_mut().zip(columns) {
            packed
                .0
                .iter_mut()
                .zip(rows)
                .for_each(|(slot, &i)| *slot = U::load(column[usize::from(i)]));
        }
        let inputs: Few<_> = packed.iter().map(|column| &column.0[..count]).collect();
        redo(&inputs, &mut results[0].0[..count]);
        rows.iter()
            .zip(&results[0].0)
            .for_each(|(&i, result)| out[usize::from(i)] = T::from_f64(result.to_f64()));
    });
}

/// Maps columns to one.
pub(crate) type Kernel<'a, T> = dyn Fn(&[&[T]], &mut [T]) + Sync + 'a;

impl<'a> Walker<'a> {
    pub(crate) fn new(inputs: &'a [&'a TensorRef<'a>], shape: &[usize]) -> Result<Self> {
        for own in inputs.iter().map(|input| input.shape()) {
            if !broadcasts_to(own, shape) {
                return Err(error!(Shape, "shape {own:?} does not broadcast to {shape:?}"));
            }
        }
        Ok(Self { inputs, shape: Shape::from_slice(shape), len: shape.iter().product(), phase: 0 })
    }

    /// The exact element of one tensor at a position.
    pub(crate) fn at(&self, input: usize, position: usize) -> Scalar {
        match self.inputs[input] {
            tensor if tensor.len() == self.len => tensor.at(position),
            tensor if tensor.len() == 1 => tensor.at(0),
            tensor => tensor.broadcast_at(&unravel(position, &self.shape)),
        }
    }

    /// Calls `body` for each block of `range`, with `spare` scratch columns.
    pub(crate) fn blocks<T: Native>(
        &self,
        range: Range<usize>,
        spare: usize,
        body: &mut dyn FnMut(Block<'_, T>) -> Result<()>,
    ) -> Result<()> {
        if range.is_empty() {
            return Ok(());
        }
        with_columns(self.inputs.len() + spare, |columns| {
            let (buffers, spare) = columns.split_at_mut(self.inputs.len());
            let mut readers = Few::new();
            for (tensor, buffer) in self.inputs.iter().zip(&mut *buffers) {
                readers.push(self.reader(tensor, &mut buffer.0[..range.len().min(BLOCK)]));
            }
            let mut start = range.start;
            while start < range.end {
                super::interrupt::check()?;
                let len = (BLOCK - (start + self.phase) % BLOCK).min(range.end - start);
                let mut inputs = Few::new();
                for (reader, buffer) in readers.iter().zip(&mut *buffers) {
                    let buffer = &mut buffer.0[..len];
                    inputs.push(match reader {
                        Reader::Direct(data) => &data[start..start + len],
                        Reader::Filled => &*buffer,
                        Reader::Gather(elements, axes) => {
                            each!(Elements, elements, layout => gather(layout, axes, &self.shape, start, buffer));
                            &*buffer
                        }
                    });
                }
                body(Block { start, len, inputs: &inputs, spare })?;
                start += len;
            }
            Ok(())
        })
    }

    fn reader<T: Native>(&self, tensor: &'a TensorRef<'a>, buffer: &mut [T]) -> Reader<'a, T> {
        match (T::layout(&tensor.elements), &tensor.elements) {
            (Some(Layout::Flat(data)), _) if data.len() == self.len => Reader::Direct(data),
            (Some(Layout::Flat([value])), _) => {
                buffer.fill(*value);
                Reader::Filled
            }
            (_, elements) if tensor.len() == 1 => {
                each!(Elements, elements, layout => gather(layout, &[(1, 0)], tensor.shape(), 0, &mut buffer[..1]));
                buffer.fill(buffer[0]);
                Reader::Filled
            }
            (_, elements) => Reader::Gather(elements, axes(tensor.shape(), &self.shape)),
        }
    }
}

enum Reader<'a, T> {
    /// Already a column.
    Direct(&'a [T]),
    /// One value, written across its buffer once.
    Filled,
    Gather(&'a Elements<'a>, Axes),
}
