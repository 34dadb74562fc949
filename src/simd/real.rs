//! The arithmetic that formulas are written in.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::opaque::Opaque;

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
pub trait Mask<R>:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// `yes` where the comparison held, else `no`. Both are always computed.
    fn pick(self, yes: impl Into<R>, no: impl Into<R>) -> R;
}

/// Keeps [`Real`] to this crate's types, so that it can gain methods.
pub trait Sealed {}

/// The numbers that formulas are written in: f32 or f64, in a vector, on a tape or in a shader.
///
/// A formula cannot branch on a value. It compares, and chooses with [`Mask::pick`]. A constant goes on the right
/// of an operator, or through `R::from`. Each operation is made of correctly rounded ones, so a formula gives the
/// same bits on every CPU.
pub trait Real:
    Sealed
    + Copy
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
    /// The result of a comparison.
    type Mask: Mask<Self>;

    /// Whether this is f32 rather than f64.
    const IS_F32: bool;
    /// Whether an operation may give NaN for an extreme argument, to have its lane repaired.
    #[doc(hidden)]
    const FAST: bool;
    /// The least positive number with all its digits.
    const MIN_POSITIVE: f64 =
        if Self::IS_F32 { f32::MIN_POSITIVE as f64 } else { f64::MIN_POSITIVE };

    /// `self * a + b`, rounded once.
    fn mul_add(self, a: impl Into<Self>, b: impl Into<Self>) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The greatest integer that is not above it.
    fn floor(self) -> Self;
    /// To nearest, ties to even.
    fn round(self) -> Self;
    /// Its size, with the sign of another.
    fn copysign(self, sign: Self) -> Self;
    /// `self < other`.
    fn lt(self, other: impl Into<Self>) -> Self::Mask;
    /// `self <= other`.
    fn le(self, other: impl Into<Self>) -> Self::Mask;
    /// `self == other`.
    fn eq(self, other: impl Into<Self>) -> Self::Mask;
    /// `(m, k)` with `self = m 2^k` and `1/sqrt(2) <= m < sqrt(2)`, for a positive normal number.
    #[doc(hidden)]
    fn decompose(self) -> (Self, Self);
    /// `2^self`, for an integer in the range of normal exponents.
    #[doc(hidden)]
    fn power_of_two(self) -> Self;

    /// `self > other`.
    #[inline(always)]
    fn gt(self, other: impl Into<Self>) -> Self::Mask {
        other.into().lt(self)
    }

    /// `self >= other`.
    #[inline(always)]
    fn ge(self, other: impl Into<Self>) -> Self::Mask {
        other.into().le(self)
    }

    /// Whether it is neither infinite nor NaN.
    #[inline(always)]
    fn is_finite(self) -> Self::Mask {
        self.abs().lt(f64::INFINITY)
    }

    /// The lesser of the two. Keeps a NaN in `self`.
    #[inline(always)]
    fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        other.lt(self).pick(other, self)
    }

    /// The greater of the two. Keeps a NaN in `self`.
    #[inline(always)]
    fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.lt(other).pick(other, self)
    }

    /// `1 / self`.
    #[inline(always)]
    fn recip(self) -> Self {
        Self::from(1.0) / self
    }

    /// `self * self`.
    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }

    /// `self * log`, with 0 x log 0 = 0.
    #[inline(always)]
    fn times_log(self, log: Self) -> Self {
        self.eq(0.0).pick(0.0, self * log)
    }

    /// The polynomial with these coefficients, from the constant term up. It has at most 28.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: &[f64; N]) -> Self {
        // Long ones run as two chains in the square, which halves the latency.
        let (x, step) = if N > 6 { (self * self, 2) } else { (self, 1) };
        let mut chains = [Self::from(0.0); 2];
        const { assert!(N <= 28) };
        unroll!(i in [27 26 25 24 23 22 21 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0] {
            if const { i < N } {
                let (chain, term) = (&mut chains[i % step], Self::from(coefficients[i % N]));
                *chain = if i + step >= N { term } else { chain.horner_step(x, term) };
            }
        });
        if step == 2 { chains[1].horner_step(self, chains[0]) } else { chains[0] }
    }

    /// A step of [`polynomial`](Self::polynomial).
    #[doc(hidden)]
    #[inline(always)]
    fn horner_step(self, x: Self, term: Self) -> Self {
        self.mul_add(x, term)
    }

    /// The ratio of two polynomials.
    #[inline(always)]
    fn rational<const N: usize, const M: usize>(self, ratio: &([f64; N], [f64; M])) -> Self {
        self.polynomial(&ratio.0) / self.polynomial(&ratio.1)
    }

    /// The natural logarithm.
    fn ln(self) -> Self;

    /// `ln`, of a number known to be positive, normal and finite.
    #[doc(hidden)]
    fn ln_normal(self) -> Self;

    /// `ln(1 + self)`, accurate near 0.
    fn ln_1p(self) -> Self;

    /// `ln(1 + self) - self`.
    fn ln_1p_minus(self) -> Self;

    /// The exponential.
    fn exp(self) -> Self;

    /// `factor exp(self)`, also where the exponential alone is out of range.
    fn exp_times(self, factor: Self) -> Self;

    /// `exp(self) - 1`, accurate near 0.
    fn exp_m1(self) -> Self;

    /// The sine and cosine: NaN beyond 2^16 in f32 and 2^40 in f64.
    fn sin_cos(self) -> (Self, Self);

    /// The sine and cosine of `pi * self`.
    fn sin_cos_pi(self) -> (Self, Self);

    /// The arctangent.
    fn atan(self) -> Self;

    /// The log of the gamma function, for `self >= 0`.
    fn ln_gamma(self) -> Self;

    /// `ln_gamma(x) - (x - 1/2) ln(x) + x - ln(2 pi)/2`, for `x >= 1`.
    fn stirling_remainder(self) -> Self;

    /// `self` to a power, for `self >= 0`. Its error in ulps grows as the size of its logarithm.
    #[inline(always)]
    fn powf(self, power: impl Into<Self>) -> Self {
        power.into().times_log(self.ln()).exp()
    }

    /// The result of ordinary code, such as a series, which runs in f64 on each element.
    ///
    /// A call whose arguments are parameters alone runs once for all the values that share them. Its derivatives
    /// are extrapolated differences, good to about ten digits. A GPU cannot run it.
    #[inline(always)]
    fn call<const N: usize>(args: [Self; N], function: fn([f64; N]) -> f64) -> Self {
        Self::from(f64::NAN).or_call(args, function)
    }

    /// `self`, or where that is NaN, the result of [`call`](Self::call).
    #[inline(always)]
    fn or_call<const N: usize>(self, args: [Self; N], function: fn([f64; N]) -> f64) -> Self {
        self.or_opaque(args, Opaque { function, derivative: None })
    }

    #[doc(hidden)]
    fn or_opaque<const N: usize>(self, args: [Self; N], function: Opaque<N>) -> Self;

    /// A sum whose terms have this total size, if it is finite and meets the accuracy contract. Else NaN.
    #[doc(hidden)]
    #[inline(always)]
    fn unless_cancelled(self, size: Self) -> Self {
        // Infinity times 0 is NaN.
        let (finite, result) = (self.mul_add(0.0, self), self.abs());
        // In f64 the second limit keeps the exponential, `prob`, within 1e-12 as well.
        let limit = match Self::IS_F32 {
            true => result.max(1.0) * 48.0,
            false => (result.max(1.0) * 200.0).min(result.mul_add(3.0, 1000.0)),
        };
        size.le(limit).pick(finite, f64::NAN)
    }
}
