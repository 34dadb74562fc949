//! Shapes and NumPy's broadcasting rules.

use ndarray::{Dim, Dimension};
use smallvec::SmallVec;

use crate::error::{Result, error};

pub(crate) type Shape = SmallVec<[usize; 4]>;

const MAX_RANK: usize = 32;

/// A shape as people write one: `5`, `[2, 3]`, `(2, 3)`, `()`, a slice, a `Vec` or ndarray's `Dim`.
pub trait AsShape {
    /// Calls `body` with the length of each axis.
    fn with_dims<R>(&self, body: impl FnOnce(&[usize]) -> R) -> R;
}

macro_rules! shapes {
    ($([$($generics:tt)*] $rust:ty, $shape:pat => $dims:expr;)*) => {$(
        impl<$($generics)*> AsShape for $rust {
            fn with_dims<R>(&self, body: impl FnOnce(&[usize]) -> R) -> R {
                let $shape = self;
                body($dims)
            }
        }
    )*};
}

shapes! {
    [] usize, a => &[*a];
    [] (), () => &[];
    [] (usize,), (a,) => &[*a];
    [] (usize, usize), (a, b) => &[*a, *b];
    [] (usize, usize, usize), (a, b, c) => &[*a, *b, *c];
    [] (usize, usize, usize, usize), (a, b, c, d) => &[*a, *b, *c, *d];
    [] [usize], dims => dims;
    [] Vec<usize>, dims => dims;
    [const N: usize] [usize; N], dims => dims;
}

impl<I> AsShape for Dim<I>
where
    Self: Dimension,
{
    fn with_dims<R>(&self, body: impl FnOnce(&[usize]) -> R) -> R {
        body(self.as_array_view().to_slice().unwrap_or_default())
    }
}

impl<S: AsShape + ?Sized> AsShape for &S {
    fn with_dims<R>(&self, body: impl FnOnce(&[usize]) -> R) -> R {
        (**self).with_dims(body)
    }
}

/// The number of elements, if a tensor can have this shape.
pub(crate) fn element_count(shape: &[usize]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        return Err(error!(Shape, "rank {} is above the limit of {MAX_RANK}", shape.len()));
    }
    // ndarray bounds the product of the other axes even when one is empty.
    match shape.iter().try_fold(1usize, |count, &len| count.checked_mul(len.max(1))) {
        Some(count) if count <= isize::MAX as usize => {
            Ok(if shape.contains(&0) { 0 } else { count })
        }
        _ => Err(error!(Shape, "shape {shape:?} has too many elements")),
    }
}

/// The shape that two shapes broadcast to.
pub(crate) fn broadcast(a: &[usize], b: &[usize]) -> Result<Shape> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Shape::from_slice(long);
    for (len, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *len == 1 {
            *len = other;
        } else if other != 1 && other != *len {
            return Err(error!(Shape, "shapes {a:?} and {b:?} do not broadcast"));
        }
    }
    element_count(&shape)?;
    Ok(shape)
}

/// Whether broadcasting can stretch `own` to `target`, which stays as it is.
pub(crate) fn broadcasts_to(own: &[usize], target: &[usize]) -> bool {
    let mut pairs = own.iter().rev().zip(target.iter().rev());
    own.len() <= target.len() && pairs.all(|(own, len)| own == len || *own == 1)
}

pub(crate) fn broadcast_all<'a>(shapes: impl IntoIterator<Item = &'a [usize]>) -> Result<Shape> {
    shapes.into_iter().try_fold(Shape::new(), |shape, next| broadcast(&shape, next))
}

/// The index of the element at a row-major position.
pub(crate) fn unravel(mut position: usize, shape: &[usize]) -> Shape {
    let mut index = Shape::from_slice(shape);
    for slot in index.iter_mut().rev() {
        (position, *slot) = (position / *slot, position % *slot);
    }
    index
}

/// The index in a tensor of `shape` that broadcasting sends to `index`.
pub(crate) fn project(index: &[usize], shape: &[usize]) -> Shape {
    let own = index[index.len() - shape.len()..].iter().zip(shape);
    own.map(|(&i, &len)| if len == 1 { 0 } else { i }).collect()
}

/// The row-major position of that element.
pub(crate) fn position(index: &[usize], shape: &[usize]) -> usize {
    let own = index[index.len() - shape.len()..].iter().zip(shape);
    own.fold(0, |position, (&i, &len)| if len == 1 { position } else { position * len + i })
}

pub(crate) fn join(first: &[usize], second: &[usize]) -> Shape {
    first.iter().chain(second).copied().collect()
}

/// The axes before the last `rank`, and those.
pub(crate) fn split_event(shape: &[usize], rank: usize) -> Result<(&[usize], &[usize])> {
    let lead = shape.len().checked_sub(rank);
    lead.map(|lead| shape.split_at(lead)).ok_or_else(|| {
        error!(Shape, "expected a rank of {rank} or more, but the shape is {shape:?}")
    })
}

/// `name[1, 0]`, or just the name for a scalar.
pub(crate) fn indexed(name: &str, index: &[usize]) -> String {
    if index.is_empty() { name.to_owned() } else { format!("{name}{index:?}") }
}
