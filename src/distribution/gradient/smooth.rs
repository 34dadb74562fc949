//! The derivatives that a scalar family supplies, and the kernels that are compiled from them.

use crate::distribution::Law;
use crate::distribution::family::{ColumnKernel, fast, first};
use crate::simd::{Column, Lane, Mask, Native, Real, fused, map_derivatives, map_lanes_to};

/// The derivatives of a [`Law`]. The driver sees to NaN and to values outside the support.
pub(crate) trait Smooth<const N: usize, const K: usize>: Law<N, K> {
    /// Whether it has `slopes`.
    const SLOPES: bool = false;

    /// The parts of the gradient that depend on the prepared parameters alone.
    #[inline(always)]
    fn slopes<R: Real>(params: [R; N]) -> [R; N] {
        params
    }

    /// The same, where those are NaN.
    fn exact_slopes(_params: [f64; N]) -> Option<[f64; N]> {
        None
    }

    /// The derivatives of the log density in the value and in each parameter: 0 for an integer.
    /// If one is not finite, all are computed again in f64.
    fn gradient<R: Real>(params: [R; N], terms: [R; K], slopes: [R; N], x: R) -> (R, [R; N]);

    /// The same, from the slopes, where that is NaN in f64 too.
    fn repair_gradient(_params: [f64; N], _slopes: [f64; N], _x: f64) -> Option<(f64, [f64; N])> {
        None
    }

    /// Minus the derivatives of the cdf, over the density: how a draw moves at a fixed level. For a
    /// NaN, the driver integrates the gradient over a tail.
    fn velocity(_params: [f64; N], _x: f64) -> [f64; N] {
        [f64::NAN; N]
    }

    /// For counts: the mass at `k + 1` over that at `k`, which gives a far tail over its first mass.
    fn mass_ratio(_params: [f64; N], _k: f64) -> Option<f64> {
        None
    }
}

/// Room for the derivatives in the value and in four parameters.
pub(super) type Derivatives = [f64; 5];

/// From the columns of the parameters, the terms, the slopes and the value to those of the log
/// density and its derivatives. Says whether any needs repair.
type Kernel<T> = fn(&[&[T]], usize, &mut [Column<T>]) -> bool;

pub(crate) struct GradientKernels<T: 'static> {
    pub slopes: Option<ColumnKernel<T>>,
    pub gradient: Kernel<T>,
}

/// A [`Smooth`] as a table of functions.
pub(crate) struct SmoothTable {
    pub single: GradientKernels<f32>,
    pub double: GradientKernels<f64>,
    pub slopes: fn(&[f64]) -> [f64; 4],
    /// From the parameters, the slopes and the value.
    pub careful: fn(&[f64], &[f64], f64) -> Derivatives,
    pub velocity: fn(&[f64], f64) -> [f64; 4],
    pub mass_ratio: fn(&[f64], f64) -> Option<f64>,
}

fn padded<const N: usize>(values: [f64; N]) -> [f64; 4] {
    std::array::from_fn(|i| values.get(i).copied().unwrap_or(0.0))
}

fn slopes_kernel<F: Smooth<N, K>, T: Native, const N: usize, const K: usize>(
    columns: &[&[T]],
    len: usize,
    out: &mut [Column<T>],
) {
    map_lanes_to::<T, true, N, 0, N>(
        columns,
        len,
        out,
        #[inline(always)]
        |params, []| F::slopes(params),
    );
}

impl<T: Native> GradientKernels<T> {
    const fn of<F: Smooth<N, K>, const N: usize, const K: usize>() -> Self {
        Self {
            slopes: if F::SLOPES { Some(slopes_kernel::<F, T, N, K>) } else { None },
            gradient: |columns, len, out| {
                map_derivatives(
                    columns,
                    len,
                    out,
                    #[inline(always)]
                    |[params, slopes], terms, x| {
                        let (score, (by_value, by_params)) = (
                            fast::<F, _, N, K>(params, terms, x),
                            F::gradient(params, terms, slopes, x),
                        );
                        // Outside the support, too, the repair has the answer.
                        ([score.is_finite().pick(score, f64::NAN), by_value], by_params)
                    },
                )
            },
        }
    }
}

impl SmoothTable {
    pub(crate) const fn of<F: Smooth<N, K>, const N: usize, const K: usize>() -> Self {
        Self {
            single: GradientKernels::of::<F, N, K>(),
            double: GradientKernels::of::<F, N, K>(),
            slopes: |params| {
                let slopes = fused(
                    #[inline(always)]
                    || F::slopes(first(params).map(Lane::<f64>)),
                )
                .map(|slope| slope.0);
                padded(if slopes.iter().any(|slope| slope.is_nan()) {
                    F::exact_slopes(first(params)).unwrap_or(slopes)
                } else {
                    slopes
                })
            },
            careful: |params, slopes, x| {
                let [row, own] = [params, slopes].map(|row| first::<_, N>(row).map(Lane::<f64>));
                let (by_value, by_params) = fused(
                    #[inline(always)]
                    || F::gradient(row, F::prepare(row), own, Lane(x)),
                );
                let repaired = by_value
                    .0
                    .is_nan()
                    .then(|| F::repair_gradient(first(params), first(slopes), x))
                    .flatten();
                let (by_value, by_params) =
                    repaired.unwrap_or((by_value.0, by_params.map(|slope| slope.0)));
                let [a, b, c, d] = padded(by_params);
                [by_value, a, b, c, d]
            },
            velocity: |params, x| padded(F::velocity(first(params), x)),
            mass_ratio: |params, k| F::mass_ratio(first(params), k),
        }
    }
}
