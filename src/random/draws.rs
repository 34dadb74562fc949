//! The operations that samplers are written in.

use super::Noise;
use crate::dtype::DType;
use crate::simd::Real;

/// A rejection sampler gives up after this many attempts. Each that we have accepts a fifth of
/// them or more, so only a fault in one could get there.
pub(super) const MAX_ATTEMPTS: u16 = 1000;

/// Draws for a set of elements: a block of a bulk call, or the one element of `sample_one`.
///
/// A sampler is written once, on columns of values. Each operation takes the next address, so a
/// sampler must make the same calls whatever its values, and branch with [`Draws::either`].
pub(crate) trait Draws: Sized {
    type Real: Real;
    type Column: Copy;

    /// The dtype that the draws are rounded to in the end.
    fn dtype(&self) -> DType;

    fn noise(&mut self, kind: Noise) -> Self::Column;

    /// `formula` must be `#[inline(always)]`, here and below; [`lanes`] sees to it.
    fn map<const N: usize>(
        &mut self,
        columns: [Self::Column; N],
        formula: impl Fn([Self::Real; N]) -> Self::Real,
    ) -> Self::Column;

    /// Repeats `attempt` with new noise until it gives a number, not NaN. It is skipped where the
    /// cheaper `squeeze` gives that number already.
    fn reject<const N: usize, const M: usize>(
        &mut self,
        columns: [Self::Column; N],
        noise: [Noise; M],
        squeeze: impl Fn([Self::Real; N], [Self::Real; M]) -> Self::Real,
        attempt: impl Fn([Self::Real; N], [Self::Real; M]) -> Self::Real,
    ) -> Self::Column;

    /// The same without a squeeze.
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
    fn invert(&mut self, first: Self::Column, a: Self::Column, b: Self::Column) -> Self::Column;
}

/// `lanes!(draws, |a, b| a * b)` maps the columns named `a` and `b` to a new one.
macro_rules! lanes {
    ($draws:expr, |$($column:ident),+| $formula:expr) => {
        $draws.map([$($column),+], #[inline(always)] |[$($column),+]| $formula)
    };
}
pub(crate) use lanes;
