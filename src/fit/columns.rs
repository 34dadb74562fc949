//! From a request to the fit of each column, and from those to one result.

use super::model::Model;
use super::{Demand, Fit, Fitted, rounding, scalar};
use crate::api::constraint::Parameter;
use crate::api::raw::RawDistribution;
use crate::define::observations::Observations;
use crate::define::task::{Estimate, Solution, Task, build};
use crate::drivers::instance::{Form, Instance};
use crate::dtype::DType;
use crate::error::unsupported;
use crate::error::{Error, Result, error};

use crate::tensor::memory::try_reserved;
use crate::tensor::shape::{broadcasts_to, join, split_event, unravel};
use crate::tensor::violations::describe;
use crate::tensor::{AnyTensor, Dense, TensorRef, TryVec};

impl Task<'_> {
    pub(super) fn run(&self) -> Result<Estimate> {
        match self.form.estimator().map_or(Ok(None), |estimator| estimator(self))? {
            Some(Solution::Found(estimate)) => Ok(estimate),
            Some(Solution::Climb(values, place)) => {
                let mut instance = self.build(&values)?;
                let mut model = Model::new(&mut instance, &self.data)?;
                model.free(place, false)?;
                model.maximise()
            }
            Some(Solution::Start(values)) => scalar::search(self, values),
            None => self.check().and_then(|()| scalar::fit(self)),
        }
    }
}

/// Tensors of one shape, along new first axes.
pub(super) fn stack<'a>(lead: &[usize], members: impl Iterator<Item = &'a Dense>) -> Result<Dense> {
    let members = members.try_vec()?;
    let (own, size) = members.first().map_or((&[][..], 1), |first| (first.shape(), first.len()));
    Dense::from_fn(&join(lead, own), |i| members[i / size][i % size])
}

/// The estimates of the columns of this shape, for a distribution with these parameters.
pub(super) fn gather(
    d: &dyn RawDistribution,
    shape: &[usize],
    all: Vec<Estimate>,
) -> Result<Fitted<()>> {
    let each = |number: fn(&Estimate) -> f64| {
        Dense::from_fn(shape, |i| number(&all[i]))?.tensor().to_array()
    };
    let params = d.params();
    let errors = params.floats().enumerate().map(|(j, param)| {
        Ok((
            param.name.to_string(),
            stack(shape, all.iter().map(|own| &own.errors[j]))?.tensor().to_array()?,
        ))
    });
    let covariances = all
        .iter()
        .all(|own| own.covariance.is_some())
        .then(|| all.iter().filter_map(|own| own.covariance.as_ref()));
    Ok(Fitted {
        distribution: (),
        log_likelihood: each(|own| own.log_likelihood)?,
        aic: each(|own| 2.0 * (own.free as f64 - own.log_likelihood))?,
        converged: all.iter().all(|own| own.fault.is_none()),
        standard_errors: errors.collect::<Result<_>>()?,
        covariance: covariances.map(|all| stack(shape, all)?.tensor().to_array()).transpose()?,
    })
}

/// Column `index` of a tensor of shape `[rows]` + columns + `event`.
pub(super) fn column(
    tensor: &TensorRef<'_>,
    columns: usize,
    index: usize,
    event: &[usize],
) -> Result<Dense> {
    let (size, rows) = (event.iter().product::<usize>(), tensor.shape()[0]);
    let mut column = Dense::from_fn(&join(&[rows], event), |i| {
        tensor.at((i / size * columns + index) * size + i % size).to_f64()
    })?;
    column.origin = tensor.origin;
    Ok(column)
}

impl Fit<'_> {
    /// The parameterisation that has all the parameters that are named.
    pub(super) fn form(&self, forms: &'static [Form]) -> Result<&'static Form> {
        let names = || {
            self.fixed
                .iter()
                .map(|fixed| fixed.0)
                .chain(self.named.iter().chain(&self.shared).copied())
        };
        if forms[0].estimator().is_none() {
            return Err(unsupported("fitting from data alone"));
        } else if self.censored.is_some() && forms[0].driver.rank() > 0 {
            return Err(unsupported("censoring a vector"));
        }
        forms
            .iter()
            .find(|form| names().all(|name| form.params.iter().any(|param| param.name == name)))
            .ok_or_else(|| {
                let takes: Vec<Vec<_>> = forms
                    .iter()
                    .map(|form| form.params.iter().map(|param| param.name).collect())
                    .collect();
                error!(
                    Parameter,
                    "no parameterisation has {:?}; they are {takes:?}",
                    names().collect::<Vec<_>>()
                )
            })
    }

    /// The shape of the columns, and that of an event of this rank.
    pub(super) fn shapes(&self, rank: usize) -> Result<(&[usize], &[usize])> {
        let shape = self.values.shape();
        let missing = || {
            error!(
                Shape,
                "the data need a first axis of rows, and {rank} more for each, but have shape {shape:?}"
            )
        };
        shape.get(1..).and_then(|rest| split_event(rest, rank).ok()).ok_or_else(missing)
    }

    /// The weights, in shape `[rows]` + columns. A missing row has 0.
    pub(super) fn checked_weights(&self, columns: &[usize]) -> Result<Option<Dense>> {
        let shape = join(&self.values.shape()[..1], columns);
        let spread = |name: &str, given: &TensorRef<'_>| match given.shape() {
            own if own == &shape[..1] => Dense::of(given)?.repeated(columns),
            own if own.len() != 1 && broadcasts_to(own, &shape) => Dense::broadcast(given, &shape),
            own => Err(error!(Shape, "{name} of shape {own:?} do not fit data of {shape:?}")),
        };
        let check = |given: &TensorRef<'_>| match Dense::of(given)?
            .iter()
            .position(|own| !(0.0..f64::INFINITY).contains(own))
        {
            Some(i) => Err(error!(
                Value,
                "weights must be finite and not negative, but {}",
                describe("weights", given, &unravel(i, given.shape()))
            )),
            None => spread("weights", given),
        };
        let weights = self.weights.as_ref().map(check).transpose()?;
        let Some(missing) = &self.missing else { return Ok(weights) };
        let kept = |i: usize| weights.as_ref().map_or(1.0, |weights| weights[i]);
        let marks = spread("the marks of missing rows", missing)?;
        Ok(Some(marks.mapped(|i, is_missing| if is_missing == 0.0 { kept(i) } else { 0.0 })))
    }

    /// Each parameter's fixed value, as `float` rounds it, in the shape of the columns and its own axes.
    pub(super) fn fixed_values(
        &self,
        form: &Form,
        columns: &[usize],
        float: DType,
    ) -> Result<Vec<Option<Dense>>> {
        let own = |param: &Parameter| {
            let Some((_, value)) = self.fixed.iter().rfind(|fixed| fixed.0 == param.name) else {
                return Ok(None);
            };
            let value = &value.as_ref().map_err(Error::clone)?.as_tensor()?;
            let dtype = if param.constraint.is_integer() { DType::I64 } else { DType::F64 };
            let typed = AnyTensor::converted(value, dtype)
                .map_err(|_| error!(Parameter, "`{}` must be {}", param.name, param.constraint))?;
            param.check(&typed.as_tensor()?, DType::F64)?;
            Dense::broadcast(value, &join(columns, split_event(value.shape(), param.rank)?.1))
                .map(|value| {
                    Some(if param.constraint.is_integer() {
                        value
                    } else {
                        value.mapped(|_, x| float.round(x))
                    })
                })
                .map_err(|error| {
                    error.within(&format!("`{}` must broadcast to the columns", param.name))
                })
        };
        form.params.iter().map(own).collect()
    }

    /// An estimate that is no maximum is an error, unless the best point was asked for.
    pub(super) fn accept(&self, estimate: Estimate) -> Result<Estimate> {
        match &estimate.fault {
            Some(fault) if self.demand != Demand::BestPoint => Err(fault.clone()),
            _ => Ok(estimate),
        }
    }

    /// All the data, as one column.
    pub(super) fn observations<'s>(&'s self, weights: Option<&'s Dense>) -> Observations<'s> {
        Observations { values: self.values.clone(), censored: self.censored, weights }
    }

    /// The greatest scalar that has any weight.
    pub(super) fn greatest(&self, weights: Option<&Dense>) -> f64 {
        // A row that is only known to be above a count is at least the next.
        let least = |i: usize| match self.censored {
            Some(data) if data.high[i].is_finite() => data.high[i],
            Some(data) => data.low[i] + 1.0,
            None => self.values.at(i).to_f64(),
        };
        let counted = (0..self.values.len()).filter(|&i| weights.is_none_or(|all| all[i] > 0.0));
        counted.map(least).filter(|x| x.is_finite()).fold(0.0, f64::max)
    }

    fn columns(&self, forms: &'static [Form], dtype: DType) -> Result<Fitted<Instance>> {
        let form = self.form(forms)?;
        let (shape, event) = self.shapes(form.driver.rank())?;
        let (weights, fixed, count) = (
            self.checked_weights(shape)?,
            self.fixed_values(form, shape, dtype)?,
            shape.iter().product(),
        );
        if !self.shared.is_empty() {
            return Err(error!(Parameter, "only the components of a mixture share a parameter"));
        } else if self.values.is_empty() {
            return Err(error!(Value, "the data are empty"));
        }
        let greatest = std::cell::LazyCell::new(|| self.greatest(weights.as_ref()));
        let fit = |index: usize| {
            let own = |tensor: &TensorRef<'_>, event| column(tensor, count, index, event);
            let values = (!shape.is_empty()).then(|| own(&self.values, event)).transpose()?;
            let censored =
                self.censored.map(|data| data.part(&|whole| own(whole, &[]))).transpose()?;
            let weights =
                weights.as_ref().map(|weights| own(&weights.tensor(), &[])).transpose()?;
            let member = |value: &Dense| {
                Dense::from_fn(&value.shape()[shape.len()..], |i| {
                    value[index * (value.len() / count) + i]
                })
            };
            let fixed = fixed
                .iter()
                .map(|value| value.as_ref().map(member).transpose())
                .collect::<Result<Vec<_>>>()?;
            let data = Observations {
                values: values.as_ref().map_or(self.values.clone(), Dense::tensor),
                censored: censored.as_ref(),
                weights: weights.as_ref(),
            };
            let task = Task {
                form,
                fixed: &fixed,
                data: data.for_events(form.driver.rank(), dtype),
                greatest: &|| *greatest,
            };
            let mut estimate = match task.run().and_then(|estimate| self.accept(estimate)) {
                Err(error) if self.demand == Demand::Start => {
                    scalar::first_guess(&task).map_err(|_| error)
                }
                result => result,
            }?;
            if dtype != DType::F64 {
                let mut instance = task.build(&estimate.values)?;
                estimate.log_likelihood =
                    rounding::round(&mut instance, &task.data, dtype, estimate.log_likelihood)?;
                estimate.values = instance.tensors().iter().map(Dense::of).try_vec_ok()?;
            }
            Ok(estimate)
        };
        let named = |index: usize, error: Error| {
            if shape.is_empty() {
                error
            } else {
                error.within(&format!("column {:?}", unravel(index, shape)))
            }
        };
        // An estimate is made of small allocations that cannot fail gracefully, so the room for all is tried first.
        drop(try_reserved::<[u8; 2048]>(count)?);
        let all =
            (0..count).map(|index| fit(index).map_err(|error| named(index, error))).try_vec_ok()?;
        let values = (0..form.params.len())
            .map(|j| stack(shape, all.iter().map(|own| &own.values[j])))
            .collect::<Result<Vec<_>>>()?;
        let instance = build(form, &values, dtype)?;
        gather(&instance, shape, all)?.try_map(|()| Ok(instance))
    }

    /// Fits a family, with parameters of this dtype.
    pub(crate) fn family(&self, forms: &'static [Form], dtype: DType) -> Result<Fitted<Instance>> {
        self.columns(forms, dtype).map_err(|error| error.within(forms[0].name))
    }
}
