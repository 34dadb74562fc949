//! Transforms from vectors onto matrices, which they fill row by row.

use std::f64::consts::LN_2;

use super::vector::{Map, by_inputs, map, reshape};
use super::{Recipe, Transform};
use crate::compose::toolkit::*;
use crate::families::factors::Matrix;
use crate::linalg::{
    Definiteness, Lower, add_outer, asymmetry, below_diagonal, cholesky, dot, length,
};
use crate::special::logs::of::{ln_logistic, tanh};

/// The side of a triangle of this many elements.
fn side(len: usize) -> Option<usize> {
    Some(len.saturating_mul(2).isqrt()).filter(|side| side * (side + 1) / 2 == len && len > 0)
}

/// `ln(1 - tanh(x)^2)`.
fn ln_sech_squared(x: f64) -> f64 {
    if x.abs() < 0.5 { ln_1p(-tanh(x) * tanh(x)) } else { ln_logistic(2.0 * x) + 2.0 * LN_2 }
}

map! {
    /// From `d (d - 1)/2` numbers onto the Cholesky factors of correlation matrices of order `d`. The
    /// tanh of each is a partial correlation. The Jacobian is that of the elements below the diagonal.
    CorrelationCholesky "correlation_cholesky"
}

impl Map for CorrelationCholesky {
    const SUPPORT: Support = Support::CorrelationCholesky;
    const RANK: usize = 2;

    fn image(len: usize) -> Option<Shape> {
        side(len).map(|side| Shape::from_slice(&[side + 1; 2]))
    }

    fn length(image: &[usize]) -> Option<usize> {
        (image[0] == image[1] && image[0] > 1).then(|| image[0] * (image[0] - 1) / 2)
    }

    fn forward(x: &[f64], y: &mut [f64]) {
        let d = y.len().isqrt();
        // The diagonal holds the length that its row has left.
        y.iter_mut().step_by(d + 1).for_each(|left| *left = 1.0);
        for (&x, (i, j)) in x.iter().zip(below_diagonal(d)) {
            y[i * d + j] = tanh(x) * y[i * d + i];
            y[i * d + i] *= exp(0.5 * ln_sech_squared(x));
        }
    }

    /// Each element over the length of the rest of its row is a sinh.
    fn inverse(y: &[f64], dtype: DType, x: &mut [f64]) -> bool {
        let d = y.len().isqrt();
        for (slot, (i, j)) in x.iter_mut().zip(below_diagonal(d)) {
            let (own, rest) = (y[i * d + j], length(&y[i * d..][j + 1..=i]));
            let whole = length(&[own, rest]);
            *slot = if own == 0.0 {
                own
            } else {
                ln_1p(own.abs() / rest * (1.0 + own.abs() / (whole + rest))).copysign(own)
            };
        }
        Lower(y, d).is_correlation(dtype.tolerance(d))
    }

    fn log_jacobian(x: &[f64]) -> f64 {
        x.iter()
            .zip(below_diagonal(x.len() + 1))
            .map(|(&x, (i, j))| 0.5 * (i - j + 1) as f64 * ln_sech_squared(x))
            .sum()
    }

    fn gradient(
        x: &[f64],
        y: &[f64],
        upstream: &[f64],
        weight: f64,
        out: &mut [f64],
    ) -> Result<()> {
        let d = y.len().isqrt();
        for ((slot, &x), (i, j)) in out.iter_mut().zip(x).zip(below_diagonal(d)) {
            let (row, upstream) = (&y[i * d..][j..=i], &upstream[i * d..][j..=i]);
            let later = dot(&row[1..], &upstream[1..]) + weight * (i - j + 1) as f64;
            *slot = upstream[0] * exp(ln_sech_squared(x)) * length(row) - tanh(x) * later;
        }
        Ok(())
    }

    fn inverse_gradient(_: &[f64], y: &[f64], slopes: &[f64], out: &mut [f64]) -> Result<()> {
        let d = y.len().isqrt();
        for (slope, (i, j)) in slopes.iter().zip(below_diagonal(d)) {
            let row = &y[i * d..][j..=i];
            let (own, rest) = (slope / length(row), length(&row[1..]));
            out[i * d + j] += own;
            add_outer(-own / rest, &[row[0] / rest], &row[1..], &mut out[i * d..][j + 1..=i]);
        }
        Ok(())
    }
}

map! {
    /// From `d (d + 1)/2` numbers onto the positive definite matrices of order `d`: `L Lᵀ`, where they
    /// are the lower triangle of `L`, with the logs of its diagonal. The Jacobian is that of the lower
    /// triangle.
    PositiveDefinite "positive_definite"
}

/// Each `(row, column)` on or below the diagonal, row by row.
fn triangle(d: usize) -> impl Iterator<Item = (usize, usize)> {
    below_diagonal(d + 1).map(|(i, j)| (i - 1, j))
}

/// The factor `L`.
fn factor(x: &[f64], d: usize) -> Vec<f64> {
    let mut factor = vec![0.0; d * d];
    x.iter()
        .zip(triangle(d))
        .for_each(|(&x, (i, j))| factor[i * d + j] = if i == j { exp(x) } else { x });
    factor
}

impl Map for PositiveDefinite {
    const SUPPORT: Support = Support::PositiveDefinite;
    const RANK: usize = 2;

    fn image(len: usize) -> Option<Shape> {
        side(len).map(|side| Shape::from_slice(&[side; 2]))
    }

    fn length(image: &[usize]) -> Option<usize> {
        (image[0] == image[1] && image[0] > 0).then(|| image[0] * (image[0] + 1) / 2)
    }

    fn forward(x: &[f64], y: &mut [f64]) {
        let d = y.len().isqrt();
        let factor = factor(x, d);
        y.iter_mut().enumerate().for_each(|(k, slot)| *slot = Lower(&factor, d).gram(k / d, k % d));
    }

    fn inverse(y: &[f64], dtype: DType, x: &mut [f64]) -> bool {
        let (d, mut factor) = (y.len().isqrt(), vec![0.0; y.len()]);
        let verdict = cholesky(y, d, dtype.rounding(d), &mut factor);
        x.iter_mut().zip(triangle(d)).for_each(|(slot, (i, j))| {
            *slot = if i == j { ln(factor[i * d + i]) } else { factor[i * d + j] }
        });
        !matches!(verdict, Definiteness::Indefinite(_))
            && asymmetry(y, d, dtype.tolerance(d)).is_none()
    }

    fn log_jacobian(x: &[f64]) -> f64 {
        let d = side(x.len()).unwrap_or(0);
        x.iter()
            .zip(triangle(d))
            .filter(|(_, (i, j))| i == j)
            .map(|(x, (i, _))| (d - i + 1) as f64 * x + LN_2)
            .sum()
    }

    fn gradient(
        x: &[f64],
        y: &[f64],
        upstream: &[f64],
        weight: f64,
        out: &mut [f64],
    ) -> Result<()> {
        let d = y.len().isqrt();
        let factor = factor(x, d);
        for (slot, (i, j)) in out.iter_mut().zip(triangle(d)) {
            let slope: f64 = (j..d)
                .map(|k| (upstream[i * d + k] + upstream[k * d + i]) * factor[k * d + j])
                .sum();
            *slot = if i == j {
                slope * factor[i * d + i] + weight * (d - i + 1) as f64
            } else {
                slope
            };
        }
        Ok(())
    }

    fn inverse_gradient(x: &[f64], y: &[f64], slopes: &[f64], out: &mut [f64]) -> Result<()> {
        let d = y.len().isqrt();
        let (factor, mut by_factor) = (factor(x, d), Dense::zeros(&[d, d])?);
        slopes.iter().zip(triangle(d)).for_each(|(slope, (i, j))| {
            by_factor[i * d + j] = if i == j { slope / factor[i * d + i] } else { *slope }
        });
        // The lower triangle of `Lᵀ` times those, mirrored.
        let element =
            |i: usize, j: usize| (i..d).map(|k| factor[k * d + i] * by_factor[k * d + j]).sum();
        Matrix::Itself.add_gradient(
            Lower(&factor, d),
            Dense::from_fn(&[d, d], |k| element((k / d).max(k % d), (k / d).min(k % d)))?,
            out,
        )
    }
}
