use super::matrix_normal::{ln_det, spreads, standardized};
use crate::families::factors::{Matrix, constants};
use crate::families::toolkit::*;
use crate::families::weights::ln_gammas;
use crate::linalg::add_outer_product;
use crate::special::polygamma::polygamma_gap;

family! {
    /// Student's t distribution of a matrix: a [`MatrixNormal`](crate::MatrixNormal) whose covariance among the
    /// rows is an inverse Wishart.
    ///
    /// Density: in proportion to `det(I + Z Zᵀ)^(-(df + m + n - 1)/2)`, with `Z = R⁻¹ (X - loc) C⁻ᵀ`, for `m` rows
    /// and `n` columns.
    ///
    /// `R` and `C` are the lower Cholesky factors of the `row_spread` and `col_spread` of SciPy's `matrix_t`.
    /// Elements `(i, j)` and `(k, l)` have covariance `(R Rᵀ)[i, k] (C Cᵀ)[j, l]/(df - 2)`. A score loses digits where
    /// the largest singular value of `Z` dwarfs both 1 and another: the others are known only to its rounding.
    ///
    #[cfg_attr(doc, doc = plot!("matrix_student_t"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let d = MatrixStudentT::new(4.0, [[0.0], [0.0]], [[1.0, 0.0], [0.5, 1.0]], [[2.0]])?;
    /// assert_eq!(d.variance()?[[0, 0]], 2.0);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a matrix of normals over Bartlett's factor of a Wishart, on its shorter side.
    #[doc(alias("matrix_t", "MatrixTDist"))]
    pub vector continuous MatrixStudentT "matrix_student_t" {
        /// From the degrees of freedom, the location and the two factors.
        new(df: Positive, loc[2]: Finite as Location, row_cholesky[2]: Finite, column_cholesky[2]: Finite) => &Formulas;
    }
}

impl<P: crate::Float> crate::Moments<P> for MatrixStudentT<P> {}

struct Formulas;

/// The places of the tables after the two factors'.
const DF: usize = 6;
const CONSTANT: usize = 7;

/// Only the last gamma of Bartlett's factor can have a smaller log, and then the whole draw is in proportion to its
/// inverse root. The rest of that is applied last, so that overflows do not meet.
const LEAST_LOG: f64 = -200.0;

/// The shorter and the longer side.
fn sides(event: &[usize]) -> (usize, usize) {
    (event[0].min(event[1]), event[0].max(event[1]))
}

/// The concentrations of the gammas in Bartlett's factor.
fn shapes(df: f64, short: usize) -> impl Iterator<Item = f64> {
    (0..short).rev().map(move |j| half_of(df + j as f64))
}

/// Minus the power of the determinant.
fn power(at: &At<'_>) -> f64 {
    at.rows[DF][0].midpoint((at.event[0] + at.event[1] - 1) as f64)
}

/// The mean log determinant.
fn mean_spread(at: &At<'_>) -> f64 {
    let (short, long) = sides(at.event);
    shapes(at.rows[DF][0], short).map(|a| polygamma_gap(0, a, 0.5 * long as f64)).sum()
}

/// The standardised events, each as vectors along the shorter side.
fn vectors(at: &At<'_>, events: &mut [f64]) -> Result<Dense> {
    let turned = standardized(at, events)?;
    if at.event[0] <= at.event[1] {
        Ok(turned)
    } else {
        transposed(&turned, at.event[1], at.event[0])
    }
}

/// Writes the factor of `I + Σ v vᵀ`, and gives the log of that determinant.
fn spread(vectors: &[f64], short: usize, factor: &mut [f64]) -> Result<f64> {
    factor.iter_mut().enumerate().for_each(|(k, x)| *x = f64::from(k % (short + 1) == 0));
    let mut spare = Dense::from_fn(&[vectors.len()], |k| vectors[k])?;
    spare.chunks_mut(short).for_each(|v| add_outer_product(factor, v));
    let own = Lower(factor, short);
    // Many degrees of freedom magnify the rounding of a pivot near 1.
    let pivot = |i: usize| match vectors.iter().skip(i).step_by(short).map(|x| x * x).sum::<f64>() {
        square @ ..1.0 => ln_1p(square - dot(&own.row(i)[..i], own.row(i))),
        _ => 2.0 * ln(own.row(i)[i]),
    };
    Ok((0..short).map(pivot).sum())
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::REAL
    }

    fn location(&self) -> Option<usize> {
        Some(1)
    }

    fn rank(&self) -> usize {
        2
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (event, mut tables, df) = (given.event(1)?, Tables::new(), given.table(0)?);
        for (place, &len) in (2..).zip(&event) {
            given.expect(place, &[len, len], 1)?;
            tables.extend(Matrix::Factor.tables(given, place)?.1);
        }
        let (short, step) = (sides(&event).0, 0.5 * sides(&event).1 as f64);
        let constant = constants([&df], |[df]| {
            shapes(df[0], short).map(|a| step * ln_ratio(a, PI) + ln_rising_excess(a, step)).sum()
        })?;
        tables.extend([df, constant]);
        Ok((event, tables))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let (short, long) = sides(at.event);
        let mut factor = Dense::zeros(&[short, short])?;
        for (own, slot) in vectors(at, events)?.chunks(short * long).zip(out) {
            *slot =
                at.rows[CONSTANT][0] - ln_det(at) - power(at) * spread(own, short, &mut factor)?;
        }
        Ok(())
    }

    fn gradient(
        &self,
        at: &At<'_>,
        events: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        let ((rows, columns), (short, long), mean) =
            (spreads(at), sides(at.event), mean_spread(at));
        let (mut all, mut factor) = (vectors(at, events)?, Dense::zeros(&[short, short])?);
        // In the order of the sides: the whitened derivatives in the two matrices.
        let mut sums = [Dense::zeros(&[short, short])?, Dense::zeros(&[long, long])?];
        for (own, &weight) in all.chunks_mut(short * long).zip(weights) {
            out[0][0] += 0.5 * weight * (mean - spread(own, short, &mut factor)?);
            let plain = Dense::from_fn(&[long, short], |k| own[k])?;
            Lower(&factor, short).solve(own)?;
            let (across, pull) = (transposed(own, long, short)?, 2.0 * power(at));
            across.chunks(long).for_each(|v| add_outer(weight * pull, v, v, &mut sums[1]));
            Lower(&factor, short).solve_transposed(own);
            own.chunks(short)
                .zip(plain.chunks(short))
                .for_each(|(a, b)| add_outer(weight * pull, a, b, &mut sums[0]));
            own.iter_mut().for_each(|slope| *slope *= -pull);
        }
        let total: f64 = weights.iter().sum();
        sums[0].iter_mut().step_by(short + 1).for_each(|x| *x -= total * long as f64);
        sums[1].iter_mut().step_by(long + 1).for_each(|x| *x -= total * short as f64);
        if at.event[0] > at.event[1] {
            sums.reverse();
            all = transposed(&all, at.event[0], at.event[1])?;
        }
        let [of_rows, of_columns] = sums;
        Matrix::Factor.add_gradient(rows.factor, of_rows, out[2])?;
        Matrix::Factor.add_gradient(columns.factor, of_columns, out[3])?;
        rows.factor.solve_transposed(&mut all);
        events.copy_from_slice(&transposed(&all, at.event[1], at.event[0])?);
        columns.factor.solve_transposed(events);
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let (short, long) = sides(frame.event());
        let concentrations = tabulate([&frame.table(DF)?], short, |[df], out| {
            out.iter_mut().zip(shapes(df[0], short)).for_each(|(slot, a)| *slot = a);
            Ok(())
        })?;
        let (logs, mut factors) = (
            ln_gammas(frame, source, 1, &concentrations)?,
            frame.noise(source, 2, short * short, Noise::Normal)?,
        );
        let mut normals = frame.noise(source, 0, short * long, Noise::Normal)?;
        for ((own, factor), logs) in normals
            .chunks_mut(short * long)
            .zip(factors.chunks_mut(short * short))
            .zip(logs.chunks(short))
        {
            (0..short)
                .for_each(|i| factor[i * (short + 1)] = exp(0.5 * (logs[i].max(LEAST_LOG) + LN_2)));
            Lower(factor, short).solve_transposed(own);
        }
        let draws = frame.update(normals, &|at, events| {
            let ((rows, columns), [height, width]) = (spreads(at), [at.event[0], at.event[1]]);
            let mut turned = if height <= width {
                Dense::from_fn(&[events.len()], |k| events[k])?
            } else {
                transposed(events, height, width)?
            };
            rows.factor.multiply(&mut turned)?;
            events.copy_from_slice(&transposed(&turned, width, height)?);
            columns.factor.multiply(events)
        })?;
        Ok(draws.mapped(|k, x| match logs[(k / (short * long) + 1) * short - 1] {
            log @ ..LEAST_LOG => of::times_exp(x, (0.5 * (LEAST_LOG - log)).min(2000.0)),
            _ => x,
        }))
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let ((rows, columns), df) = (spreads(at), at.rows[DF][0]);
        let standard = <crate::StudentT>::forms()[0].summary(&[df, 0.0, 1.0], summary)?;
        Some(match summary {
            Entropy => ln_det(at) - at.rows[CONSTANT][0] + power(at) * mean_spread(at),
            Variance if df > 2.0 => self.covariance(at, i, i)?,
            StdDev if df > 2.0 => {
                rows.root(i / at.width()) * columns.root(i % at.width()) / (df - 2.0).sqrt()
            }
            _ => standard,
        })
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        let ((rows, columns), width, df) = (spreads(at), at.width(), at.rows[DF][0]);
        Some(if df > 2.0 {
            rows.element(i / width, j / width) * columns.element(i % width, j % width) / (df - 2.0)
        } else {
            f64::NAN
        })
    }
}
