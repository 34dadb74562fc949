//! The loops that run a compiled formula over columns.

use super::{BLOCK, Column, Lane, Native, Real, vectorized};

/// The first `N` columns cut to `len`, so that indexing them needs no bounds checks.
#[inline(always)]
fn cut<'a, T, const N: usize>(columns: &[&'a [T]], len: usize) -> [&'a [T]; N] {
    let mut cut: [&[T]; N] = [&[]; N];
    for j in 0..N {
        cut[j] = &columns[j][..len];
    }
    cut
}

#[inline(always)]
fn row<T: Native, const FAST: bool, const N: usize>(
    columns: &[&[T]; N],
    i: usize,
) -> [Lane<T, FAST>; N] {
    let mut row = [Lane(T::default()); N];
    for j in 0..N {
        row[j] = Lane(columns[j][i]);
    }
    row
}

/// Runs `formula` on each row of the columns, which it takes as groups of `N`, `M` and `L`.
/// Says whether any result is NaN.
#[inline(always)]
pub(crate) fn map_lanes<
    T: Native,
    const FAST: bool,
    const N: usize,
    const M: usize,
    const L: usize,
>(
    columns: &[&[T]],
    out: &mut [T],
    formula: impl Fn([Lane<T, FAST>; N], [Lane<T, FAST>; M], [Lane<T, FAST>; L]) -> Lane<T, FAST>,
) -> bool {
    vectorized(
        out,
        #[inline(always)]
        |out| {
            let len = out.len();
            let (a, b, c) =
                (cut(columns, len), cut(&columns[N..], len), cut(&columns[N + M..], len));
            let mut any_nan = 0u32;
            #[expect(clippy::needless_range_loop, reason = "one index for all the columns")]
            for i in 0..len {
                out[i] = formula(row(&a, i), row(&b, i), row(&c, i)).0;
                any_nan |= u32::from(out[i].is_nan());
            }
            any_nan != 0
        },
    )
}

/// Lists the positions of the NaNs in a block, and gives their number.
pub(crate) fn find_nans<T: Native>(values: &[T], positions: &mut [u16; BLOCK]) -> usize {
    let mut count = 0;
    vectorized(
        positions,
        #[inline(always)]
        |positions| {
            for (group, first) in values.chunks(64).zip((0..).step_by(64)) {
                let mut halves = [0u32; 2];
                for (half, lanes) in halves.iter_mut().zip(group.chunks(32)) {
                    for (j, value) in lanes.iter().enumerate() {
                        *half |= u32::from(value.is_nan()) << j;
                    }
                }
                let mut mask = u64::from(halves[1]) << 32 | u64::from(halves[0]);
                while mask != 0 {
                    positions[count] = first + mask.trailing_zeros() as u16;
                    (count, mask) = (count + 1, mask & (mask - 1));
                }
            }
        },
    );
    count
}

/// Like [`map_lanes`], for a formula with `K` results.
#[inline(always)]
pub(crate) fn map_lanes_to<
    T: Native,
    const FAST: bool,
    const N: usize,
    const M: usize,
    const K: usize,
>(
    columns: &[&[T]],
    len: usize,
    out: &mut [Column<T>],
    formula: impl Fn([Lane<T, FAST>; N], [Lane<T, FAST>; M]) -> [Lane<T, FAST>; K],
) {
    vectorized(
        out,
        #[inline(always)]
        |out| {
            let (len, out) = (len.min(BLOCK), &mut out[..K]);
            let (first, second) = (cut(columns, len), cut(&columns[N..], len));
            for i in 0..len {
                let results = formula(row(&first, i), row(&second, i));
                for k in 0..K {
                    out[k].0[i] = results[k].0;
                }
            }
        },
    );
}

/// Visits each row of the columns of `N` parameters and a value. The parameters whose bits are set in `SHARED` are
/// read once, so the compiler hoists what depends on them alone.
#[inline(always)]
pub(crate) fn for_each_row<T: Native, const N: usize, const SHARED: usize>(
    columns: &[&[T]],
    len: usize,
    mut visit: impl FnMut(usize, [Lane<T, true>; N], Lane<T, true>),
) {
    let (mut params, mut row) = ([&columns[N][..len]; N], [Lane(T::default()); N]);
    for j in 0..N {
        if SHARED >> j & 1 == 1 {
            row[j] = Lane(columns[j][0])
        } else {
            params[j] = &columns[j][..len]
        }
    }
    let values = &columns[N][..len];
    for i in 0..len {
        for j in 0..N {
            if SHARED >> j & 1 == 0 {
                row[j] = Lane(params[j][i]);
            }
        }
        visit(i, row, Lane(values[i]));
    }
}

/// Writes the exponential of each log.
pub(crate) fn exponentiate(logs: &[f64], out: &mut [f64]) {
    map_lanes(
        &[logs],
        out,
        #[inline(always)]
        |[log]: [Lane<f64>; 1], [], []| log.exp(),
    );
}
