//! Tails and entropies of counts that have no closed form, as sums of the mass.

use super::summaries::NORMAL_ENTROPY;
use crate::simd::scalar::{exp, ln};
use crate::special::Tail;
use crate::special::logs::of::ln_add_exp;
use crate::special::quadrature::{ln_sum_monotone, sum_outward};

/// The tail at `k` of a mass that is monotone on each side of `turn`. The side of `k` that lacks
/// `centre` is tried first. `log(k, offset)` is the log mass at `k + offset`.
pub(super) fn summed_tail(
    log: &dyn Fn(f64, f64) -> f64,
    (low, high): (f64, f64),
    turn: f64,
    centre: f64,
    k: f64,
) -> Tail {
    let tail = |upper: bool| {
        let (first, last) = if upper { (k + 1.0, high) } else { (low, k) };
        let parts = [
            (first, last.min(turn)),
            (first.max(turn + 1.0), if turn < high { last } else { low - 1.0 }),
        ];
        let [before, after] = parts.map(|(first, last)| ln_sum_monotone(log, first, last));
        Tail::lower(1.0, ln_add_exp(before, after)).flipped_if(upper)
    };
    Some(tail(k >= centre)).filter(|tail| tail.exponent < -0.2).unwrap_or_else(|| tail(k < centre))
}

/// The sum of `-p ln(p)` over the offsets from 0 to `last`, along which the mass falls.
pub(super) fn partial_entropy(log: &dyn Fn(f64) -> f64, last: f64) -> f64 {
    sum_outward(
        &|offset| Some(log(offset)).filter(|log| *log > -800.0).map_or(0.0, |log| -log * exp(log)),
        last,
    )
}

/// The entropy of a count with one peak. `log` takes an offset from the peak, which has this
/// `room` below and above it.
pub(super) fn count_entropy(
    log: &dyn Fn(f64) -> f64,
    room: [f64; 2],
    [deviation, skewness, kurtosis]: [f64; 3],
) -> f64 {
    // Edgeworth's expansion; the next terms are the squares of these bounds.
    if deviation > 1e3 && skewness * skewness < 1e-6 && kurtosis.abs() < 1e-6 {
        return ln(deviation) + NORMAL_ENTROPY - skewness * skewness / 12.0;
    }
    partial_entropy(log, room[1]) + partial_entropy(&|offset| log(-1.0 - offset), room[0] - 1.0)
}

/// The entropy of a count with one peak and a tail that falls as the power `-index`. `log` is the log mass.
pub(super) fn power_tail_entropy(
    log: &dyn Fn(f64) -> f64,
    first: f64,
    mode: f64,
    index: f64,
) -> f64 {
    // From here on the mass is that power to all digits.
    const FAR: f64 = 1e70;
    let rest = exp(log(FAR) + ln(FAR / index)) * (1.0 + 1.0 / index - log(FAR));
    partial_entropy(&|t| log(mode + t), FAR)
        + partial_entropy(&|t| log(mode - 1.0 - t), mode - first - 1.0)
        + rest
}
