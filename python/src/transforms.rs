//! Invertible maps.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};
use variate::half::f16;
use variate::transforms::{self, Chain, TransformExt};
use variate::{AnyTensor, DType};

use crate::arrays::{Input, Object, params_of, to_numpy};
use crate::errors::Raise;
use crate::threads::{Length, run};

/// An invertible map with its log-Jacobian. `Transformed` takes one, or a list that is applied in order.
#[pyclass(frozen, subclass, module = "variate.transforms")]
pub(crate) struct Transform(Arc<dyn transforms::Transform>);

/// One transform, or a list of them.
pub(crate) fn transform_of(value: &Object<'_>) -> PyResult<Arc<dyn transforms::Transform>> {
    let one = |value: &Object<'_>| {
        let refusal = |_| {
            PyTypeError::new_err(
                "`transform` must be a transform, such as `variate.transforms.Exp()`, or a list of them",
            )
        };
        value.cast::<Transform>().map(|own| own.get().0.clone()).map_err(refusal)
    };
    match value.extract::<Vec<Object<'_>>>() {
        Ok(steps) => {
            Ok(Arc::new(Chain::new(steps.iter().map(one).collect::<PyResult<Vec<_>>>()?).raised()?))
        }
        Err(_) => one(value),
    }
}

macro_rules! applied {
    ($this:ident.$method:ident($value:ident)) => {{
        let (py, input) = ($value.py(), Input::new(&$value)?);
        let view = input.view();
        let result = run(
            py,
            if view.tensor().len() < 1 << 16 { Length::Short } else { Length::Long },
            || {
                let x = view.tensor();
                match x.dtype() {
                    DType::F16 => $this.0.$method(x.to_array::<f16>()?).map(AnyTensor::from),
                    DType::F32 => $this.0.$method(x.to_array::<f32>()?).map(AnyTensor::from),
                    _ => $this.0.$method(x.to_array::<f64>()?).map(AnyTensor::from),
                }
            },
        )?;
        to_numpy(py, result)
    }};
}

#[pymethods]
impl Transform {
    #[new]
    fn new(name: &str, params: Vec<Object<'_>>) -> PyResult<Self> {
        transforms::by_name(name, params.iter().map(Input::owned).collect::<PyResult<_>>()?)
            .map(Self)
            .raised()
    }

    /// The parameters, by name.
    #[getter]
    fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        params_of(py, &self.0.params())
    }

    /// The image of each value.
    fn forward<'py>(&self, x: Object<'py>) -> PyResult<Object<'py>> {
        applied!(self.forward(x))
    }

    /// The value that has each image.
    fn inverse<'py>(&self, y: Object<'py>) -> PyResult<Object<'py>> {
        applied!(self.inverse(y))
    }

    /// The log of the size of the Jacobian's determinant at each value.
    fn log_jacobian<'py>(&self, x: Object<'py>) -> PyResult<Object<'py>> {
        applied!(self.log_jacobian(x))
    }

    fn _ranks(&self) -> (usize, usize) {
        self.0.ranks()
    }

    fn __repr__(&self) -> String {
        format!("<variate transform {} {:?}>", self.0.name(), self.0.params())
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        Ok((this.get_type(), this.get().params(this.py())?.values().to_tuple()))
    }
}
