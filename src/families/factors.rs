//! Matrix parameters: their rules, and their Cholesky factors.

use super::toolkit::*;

use crate::linalg::{Definiteness, asymmetry, cholesky};
use crate::tensor::shape::unravel;
use crate::tensor::violations::describe;

/// How a parameter gives a positive definite matrix.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Matrix {
    Itself,
    Factor,
    Inverse,
}

impl Matrix {
    /// A square parameter, in which a matrix that is symmetric within the tolerance is made so.
    fn table(given: &Given<'_>, place: usize) -> Result<Dense> {
        let mut matrices = given.table(place)?;
        Support::PositiveDefinite.mend(&mut matrices, given.axes(place).1, given.dtype);
        Ok(matrices)
    }

    /// The order of a square parameter, and a table of the factors of the matrices that it gives.
    pub(super) fn factors(self, given: &Given<'_>, place: usize) -> Result<(usize, Dense)> {
        let (d, name) = (given.event(place)?[1], given.name(place));
        given.expect(place, &[d, d], place)?;
        let (matrices, value) = (
            if self == Self::Factor { given.table(place)? } else { Self::table(given, place)? },
            &given.values[place],
        );
        let mut factors = Dense::zeros(matrices.shape())?;
        for (row, (matrix, factor)) in
            matrices.chunks(d * d).zip(factors.chunks_mut(d * d)).enumerate()
        {
            let element = |i: usize, j: usize| {
                describe(name, value, &unravel((row * d + i) * d + j, value.shape()))
            };
            if self == Self::Factor {
                let above =
                    below_diagonal(d).map(|(i, j)| (j, i)).find(|(i, j)| matrix[i * d + j] != 0.0);
                if let Some((i, j)) =
                    above.or((0..d).map(|i| (i, i)).find(|(i, _)| matrix[i * d + i] <= 0.0))
                {
                    return Err(error!(
                        Parameter,
                        "`{name}` must be lower triangular with a positive diagonal, but {}",
                        element(i, j)
                    ));
                }
                factor.copy_from_slice(matrix);
            } else if let Some((i, j)) = asymmetry(matrix, d, given.dtype.tolerance(d)) {
                return Err(error!(
                    Parameter,
                    "`{name}` must be symmetric, but {} and {}",
                    element(j, i),
                    element(i, j)
                ));
            } else if let Some(pivot) = self.factorise(matrix, d, factor)? {
                return Err(error!(
                    Parameter,
                    "`{name}` must be positive definite, but {} is not: its Cholesky factorisation fails at pivot {pivot}, where {}",
                    given.place(place, row),
                    element(pivot, pivot)
                ));
            }
        }
        Ok((d, factors))
    }

    /// Gives the row of a pivot that fails, if the matrix is not positive definite.
    fn factorise(self, matrix: &[f64], d: usize, factor: &mut [f64]) -> Result<Option<usize>> {
        let failure = |verdict| match verdict {
            Definiteness::Positive => None,
            Definiteness::Singular(row) | Definiteness::Indefinite(row) => Some(row),
        };
        if self == Self::Itself {
            return Ok(failure(cholesky(matrix, d, 0.0, factor)));
        }
        // Factorised from its last row up, the precision is `U Uᵀ`, and the factor wanted `U⁻ᵀ`.
        let reversed = Dense::from_fn(&[d, d], |i| matrix[d * d - 1 - i])?;
        if let Some(row) = failure(cholesky(&reversed, d, 0.0, factor)) {
            return Ok(failure(cholesky(matrix, d, 0.0, factor)).or(Some(d - 1 - row)));
        }
        factor.reverse();
        let inverse = Lower(&transposed(factor, d, d)?, d).inverse()?;
        factor.copy_from_slice(&inverse);
        Ok(inverse.iter().position(|element| !element.is_finite()).map(|k| k / d))
    }

    /// Adds the gradient of a function of the matrix `L Lᵀ`. That function changes by `tr(S E)/2` as
    /// the matrix becomes `L (I + E) Lᵀ`, where `S` is symmetric.
    pub(crate) fn add_gradient(
        self,
        factor: Lower<'_>,
        mut whitened: Dense,
        out: &mut [f64],
    ) -> Result<()> {
        let d = factor.1;
        let (result, scale) = if self == Self::Inverse {
            factor.multiply(&mut whitened)?;
            let mut both = transposed(&whitened, d, d)?;
            factor.multiply(&mut both).map(|()| (both, -0.5))?
        } else {
            let mut half = factor.divide_transposed(&mut whitened)?;
            if self == Self::Itself {
                factor.solve_transposed(&mut half);
            }
            (half, if self == Self::Itself { 0.5 } else { 1.0 })
        };
        for (i, j) in below_diagonal(d).chain((0..d).map(|i| (i, i))) {
            out[i * d + j] += scale * result[i * d + j];
            out[j * d + i] +=
                if i == j || self == Self::Factor { 0.0 } else { scale * result[i * d + j] };
        }
        Ok(())
    }

    /// The order, and the tables that [`Spread`] reads.
    pub(super) fn tables(self, given: &Given<'_>, place: usize) -> Result<(usize, Tables)> {
        let (d, factors) = self.factors(given, place)?;
        let ln_dets = constants([&factors], |[factor]| Lower(factor, d).ln_det())?;
        let matrices =
            if self == Self::Itself { Self::table(given, place)? } else { Dense::zeros(&[0])? };
        Ok((d, [factors, ln_dets, matrices].into_iter().collect()))
    }
}

/// A positive definite matrix, from three rows of [`Matrix::tables`].
#[derive(Clone, Copy)]
pub(crate) struct Spread<'a> {
    pub factor: Lower<'a>,
    /// Of the factor.
    pub ln_det: f64,
    /// Empty unless it was given.
    pub matrix: &'a [f64],
}

impl<'a> Spread<'a> {
    pub(crate) fn new(rows: &[&'a [f64]]) -> Self {
        Self { factor: Lower(rows[0], rows[0].len().isqrt()), ln_det: rows[1][0], matrix: rows[2] }
    }

    pub(crate) fn element(self, i: usize, j: usize) -> f64 {
        self.matrix
            .get(i.max(j) * self.factor.1 + i.min(j))
            .copied()
            .unwrap_or_else(|| self.factor.gram(i, j))
    }

    /// The root of a diagonal element, also where that is out of range.
    pub(super) fn root(self, i: usize) -> f64 {
        if self.matrix.is_empty() { length(self.factor.row(i)) } else { self.element(i, i).sqrt() }
    }
}

/// A table of one number for each row of the broadcast of others.
pub(super) fn constants<const N: usize>(
    tables: [&Dense; N],
    formula: impl Fn([&[f64]; N]) -> f64,
) -> Result<Dense> {
    tabulate(tables, 1, |rows, out| {
        out[0] = formula(rows);
        Ok(())
    })
}
