//! The methods of a distribution.

use pyo3::exceptions::{PyIndexError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PySlice, PyTuple};
use variate::ndarray::SliceInfoElem;
use variate::{
    AnyDistribution, AnyOutput, AnyTensor, BatchExt, Moment, Quantity, RawDistribution, TailOp,
    TensorRef,
};

use crate::arrays::{
    self, Input, Object, count, dtype_of, fill, gradient, numpy_dtype, params_of, shape_of,
    to_numpy,
};
use crate::construction::build;
use crate::distribution::Distribution;
use crate::errors::{Raise, from_bytes, to_bytes};
use crate::fitting::CensoredData;
use crate::stream::Stream;
use crate::threads::{Length, run};

type Out<'py> = Option<Object<'py>>;

/// Gives a new array, or fills `out` and gives that.
fn result<'py>(
    py: Python<'py>,
    length: Length,
    out: Out<'py>,
    new: impl FnOnce() -> variate::Result<AnyTensor> + Send,
    into: impl FnOnce(&mut (dyn AnyOutput + Send)) -> variate::Result<()> + Send,
) -> PyResult<Object<'py>> {
    match out {
        None => to_numpy(py, run(py, length, new)?),
        Some(out) => fill(&out, |target| run(py, length, || into(target))).map(|()| out),
    }
}

fn position(index: &Object<'_>, len: usize) -> PyResult<SliceInfoElem> {
    let Ok(slice) = index.cast::<PySlice>() else {
        let index: isize = index
            .extract()
            .map_err(|_| PyTypeError::new_err("a batch is indexed by integers and slices"))?;
        let is_within = (-(len as isize)..len as isize).contains(&index);
        return is_within.then_some(index.into()).ok_or_else(|| {
            PyIndexError::new_err(format!("index {index} is outside a batch axis of length {len}"))
        });
    };
    let own = slice.indices(len as isize)?;
    // ndarray takes the range first, and then steps from either of its ends.
    let last = own.start + (own.slicelength as isize - 1) * own.step;
    let (start, end) =
        if own.slicelength == 0 { (0, 0) } else { (own.start.min(last), own.start.max(last) + 1) };
    Ok(SliceInfoElem::Slice { start, end: Some(end), step: own.step })
}

impl Distribution {
    fn at<'py, T: Send>(
        &self,
        x: &Object<'py>,
        is_cheap: bool,
        work: impl FnOnce(&TensorRef<'_>) -> variate::Result<T> + Send,
    ) -> PyResult<T> {
        let input = Input::new(x)?;
        let view = input.view();
        run(x.py(), self.length(view.tensor().len(), is_cheap), || work(&view.tensor()))
    }

    fn scored<'py>(
        &self,
        (x, out, is_cheap): (Object<'py>, Out<'py>, bool),
        new: impl FnOnce(TensorRef<'_>) -> variate::Result<AnyTensor> + Send,
        into: impl FnOnce(TensorRef<'_>, &mut (dyn AnyOutput + Send)) -> variate::Result<()> + Send,
    ) -> PyResult<Object<'py>> {
        let input = Input::beside(&x, out.as_ref())?;
        let view = input.view();
        result(
            x.py(),
            self.length(view.tensor().len(), is_cheap),
            out,
            || new(view.tensor()),
            |out| into(view.tensor(), out),
        )
    }
}

/// Declares the methods, with those of the tails and of the moments.
macro_rules! methods {
    ({$($method:item)*} $($(#[$tail_doc:meta])* $tail:ident $op:ident),*; $($(#[$moment_doc:meta])* $moment:ident $which:ident),*) => {
        #[pymethods]
        impl Distribution {
            $($method)*

            $($(#[$tail_doc])*
            #[pyo3(signature = (x, *, out = None))]
            fn $tail<'py>(&self, x: Object<'py>, out: Out<'py>) -> PyResult<Object<'py>> {
                self.scored((x, out, false), |x| self.0.tail(TailOp::$op, x), |x, out| self.0.tail_into(TailOp::$op, x, out))
            })*

            $($(#[$moment_doc])*
            #[pyo3(signature = (*, out = None))]
            fn $moment<'py>(&self, py: Python<'py>, out: Out<'py>) -> PyResult<Object<'py>> {
                result(py, self.length(1, false), out, || self.0.moment(Moment::$which), |out| self.0.moment_into(Moment::$which, out))
            })*
        }
    };
}

methods! {
    {
        /// From a name and arguments whose dtypes have been settled, or as a copy.
        #[new]
        #[pyo3(signature = (origin, arguments = None, /))]
        fn new(origin: Object<'_>, arguments: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
            match arguments {
                Some(arguments) => build(&origin.extract::<String>()?, &arguments).map(Self::of),
                None => Ok(origin.cast::<Self>().map(|own| Self(own.get().0.clone(), own.get().1))?),
            }
        }

        /// The name of the family or wrapper, in snake case.
        #[getter]
        fn name(&self) -> &str {
            self.0.name()
        }

        /// The shape that the parameters broadcast to.
        #[getter]
        fn batch_shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
            PyTuple::new(py, self.0.batch_shape())
        }

        /// The shape of one draw from one distribution.
        #[getter]
        fn event_shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
            PyTuple::new(py, self.0.event_shape())
        }

        /// The dtype of the draws.
        #[getter]
        fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
            numpy_dtype(py, self.0.dtype())
        }

        /// The dtype of the float parameters, and of probabilities and moments.
        #[getter]
        fn param_dtype<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
            numpy_dtype(py, self.0.param_dtype())
        }

        /// The set that draws lie in, in words.
        #[getter]
        fn support(&self) -> String {
            self.0.support().to_string()
        }

        /// Copies of the parameters, by name. Those of a part have a path, such as `base.rate`.
        #[getter]
        fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
            params_of(py, &self.0.params())
        }

        /// The same distribution of counts, with draws of this dtype.
        fn with_dtype<'py>(&self, dtype: Object<'py>) -> PyResult<Object<'py>> {
            Self::wrap(dtype.py(), self.0.with_dtype(dtype_of(&dtype)?).raised()?)
        }

        /// The same distribution, with its float parameters rounded to this dtype.
        fn with_param_dtype<'py>(&self, dtype: Object<'py>) -> PyResult<Object<'py>> {
            Self::wrap(dtype.py(), self.0.with_param_dtype(dtype_of(&dtype)?).raised()?)
        }

        /// Independent draws, of shape `shape` + batch + event. Given `out` alone, the shape is taken from that.
        #[pyo3(signature = (stream, shape = None, *, out = None))]
        fn sample<'py>(&self, py: Python<'py>, stream: &Stream, shape: Out<'py>, out: Out<'py>) -> PyResult<Object<'py>> {
            let (mut stream, dims) = (stream.take(), shape_of(shape.as_ref())?);
            let Some(out) = out else {
                return to_numpy(py, run(py, self.length(count(&dims), true), || self.0.sample(&mut stream, &dims[..]))?);
            };
            let own: Vec<usize> = out.getattr("shape").map_or(Ok(Vec::new()), |shape| shape.extract())?;
            let whole = [&dims[..], self.0.batch_shape(), self.0.event_shape()].concat();
            fill(&out, |target| match shape.is_some() && own != whole {
                true => Err(PyValueError::new_err(format!("the result has shape {whole:?}, but the output {own:?}"))),
                false => run(py, self.length(count(&own), true), || self.0.sample_into(&mut stream, target)),
            })?;
            Ok(out)
        }

        /// Rows `start` to `stop` of the first axis of what `sample` would give, at the cost of those rows.
        #[pyo3(signature = (stream, shape, start, stop, *, out = None))]
        fn sample_range<'py>(&self, stream: &Stream, shape: Object<'py>, start: Object<'py>, stop: Object<'py>, out: Out<'py>) -> PyResult<Object<'py>> {
            let (mut stream, dims) = (stream.take(), shape_of(Some(&shape))?);
            let ends = shape_of(Some(PyTuple::new(shape.py(), [start, stop])?.as_any()))?;
            let (rows, mut copy) = (|| ends[0]..ends[1], stream.clone());
            let length = self.length(rows().len().saturating_mul(count(dims.get(1..).unwrap_or_default())), true);
            result(shape.py(), length, out, || self.0.sample_range(&mut stream, &dims[..], rows()), |out| self.0.sample_range_into(&mut copy, &dims[..], rows(), out))
        }

        /// The draws of `sample`, and their log densities before they were rounded.
        #[pyo3(signature = (stream, shape = None))]
        fn sample_and_log_prob<'py>(&self, py: Python<'py>, stream: &Stream, shape: Out<'py>) -> PyResult<(Object<'py>, Object<'py>)> {
            let (mut stream, dims) = (stream.take(), shape_of(shape.as_ref())?);
            let (draws, scores) = run(py, self.length(count(&dims), true), || self.0.sample_and_log_prob(&mut stream, &dims[..]))?;
            Ok((to_numpy(py, draws)?, to_numpy(py, scores)?))
        }

        /// The draws of `sample`, and the derivatives of each of their elements in the parameters.
        #[pyo3(signature = (stream, shape = None))]
        fn sample_with_grad<'py>(&self, py: Python<'py>, stream: &Stream, shape: Out<'py>) -> PyResult<(Object<'py>, Object<'py>)> {
            let (mut stream, dims) = (stream.take(), shape_of(shape.as_ref())?);
            let (draws, slopes) = run(py, self.length(count(&dims), false), || self.0.sample_with_grad(&mut stream, &dims[..]))?;
            Ok((to_numpy(py, draws)?, gradient(py, slopes)?))
        }

        /// The log of the density, or of the mass, at each value.
        #[pyo3(signature = (x, *, out = None))]
        fn log_prob<'py>(&self, x: Object<'py>, out: Out<'py>) -> PyResult<Object<'py>> {
            self.scored((x, out, true), |x| self.0.log_prob(x), |x, out| self.0.log_prob_into(x, out))
        }

        /// The density, or the mass, at each value.
        #[pyo3(signature = (x, *, out = None))]
        fn prob<'py>(&self, x: Object<'py>, out: Out<'py>) -> PyResult<Object<'py>> {
            self.scored((x, out, true), |x| self.0.prob(x), |x, out| self.0.prob_into(x, out))
        }

        /// The sum of `log_prob`, in float64, without an array for its terms.
        fn log_prob_sum(&self, x: Object<'_>) -> PyResult<f64> {
            self.at(&x, true, |x| self.0.log_prob_sum(x))
        }

        /// The log of the probability of `low < X <= high`.
        fn log_prob_between<'py>(&self, low: Object<'py>, high: Object<'py>) -> PyResult<Object<'py>> {
            let inputs = [Input::new(&low)?, Input::new(&high)?];
            let [first, second] = inputs.each_ref().map(Input::view);
            let length = self.length(first.tensor().len().saturating_mul(second.tensor().len()), false);
            to_numpy(low.py(), run(low.py(), length, || self.0.log_prob_between(first.tensor(), second.tensor()))?)
        }

        /// The log likelihood of each observation, exact or censored.
        fn log_prob_censored<'py>(&self, py: Python<'py>, data: &CensoredData) -> PyResult<Object<'py>> {
            to_numpy(py, run(py, self.length(count(data.0.shape()), false), || self.0.log_prob_censored(&data.0))?)
        }

        /// Of a mixture: the chance of each component given each value, along a last axis.
        fn responsibilities<'py>(&self, x: Object<'py>) -> PyResult<Object<'py>> {
            to_numpy(x.py(), self.at(&x, true, |x| self.0.responsibilities(x))?)
        }

        /// The sum of `log_prob`, and its derivatives in the value and in each float parameter.
        fn log_prob_grad<'py>(&self, x: Object<'py>) -> PyResult<Object<'py>> {
            gradient(x.py(), self.at(&x, true, |x| self.0.log_prob_grad(x))?)
        }

        /// The derivatives of "log_prob", "log_cdf", "log_sf" or a "draw" at some values: of their weighted sum, or of `each`.
        #[pyo3(signature = (of, x, *, weights = None, each = false))]
        fn grad<'py>(&self, of: &str, x: Object<'py>, weights: Out<'py>, each: bool) -> PyResult<Object<'py>> {
            let of = match of {
                "log_prob" => Quantity::LogProb,
                "log_cdf" => Quantity::LogCdf,
                "log_sf" => Quantity::LogSf,
                "draw" => Quantity::Draw,
                _ => return Err(PyValueError::new_err(format!("`of` must be log_prob, log_cdf, log_sf or draw, not `{of}`"))),
            };
            let weights = weights.as_ref().map(arrays::floats).transpose()?;
            let slopes = self.at(&x, false, |x| {
                let request = weights.iter().fold(self.0.grad(of, x)?, |request, weights| request.weights(weights));
                if each { request.each() } else { request.sum() }
            })?;
            gradient(x.py(), slopes)
        }

        /// Its spec, which `variate.from_json` and the Rust crate read.
        fn to_json(&self) -> PyResult<String> {
            self.0.to_json().raised()
        }

        fn __getitem__<'py>(&self, index: Object<'py>) -> PyResult<Object<'py>> {
            let indices = index.cast::<PyTuple>().map_or_else(|_| vec![index.clone()], |all| all.iter().collect());
            let batch = self.0.batch_shape();
            if indices.len() > batch.len() {
                return Err(PyIndexError::new_err(format!("too many indices for the batch shape {batch:?}")));
            }
            let slices = indices.iter().zip(batch).map(|(index, &len)| position(index, len)).collect::<PyResult<Vec<_>>>()?;
            Self::wrap(index.py(), run(index.py(), Length::Short, || self.0.slice_batch(&slices))?)
        }

        fn __repr__(&self) -> String {
            format!("<variate {}>", self.0)
        }

        fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Object<'py>, (Vec<u8>,))> {
            Ok((py.import("variate._native")?.getattr("distribution_from_bytes")?, (to_bytes(&self.0)?,)))
        }
    }
    /// `P(X <= x)`.
    cdf Cdf,
    /// `P(X > x)`.
    sf Sf,
    /// The log of `cdf`, right where that underflows.
    log_cdf LogCdf,
    /// The log of `sf`, right where that underflows.
    log_sf LogSf,
    /// The least value whose `cdf` reaches each probability.
    quantile Quantile,
    /// The least value whose `sf` is at most each probability.
    isf Isf,
    /// `quantile`, from the log of each probability.
    quantile_from_log QuantileFromLog,
    /// `isf`, from the log of each probability.
    isf_from_log IsfFromLog;
    /// The mean.
    mean Mean,
    /// The variance.
    variance Variance,
    /// The standard deviation.
    std_dev StdDev,
    /// The skewness.
    skewness Skewness,
    /// The excess kurtosis.
    kurtosis Kurtosis,
    /// The quantile at 1/2.
    median Median,
    /// The least value of greatest density or mass.
    mode Mode,
    /// The entropy, in nats.
    entropy Entropy,
    /// The covariance of the elements of an event.
    covariance Covariance
}

/// The distribution of a spec, which is JSON text.
#[pyfunction]
pub(crate) fn from_json<'py>(py: Python<'py>, spec: &str) -> PyResult<Object<'py>> {
    Distribution::wrap(py, run(py, Length::Short, || AnyDistribution::from_json(spec))?)
}

#[pyfunction]
pub(crate) fn distribution_from_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Object<'py>> {
    Distribution::wrap(py, from_bytes(bytes)?)
}
