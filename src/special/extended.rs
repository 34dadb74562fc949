//! A positive number with more digits and more range than an f64.

use crate::simd::Fma;
use crate::simd::scalar::ln;

/// A number with the extra digits, and the logarithm, that its float lacks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExtendedFloat {
    pub value: f64,
    /// The true number less `value`.
    pub rest: f64,
    /// Set where `value` has overflowed or underflowed.
    pub(super) ln: Option<f64>,
}

impl ExtendedFloat {
    pub(crate) fn exact(value: f64) -> Self {
        Self { value, rest: 0.0, ln: None }
    }

    pub(crate) fn new(value: f64, rest: f64, ln: impl FnOnce() -> f64) -> Self {
        match value.is_normal() {
            true => Self { value, rest, ln: None },
            false => Self { value, rest: 0.0, ln: Some(ln()) },
        }
    }

    pub(crate) fn product(a: f64, b: f64) -> Self {
        Self::new(a * b, a.fma(b, -(a * b)), || ln(a) + ln(b))
    }

    pub(crate) fn quotient(a: f64, b: f64) -> Self {
        Self::new(a / b, (-(a / b)).fma(b, a) / b, || ln(a) - ln(b))
    }

    pub(crate) fn ln(self) -> f64 {
        self.ln.unwrap_or_else(|| {
            ln(self.value) + if self.rest == 0.0 { 0.0 } else { self.rest / self.value }
        })
    }

    /// This less `x`.
    pub(crate) fn minus(self, x: f64) -> f64 {
        self.value - x + self.rest
    }
}
