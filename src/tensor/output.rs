//! Tensors to be written, and the types that can be given as one.

use std::borrow::Cow;

use super::convert;
use ndarray::{ArrayBase, ArrayD, ArrayRef, DataMut, Dimension};

use super::parallel::{self, TASK};
use super::shape::{Shape, element_count};
use super::walk::Walker;
use super::{Part, TensorRef};
use crate::dtype::erased::{ElementsMut, Erase, each};
use crate::dtype::{DType, Element};
use crate::error::{Result, error};
use crate::simd::Native;

/// A tensor to be written, of any real dtype and any layout.
pub struct TensorMut<'a> {
    target: Target<'a>,
    shape: Shape,
    dtype: DType,
    /// A slice has no shape of its own, and takes any of the right size.
    shapeless: bool,
    counts: bool,
}

enum Target<'a> {
    Flat(ElementsMut<'a>),
    Strided(Box<dyn Staging + 'a>),
}

/// Writes to a layout that is not row-major through a row-major buffer, a piece at a time.
trait Staging {
    fn buffer(&mut self, len: usize) -> ElementsMut<'_>;
    fn flush(&mut self);
}

impl<'a, T: Element, I: Iterator<Item = &'a mut T>> Staging for (Vec<T>, I) {
    fn buffer(&mut self, len: usize) -> ElementsMut<'_> {
        self.0.resize(len, T::default());
        T::erase_mut(&mut self.0)
    }

    fn flush(&mut self) {
        self.0.iter().zip(&mut self.1).for_each(|(value, slot)| *slot = *value);
    }
}

impl<'a> TensorMut<'a> {
    /// Row-major `data`, as long as `shape` says.
    #[inline]
    pub(crate) fn flat<T: Element>(data: &'a mut [T], shape: &[usize]) -> Self {
        Self::new(Target::Flat(T::erase_mut(data)), Shape::from_slice(shape), T::DTYPE)
    }

    #[inline]
    fn new(target: Target<'a>, shape: Shape, dtype: DType) -> Self {
        Self { target, shape, dtype, shapeless: false, counts: false }
    }

    fn of_slice<T: Element>(data: &'a mut [T]) -> Self {
        let len = data.len();
        Self { shapeless: true, ..Self::flat(data, &[len]) }
    }

    fn of_array<T: Element, D: Dimension + 'a>(array: &'a mut ArrayRef<T, D>) -> Self {
        let shape = Shape::from_slice(array.shape());
        let target = match array.is_standard_layout() {
            true => Target::Flat(T::erase_mut(array.as_slice_mut().unwrap_or_default())),
            false => Target::Strided(Box::new((Vec::new(), array.iter_mut()))),
        };
        Self::new(target, shape, T::DTYPE)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The dtype of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether the values to come are counts, which the dtype must hold, or reals, which round.
    pub(crate) fn holding_counts(self, counts: bool) -> Self {
        Self { counts, ..self }
    }

    /// Checks that this can take a result of `shape`.
    pub(crate) fn expect_shape(mut self, shape: &[usize]) -> Result<Self> {
        self.take_shape(shape).map(|()| self)
    }

    /// Checks in place that this can take a result of `shape`.
    #[inline]
    pub(crate) fn take_shape(&mut self, shape: &[usize]) -> Result<()> {
        if self.shape() == shape {
            return Ok(());
        } else if !self.shapeless || self.len() != element_count(shape)? {
            return Err(error!(
                Shape,
                "the result has shape {shape:?}, but the output {:?}",
                self.shape()
            ));
        }
        self.shape = Shape::from_slice(shape);
        Ok(())
    }

    /// The elements, if they are of type `T`, in row-major order, and take a result of `shape`.
    #[inline]
    pub(crate) fn as_flat_of<T: Element>(&mut self, shape: &[usize]) -> Option<&mut [T]> {
        let fits = if self.shapeless {
            self.len() == shape.iter().product::<usize>()
        } else {
            self.shape.iter().eq(shape)
        };
        let Target::Flat(elements) = &mut self.target else { return None };
        T::slice_mut(elements).filter(|_| fits)
    }

    /// Checks that this can take a number of items of shape `item`, along its leading axes.
    pub(crate) fn expect_items(self, item: &[usize]) -> Result<Self> {
        let mut shape = match self.shapeless {
            true => Shape::from_slice(&[self.len() / element_count(item)?.max(1)]),
            false => Shape::from_slice(&self.shape[..self.shape.len().saturating_sub(item.len())]),
        };
        shape.extend_from_slice(item);
        element_count(&shape)?;
        self.expect_shape(&shape)
    }

    /// Writes `formula` of the elements of `inputs`, which broadcast to this tensor's shape.
    /// Large tensors use several threads.
    pub fn map<const N: usize>(
        self,
        inputs: [&TensorRef<'_>; N],
        formula: impl Fn([f64; N]) -> f64 + Sync,
    ) -> Result<()> {
        self.map_blocks(&inputs, 16, &|_, columns, results| {
            for (i, result) in results.iter_mut().enumerate() {
                *result = formula(std::array::from_fn(|j| columns[j][i]));
            }
            Ok(())
        })
    }

    /// Writes `kernel` of each block: its position, the inputs' columns, and room for its results.
    /// `cost` is the rough time for one element, in nanoseconds.
    pub(crate) fn map_blocks<T: Native>(
        self,
        inputs: &[&TensorRef<'_>],
        cost: usize,
        kernel: &BlockKernel<'_, T>,
    ) -> Result<()> {
        let (walker, counts) = (Walker::new(inputs, self.shape())?, self.counts);
        self.fill(cost, &|mut part| {
            walker.blocks::<T>(part.range(), 1, &mut |block| {
                if !counts && let Some(results) = part.direct(block.start, block.len) {
                    return kernel(block.start, block.inputs, results);
                }
                let results = &mut block.spare[0].0[..block.len];
                kernel(block.start, block.inputs, results)?;
                part.store(block.start, results)
            })
        })
    }

    /// The whole as one part, if it is row-major.
    pub(crate) fn as_part(&mut self) -> Option<Part<'_>> {
        let Target::Flat(elements) = &mut self.target else { return None };
        Some(Part::new(
            each!(ElementsMut, elements, slice => Erase::erase_mut(slice)),
            0,
            self.counts,
        ))
    }

    /// Has `job` write every part of this tensor, on several threads if that pays.
    pub(crate) fn fill(
        self,
        cost: usize,
        job: &(dyn Fn(Part<'_>) -> Result<()> + Sync),
    ) -> Result<()> {
        self.fill_rows(crate::simd::BLOCK, cost, job)
    }

    /// Fills the output in parts, where each part starts at a multiple of `grain`.
    pub(super) fn fill_rows(
        self,
        grain: usize,
        cost: usize,
        job: &(dyn Fn(Part<'_>) -> Result<()> + Sync),
    ) -> Result<()> {
        let (len, counts) = (self.len(), self.counts);
        match self.target {
            _ if len == 0 => Ok(()),
            Target::Flat(elements) => {
                parallel::split(Part::new(elements, 0, counts), grain, cost, job)
            }
            Target::Strided(mut staging) => {
                let piece = (TASK * parallel::threads(len, cost)).next_multiple_of(grain);
                (0..len).step_by(piece).try_for_each(|start| {
                    let buffer = staging.buffer(piece.min(len - start));
                    parallel::split(Part::new(buffer, start, counts), grain, cost, job)?;
                    staging.flush();
                    Ok(())
                })
            }
        }
    }
}

pub(crate) type BlockKernel<'a, T> = dyn Fn(usize, &[&[T]], &mut [T]) -> Result<()> + Sync + 'a;

impl std::fmt::Debug for TensorMut<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "TensorMut({}{:?})", self.dtype, self.shape())
    }
}

/// Where an `_into` method writes: an ndarray array or mutable view of the result's shape, in any
/// layout, or a slice, array or `Vec` of the result's length.
#[diagnostic::on_unimplemented(
    message = "a result of `{T}` cannot be written into `{Self}`",
    note = "pass `&mut` a slice, array, `Vec` or ndarray array of `{T}`"
)]
pub trait AsTensorMut<T: Element> {
    /// Borrows the elements for writing.
    fn as_tensor_mut(&mut self) -> TensorMut<'_>;
}

macro_rules! outputs {
    ($([$($generics:tt)*] $rust:ty => $make:path;)*) => {$(
        impl<T: Element, $($generics)*> AsTensorMut<T> for $rust {
            fn as_tensor_mut(&mut self) -> TensorMut<'_> {
                $make(self)
            }
        }
    )*};
}

outputs! {
    [] [T] => TensorMut::of_slice;
    [] Vec<T> => TensorMut::of_slice;
    [const N: usize] [T; N] => TensorMut::of_slice;
    [S: DataMut<Elem = T>, D: Dimension] ArrayBase<S, D> => TensorMut::of_array;
    [D: Dimension] ArrayRef<T, D> => TensorMut::of_array;
    [O: AsTensorMut<T> + ?Sized] &mut O => O::as_tensor_mut;
}

/// A new row-major array, filled by `write`. Lack of memory is an error.
pub(crate) fn allocate<T: Element>(
    shape: &[usize],
    write: impl FnOnce(&mut [T]) -> Result<()>,
) -> Result<ArrayD<T>> {
    let too_large =
        || error!(Shape, "cannot allocate a tensor of {} with shape {shape:?}", T::DTYPE);
    let mut data = bytemuck::try_zeroed_vec(element_count(shape)?).map_err(|()| too_large())?;
    write(&mut data)?;
    ArrayD::from_shape_vec(shape, data).map_err(|_| too_large())
}

/// A new array, filled by an operation that writes a tensor.
pub(crate) fn collect<T: Element>(
    shape: &[usize],
    write: impl FnOnce(TensorMut<'_>) -> Result<()>,
) -> Result<ArrayD<T>> {
    allocate(shape, |data| write(TensorMut::flat(data, shape)))
}

impl<'a> TensorRef<'a> {
    /// A copy as `T`. Floats round to nearest. A fraction or NaN as an integer, or a finite value
    /// beyond the range of `T`, is an error.
    pub fn to_array<T: Element>(&self) -> Result<ArrayD<T>> {
        allocate(self.shape(), |data| convert(self, T::erase_mut(data)))
    }

    /// The elements in row-major order as `T`, copied only if they must be.
    pub(crate) fn to_row_major<T: Element>(&self) -> Result<Cow<'a, [T]>> {
        match self.as_flat() {
            Some(data) => Ok(Cow::Borrowed(data)),
            None => Ok(Cow::Owned(self.to_array()?.into_raw_vec_and_offset().0)),
        }
    }
}
