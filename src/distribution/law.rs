//! The tails and moments that a family supplies, and the kernels that are compiled from them.

use super::family::{ColumnKernel, first};
use super::precise::Link;
use super::shortcut::Shortcuts;
use super::{Family, Summary, Support};
use crate::simd::{Column, Lane, Mask, Real, map_lanes, map_lanes_to};
use crate::special::{Dual, Level, Tail};

/// Which of a law's formulas exist on lanes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Closed {
    Neither,
    Tail,
    Both,
}

/// The tails, quantiles and moments of a [`Family`]. All but the shortcuts run in f64. The driver sees to NaN, to
/// values outside the support, and to laws of one point.
pub(crate) trait Law<const N: usize, const K: usize>: Family<N, K> {
    const CLOSED: Closed;
    const SHORTCUTS: Shortcuts = Shortcuts::NONE;
    /// The place of a parameter that only shifts the law, if the density may have a spike there that
    /// is narrower than a float and too light for a difference of tails to show.
    const LOCATION: Option<usize> = None;

    /// Whether the density repeats outside the support.
    const IS_PERIODIC: bool = false;

    /// For a law whose draws may round onto a pole, underflow or overflow: a scale on which they do not.
    fn link(_params: [Dual; N]) -> Option<Link> {
        None
    }

    /// At `x` inside the bounds, a whole number for counts. Unknown leaves it to `exact_tail`.
    #[inline(always)]
    fn tail<R: Real>(_params: [R; N], _x: R) -> Tail<R> {
        Tail::unknown()
    }

    /// One that is not finite is solved for instead. For counts it is only a guess.
    #[inline(always)]
    fn quantile<R: Real>(_params: [R; N], _level: Level<R>) -> R {
        R::from(f64::NAN)
    }

    /// At `x` strictly below the upper end, and not below the lower.
    fn exact_tail(_params: [f64; N], _x: f64) -> Tail {
        Tail::unknown()
    }

    /// Where the search for a quantile starts. `None` takes a normal approximation.
    fn guess(_params: [f64; N], _level: Level) -> Option<f64> {
        None
    }

    /// The least and greatest values that can be drawn, where the bounds do not say.
    fn ends(params: [f64; N]) -> (f64, f64) {
        let (low, high) = Self::bounds(params.map(Lane::<f64>));
        (low.0, high.0)
    }

    /// `None` for a median that is to be found as a quantile.
    fn summary(params: [f64; N], moment: Summary) -> Option<f64>;

    /// For counts: the log mass at `k + offset`, continued smoothly between the integers.
    fn smooth_log_prob(params: [f64; N], k: f64, offset: f64) -> Option<f64> {
        Self::repair(params, k + offset)
    }
}

/// From the columns of the parameters and the two of a [`Level`].
type QuantileKernel = fn(&[&[f64]], &mut [f64]) -> bool;

/// A [`Law`] as a table of functions.
pub(crate) struct LawTable {
    /// From the columns of the parameters and the value to the three of a [`Tail`].
    pub tail: Option<ColumnKernel<f64>>,
    pub quantile: Option<QuantileKernel>,
    pub shortcuts: Shortcuts,
    pub location: Option<usize>,
    pub is_periodic: bool,
    pub link: fn(&[f64]) -> Option<Link>,
    /// The bounds outside which no parameters near these have any mass.
    pub bounds: fn(&[f64]) -> (f64, f64),
    pub exact_tail: fn(&[f64], f64) -> Tail,
    pub guess: fn(&[f64], Level) -> Option<f64>,
    pub ends: fn(&[f64]) -> (f64, f64),
    pub summary: fn(&[f64], Summary) -> Option<f64>,
    pub smooth_log_prob: fn(&[f64], f64, f64) -> Option<f64>,
}

/// Beyond this a level's mass has underflowed, and only the solver, which works in logs, is right.
const LEAST_LN_MASS: f64 = -700.0;

#[inline(always)]
pub(super) fn tail<F: Law<N, K>, R: Real, const N: usize, const K: usize>(
    params: [R; N],
    x: R,
) -> Tail<R> {
    let x = if F::SUPPORT.is_discrete() { x.floor() } else { x };
    let (tail, (low, high)) = (F::tail(params, x), F::bounds(params));
    let is_below = if matches!(F::SUPPORT, Support::Interval(..)) { x.le(low) } else { x.lt(low) };
    let bounded =
        tail.unless(is_below, Tail::lower(0.0, 0.0)).unless(x.ge(high), Tail::upper(0.0, 0.0));
    let tail = if matches!(F::SUPPORT, Support::REAL) { tail } else { bounded };
    Tail { factor: x.is_finite().pick(tail.factor, f64::NAN), ..tail }
}

#[inline(always)]
pub(super) fn quantile<F: Law<N, K>, R: Real, const N: usize, const K: usize>(
    params: [R; N],
    level: Level<R>,
) -> R {
    let (x, (low, high)) = (F::quantile(params, level), F::bounds(params));
    let inside = if matches!(F::SUPPORT, Support::REAL) { x } else { x.max(low).min(high) };
    let is_held =
        if R::SINGLE { level.mass.abs().gt(0.0) } else { level.ln_mass.gt(LEAST_LN_MASS) };
    (x.is_finite() & is_held).pick(inside, f64::NAN)
}

fn tail_kernel<F: Law<N, K>, const N: usize, const K: usize>(
    columns: &[&[f64]],
    len: usize,
    out: &mut [Column<f64>],
) {
    map_lanes_to::<f64, false, N, 1, 3>(
        columns,
        len,
        out,
        #[inline(always)]
        |params, [x]| {
            let Tail { factor, exponent, rest } = tail::<F, _, N, K>(params, x);
            [factor, exponent, rest]
        },
    );
}

fn quantile_kernel<F: Law<N, K>, const N: usize, const K: usize>(
    columns: &[&[f64]],
    out: &mut [f64],
) -> bool {
    map_lanes::<f64, false, N, 2, 0>(
        columns,
        out,
        #[inline(always)]
        |params, [mass, ln_mass], []| quantile::<F, _, N, K>(params, Level { mass, ln_mass }),
    )
}

impl LawTable {
    pub(crate) const fn of<F: Law<N, K>, const N: usize, const K: usize>() -> Self {
        Self {
            tail: if const { matches!(F::CLOSED, Closed::Neither) } {
                None
            } else {
                Some(tail_kernel::<F, N, K>)
            },
            quantile: if const { matches!(F::CLOSED, Closed::Both) } {
                Some(quantile_kernel::<F, N, K>)
            } else {
                None
            },
            shortcuts: F::SHORTCUTS,
            location: F::LOCATION,
            is_periodic: F::IS_PERIODIC,
            link: |params| F::link(std::array::from_fn(|j| Dual::parameter(j, params[j]))),
            bounds: |params| {
                let (low, high) = F::bounds(first(params).map(Lane::<f64>));
                (low.0, high.0)
            },
            exact_tail: |params, x| F::exact_tail(first(params), x),
            guess: |params, level| F::guess(first(params), level),
            ends: |params| F::ends(first(params)),
            summary: |params, moment| F::summary(first(params), moment),
            smooth_log_prob: |params, k, offset| F::smooth_log_prob(first(params), k, offset),
        }
    }
}
