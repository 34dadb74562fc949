//! [`Real`] on the machine's floats, for loops that the compiler vectorises.

use std::cell::RefCell;
use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::opaque::{self, Opaque};
use super::{Fma, Mask, Real, Sealed, vectorized};
use crate::dtype::{Element, Float};

/// The elements that a kernel takes at a time: a few columns of them stay in the L1 cache.
pub(crate) const BLOCK: usize = 512;

/// Room for one block. The padding keeps neighbouring columns out of each other's cache sets.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Column<T>(pub [T; BLOCK], [T; 16]);

impl<T: Native> Column<T> {
    pub(crate) fn new() -> Self {
        Self([T::default(); BLOCK], [T::default(); 16])
    }
}

/// f32 or f64: the types that kernels compute in.
pub(crate) trait Native:
    Float
    + Fma
    + bytemuck::Pod
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    const IS_F32: bool;

    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn floor(self) -> Self;
    fn round_ties_even(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn is_nan(self) -> bool;
    fn decompose(self) -> (Self, Self);
    fn power_of_two(self) -> Self;
    fn from_i32(value: i32) -> Self;
    /// The least and greatest of some values; one of them is NaN if any value is.
    fn extremes(values: &[Self]) -> (Self, Self);
    /// Lends this thread's idle scratch space.
    fn with_pool<R>(body: impl FnOnce(&mut Vec<Vec<Column<Self>>>) -> R) -> Option<R>;

    /// An element as a kernel takes it: NaN, to be repaired, if it is an integer that does not fit.
    #[inline(always)]
    fn load<E: Element>(value: E) -> Self {
        if Self::IS_F32 {
            Self::from_f32(value.to_f32_or_nan())
        } else {
            Self::from_f64(value.to_f64())
        }
    }
}

macro_rules! native {
    ($float:ident, $bits:ty, $signed:ty, $($forward:ident),*) => {
        impl Native for $float {
            const IS_F32: bool = $float::MANTISSA_DIGITS == 24;

            $(#[inline(always)]
            fn $forward(self) -> Self { $float::$forward(self) })*

            #[inline(always)]
            fn copysign(self, sign: Self) -> Self { $float::copysign(self, sign) }
            #[inline(always)]
            fn is_nan(self) -> bool { $float::is_nan(self) }
            #[inline(always)]
            fn from_i32(value: i32) -> Self { value as Self }

            #[inline(always)]
            fn decompose(self) -> (Self, Self) {
                const SHIFT: u32 = $float::MANTISSA_DIGITS - 1;
                const LOW: $bits = std::$float::consts::FRAC_1_SQRT_2.to_bits();
                // Floats from here up are spaced by 1, so an integer can be written into one.
                const UNIT: $float = (1u64 << SHIFT) as $float;
                let moved = self.to_bits().wrapping_add(const { $float::to_bits(1.0) - LOW });
                let mantissa = (moved & const { (1 << SHIFT) - 1 }).wrapping_add(LOW);
                let exponent = Self::from_bits(moved >> SHIFT | UNIT.to_bits());
                (Self::from_bits(mantissa), exponent - const { UNIT + ($float::MAX_EXP - 1) as Self })
            }

            #[inline(always)]
            fn power_of_two(self) -> Self {
                const SHIFT: u32 = $float::MANTISSA_DIGITS - 1;
                const BIASED: $float = ((1u64 << SHIFT) + $float::MAX_EXP as u64 - 1) as $float;
                Self::from_bits((self + BIASED).to_bits() << SHIFT)
            }

            fn extremes(values: &[Self]) -> (Self, Self) {
                // Integer keys in the floats' total order: their reduction vectorises.
                #[inline(always)]
                fn key(bits: $signed) -> $signed {
                    if bits < 0 { bits ^ <$signed>::MAX } else { bits }
                }
                let (low, high) = vectorized(&mut (), #[inline(always)] |()| {
                    let (mut low, mut high) = (<$signed>::MAX, <$signed>::MIN);
                    for value in values {
                        let key = key(value.to_bits().cast_signed());
                        (low, high) = (low.min(key), high.max(key));
                    }
                    (low, high)
                });
                (Self::from_bits(key(low).cast_unsigned()), Self::from_bits(key(high).cast_unsigned()))
            }

            fn with_pool<R>(body: impl FnOnce(&mut Vec<Vec<Column<Self>>>) -> R) -> Option<R> {
                thread_local! {
                    static POOL: RefCell<Vec<Vec<Column<$float>>>> = const { RefCell::new(Vec::new()) };
                }
                POOL.try_with(|pool| body(&mut pool.borrow_mut())).ok()
            }
        }
    };
}

native!(f32, u32, i32, sqrt, abs, floor, round_ties_even);
native!(f64, u64, i64, sqrt, abs, floor, round_ties_even);

/// One lane of a vector, or a scalar. See [`Real::FAST`] for `FAST`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lane<T, const FAST: bool = false>(pub T);

/// The comparison of two `R`.
#[derive(Clone, Copy)]
pub(crate) struct Flag<R>(pub bool, PhantomData<R>);

impl<R> Flag<R> {
    #[inline(always)]
    pub(super) fn new(holds: bool) -> Self {
        Self(holds, PhantomData)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*; $($logic:ident $connective:ident),*) => {
        $(impl<T: Native, const FAST: bool> $trait for Lane<T, FAST> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self { Self(self.0.$method(other.0)) }
        }
        impl<T: Native, const FAST: bool> $trait<f64> for Lane<T, FAST> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self { Self(self.0.$method(T::from_f64(other))) }
        })*
        $(impl<R> $logic for Flag<R> {
            type Output = Self;
            #[inline(always)]
            fn $connective(self, other: Self) -> Self { Self(self.0.$connective(other.0), PhantomData) }
        })*
    };
}

operators!(Add add, Sub sub, Mul mul, Div div; BitAnd bitand, BitOr bitor);

impl<T: Native, const FAST: bool> Neg for Lane<T, FAST> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<T: Native, const FAST: bool> From<f64> for Lane<T, FAST> {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self(T::from_f64(value))
    }
}

impl<R> Not for Flag<R> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0, PhantomData)
    }
}

impl<T: Native, const FAST: bool> Mask<Lane<T, FAST>> for Flag<Lane<T, FAST>> {
    #[inline(always)]
    fn pick(self, yes: impl Into<Lane<T, FAST>>, no: impl Into<Lane<T, FAST>>) -> Lane<T, FAST> {
        Lane(select_unpredictable(self.0, yes.into().0, no.into().0))
    }
}

macro_rules! forward {
    ($($unary:ident = $native:ident),*; $($compare:ident = $operator:tt),*) => {
        $(#[inline(always)]
        fn $unary(self) -> Self { Self(self.0.$native()) })*
        $(#[inline(always)]
        fn $compare(self, other: impl Into<Self>) -> Flag<Self> {
            Flag(self.0 $operator other.into().0, PhantomData)
        })*
    };
}

impl<T, const FAST: bool> Sealed for Lane<T, FAST> {}

impl<T: Native, const FAST: bool> Real for Lane<T, FAST> {
    type Mask = Flag<Self>;
    const IS_F32: bool = T::IS_F32;
    const FAST: bool = FAST;

    forward!(sqrt = sqrt, abs = abs, floor = floor, round = round_ties_even,
        power_of_two = power_of_two; lt = <, le = <=, eq = ==);

    #[inline(always)]
    fn mul_add(self, a: impl Into<Self>, b: impl Into<Self>) -> Self {
        Self(self.0.fma_at_level(a.into().0, b.into().0))
    }

    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0))
    }

    #[inline(always)]
    fn decompose(self) -> (Self, Self) {
        let (mantissa, exponent) = self.0.decompose();
        (Self(mantissa), Self(exponent))
    }

    crate::simd::elementary::methods!();

    fn or_opaque<const N: usize>(self, args: [Self; N], function: Opaque<N>) -> Self {
        if !self.0.is_nan() || args.iter().any(|arg| arg.0.is_nan()) {
            return self;
        }
        opaque::evaluate(function, args.map(|arg| arg.0.to_f64())).into()
    }
}
