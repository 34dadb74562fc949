//! Cholesky factors, and products and solves with them. Matrices are square and row-major.
//!
//! Every sum runs in an order that depends on the dimension alone, so results have the same bits
//! on any CPU, and for one vector as for many.

use super::substitution::apply;
use crate::error::Result;
use crate::simd::Fma;
use crate::simd::scalar::ln;
use crate::simd::{vectorized, with_fma};
use crate::tensor::Dense;

/// Eight interleaved partial sums. It must be inlined into [`fused`] or [`vectorized`].
#[inline(always)]
fn products(a: &[f64], b: &[f64]) -> f64 {
    let ((groups, rest), (others, other_rest)) =
        (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let mut partial = [0.0; 8];
    for (group, other) in groups.iter().zip(others) {
        for j in 0..8 {
            partial[j] = group[j].fma_at_level(other[j], partial[j]);
        }
    }
    let mut sum = if groups.is_empty() { 0.0 } else { partial.iter().sum() };
    for (x, &y) in rest.iter().zip(other_rest) {
        sum = x.fma_at_level(y, sum);
    }
    sum
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    with_fma(
        #[inline(always)]
        || products(a, b),
    )
}

/// The length of a vector, also where its square is out of range.
pub(crate) fn length(vector: &[f64]) -> f64 {
    let unit = vector.iter().fold(f64::MIN_POSITIVE, |unit, x| unit.max(x.abs()));
    match dot(vector, vector) {
        square @ 1e-290..1e290 => square.sqrt(),
        _ => unit * vector.iter().map(|x| (x / unit) * (x / unit)).sum::<f64>().sqrt(),
    }
}

/// Writes the squared length of each vector.
pub(crate) fn squared_norms(vectors: &[f64], out: &mut [f64]) {
    let d = vectors.len() / out.len().max(1);
    vectorized(
        out,
        #[inline(always)]
        |out| {
            for (i, slot) in out.iter_mut().enumerate() {
                *slot = products(&vectors[i * d..][..d], &vectors[i * d..]);
            }
        },
    );
}

/// Where a symmetric matrix stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Definiteness {
    Positive,
    /// Within the tolerance of a singular matrix that has no negative direction. It has the first
    /// row whose pivot is not positive, as does the next.
    Singular(usize),
    Indefinite(usize),
}

/// Writes the factor of `matrix`, from its lower triangle. A pivot that is 0, or by up to
/// `tolerance` of its diagonal element below, leaves a column of zeros.
pub(crate) fn cholesky(
    matrix: &[f64],
    d: usize,
    tolerance: f64,
    factor: &mut [f64],
) -> Definiteness {
    factor.fill(0.0);
    vectorized(
        factor,
        #[inline(always)]
        |factor| {
            let mut verdict = Definiteness::Positive;
            for i in 0..d {
                let (done, row) = factor.split_at_mut(i * d);
                for j in 0..i {
                    let (left, pivot) =
                        (matrix[i * d + j] - products(&row[..j], &done[j * d..]), done[j * d + j]);
                    let slack =
                        tolerance.sqrt() * matrix[i * d + i].sqrt() * matrix[j * d + j].sqrt();
                    match pivot > 0.0 {
                        true => row[j] = left / pivot,
                        false if left.abs() <= slack => {}
                        false => return Definiteness::Indefinite(j),
                    }
                }
                match matrix[i * d + i] - products(&row[..i], row) {
                    pivot if pivot > 0.0 => row[i] = pivot.sqrt(),
                    pivot if pivot >= -tolerance * matrix[i * d + i] => {
                        if verdict == Definiteness::Positive {
                            verdict = Definiteness::Singular(i);
                        }
                    }
                    _ => return Definiteness::Indefinite(i),
                }
            }
            verdict
        },
    )
}

/// The first `(row, column)` below the diagonal whose mirror image differs by more than
/// `tolerance` of the geometric mean of their two diagonal elements.
pub(crate) fn asymmetry(matrix: &[f64], d: usize, tolerance: f64) -> Option<(usize, usize)> {
    let root = |i: usize| matrix[i * d + i].abs().sqrt();
    below_diagonal(d).find(|&(i, j)| {
        (matrix[i * d + j] - matrix[j * d + i]).abs() > tolerance * root(i) * root(j)
    })
}

/// Whether the rows of a square matrix are orthonormal, to within `tolerance`.
pub(crate) fn is_orthogonal(matrix: &[f64], d: usize, tolerance: f64) -> bool {
    let miss =
        |i: usize, j: usize| dot(&matrix[i * d..][..d], &matrix[j * d..]) - f64::from(i == j);
    (0..d).all(|i| (0..=i).all(|j| miss(i, j).abs() <= tolerance))
}

/// Replaces each element and its mirror image by their mean.
pub(crate) fn symmetrize(matrix: &mut [f64], d: usize) {
    for (i, j) in below_diagonal(d) {
        let mean = matrix[i * d + j].midpoint(matrix[j * d + i]);
        (matrix[i * d + j], matrix[j * d + i]) = (mean, mean);
    }
}

/// Each `(row, column)` below the diagonal, row by row.
pub(crate) fn below_diagonal(d: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..d).flat_map(|i| (0..i).map(move |j| (i, j)))
}

/// A lower triangular matrix, and its order.
#[derive(Clone, Copy)]
pub(crate) struct Lower<'a>(pub &'a [f64], pub usize);

impl<'a> Lower<'a> {
    pub(crate) fn row(self, i: usize) -> &'a [f64] {
        &self.0[i * self.1..][..self.1]
    }

    pub(crate) fn diagonal(self) -> impl Iterator<Item = f64> + 'a {
        (0..self.1).map(move |i| self.row(i)[i])
    }

    pub(crate) fn ln_det(self) -> f64 {
        self.diagonal().map(ln).sum()
    }

    /// Whether this is the factor of a correlation matrix.
    pub(crate) fn is_correlation(self, tolerance: f64) -> bool {
        (0..self.1).all(|i| {
            let row = self.row(i);
            row[i] >= 0.0
                && row[i + 1..].iter().all(|&x| x == 0.0)
                && (dot(row, row) - 1.0).abs() <= tolerance
        })
    }

    /// An element of `L Lᵀ`.
    pub(crate) fn gram(self, i: usize, j: usize) -> f64 {
        dot(&self.row(i)[..=i.min(j)], self.row(j))
    }

    /// Replaces each vector `x` by `L⁻¹ x`.
    pub(crate) fn solve(self, vectors: &mut [f64]) -> Result<()> {
        apply::<true>(self.0, self.1, vectors)
    }

    /// Replaces each vector `x` by `L x`.
    pub(crate) fn multiply(self, vectors: &mut [f64]) -> Result<()> {
        apply::<false>(self.0, self.1, vectors)
    }

    /// Replaces each vector `x` by `L⁻ᵀ x`.
    pub(crate) fn solve_transposed(self, vectors: &mut [f64]) {
        // With all orders reversed this is a lower solve, of the same sums. That pays for many long vectors.
        let d = self.1;
        if d >= 32
            && vectors.len() >= 16 * d
            && let Ok(mut reversed) = transposed(self.0, d, d)
        {
            reversed.reverse();
            vectors.reverse();
            let is_done = apply::<true>(&reversed, d, vectors).is_ok();
            vectors.reverse();
            if is_done {
                return;
            }
        }
        vectorized(
            vectors,
            #[inline(always)]
            |vectors| {
                for x in vectors.chunks_mut(self.1.max(1)) {
                    for i in (0..self.1).rev() {
                        x[i] /= self.row(i)[i];
                        let known = -x[i];
                        for (slot, &element) in x[..i].iter_mut().zip(self.row(i)) {
                            *slot = known.fma_at_level(element, *slot);
                        }
                    }
                }
            },
        );
    }

    /// `L⁻¹ M` for a square `M`.
    pub(crate) fn divide(self, matrix: &[f64]) -> Result<Dense> {
        let mut columns = transposed(matrix, self.1, self.1)?;
        self.solve(&mut columns)?;
        transposed(&columns, self.1, self.1)
    }

    /// `Lᵀ x`.
    pub(crate) fn transposed_product(self, x: &[f64]) -> Result<Dense> {
        let mut product = Dense::zeros(&[self.1])?;
        super::product::add_row_product(x, self.0, self.1, &mut product);
        Ok(product)
    }

    /// `L⁻ᵀ S`, for a symmetric `S`, which it spoils.
    pub(crate) fn divide_transposed(self, symmetric: &mut [f64]) -> Result<Dense> {
        self.solve_transposed(symmetric);
        transposed(symmetric, self.1, self.1)
    }

    pub(crate) fn inverse(self) -> Result<Dense> {
        self.divide(&Dense::from_fn(&[self.1, self.1], |i| f64::from(i % (self.1 + 1) == 0))?)
    }
}

/// Each matrix of this many rows and columns, transposed.
pub(crate) fn transposed(matrices: &[f64], rows: usize, columns: usize) -> Result<Dense> {
    let (mut result, size) = (Dense::zeros(&[matrices.len()])?, (rows * columns).max(1));
    for (from, to) in matrices.chunks(size).zip(result.chunks_mut(size)) {
        // A few rows at a time, so that each line of the cache is written at once.
        for (band, first) in from.chunks(8 * columns).zip((0..).step_by(8)) {
            for j in 0..columns {
                let column = band[j..].iter().step_by(columns);
                to[j * rows + first..]
                    .iter_mut()
                    .zip(column)
                    .for_each(|(slot, element)| *slot = *element);
            }
        }
    }
    Ok(result)
}

/// Turns the factor of `A` into that of `A + v vᵀ`, by Givens rotations, which spoil `v`.
pub(crate) fn add_outer_product(factor: &mut [f64], v: &mut [f64]) {
    let d = v.len();
    for k in 0..d {
        let (a, b) = (factor[k * d + k], v[k]);
        let unit = a.abs().max(b.abs());
        if unit == 0.0 {
            continue;
        }
        let length = unit * ((a / unit) * (a / unit) + (b / unit) * (b / unit)).sqrt();
        let (cos, sin) = (a / length, b / length);
        factor[k * d + k] = length;
        for i in k + 1..d {
            let old = factor[i * d + k];
            (factor[i * d + k], v[i]) = (cos * old + sin * v[i], cos * v[i] - sin * old);
        }
    }
}

/// Adds `weight a bᵀ` to a matrix.
pub(crate) fn add_outer(weight: f64, a: &[f64], b: &[f64], matrix: &mut [f64]) {
    vectorized(
        matrix,
        #[inline(always)]
        |matrix| {
            for (row, &a) in matrix.chunks_mut(b.len().max(1)).zip(a) {
                for (slot, &b) in row.iter_mut().zip(b) {
                    *slot = (weight * a).fma_at_level(b, *slot);
                }
            }
        },
    );
}

/// `Σ weight v vᵀ - less I`, over vectors of length `d`.
pub(crate) fn scatter_matrix(
    vectors: &[f64],
    weights: impl IntoIterator<Item = f64>,
    d: usize,
    less: f64,
) -> Result<Dense> {
    let mut matrix = Dense::from_fn(&[d, d], |k| if k % (d + 1) == 0 { -less } else { 0.0 })?;
    add_symmetric_products(vectors, vectors, &mut weights.into_iter(), d, &mut matrix);
    Ok(matrix)
}

/// Adds the lower triangle of `Σ weight a bᵀ` to a matrix, over pairs of vectors of length `d`, and mirrors it.
pub(crate) fn add_symmetric_products(
    a: &[f64],
    b: &[f64],
    weights: &mut dyn Iterator<Item = f64>,
    d: usize,
    matrix: &mut [f64],
) {
    // So many vectors stay in the cache while the matrix passes by.
    const TOGETHER: usize = 32;
    for (a, b) in a.chunks(TOGETHER * d.max(1)).zip(b.chunks(TOGETHER * d.max(1))) {
        let (mut own, mut factors, count) = ([0.0; TOGETHER], [0.0; TOGETHER], a.len() / d);
        own[..count].iter_mut().zip(&mut *weights).for_each(|(slot, weight)| *slot = weight);
        for (i, row) in matrix.chunks_mut(d).enumerate() {
            (0..count).for_each(|k| factors[k] = own[k] * a[k * d + i]);
            super::product::add_row_product(&factors[..count], b, d, &mut row[..=i]);
        }
    }
    below_diagonal(d).for_each(|(i, j)| matrix[j * d + i] = matrix[i * d + j]);
}
