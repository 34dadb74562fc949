//! A number with its derivatives in the parameters of a family.

use std::ops::{Add, Div, Mul, Neg};

use crate::simd::scalar::ln;

/// The most parameters that a scalar family has.
pub(crate) const MAX_PARAMETERS: usize = 6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dual {
    pub value: f64,
    pub slopes: [f64; MAX_PARAMETERS],
}

impl Dual {
    /// The parameter at this place.
    pub(crate) fn parameter(place: usize, value: f64) -> Self {
        Self { value, slopes: std::array::from_fn(|i| f64::from(i == place)) }
    }

    /// A function of this, with the value and the derivative given.
    pub(crate) fn through(self, value: f64, derivative: f64) -> Self {
        let chained = |slope: f64| if slope == 0.0 { 0.0 } else { slope * derivative };
        Self { value, slopes: self.slopes.map(chained) }
    }

    /// The log of its size.
    pub(crate) fn ln(self) -> Self {
        self.through(ln(self.value.abs()), 1.0 / self.value)
    }

    pub(crate) fn recip(self) -> Self {
        self.through(1.0 / self.value, -1.0 / self.value / self.value)
    }
}

impl From<f64> for Dual {
    fn from(value: f64) -> Self {
        Self { value, slopes: [0.0; MAX_PARAMETERS] }
    }
}

impl Neg for Dual {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

impl<T: Into<Self>> Add<T> for Dual {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        let slopes = std::array::from_fn(|i| self.slopes[i] + other.slopes[i]);
        Self { value: self.value + other.value, slopes }
    }
}

impl<T: Into<Self>> Mul<T> for Dual {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        self.through(self.value * other.value, other.value) + other.through(0.0, self.value)
    }
}

impl Div for Dual {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let ratio = self.value / other.value;
        self.through(ratio, 1.0 / other.value) + other.through(0.0, -ratio / other.value)
    }
}
