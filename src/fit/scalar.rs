//! The fit of a family with scalar parameters: Newton's method, and the parameters that it cannot move.

use super::columns::{Estimate, Task};
use super::model::{Axis, Chart, Model};
use super::newton::Outcome;
use super::observations::{constant, is_growth, no_maximum};
use super::quirks::{end_side, has_plain_loc, kinked, may_touch_rows};
use super::starts::{Sample, start};
use crate::distribution::{Constraint, Parameter};
use crate::error::{Result, error};
use crate::tensor::Dense;

pub(super) fn fit(task: &Task<'_>) -> Result<Estimate> {
    let sample = Sample::of(task);
    let (low, high) = sample.ends();
    let is_constant = low == high && task.data.censored.is_none();
    let has_spread = task.fixed.len() > 1
        && task.fixed.iter().all(Option::is_none)
        && !task.form.support(None).is_discrete();
    if is_constant && has_spread {
        return Err(constant(low));
    }
    match search(task, &sample) {
        Ok(estimate) if is_constant && !estimate.converged => Err(constant(low)),
        Err(error) if is_constant && is_growth(&error) => Err(constant(low)),
        result => result,
    }
}

/// Every parameter: its fixed value, or a valid guess.
fn first_values(task: &Task<'_>, sample: &Sample, spread: f64) -> Result<Vec<Dense>> {
    let mut guesses = start(task, sample).into_iter();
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
        let ((least, most), is_chance) = (param.constraint.range(), param.name == "probs");
        let guess = match param.constraint {
            _ if fixed.is_some() => return Ok(fixed.clone()),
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
            _ if is_chance => 0.5,
            _ if param.name == "scale" => spread,
            _ => 1.5,
        };
        Dense::scalar(guess).map(Some)
    };
    Ok(task
        .form
        .params
        .iter()
        .zip(task.fixed)
        .map(value)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect())
}

fn search(task: &Task<'_>, sample: &Sample) -> Result<Estimate> {
    let (family, (low, high)) = (task.form.name, sample.ends());
    let spread = [sample.moments(|x| x).1, high.abs(), 1.0]
        .into_iter()
        .find(|spread| spread.is_normal())
        .unwrap_or(1.0);
    let mut values = first_values(task, sample, spread)?;
    let mut engine = task.build(&values)?;
    let mut model = Model::new(&mut engine, &task.data)?;
    let free: Vec<_> = task
        .form
        .params
        .iter()
        .zip(task.fixed)
        .filter(|pair| pair.1.is_none())
        .map(|pair| pair.0)
        .collect();
    // A fixed tail index may leave rows beyond an end, which a wider scale takes in.
    if let Some(scale) = model
        .place("scale")
        .filter(|_| task.known("tail").is_some() && task.known("scale").is_none())
    {
        for _ in 0..60 {
            model.values[scale][0] *=
                if model.likelihood()? == f64::NEG_INFINITY { 2.0 } else { break };
        }
    }
    let kink =
        kinked(family).filter(|name| task.known(name).is_none()).and_then(|name| model.place(name));
    // The free parameters that Newton's method does not move.
    let mut held: Vec<_> = kink.into_iter().collect();
    for (param, place) in
        free.iter().filter_map(|param| Some((param, model.place(param.name)?))).collect::<Vec<_>>()
    {
        let (own, (least, most)) = (model.values[place][0], param.constraint.range());
        let chart = match end_side(family, param.name) {
            _ if Some(place) == kink => continue,
            Some(side) => end_chart(task, &mut model, place, side, [low, high], spread)?,
            None if own <= least || own >= most => None,
            None if most == 1.0 => Some(Chart::Logit),
            None => Some(if least >= 0.0 { Chart::POSITIVE } else { Chart::Linear }),
        };
        let unit = if param.name == "loc" && chart == Some(Chart::Linear) && has_plain_loc(family) {
            spread.min(model.place("scale").map_or(spread, |scale| model.values[scale][0]))
        } else {
            1.0
        };
        chart.map_or_else(
            || held.push(place),
            |chart| model.axes.push(Axis::new(place, vec![0], chart, unit)),
        );
    }

    let mut converged = settle(&mut model, &mut held, family)?;
    if let Some(place) = kink {
        converged = along_kinks(&mut model, &mut held, family, place, sample)?;
    }
    if model
        .place("tail")
        .is_some_and(|tail| model.values[tail][0] <= -0.999 && task.known("tail").is_none())
    {
        return Err(no_maximum("it grows without bound once `tail` is below -1"));
    }
    let mut estimate = model.estimate(converged)?;
    // A Laplace's information about its location is the inverse square of its scale.
    held.iter().for_each(|&place| {
        estimate.errors[place][0] = if family == "laplace" {
            estimate.values[1][0] / task.data.total().sqrt()
        } else {
            f64::NAN
        }
    });
    if let Some(covariance) = &mut estimate.covariance {
        held.iter().for_each(|&place| {
            covariance[place * (estimate.errors.len() + 1)] =
                estimate.errors[place][0] * estimate.errors[place][0]
        });
    }
    let floats =
        values.iter_mut().zip(task.form.params).filter(|pair| !pair.1.constraint.is_integer());
    floats.zip(&estimate.values).for_each(|((slot, _), value)| slot[0] = value[0]);
    Ok(Estimate { values, free: free.len(), ..estimate })
}

/// The chart of an end of the support, beyond the outermost row; or none, if it stays at that row.
fn end_chart(
    task: &Task<'_>,
    model: &mut Model<'_>,
    place: usize,
    side: f64,
    ends: [f64; 2],
    spread: f64,
) -> Result<Option<Chart>> {
    let edge = ends[usize::from(side > 0.0)];
    if model.values[place][0] == edge {
        // Only a censored row can gain from an end that lies further out.
        let at_edge = model.likelihood()?;
        model.values[place][0] =
            edge + side * 1e-3 * if task.form.name == "pareto" { spread.min(edge) } else { spread };
        if task.data.censored.is_none() || model.likelihood()? < at_edge {
            model.values[place][0] = edge;
            return Ok(None);
        }
    }
    Ok(Some(Chart::Log(edge, side)))
}

/// Climbs. An end that runs up against the outermost row is held there.
fn settle(model: &mut Model<'_>, held: &mut Vec<usize>, family: &str) -> Result<bool> {
    loop {
        let (axis, upwards) = match model.climb()? {
            Outcome::Stopped { converged } => return Ok(converged),
            Outcome::Runaway(axis, upwards) => (axis, upwards),
        };
        let Axis { param, chart, .. } = model.axes[axis];
        match chart {
            Chart::Log(edge, _) if !upwards && may_touch_rows(family, model.name(param)) => {
                model.values[param][0] = edge
            }
            _ => return Err(model.runaway(axis, upwards)),
        }
        held.push(model.axes.remove(axis).param);
    }
}

/// Moves a parameter among the observations, and the others after it, until no such move gains.
fn along_kinks(
    model: &mut Model<'_>,
    held: &mut Vec<usize>,
    family: &str,
    place: usize,
    sample: &Sample,
) -> Result<bool> {
    let points = &sample.points;
    // A Laplace's likelihood has one peak in its location, so only the best row need be tried.
    let tries = if family == "laplace" { 1 } else { 12 };
    let (width, mut converged) = (((1 << 22) / points.len()).max(16), true);
    for _ in 0..50 {
        let (best, values, axes, was_held) =
            (model.likelihood()?, model.values.clone(), model.axes.clone(), held.clone());
        // Some evenly spread rows, then those around the best of them, and so on.
        let (mut range, mut found) = (0..points.len(), Vec::new());
        loop {
            let stride = range.len().div_ceil(width);
            for i in range.step_by(stride) {
                model.values[place][0] = points[i].0;
                found.push((model.likelihood()?, i));
            }
            found.sort_by(|a, b| b.0.total_cmp(&a.0));
            range = if stride > 1 {
                found[0].1.saturating_sub(stride)..(found[0].1 + stride).min(points.len())
            } else {
                break;
            };
        }
        let mut winner = None;
        for &(_, i) in found.iter().filter(|own| own.0.is_finite()).take(tries) {
            (model.values, model.axes, *held) = (values.clone(), axes.clone(), was_held.clone());
            model.values[place][0] = points[i].0;
            let (settled, own) = (settle(model, held, family)?, model.likelihood()?);
            if own
                > winner.as_ref().map_or(best + 1e-12 * best.abs(), |winner: &(f64, _, _)| winner.0)
            {
                winner =
                    Some((own, settled, (model.values.clone(), model.axes.clone(), held.clone())));
            }
        }
        let Some((_, settled, state)) = winner else {
            (model.values, model.axes, *held) = (values, axes, was_held);
            return Ok(converged);
        };
        ((model.values, model.axes, *held), converged) = (state, settled);
    }
    Ok(false)
}
