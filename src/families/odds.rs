//! What the families share that are a power of the odds of a beta variable.

use super::toolkit::*;
use crate::special::growth::Growth;
use crate::special::polygamma::polygamma;

/// The first four moments of `scale (G/H)^step`, where `G` and `H` are gammas of these concentrations, each over its
/// mean. `ln_shift` is added to the log of that ratio.
pub(super) fn odds_moment(
    moment: Summary,
    scale: f64,
    [a, b]: [f64; 2],
    step: f64,
    ln_shift: f64,
) -> f64 {
    let mirror = |order: u32| if order.is_multiple_of(2) { 1.0 } else { -1.0 };
    let growth = Growth {
        step,
        room: a.min(b),
        cumulant: &|t| t * ln_shift + ln_rising_excess(a, t) + ln_falling_excess(b, t),
        derivative: &|order, t| {
            // The first derivative is never asked for: the mean comes from the cumulant.
            polygamma(order - 1, a + t) + mirror(order) * polygamma(order - 1, b - t)
        },
        two_sided: false,
    };
    diverging(moment, b / step).unwrap_or_else(|| power_moment(moment, scale, &growth))
}
