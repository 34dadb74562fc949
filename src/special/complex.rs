//! Elementary functions of a complex number, with the same bits everywhere, and the inversion of a Laplace transform.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::Tail;
use super::logs::of::{hypot, sigmoid};
use crate::simd::scalar as real;

pub(crate) type Complex = num_complex::Complex<f64>;

/// The angle of the point `(x, y)`, from -pi to pi.
pub(crate) fn angle(y: f64, x: f64) -> f64 {
    match y.abs() <= x.abs() {
        true if x == 0.0 => 0.0,
        true if x > 0.0 => real::atan(y / x),
        true => real::atan(y / x) + PI.copysign(y),
        false => FRAC_PI_2.copysign(y) - real::atan(x / y),
    }
}

pub(crate) fn exp(z: Complex) -> Complex {
    let (sin, cos) = real::sin_cos(z.im);
    Complex::new(cos, sin) * real::exp(z.re)
}

pub(crate) fn exp_m1(z: Complex) -> Complex {
    let ((sin, cos), rise) = (real::sin_cos(0.5 * z.im), real::exp_m1(z.re));
    Complex::new(rise - 2.0 * sin * sin * (1.0 + rise), 2.0 * sin * cos * (1.0 + rise))
}

pub(crate) fn ln(z: Complex) -> Complex {
    Complex::new(real::ln(hypot(z.re, z.im)), angle(z.im, z.re))
}

/// For `z` not near -1.
pub(crate) fn ln_1p(z: Complex) -> Complex {
    Complex::new(0.5 * real::ln_1p(z.re * (2.0 + z.re) + z.im * z.im), angle(z.im, 1.0 + z.re))
}

/// For `z` above the real line.
pub(crate) fn sqrt(z: Complex) -> Complex {
    let large = (0.5 * (hypot(z.re, z.im) + z.re.abs())).sqrt();
    let small = 0.5 * z.im / large;
    if z.re >= 0.0 { Complex::new(large, small) } else { Complex::new(small, large) }
}

/// The tail from Bromwich's integral by the midpoint rule, which is `sum exp(top)/(2 pi)`.
///
/// The path passes the pole at a distance of `steps`, which is negative on the side of the upper tail. The error that a
/// near pole leaves in the rule is known exactly, so the path need not keep away from it.
pub(crate) fn inverted_tail(sum: f64, top: f64, steps: f64) -> Tail {
    let own = sum / TAU * 1f64.copysign(steps);
    match top + 2.0 > -PI * steps.abs() && top > -200.0 {
        true => Tail::lower(own * real::exp(top) + sigmoid(-TAU * steps.abs()), 0.0),
        false => Tail::lower(own.abs(), top),
    }
    .flipped_if(steps.is_sign_negative())
}
