//! A `BatchOutline` as bytes, for `variate.dask` to send between workers.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use variate::BatchOutline;

use crate::arrays::{Object, to_numpy};
use crate::distribution::Distribution;
use crate::errors::{Raise, from_bytes, to_bytes};
use crate::stream::Stream;
use crate::threads::{Length, run};

#[pyfunction]
pub(crate) fn outline(py: Python<'_>, piece: &Distribution) -> PyResult<Vec<u8>> {
    to_bytes(&run(py, Length::Short, || BatchOutline::of(&piece.0))?)
}

#[pyfunction]
pub(crate) fn merge_outlines(outlines: Vec<Vec<u8>>) -> PyResult<Vec<u8>> {
    let mut all = outlines.iter().map(|bytes| from_bytes::<BatchOutline>(bytes));
    let first = all.next().unwrap_or_else(|| Err(PyValueError::new_err("there are no pieces")))?;
    to_bytes(&all.try_fold(first, |whole, piece| whole.merge(&piece?).raised())?)
}

/// Of `count` draws from the whole batch, those from `start` to `stop`, at the rows of a piece.
#[pyfunction]
pub(crate) fn sample_rows<'py>(
    py: Python<'py>,
    outline: &[u8],
    piece: &Distribution,
    first_row: usize,
    stream: &Stream,
    count: usize,
    range: (usize, usize),
) -> PyResult<Object<'py>> {
    let (start, stop) = range;
    let (outline, mut stream): (BatchOutline, _) = (from_bytes(outline)?, stream.take());
    let length = piece.length(stop.saturating_sub(start), true);
    to_numpy(
        py,
        run(py, length, || {
            outline.sample_range(&piece.0, first_row, &mut stream, count, start..stop)
        })?,
    )
}
