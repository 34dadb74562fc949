//! Forward-mode differentiation of a formula: a [`Real`] that carries one derivative along.

use std::f64::consts::PI;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::digamma::digamma_minus_ln_1p;
use crate::simd::opaque::Opaque;
use crate::simd::{Mask, Real, Sealed};

/// A value and its derivative. A constant has none, so that it never meets an infinity as a 0 would.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tangent<R> {
    pub(crate) value: R,
    slope: Option<R>,
}

impl<R: Real> Tangent<R> {
    pub(crate) fn constant(value: R) -> Self {
        Self { value, slope: None }
    }

    /// The variable if `is_varied`, else a constant.
    pub(crate) fn new(value: R, is_varied: bool) -> Self {
        Self { value, slope: is_varied.then(|| R::from(1.0)) }
    }

    /// Constants, but for the one at `place`.
    pub(crate) fn varying<const N: usize>(values: [R; N], place: usize) -> [Self; N] {
        std::array::from_fn(|i| Self::new(values[i], i == place))
    }

    pub(crate) fn slope(self) -> R {
        self.slope.unwrap_or_else(|| R::from(0.0))
    }

    /// The derivative of a function of several numbers, given its derivative in each.
    pub(crate) fn chain<const N: usize>(inner: [Self; N], outer: [R; N]) -> R {
        let terms = inner
            .into_iter()
            .zip(outer)
            .filter_map(|(inner, outer)| Some(inner.slope?.times_log(outer)));
        terms.reduce(Add::add).unwrap_or_else(|| R::from(0.0))
    }

    /// The chain rule.
    fn through(self, value: R, derivative: impl FnOnce(R) -> R) -> Self {
        Self { value, slope: self.slope.map(|slope| slope.times_log(derivative(self.value))) }
    }

    /// A value whose derivative is the sum of those of two parts.
    fn joined(value: R, first: Self, second: Self) -> Self {
        let both = first.slope.zip(second.slope).map(|(first, second)| first + second);
        Self { value, slope: both.or(first.slope).or(second.slope) }
    }
}

impl<R: Real> From<f64> for Tangent<R> {
    fn from(value: f64) -> Self {
        Self::constant(value.into())
    }
}

impl<R: Real> Neg for Tangent<R> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: -self.value, slope: self.slope.map(Neg::neg) }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident, $value:ident| $first:expr, $second:expr;)*) => {$(
        impl<R: Real> $trait for Tangent<R> {
            type Output = Self;
            fn $method(self, $b: Self) -> Self {
                let ($a, $value) = (self, self.value.$method($b.value));
                Self::joined($value, $first, $second)
            }
        }
        impl<R: Real> $trait<f64> for Tangent<R> {
            type Output = Self;
            fn $method(self, other: f64) -> Self { self.$method(Self::from(other)) }
        }
    )*};
}

operators! {
    Add add |a, b, sum| a, b;
    Sub sub |a, b, difference| a, -b;
    Mul mul |a, b, product| a.through(product, |_| b.value), b.through(product, |_| a.value);
    Div div |a, b, ratio| a.through(ratio, |_| b.value.recip()), b.through(ratio, |b| -ratio / b);
}

/// A comparison of the values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Condition<M>(M);

impl<M: BitAnd<Output = M>> BitAnd for Condition<M> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl<M: BitOr<Output = M>> BitOr for Condition<M> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<M: Not<Output = M>> Not for Condition<M> {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl<R: Real> Mask<Tangent<R>> for Condition<R::Mask> {
    fn pick(self, yes: impl Into<Tangent<R>>, no: impl Into<Tangent<R>>) -> Tangent<R> {
        let (yes, no) = (yes.into(), no.into());
        let slope = yes.slope.or(no.slope).map(|_| self.0.pick(yes.slope(), no.slope()));
        Tangent { value: self.0.pick(yes.value, no.value), slope }
    }
}

macro_rules! rules {
    ($($method:ident |$x:pat_param, $y:ident| $derivative:expr),*; $($flat:ident),*; $($compare:ident),*) => {
        $(fn $method(self) -> Self {
            let $y = self.value.$method();
            self.through($y, |$x| $derivative)
        })*
        $(fn $flat(self) -> Self { Self::constant(self.value.$flat()) })*
        $(fn $compare(self, other: impl Into<Self>) -> Self::Mask {
            Condition(self.value.$compare(other.into().value))
        })*
    };
}

impl<R> Sealed for Tangent<R> {}

impl<R: Real> Real for Tangent<R> {
    type Mask = Condition<R::Mask>;
    const IS_F32: bool = R::IS_F32;
    const FAST: bool = R::FAST;

    rules!(sqrt |_, root| (root * 2.0).recip(),
        abs |x, size| size.eq(0.0).pick(0.0, R::from(1.0).copysign(x)),
        ln |x, log| x.recip(),
        ln_normal |x, log| x.recip(),
        ln_1p |x, log| (x + 1.0).recip(),
        ln_1p_minus |x, gap| -x / (x + 1.0),
        exp |_, power| power,
        exp_m1 |x, rise| x.exp(),
        atan |x, angle| x.mul_add(x, 1.0).recip(),
        ln_gamma |x, log| digamma_minus_ln_1p(x) + x.ln_1p();
        floor, round, power_of_two; lt, le, eq);

    fn mul_add(self, a: impl Into<Self>, b: impl Into<Self>) -> Self {
        let (a, b) = (a.into(), b.into());
        Self::joined(self.value.mul_add(a.value, b.value), self * a, b)
    }

    fn copysign(self, sign: Self) -> Self {
        let value = self.value.copysign(sign.value);
        self.through(value, |x| R::from(1.0).copysign(x) * R::from(1.0).copysign(sign.value))
    }

    fn decompose(self) -> (Self, Self) {
        let (mantissa, exponent) = self.value.decompose();
        (self.through(mantissa, |x| mantissa / x), Self::constant(exponent))
    }

    fn exp_times(self, factor: Self) -> Self {
        let value = self.value.exp_times(factor.value);
        Self::joined(
            value,
            self.through(value, |_| value),
            factor.through(value, |_| self.value.exp()),
        )
    }

    fn times_log(self, log: Self) -> Self {
        Self { value: self.value.times_log(log.value), ..self * log }
    }

    fn sin_cos(self) -> (Self, Self) {
        let (sin, cos) = self.value.sin_cos();
        (self.through(sin, |_| cos), self.through(cos, |_| -sin))
    }

    fn sin_cos_pi(self) -> (Self, Self) {
        let (sin, cos) = self.value.sin_cos_pi();
        (self.through(sin, |_| cos * PI), self.through(cos, |_| sin * -PI))
    }

    crate::simd::elementary::methods!(stirling_remainder -> Self);

    fn or_opaque<const N: usize>(self, args: [Self; N], function: Opaque<N>) -> Self {
        let values = args.map(|arg| arg.value);
        let called =
            (0..N).fold(Self::constant(self.value.or_opaque(values, function)), |sum, place| {
                let partial = |_| match function.derivative {
                    None => {
                        self.value.or_opaque(values, Opaque { derivative: Some(place), ..function })
                    }
                    // Differences of differences would keep too few digits.
                    Some(_) => R::from(f64::NAN),
                };
                Self::joined(sum.value, sum, args[place].through(sum.value, partial))
            });
        self.eq(self).pick(self, called)
    }
}
