//! A family's formulas as loops for each SIMD level, with the bits of their tapes.
//!
//! Each loop costs build time in every program, so `families/compiled.rs` lists the few that are made. Their
//! formulas must be `#[inline(always)]`.

use super::formulas::{self, bounded_quantile, first, gradient_or_nan, log_prob_or_nan};
use crate::define::family::Family;
use crate::random::{Bulk, Slot};
use crate::simd::{
    BLOCK, Column, Lane, Mask, Native, Quad, Real, SPAN, for_each_row, has_vectors, map_bundles,
    map_lanes, map_lanes_to, on_vectors, with_fma,
};
use crate::special::{Tail, TailMass};
use crate::tape::CompiledLoops;
use crate::tensor::walk::Few;

/// A plain tail or quantile in one pass, from the columns of the parameters and the argument, and the side: -1 for
/// the upper tail. Says whether it may have left a NaN, for the general path to fill.
pub(crate) type Shortcut<T> = fn(&[&[T]], T, &mut [T]) -> bool;

/// Draws a block, from the columns of the parameters.
type CompiledSampler<T> = fn(&mut Bulk<'_, T>, &[Slot]) -> Slot;

/// Fills a column from others, and says whether it has a NaN.
type Loop<'a, T> = &'a dyn Fn(&[&[T]], &mut [T]) -> bool;

/// The loops in one precision.
pub(crate) struct Loops<T: 'static> {
    pub score: CompiledLoops<T, [T]>,
    pub gradient: CompiledLoops<T, [Column<T>]>,
    pub sample: Option<CompiledSampler<T>>,
    /// That of the tail, and that of the quantile.
    pub shortcuts: [Option<Shortcut<T>>; 2],
}

impl<T> Loops<T> {
    pub(crate) const NONE: Self =
        Self { score: &[], gradient: &[], sample: None, shortcuts: [None; 2] };
}

/// What has been compiled of one form.
#[expect(missing_debug_implementations, reason = "only `family!` names it")]
pub struct Compiled {
    pub(crate) in_f32: Loops<f32>,
    pub(crate) in_f64: Loops<f64>,
    pub(crate) tail: CompiledLoops<f64, [Column<f64>]>,
    pub(crate) score_one: Option<fn(&[f64], f64) -> f64>,
}

impl Compiled {
    pub(crate) const NONE: Self =
        Self { in_f32: Loops::NONE, in_f64: Loops::NONE, tail: &[], score_one: None };
}

/// Gives formulas their `COMPILED`, unless they have an inherent constant of that name, which comes first.
pub trait Interpreted {
    /// No loop.
    const COMPILED: &'static Compiled = &Compiled::NONE;
}

impl<F> Interpreted for F {}

pub(crate) fn sample<F: Family<N>, T: Native, const N: usize>(
    draws: &mut Bulk<'_, T>,
    params: &[Slot],
) -> Slot {
    F::sample(draws, first(params))
}

pub(crate) fn score_one<F: Family<N>, const N: usize>(params: &[f64], x: f64) -> f64 {
    with_fma(
        #[inline(always)]
        move || log_prob_or_nan::<F, Lane<f64, true>, N>(first(params).map(Lane), Lane(x)).0,
    )
}

/// The bits of `SHARED` mark the parameters that are one number.
pub(crate) fn score<F: Family<N>, T: Native, const N: usize, const SHARED: usize>(
    columns: &[&[T]],
    len: usize,
    out: &mut [T],
) -> bool {
    on_vectors(
        out,
        #[inline(always)]
        |out| {
            let (out, mut any_nan) = (&mut out[..len], 0u32);
            for_each_row::<T, N, SHARED>(
                columns,
                len,
                #[inline(always)]
                |i, params, x| {
                    out[i] = log_prob_or_nan::<F, _, N>(params, x).0;
                    any_nan |= u32::from(out[i].is_nan());
                },
            );
            any_nan != 0
        },
    )
}

/// Hands whole spans to `wide`, which has four lanes in step, and the other rows to `narrow`.
fn by_spans<T>(columns: &[&[T]], out: &mut [T], wide: Loop<'_, T>, narrow: Loop<'_, T>) -> bool {
    let (whole, rest) = out.split_at_mut(out.len() / SPAN * SPAN);
    if whole.is_empty() || !has_vectors() {
        return narrow(columns, out);
    }
    let later = || columns.iter().map(|column| &column[whole.len()..]).collect::<Few<_>>();
    (!rest.is_empty() && narrow(&later(), rest)) | wide(columns, whole)
}

/// Like [`score`] without shared parameters, four lanes in step.
pub(crate) fn wide_score<F: Family<N>, T: Native, const N: usize>(
    columns: &[&[T]],
    len: usize,
    out: &mut [T],
) -> bool {
    by_spans(
        columns,
        &mut out[..len],
        &|columns, out| {
            map_bundles::<T, Quad<T, true>, N>(
                columns,
                out,
                #[inline(always)]
                |params, x| log_prob_or_nan::<F, _, N>(params, x),
            )
        },
        &|columns, out| score::<F, T, N, 0>(columns, out.len(), out),
    )
}

pub(crate) fn gradient<F: Family<N>, T: Native, const N: usize, const SHARED: usize>(
    columns: &[&[T]],
    len: usize,
    out: &mut [Column<T>],
) -> bool {
    on_vectors(
        out,
        #[inline(always)]
        |out| {
            let (out, mut any_nan) = (&mut out[..N + 2], 0u32);
            for_each_row::<T, N, SHARED>(
                columns,
                len.min(BLOCK),
                #[inline(always)]
                |i, params, x| {
                    let (score, by_value, by_params) = gradient_or_nan::<F, _, N>(params, x);
                    (out[0].0[i], out[1].0[i]) = (score.0, by_value.0);
                    for j in 0..N {
                        out[j + 2].0[i] = by_params[j].0;
                    }
                    any_nan |= u32::from(score.0.is_nan());
                },
            );
            any_nan != 0
        },
    )
}

pub(crate) fn tail<F: Family<N>, const N: usize>(
    columns: &[&[f64]],
    len: usize,
    out: &mut [Column<f64>],
) -> bool {
    map_lanes_to::<f64, false, N, 1, 3>(
        columns,
        len,
        out,
        #[inline(always)]
        |params, [x]| {
            let Tail { factor, exponent, rest } = formulas::tail::<F, _, N>(params, x);
            [factor, exponent, rest]
        },
    );
    true
}

#[inline(always)]
fn plain<F: Family<N>, R: Real, const N: usize, const INVERSE: bool>(
    params: [R; N],
    at: R,
    side: R,
) -> R {
    if INVERSE {
        let level = TailMass::of_plain(at, side);
        return bounded_quantile::<F, R, N>(params, level, F::quantile(params, level));
    }
    let tail = formulas::tail::<F, R, N>(params, at);
    let is_near_one = (tail.factor * side).lt(0.0);
    if R::IS_F32 {
        (tail.is_accurate() | is_near_one).pick(tail.plain(side), f64::NAN)
    } else {
        tail.plain(side)
    }
}

/// A [`Shortcut`] of the tail, or if `INVERSE` of the quantile.
pub(crate) fn shortcut<F: Family<N>, T: Native, const N: usize, const INVERSE: bool>(
    columns: &[&[T]],
    side: T,
    out: &mut [T],
) -> bool {
    map_lanes::<T, true, N, 1, 0>(
        columns,
        out,
        #[inline(always)]
        move |params, [at], []| plain::<F, _, N, INVERSE>(params, at, Lane(side)),
    )
}

/// Like [`shortcut`], four lanes in step.
pub(crate) fn wide_shortcut<F: Family<N>, T: Native, const N: usize, const INVERSE: bool>(
    columns: &[&[T]],
    side: T,
    out: &mut [T],
) -> bool {
    by_spans(
        columns,
        out,
        &|columns, out| {
            map_bundles::<T, Quad<T, true>, N>(
                columns,
                out,
                #[inline(always)]
                move |params, at| plain::<F, _, N, INVERSE>(params, at, side.to_f64().into()),
            )
        },
        &|columns, out| shortcut::<F, T, N, INVERSE>(columns, side, out),
    )
}
