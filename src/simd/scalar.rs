//! The elementary functions on one f64, for code that branches. The platform's own differ between
//! systems, so the library never calls them.

use super::coefficients::{HALF_PI_64, TWO_OVER_PI};
use super::{Lane, Real, elementary, with_fma};
use crate::simd::Fma;

/// Defines f64 functions from formulas on lanes.
macro_rules! scalars {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),+) = $formula:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name($($argument: f64),+) -> f64 {
            $crate::simd::with_fma(#[inline(always)] move || {
                $formula($($crate::simd::Lane::<f64>($argument)),+).0
            })
        }
    )*};
}
pub(crate) use scalars;

scalars! {
    /// The natural logarithm.
    ln(x) = Real::ln;
    /// `ln(1 + x)`, accurate near 0.
    ln_1p(x) = Real::ln_1p;
    /// `ln(1 + x) - x`.
    ln_1p_minus(x) = Real::ln_1p_minus;
    /// The exponential.
    exp(x) = Real::exp;
    /// `exp(x) - 1`, accurate near 0.
    exp_m1(x) = Real::exp_m1;
    /// The arctangent.
    atan(x) = Real::atan;
    /// The log of the gamma function, for `x >= 0`.
    ln_gamma(x) = Real::ln_gamma;
    /// `ln_gamma(2 + z)`, for `-1/2 <= z <= 6`.
    ln_gamma_2p(z) = elementary::ln_gamma_2p;
    /// For `x >= 1`.
    stirling_remainder(x) = Real::stirling_remainder;
}

/// `(r, k)` with `x = r + k pi/2` modulo `2 pi` and `|r| <= pi/4`, for finite `x >= 1`
/// (Payne and Hanek, 1983).
fn reduce(x: f64) -> (f64, f64) {
    let mantissa = u128::from(x.to_bits() & ((1 << 52) - 1) | 1 << 52);
    // Earlier bits of 2/pi add whole turns. The next 192 give the quadrant and 190 bits more.
    let first = (x.to_bits() >> 52) as usize + 126 - 1075;
    let word = |i: usize| {
        let at = first / 64 + i;
        let pair = u128::from(TWO_OVER_PI[at]) << 64 | u128::from(TWO_OVER_PI[at + 1]);
        pair << (first % 64) >> 64
    };
    let turns = ((mantissa * word(0)) << 64)
        .wrapping_add(mantissa * word(1))
        .wrapping_add((mantissa * word(2)) >> 64);
    let quadrant = turns.wrapping_add(1 << 125) >> 126;
    let fraction = (turns << 2).cast_signed() as f64 / u128::MAX as f64;
    (fraction.fma(HALF_PI_64[0], fraction * HALF_PI_64[1]), quadrant as f64)
}

/// The sine and cosine, for an argument of any size.
pub fn sin_cos(x: f64) -> (f64, f64) {
    let (sin, cos) = with_fma(
        #[inline(always)]
        || Lane::<f64>(x).sin_cos(),
    );
    if !sin.0.is_nan() || !x.is_finite() {
        return (sin.0, cos.0);
    }
    let (angle, quadrant) = reduce(x.abs());
    let (sin, cos) = elementary::sin_cos_reduced(Lane::<f64>(angle), Lane(quadrant));
    (sin.0 * x.signum(), cos.0)
}
