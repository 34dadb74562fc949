//! The fit of a family with scalar parameters: a search from each first guess.

use super::model::Model;
use super::starts::starts;
use crate::api::role::Role;
use crate::define::observations::{constant, is_growth, is_stall, stalled};
use crate::define::sample::Sample;
use crate::define::task::{Estimate, Task};
use crate::error::Result;
use crate::tensor::{Dense, TryVec};

pub(super) fn fit(task: &Task<'_>) -> Result<Estimate> {
    let sample = Sample::of(task)?;
    let (low, high) = sample.ends();
    let is_constant = low == high && task.data.censored.is_none();
    let has_spread = task.fixed.len() > 1
        && task.fixed.iter().all(Option::is_none)
        && !task.form.support().is_discrete();
    if is_constant && has_spread {
        return Err(constant(low));
    }
    let mut starts = starts(task, &sample)?.into_iter();
    let mut best = search(task, starts.next().ok_or_else(stalled)?);
    for start in starts {
        let floor = |best: &Estimate| {
            best.log_likelihood + 1e-10 * (best.log_likelihood.abs() + task.data.total())
        };
        best = match search(task, start) {
            Ok(other) if !best.as_ref().is_ok_and(|best| other.log_likelihood <= floor(best)) => {
                Ok(other)
            }
            _ => best,
        };
    }
    let best = best?;
    match &best.fault {
        Some(fault) if is_constant && (is_growth(fault) || is_stall(fault)) => Err(constant(low)),
        _ => Ok(best),
    }
}

/// The first guess itself, which may start the fit of a wrapper.
pub(super) fn first_guess(task: &Task<'_>) -> Result<Estimate> {
    if task.form.params.iter().any(|param| param.rank > 0) || task.data.rows().next().is_none() {
        return Err(stalled());
    }
    let sample = Sample::of(task)?;
    let values = starts(task, &sample)?.into_iter().next().ok_or_else(stalled)?;
    let errors = values.iter().map(|_| Dense::scalar(f64::NAN)).try_vec_ok()?;
    Ok(Estimate {
        values,
        errors,
        covariance: None,
        log_likelihood: f64::NAN,
        free: 0,
        fault: Some(stalled()),
    })
}

/// Climbs from these values of the parameters, in all the floats that are not fixed.
pub(super) fn search(task: &Task<'_>, mut values: Vec<Dense>) -> Result<Estimate> {
    let mut instance = task.build(&values)?;
    let mut model = Model::new(&mut instance, &task.data)?;
    let floats: Vec<_> =
        (0..values.len()).filter(|&i| !task.form.params[i].constraint.is_integer()).collect();
    let free = |role: Role| {
        floats.iter().position(|&i| task.form.params[i].role == role && task.fixed[i].is_none())
    };
    // A tail index may leave rows beyond an end, which a wider scale takes in.
    if let Some(scale) = free(Role::Scale)
        .filter(|_| task.form.params.iter().any(|param| param.role == Role::TailIndex))
    {
        let guess = model.values[scale][0];
        for doublings in (0..60).chain([0]) {
            model.values[scale][0] = guess * (1u64 << doublings) as f64;
            if model.likelihood_with(scale)? > f64::NEG_INFINITY {
                break;
            }
        }
    }
    for place in (0..floats.len()).filter(|&place| task.fixed[floats[place]].is_none()) {
        model.free(place, false)?;
    }
    let estimate = model.maximise()?;
    floats.iter().zip(&estimate.values).for_each(|(&i, value)| values[i].copy_from_slice(value));
    let free = if task.form.elementwise().is_some() { task.free() } else { estimate.free };
    Ok(Estimate { values, free, ..estimate })
}
