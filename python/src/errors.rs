//! The library's errors as exceptions, and its values as bytes.

use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use variate::ErrorKind;

pub(crate) trait Raise<T> {
    /// With the exception that the error's kind picks.
    fn raised(self) -> PyResult<T>;
}

impl<T> Raise<T> for variate::Result<T> {
    fn raised(self) -> PyResult<T> {
        self.map_err(|error| match error.kind() {
            _ if error.is_out_of_memory() => PyMemoryError::new_err(error.to_string()),
            ErrorKind::Dtype | ErrorKind::Unsupported => PyTypeError::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        })
    }
}

pub(crate) fn to_bytes(value: &impl serde::Serialize) -> PyResult<Vec<u8>> {
    postcard::to_allocvec(value).map_err(|_| {
        PyValueError::new_err("wrappers that are nested more than 10 deep cannot be pickled")
    })
}

pub(crate) fn from_bytes<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    postcard::from_bytes(bytes)
        .map_err(|_| PyValueError::new_err("the pickle is damaged, or from a later release"))
}
