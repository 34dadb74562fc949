//! Where the fit of a scalar family starts: at its own first guesses, or at those that its roles give.

use crate::api::constraint::{Constraint, Parameter};
use crate::api::role::Role;
use crate::api::support::Bound;
use crate::define::sample::Sample;
use crate::define::task::Task;
use crate::error::{Result, error};
use crate::simd::scalar::ln;
use crate::tensor::{Dense, TryVec};

/// The shapes that are tried for a family without guesses of its own.
const SHAPES: [f64; 3] = [1.5, 0.5, 6.0];

/// A guess at a parameter from what it does. Any without a role is taken for a `shape`.
fn by_role(task: &Task<'_>, param: &Parameter, sample: &Sample, shape: f64) -> f64 {
    let ((low, high), (mean, deviation)) = (sample.ends(), sample.moments());
    let spread =
        [deviation, high.abs(), 1.0].into_iter().find(|spread| spread.is_normal()).unwrap_or(1.0);
    let (is_discrete, (first, last)) =
        (task.form.support().is_discrete(), task.form.support().bounds());
    // A count's rate is its mean, and that of a length is per unit of it.
    let rate = if is_discrete { mean.abs().max(0.1) } else { 1.0 / spread };
    let margin = if is_discrete { 0.0 } else { 0.1 * spread };
    let guess = match param.role {
        _ if first == Bound::Parameter(param.name) && param.constraint == Constraint::Positive => {
            (low - margin).max(0.5 * low)
        }
        _ if first == Bound::Parameter(param.name) => low - margin,
        _ if last == Bound::Parameter(param.name) => high + margin,
        Role::Location | Role::KinkedLocation | Role::Kink => sample.median(),
        Role::Scale => spread,
        Role::LogScale => ln(spread),
        Role::Rate => rate,
        Role::LogRate => ln(rate),
        Role::Mean => mean,
        Role::LogMean => ln(mean),
        Role::LogOdds | Role::TailIndex => 0.1,
        _ => shape,
    };
    let (least, most) = param.constraint.range();
    [guess, shape, 0.5].into_iter().find(|own| least < *own && *own < most).unwrap_or(guess)
}

/// For each start, every parameter: its fixed value, or a valid guess.
pub(super) fn starts(task: &Task<'_>, sample: &Sample) -> Result<Vec<Vec<Dense>>> {
    let (params, own) = (
        task.form.params,
        task.form.elementwise().map_or(Vec::new(), |family| (family.first_guesses)(sample)),
    );
    // A guess at the edge of its range is the maximum only if it makes the data certain.
    let is_certain =
        task.data.censored.is_none() && task.free() == 1 && task.form.support().is_discrete();
    let value = |place: usize, guess: f64, shape: f64| {
        let (param, (least, most)) = (&params[place], params[place].constraint.range());
        let is_within = (least..=most).contains(&guess);
        match &task.fixed[place] {
            Some(fixed) => fixed.try_clone(),
            None if param.constraint.is_integer() && is_within && guess.fract() == 0.0 => {
                Dense::scalar(guess)
            }
            None if param.constraint.is_integer() => {
                Err(error!(Parameter, "`{}` cannot be estimated, so it must be fixed", param.name))
            }
            None if is_certain && is_within
                || least.max(f64::MIN) < guess && guess < most.min(f64::MAX) =>
            {
                Dense::scalar(guess)
            }
            None => Dense::scalar(by_role(task, param, sample, shape)),
        }
    };
    let start = |guesses: &[f64], shape: f64| {
        (0..params.len())
            .map(|place| value(place, guesses.get(place).copied().unwrap_or(f64::NAN), shape))
            .try_vec_ok()
    };
    let has_shape = params
        .iter()
        .zip(task.fixed)
        .any(|(param, fixed)| param.role == Role::Shape && fixed.is_none());
    match own.is_empty() {
        true => SHAPES[..if has_shape { SHAPES.len() } else { 1 }]
            .iter()
            .map(|&shape| start(&[], shape))
            .collect(),
        false => own.chunks(params.len()).map(|guesses| start(guesses, SHAPES[0])).collect(),
    }
}
