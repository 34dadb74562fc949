//! The result of a fit.

use std::fmt;

use ndarray::ArrayD;

use crate::api::raw::RawDistribution;
use crate::error::{Result, error};
use crate::tensor::AsTensor;

/// The result of a fit. Its arrays start with the shape of the columns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted<D> {
    /// The distribution at the maximum.
    pub distribution: D,
    /// The weighted log likelihood there.
    pub log_likelihood: ArrayD<f64>,
    /// Akaike's criterion: twice the number of free parameters, less twice the log likelihood.
    pub aic: ArrayD<f64>,
    /// Whether every column is at a maximum. Only under [`Fit::best_point`](crate::Fit::best_point) can it be false.
    pub converged: bool,
    /// Those of each float parameter, from the observed information, with weights counted as
    /// frequencies. They are 0 for a fixed parameter, and NaN where that theory does not hold, as for
    /// an end of the support.
    pub standard_errors: Vec<(String, ArrayD<f64>)>,
    /// The covariance of the estimates, over the elements of the float parameters in order, unless the
    /// fit has a closed form that does without it.
    pub covariance: Option<ArrayD<f64>>,
}

impl<D> Fitted<D> {
    /// The standard errors of the parameter of this name.
    pub fn standard_error(&self, name: &str) -> Result<&ArrayD<f64>> {
        let found = self.standard_errors.iter().find(|param| param.0 == name);
        found
            .map(|param| &param.1)
            .ok_or_else(|| error!(Parameter, "no float parameter is called `{name}`"))
    }

    pub(crate) fn try_map<T>(self, convert: impl FnOnce(D) -> Result<T>) -> Result<Fitted<T>> {
        let Self { distribution, log_likelihood, aic, converged, standard_errors, covariance } =
            self;
        Ok(Fitted {
            distribution: convert(distribution)?,
            log_likelihood,
            aic,
            converged,
            standard_errors,
            covariance,
        })
    }
}

/// A line for each float parameter with its standard error, to four decimals unless the format says
/// otherwise.
impl<D: RawDistribution> fmt::Display for Fitted<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (params, digits) = (self.distribution.params(), f.precision().unwrap_or(4));
        writeln!(
            f,
            "{}{}",
            self.distribution.name(),
            if self.converged { "" } else { ", not converged" }
        )?;
        for (name, errors) in &self.standard_errors {
            if let Some(value) = params.get(name) {
                writeln!(f, "  {name} = {value:.digits$} ± {:.digits$}", errors.as_tensor())?;
            }
        }
        let (likelihood, aic) = (self.log_likelihood.as_tensor(), self.aic.as_tensor());
        write!(f, "  log likelihood {likelihood:.digits$}, AIC {aic:.digits$}")
    }
}
