//! Fits by maximum likelihood, and censored observations.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use variate::ndarray::ArrayD;
use variate::{AnyDistribution, DType, Fit, Fitted, analysis};

use crate::arrays::{Input, Object, by_name, dtype_of, floats, helper, marks, to_numpy};
use crate::distribution::Distribution;
use crate::errors::Raise;
use crate::threads::{Length, run};

/// Observations of which some are known only to lie beyond a value, or between two.
#[pyclass(frozen, module = "variate")]
pub(crate) struct CensoredData(pub variate::CensoredData, Vec<Step>);

/// A method that it was made by, with its arguments, for a pickle.
type Step = (&'static str, Arc<[ArrayD<f64>; 2]>);

fn step(name: &'static str, first: &Object<'_>, second: &Object<'_>) -> PyResult<Step> {
    Ok((name, Arc::new([floats(first)?, floats(second)?])))
}

#[pymethods]
impl CensoredData {
    /// Where `censored` is true, the true value is above the one given.
    #[staticmethod]
    fn right(values: Object<'_>, censored: Object<'_>) -> PyResult<Self> {
        let made = step("right", &values, &censored)?;
        Ok(Self(variate::CensoredData::right(&made.1[0], marks(&censored)?).raised()?, vec![made]))
    }

    /// Where `censored` is true, the true value is at most the one given.
    #[staticmethod]
    fn left(values: Object<'_>, censored: Object<'_>) -> PyResult<Self> {
        let made = step("left", &values, &censored)?;
        Ok(Self(variate::CensoredData::left(&made.1[0], marks(&censored)?).raised()?, vec![made]))
    }

    /// Each true value is above `low` and at most `high`. Equal ends are an exact value.
    #[staticmethod]
    fn between(low: Object<'_>, high: Object<'_>) -> PyResult<Self> {
        let made = step("between", &low, &high)?;
        Ok(Self(variate::CensoredData::between(&made.1[0], &made.1[1]).raised()?, vec![made]))
    }

    /// The same rows, each of which was seen only because it is above its `entry`.
    fn with_entry(&self, entry: Object<'_>) -> PyResult<Self> {
        let made = ("with_entry", Arc::new([floats(&entry)?, ArrayD::default(vec![0])]));
        Ok(Self(self.0.clone().with_entry(&made.1[0]).raised()?, [&self.1[..], &[made]].concat()))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let pickled = |(name, own): &Step| {
            Ok((*name, to_numpy(py, own[0].clone())?, to_numpy(py, own[1].clone())?))
        };
        let steps = self.1.iter().map(pickled).collect::<PyResult<Vec<_>>>()?;
        Ok((py.import("variate._fitting")?.getattr("censored_data")?, (steps,))
            .into_pyobject(py)?
            .into_any())
    }
}

/// The fields of `FitOptions` in `variate/_fitting.py`.
#[derive(FromPyObject)]
pub(crate) struct Options<'py> {
    weights: Option<Object<'py>>,
    missing: Option<Object<'py>>,
    fixed: Bound<'py, PyDict>,
    by: Vec<String>,
    share: Vec<String>,
    best_point: bool,
    param_dtype: Option<Object<'py>>,
}

/// The same, as threads can share them.
struct Settings {
    weights: Option<ArrayD<f64>>,
    missing: Option<ArrayD<bool>>,
    fixed: Vec<(String, ArrayD<f64>)>,
    by: Vec<String>,
    share: Vec<String>,
    best_point: bool,
    param_dtype: Option<DType>,
}

impl Settings {
    fn of(own: Options<'_>) -> PyResult<Self> {
        Ok(Self {
            weights: own.weights.as_ref().map(floats).transpose()?,
            missing: own.missing.as_ref().map(marks).transpose()?,
            fixed: own
                .fixed
                .iter()
                .map(|(name, value)| Ok((name.extract()?, floats(&value)?)))
                .collect::<PyResult<_>>()?,
            by: own.by,
            share: own.share,
            best_point: own.best_point,
            param_dtype: own.param_dtype.as_ref().map(dtype_of).transpose()?,
        })
    }

    fn applied<'a>(&'a self, fit: Fit<'a>) -> Fit<'a> {
        let fit = self.weights.iter().fold(fit, |fit, weights| fit.weights(weights));
        let fit = self.missing.iter().fold(fit, |fit, marks| fit.missing(marks));
        let fit = self.fixed.iter().fold(fit, |fit, (name, value)| fit.fix(name, value));
        let fit = self.by.iter().fold(fit, |fit, name| fit.by(name));
        let fit = self.share.iter().fold(fit, |fit, name| fit.share(name));
        let fit = self.param_dtype.into_iter().fold(fit, Fit::param_dtype);
        if self.best_point { fit.best_point() } else { fit }
    }
}

fn with_fit<T: Send>(
    data: &Object<'_>,
    options: Options<'_>,
    work: impl FnOnce(Fit<'_>) -> variate::Result<T> + Send,
) -> PyResult<T> {
    let settings = Settings::of(options)?;
    if let Ok(censored) = data.cast::<CensoredData>() {
        let censored = &censored.get().0;
        return run(data.py(), Length::Long, || work(settings.applied(Fit::censored(censored))));
    }
    let input = Input::new(data)?;
    let view = input.view();
    run(data.py(), Length::Long, || work(settings.applied(view.fit())))
}

fn fitted(py: Python<'_>, own: Fitted<AnyDistribution>) -> PyResult<Object<'_>> {
    let (distribution, errors) =
        (Distribution::wrap(py, own.distribution)?, by_name(py, own.standard_errors)?);
    let covariance = own.covariance.map(|matrix| to_numpy(py, matrix)).transpose()?;
    helper(
        py,
        "_results",
        "Fitted",
        (
            distribution,
            to_numpy(py, own.log_likelihood)?,
            to_numpy(py, own.aic)?,
            own.converged,
            errors,
            covariance,
        ),
    )
}

/// `model` is a spec in JSON, or a family's name.
#[pyfunction]
pub(crate) fn fit<'py>(
    model: &str,
    components: Option<usize>,
    data: Object<'py>,
    options: Options<'py>,
) -> PyResult<Object<'py>> {
    let found = with_fit(&data, options, |fit| match components {
        Some(count) => AnyDistribution::fit_mixture(model, count, &fit),
        None if model.starts_with('{') => AnyDistribution::fit_spec(model, &fit),
        None => AnyDistribution::fit(model, &fit),
    })?;
    fitted(data.py(), found)
}

#[pyfunction]
pub(crate) fn rank_families<'py>(
    families: Vec<String>,
    data: Object<'py>,
    options: Options<'py>,
) -> PyResult<Object<'py>> {
    let (py, names) = (data.py(), Vec::from_iter(families.iter().map(String::as_str)));
    let ranking = with_fit(&data, options, |fit| analysis::rank_families(&fit, &names))?;
    let fits = ranking.fits.into_iter().map(|own| fitted(py, own)).collect::<PyResult<Vec<_>>>()?;
    let failures = std::collections::BTreeMap::from_iter(
        ranking.failures.into_iter().map(|(name, error)| (name, error.to_string())),
    );
    helper(py, "_results", "Ranking", (fits, failures))
}
