//! A family's formulas, traced into WGSL.

use super::Family;
use super::family::is_outside;
use crate::random::shader::Shader;
use crate::simd::Mask;
use crate::simd::trace::{Traced, function};

/// Each writes the functions that its kernel calls.
pub(crate) struct Shaders {
    pub score: fn() -> String,
    pub draw: fn() -> String,
}

fn score<F: Family<N, K>, const N: usize, const K: usize>() -> String {
    let params = |row: [Traced<true>; 5]| std::array::from_fn(|i| row[i]);
    let outside = function("outside", |row| {
        is_outside::<F, _, N, K>(params(row), row[4])
            .map_or(Traced::from(0.0), |is| is.pick(1.0, 0.0))
    });
    let density = function("density", |row| {
        F::log_prob(params(row), F::prepare(params(row)), row[4]).checked()
    });
    outside + &density
}

impl Shaders {
    pub(super) const fn of<F: Family<N, K>, const N: usize, const K: usize>() -> Self {
        Self { score: score::<F, N, K>, draw: || Shader::write(F::sample) }
    }
}
