//! What the rank statistics share: a symmetric law, from the number of orders that give each value.

use super::toolkit::*;
use crate::drivers::tabulated::driver::{Listing, Tabulated};
use crate::drivers::tabulated::rows::{Rows, table};
use crate::tensor::TensorRef;
use crate::tensor::shape::broadcast_all;

pub(super) trait Ranks {
    /// The greatest value, in words.
    const LAST: &'static str;
    /// The limit on it, within which the number of all orders is a finite f64.
    const LIMIT: (f64, &'static str);

    fn last(counts: &[f64]) -> f64;
    /// Writes the number of orders for each value up to the middle.
    fn count(counts: &[f64], ways: &mut [f64]) -> Result<()>;
}

pub(super) const fn driver<T: Ranks>() -> Tabulated {
    Tabulated {
        listing: Listing::Counts(T::LAST),
        check: check::<T>,
        rows: rows::<T>,
        gradient: |_, _| Ok(()),
        divergence: |_, _| None,
        estimator,
    }
}

/// The counts of each distribution of the batch, along a last axis.
fn members(values: &[TensorRef<'_>], batch: &[usize]) -> Result<Dense> {
    let columns = values.iter().map(|value| Dense::broadcast(value, batch)).try_vec_ok()?;
    Dense::from_fn(&[columns[0].len(), columns.len()], |k| {
        columns[k % columns.len()][k / columns.len()]
    })
}

fn check<T: Ranks>(given: &Given<'_>, _: &[Extent]) -> Result<()> {
    let batch = broadcast_all((0..given.values.len()).map(|place| given.axes(place).0))?;
    let members = members(given.values, &batch)?;
    let Some(row) = members.chunks(members.width()).position(|own| T::last(own) > T::LIMIT.0)
    else {
        return Ok(());
    };
    let index = crate::tensor::shape::unravel(row, &batch);
    let describe = |place| {
        crate::tensor::violations::describe(given.name(place), &given.values[place], &index)
    };
    let offenders = Vec::from_iter((0..given.values.len()).map(describe)).join(" and ");
    Err(error!(Parameter, "{}, but {offenders}", T::LIMIT.1))
}

fn rows<T: Ranks>(values: &[TensorRef<'_>], batch: &[usize]) -> Result<Rows> {
    let members = members(values, batch)?;
    let each = members.chunks(members.width());
    let width = each.clone().map(T::last).fold(0.0, f64::max) as usize + 1;
    let (mut weights, mut logs) = (table(each.len(), width)?, table(each.len(), width)?);
    for ((counts, weights), logs) in each.zip(weights.chunks_mut(width)).zip(logs.chunks_mut(width))
    {
        let last = T::last(counts) as usize;
        T::count(counts, &mut weights[..=last / 2])?;
        (last / 2 + 1..=last).for_each(|k| weights[k] = weights[last - k]);
        let total = crate::tensor::reduce::sum(&weights[..=last]);
        logs.iter_mut().zip(&*weights).for_each(|(log, ways)| *log = ln(ways / total));
    }
    Rows::new(batch, width, [weights, logs], None)
}

/// There is nothing to estimate, so a fit gives the likelihood.
fn estimator(task: &Task<'_>) -> Result<Option<Solution>> {
    task.check()?;
    let fixed = task.fixed.iter().zip(task.form.params).map(|(fixed, param)| match fixed {
        Some(fixed) => fixed.try_clone(),
        None => Err(error!(Parameter, "`{}` cannot be estimated, so it must be fixed", param.name)),
    });
    task.solved(fixed.try_vec_ok()?, Vec::new(), 0)
}
