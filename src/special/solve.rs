//! Root finding and searching that always end: each keeps a bracket, and can halve its floats.

use super::{Tail, TailMass};
use crate::simd::scalar::{exp, exp_m1};

/// Convergence is quadratic, so after a relative step this small the next is lost in rounding.
pub(crate) const SETTLED: f64 = 1e-7;

/// The float halfway between two, counting floats.
pub(super) fn middle_float(low: f64, high: f64) -> f64 {
    let flip = |bits: i64| if bits < 0 { i64::MIN - bits } else { bits };
    let rank = |x: f64| flip(x.to_bits().cast_signed());
    f64::from_bits(flip(rank(low).midpoint(rank(high))).cast_unsigned())
}

/// A search that its caller drives, so that many can share each evaluation of a tensor.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Try(f64),
    Found(f64),
}

/// The search for the root of a rising function between two ends, perhaps infinite, at which it is
/// not evaluated.
///
/// Newton's steps are taken in the log of the distance from the nearer finite end, where powers
/// are straight lines. One that leaves the bracket or gains too little gives way to bisection.
pub(crate) struct RootSearch {
    ends: (f64, f64),
    low: f64,
    high: f64,
    misses: [f64; 2],
    previous: f64,
    newton_steps: std::ops::Range<u32>,
}

impl RootSearch {
    pub(crate) fn new(ends @ (low, high): (f64, f64), guess: f64) -> (Self, Step) {
        let search = Self {
            ends,
            low,
            high,
            misses: [f64::INFINITY; 2],
            previous: f64::INFINITY,
            newton_steps: 0..60,
        };
        let first = search.go_to(guess.max(low.next_up()).min(high.next_down()));
        (search, first)
    }

    /// Takes the value at `x`, which is relative in nature, and the slope or NaN.
    pub(crate) fn step(&mut self, x: f64, value: f64, slope: f64) -> Step {
        if value == 0.0 || value.is_nan() {
            return Step::Found(x + value);
        }
        *if value < 0.0 { &mut self.low } else { &mut self.high } = x;
        self.misses[usize::from(value > 0.0)] = value.abs();
        let Self { ends, low, high, .. } = *self;
        let distance = if x - ends.0 <= ends.1 - x { x - ends.0 } else { x - ends.1 };
        let step = -value / slope;
        let next = match step / distance {
            _ if !distance.is_finite() => x + step,
            ..-1.0 => (x - distance) + distance * exp(step / distance),
            _ => x + distance * exp_m1(step / distance),
        };
        let is_sound = slope > 0.0 && slope.is_finite();
        let is_done = value.abs() < SETTLED && step.abs() <= SETTLED * x.abs().min(distance.abs());
        if is_sound && (is_done || next == x && value.abs() < 1e-3) {
            return Step::Found(next.clamp(low, high));
        }
        let is_gaining =
            is_sound && value.abs() < 0.9 * self.previous && self.newton_steps.next().is_some();
        self.previous = if is_gaining { value.abs() } else { f64::INFINITY };
        self.go_to(if is_gaining {
            next.max(low.next_up()).min(high.next_down())
        } else {
            middle_float(low, high)
        })
    }

    fn go_to(&self, x: f64) -> Step {
        let Self { ends, low, high, misses, .. } = *self;
        if low < x && x < high {
            return Step::Try(x);
        }
        // No float is left between them. A root beyond the last finite one rounds to the end.
        let is_open = |bound: f64, end: f64| bound == end && (end == 0.0 || end.is_infinite());
        Step::Found(match (is_open(low, ends.0), is_open(high, ends.1)) {
            (true, _) => low,
            (_, true) => high,
            _ if low == ends.0 || high != ends.1 && misses[0] < misses[1] => low,
            _ => high,
        })
    }
}

/// Runs a [`RootSearch`]. `f` gives the value and the slope.
pub(crate) fn solve(ends: (f64, f64), guess: f64, f: &mut dyn FnMut(f64) -> (f64, f64)) -> f64 {
    let (mut search, mut step) = RootSearch::new(ends, guess);
    loop {
        match step {
            Step::Try(x) => {
                let (value, slope) = f(x);
                step = search.step(x, value, slope);
            }
            Step::Found(root) => return root,
        }
    }
}

/// The value and the slope whose root is the quantile at `level`, from the log of the tail on its
/// side and the log density.
pub(crate) fn miss(level: TailMass, ln_tail: f64, ln_density: impl FnOnce() -> f64) -> (f64, f64) {
    // Further out, the difference of these logs has no digits left.
    let slope = if ln_tail > -1e7 { exp(ln_density() - ln_tail) } else { f64::NAN };
    (if level.is_upper() { level.ln_mass - ln_tail } else { ln_tail - level.ln_mass }, slope)
}

/// The quantile of a continuous distribution: the root of the log of its smaller tail.
pub(crate) fn invert(
    level: TailMass,
    ends: (f64, f64),
    guess: f64,
    tail: &dyn Fn(f64) -> Tail,
    ln_density: &dyn Fn(f64) -> f64,
) -> f64 {
    let upper = level.is_upper();
    if level.ln_mass == f64::NEG_INFINITY {
        return if upper { ends.1 } else { ends.0 };
    }
    solve(ends, guess, &mut |x| miss(level, tail(x).ln(upper), || ln_density(x)))
}

/// The search for the least integer between two ends that is enough, as the upper end is taken to be.
#[derive(Clone, Copy)]
pub(crate) struct CountSearch {
    end: f64,
    low: f64,
    high: f64,
    stride: f64,
    /// Whether a count has been too few, and whether one has been enough.
    seen: [bool; 2],
}

impl CountSearch {
    pub(crate) fn new((first, end): (f64, f64), guess: f64) -> (Self, Step) {
        let low = (first - 1.0).min(first.next_down());
        (
            Self { end, low, high: end, stride: 1.0, seen: [false; 2] },
            Step::Try(guess.floor().max(first).min(end).min(f64::MAX)),
        )
    }

    pub(crate) fn step(&mut self, k: f64, enough: impl FnOnce() -> bool) -> Step {
        let is_enough = k >= self.end || enough();
        *if is_enough { &mut self.high } else { &mut self.low } = k;
        self.seen[usize::from(is_enough)] = true;
        // Gallop until the answer is passed, then halve.
        let (Self { low, high, seen, .. }, stride) =
            (*self, self.stride.max(k.abs() * 4e-16).floor());
        let leap = if seen[1] { high - stride } else { low + stride };
        self.stride = stride * if stride < 64.0 { 2.0 } else { stride.sqrt() };
        let is_wide = low >= 0.0 && high > 4.0 * (low + 1.0);
        let middle = if is_wide { middle_float(low + 1.0, high) } else { 0.5 * low + 0.5 * high };
        let inside = |k: &f64| low < *k && *k < high;
        let leap = Some(leap).filter(|leap| seen != [true; 2] && inside(leap));
        leap.or([middle.floor(), middle.ceil(), f64::MAX].into_iter().find(inside))
            .map_or(Step::Found(high), Step::Try)
    }
}

/// Runs a [`CountSearch`].
pub(crate) fn least_count(ends: (f64, f64), guess: f64, enough: &dyn Fn(f64) -> bool) -> f64 {
    let (mut search, mut step) = CountSearch::new(ends, guess);
    loop {
        match step {
            Step::Try(k) => step = search.step(k, || enough(k)),
            Step::Found(least) => return least,
        }
    }
}
