//! The seeded source of all draws.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Object;
use crate::errors::{from_bytes, to_bytes};

/// A seeded stream of random numbers, the same on every CPU and any number of threads.
///
/// Each call that draws takes one call number, whatever its size.
#[pyclass(frozen, module = "variate")]
pub(crate) struct Stream(Mutex<variate::Stream>);

fn natural(name: &str, value: &Object<'_>) -> PyResult<u64> {
    value.extract().map_err(|error: PyErr| {
        match error.is_instance_of::<pyo3::exceptions::PyOverflowError>(value.py()) {
            true => {
                PyValueError::new_err(format!("{name} must be from 0 to 2**64 - 1, not {value}"))
            }
            false => error,
        }
    })
}

impl Stream {
    fn locked(&self) -> MutexGuard<'_, variate::Stream> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A copy for one call, whose number this one then skips. So threads can share it.
    pub(crate) fn take(&self) -> variate::Stream {
        let mut own = self.locked();
        let copy = own.clone();
        own.set_calls(copy.calls().wrapping_add(1));
        copy
    }
}

#[pymethods]
impl Stream {
    #[new]
    fn new(seed: Object<'_>) -> PyResult<Self> {
        Ok(Self(variate::Stream::new(natural("a seed", &seed)?).into()))
    }

    /// A stream with the same promises and other values, whose noise is made up to twice as fast.
    #[staticmethod]
    fn fast(seed: Object<'_>) -> PyResult<Self> {
        Ok(Self(variate::Stream::fast(natural("a seed", &seed)?).into()))
    }

    /// The independent child with this index or name. It depends on the parent's seed alone.
    fn split(&self, label: Object<'_>) -> PyResult<Self> {
        let own = self.locked().clone();
        Ok(Self(Mutex::new(match label.extract::<String>() {
            Ok(name) => own.split(name),
            Err(_) => own.split(natural("an index", &label)?),
        })))
    }

    /// The number of calls so far. Set it to skip ahead, or to repeat one.
    #[getter]
    fn calls(&self) -> u64 {
        self.locked().calls()
    }

    #[setter]
    fn set_calls(&self, calls: Object<'_>) -> PyResult<()> {
        natural("`calls`", &calls).map(|calls| self.locked().set_calls(calls))
    }

    fn _take(&self) -> Self {
        Self(self.take().into())
    }

    fn _copy(&self) -> Self {
        Self(self.locked().clone().into())
    }

    fn __eq__(&self, other: &Self) -> bool {
        let own = self.locked().clone();
        own == *other.locked()
    }

    fn __repr__(&self) -> String {
        format!("<variate.Stream at call {}>", self.calls())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Object<'py>, (Vec<u8>,))> {
        let bytes = to_bytes(&*self.locked())?;
        Ok((py.import("variate._native")?.getattr("stream_from_bytes")?, (bytes,)))
    }
}

#[pyfunction]
pub(crate) fn stream_from_bytes(bytes: &[u8]) -> PyResult<Stream> {
    from_bytes(bytes).map(|own: variate::Stream| Stream(own.into()))
}
