//! Borrowed tensors, and the types that can be given as one.

use std::{fmt, sync::Arc};

use ndarray::{ArrayBase, ArrayD, ArrayRef, ArrayViewD, Data, Dimension};

use super::shape::{Shape, position, unravel};

use crate::dtype::erased::{Elements, Layout, each};
use crate::dtype::{DType, Element, HasDType, Scalar};
use crate::error::Result;

/// A borrowed tensor of any real dtype and any layout. [`AsTensor::as_tensor`] makes one.
#[derive(Clone)]
pub struct TensorRef<'a> {
    pub(super) elements: Elements<'a>,
    shape: Shape,
    /// The narrowest dtype that the values have been through, which bounds their accuracy.
    pub(crate) origin: DType,
}

impl<'a> TensorRef<'a> {
    /// Row-major `data`, as long as `shape` says.
    #[inline]
    pub(crate) fn flat<T: Element>(data: &'a [T], shape: &[usize]) -> Self {
        Self {
            elements: T::erase(Layout::Flat(data)),
            shape: Shape::from_slice(shape),
            origin: T::DTYPE,
        }
    }

    pub(crate) fn of_array<T: Element, D: Dimension>(array: &'a ArrayRef<T, D>) -> Self {
        match array.as_slice() {
            Some(data) => Self::flat(data, array.shape()),
            None => Self {
                elements: T::erase(Layout::Strided(Box::new(array.view().into_dyn()))),
                shape: Shape::from_slice(array.shape()),
                origin: T::DTYPE,
            },
        }
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The dtype of the elements.
    pub fn dtype(&self) -> DType {
        fn of<T: HasDType>(_: &Layout<'_, T>) -> DType {
            T::DTYPE
        }
        each!(Elements, &self.elements, layout => of(layout))
    }

    /// The elements as an ndarray view, if they are of type `T`.
    pub fn view<T: Element>(&self) -> Option<ArrayViewD<'a, T>> {
        match T::layout(&self.elements)? {
            Layout::Flat(data) => ArrayViewD::from_shape(self.shape(), data).ok(),
            Layout::Strided(view) => Some((**view).clone()),
        }
    }

    /// The elements, if they are of type `T` and in row-major order.
    #[inline]
    pub(crate) fn as_flat<T: Element>(&self) -> Option<&'a [T]> {
        if let Layout::Flat(data) = T::layout(&self.elements)? { Some(data) } else { None }
    }

    /// The element at a row-major position.
    pub(crate) fn at(&self, position: usize) -> Scalar {
        each!(Elements, &self.elements, layout => match layout {
            Layout::Flat(data) => data[position].to_scalar(),
            Layout::Strided(view) => view[&unravel(position, &self.shape)[..]].to_scalar(),
        })
    }

    /// The element that broadcasting sends to `index`.
    pub(crate) fn broadcast_at(&self, index: &[usize]) -> Scalar {
        self.at(position(index, &self.shape))
    }

    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 8;
        let text = |i| match (self.printable(self.at(i)), f.precision()) {
            (value @ Scalar::Float(_), Some(digits)) => format!("{value:.digits$}"),
            (value, _) => value.to_string(),
        };
        let first: Vec<_> = (0..self.len().min(SHOWN)).map(text).collect();
        let rest = if self.len() > SHOWN { ", ..." } else { "" };
        if self.shape.is_empty() {
            f.write_str(&first[0])
        } else {
            write!(f, "[{}{rest}]", first.join(", "))
        }
    }

    /// An element as its own dtype prints it: 0.1 in f32 is not "0.10000000149011612".
    pub(crate) fn printable(&self, value: Scalar) -> Scalar {
        match value {
            Scalar::Float(float) if self.dtype() != DType::F64 => {
                Scalar::Float((float as f32).to_string().parse().unwrap_or(float))
            }
            _ => value,
        }
    }
}

/// A number, or the first few elements in row-major order, after the shape if that has several axes.
impl fmt::Display for TensorRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.shape.len() > 1 {
            write!(f, "{:?} ", self.shape())?;
        }
        self.show(f)
    }
}

impl fmt::Debug for TensorRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shape() {
            [] => write!(f, "{} ", self.dtype())?,
            shape => write!(f, "{}{shape:?} ", self.dtype())?,
        }
        self.show(f)
    }
}

/// A tensor of `T`: a number, an array or nested array (up to four deep), a slice, a `Vec`, or an
/// ndarray array or view of any layout, by value or by reference.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tensor of `{T}`",
    note = "pass a number, an array, a slice, a `Vec`, or an ndarray array or view",
    note = "a `Vec` of `Vec`s may be ragged: use a `Vec` of arrays, or an ndarray array",
    note = "all float parameters of a distribution have the same type"
)]
pub trait AsTensor<T: Element> {
    /// Borrows the elements.
    fn as_tensor(&self) -> TensorRef<'_>;

    /// Takes the elements: an owned array or `Vec` moves, anything else is copied.
    fn into_array(self) -> Result<ArrayD<T>>
    where
        Self: Sized,
    {
        self.as_tensor().to_array()
    }

    /// Its element, if its type is a plain number.
    #[doc(hidden)]
    #[inline]
    fn as_number(&self) -> Option<T> {
        None
    }
}

// One blanket impl, so that the type of a literal is inferred from its use.
impl<T: Element> AsTensor<T> for T {
    #[inline]
    fn as_tensor(&self) -> TensorRef<'_> {
        TensorRef::flat(std::slice::from_ref(self), &[])
    }

    #[inline]
    fn into_array(self) -> Result<ArrayD<T>> {
        Ok(ndarray::arr0(self).into_dyn())
    }

    #[inline]
    fn as_number(&self) -> Option<T> {
        Some(*self)
    }
}

impl<T: Element> AsTensor<T> for Vec<T> {
    fn as_tensor(&self) -> TensorRef<'_> {
        TensorRef::flat(self, &[self.len()])
    }

    fn into_array(self) -> Result<ArrayD<T>> {
        Ok(ndarray::Array1::from_vec(self).into_dyn())
    }
}

impl<T: Element, S: Data<Elem = T>, D: Dimension> AsTensor<T> for ArrayBase<S, D> {
    fn as_tensor(&self) -> TensorRef<'_> {
        TensorRef::of_array(self)
    }

    fn into_array(self) -> Result<ArrayD<T>> {
        match self.try_into_owned_nocopy() {
            Ok(owned) => Ok(owned.into_dyn()),
            Err(borrowed) => borrowed.as_tensor().to_array(),
        }
    }
}

// A blanket impl for references would overlap the one for numbers.
macro_rules! tensors {
    ($([$($generics:tt)*] $($rust:ty)|+, $x:ident => $tensor:expr;)*) => {$(
        tensors!(@ [$($generics)*] $x => $tensor; $($rust),+);
    )*};
    (@ $generics:tt $x:ident => $tensor:expr; $($rust:ty),+) => {$(
        tensors!(@@ $generics $x => $tensor; $rust);
    )+};
    (@@ [$($generics:tt)*] $x:ident => $tensor:expr; $rust:ty) => {
        impl<T: Element, $($generics)*> AsTensor<T> for $rust {
            #[inline]
            fn as_tensor(&self) -> TensorRef<'_> {
                let $x = self;
                $tensor
            }
        }
    };
}

tensors! {
    [] &T, x => TensorRef::flat(std::slice::from_ref(*x), &[]);
    [] [T] | &[T] | &&[T] | &mut [T] | &Vec<T> | &&Vec<T> | &mut Vec<T>, x => TensorRef::flat(x, &[x.len()]);
    [] Box<[T]> | &Box<[T]> | Arc<[T]> | &Arc<[T]>, x => TensorRef::flat(x, &[x.len()]);
    [const A: usize] [T; A] | &[T; A] | &mut [T; A], x => TensorRef::flat(&x[..], &[A]);
    [const B: usize] &[[T; B]] | Vec<[T; B]> | &Vec<[T; B]>,
        x => TensorRef::flat(x.as_flattened(), &[x.len(), B]);
    [const A: usize, const B: usize] [[T; B]; A] | &[[T; B]; A],
        x => TensorRef::flat(x.as_flattened(), &[A, B]);
    [const A: usize, const B: usize, const C: usize] [[[T; C]; B]; A] | &[[[T; C]; B]; A],
        x => TensorRef::flat(x.as_flattened().as_flattened(), &[A, B, C]);
    [const A: usize, const B: usize, const C: usize, const D: usize]
        [[[[T; D]; C]; B]; A] | &[[[[T; D]; C]; B]; A],
        x => TensorRef::flat(x.as_flattened().as_flattened().as_flattened(), &[A, B, C, D]);
    [S: Data<Elem = T>, D: Dimension] &ArrayBase<S, D> | &&ArrayBase<S, D> | &mut ArrayBase<S, D>,
        x => TensorRef::of_array(x);
    [D: Dimension] &ArrayRef<T, D>, x => TensorRef::of_array(x);
}
