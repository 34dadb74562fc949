use super::categorical::tally;
use crate::define::observations::no_maximum;
use crate::drivers::tabulated::driver::{Listing, Tabulated, Terms};
use crate::drivers::tabulated::rows::{Rows, table};

use crate::families::toolkit::*;
use crate::simd::{exponentiate, map_lanes};
use crate::tensor::{TensorMut, TensorRef, shape::unravel, violations::describe};

family! {
    /// The ordered logistic distribution: the number of `cutpoints` that a logistic variable around
    /// `loc` exceeds.
    ///
    /// Cdf: `sigmoid(cutpoints[k] - loc)`, for the classes from 0.
    ///
    /// Mass: the step of the cdf at each class.
    ///
    /// It is Stan's `ordered_logistic`, which counts from 1, and Pyro's, whose `predictor` is
    /// `loc`.
    ///
    #[cfg_attr(doc, doc = plot!("ordered_logistic"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let rating = OrderedLogistic::new(0.0f64, [-1.0, 0.0, 2.0])?;
    /// assert!((rating.cdf_one(1)? - 0.5).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution is drawn from an alias table, a batch by binary search. Tables of the
    /// size of the batch times the classes are built on first use.
    pub discrete OrderedLogistic "ordered_logistic" {
        /// From the location and the cutpoints, which rise along the last axis.
        new(loc: Finite, cutpoints[1]: Finite) => &Tabulated {
            listing: Listing::Borders,
            check,
            rows,
            gradient,
            divergence: |_, _| None,
            estimator,
        };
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

fn rows(values: &[TensorRef<'_>], batch: &[usize]) -> Result<Rows> {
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
        // The difference of two sigmoids, as a product.
        map_lanes(
            columns,
            logs,
            #[inline(always)]
            |[loc, low, high]: [Lane<f64>; 3], [], []| {
                ln_1m_exp(low - high) - softplus(loc - high) - softplus(low - loc)
            },
        );
        Ok(())
    })?;
    exponentiate(&logs, &mut masses);
    Rows::new(batch, width, [masses, logs], None)
}

fn gradient(Terms { params, ranges, .. }: &Terms<'_>, out: &mut [&mut [f64]]) -> Result<()> {
    let (loc, cuts) = (params[0][0], params[1]);
    for (range, _, weight) in *ranges {
        let (first, last) = (
            range.start.checked_sub(1),
            range.end.checked_sub(1).filter(|&last| last < cuts.len()),
        );
        let (low, high) =
            (first.map_or(f64::NEG_INFINITY, |k| cuts[k]), last.map_or(f64::INFINITY, |k| cuts[k]));
        let (below, above, squeeze) =
            (of::sigmoid(low - loc), of::sigmoid(loc - high), 1.0 / exp_m1(high - low));
        out[0][0] += weight * (below - above);
        first.into_iter().for_each(|k| out[1][k] -= weight * (squeeze + below));
        last.into_iter().for_each(|k| out[1][k] += weight * (squeeze + above));
    }
    Ok(())
}

/// The cutpoints that give each class its share. The location is free only beside fixed cutpoints, which it would
/// otherwise just shift.
fn estimator(task: &Task<'_>) -> Result<Option<Solution>> {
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
    let values = vec![Dense::scalar(loc)?, shares.map(|_, p| loc + ln_ratio(p, 1.0 - p))?];
    let errors = vec![
        Dense::scalar(0.0)?,
        shares.mapped(|_, p| 1.0 / ((p * (1.0 - p) / total).sqrt() * total)),
    ];
    let estimate = task.conclude(values, errors, free)?;
    Ok(Some(match task.fixed {
        [None, Some(_)] => Solution::Climb(estimate.values, 0),
        _ if task.data.censored.is_some() && free > 0 => Solution::Climb(estimate.values, 1),
        _ => Solution::Found(estimate),
    }))
}
