//! Two lanes in step.
//!
//! A logarithm or a polynomial is one long chain of dependent operations, which leaves a CPU half
//! idle. Running two chains side by side fills the gaps, at twice the code.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::dispatch::on_vectors;
use super::opaque::Opaque;
use super::{Lane, Mask, Native, Real, Sealed};

#[derive(Clone, Copy)]
pub(crate) struct Twin<R>(pub R, pub R);

macro_rules! operators {
    ($($trait:ident $method:ident),*; $($unary:ident $apply:ident),*; $($scalar:ident $by:ident),*) => {
        $(impl<R: $trait<Output = R>> $trait for Twin<R> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self { Self(self.0.$method(other.0), self.1.$method(other.1)) }
        })*
        $(impl<R: $unary<Output = R>> $unary for Twin<R> {
            type Output = Self;
            #[inline(always)]
            fn $apply(self) -> Self { Self(self.0.$apply(), self.1.$apply()) }
        })*
        $(impl<R: Real> $scalar<f64> for Twin<R> {
            type Output = Self;
            #[inline(always)]
            fn $by(self, other: f64) -> Self { self.$by(Self::from(other)) }
        })*
    };
}

operators!(Add add, Sub sub, Mul mul, Div div, BitAnd bitand, BitOr bitor; Neg neg, Not not;
    Add add, Sub sub, Mul mul, Div div);

impl<R: Real> From<f64> for Twin<R> {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self(value.into(), value.into())
    }
}

impl<R: Real> Mask<Twin<R>> for Twin<R::Mask> {
    #[inline(always)]
    fn pick(self, yes: impl Into<Twin<R>>, no: impl Into<Twin<R>>) -> Twin<R> {
        let (yes, no) = (yes.into(), no.into());
        Twin(self.0.pick(yes.0, no.0), self.1.pick(yes.1, no.1))
    }
}

macro_rules! forward {
    ($($unary:ident),*; $($compare:ident),*) => {
        $(#[inline(always)]
        fn $unary(self) -> Self { Self(self.0.$unary(), self.1.$unary()) })*
        $(#[inline(always)]
        fn $compare(self, other: impl Into<Self>) -> Self::Mask {
            let other = other.into();
            Twin(self.0.$compare(other.0), self.1.$compare(other.1))
        })*
    };
}

impl<R> Sealed for Twin<R> {}

impl<R: Real> Real for Twin<R> {
    type Mask = Twin<R::Mask>;
    const IS_F32: bool = R::IS_F32;
    const FAST: bool = R::FAST;

    forward!(sqrt, abs, floor, round, power_of_two; lt, le, eq);

    #[inline(always)]
    fn mul_add(self, a: impl Into<Self>, b: impl Into<Self>) -> Self {
        let (a, b) = (a.into(), b.into());
        Self(self.0.mul_add(a.0, b.0), self.1.mul_add(a.1, b.1))
    }

    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0), self.1.copysign(sign.1))
    }

    #[inline(always)]
    fn decompose(self) -> (Self, Self) {
        let (first, second) = (self.0.decompose(), self.1.decompose());
        (Self(first.0, second.0), Self(first.1, second.1))
    }

    crate::simd::elementary::methods!();

    fn or_opaque<const N: usize>(self, args: [Self; N], function: Opaque<N>) -> Self {
        Self(
            self.0.or_opaque(args.map(|arg| arg.0), function),
            self.1.or_opaque(args.map(|arg| arg.1), function),
        )
    }
}

/// A lane, or twins of bundles: elements spread evenly over a span of a column.
pub(crate) trait Bundle<T>: Real {
    const LANES: usize;

    fn load(column: &[T], first: usize, span: usize) -> Self;
    /// Says whether any element is NaN.
    fn store(self, column: &mut [T], first: usize, span: usize) -> bool;
}

impl<T: Native, const FAST: bool> Bundle<T> for Lane<T, FAST> {
    const LANES: usize = 1;

    #[inline(always)]
    fn load(column: &[T], first: usize, _: usize) -> Self {
        Self(column[first])
    }

    #[inline(always)]
    fn store(self, column: &mut [T], first: usize, _: usize) -> bool {
        column[first] = self.0;
        self.0.is_nan()
    }
}

impl<T, B: Bundle<T>> Bundle<T> for Twin<B> {
    const LANES: usize = 2 * B::LANES;

    #[inline(always)]
    fn load(column: &[T], first: usize, span: usize) -> Self {
        Self(B::load(column, first, span / 2), B::load(column, first + span / 2, span / 2))
    }

    #[inline(always)]
    fn store(self, column: &mut [T], first: usize, span: usize) -> bool {
        self.0.store(column, first, span / 2) | self.1.store(column, first + span / 2, span / 2)
    }
}

/// Four lanes in step.
pub(crate) type Quad<T, const FAST: bool = false> = Twin<Twin<Lane<T, FAST>>>;

/// The elements that [`map_bundles`] takes at a time as [`Quad`]s.
pub(crate) const SPAN: usize = 64;

/// Runs `formula` on whole spans of `N` columns and one more, a bundle at a time.
/// Says whether any result is NaN.
#[inline(always)]
pub(crate) fn map_bundles<T: Native, B: Bundle<T>, const N: usize>(
    columns: &[&[T]],
    out: &mut [T],
    formula: impl Fn([B; N], B) -> B,
) -> bool {
    on_vectors(
        out,
        #[inline(always)]
        |out| {
            // Short spans keep the reads in order, which the prefetcher needs.
            let (span, mut any_nan) = (16 * B::LANES, 0u32);
            for (out, start) in out.chunks_exact_mut(span).zip((0..).step_by(span)) {
                let mut inputs = [&columns[N][start..][..span]; N];
                for j in 0..N {
                    inputs[j] = &columns[j][start..][..span];
                }
                let last = &columns[N][start..][..span];
                for i in 0..16 {
                    let mut row = [B::load(last, i, span); N];
                    for j in 0..N {
                        row[j] = B::load(inputs[j], i, span);
                    }
                    any_nan |= u32::from(formula(row, B::load(last, i, span)).store(out, i, span));
                }
            }
            any_nan != 0
        },
    )
}
