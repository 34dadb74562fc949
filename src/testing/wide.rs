//! Floats with a wide exponent, for tails and moments beyond the range of f64.

use std::cmp::Ordering;
use std::f64::consts::{LN_2, LN_10};
use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::dtype::Scalar;
use crate::simd::scalar::{exp, ln};

/// The exponent of infinity, and minus that of 0.
const LIMIT: i32 = 1 << 28;

/// `mantissa × 2^exponent`. Zero times infinity is zero, as befits an integrand without mass.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Wide {
    mantissa: f64,
    exponent: i32,
}

impl Wide {
    pub(super) const ZERO: Self = Self { mantissa: 0.0, exponent: -LIMIT };
    pub(super) const INFINITY: Self = Self { mantissa: f64::INFINITY, exponent: LIMIT };

    fn new(mantissa: f64, exponent: i32) -> Self {
        if mantissa == 0.0 {
            return Self::ZERO;
        } else if !mantissa.is_finite() {
            return Self { mantissa, exponent: LIMIT };
        }
        let (mantissa, own) = libm::frexp(mantissa);
        Self { mantissa, exponent: exponent + own }
    }

    /// Over a power of two that is no less than its own. A share too small for any sum to show stays a normal float.
    fn in_units(self, exponent: i32) -> f64 {
        libm::scalbn(self.mantissa, (self.exponent - exponent).max(-100))
    }

    pub(super) fn exp(log: f64) -> Self {
        let exponent = (log / LN_2).floor().clamp(-1e6, 1e6);
        Self::new(exp(log - exponent * LN_2), exponent as i32)
    }

    pub(super) fn ln(self) -> f64 {
        ln(self.mantissa) + f64::from(self.exponent) * LN_2
    }

    pub(super) fn sqrt(self) -> Self {
        let odd = self.exponent & 1;
        Self::new(libm::scalbn(self.mantissa, odd).sqrt(), (self.exponent - odd) / 2)
    }

    pub(super) fn to_f64(self) -> f64 {
        libm::scalbn(self.mantissa, self.exponent)
    }

    pub(super) fn abs(self) -> Self {
        Self { mantissa: self.mantissa.abs(), ..self }
    }

    pub(super) fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    pub(super) fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }
}

impl From<f64> for Wide {
    fn from(x: f64) -> Self {
        Self::new(x, 0)
    }
}

impl Add for Wide {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let exponent = self.exponent.max(other.exponent);
        Self::new(self.in_units(exponent) + other.in_units(exponent), exponent)
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

impl Sub for Wide {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl<T: Into<Wide>> Mul<T> for Wide {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        if self == Self::ZERO || other == Self::ZERO {
            return Self::ZERO;
        }
        Self::new(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }
}

impl Div for Wide {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        self * Self::new(1.0 / other.mantissa, -other.exponent)
    }
}

impl PartialOrd for Wide {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self == other {
            return Some(Ordering::Equal);
        }
        (*self - *other).mantissa.partial_cmp(&0.0)
    }
}

/// Nine digits.
impl fmt::Display for Wide {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = self.to_f64();
        if plain.is_normal() || self.exponent.abs() == LIMIT {
            return Scalar::Float(format!("{plain:.8e}").parse().unwrap_or(plain)).fmt(f);
        }
        let digits = self.abs().ln() / LN_10;
        let mantissa = exp((digits - digits.floor()) * LN_10).copysign(self.mantissa);
        write!(f, "{mantissa:.8}e{}", digits.floor())
    }
}
