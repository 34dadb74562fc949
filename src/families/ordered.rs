//! Ordered classes: how many cutpoints a latent response about a location exceeds.

use super::discrete::categorical::tally;
use super::toolkit::*;
use crate::define::observations::no_maximum;
use crate::drivers::tabulated::driver::{Listing, Tabulated, Terms};
use crate::drivers::tabulated::rows::{Rows, table};
use crate::simd::{exponentiate, map_lanes};
use crate::tensor::{TensorMut, TensorRef, shape::unravel, violations::describe};

/// The law of the latent response.
pub(crate) trait Response {
    /// The log of its mass between two cutpoints, which may be infinite.
    fn ln_mass<R: Real>(loc: R, low: R, high: R) -> R;

    /// The derivatives of that in its three arguments.
    fn slopes(loc: f64, low: f64, high: f64) -> [f64; 3];

    /// Its quantile at location 0, and the density there.
    fn quantile(p: f64) -> (f64, f64);
}

pub(crate) const fn driver<L: Response>() -> Tabulated {
    Tabulated {
        listing: Listing::Borders,
        check,
        rows: rows::<L>,
        gradient: gradient::<L>,
        divergence: |_, _| None,
        estimator: estimator::<L>,
    }
}

fn check(Given { values, .. }: &Given<'_>, _: &[Extent]) -> Result<()> {
    let (cuts, shape) = (&values[1], values[1].shape());
    let Some(fall) =
        (1..cuts.len()).find(|&i| i % shape[shape.len() - 1] > 0 && cuts.at(i) < cuts.at(i - 1))
    else {
        return Ok(());
    };
    let [before, after] = [fall - 1, fall].map(|i| describe("cutpoints", cuts, &unravel(i, shape)));
    Err(error!(
        Parameter,
        "`cutpoints` must not fall along the last axis, but {before} and {after}"
    ))
}

fn rows<L: Response>(values: &[TensorRef<'_>], batch: &[usize]) -> Result<Rows> {
    let (&borders, own_batch) = values[1].shape().split_last().unwrap_or((&0, &[]));
    let (locs, cuts, width) =
        (values[0].to_row_major::<f64>()?, values[1].to_row_major::<f64>()?, borders + 1);
    // The borders of each class.
    let own_rows = own_batch.iter().product();
    let (mut lows, mut highs) = (table(own_rows, width)?, table(own_rows, width)?);
    for (row, (lows, highs)) in lows.chunks_mut(width).zip(highs.chunks_mut(width)).enumerate() {
        (lows[0], highs[borders]) = (f64::NEG_INFINITY, f64::INFINITY);
        lows[1..].copy_from_slice(&cuts[row * borders..][..borders]);
        highs[..borders].copy_from_slice(&lows[1..]);
    }
    let [loc_shape, cut_shape, shape] =
        [(values[0].shape(), 1), (own_batch, width), (batch, width)]
            .map(|(batch, len)| [batch, &[len]].concat());
    let inputs = [
        &TensorRef::flat(&locs, &loc_shape),
        &TensorRef::flat(&lows, &cut_shape),
        &TensorRef::flat(&highs, &cut_shape),
    ];
    let (mut masses, mut logs) =
        (table(batch.iter().product(), width)?, table(batch.iter().product(), width)?);
    TensorMut::flat(&mut logs, &shape).map_blocks(&inputs, 8, &|_, columns, logs| {
        map_lanes(
            columns,
            logs,
            #[inline(always)]
            |[loc, low, high]: [Lane<f64>; 3], [], []| L::ln_mass(loc, low, high),
        );
        Ok(())
    })?;
    exponentiate(&logs, &mut masses);
    Rows::new(batch, width, [masses, logs], None)
}

fn gradient<L: Response>(
    Terms { params, ranges, .. }: &Terms<'_>,
    out: &mut [&mut [f64]],
) -> Result<()> {
    let (loc, cuts) = (params[0][0], params[1]);
    for (range, _, weight) in *ranges {
        let (first, last) = (
            range.start.checked_sub(1),
            range.end.checked_sub(1).filter(|&last| last < cuts.len()),
        );
        let (low, high) =
            (first.map_or(f64::NEG_INFINITY, |k| cuts[k]), last.map_or(f64::INFINITY, |k| cuts[k]));
        let [by_loc, by_low, by_high] = L::slopes(loc, low, high);
        out[0][0] += weight * by_loc;
        first.into_iter().for_each(|k| out[1][k] += weight * by_low);
        last.into_iter().for_each(|k| out[1][k] += weight * by_high);
    }
    Ok(())
}

/// The cutpoints that give each class its share. The location is free only beside fixed cutpoints, which it would
/// otherwise just shift.
fn estimator<L: Response>(task: &Task<'_>) -> Result<Option<Solution>> {
    let counts = tally(task)?;
    let (total, free) =
        (counts.iter().sum::<f64>(), if task.fixed[1].is_some() { 0 } else { counts.len() - 1 });
    if free > 0 && (counts[0] == 0.0 || counts[free] == 0.0) {
        return Err(no_maximum("the first or the last class never occurs"));
    }
    let (loc, mut below) = (task.fixed_number(0).unwrap_or(0.0), 0.0);
    let shares = Dense::from_fn(&[counts.len() - 1], |k| {
        below += counts[k];
        below / total
    })?;
    let values = vec![Dense::scalar(loc)?, shares.map(|_, p| loc + L::quantile(p).0)?];
    let errors = vec![
        Dense::scalar(0.0)?,
        shares.mapped(|_, p| (p * (1.0 - p) / total).sqrt() / L::quantile(p).1),
    ];
    let estimate = task.conclude(values, errors, free)?;
    Ok(Some(match task.fixed {
        [None, Some(_)] => Solution::Climb(estimate.values, 0),
        _ if task.data.censored.is_some() && free > 0 => Solution::Climb(estimate.values, 1),
        _ => Solution::Found(estimate),
    }))
}
