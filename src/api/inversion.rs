//! Quantiles from a distribution's own tails. All elements search in step, since a tail is
//! computed for a whole tensor.

use crate::api::gradient::request::Pulled;
use crate::api::gradient::request::{Quantity, weighted};
use crate::api::operations::TailOp;
use crate::api::raw::RawDistribution;
use crate::api::support::Support;
use crate::error::Result;
use crate::simd::scalar::exp;
use crate::special::TailMass;
use crate::special::solve::{CountSearch, RootSearch, SETTLED, Step, miss};
use crate::tensor::{Dense, TensorRef, TryVec};

pub(crate) fn level(op: TailOp, p: f64) -> TailMass {
    if op.is_log() { TailMass::from_log(p, op.is_upper()) } else { TailMass::new(p, op.is_upper()) }
}

/// `result`, or where a distribution lacks the operation, NaN.
pub(crate) fn if_supported(result: Result<Dense>, shape: &[usize]) -> Result<Dense> {
    match result {
        Err(error) if error.kind() == crate::ErrorKind::Unsupported => {
            Dense::from_fn(shape, |_| f64::NAN)
        }
        result => result,
    }
}

enum Search {
    Root(RootSearch),
    Count(CountSearch),
}

impl Search {
    fn new(support: Support, ends: (f64, f64), guess: f64) -> (Self, Step) {
        if support.is_discrete() {
            let (search, step) = CountSearch::new(ends, guess);
            return (Self::Count(search), step);
        }
        let (search, step) = RootSearch::new(ends, guess);
        (Self::Root(search), step)
    }
}

/// The quantiles that `op` asks for, in the shape of `levels`, to which the batch broadcasts. A
/// guess may be NaN.
pub(crate) fn invert(
    d: &dyn RawDistribution,
    op: TailOp,
    levels: &Dense,
    guesses: &Dense,
) -> Result<Dense> {
    invert_noisy(d, op, levels, guesses, &|_| 0.0)
}

/// Like [`invert`], where each element's tail has this relative noise.
pub(crate) fn invert_noisy(
    d: &dyn RawDistribution,
    op: TailOp,
    levels: &Dense,
    guesses: &Dense,

    noise: &dyn Fn(usize) -> f64,
) -> Result<Dense> {
    let ([low, high], is_smooth) =
        (d.ends(levels.shape())?, matches!(d.support(), Support::Interval(..)));
    let smaller = levels.iter().map(|&p| level(op, p)).try_vec()?;
    let start = |i: usize| {
        let (search, step) = Search::new(d.support(), (low[i], high[i]), guesses[i]);
        match smaller[i].ln_mass {
            _ if levels[i].is_nan() => (search, Step::Found(f64::NAN)),
            f64::NEG_INFINITY => {
                (search, Step::Found(if smaller[i].is_upper() { high[i] } else { low[i] }))
            }
            _ => (search, step),
        }
    };
    let mut searches = (0..levels.len()).map(start).try_vec()?;
    // Each search halves its floats at worst, so this ends.
    while searches.iter().any(|search| matches!(search.1, Step::Try(_))) {
        let points = Dense::from_fn(levels.shape(), |i| {
            if let Step::Try(x) = searches[i].1 { x } else { f64::NAN }
        })?;
        let (tails, densities) = if is_smooth {
            (
                by_side(&points, &|i| smaller[i].is_upper(), &|upper, x| {
                    d.tails(TailOp::of(false, upper, true), x)
                })?,
                d.scores(&points.tensor())?,
            )
        } else {
            (
                d.tails(TailOp::of(false, op.is_upper(), op.is_log()), &points.tensor())?,
                Dense::zeros(&[0])?,
            )
        };
        for (i, (search, step)) in
            searches.iter_mut().enumerate().filter(|pair| !points[pair.0].is_nan())
        {
            let is_enough = || op.has_reached(tails[i], levels[i]);
            *step = match search {
                Search::Count(search) => search.step(points[i], is_enough),
                Search::Root(search) if !is_smooth => {
                    search.step(points[i], if is_enough() { 1.0 } else { -1.0 }, f64::NAN)
                }
                Search::Root(search) => match miss(smaller[i], tails[i], || densities[i]) {
                    // In a gap of the support, the least such point is wanted.
                    (0.0, 0.0) => search.step(points[i], f64::MIN_POSITIVE, f64::NAN),
                    // In such noise Newton's steps never settle, and bisection would gain nothing.
                    (value, _) if noise(i) > 0.1 * SETTLED && value.abs() <= noise(i) => {
                        Step::Found(points[i])
                    }
                    (value, slope) => search.step(points[i], value, slope),
                },
            };
        }
    }
    Dense::from_fn(
        levels.shape(),
        |i| if let Step::Found(x) = searches[i].1 { x } else { f64::NAN },
    )
}

/// For each element, the operation of the upper or of the lower side.
pub(crate) fn by_side(
    values: &Dense,
    is_upper: &dyn Fn(usize) -> bool,
    operation: &dyn Fn(bool, &TensorRef<'_>) -> Result<Dense>,
) -> Result<Dense> {
    let mut results = values.only(|_| false)?;
    for upper in [false, true] {
        let own = values.only(|i| is_upper(i) == upper)?;
        if own.iter().any(|x| !x.is_nan()) {
            let own = operation(upper, &own.tensor())?;
            results = results.mapped(|i, other| if is_upper(i) == upper { own[i] } else { other });
        }
    }
    Ok(results)
}

/// Adds the derivatives of draws of a scalar distribution with a density: those of their smaller
/// tails, over that density. `pull` takes the tails'.
pub(crate) fn pull_draws(
    d: &dyn RawDistribution,
    at: Pulled<'_>,
    pull: &mut dyn FnMut(Pulled<'_>) -> Result<Dense>,
) -> Result<Dense> {
    let x = &at.values.tensor();
    let (scores, tails) = (d.scores(x)?, [d.tails(TailOp::LogCdf, x)?, d.tails(TailOp::LogSf, x)?]);
    for upper in [false, true] {
        let own = |i: usize| match exp(tails[usize::from(upper)][i] - scores[i]) {
            // A draw that has rounded onto an end has stopped moving.
            ratio
                if (tails[1][i] < tails[0][i]) != upper
                    || !ratio.is_finite() && !at.values[i].is_nan() =>
            {
                0.0
            }
            ratio => weighted(at.weights[i], if upper { ratio } else { -ratio }),
        };
        pull(Pulled {
            of: Quantity::of_tail(upper),
            values: at.values,
            weights: &Dense::from_fn(scores.shape(), own)?,
        })?;
    }
    Dense::zeros(scores.shape())
}
