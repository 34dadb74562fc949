//! [`Real`] on the machine's floats, and the loops that run a formula over columns.

use std::cell::RefCell;
use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::{Fma, Mask, Real, vectorized};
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
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    const SINGLE: bool;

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
        if Self::SINGLE {
            Self::from_f32(value.to_f32_or_nan())
        } else {
            Self::from_f64(value.to_f64())
        }
    }
}

macro_rules! native {
    ($float:ident, $bits:ty, $signed:ty, $($forward:ident),*) => {
        impl Native for $float {
            const SINGLE: bool = $float::MANTISSA_DIGITS == 24;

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

impl<T: Native, const FAST: bool> Real for Lane<T, FAST> {
    type Mask = Flag<Self>;
    const SINGLE: bool = T::SINGLE;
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
}

/// The first `N` columns cut to `len`, so that indexing them needs no bounds checks.
#[inline(always)]
fn cut<'a, T, const N: usize>(columns: &[&'a [T]], len: usize) -> [&'a [T]; N] {
    let mut cut: [&[T]; N] = [&[]; N];
    for j in 0..N {
        cut[j] = &columns[j][..len];
    }
    cut
}

#[inline(always)]
fn row<T: Native, const FAST: bool, const N: usize>(
    columns: &[&[T]; N],
    i: usize,
) -> [Lane<T, FAST>; N] {
    let mut row = [Lane(T::default()); N];
    for j in 0..N {
        row[j] = Lane(columns[j][i]);
    }
    row
}

/// Runs `formula` on each row of the columns, which it takes as groups of `N`, `M` and `L`.
/// Says whether any result is NaN.
#[inline(always)]
pub(crate) fn map_lanes<
    T: Native,
    const FAST: bool,
    const N: usize,
    const M: usize,
    const L: usize,
>(
    columns: &[&[T]],
    out: &mut [T],
    formula: impl Fn([Lane<T, FAST>; N], [Lane<T, FAST>; M], [Lane<T, FAST>; L]) -> Lane<T, FAST>,
) -> bool {
    vectorized(
        out,
        #[inline(always)]
        |out| {
            let len = out.len();
            let (a, b, c) =
                (cut(columns, len), cut(&columns[N..], len), cut(&columns[N + M..], len));
            let mut any_nan = 0u32;
            #[expect(clippy::needless_range_loop, reason = "one index for all the columns")]
            for i in 0..len {
                out[i] = formula(row(&a, i), row(&b, i), row(&c, i)).0;
                any_nan |= u32::from(out[i].is_nan());
            }
            any_nan != 0
        },
    )
}

/// Lists the positions of the NaNs in a block, and gives their number.
pub(crate) fn find_nans<T: Native>(values: &[T], positions: &mut [u16; BLOCK]) -> usize {
    let mut count = 0;
    vectorized(
        positions,
        #[inline(always)]
        |positions| {
            for (group, first) in values.chunks(64).zip((0..).step_by(64)) {
                let mut halves = [0u32; 2];
                for (half, lanes) in halves.iter_mut().zip(group.chunks(32)) {
                    for (j, value) in lanes.iter().enumerate() {
                        *half |= u32::from(value.is_nan()) << j;
                    }
                }
                let mut mask = u64::from(halves[1]) << 32 | u64::from(halves[0]);
                while mask != 0 {
                    positions[count] = first + mask.trailing_zeros() as u16;
                    (count, mask) = (count + 1, mask & (mask - 1));
                }
            }
        },
    );
    count
}

/// Like [`map_lanes`], for a formula with `K` results.
#[inline(always)]
pub(crate) fn map_lanes_to<
    T: Native,
    const FAST: bool,
    const N: usize,
    const M: usize,
    const K: usize,
>(
    columns: &[&[T]],
    len: usize,
    out: &mut [Column<T>],
    formula: impl Fn([Lane<T, FAST>; N], [Lane<T, FAST>; M]) -> [Lane<T, FAST>; K],
) {
    vectorized(
        out,
        #[inline(always)]
        |out| {
            let (len, out) = (len.min(BLOCK), &mut out[..K]);
            let (first, second) = (cut(columns, len), cut(&columns[N..], len));
            for i in 0..len {
                let results = formula(row(&first, i), row(&second, i));
                for k in 0..K {
                    out[k].0[i] = results[k].0;
                }
            }
        },
    );
}

/// Like [`map_lanes`], for a formula that gives a value, its derivative in the last column, and those
/// in the first `N`. The value is NaN unless all are finite. Says whether any is.
#[inline(always)]
pub(crate) fn map_derivatives<T: Native, const N: usize, const K: usize>(
    columns: &[&[T]],
    len: usize,
    out: &mut [Column<T>],
    formula: impl Fn(
        [[Lane<T, true>; N]; 2],
        [Lane<T, true>; K],
        Lane<T, true>,
    ) -> ([Lane<T, true>; 2], [Lane<T, true>; N]),
) -> bool {
    vectorized(
        out,
        #[inline(always)]
        |out| {
            let (len, out, mut any_nan) = (len.min(BLOCK), &mut out[..N + 2], 0u32);
            let (a, b, c) =
                (cut(columns, len), cut(&columns[N..], len), cut(&columns[N + K..], len));
            let last = &columns[2 * N + K][..len];
            #[expect(clippy::needless_range_loop, reason = "one index for all the columns")]
            for i in 0..len {
                let ([value, mut all], slopes) =
                    formula([row(&a, i), row(&c, i)], row(&b, i), Lane(last[i]));
                out[1].0[i] = all.0;
                for k in 0..N {
                    (out[k + 2].0[i], all) = (slopes[k].0, all + slopes[k]);
                }
                out[0].0[i] = all.mul_add(0.0, value).0;
                any_nan |= u32::from(out[0].0[i].is_nan());
            }
            any_nan != 0
        },
    )
}

/// Writes the exponential of each log.
pub(crate) fn exponentiate(logs: &[f64], out: &mut [f64]) {
    map_lanes(
        &[logs],
        out,
        #[inline(always)]
        |[log]: [Lane<f64>; 1], [], []| log.exp(),
    );
}
