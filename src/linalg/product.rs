//! Matrix products that give the same bits on every CPU.

use crate::simd::{Native, vectorized};

/// Adds `row x matrix` to `out`, where `matrix` starts at the first wanted column and its rows are
/// `stride` apart.
///
/// Vectors run across the columns, so each sum is one chain of fused multiply-adds in the order of
/// the rows, whatever the vector width.
pub(crate) fn add_row_product<T: Native>(row: &[T], matrix: &[T], stride: usize, out: &mut [T]) {
    vectorized(
        out,
        #[inline(always)]
        |out| {
            let len = out.len();
            let line = |k: usize| &matrix[k * stride..][..len];
            // Four rows at a time, for a quarter of the loads and stores of the sums.
            let (groups, rest) = row.as_chunks::<4>();
            for (&[p, q, r, s], k) in groups.iter().zip((0..).step_by(4)) {
                let (a, b, c, d) = (line(k), line(k + 1), line(k + 2), line(k + 3));
                for j in 0..len {
                    out[j] = s.fma_at_level(
                        d[j],
                        r.fma_at_level(c[j], q.fma_at_level(b[j], p.fma_at_level(a[j], out[j]))),
                    );
                }
            }
            for (&x, k) in rest.iter().zip(4 * groups.len()..) {
                for (sum, &weight) in out.iter_mut().zip(line(k)) {
                    *sum = x.fma_at_level(weight, *sum);
                }
            }
        },
    );
}
