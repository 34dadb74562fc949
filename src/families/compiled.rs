//! The formulas that are compiled into loops, where a tape would be too slow for so common a family.
//!
//! Every program pays for these in build time. The bits are the same either way.

use super::continuous::{exponential, gamma, normal, uniform};
use super::discrete::poisson;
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
            score: &[(0, wide_score::<Self, T, 2>)],
            gradient: &[(0, gradient::<Self, T, 2, 0>)],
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
        Loops { score: &[(0, wide_score::<Self, T, 1>)], ..draws::<Self, T, 1>() }
    }
}

impl exponential::Formulas {
    pub(crate) const COMPILED: &Compiled = &Compiled {
        in_f32: draws::<Self, _, 1>(),
        in_f64: draws::<Self, _, 1>(),
        ..Compiled::NONE
    };
}

impl uniform::Formulas {
    pub(crate) const COMPILED: &Compiled = &Compiled {
        in_f32: draws::<Self, _, 2>(),
        in_f64: draws::<Self, _, 2>(),
        ..Compiled::NONE
    };
}
