//! The formulas of a scalar family.

use crate::api::constraint::Relation;
use crate::api::operations::Summary;
use crate::api::support::{Bound, Support};
use crate::define::link::Link;
use crate::define::member::Member;
use crate::define::sample::Sample;
use crate::define::task::{Solution, Task};
use crate::drivers::instance::Form;
use crate::error::Result;
use crate::random::Draws;
use crate::simd::{Number, Real};
use crate::special::{Dual, Sum, Tail, TailMass, Tangent};
use crate::tensor::reduce::Extent;

/// The formulas of a family with `N` scalar parameters, in the order of its constructor.
///
/// Only the support and the log density are required. A formula on [`Real`] runs in bulk, in f32 and f64. Wherever it
/// gives NaN or an infinity, the element is computed again in f64, and then by the `exact_` method, on plain floats. The
/// parameters are always valid, and values outside the support never matter.
#[expect(private_interfaces, reason = "the hidden methods are this crate's alone")]
pub trait Family<const N: usize> {
    /// An interval, or a range of integers. A `Mixed` support has one mass, at its lower end, and needs `exact_tail`,
    /// `moment` and `quantile_gradient`.
    const SUPPORT: Support;

    /// The orders, limits and other rules that the parameters must keep.
    const RELATIONS: &'static [Relation] = &[];

    /// The log of the density or of the mass, normalised.
    ///
    /// What depends on the parameters alone is computed once for all the values that share them.
    fn log_prob<R: Real>(params: [R; N], x: R) -> Sum<R>;

    /// The ends of the support. It is required if they depend on the parameters.
    #[inline(always)]
    fn bounds<R: Real>(_params: [R; N]) -> (R, R) {
        let (low, high) = const {
            let is_fixed = matches!(Self::SUPPORT.bounds(), (Bound::Fixed(_), Bound::Fixed(_)));
            assert!(is_fixed, "a support that depends on the parameters needs `Family::bounds`");
            Self::SUPPORT.fixed_ends()
        };
        (R::from(low), R::from(high))
    }

    /// The least and greatest values that can be drawn, where those are within the bounds.
    fn ends(params: [f64; N]) -> (f64, f64) {
        let (low, high) = Self::bounds(params.map(Number::<f64>));
        (low.0, high.0)
    }

    /// The log density where the formula is not finite or has cancelled too far. `None` keeps the formula's result.
    fn exact_log_prob(_params: [f64; N], _x: f64) -> Option<f64> {
        None
    }

    /// A draw for each element. By default, the quantile of a uniform.
    fn sample<D: Draws>(draws: &mut D, _params: [D::Column; N]) -> D::Column {
        draws.map([], |[]| f64::NAN.into())
    }

    /// The tails at `x`, which for counts is a whole number. By default, those of [`exact_tail`](Self::exact_tail).
    #[inline(always)]
    fn tail<R: Real>(_params: [R; N], _x: R) -> Tail<R> {
        Tail::unknown()
    }

    /// The tails where [`tail`](Self::tail) has none. By default, an integral or a sum of the density.
    fn exact_tail(_params: [f64; N], _x: f64) -> Tail {
        Tail::unknown()
    }

    /// The quantile; for counts, a guess at it. By default, or where it is not finite, the root of the tail.
    #[inline(always)]
    fn quantile<R: Real>(_params: [R; N], _level: TailMass<R>) -> R {
        R::from(f64::NAN)
    }

    /// Where the search for that root starts. By default, at a normal approximation.
    fn guess(_params: [f64; N], _level: TailMass) -> Option<f64> {
        None
    }

    /// A moment, or another summary. `None` has it integrated, summed or searched for.
    fn moment(_params: [f64; N], _moment: Summary) -> Option<f64> {
        None
    }

    /// The derivatives of the log density in the value and in each parameter: 0 for an integer. By default, those of
    /// the formula, which lose digits wherever its terms cancel.
    fn gradient<R: Real>(params: [R; N], x: R) -> (R, [R; N]) {
        let along = |place: usize| {
            Self::log_prob(Tangent::varying(params, place), Tangent::new(x, place == N))
                .value
                .slope()
        };
        (
            if Self::SUPPORT.is_discrete() { R::from(0.0) } else { along(N) },
            std::array::from_fn(along),
        )
    }

    /// The gradient where its derivative in the value is NaN.
    fn exact_gradient(_params: [f64; N], _x: f64) -> Option<(f64, [f64; N])> {
        None
    }

    /// How the quantile `x` moves with each parameter: minus the derivative of the cdf, over the density. For a NaN,
    /// the gradient is integrated over a tail.
    fn quantile_gradient(_params: [f64; N], _x: f64) -> [f64; N] {
        [f64::NAN; N]
    }

    /// For the parameters whose [`quantile_gradient`](Self::quantile_gradient) is NaN: whether the upper tail at `x` is
    /// the smaller, and the derivatives of the log of that smaller tail.
    fn tail_gradient(_params: [f64; N], _x: f64) -> Option<(bool, [f64; N])> {
        None
    }

    /// `KL(p ‖ q)`, for [`kl_divergence`](crate::kl_divergence). By default there is none.
    fn divergence(_p: [f64; N], _q: [f64; N]) -> Option<f64> {
        None
    }

    /// Where a fit starts: one guess for each peak that the likelihood may have. If the maximum has a closed form, that
    /// is the guess. By default, or for a number that is NaN or out of range, the parameter's role gives one.
    fn first_guesses(_sample: &Sample) -> Vec<[f64; N]> {
        Vec::new()
    }

    /// For counts: the first and the last that hold all but 2^-64 of the mass. If they are at most 2,048 apart, a
    /// single distribution is drawn from a table.
    fn likely_counts(_params: [f64; N]) -> Option<(f64, f64)> {
        None
    }

    /// For counts: the log mass at `k + offset`, continued smoothly between the integers.
    #[doc(hidden)]
    fn smooth_log_prob(params: [f64; N], k: f64, offset: f64) -> Option<f64> {
        Self::exact_log_prob(params, k + offset)
    }

    /// For counts: the mass at `k + 1` over that at `k`, which gives a far tail over its first mass.
    #[doc(hidden)]
    fn mass_ratio(_params: [f64; N], _k: f64) -> Option<f64> {
        None
    }

    /// [`quantile_gradient`](Self::quantile_gradient) times `exp(ln_factor)`, for a family in which it can overflow
    /// although a tail still moves.
    #[doc(hidden)]
    fn scaled_quantile_gradient(_params: [f64; N], _x: f64, _ln_factor: f64) -> Option<[f64; N]> {
        None
    }

    /// Whether parameters in these extents are beyond the f32 sampler.
    #[doc(hidden)]
    fn samples_in_f64(_extents: [Extent; N]) -> bool {
        Self::SUPPORT.is_discrete()
    }

    /// Whether the derivatives of the formula for the tail keep their digits in f32, so that a GPU can use them.
    #[doc(hidden)]
    const HAS_TAIL_SLOPES: bool = true;

    /// Whether the density repeats outside the support.
    #[doc(hidden)]
    const IS_PERIODIC: bool = false;

    /// Whether draws jump across a gap in the support as the parameters change, and so have no derivatives.
    const HAS_GAP: bool = false;

    /// For counts: whether a tail can be a short fraction, to which one within its own error is then moved.
    #[doc(hidden)]
    const HAS_TIES: bool = true;

    /// What a fit adds to its error, where a parameter rises without bound.
    #[doc(hidden)]
    const LIMIT_ADVICE: &'static str = "";

    /// For a family whose draws may round onto a pole, underflow or overflow: a scale on which they do not.
    #[doc(hidden)]
    fn link(_params: [Dual; N]) -> Option<Link> {
        None
    }

    /// `KL(p ‖ q)`, where `p` is of this form and `q` of any of the family's.
    #[doc(hidden)]
    fn divergence_across_forms(p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        (p.signature == q.signature)
            .then(|| Self::divergence(p.numbers(), q.numbers()))
            .flatten()
            .map(Ok)
    }

    /// The same distribution in a form of any family, by which a divergence between forms is found.
    #[doc(hidden)]
    fn as_other_form(_params: [f64; N]) -> Option<(&'static Form, Vec<f64>)> {
        None
    }

    /// A fit without the general search. `None` leaves the task to that.
    #[doc(hidden)]
    fn estimate(_task: &Task<'_>) -> Result<Option<Solution>> {
        Ok(None)
    }
}
