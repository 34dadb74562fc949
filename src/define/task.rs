//! The fit of one column: what is asked, and what is found.

use crate::api::constraint::Parameter;
use crate::define::observations::Observations;
use crate::drivers::instance::{Form, Instance};
use crate::dtype::DType;
use crate::error::{Error, Result, error};
use crate::tensor::{AnyTensor, Dense, TryVec};

/// The fit of one column.
pub(crate) struct Estimate {
    /// Each parameter, in order.
    pub values: Vec<Dense>,
    /// Those of the float parameters.
    pub errors: Vec<Dense>,
    pub covariance: Option<Dense>,
    pub log_likelihood: f64,
    /// The number of free parameters.
    pub free: usize,
    /// Why it is not a maximum, if it is none.
    pub fault: Option<Error>,
}

/// What is to be fitted to one column.
pub(crate) struct Task<'a> {
    pub form: &'static Form,
    /// For each parameter.
    pub fixed: &'a [Option<Dense>],
    pub data: Observations<'a>,
    /// The greatest value in any column.
    pub greatest: &'a dyn Fn() -> f64,
}

/// What a family's own code makes of a task.
pub(crate) enum Solution {
    Found(Estimate),
    /// From these values of the parameters, the search is to climb in the one at this place.
    Climb(Vec<Dense>, usize),
    /// From these values of the parameters, it is to climb in all the floats that are not fixed.
    Start(Vec<Dense>),
}

/// `None` leaves the task to the general search. The rows have yet to be checked.
pub(crate) type Estimator = fn(&Task<'_>) -> Result<Option<Solution>>;

impl Task<'_> {
    /// Checks that there are data, and that each row may lie in the support.
    pub(crate) fn check(&self) -> Result<()> {
        self.data.check(self.form.support())
    }

    /// The solution of [`conclude`](Self::conclude).
    pub(crate) fn solved(
        &self,
        values: Vec<Dense>,
        errors: Vec<Dense>,
        free: usize,
    ) -> Result<Option<Solution>> {
        self.conclude(values, errors, free).map(|estimate| Some(Solution::Found(estimate)))
    }

    /// A start at these values, where the parameter is not fixed.
    pub(crate) fn start(&self, values: Vec<Dense>) -> Result<Option<Solution>> {
        self.with_fixed(values).map(|values| Some(Solution::Start(values)))
    }

    fn with_fixed(&self, values: Vec<Dense>) -> Result<Vec<Dense>> {
        let pairs = values.into_iter().zip(self.fixed);
        pairs.map(|(own, fixed)| fixed.as_ref().map_or(Ok(own), Dense::try_clone)).try_vec_ok()
    }

    /// The weighted mean of a function of each element of the rows.
    pub(crate) fn means(&self, x: &Dense, f: impl Fn(usize, f64) -> f64) -> Result<Dense> {
        let (d, total) = (x.width(), self.data.total());
        let mut sums = Dense::zeros(&[d])?;
        self.data.rows().for_each(|row| {
            (0..d).for_each(|i| sums[i] += self.data.weight(row) / total * f(i, x[row * d + i]))
        });
        Ok(sums)
    }

    /// Checks that the rows of `x` are not all equal.
    pub(crate) fn check_varying(&self, x: &Dense) -> Result<()> {
        let (mut rows, d) = (self.data.rows(), x.width());
        match rows
            .next()
            .is_some_and(|first| rows.all(|row| x[row * d..][..d] == x[first * d..][..d]))
        {
            true => Err(error!(Value, "the data are constant, so the likelihood has no maximum")),
            false => Ok(()),
        }
    }

    /// The number of parameters that are not fixed.
    pub(crate) fn free(&self) -> usize {
        self.fixed.iter().filter(|fixed| fixed.is_none()).count()
    }

    /// The value of a parameter that is one number, if it is fixed.
    pub(crate) fn fixed_number(&self, place: usize) -> Option<f64> {
        self.fixed.get(place)?.as_ref()?.first().copied()
    }

    pub(crate) fn build(&self, values: &[Dense]) -> Result<Instance> {
        build(self.form, values, DType::F64)
    }

    /// The estimate with these values and standard errors, where the parameter is not fixed.
    pub(crate) fn conclude(
        &self,
        values: Vec<Dense>,
        errors: Vec<Dense>,
        free: usize,
    ) -> Result<Estimate> {
        let values = self.with_fixed(values)?;
        let floats = self
            .fixed
            .iter()
            .zip(self.form.params)
            .filter(|pair| !pair.1.constraint.is_integer())
            .zip(errors);
        let errors = floats
            .map(|((fixed, _), own)| {
                fixed.as_ref().map_or(Ok(own), |fixed| Dense::zeros(fixed.shape()))
            })
            .collect::<Result<_>>()?;
        let instance = self.build(&values)?;
        match self.data.value(&instance)? {
            log_likelihood if log_likelihood.is_finite() => {
                Ok(Estimate { values, errors, covariance: None, log_likelihood, free, fault: None })
            }
            _ => Err(self.data.blame(&instance)?),
        }
    }
}

pub(crate) fn build(form: &'static Form, values: &[Dense], dtype: DType) -> Result<Instance> {
    let typed = |(param, value): (&Parameter, &Dense)| {
        AnyTensor::converted(
            &value.tensor(),
            if param.constraint.is_integer() { DType::I64 } else { dtype },
        )
    };
    Instance::unnamed(
        form,
        form.params.iter().zip(values).map(typed).collect::<Result<_>>()?,
        dtype,
    )
}
