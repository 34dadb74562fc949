//! The arithmetic that formulas are written in.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::elementary;

/// A loop written out. The compiler does not unroll a long one, and then cannot vectorise the loop
/// over lanes around it.
macro_rules! unroll {
    ($index:ident in [$($value:literal)*] $body:block) => {$({
        #[allow(non_upper_case_globals)]
        const $index: usize = $value;
        $body
    })*};
}
pub(crate) use unroll;

/// The result of a comparison.
pub(crate) trait Mask<R>:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// `yes` where the comparison held, else `no`. Both are always computed.
    fn pick(self, yes: impl Into<R>, no: impl Into<R>) -> R;
}

/// One lane of real numbers.
///
/// A formula over this trait cannot branch on a value, so a loop over it vectorises, and it has
/// only correctly rounded operations, so it gives the same bits on every CPU.
pub(crate) trait Real:
    Copy
    + From<f64>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    type Mask: Mask<Self>;

    /// Whether this is f32 rather than f64.
    const SINGLE: bool;
    /// Whether an operation may give NaN for an extreme argument, to have its lane repaired.
    const FAST: bool;
    const MIN_POSITIVE: f64 =
        if Self::SINGLE { f32::MIN_POSITIVE as f64 } else { f64::MIN_POSITIVE };

    /// `self * a + b`, rounded once.
    fn mul_add(self, a: impl Into<Self>, b: impl Into<Self>) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn floor(self) -> Self;
    /// To nearest, ties to even.
    fn round(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn lt(self, other: impl Into<Self>) -> Self::Mask;
    fn le(self, other: impl Into<Self>) -> Self::Mask;
    fn eq(self, other: impl Into<Self>) -> Self::Mask;
    /// `(m, k)` with `self = m 2^k` and `1/sqrt(2) <= m < sqrt(2)`, for a positive normal number.
    fn decompose(self) -> (Self, Self);
    /// `2^self`, for an integer in the range of normal exponents.
    fn power_of_two(self) -> Self;

    #[inline(always)]
    fn gt(self, other: impl Into<Self>) -> Self::Mask {
        other.into().lt(self)
    }

    #[inline(always)]
    fn ge(self, other: impl Into<Self>) -> Self::Mask {
        other.into().le(self)
    }

    #[inline(always)]
    fn is_finite(self) -> Self::Mask {
        self.abs().lt(f64::INFINITY)
    }

    /// Keeps a NaN in `self`, as does `max`.
    #[inline(always)]
    fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        other.lt(self).pick(other, self)
    }

    #[inline(always)]
    fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.lt(other).pick(other, self)
    }

    #[inline(always)]
    fn recip(self) -> Self {
        Self::from(1.0) / self
    }

    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }

    /// `self * log`, with 0 x log 0 = 0.
    #[inline(always)]
    fn times_log(self, log: Self) -> Self {
        self.eq(0.0).pick(0.0, self * log)
    }

    /// The polynomial with these coefficients, from the constant term up.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: &[f64; N]) -> Self {
        // Long ones run as two chains in the square, which halves the latency.
        let (x, step) = if N > 6 { (self * self, 2) } else { (self, 1) };
        let mut chains = [Self::from(0.0); 2];
        const { assert!(N <= 28) };
        unroll!(i in [27 26 25 24 23 22 21 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0] {
            if const { i < N } {
                let (chain, term) = (&mut chains[i % step], Self::from(coefficients[i % N]));
                *chain = if i + step >= N { term } else { chain.mul_add(x, term) };
            }
        });
        if step == 2 { chains[1].mul_add(self, chains[0]) } else { chains[0] }
    }

    #[inline(always)]
    fn rational<const N: usize, const M: usize>(self, ratio: &([f64; N], [f64; M])) -> Self {
        self.polynomial(&ratio.0) / self.polynomial(&ratio.1)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        elementary::ln(self)
    }

    /// `ln`, of a number known to be positive, normal and finite.
    #[inline(always)]
    fn ln_normal(self) -> Self {
        let (mantissa, exponent) = self.decompose();
        elementary::ln_reduced(mantissa - 1.0, exponent)
    }

    #[inline(always)]
    fn ln_1p(self) -> Self {
        elementary::ln_1p(self)
    }

    /// `ln(1 + self) - self`.
    #[inline(always)]
    fn ln_1p_minus(self) -> Self {
        elementary::ln_1p_minus(self)
    }

    #[inline(always)]
    fn exp(self) -> Self {
        elementary::exp(self)
    }

    /// `factor exp(self)`, also where the exponential alone is out of range.
    #[inline(always)]
    fn exp_times(self, factor: Self) -> Self {
        elementary::exp_times(self, factor)
    }

    #[inline(always)]
    fn exp_m1(self) -> Self {
        elementary::exp_m1(self)
    }

    /// NaN beyond 2^16 in f32 and 2^40 in f64; `scalar::sin_cos` takes any argument.
    #[inline(always)]
    fn sin_cos(self) -> (Self, Self) {
        elementary::sin_cos(self)
    }

    /// The sine and cosine of `pi * self`.
    #[inline(always)]
    fn sin_cos_pi(self) -> (Self, Self) {
        let quadrant = (self * 2.0).round();
        let angle = self.mul_add(2.0, -quadrant) * std::f64::consts::FRAC_PI_2;
        elementary::sin_cos_reduced(angle, quadrant)
    }

    #[inline(always)]
    fn atan(self) -> Self {
        elementary::atan(self)
    }

    /// For `self >= 0`.
    #[inline(always)]
    fn ln_gamma(self) -> Self {
        elementary::ln_gamma(self)
    }

    /// `ln_gamma(x) - (x - 1/2) ln(x) + x - ln(2 pi)/2`, for `x >= 1`.
    #[inline(always)]
    fn stirling_remainder(self) -> Self {
        elementary::stirling_remainder(self)
    }
}
