//! The scalar families that are fitted by counting, or by a search among integers.

use super::columns::{Estimate, Task};
use super::model::Model;
use super::observations::{keeps_growing, no_maximum};
use super::starts::Sample;
use crate::distribution::unsupported;
use crate::error::{Error, Result, error};
use crate::simd::scalar::ln;
use crate::special::saddle::ln_ratio;
use crate::special::solve::least_count;
use crate::tensor::Dense;

const MAX_CLASSES: f64 = (1 << 24) as f64;

/// The weight of each class.
fn tally(task: &Task<'_>) -> Result<Dense> {
    let (support, greatest) = (task.form.support(None), (task.greatest)());
    if greatest >= MAX_CLASSES {
        return Err(error!(Value, "class {greatest} is beyond the 2^24 that can be fitted"));
    }
    let mut counts = Dense::zeros(&[greatest as usize + 1])?;
    task.data.rows().for_each(|row| {
        counts[task.data.stand_in(row, support).min(greatest) as usize] += task.data.weight(row)
    });
    // Censored rows may belong to any class, so the search starts with some weight in each.
    let prior = if task.data.censored.is_some() {
        0.1 * task.data.total() / counts.len() as f64
    } else {
        0.0
    };
    Ok(counts.mapped(|_, count| count + prior))
}

fn classes(task: &Task<'_>) -> Result<Estimate> {
    let (counts, last) = (tally(task)?, task.form.params[task.fixed.len() - 1].name);
    let (total, free) =
        (counts.iter().sum::<f64>(), if task.known(last).is_some() { 0 } else { counts.len() - 1 });
    let by_share = |formula: &dyn Fn(f64) -> f64| counts.map(|_, count| formula(count / total));
    let spread = |p: f64| (p * (1.0 - p) / total).sqrt();
    let (values, errors) = match last {
        "probs" => (vec![by_share(&|p| p)?], vec![by_share(&spread)?]),
        "logits" => (vec![by_share(&ln)?], vec![by_share(&|p| spread(p) / p)?]),
        _ if free > 0 && (counts[0] == 0.0 || counts[free] == 0.0) => {
            return Err(no_maximum("the first or the last class never occurs"));
        }
        _ => {
            let (loc, mut below) = (task.known("loc").map_or(0.0, |loc| loc[0]), 0.0);
            let shares = Dense::from_fn(&[counts.len() - 1], |k| {
                below += counts[k];
                below / total
            })?;
            (
                vec![Dense::scalar(loc)?, shares.map(|_, p| loc + ln_ratio(p, 1.0 - p))?],
                vec![Dense::scalar(0.0)?, shares.mapped(|_, p| 1.0 / (spread(p) * total))],
            )
        }
    };
    let estimate = task.conclude(values, errors, free)?;
    // The location is free only beside fixed cutpoints, which it would otherwise just shift.
    let moves_loc =
        last == "cutpoints" && task.known("cutpoints").is_some() && task.known("loc").is_none();
    if !moves_loc && (task.data.censored.is_none() || free == 0) {
        return Ok(estimate);
    }
    let mut engine = task.build(&estimate.values)?;
    let mut model = Model::new(&mut engine, &task.data)?;
    model.free(if moves_loc { 0 } else { task.fixed.len() - 1 }, false)?;
    model.maximise()
}

/// The successes in the population, in which the likelihood has one peak.
fn hypergeometric(task: &Task<'_>) -> Result<Estimate> {
    let (Some(population), Some(draws)) = (task.known("population"), task.known("draws")) else {
        return Err(error!(
            Parameter,
            "`population` and `draws` cannot be estimated, so they must be fixed"
        ));
    };
    let (sample, values) = (Sample::of(task)?, |successes: f64| {
        Ok::<_, Error>(vec![population.try_clone()?, Dense::scalar(successes)?, draws.try_clone()?])
    });
    let at = |successes: f64| {
        values(successes)
            .and_then(|values| task.data.value(&task.build(&values)?))
            .unwrap_or(f64::NEG_INFINITY)
    };
    let (least, most) =
        (sample.ends().1.min(population[0]), population[0] - (draws[0] - sample.ends().0).max(0.0));
    let best = least_count(
        (least, most.max(least)),
        sample.moments(|x| x).0 / draws[0] * population[0],
        &|k| at(k + 1.0) <= at(k),
    );
    task.conclude(values(best)?, Vec::new(), usize::from(task.known("successes").is_none()))
}

/// The ends of a discrete uniform. Censored rows may pull one beyond the outermost row.
fn range(task: &Task<'_>) -> Result<Estimate> {
    let (low, high) = Sample::of(task)?.ends();
    let mut ends = [("low", low), ("high", high)]
        .map(|(name, own)| task.known(name).map_or(own, |fixed| fixed[0]));
    for place in [0, 1, 0, 1]
        .into_iter()
        .filter(|&place| task.data.censored.is_some() && task.fixed[place].is_none())
    {
        let moved =
            |steps: f64| if place == 0 { [low - steps, ends[1]] } else { [ends[0], high + steps] };
        let at = |steps: f64| {
            task.data.value(
                &task.build(&[Dense::scalar(moved(steps)[0])?, Dense::scalar(moved(steps)[1])?])?,
            )
        };
        let steps = least_count(
            (0.0, 1e15),
            0.0,
            &|steps| !matches!((at(steps), at(steps + 1.0)), (Ok(here), Ok(next)) if next > here),
        );
        ends = if steps < 1e6 * (high - low + 1.0) {
            moved(steps)
        } else {
            return Err(keeps_growing("the range widens"));
        };
    }
    task.conclude(
        vec![Dense::scalar(ends[0])?, Dense::scalar(ends[1])?],
        Vec::new(),
        task.fixed.iter().filter(|fixed| fixed.is_none()).count(),
    )
}

/// `None` for any other family.
pub(super) fn fit(task: &Task<'_>) -> Result<Option<Estimate>> {
    let free = usize::from(task.fixed[0].is_none());
    match task.form.name {
        "categorical" | "ordered_logistic" => classes(task),
        "hypergeometric" => hypergeometric(task),
        "discrete_uniform" => range(task),
        "delta" | "empirical" if task.data.censored.is_some() => {
            Err(unsupported("fitting censored rows"))
        }
        "empirical" if task.data.weights.is_some() => Err(unsupported("fitting weighted rows")),
        "delta" => task.conclude(
            vec![Dense::scalar(Sample::of(task)?.ends().0)?],
            vec![Dense::scalar(f64::NAN)?],
            free,
        ),
        "empirical" => {
            let values = Dense::of(&task.data.values)?;
            task.conclude(
                vec![values.try_clone()?],
                vec![values.mapped(|_, _| f64::NAN)],
                free * task.data.len(),
            )
        }
        _ => return Ok(None),
    }
    .map(Some)
}
