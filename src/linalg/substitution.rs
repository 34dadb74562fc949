//! Products and solves of a lower triangular matrix with many vectors.
//!
//! Each element's sum runs over the columns in order, however the rows and the vectors are grouped.

use crate::error::Result;
use crate::simd::{Fma, vectorized};
use crate::tensor::Dense;

/// From this order on, several rows share each load of the vectors.
const LARGE: usize = 64;
/// The vectors that are worked on side by side, for a small and for a large order.
const LANES: [usize; 2] = [32, 8];
/// With that many vectors, the sums of this many rows fill the registers of AVX2.
const ROWS: usize = 6;
/// The rows that one vector alone takes together, to hide the latency of each sum.
const ROWS_ALONE: usize = 8;

/// Replaces each vector `x` of length `d` by `L⁻¹ x` or `L x`.
pub(super) fn apply<const SOLVE: bool>(
    matrix: &[f64],
    d: usize,
    vectors: &mut [f64],
) -> Result<()> {
    match (d >= LARGE, vectors.len() > 2 * d) {
        (false, false) => by_tiles::<1>(d, vectors, &|tile| by_rows::<SOLVE, 1>(matrix, tile)),
        (false, true) => {
            by_tiles::<{ LANES[0] }>(d, vectors, &|tile| by_rows::<SOLVE, _>(matrix, tile))
        }
        (true, false) => {
            by_tiles::<1>(d, vectors, &|tile| by_bands::<SOLVE, 1, ROWS_ALONE>(matrix, tile))
        }
        (true, true) => {
            by_tiles::<{ LANES[1] }>(d, vectors, &|tile| by_bands::<SOLVE, _, ROWS>(matrix, tile))
        }
    }
}

/// Runs `kernel` on `N` vectors at a time. `tile[i]` holds element `i` of each.
#[inline(never)]
fn by_tiles<const N: usize>(
    d: usize,
    vectors: &mut [f64],
    kernel: &dyn Fn(&mut [[f64; N]]),
) -> Result<()> {
    if N == 1 {
        vectors.chunks_mut(d.max(1)).for_each(|x| kernel(x.as_chunks_mut().0));
        return Ok(());
    }
    let mut scratch = Dense::zeros(&[N, d])?;
    let tile = scratch.as_chunks_mut::<N>().0;
    for group in vectors.chunks_mut(N * d.max(1)) {
        let count = group.len() / d;
        for (i, lanes) in tile.iter_mut().enumerate() {
            lanes[..count]
                .iter_mut()
                .enumerate()
                .for_each(|(lane, slot)| *slot = group[lane * d + i]);
        }
        kernel(tile);
        for (i, lanes) in tile.iter().enumerate() {
            lanes[..count].iter().enumerate().for_each(|(lane, x)| group[lane * d + i] = *x);
        }
    }
    Ok(())
}

#[inline(always)]
fn add<const SOLVE: bool, const N: usize>(element: f64, lanes: &[f64; N], sums: &mut [f64; N]) {
    for lane in 0..N {
        sums[lane] = (if SOLVE { -element } else { element }).fma_at_level(lanes[lane], sums[lane]);
    }
}

fn by_rows<const SOLVE: bool, const N: usize>(matrix: &[f64], tile: &mut [[f64; N]]) {
    let d = tile.len();
    vectorized(
        tile,
        #[inline(always)]
        |tile| {
            for step in 0..d {
                // A product goes upwards, so that it reads elements not yet replaced.
                let i = if SOLVE { step } else { d - 1 - step };
                let (row, mut sums) = (&matrix[i * d..][..=i], tile[i]);
                for sum in &mut sums {
                    *sum *= if SOLVE { 1.0 } else { row[i] };
                }
                for (&element, lanes) in row[..i].iter().zip(&*tile) {
                    add::<SOLVE, N>(element, lanes, &mut sums);
                }
                for sum in &mut sums {
                    *sum /= if SOLVE { row[i] } else { 1.0 };
                }
                tile[i] = sums;
            }
        },
    );
}

/// The same, `R` rows at a time. The last band repeats a row to be whole.
fn by_bands<const SOLVE: bool, const N: usize, const R: usize>(
    matrix: &[f64],
    tile: &mut [[f64; N]],
) {
    let (d, bands) = (tile.len(), tile.len().div_ceil(R));
    for step in 0..bands {
        let first = R * if SOLVE { step } else { bands - 1 - step };
        let index = |r: usize| (first + r).min(d - 1);
        let rows: [&[f64]; R] = std::array::from_fn(|r| &matrix[index(r) * d..][..=index(r)]);
        let start =
            |r: usize| tile[index(r)].map(|x| if SOLVE { x } else { x * rows[r][index(r)] });
        let mut sums = std::array::from_fn(start);
        add_columns::<SOLVE, N, R>(rows, &tile[..first], &mut sums);
        let (own, count) = (&mut tile[first..], R.min(d - first));
        vectorized(
            own,
            #[inline(always)]
            |own| {
                for step in 0..count {
                    let r = if SOLVE { step } else { count - 1 - step };
                    let (row, mut sums) = (&rows[r][first..], sums[r]);
                    for (&element, lanes) in row[..r].iter().zip(&*own) {
                        add::<SOLVE, N>(element, lanes, &mut sums);
                    }
                    for sum in &mut sums {
                        *sum /= if SOLVE { row[r] } else { 1.0 };
                    }
                    own[r] = sums;
                }
            },
        );
    }
}

/// Nearly all of the work. On its own, it keeps its sums in registers.
#[inline(never)]
fn add_columns<const SOLVE: bool, const N: usize, const R: usize>(
    rows: [&[f64]; R],
    tile: &[[f64; N]],
    out: &mut [[f64; N]; R],
) {
    vectorized(
        out,
        #[inline(always)]
        |out| {
            let (mut sums, mut rows) = (*out, rows);
            for row in &mut rows {
                *row = &row[..tile.len()];
            }
            for (j, lanes) in tile.iter().enumerate() {
                for r in 0..R {
                    add::<SOLVE, N>(rows[r][j], lanes, &mut sums[r]);
                }
            }
            *out = sums;
        },
    );
}
