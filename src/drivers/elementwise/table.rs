//! A [`Family`] as a table of tapes and functions, so that one driver serves all.

use std::sync::OnceLock;

use super::formulas::{self, first, log_prob_or_nan, raw_log_prob};
use crate::api::constraint::{Parameter, Relation};
use crate::api::operations::Summary;
use crate::api::support::Support;
use crate::define::family::Family;
use crate::define::link::Link;
use crate::define::member::Member;
use crate::define::sample::Sample;
use crate::define::task::Estimator;
use crate::drivers::elementwise::compiled::{Compiled, Loops};
use crate::drivers::instance::{Form, Instance};
use crate::dtype::DType;
use crate::error::Result;
use crate::random::{Recorder, Sampler, Single};
use crate::simd::{Column, Native, Number};
use crate::special::{Dual, MAX_PARAMETERS, Tail, TailMass};
use crate::tape::{Kernel, Tape, record};
use crate::tensor::parallel::Memo;
use crate::tensor::reduce::Extent;

/// A number for each parameter of one distribution, and then zeros.
pub(crate) type Numbers = [f64; MAX_PARAMETERS];

/// A form, and its parameters.
type OtherForm = (&'static Form, Vec<f64>);

/// Whether a tail is the upper one, and the derivatives of its log.
type TailGradient = (bool, Numbers);

#[inline]
pub(crate) fn numbers(count: usize, param: impl Fn(usize) -> f64) -> Numbers {
    std::array::from_fn(|j| if j < count { param(j) } else { 0.0 })
}

fn padded(values: &[f64]) -> Numbers {
    numbers(values.len(), |j| values[j])
}

/// What runs on blocks in one precision. The columns are those of the parameters, and then the argument's.
pub(crate) struct Kernels<T: 'static> {
    /// The log density, or NaN where it needs repair.
    pub score: Kernel<T, [T]>,
    /// The log density, and its derivatives in the value and in each parameter.
    pub gradient: Kernel<T, [Column<T>]>,
    pub compiled: &'static Loops<T>,
    count: usize,
    sample: fn(&mut Recorder<T>) -> usize,
    /// For each dtype that draws may be rounded to.
    samplers: [OnceLock<Sampler<T>>; 4],
}

/// A family's formulas. The functions on slices are its methods of the same names, on one distribution.
#[expect(missing_debug_implementations, reason = "only `family!` names it")]
pub struct FamilyTable {
    /// The number of parameters.
    pub(crate) count: usize,
    pub(crate) support: Support,
    pub(crate) relations: &'static [Relation],
    /// The place of a parameter that only shifts the distribution.
    pub(crate) location: Option<usize>,
    pub(crate) is_periodic: bool,
    pub(crate) has_ties: bool,
    pub(crate) has_gap: bool,
    pub(crate) limit_advice: &'static str,
    pub(crate) in_f32: Kernels<f32>,
    pub(crate) in_f64: Kernels<f64>,
    /// The three parts of a [`Tail`].
    pub(crate) tails: Kernel<f64, [Column<f64>]>,
    /// Its argument is the two parts of a [`TailMass`].
    pub(crate) quantiles: Kernel<f64, [f64]>,
    #[cfg(feature = "gpu")]
    pub(crate) narrow: super::narrow::Narrow,
    /// With the bits of the f64 kernel.
    pub(crate) log_prob_or_nan: fn(&[f64], f64) -> f64,
    pub(crate) log_prob_repaired: fn(&[f64], f64) -> f64,
    /// The formula as it is, and the size of its terms.
    pub(crate) raw_log_prob: fn(&[f64], f64) -> [f64; 3],
    pub(crate) smooth_log_prob: fn(&[f64], f64, f64) -> f64,
    pub(crate) draw: fn(&mut Single<'_>, &[f64]) -> f64,
    pub(crate) samples_in_f64: fn(&[Extent]) -> bool,
    pub(crate) likely_counts: fn(&[f64]) -> Option<(f64, f64)>,
    pub(crate) bounds: fn(&[f64]) -> (f64, f64),
    pub(crate) ends: fn(&[f64]) -> (f64, f64),
    pub(crate) link: fn(&[f64]) -> Option<Link>,
    pub(crate) tail: fn(&[f64], f64) -> Tail,
    pub(crate) exact_tail: fn(&[f64], f64) -> Tail,
    pub(crate) guess: fn(&[f64], TailMass) -> Option<f64>,
    pub(crate) moment: fn(&[f64], Summary) -> Option<f64>,
    pub(crate) gradient: fn(&[f64], f64) -> (f64, Numbers),
    pub(crate) quantile_gradient: fn(&[f64], f64) -> Numbers,
    pub(crate) tail_gradient: fn(&[f64], f64) -> Option<TailGradient>,
    pub(crate) scaled_quantile_gradient: fn(&[f64], f64, f64) -> Option<Numbers>,
    pub(crate) mass_ratio: fn(&[f64], f64) -> Option<f64>,
    pub(crate) divergence: fn(&Member<'_>, &Member<'_>) -> Option<Result<f64>>,
    pub(crate) as_other_form: fn(&[f64]) -> Option<OtherForm>,
    /// One after another, with a number for each parameter.
    pub(crate) first_guesses: fn(&Sample) -> Vec<f64>,
    pub(crate) estimator: Estimator,
}

fn score_tape<F: Family<N>, T: Native, const N: usize>() -> Tape {
    record::<T, true, N, 1>(&|params, [x], results| {
        results.push(log_prob_or_nan::<F, _, N>(params, x))
    })
}

fn gradient_tape<F: Family<N>, T: Native, const N: usize>() -> Tape {
    record::<T, true, N, 1>(&|params, [x], results| {
        let (score, by_value, by_params) = formulas::gradient_or_nan::<F, _, N>(params, x);
        results.extend(&[score, by_value]);
        results.extend(&by_params);
    })
}

fn tail_tape<F: Family<N>, const N: usize>() -> Tape {
    record::<f64, false, N, 1>(&|params, [x], results| {
        let x = formulas::tail_point::<F, _, N>(x);
        let own = F::tail(params, x);
        let tail = if own.factor.is_void() {
            own
        } else {
            formulas::bounded_tail::<F, _, N>(params, x, own)
        };
        results.extend(&[tail.factor, tail.exponent, tail.rest]);
    })
}

fn quantile_tape<F: Family<N>, const N: usize>() -> Tape {
    record::<f64, false, N, 2>(&|params, [mass, ln_mass], results| {
        let level = TailMass { mass, ln_mass };
        let own = F::quantile(params, level);
        results.push(if own.is_void() {
            own
        } else {
            formulas::bounded_quantile::<F, _, N>(params, level, own)
        });
    })
}

impl<T: Native> Kernels<T> {
    const fn of<F: Family<N>, const N: usize>(compiled: &'static Loops<T>) -> Self {
        Self {
            score: Kernel::new(score_tape::<F, T, N>, N, compiled.score),
            gradient: Kernel::new(gradient_tape::<F, T, N>, N, compiled.gradient),
            compiled,
            count: N,
            sample: |draws| F::sample(draws, first(&[0, 1, 2, 3, 4, 5])),
            samplers: [const { OnceLock::new() }; 4],
        }
    }

    /// The recorded sampler, for draws that are to be stored as `dtype`.
    pub(crate) fn sampler(&self, dtype: DType) -> &Sampler<T> {
        let place = [DType::F16, DType::BF16, DType::F64].iter().position(|&float| float == dtype);
        let dtype = if place.is_some() { dtype } else { DType::F32 };
        self.samplers[place.unwrap_or(3)]
            .get_or_build(|| Sampler::record(dtype, self.count, &self.sample))
    }
}

impl FamilyTable {
    /// The table of some formulas. It fails to compile if they do not fit their declaration.
    pub const fn of<F: Family<N>, const N: usize>(
        params: &[Parameter],
        is_discrete: bool,
        compiled: &'static Compiled,
    ) -> Self {
        assert!(1 <= N && N <= MAX_PARAMETERS, "a scalar family has from 1 to 6 parameters");
        assert!(
            matches!(
                F::SUPPORT,
                Support::Interval(..)
                    | Support::Integers(..)
                    | Support::Atoms(_)
                    | Support::Mixed(..)
            ),
            "the support of a scalar family is an interval or a range of integers"
        );
        assert!(
            F::SUPPORT.is_discrete() == is_discrete,
            "a family is declared discrete if, and only if, its support is integers"
        );
        let (mut place, mut location) = (0, None);
        while place < N {
            assert!(
                params[place].rank == 0,
                "the parameters of a scalar family have no axes of their own"
            );
            if params[place].role.is_location() {
                location = Some(place);
            }
            place += 1;
        }
        Self {
            count: N,
            support: F::SUPPORT,
            relations: F::RELATIONS,
            location,
            is_periodic: F::IS_PERIODIC,
            has_ties: F::HAS_TIES,
            has_gap: F::HAS_GAP,
            limit_advice: F::LIMIT_ADVICE,
            in_f32: Kernels::of::<F, N>(&compiled.in_f32),
            in_f64: Kernels::of::<F, N>(&compiled.in_f64),
            tails: Kernel::new(tail_tape::<F, N>, N, compiled.tail),
            quantiles: Kernel::new(quantile_tape::<F, N>, N, &[]),
            #[cfg(feature = "gpu")]
            narrow: super::narrow::Narrow::of::<F, N>(),
            log_prob_or_nan: match compiled.score_one {
                Some(compiled) => compiled,
                None => |params, x| {
                    log_prob_or_nan::<F, Number<f64, true>, N>(first(params).map(Number), Number(x))
                        .0
                },
            },
            log_prob_repaired: formulas::log_prob_repaired::<F, N>,
            raw_log_prob: raw_log_prob::<F, N>,
            smooth_log_prob: |params, k, offset| {
                F::smooth_log_prob(first(params), k, offset)
                    .unwrap_or_else(|| raw_log_prob::<F, N>(params, k + offset)[0])
            },
            draw: |draws, params| F::sample(draws, first(params).map(Number)).0,
            samples_in_f64: |extents| F::samples_in_f64(first(extents)),
            likely_counts: |params| F::likely_counts(first(params)),
            bounds: |params| {
                let (low, high) = F::bounds(first(params).map(Number::<f64>));
                (low.0, high.0)
            },
            ends: |params| F::ends(first(params)),
            link: |params| F::link(std::array::from_fn(|j| Dual::parameter(j, params[j]))),
            tail: |params, x| {
                formulas::tail::<F, _, N>(first(params).map(Number), Number(x)).values()
            },
            exact_tail: |params, x| F::exact_tail(first(params), x),
            guess: |params, level| F::guess(first(params), level),
            moment: |params, moment| F::moment(first(params), moment),
            gradient: |params, x| {
                let (by_value, by_params) =
                    F::gradient(first(params).map(Number::<f64>), Number(x));
                let exact =
                    if by_value.0.is_nan() { F::exact_gradient(first(params), x) } else { None };
                let (by_value, by_params) =
                    exact.unwrap_or((by_value.0, by_params.map(|slope| slope.0)));
                (by_value, padded(&by_params))
            },
            quantile_gradient: |params, x| padded(&F::quantile_gradient(first(params), x)),
            tail_gradient: |params, x| {
                F::tail_gradient(first(params), x).map(|(upper, own)| (upper, padded(&own)))
            },
            scaled_quantile_gradient: |params, x, ln_factor| {
                F::scaled_quantile_gradient(first(params), x, ln_factor).map(|own| padded(&own))
            },
            mass_ratio: |params, k| F::mass_ratio(first(params), k),
            divergence: F::divergence_across_forms,
            as_other_form: |params| F::as_other_form(first(params)),
            first_guesses: |sample| F::first_guesses(sample).into_flattened(),
            estimator: F::estimate,
        }
    }

    /// Whether its draws are to be made by inversion.
    pub(crate) fn lacks_sampler(&self) -> bool {
        self.in_f64.compiled.sample.is_none() && self.in_f64.sampler(DType::F64).is_void()
    }
}

impl Instance {
    /// The parameters of a batch of one.
    pub(crate) fn numbers(&self) -> Numbers {
        numbers(self.extents.len(), |j| self.extents[j].low)
    }
}
