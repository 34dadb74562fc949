//! [`Real`] on one float, for scalar code.
//!
//! It has the bits of a [`Lane`], but calls its elementary functions where a lane inlines them. So a formula
//! on it is compiled once, into little code, and needs no SIMD level around it.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::dispatch::with_fma;
use super::lane::{Flag, Lane, Native};
use super::opaque::Opaque;
use super::real::{Mask, Real, Sealed};

/// See [`Real::FAST`] for `FAST`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number<T = f64, const FAST: bool = false>(pub T);

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<T: Native, const FAST: bool> $trait for Number<T, FAST> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self { Self(self.0.$method(other.0)) }
        }
        impl<T: Native, const FAST: bool> $trait<f64> for Number<T, FAST> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self { Self(self.0.$method(T::from_f64(other))) }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<T: Native, const FAST: bool> Neg for Number<T, FAST> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<T: Native, const FAST: bool> From<f64> for Number<T, FAST> {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self(T::from_f64(value))
    }
}

impl<T: Native, const FAST: bool> Mask<Number<T, FAST>> for Flag<Number<T, FAST>> {
    #[inline(always)]
    fn pick(
        self,
        yes: impl Into<Number<T, FAST>>,
        no: impl Into<Number<T, FAST>>,
    ) -> Number<T, FAST> {
        if self.0 { yes.into() } else { no.into() }
    }
}

macro_rules! forward {
    ($($plain:ident),*; $($called:ident($($argument:ident)?)),*; $($pair:ident),*; $($compare:ident),*) => {
        $(#[inline(always)]
        fn $plain(self) -> Self { Self(self.lane().$plain().0) })*
        $(#[inline(never)]
        fn $called(self $(, $argument: Self)?) -> Self {
            Self(with_fma(#[inline(always)] move || self.lane().$called($($argument.lane())?)).0)
        })*
        $(#[inline(never)]
        fn $pair(self) -> (Self, Self) {
            let (first, second) = with_fma(#[inline(always)] move || self.lane().$pair());
            (Self(first.0), Self(second.0))
        })*
        $(#[inline(always)]
        fn $compare(self, other: impl Into<Self>) -> Flag<Self> {
            Flag::new(self.lane().$compare(other.into().lane()).0)
        })*
    };
}

impl<T: Native, const FAST: bool> Number<T, FAST> {
    #[inline(always)]
    fn lane(self) -> Lane<T, FAST> {
        Lane(self.0)
    }
}

impl<T, const FAST: bool> Sealed for Number<T, FAST> {}

impl<T: Native, const FAST: bool> Real for Number<T, FAST> {
    type Mask = Flag<Self>;
    const IS_F32: bool = T::IS_F32;
    const FAST: bool = FAST;

    forward!(sqrt, abs, floor, round, power_of_two;
        ln(), ln_normal(), ln_1p(), ln_1p_minus(), exp(), exp_times(factor), exp_m1(), atan(), ln_gamma(),
        stirling_remainder(), unless_cancelled(size);
        decompose, sin_cos, sin_cos_pi; lt, le, eq);

    #[inline(always)]
    fn mul_add(self, a: impl Into<Self>, b: impl Into<Self>) -> Self {
        Self(self.0.fma(a.into().0, b.into().0))
    }

    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0))
    }

    #[inline(never)]
    fn polynomial<const N: usize>(self, coefficients: &[f64; N]) -> Self {
        Self(
            with_fma(
                #[inline(always)]
                move || self.lane().polynomial(coefficients),
            )
            .0,
        )
    }

    fn or_opaque<const N: usize>(self, args: [Self; N], function: Opaque<N>) -> Self {
        Self(self.lane().or_opaque(args.map(Self::lane), function).0)
    }
}
