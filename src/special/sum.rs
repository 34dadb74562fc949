//! A sum that knows how much it has cancelled.

use std::ops::{Add, Sub};

use crate::simd::{Mask, Real};

/// A log density, as a sum that knows the total size of its terms: `Sum::of(a) + b - c`.
///
/// Each term is good to about two ulps, so that size bounds the error. Where it is too great for f32, the element
/// is computed again in f64.
#[derive(Clone, Copy, Debug)]
pub struct Sum<R> {
    pub(crate) value: R,
    pub(crate) size: R,
    /// Known at compile time, so that a sum that cannot cancel pays for no test.
    may_cancel: bool,
}

impl<R: Real> Sum<R> {
    /// A sum of one term.
    #[inline(always)]
    pub fn of(term: R) -> Self {
        Self { value: term, size: term.abs(), may_cancel: true }
    }

    /// A result that loses no more to cancellation than to the rounding of its inputs.
    #[inline(always)]
    pub fn exact(value: R) -> Self {
        Self { value, size: R::from(0.0), may_cancel: false }
    }

    /// `-exp(x)`, whose error is that of `x`, magnified.
    #[inline(always)]
    pub fn minus_exp(x: R) -> Self {
        let power = x.exp();
        Self::of(-power).widened(power * x.max(0.0))
    }

    /// Counts an f32 rounding of `size` that is magnified without showing in any term. In f64 no
    /// wider float could do better, and the inputs' own rounding is magnified alike.
    #[inline(always)]
    pub(crate) fn widened(self, size: R) -> Self {
        if R::IS_F32 {
            Self { size: self.size + size.abs(), may_cancel: true, ..self }
        } else {
            self
        }
    }

    /// For a log mass, which needs relative accuracy: flags a result that is near 0.
    #[inline(always)]
    pub(crate) fn unless_near_certain(self) -> Self {
        Self { value: self.value.lt(-0.5).pick(self.value, f64::NAN), ..self }
    }

    /// `other` where `mask` holds.
    #[inline(always)]
    pub fn unless(self, mask: R::Mask, other: Self) -> Self {
        let (value, size) = (mask.pick(other.value, self.value), mask.pick(other.size, self.size));
        Self { value, size, may_cancel: self.may_cancel | other.may_cancel }
    }

    /// The value if it is finite and meets the accuracy contract, else NaN.
    #[inline(always)]
    pub(crate) fn checked(self) -> R {
        // Infinity times 0 is NaN.
        if self.may_cancel {
            self.value.unless_cancelled(self.size)
        } else {
            self.value.mul_add(0.0, self.value)
        }
    }
}

impl<R: Real> Add for Sum<R> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, size: self.size + other.size, may_cancel: true }
    }
}

impl<R: Real> Add<R> for Sum<R> {
    type Output = Self;

    #[inline(always)]
    fn add(self, term: R) -> Self {
        self + Self::of(term)
    }
}

impl<R: Real> Sub<R> for Sum<R> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, term: R) -> Self {
        self + -term
    }
}
