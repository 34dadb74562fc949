//! The fit of a family with scalar parameters: a search from each first guess.

use super::columns::{Estimate, Task};
use super::model::Model;
use super::observations::{constant, is_growth, is_stall, stalled};
use super::starts::{Sample, start};
use crate::distribution::{Constraint, Parameter, Role};
use crate::error::{Result, error};
use crate::tensor::{Dense, TryVec};

pub(super) fn fit(task: &Task<'_>) -> Result<Estimate> {
    let sample = Sample::of(task)?;
    let (low, high) = sample.ends();
    let is_constant = low == high && task.data.censored.is_none();
    let has_spread = task.fixed.len() > 1
        && task.fixed.iter().all(Option::is_none)
        && !task.form.support(None).is_discrete();
    if is_constant && has_spread {
        return Err(constant(low));
    }
    let floats = task.form.params.iter().filter(|param| !param.constraint.is_integer()).count();
    let guesses = start(task, &sample);
    let mut best = search(task, first_values(task, &sample, &guesses)?);
    for guess in guesses.chunks_exact(floats).skip(1) {
        let floor = |best: &Estimate| {
            best.log_likelihood + 1e-10 * (best.log_likelihood.abs() + task.data.total())
        };
        best = match search(task, first_values(task, &sample, guess)?) {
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
    let values = first_values(task, &sample, &start(task, &sample))?;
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

/// Every parameter: its fixed value, or a valid guess.
fn first_values(task: &Task<'_>, sample: &Sample, guesses: &[f64]) -> Result<Vec<Dense>> {
    let mut guesses = guesses.iter().copied();
    let spread = [sample.moments(|x| x).1, sample.ends().1.abs(), 1.0]
        .into_iter()
        .find(|spread| spread.is_normal())
        .unwrap_or(1.0);
    // A guess at the edge of its range is the maximum only if it makes the data certain.
    let is_certain = task.data.censored.is_none()
        && task.fixed.iter().filter(|fixed| fixed.is_none()).count() == 1
        && task.form.support(None).is_discrete();
    let value = |(param, fixed): (&Parameter, &Option<Dense>)| {
        let guess = if param.constraint.is_integer() {
            f64::NAN
        } else {
            guesses.next().unwrap_or(f64::NAN)
        };
        let (least, most) = param.constraint.range();
        if let Some(fixed) = fixed {
            return fixed.try_clone();
        }
        Dense::scalar(match param.constraint {
            Constraint::PositiveCount => sample.ends().1,
            _ if param.constraint.is_integer() => {
                return Err(error!(
                    Parameter,
                    "`{}` cannot be estimated, so it must be fixed", param.name
                ));
            }
            _ if is_certain && (least..=most).contains(&guess)
                || least.max(f64::MIN) < guess && guess < most.min(f64::MAX) =>
            {
                guess
            }
            _ if param.role == Role::Chance => 0.5,
            _ if param.role == Role::Scale => spread,
            _ => 1.5,
        })
    };
    task.form.params.iter().zip(task.fixed).map(value).try_vec_ok()
}

fn search(task: &Task<'_>, mut values: Vec<Dense>) -> Result<Estimate> {
    let mut engine = task.build(&values)?;
    let mut model = Model::new(&mut engine, &task.data)?;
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
    floats.iter().zip(&estimate.values).for_each(|(&i, value)| values[i][0] = value[0]);
    Ok(Estimate {
        values,
        free: task.fixed.iter().filter(|fixed| fixed.is_none()).count(),
        ..estimate
    })
}
