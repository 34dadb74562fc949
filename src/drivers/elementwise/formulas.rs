//! The rules that the driver adds to a family's formulas: the support, NaN, and what is left for repair.

use crate::api::support::Support;
use crate::define::family::Family;
use crate::simd::{Mask, Number, Real};
use crate::special::{Tail, TailMass};

/// Beyond this a level's mass has underflowed, and only the solver, which works in logs, is right.
const LEAST_LN_MASS: f64 = -700.0;

/// The parameters, from a slice that may have more.
#[inline(always)]
pub(crate) fn first<T: Copy, const N: usize>(values: &[T]) -> [T; N] {
    *values.first_chunk().expect("one value for each parameter")
}

/// `None` if no value is outside the support.
#[inline(always)]
pub(crate) fn is_outside<F: Family<N>, R: Real, const N: usize>(
    params: [R; N],
    x: R,
) -> Option<R::Mask> {
    if const { matches!(F::SUPPORT, Support::REAL) } {
        return None;
    }
    let (low, high) = F::bounds(params);
    let outside = x.lt(low) | x.gt(high);
    Some(if const { F::SUPPORT.is_discrete() } { outside | x.floor().lt(x) } else { outside })
}

/// The log density, or NaN where the formula is not finite or has cancelled too far.
#[inline(always)]
pub(crate) fn log_prob_or_nan<F: Family<N>, R: Real, const N: usize>(params: [R; N], x: R) -> R {
    let checked = F::log_prob(params, x).checked();
    match is_outside::<F, R, N>(params, x) {
        Some(outside) => outside.pick(f64::NEG_INFINITY, checked),
        None => checked,
    }
}

/// The formula as it is: its value, the size of its terms, and that value unless it needs repair.
#[inline(never)]
pub(crate) fn raw_log_prob<F: Family<N>, const N: usize>(params: &[f64], x: f64) -> [f64; 3] {
    let sum = F::log_prob(first(params).map(Number::<f64>), Number(x));
    [sum.value.0, sum.size.0, sum.checked().0]
}

/// The log density for any valid parameters and any value.
pub(crate) fn log_prob_repaired<F: Family<N>, const N: usize>(params: &[f64], x: f64) -> f64 {
    let row = first::<_, N>(params).map(Number::<f64>);
    if x.is_infinite() || is_outside::<F, _, N>(row, Number(x)).is_some_and(|outside| outside.0) {
        return f64::NEG_INFINITY;
    }
    let [value, _, checked] = raw_log_prob::<F, N>(params, x);
    if x.is_nan() || !checked.is_nan() {
        return if x.is_nan() { x } else { checked };
    }
    match F::exact_log_prob(first(params), x).unwrap_or(value) {
        log if log.is_nan() => {
            let (low, high) = F::bounds(row);
            limit_at_end(&|x| raw_log_prob::<F, N>(params, x)[0], (low.0, high.0), x)
        }
        log => log,
    }
}

/// At an end of the support, a formula may give 0 times infinity where the log density has a limit. One that still
/// changes on the way there is infinite. Anywhere else the result is NaN.
fn limit_at_end(log: &dyn Fn(f64) -> f64, (low, high): (f64, f64), x: f64) -> f64 {
    if x != low && x != high {
        return f64::NAN;
    }
    let gaps = if x == 0.0 {
        [1e-100, 1e-50]
    } else {
        [1.0, 1e4].map(|ulps| ulps * f64::EPSILON * x.abs())
    };
    match gaps.map(|gap| log(if x == low { x + gap } else { x - gap })) {
        [near, far] if (near - far).abs() > 1e-6 => (near - far) * f64::INFINITY,
        [near, _] => near,
    }
}

/// The log density, and its derivatives in the value and in the parameters. The first is NaN unless all are finite.
#[inline(always)]
pub(crate) fn gradient_or_nan<F: Family<N>, R: Real, const N: usize>(
    params: [R; N],
    x: R,
) -> (R, R, [R; N]) {
    let (score, (by_value, by_params)) =
        (log_prob_or_nan::<F, R, N>(params, x), F::gradient(params, x));
    let mut all = score + by_value;
    for slope in by_params {
        all = all + slope;
    }
    // Infinity times 0 is NaN. Outside the support, too, the repair has the answer.
    (all.mul_add(0.0, score), by_value, by_params)
}

/// The point at which a tail's formula is evaluated.
#[inline(always)]
pub(crate) fn tail_point<F: Family<N>, R: Real, const N: usize>(x: R) -> R {
    if const { F::SUPPORT.is_discrete() } { x.floor() } else { x }
}

/// The tail at any `x`, given the formula's at its [`tail_point`].
#[inline(always)]
pub(crate) fn bounded_tail<F: Family<N>, R: Real, const N: usize>(
    params: [R; N],
    x: R,
    mut tail: Tail<R>,
) -> Tail<R> {
    if const { !matches!(F::SUPPORT, Support::REAL) } {
        let (low, high) = F::bounds(params);
        let is_below = if const { matches!(F::SUPPORT, Support::Interval(..)) } {
            x.le(low)
        } else {
            x.lt(low)
        };
        tail =
            tail.unless(is_below, Tail::lower(0.0, 0.0)).unless(x.ge(high), Tail::upper(0.0, 0.0));
    }
    Tail { factor: x.is_finite().pick(tail.factor, f64::NAN), ..tail }
}

#[inline(always)]
pub(crate) fn tail<F: Family<N>, R: Real, const N: usize>(params: [R; N], x: R) -> Tail<R> {
    let x = tail_point::<F, R, N>(x);
    bounded_tail::<F, R, N>(params, x, F::tail(params, x))
}

/// The formula's quantile `x` within the support, or NaN if it must be solved for.
#[inline(always)]
pub(crate) fn bounded_quantile<F: Family<N>, R: Real, const N: usize>(
    params: [R; N],
    level: TailMass<R>,
    x: R,
) -> R {
    let (low, high) = F::bounds(params);
    let inside =
        if const { matches!(F::SUPPORT, Support::REAL) } { x } else { x.max(low).min(high) };
    let is_held =
        if R::IS_F32 { level.mass.abs().gt(0.0) } else { level.ln_mass.gt(LEAST_LN_MASS) };
    (x.is_finite() & is_held).pick(inside, f64::NAN)
}
