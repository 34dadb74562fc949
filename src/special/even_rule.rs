//! A quadrature rule without branches, for the tails of ordinary parameters.

use super::coefficients::{SQUARED_NODES_24, WEIGHTS_24};
use crate::simd::{Mask, Real};

/// The integral from 0 to 1 of `exp(rate t²) factor(t²)`, by half of Gauss's 24-point rule.
///
/// The factor must have no singularity within the unit circle, nor on the real line within √2 of 0. The result is
/// then right to rounding, or NaN where the size of the rate is above 8.
pub(crate) fn gaussian_integral<R: Real>(rate: R, factor: impl Fn(R) -> R) -> R {
    let terms = SQUARED_NODES_24.into_iter().zip(WEIGHTS_24);
    let sum = terms.fold(R::from(0.0), |sum, (square, weight)| {
        ((rate * square).exp() * weight).mul_add(factor(square.into()), sum)
    });
    rate.abs().le(8.0).pick(sum, f64::NAN)
}
