//! Root finding and searching that always end: each keeps a bracket, and can halve its floats.

use super::{Level, Tail};
use crate::simd::scalar::{exp, exp_m1};

/// Convergence is quadratic, so after a relative step this small the next is lost in rounding.
pub(crate) const SETTLED: f64 = 1e-7;

/// The float halfway between two, counting floats.
fn middle_float(low: f64, high: f64) -> f64 {
    let flip = |bits: i64| if bits < 0 { i64::MIN - bits } else { bits };
    let rank = |x: f64| flip(x.to_bits().cast_signed());
    f64::from_bits(flip(rank(low).midpoint(rank(high))).cast_unsigned())
}

/// The root of a rising function between two ends, perhaps infinite, at which it is not evaluated.
/// `f` gives the value, which is relative in nature, and the slope or NaN.
///
/// Newton's steps are taken in the log of the distance from the nearer finite end, where powers
/// are straight lines. One that leaves the bracket or gains too little gives way to bisection.
pub(crate) fn solve(ends: (f64, f64), guess: f64, f: &mut dyn FnMut(f64) -> (f64, f64)) -> f64 {
    let ((mut low, mut high), mut misses) = (ends, [f64::INFINITY; 2]);
    let (mut x, mut previous) = (guess.max(low.next_up()).min(high.next_down()), f64::INFINITY);
    let mut newton_steps = 0..60;
    while low < x && x < high {
        let (value, slope) = f(x);
        if value == 0.0 || value.is_nan() {
            return x + value;
        }
        (*if value < 0.0 { &mut low } else { &mut high }, misses[usize::from(value > 0.0)]) =
            (x, value.abs());
        let distance = if x - ends.0 <= ends.1 - x { x - ends.0 } else { x - ends.1 };
        let step = -value / slope;
        let next = x + if distance.is_finite() { distance * exp_m1(step / distance) } else { step };
        let next = if distance.is_finite() && step / distance < -1.0 {
            (x - distance) + distance * exp(step / distance)
        } else {
            next
        };
        let is_sound = slope > 0.0 && slope.is_finite();
        let is_done = value.abs() < SETTLED && step.abs() <= SETTLED * x.abs().min(distance.abs());
        if is_sound && (is_done || next == x && value.abs() < 1e-3) {
            return next.clamp(low, high);
        }
        let is_gaining = is_sound && value.abs() < 0.9 * previous && newton_steps.next().is_some();
        let next = next.max(low.next_up()).min(high.next_down());
        (x, previous) =
            if is_gaining { (next, value.abs()) } else { (middle_float(low, high), f64::INFINITY) };
    }
    // No float is left between them. A root beyond the last finite one rounds to the end.
    match (
        low == ends.0 && (low == 0.0 || low.is_infinite()),
        high == ends.1 && (high == 0.0 || high.is_infinite()),
    ) {
        (true, _) => low,
        (_, true) => high,
        _ if low == ends.0 || high != ends.1 && misses[0] < misses[1] => low,
        _ => high,
    }
}

/// The quantile of a continuous distribution: the root of the log of its smaller tail.
pub(crate) fn invert(
    level: Level,
    ends: (f64, f64),
    guess: f64,
    tail: &dyn Fn(f64) -> Tail,
    ln_density: &dyn Fn(f64) -> f64,
) -> f64 {
    let upper = level.is_upper();
    if level.ln_mass == f64::NEG_INFINITY {
        return if upper { ends.1 } else { ends.0 };
    }
    solve(ends, guess, &mut |x| {
        let ln_tail = tail(x).ln(upper);
        // Further out, the difference of these logs has no digits left.
        let slope = if ln_tail > -1e7 { exp(ln_density(x) - ln_tail) } else { f64::NAN };
        (if upper { level.ln_mass - ln_tail } else { ln_tail - level.ln_mass }, slope)
    })
}

/// The least integer between two ends that is `enough`, as the upper end is taken to be.
pub(crate) fn least_count(ends: (f64, f64), guess: f64, enough: &dyn Fn(f64) -> bool) -> f64 {
    let (mut low, mut high) = ((ends.0 - 1.0).min(ends.0.next_down()), ends.1);
    let (mut k, mut stride) = (guess.floor().max(ends.0).min(ends.1).min(f64::MAX), 1.0);
    let (mut has_low, mut has_high) = (false, false);
    loop {
        if k >= ends.1 || enough(k) {
            (high, has_high) = (k, true)
        } else {
            (low, has_low) = (k, true)
        }
        // Gallop until the answer is passed, then halve.
        stride = f64::max(stride, k.abs() * 4e-16).floor();
        let leap = if has_high { high - stride } else { low + stride };
        stride *= if stride < 64.0 { 2.0 } else { stride.sqrt() };
        let is_wide = low >= 0.0 && high > 4.0 * (low + 1.0);
        let middle = if is_wide { middle_float(low + 1.0, high) } else { 0.5 * low + 0.5 * high };
        let inside = |k: &f64| low < *k && *k < high;
        let leap = Some(leap).filter(|leap| !(has_low && has_high) && inside(leap));
        match leap.or([middle.floor(), middle.ceil(), f64::MAX].into_iter().find(inside)) {
            Some(next) => k = next,
            None => return high,
        }
    }
}
