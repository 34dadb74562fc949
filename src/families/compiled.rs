//! The formulas that are compiled into loops, where a tape would be too slow for so common a family.
//!
//! Every program pays for these in build time. The bits are the same either way.

use super::continuous::chi_squared::ChiSquared;
use super::continuous::{
    beta, cauchy, exponential, fisher_f, gamma, gumbel, half_cauchy, inverse_gamma, laplace,
    log_normal, normal, student_t, triangular, uniform, weibull,
};
use super::discrete::{
    bernoulli, binomial, discrete_uniform, geometric, negative_binomial, poisson,
};
use super::forms::Probs;
use super::standard::Scaled;
use crate::define::derived::ByParameters;
use crate::drivers::elementwise::compiled::{
    Compiled, Loops, gradient, sample, score, score_one, shortcut, tail, wide_score, wide_shortcut,
};
use crate::simd::Native;

const fn draws<F: crate::define::family::Family<N>, T: Native, const N: usize>() -> Loops<T> {
    Loops { sample: Some(sample::<F, T, N>), ..Loops::NONE }
}

impl normal::Formulas<false> {
    pub(crate) const COMPILED: &Compiled = &Compiled {
        in_f32: Self::loops(),
        in_f64: Self::loops(),
        score_one: Some(score_one::<Self, 2>),
        ..Compiled::NONE
    };

    const fn loops<T: Native>() -> Loops<T> {
        Loops {
            score: &[
                (0, wide_score::<Self, T, 2>),
                (0b10, score::<Self, T, 2, 0b10>),
                (0b11, score::<Self, T, 2, 0b11>),
            ],
            gradient: &[(0, gradient::<Self, T, 2, 0>), (0b11, gradient::<Self, T, 2, 0b11>)],
            shortcuts: [
                Some(wide_shortcut::<Self, T, 2, false>),
                Some(wide_shortcut::<Self, T, 2, true>),
            ],
            ..draws::<Self, T, 2>()
        }
    }
}

impl gamma::Formulas<true> {
    pub(crate) const COMPILED: &Compiled = &Compiled {
        in_f32: Loops {
            shortcuts: [Some(shortcut::<Self, f32, 2, false>), Some(Self::quantiles)],
            ..Self::loops()
        },
        in_f64: Loops { shortcuts: [None, Some(Self::quantiles)], ..Self::loops() },
        tail: &[(0, tail::<Self, 2>)],
        score_one: Some(score_one::<Self, 2>),
    };

    const fn loops<T: Native>() -> Loops<T> {
        Loops {
            score: &[(0, wide_score::<Self, T, 2>), (0b11, score::<Self, T, 2, 0b11>)],
            gradient: &[(0, gradient::<Self, T, 2, 0>), (0b11, gradient::<Self, T, 2, 0b11>)],
            ..draws::<Self, T, 2>()
        }
    }
}

impl gamma::Formulas<false> {
    pub(crate) const COMPILED: &Compiled =
        &Compiled { in_f32: Self::loops(), in_f64: Self::loops(), ..Compiled::NONE };

    const fn loops<T: Native>() -> Loops<T> {
        Loops { shortcuts: [None, Some(Self::quantiles)], ..Loops::NONE }
    }
}

impl poisson::Formulas<false> {
    pub(crate) const COMPILED: &Compiled =
        &Compiled { in_f32: Self::loops(), in_f64: Self::loops(), ..Compiled::NONE };

    const fn loops<T: Native>() -> Loops<T> {
        Loops {
            score: &[(0, wide_score::<Self, T, 1>), (1, score::<Self, T, 1, 1>)],
            ..draws::<Self, T, 1>()
        }
    }
}

/// The usual prior of a scale, whose gradient a sampler asks for one value at a time.
impl Scaled<half_cauchy::Shape, 1> {
    pub(crate) const COMPILED: &Compiled = &Compiled {
        in_f64: Loops { gradient: &[(0, gradient::<Self, f64, 1, 0>)], ..Loops::NONE },
        ..Compiled::NONE
    };
}

/// Compiles the log density of a single distribution, from its formulas and its number of parameters, and perhaps its
/// sampler and its tail.
macro_rules! single {
    ($($formulas:ty, $count:literal $(, $sampler:ident)? $(+ $tail:ident)?;)*) => {$(
        impl $formulas {
            pub(crate) const COMPILED: &Compiled = &Compiled {
                in_f32: Self::loops(),
                in_f64: Self::loops(),
                $(tail: &[(0, $tail::<Self, $count>)],)?
                ..Compiled::NONE
            };

            const fn loops<T: Native>() -> Loops<T> {
                const ALL: usize = (1 << $count) - 1;
                Loops {
                    score: &[(ALL, score::<Self, T, $count, ALL>)],
                    $(sample: Some($sampler::<Self, T, $count>),)?
                    ..Loops::NONE
                }
            }
        }
    )*};
}

single! {
    beta::Formulas, 2, sample + tail;
    exponential::Formulas<true>, 1, sample;
    fisher_f::Formulas, 2 + tail;
    inverse_gamma::Formulas, 2;
    log_normal::Formulas, 2;
    student_t::Formulas, 3 + tail;
    triangular::Formulas, 3, sample;
    uniform::Formulas, 2, sample + tail;
    weibull::Power<false>, 2;
    ByParameters<ChiSquared, 2>, 1;
    Scaled<gumbel::Shape, 2>, 2;
    Scaled<cauchy::Shape, 2>, 2, sample;
    Scaled<laplace::Shape, 2>, 2;
    bernoulli::Formulas<Probs>, 1, sample;
    binomial::Formulas<Probs>, 2;
    discrete_uniform::Formulas, 2;
    geometric::Formulas<Probs>, 1;
    negative_binomial::Formulas<Probs>, 2;
}
