//! A family's tails and quantiles in f32, which only shaders use.

use std::sync::{LazyLock, OnceLock};

use super::formulas::{bounded_quantile, bounded_tail, tail_point};
use crate::define::family::Family;
use crate::random::Sampler;
use crate::simd::{Mask, Real};
use crate::special::{Tail, TailMass};
use crate::tape::{Tape, record};

/// A smaller factor of a tail may have underflowed on the way.
const FAINT: f64 = 1e-30;

pub(crate) struct Narrow {
    /// The three parts of the formula's [`Tail`], and then those of the tail at any value. Last is the sign of its
    /// factor where that is 0, since a shader need not keep the sign of a zero.
    pub tail: LazyLock<Tape>,
    /// Its argument is the two parts of a [`TailMass`].
    pub quantile: LazyLock<Tape>,
    pub has_tail_slopes: bool,
    /// For a family without a sampler.
    pub inversion: OnceLock<Sampler<f32>>,
}

fn tail_tape<F: Family<N>, const N: usize>() -> Tape {
    record::<f32, false, N, 1>(&|params, [x], results| {
        let x = tail_point::<F, _, N>(x);
        let own = F::tail(params, x);
        let factor = own.factor.abs().lt(FAINT).pick(f64::NAN, own.factor);
        let tail = bounded_tail::<F, _, N>(params, x, Tail { factor, ..own });
        results.extend(&[
            own.factor,
            own.exponent,
            own.rest,
            tail.factor,
            tail.exponent,
            tail.rest,
        ]);
        results.push(x.ge(F::bounds(params).1).pick(-1.0, 1.0));
    })
}

fn quantile_tape<F: Family<N>, const N: usize>() -> Tape {
    record::<f32, false, N, 2>(&|params, [mass, ln_mass], results| {
        let level = TailMass { mass, ln_mass };
        let own = F::quantile(params, level);
        results.push(if own.is_void() {
            own
        } else {
            bounded_quantile::<F, _, N>(params, level, own)
        });
    })
}

impl Narrow {
    pub(crate) const fn of<F: Family<N>, const N: usize>() -> Self {
        Self {
            tail: LazyLock::new(tail_tape::<F, N>),
            quantile: LazyLock::new(quantile_tape::<F, N>),
            has_tail_slopes: F::HAS_TAIL_SLOPES,
            inversion: OnceLock::new(),
        }
    }
}
