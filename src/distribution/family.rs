//! What a family with scalar parameters supplies, and the kernels that are compiled from it.

use rand::Rng;

use super::engine::Scorer;
use super::gradient::{self, GradientRequest, Smooth, SmoothTable};
use super::law::LawTable;
use super::{Engine, Method, Relation, Summary, Support, TailOp, tails};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::random::{Bulk, Draws, Single, Slot, Source};
use crate::simd::{
    BLOCK, Column, Lane, Mask, Native, Quad, Real, fused, map_bundles, map_lanes, map_lanes_to,
};
use crate::special::Sum;
use crate::tensor::parallel::Memo;
use crate::tensor::reduce::Extent;
use crate::tensor::walk::Few;
use crate::tensor::{Dense, TensorMut, TensorRef};

/// The formulas of one parameterisation, with `N` parameters and `K` prepared terms.
///
/// Those on [`Real`] must be `#[inline(always)]`.
pub(crate) trait Family<const N: usize, const K: usize> {
    const SUPPORT: Support;
    const RELATIONS: &'static [Relation] = &[];
    /// The places of the parameters that `prepare` ignores.
    const UNPREPARED: &'static [usize] = &[];

    /// Whether the family is used enough to deserve more kernels, which do in one pass over a whole
    /// block what otherwise takes two.
    const FUSED: bool = false;

    /// Exact bounds outside which the density is 0.
    #[inline(always)]
    fn bounds<R: Real>(_params: [R; N]) -> (R, R) {
        let (low, high) = const { Self::SUPPORT.fixed_ends() };
        (R::from(low), R::from(high))
    }

    /// The terms of `log_prob` that depend on the parameters alone.
    fn prepare<R: Real>(params: [R; N]) -> [R; K];

    /// For `x` within the bounds. A result that is not finite, or has cancelled too far, is
    /// computed again in f64, and failing that by `repair`.
    fn log_prob<R: Real>(params: [R; N], terms: [R; K], x: R) -> Sum<R>;

    /// The log density at any finite `x` within the bounds. `None` keeps the formula's result.
    fn repair(_params: [f64; N], _x: f64) -> Option<f64> {
        None
    }

    fn sample<D: Draws>(draws: &mut D, params: [D::Column; N]) -> D::Column;

    /// Whether parameters in these extents are beyond the f32 sampler.
    fn samples_in_f64(_extents: [Extent; N]) -> bool {
        false
    }

    /// For counts: the first and last with any mass to speak of (2^-64). If they are close, a
    /// single distribution is drawn from a table.
    fn span(_params: [f64; N]) -> Option<(f64, f64)> {
        None
    }
}

/// A single distribution, ready to score one f64 at a time.
#[derive(Clone)]
pub(crate) struct One {
    params: [f64; 4],
    terms: [f64; 8],
    /// The log density, with the bits of the bulk kernel. Unless it is finite, it needs care.
    pub score: fn(&Self, f64) -> f64,
}

impl One {
    fn new<F: Family<N, K>, const N: usize, const K: usize>(params: [f64; 4]) -> Self {
        const { assert!(K <= 8) };
        let terms = fused(
            #[inline(always)]
            || F::prepare(first(&params).map(Lane::<f64, true>)),
        );
        Self {
            params,
            terms: std::array::from_fn(|j| terms.get(j).map_or(0.0, |term| term.0)),
            score: |one, x| {
                fused(
                    #[inline(always)]
                    move || {
                        fast::<F, Lane<f64, true>, N, K>(
                            first(&one.params).map(Lane),
                            first(&one.terms).map(Lane),
                            Lane(x),
                        )
                        .0
                    },
                )
            },
        }
    }
}

/// From columns of this length to several others.
pub(crate) type ColumnKernel<T> = fn(&[&[T]], usize, &mut [Column<T>]);
type FusedKernel<T> = fn(&[&[T]], &mut [T; BLOCK]) -> bool;

/// Slice kernels in one precision.
pub(crate) struct Kernels<T: 'static> {
    /// From the parameters' columns to the terms'.
    pub prepare: ColumnKernel<T>,
    /// From the columns of the parameters, the terms and the value. Says whether any needs repair.
    pub log_prob: fn(&[&[T]], &mut [T]) -> bool,
    /// Both at once on a whole block, without the terms' columns. Same bits.
    pub fused: Option<FusedKernel<T>>,
    pub sample: fn(&mut Bulk<'_, T>, &[Slot]) -> Slot,
}

/// A [`Family`] as a table of functions, so that one driver serves all.
pub(crate) struct Elementwise {
    pub support: Support,
    pub relations: &'static [Relation],
    pub unprepared: &'static [usize],
    pub terms: usize,
    pub single: Kernels<f32>,
    pub double: Kernels<f64>,
    /// The log density for any parameters and value.
    pub careful: fn(&[f64], f64) -> f64,
    pub one: fn([f64; 4]) -> One,
    pub draw_one: fn(&mut Single<'_>, &[f64]) -> f64,
    pub samples_in_f64: fn(&[Extent]) -> bool,
    pub span: fn(&[f64]) -> Option<(f64, f64)>,
    pub law: LawTable,
    pub smooth: SmoothTable,
    #[cfg(feature = "gpu")]
    pub shaders: super::shaders::Shaders,
}

#[inline(always)]
pub(super) fn first<T: Copy, const N: usize>(values: &[T]) -> [T; N] {
    *values.first_chunk().expect("one value for each parameter")
}

#[inline(always)]
pub(super) fn is_outside<F: Family<N, K>, R: Real, const N: usize, const K: usize>(
    params: [R; N],
    x: R,
) -> Option<R::Mask> {
    let (low, high) = F::bounds(params);
    let outside = x.lt(low) | x.gt(high);
    match F::SUPPORT {
        Support::Integers(..) => Some(outside | x.floor().lt(x)),
        Support::REAL => None,
        _ => Some(outside),
    }
}

#[inline(always)]
pub(super) fn fast<F: Family<N, K>, R: Real, const N: usize, const K: usize>(
    params: [R; N],
    terms: [R; K],
    x: R,
) -> R {
    let checked = F::log_prob(params, terms, x).checked();
    match is_outside::<F, _, N, K>(params, x) {
        Some(outside) => outside.pick(f64::NEG_INFINITY, checked),
        None => checked,
    }
}

fn fused_kernel<F: Family<N, K>, T: Native, const N: usize, const K: usize>(
    columns: &[&[T]],
    out: &mut [T; BLOCK],
) -> bool {
    map_bundles::<T, Quad<T, true>, N>(
        columns,
        out,
        #[inline(always)]
        |params, x| fast::<F, _, N, K>(params, F::prepare(params), x),
    )
}

fn careful<F: Family<N, K>, const N: usize, const K: usize>(params: &[f64], x: f64) -> f64 {
    let (row, at) = (first::<_, N>(params).map(Lane::<f64>), Lane(x));
    if x.is_infinite() || is_outside::<F, _, N, K>(row, at).is_some_and(|outside| outside.0) {
        return f64::NEG_INFINITY;
    }
    let sum = fused(
        #[inline(always)]
        || F::log_prob(row, F::prepare(row), at),
    );
    match sum.checked().0 {
        _ if x.is_nan() => x,
        checked if checked.is_nan() => F::repair(first(params), x).unwrap_or(sum.value.0),
        checked => checked,
    }
}

impl<T: Native> Kernels<T> {
    const fn of<F: Family<N, K>, const N: usize, const K: usize>() -> Self {
        Self {
            prepare: |columns, len, out| {
                map_lanes_to::<T, true, N, 0, K>(
                    columns,
                    len,
                    out,
                    #[inline(always)]
                    |params, []| F::prepare(params),
                );
            },
            log_prob: |columns, out| {
                map_lanes::<T, true, N, K, 1>(
                    columns,
                    out,
                    #[inline(always)]
                    |params, terms, [x]| fast::<F, _, N, K>(params, terms, x),
                )
            },
            fused: if F::FUSED { Some(fused_kernel::<F, T, N, K>) } else { None },
            sample: |draws, params| F::sample(draws, first(params)),
        }
    }
}

impl Elementwise {
    pub(crate) const fn of<F: Smooth<N, K>, const N: usize, const K: usize>() -> Self {
        Self {
            support: F::SUPPORT,
            relations: F::RELATIONS,
            unprepared: F::UNPREPARED,
            terms: K,
            single: Kernels::of::<F, N, K>(),
            double: Kernels::of::<F, N, K>(),
            careful: careful::<F, N, K>,
            one: One::new::<F, N, K>,
            draw_one: |draws, params| F::sample(draws, first(params).map(Lane)).0,
            samples_in_f64: |extents| F::samples_in_f64(first(extents)),
            span: |params| F::span(first(params)),
            law: LawTable::of::<F, N, K>(),
            smooth: SmoothTable::of::<F, N, K>(),
            #[cfg(feature = "gpu")]
            shaders: super::shaders::Shaders::of::<F, N, K>(),
        }
    }
}

impl Method for Elementwise {
    fn support(&self, _: Option<&Engine>) -> Support {
        self.support
    }

    fn elementwise(&self) -> Option<&Elementwise> {
        Some(self)
    }

    fn relations(&self) -> &'static [Relation] {
        self.relations
    }

    fn sample(&self, engine: &Engine, source: Source, out: TensorMut<'_>) -> Result<()> {
        super::sampling::sample(self, engine, source, out)
    }

    fn sample_chosen(
        &self,
        engine: &Engine,
        source: Source,
        chosen: &[usize],
        out: TensorMut<'_>,
    ) -> Result<()> {
        let columns = engine
            .tensors()
            .iter()
            .map(|param| super::sampling::choose(param, &engine.batch, chosen))
            .collect::<Result<Few<_>>>()?;
        let params: Few<_> = columns.iter().map(Dense::tensor).collect();
        super::sampling::by_formula(self, engine, &params, source, out)
    }

    fn draw_one(&self, engine: &Engine, rng: &mut dyn Rng, dtype: DType) -> Result<f64> {
        let draw = (self.draw_one)(&mut Single { rng, dtype }, &engine.single_params());
        if draw.is_nan() { Err(super::sampling::failed()) } else { Ok(draw) }
    }

    fn score(
        &self,
        engine: &Engine,
        value: &TensorRef<'_>,
        shape: &[usize],
        single: bool,
        run: &mut dyn FnMut(&Scorer<'_>) -> Result<()>,
    ) -> Result<()> {
        match single {
            true => super::scoring::score(self, &self.single, engine, value, shape, run),
            false => super::scoring::score(self, &self.double, engine, value, shape, run),
        }
    }

    fn score_one(&self, engine: &Engine, value: Scalar, single: bool) -> Result<f64> {
        let (params, x) = (engine.single_params(), value.to_f64());
        if !single {
            let one = engine.cache.one.get_or_build(|| (self.one)(params));
            if let Some(score) = Some((one.score)(one, x)).filter(|score| score.is_finite()) {
                return Ok(score);
            }
        }
        let fast = single
            .then(|| super::scoring::score_one_in_f32(self, &params[..engine.values.len()], value));
        Ok(fast.flatten().unwrap_or_else(|| (self.careful)(&params, x)))
    }

    fn tail(
        &self,
        engine: &Engine,
        op: TailOp,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        tails::write_tail(self, engine, op, value, out)
    }

    fn between(
        &self,
        engine: &Engine,
        ends: [&TensorRef<'_>; 2],
        out: TensorMut<'_>,
    ) -> Result<()> {
        tails::write_between(self, engine, ends, out)
    }

    fn gradient(&self, engine: &Engine, request: GradientRequest<'_, '_>) -> Result<f64> {
        gradient::write_gradient(self, engine, request)
    }

    fn moment(&self, engine: &Engine, moment: Summary, out: TensorMut<'_>) -> Result<()> {
        tails::write_moment(self, engine, moment, out)
    }
}
