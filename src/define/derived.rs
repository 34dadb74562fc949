//! Families that are another under a change of the parameters or of the variable.

use std::marker::PhantomData;

use crate::api::constraint::Relation;
use crate::api::operations::Summary;
use crate::api::support::{Bound, Support};
use crate::define::family::Family;
use crate::define::link::Link;
use crate::define::sample::Sample;
use crate::define::typed::{Declared, ScalarFamily};
use crate::drivers::instance::Form;
use crate::random::Draws;
use crate::simd::{Number, Real};
use crate::special::{Dual, Sum, Tail, TailMass, Tangent};
use crate::tensor::reduce::Extent;

/// A family of `N` parameters that is another, of `M`, at parameters computed from them. Its formulas are
/// [`ByParameters`], and it has the base's sampler, tails, moments and divergence.
///
/// ```
/// use variate::{define::*, prelude::*};
///
/// variate::family! {
///     /// A gamma distribution.
///     pub continuous GammaByMode "gamma_by_mode" {
///         /// From the mode and the scale.
///         new(mode: NonNegative, scale: Positive as Scale) = ByParameters<GammaByMode, 2>;
///     }
/// }
///
/// impl ChangeOfParameters<2, 2> for GammaByMode {
///     type Base = Gamma;
///
///     fn parameters<R: Real>([mode, scale]: [R; 2]) -> [R; 2] {
///         [mode / scale + 1.0, scale.recip()]
///     }
/// }
///
/// assert!((GammaByMode::new(3.0f64, 0.5)?.mean_one()? - 3.5).abs() < 1e-14);
/// # Ok::<(), variate::Error>(())
/// ```
pub trait ChangeOfParameters<const N: usize, const M: usize> {
    /// A family, by its first constructor.
    type Base: ScalarFamily<Formulas: Family<M>>;

    /// The base's, unless that names parameters which this family lacks.
    const SUPPORT: Support = <Self::Base as ScalarFamily>::Formulas::SUPPORT;

    /// See [`Family::RELATIONS`].
    const RELATIONS: &'static [Relation] = &[];

    /// A change may overflow f32, and magnify its rounding, unless it is as mild as a halving.
    #[doc(hidden)]
    const SAMPLES_IN_F64: bool = true;

    /// The parameters of the base, which must be valid for it.
    fn parameters<R: Real>(params: [R; N]) -> [R; M];

    /// See [`Family::first_guesses`].
    fn first_guesses(_sample: &Sample) -> Vec<[f64; N]> {
        Vec::new()
    }
}

/// A family of `N` parameters whose values are a function of those of a continuous family of `M`. Its formulas are
/// [`ByVariable`], and it has the base's sampler and tails. Its moments are integrated.
///
/// ```
/// use variate::{define::*, prelude::*};
///
/// variate::family! {
///     /// The log of a Weibull variable.
///     pub continuous LogWeibull "log_weibull" {
///         /// From the parameters of that variable.
///         new(concentration: Positive, scale: Positive) = ByVariable<LogWeibull, 2>;
///     }
/// }
///
/// impl ChangeOfVariable<2, 2> for LogWeibull {
///     type Base = Weibull;
///     const SUPPORT: Support = Support::REAL;
///
///     fn parameters<R: Real>(params: [R; 2]) -> [R; 2] { params }
///     fn forward<R: Real>(_: [R; 2], y: R) -> R { y.ln() }
///     fn inverse<R: Real>(_: [R; 2], x: R) -> R { x.exp() }
/// }
///
/// assert!((LogWeibull::new(1.0f64, 1.0)?.log_sf_one(0.0)? + 1.0).abs() < 1e-14);
/// # Ok::<(), variate::Error>(())
/// ```
pub trait ChangeOfVariable<const N: usize, const M: usize> {
    /// A continuous family, by its first constructor.
    type Base: ScalarFamily<Formulas: Family<M>>;

    /// The image of the base's support.
    const SUPPORT: Support;

    /// See [`Family::RELATIONS`].
    const RELATIONS: &'static [Relation] = &[];

    /// Whether [`forward`](Self::forward) rises. If not, it falls.
    const IS_RISING: bool = true;

    /// The parameters of the base, which must be valid for it.
    fn parameters<R: Real>(params: [R; N]) -> [R; M];

    /// The value that a value `y` of the base becomes.
    fn forward<R: Real>(params: [R; N], y: R) -> R;

    /// The value of the base that becomes `x`.
    fn inverse<R: Real>(params: [R; N], x: R) -> R;

    /// See [`Family::bounds`]. By default an end that is not fixed is the image of the base's.
    fn bounds<R: Real>(params: [R; N]) -> (R, R) {
        let (low, high) = <Self::Base as ScalarFamily>::Formulas::bounds(Self::parameters(params));
        let end = |bound, y| {
            if let Bound::Fixed(end) = bound { R::from(end) } else { Self::forward(params, y) }
        };
        let (first, last) = Self::SUPPORT.bounds();
        if Self::IS_RISING {
            (end(first, low), end(last, high))
        } else {
            (end(first, high), end(last, low))
        }
    }

    /// See [`Family::first_guesses`].
    fn first_guesses(_sample: &Sample) -> Vec<[f64; N]> {
        Vec::new()
    }
}

/// The formulas of a [`ChangeOfParameters`] whose base has `M` parameters.
#[derive(Debug)]
pub struct ByParameters<T, const M: usize>(PhantomData<T>);

/// The formulas of a [`ChangeOfVariable`] whose base has `M` parameters.
#[derive(Debug)]
pub struct ByVariable<T, const M: usize>(PhantomData<T>);

type Of<Base> = <Base as ScalarFamily>::Formulas;

fn mapped<const N: usize, const M: usize>(
    parameters: fn([Number; N]) -> [Number; M],
    params: [f64; N],
) -> [f64; M] {
    parameters(params.map(Number)).map(|param| param.0)
}

/// The base's parameters, each with its derivative in the one of the family's at a place.
fn along<T: ChangeOfParameters<N, M>, R: Real, const N: usize, const M: usize>(
    params: [R; N],
    place: usize,
) -> [Tangent<R>; M] {
    T::parameters(Tangent::varying(params, place))
}

#[expect(private_interfaces)]
impl<T: ChangeOfParameters<N, M>, const N: usize, const M: usize> Family<N> for ByParameters<T, M> {
    const SUPPORT: Support = T::SUPPORT;
    const RELATIONS: &'static [Relation] = T::RELATIONS;
    const IS_PERIODIC: bool = Of::<T::Base>::IS_PERIODIC;
    const HAS_GAP: bool = Of::<T::Base>::HAS_GAP;
    const HAS_TIES: bool = Of::<T::Base>::HAS_TIES;

    #[inline(always)]
    fn log_prob<R: Real>(params: [R; N], x: R) -> Sum<R> {
        Of::<T::Base>::log_prob(T::parameters(params), x)
    }

    #[inline(always)]
    fn bounds<R: Real>(params: [R; N]) -> (R, R) {
        Of::<T::Base>::bounds(T::parameters(params))
    }

    fn ends(params: [f64; N]) -> (f64, f64) {
        Of::<T::Base>::ends(mapped(T::parameters, params))
    }

    fn exact_log_prob(params: [f64; N], x: f64) -> Option<f64> {
        Of::<T::Base>::exact_log_prob(mapped(T::parameters, params), x)
    }

    fn sample<D: Draws>(draws: &mut D, params: [D::Column; N]) -> D::Column {
        let own =
            std::array::from_fn(|place| draws.map(params, |params| T::parameters(params)[place]));
        Of::<T::Base>::sample(draws, own)
    }

    fn tail<R: Real>(params: [R; N], x: R) -> Tail<R> {
        Of::<T::Base>::tail(T::parameters(params), x)
    }

    fn exact_tail(params: [f64; N], x: f64) -> Tail {
        Of::<T::Base>::exact_tail(mapped(T::parameters, params), x)
    }

    fn quantile<R: Real>(params: [R; N], level: TailMass<R>) -> R {
        Of::<T::Base>::quantile(T::parameters(params), level)
    }

    fn guess(params: [f64; N], level: TailMass) -> Option<f64> {
        Of::<T::Base>::guess(mapped(T::parameters, params), level)
    }

    fn moment(params: [f64; N], moment: Summary) -> Option<f64> {
        Of::<T::Base>::moment(mapped(T::parameters, params), moment)
    }

    fn gradient<R: Real>(params: [R; N], x: R) -> (R, [R; N]) {
        let (by_value, by_base) = Of::<T::Base>::gradient(T::parameters(params), x);
        (
            by_value,
            std::array::from_fn(|place| {
                Tangent::chain(along::<T, R, N, M>(params, place), by_base)
            }),
        )
    }

    fn exact_gradient(params: [f64; N], x: f64) -> Option<(f64, [f64; N])> {
        let (by_value, by_base) = Of::<T::Base>::exact_gradient(mapped(T::parameters, params), x)?;
        let slope = |place| {
            Tangent::chain(along::<T, Number, N, M>(params.map(Number), place), by_base.map(Number))
                .0
        };
        Some((by_value, std::array::from_fn(slope)))
    }

    fn quantile_gradient(params: [f64; N], x: f64) -> [f64; N] {
        let by_base =
            Of::<T::Base>::quantile_gradient(mapped(T::parameters, params), x).map(Number);
        std::array::from_fn(|place| {
            Tangent::chain(along::<T, Number, N, M>(params.map(Number), place), by_base).0
        })
    }

    fn tail_gradient(params: [f64; N], x: f64) -> Option<(bool, [f64; N])> {
        let (upper, by_base) = Of::<T::Base>::tail_gradient(mapped(T::parameters, params), x)?;
        let slope = |place| {
            Tangent::chain(along::<T, Number, N, M>(params.map(Number), place), by_base.map(Number))
                .0
        };
        Some((upper, std::array::from_fn(slope)))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; N]> {
        T::first_guesses(sample)
    }

    fn likely_counts(params: [f64; N]) -> Option<(f64, f64)> {
        Of::<T::Base>::likely_counts(mapped(T::parameters, params))
    }

    fn smooth_log_prob(params: [f64; N], k: f64, offset: f64) -> Option<f64> {
        Of::<T::Base>::smooth_log_prob(mapped(T::parameters, params), k, offset)
    }

    fn mass_ratio(params: [f64; N], k: f64) -> Option<f64> {
        Of::<T::Base>::mass_ratio(mapped(T::parameters, params), k)
    }

    fn link(params: [Dual; N]) -> Option<Link> {
        let values = params.map(|param| Number(param.value));
        let slopes: [_; N] = std::array::from_fn(|place| along::<T, Number, N, M>(values, place));
        Of::<T::Base>::link(std::array::from_fn(|own| {
            let terms = params
                .iter()
                .zip(slopes)
                .map(|(param, slopes)| param.through(0.0, slopes[own].slope().0));
            terms.fold(slopes[0][own].value.0.into(), |sum: Dual, term| sum + term)
        }))
    }

    fn samples_in_f64(_: [Extent; N]) -> bool {
        T::SAMPLES_IN_F64
    }

    fn as_other_form(params: [f64; N]) -> Option<(&'static Form, Vec<f64>)> {
        Some((&T::Base::forms()[0], mapped(T::parameters, params).into()))
    }
}

/// The base's parameters, its value at `x`, and the log of the size of that value's derivative.
fn pulled_back<T: ChangeOfVariable<N, M>, R: Real, const N: usize, const M: usize>(
    params: [R; N],
    x: R,
) -> ([R; M], R, R) {
    let (own, y) =
        (T::parameters(params), T::inverse(params.map(Tangent::constant), Tangent::new(x, true)));
    // Rounding may leave the value just outside the base's support.
    let (low, high) = Of::<T::Base>::bounds(own);
    (own, y.value.max(low).min(high), y.slope().abs().ln())
}

impl<T: ChangeOfVariable<N, M>, const N: usize, const M: usize> Family<N> for ByVariable<T, M> {
    const SUPPORT: Support = {
        assert!(
            matches!(Of::<T::Base>::SUPPORT, Support::Interval(..)),
            "a change of variable needs a continuous base"
        );
        T::SUPPORT
    };
    const RELATIONS: &'static [Relation] = T::RELATIONS;

    fn log_prob<R: Real>(params: [R; N], x: R) -> Sum<R> {
        let (own, y, ln_slope) = pulled_back::<T, R, N, M>(params, x);
        let log = Of::<T::Base>::log_prob(own, y) + ln_slope;
        // The base's density may magnify the rounding of its value, which only f64 has digits to spare for.
        if R::IS_F32 { log.widened(Of::<T::Base>::gradient(own, y).0 * y) } else { log }
    }

    fn bounds<R: Real>(params: [R; N]) -> (R, R) {
        T::bounds(params)
    }

    fn exact_log_prob(params: [f64; N], x: f64) -> Option<f64> {
        let (own, y, ln_slope) = pulled_back::<T, Number, N, M>(params.map(Number), Number(x));
        if y.0.is_infinite() {
            return Some(f64::NEG_INFINITY);
        }
        Of::<T::Base>::exact_log_prob(own.map(|param| param.0), y.0).map(|log| log + ln_slope.0)
    }

    fn sample<D: Draws>(draws: &mut D, params: [D::Column; N]) -> D::Column {
        let own =
            std::array::from_fn(|place| draws.map(params, |params| T::parameters(params)[place]));
        let y = Of::<T::Base>::sample(draws, own);
        let columns: [_; 7] = std::array::from_fn(|j| params.get(j).copied().unwrap_or(y));
        draws.map(columns, |row| {
            let params = std::array::from_fn(|j| row[j]);
            let (low, high) = T::bounds(params);
            T::forward(params, row[N]).max(low).min(high)
        })
    }

    fn tail<R: Real>(params: [R; N], x: R) -> Tail<R> {
        let (own, y, _) = pulled_back::<T, R, N, M>(params, x);
        let tail = Of::<T::Base>::tail(own, y);
        if T::IS_RISING { tail } else { tail.flipped() }
    }

    fn exact_tail(params: [f64; N], x: f64) -> Tail {
        let (own, y, _) = pulled_back::<T, Number, N, M>(params.map(Number), Number(x));
        let own = own.map(|param| param.0);
        let tail = match Of::<T::Base>::ends(own) {
            (_, high) if y.0 >= high => Tail::upper(0.0, 0.0),
            (low, _) if y.0 <= low => Tail::lower(0.0, 0.0),
            _ => Of::<T::Base>::exact_tail(own, y.0),
        };
        tail.flipped_if(!T::IS_RISING)
    }

    fn quantile<R: Real>(params: [R; N], level: TailMass<R>) -> R {
        let y = Of::<T::Base>::quantile(
            T::parameters(params),
            if T::IS_RISING { level } else { level.flipped() },
        );
        T::forward(params, y)
    }

    fn guess(params: [f64; N], level: TailMass) -> Option<f64> {
        let y = Of::<T::Base>::guess(
            mapped(T::parameters, params),
            if T::IS_RISING { level } else { level.flipped() },
        )?;
        Some(T::forward(params.map(Number::<f64>), Number(y)).0)
    }

    fn gradient<R: Real>(params: [R; N], x: R) -> (R, [R; N]) {
        let (own, y, _) = pulled_back::<T, R, N, M>(params, x);
        let (by_y, by_own) = Of::<T::Base>::gradient(own, y);
        let along = |place: usize| {
            let (own, y, ln_slope) = pulled_back::<T, _, N, M>(
                Tangent::varying(params, place),
                Tangent::new(x, place == N),
            );
            Tangent::chain(own, by_own) + Tangent::chain([y], [by_y]) + ln_slope.slope()
        };
        (along(N), std::array::from_fn(along))
    }

    fn quantile_gradient(params: [f64; N], x: f64) -> [f64; N] {
        let (own, y, _) = pulled_back::<T, Number, N, M>(params.map(Number), Number(x));
        let by_own = Of::<T::Base>::quantile_gradient(own.map(|param| param.0), y.0).map(Number);
        let stretch =
            T::forward(params.map(|param| Tangent::constant(Number(param))), Tangent::new(y, true))
                .slope();
        std::array::from_fn(|place| {
            let varied = Tangent::varying(params.map(Number), place);
            (Tangent::chain(T::parameters(varied), by_own) * stretch
                + T::forward(varied, Tangent::constant(y)).slope())
            .0
        })
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; N]> {
        T::first_guesses(sample)
    }
}
