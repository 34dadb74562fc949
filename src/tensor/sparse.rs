//! Dense tensors from lists of indices and values.

use ndarray::ArrayD;

use super::shape::{Shape, element_count};
use super::{AnyInput, AnyTensor, AsTensor, TensorRef, allocate};
use crate::dtype::erased::each;
use crate::dtype::{Element, Integer, Stored};
use crate::error::{Error, Result, error};

/// The tensor of shape `dense_shape` with `values` at `indices`, and zeros elsewhere.
///
/// `indices` has a row for each value, in any order; for a vector it may be a plain list. One
/// scalar value serves every index. An index that is out of range or repeated is an error.
///
/// ```
/// let dense = variate::sparse_to_dense([[0i16, 1], [1, 0]], [5.0, 7.0], [2, 2])?;
/// assert_eq!(dense, variate::ndarray::array![[0.0, 5.0], [7.0, 0.0]].into_dyn());
/// # Ok::<(), variate::Error>(())
/// ```
pub fn sparse_to_dense<I: Integer, T: Element>(
    indices: impl AsTensor<I>,
    values: impl AsTensor<T>,
    dense_shape: impl AsTensor<i64>,
) -> Result<ArrayD<T>> {
    let values = values.into_array()?;
    let (shape, positions) =
        locate(&indices.as_tensor(), values.shape(), &dense_shape.as_tensor())?;
    allocate(&shape, |dense| {
        scatter(&positions, &values, dense);
        Ok(())
    })
}

impl AnyTensor {
    /// [`sparse_to_dense`] for dtypes known at run time. The values may be of any dtype.
    pub fn from_sparse<I, D>(
        indices: impl AnyInput<I>,
        values: &AnyTensor,
        dense_shape: impl AnyInput<D>,
    ) -> Result<Self> {
        let (shape, positions) =
            locate(&indices.try_as_tensor()?, values.shape(), &dense_shape.try_as_tensor()?)?;
        values.scattered(&shape, &positions)
    }

    fn scattered(&self, shape: &[usize], positions: &[usize]) -> Result<Self> {
        fn write<T: Stored>(
            positions: &[usize],
            values: &ArrayD<T>,
            dense: &mut AnyTensor,
        ) -> Result<()> {
            scatter(positions, values, dense.view_mut()?.as_slice_mut().unwrap_or_default());
            Ok(())
        }
        let mut dense = Self::zeros(self.dtype(), shape)?;
        each!(Owned, &self.array, values => write(positions, values, &mut dense))?;
        Ok(dense)
    }
}

fn scatter<T: Clone>(positions: &[usize], values: &ArrayD<T>, dense: &mut [T]) {
    positions.iter().zip(values.iter().cycle()).for_each(|(&at, value)| dense[at] = value.clone());
}

/// The dense shape, and the row-major position of each index.
fn locate(
    indices: &TensorRef<'_>,
    values: &[usize],
    dense_shape: &TensorRef<'_>,
) -> Result<(Shape, Vec<usize>)> {
    let integer = |tensor: &TensorRef<'_>, i| tensor.at(i).to_integer().unwrap_or(-1);
    let (rank, dtypes) = (dense_shape.len(), (indices.dtype(), dense_shape.dtype()));
    let fail = |error: Error| Err(error.within("sparse_to_dense"));
    if !dtypes.0.is_integer() || !dtypes.1.is_integer() {
        return fail(error!(
            Dtype,
            "the indices and the dense shape must be integers, not {} and {}", dtypes.0, dtypes.1
        ));
    }
    let lengths = (0..rank.min(64)).map(|i| usize::try_from(integer(dense_shape, i)).ok());
    let (Some(shape), ..=1) = (lengths.collect::<Option<Shape>>(), dense_shape.shape().len())
    else {
        return fail(error!(
            Shape,
            "the dense shape must be a list of lengths, not {dense_shape:?}"
        ));
    };
    element_count(&shape)?;
    let count = match *indices.shape() {
        [count, width] if width == rank => count,
        [count] if rank == 1 || count == 0 => count,
        ref other => {
            return fail(error!(
                Shape,
                "indices into shape {shape:?} must have shape [n, {rank}], not {other:?}"
            ));
        }
    };
    if !values.is_empty() && values != [count] {
        return fail(error!(
            Shape,
            "{count} indices need values of shape [{count}], not {values:?}"
        ));
    }
    let index = |row: usize| (0..rank).map(move |axis| integer(indices, row * rank + axis));
    let (mut positions, mut rows) =
        (super::memory::try_reserved(count)?, std::collections::HashMap::new());
    rows.try_reserve(count)
        .map_err(|_| error!(Shape, "cannot allocate a table of {count} indices"))?;
    for row in 0..count {
        let step = |position: usize, (i, &len): (i128, &usize)| {
            (0..len as i128).contains(&i).then(|| position * len + i as usize)
        };
        let shown = || index(row).collect::<Vec<_>>();
        let Some(position) = index(row).zip(&shape).try_fold(0, step) else {
            return fail(error!(
                Value,
                "indices[{row}] = {:?} is out of range for shape {shape:?}",
                shown()
            ));
        };
        if let Some(earlier) = rows.insert(position, row) {
            return fail(error!(
                Value,
                "indices[{row}] = {:?} repeats indices[{earlier}]",
                shown()
            ));
        }
        positions.push(position);
    }
    Ok((shape, positions))
}
