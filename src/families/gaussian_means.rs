//! Means of functions of a standard normal.

use super::toolkit::*;
use crate::special::quadrature::{Integrand, integrate_outward};

/// The normal's density is negligible beyond this.
const REACH: f64 = 10.0;

/// The mean of a function that grows slowly, and is smooth but for a bend of this width at `bend`.
pub(super) fn normal_mean(f: Integrand<'_>, bend: f64, width: f64) -> f64 {
    let (start, width) = (bend.clamp(-REACH, REACH), width.clamp(1e-15, 1.0));
    let side = |sign: f64| {
        let term = |z: f64| exp(-0.5 * z * z - HALF_LN_TAU) * f(z);
        integrate_outward(&|t| term(start + sign * t), width, REACH - sign * start)
    };
    side(1.0) + side(-1.0)
}
