//! The moments of a variable over an independent chi, or times any other, without a difference.

use super::toolkit::*;
use crate::special::growth::Growth;
use crate::special::polygamma::polygamma;

/// The first four moments of `mean` times two independent variables of mean 1. Each is given by its second
/// cumulant, its third over the square of that, and its fourth over the cube.
pub(super) fn product_moment(
    moment: Summary,
    mean: f64,
    [u, u3, u4]: [f64; 3],
    [v, v3, v4]: [f64; 3],
) -> f64 {
    let relative = (u + v + u * v).min(f64::MAX);
    let (own, other) = (u / relative, v / relative);
    match moment {
        Mean => mean,
        Skewness => {
            let first = own * own * u3 * (1.0 + v * (3.0 + v * v3));
            relative.sqrt() * (first + other * (other * v3 + own * (6.0 + 3.0 * v * v3)))
        }
        Kurtosis => {
            let raw = 1.0 + v * (6.0 + v * (3.0 + 4.0 * v3 + v * v4));
            let mixed = 12.0 * (u3 + 1.0)
                + v * (12.0 * (u3 * v3 + u3 + v3) + 6.0 + v * v4 * (4.0 * u3 + 3.0));
            let second = other * v4 + own * (12.0 * (v3 + 1.0) + 6.0 * v * v4);
            relative * (own * own * (own * u4 * raw + other * mixed) + other * other * second)
        }
        _ => dispersion(moment, mean * relative.sqrt(), 1.0),
    }
}

/// The root of `df` over a chi-squared.
pub(super) struct InverseChi {
    pub mean: f64,
    /// The deviation over the mean.
    pub spread: f64,
    pub skewness: f64,
    pub kurtosis: f64,
}

impl InverseChi {
    /// With the summaries that a moment needs, and 0 for the others.
    pub(super) fn new(df: f64, moment: Summary) -> Self {
        // Beyond this it is normal, but for a skewness that no result shows.
        let a = half_of(df).min(1e30);
        let growth = Growth {
            step: -0.5,
            room: a,
            cumulant: &|t| ln_falling_excess(a, -t),
            derivative: &|order, t| polygamma(order - 1, a + t),
            two_sided: false,
        };
        let own =
            |summary, is_needed| if is_needed { power_moment(summary, 1.0, &growth) } else { 0.0 };
        let mean = own(Mean, true);
        Self {
            mean,
            spread: own(StdDev, moment != Mean) / mean * (a / half_of(df)).sqrt(),
            skewness: own(Skewness, matches!(moment, Skewness | Kurtosis)),
            kurtosis: own(Kurtosis, moment == Kurtosis),
        }
    }
}
