//! The operations that samplers are written in.

use super::Noise;
use crate::dtype::DType;
use crate::simd::{Real, Sealed};

/// A rejection sampler gives up after this many attempts. Each that we have accepts a fifth of
/// them or more, so only a fault in one could get there.
pub(super) const MAX_ATTEMPTS: u16 = 1000;

/// The operations that a sampler is written in, on columns with a number for each element that is drawn.
///
/// Each operation takes the next address in the stream, which is what makes a draw independent of threads and
/// shards. So a sampler makes the same calls whatever its values, and branches with [`either`](Self::either). It makes
/// at most 31 calls for noise in each branch, and has branches at most 8 deep.
pub trait Draws: Sealed + Sized {
    /// The numbers that formulas run on.
    type Real: Real;
    /// A number for each element.
    type Column: Copy;

    /// A part of a sampler that runs as compiled loops, even where the rest is recorded.
    #[doc(hidden)]
    #[inline(always)]
    fn compiled<S: Subroutine>(&mut self, column: Self::Column) -> Self::Column {
        S::sample(self, column)
    }

    /// The dtype that the draws are rounded to in the end.
    fn dtype(&self) -> DType;

    /// Independent random numbers.
    fn noise(&mut self, kind: Noise) -> Self::Column;

    /// A formula of some columns.
    fn map<const N: usize>(
        &mut self,
        columns: [Self::Column; N],
        formula: impl Fn([Self::Real; N]) -> Self::Real,
    ) -> Self::Column;

    /// Repeats `attempt` with new noise, of at most four kinds, until it gives a number and not NaN. It is skipped
    /// where the cheaper `squeeze` gives that number already. After 1,000 attempts the draw is an error.
    fn reject<const N: usize, const M: usize>(
        &mut self,
        columns: [Self::Column; N],
        noise: [Noise; M],
        squeeze: impl Fn([Self::Real; N], [Self::Real; M]) -> Self::Real,
        attempt: impl Fn([Self::Real; N], [Self::Real; M]) -> Self::Real,
    ) -> Self::Column;

    /// Like [`reject`](Self::reject), without a squeeze.
    fn reject_plainly<const N: usize, const M: usize>(
        &mut self,
        columns: [Self::Column; N],
        noise: [Noise; M],
        attempt: impl Fn([Self::Real; N], [Self::Real; M]) -> Self::Real,
    ) -> Self::Column {
        self.reject(
            columns,
            noise,
            #[inline(always)]
            |_, _| f64::NAN.into(),
            attempt,
        )
    }

    /// `positive` where `test` is positive, else `other`. Either may run on the elements of the
    /// other, so both must end on any element.
    fn either(
        &mut self,
        test: Self::Column,
        positive: impl FnOnce(&mut Self) -> Self::Column,
        other: impl FnOnce(&mut Self) -> Self::Column,
    ) -> Self::Column;

    /// Inverts the distribution with `P(0) = first` and `P(k) = P(k - 1) (a/k + b)`, whose mean
    /// is at most 32.
    #[doc(hidden)]
    fn invert(&mut self, first: Self::Column, a: Self::Column, b: Self::Column) -> Self::Column;
}

/// `lanes!(draws, |a, b| a * b)` maps the columns named `a` and `b` to a new one. A compiled sampler
/// needs the formula inlined, which this sees to.
macro_rules! lanes {
    ($draws:expr, |$($column:ident),+| $formula:expr) => {
        $draws.map([$($column),+], #[inline(always)] |[$($column),+]| $formula)
    };
}
pub(crate) use lanes;

/// A sampler of one parameter that many families share. Its formulas must be `#[inline(always)]`.
pub trait Subroutine {
    /// A draw for each element.
    fn sample<D: Draws>(draws: &mut D, parameter: D::Column) -> D::Column;
}
