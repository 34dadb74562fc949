//! NumPy arrays as tensors and back, without a copy where the layout allows.

use numpy::{
    PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::call::PyCallArgs;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt};
use variate::half::f16;
use variate::ndarray::{ArrayD, ArrayViewD};
use variate::{AnyOutput, AnyTensor, AsTensor, DType, Gradient, HasDType, Params, TensorRef};

use crate::errors::Raise;

pub(crate) type Object<'py> = Bound<'py, PyAny>;

/// Calls a function of a private module of the package.
pub(crate) fn helper<'py>(
    py: Python<'py>,
    module: &str,
    name: &str,
    args: impl PyCallArgs<'py>,
) -> PyResult<Object<'py>> {
    py.import(format!("variate.{module}"))?.call_method1(name, args)
}

fn is_borrowable(array: &Bound<'_, PyUntypedArray>) -> bool {
    array.is_aligned() && array.ndim() <= 32 && array.dtype().is_native_byteorder() != Some(false)
}

macro_rules! elements {
    ($($variant:ident $type:ty),*) => {
        /// An argument, which is borrowed from Python.
        pub(crate) enum Input<'py> {
            Number(f64),
            $($variant(PyReadonlyArrayDyn<'py, $type>),)*
        }

        /// The same, as threads can share it.
        pub(crate) enum View<'a> {
            Number(f64),
            $($variant(ArrayViewD<'a, $type>),)*
        }

        impl<'py> Input<'py> {
            fn borrowed(value: &Object<'py>) -> Option<PyResult<Self>> {
                value.cast_exact::<PyUntypedArray>().ok().filter(|array| is_borrowable(array))?;
                $(if let Ok(array) = value.cast::<PyArrayDyn<$type>>() {
                    return Some(array.try_readonly().map(Self::$variant).map_err(|_| PyValueError::new_err("another call is writing to this array")));
                })*
                None
            }

            pub(crate) fn view(&self) -> View<'_> {
                match self {
                    Self::Number(x) => View::Number(*x),
                    $(Self::$variant(array) => View::$variant(array.as_array()),)*
                }
            }
        }

        impl View<'_> {
            pub(crate) fn tensor(&self) -> TensorRef<'_> {
                match self {
                    Self::Number(x) => x.as_tensor(),
                    $(Self::$variant(view) => view.as_tensor(),)*
                }
            }

            pub(crate) fn fit(&self) -> variate::Fit<'_> {
                match self {
                    Self::Number(x) => variate::Fit::new(x),
                    $(Self::$variant(view) => variate::Fit::new(view),)*
                }
            }
        }

        fn copied(tensor: &TensorRef<'_>) -> variate::Result<AnyTensor> {
            $(if tensor.dtype() == <$type>::DTYPE {
                return tensor.to_array::<$type>().map(AnyTensor::from);
            })*
            tensor.to_array::<f32>().map(AnyTensor::from)
        }

        /// An array that owns the tensor's memory, or a NumPy scalar.
        pub(crate) fn to_numpy(py: Python<'_>, tensor: impl Into<AnyTensor>) -> PyResult<Object<'_>> {
            let tensor: AnyTensor = tensor.into();
            let (dtype, is_scalar) = (tensor.dtype(), tensor.shape().is_empty());
            $(if dtype == <$type>::DTYPE {
                let array = PyArrayDyn::from_owned_array(py, tensor.into_array::<$type>().raised()?).into_any();
                return if is_scalar { array.get_item(()) } else { Ok(array) };
            })*
            Err(PyTypeError::new_err(format!("NumPy has no {dtype}")))
        }

        pub(crate) fn numpy_dtype(py: Python<'_>, dtype: DType) -> PyResult<Object<'_>> {
            $(if dtype == <$type>::DTYPE {
                return Ok(numpy::dtype::<$type>(py).into_any());
            })*
            Err(PyTypeError::new_err(format!("NumPy has no {dtype}")))
        }

        /// Has `write` fill a user's array.
        pub(crate) fn fill(out: &Object<'_>, write: impl FnOnce(&mut (dyn AnyOutput + Send)) -> PyResult<()>) -> PyResult<()> {
            let array = out.cast::<PyUntypedArray>().map_err(|_| PyTypeError::new_err("`out` must be a NumPy array"))?;
            let overlaps = !array.is_empty() && array.shape().iter().zip(array.strides()).any(|(&len, &stride)| len > 1 && stride == 0);
            let refusal = || PyValueError::new_err("`out` must be writeable, aligned and in native byte order, and no other call may be using it");
            if overlaps || !is_borrowable(array) {
                return Err(refusal());
            }
            $(if let Ok(array) = out.cast::<PyArrayDyn<$type>>() {
                return write(&mut array.try_readwrite().map_err(|_| refusal())?.as_array_mut());
            })*
            Err(PyTypeError::new_err(format!("a result cannot be written into an array of {}", array.dtype())))
        }
    };
}

elements!(F64 f64, F32 f32, I64 i64, I32 i32, Bool bool, F16 f16, I16 i16, I8 i8, U64 u64, U32 u32, U16 u16, U8 u8);

impl<'py> Input<'py> {
    pub(crate) fn new(value: &Object<'py>) -> PyResult<Self> {
        if value.is_exact_instance_of::<PyFloat>() || value.is_exact_instance_of::<PyInt>() {
            return value
                .extract()
                .map(Self::Number)
                .map_err(|_| PyValueError::new_err("an integer is beyond the range of a float"));
        }
        Self::borrowed(value).unwrap_or_else(|| {
            let array = helper(value.py(), "_arrays", "as_array", (value,))?;
            Self::borrowed(&array)
                .unwrap_or_else(|| Err(PyTypeError::new_err("expected real numbers")))
        })
    }

    /// For a call that writes to `out`, with which it may share memory.
    pub(crate) fn beside(value: &Object<'py>, out: Option<&Object<'py>>) -> PyResult<Self> {
        match out {
            Some(out) => Self::new(&helper(value.py(), "_arrays", "apart_from", (value, out))?),
            None => Self::new(value),
        }
    }

    pub(crate) fn owned(value: &Object<'py>) -> PyResult<AnyTensor> {
        copied(&Self::new(value)?.view().tensor()).raised()
    }
}

pub(crate) fn floats(value: &Object<'_>) -> PyResult<ArrayD<f64>> {
    Input::new(value)?.view().tensor().to_array().raised()
}

pub(crate) fn marks(value: &Object<'_>) -> PyResult<ArrayD<bool>> {
    let marks = floats(value)?;
    match marks.iter().all(|&mark| mark == 0.0 || mark == 1.0) {
        true => Ok(marks.mapv(|mark| mark == 1.0)),
        false => Err(PyValueError::new_err("marks must be true or false, or 1 or 0")),
    }
}

/// A length, or a sequence of them. None is the empty shape.
pub(crate) fn shape_of(shape: Option<&Object<'_>>) -> PyResult<Vec<usize>> {
    let Some(shape) = shape else { return Ok(Vec::new()) };
    if let Some(len) = shape.is_exact_instance_of::<PyInt>().then(|| shape.extract().ok()).flatten()
    {
        return Ok(vec![len]);
    }
    helper(shape.py(), "_arrays", "as_shape", (shape,))?.extract()
}

pub(crate) fn dtype_of(dtype: &Object<'_>) -> PyResult<DType> {
    let name: String =
        dtype.py().import("numpy")?.call_method1("dtype", (dtype,))?.getattr("name")?.extract()?;
    name.parse().raised()
}

pub(crate) fn by_name(
    py: Python<'_>,
    arrays: Vec<(String, impl Into<AnyTensor>)>,
) -> PyResult<Bound<'_, PyDict>> {
    let all = PyDict::new(py);
    arrays.into_iter().try_for_each(|(name, array)| all.set_item(name, to_numpy(py, array)?))?;
    Ok(all)
}

/// Copies of some parameters, by name.
pub(crate) fn params_of<'py>(py: Python<'py>, params: &Params<'_>) -> PyResult<Bound<'py, PyDict>> {
    let copies = params.iter().map(|(name, value)| Ok((name.into(), copied(value)?)));
    by_name(py, copies.collect::<variate::Result<_>>().raised()?)
}

/// The elements of a shape, which may be too large to allocate.
pub(crate) fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |all, &len| all.saturating_mul(len))
}

/// A result of `variate/_results.py` that has two arrays.
pub(crate) fn pair<'py>(
    py: Python<'py>,
    class: &str,
    [first, second]: [ArrayD<f64>; 2],
) -> PyResult<Object<'py>> {
    helper(py, "_results", class, (to_numpy(py, first)?, to_numpy(py, second)?))
}

pub(crate) fn gradient(py: Python<'_>, own: Gradient<f64>) -> PyResult<Object<'_>> {
    helper(py, "_results", "Gradient", (own.total, to_numpy(py, own.x)?, by_name(py, own.params)?))
}
