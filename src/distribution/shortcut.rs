//! Kernels for the plain tails and quantiles of the most used families, in one pass and in f32 too.
//! Each element that they leave as NaN takes the general path.

use super::{Law, law};
use crate::simd::{Lane, Mask, Native, Quad, Real, SPAN, map_bundles, map_lanes};
use crate::special::Level;
use crate::tensor::walk::Few;

/// From the columns of the parameters and the argument, and the side: -1 for the upper tail.
/// Says whether it may have left a NaN.
pub(crate) type Shortcut<T> = fn(&[&[T]], T, &mut [T]) -> bool;

/// In each precision, that of the tail and that of the quantile.
pub(crate) struct Shortcuts {
    pub single: [Option<Shortcut<f32>>; 2],
    pub double: [Option<Shortcut<f64>>; 2],
}

impl Shortcuts {
    pub(crate) const NONE: Self = Self { single: [None; 2], double: [None; 2] };
}

#[inline(always)]
fn formula<F: Law<N, K>, R: Real, const N: usize, const K: usize, const INVERSE: bool>(
    params: [R; N],
    at: R,
    side: R,
) -> R {
    if INVERSE {
        return law::quantile::<F, _, N, K>(params, Level::of_plain(at, side));
    }
    let tail = law::tail::<F, _, N, K>(params, at);
    let is_near_one = (tail.factor * side).lt(0.0);
    if R::SINGLE {
        (tail.is_accurate() | is_near_one).pick(tail.plain(side), f64::NAN)
    } else {
        tail.plain(side)
    }
}

/// A law's own formula, a lane at a time.
pub(crate) fn narrow<
    F: Law<N, K>,
    T: Native,
    const N: usize,
    const K: usize,
    const INVERSE: bool,
>(
    columns: &[&[T]],
    side: T,
    out: &mut [T],
) -> bool {
    map_lanes::<T, true, N, 1, 0>(
        columns,
        out,
        #[inline(always)]
        move |params, [at], []| formula::<F, _, N, K, INVERSE>(params, at, Lane(side)),
    )
}

/// The same bits, four lanes in step.
pub(crate) fn wide<F: Law<N, K>, T: Native, const N: usize, const K: usize, const INVERSE: bool>(
    columns: &[&[T]],
    side: T,
    out: &mut [T],
) -> bool {
    let (whole, rest) = out.split_at_mut(out.len() / SPAN * SPAN);
    let any_nan = map_bundles::<T, Quad<T, true>, N>(
        columns,
        whole,
        #[inline(always)]
        move |params, at| formula::<F, _, N, K, INVERSE>(params, at, side.to_f64().into()),
    );
    if rest.is_empty() {
        return any_nan;
    }
    let columns: Few<_> = columns.iter().map(|column| &column[whole.len()..]).collect();
    any_nan | narrow::<F, T, N, K, INVERSE>(&columns, side, rest)
}
