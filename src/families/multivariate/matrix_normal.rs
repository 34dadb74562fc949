use super::multivariate_normal::score_standard;
use crate::families::factors::{Matrix, Spread};
use crate::families::relative::{Relative, whitened_shift};
use crate::families::toolkit::*;

family! {
    /// The normal distribution of a matrix, `loc + R Z Cᵀ` for standard normals `Z`. Elements
    /// `(i, j)` and `(k, l)` have covariance `(R Rᵀ)[i, k] (C Cᵀ)[j, l]`.
    ///
    /// Density: `exp(-|R⁻¹ (X - loc) C⁻ᵀ|²/2) / ((2π)^(mn/2) det(R)^n det(C)^m)`, for `m` rows and
    /// `n` columns.
    ///
    /// `R` and `C` are the lower Cholesky factors of SciPy's `rowcov` and `colcov`, and ZhuSuan's
    /// `u_tril` and `v_tril`.
    ///
    #[cfg_attr(doc, doc = plot!("matrix_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let d = MatrixNormal::new([[0.0], [0.0]], [[1.0, 0.0], [0.5, 1.0]], [[2.0]])?;
    /// assert_eq!(d.sample(&mut Stream::new(1), 5)?.shape(), [5, 2, 1]);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the product above.
    #[doc(alias("MatrixVariateNormalCholesky"))]
    pub vector continuous MatrixNormal "matrix_normal" {
        /// From the mean and the two factors.
        new(loc[2]: Finite as Location, row_cholesky[2]: Finite, column_cholesky[2]: Finite) => &Formulas;
    }
}

impl<P: crate::Float> crate::Moments<P> for MatrixNormal<P> {}

struct Formulas;

/// Among the rows, and among the columns.
pub(super) fn spreads<'a>(at: &At<'a>) -> (Spread<'a>, Spread<'a>) {
    (Spread::new(&at.rows), Spread::new(&at.rows[3..]))
}

pub(super) fn ln_det(at: &At<'_>) -> f64 {
    let (rows, columns) = spreads(at);
    at.event[1] as f64 * rows.ln_det + at.event[0] as f64 * columns.ln_det
}

/// The transposes of the standardised events.
pub(super) fn standardized(at: &At<'_>, events: &mut [f64]) -> Result<Dense> {
    let (rows, columns) = spreads(at);
    columns.factor.solve(events)?;
    let mut turned = transposed(events, at.event[0], at.event[1])?;
    rows.factor.solve(&mut turned).map(|()| turned)
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::REAL
    }

    fn location(&self) -> Option<usize> {
        Some(0)
    }

    fn rank(&self) -> usize {
        2
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (event, mut tables) = (given.event(0)?, Tables::new());
        for (place, &len) in (1..).zip(&event) {
            given.expect(place, &[len, len], 0)?;
            tables.extend(Matrix::Factor.tables(given, place)?.1);
        }
        Ok((event, tables))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        score_standard(&standardized(at, events)?, ln_det(at), out);
        Ok(())
    }

    fn gradient(
        &self,
        at: &At<'_>,
        events: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        let ((rows, columns), (height, width)) = (spreads(at), (at.event[0], at.event[1]));
        let (mut turned, total) = (standardized(at, events)?, weights.iter().sum::<f64>());
        let repeated = |times: usize| {
            weights.iter().flat_map(move |&weight| std::iter::repeat_n(weight, times))
        };
        Matrix::Factor.add_gradient(
            rows.factor,
            scatter_matrix(&turned, repeated(width), height, total * width as f64)?,
            out[1],
        )?;
        Matrix::Factor.add_gradient(
            columns.factor,
            scatter_matrix(
                &transposed(&turned, width, height)?,
                repeated(height),
                width,
                total * height as f64,
            )?,
            out[2],
        )?;
        rows.factor.solve_transposed(&mut turned);
        events
            .iter_mut()
            .zip(&*transposed(&turned, width, height)?)
            .for_each(|(slot, slope)| *slot = -slope);
        columns.factor.solve_transposed(events);
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let normals = frame.noise(source, 0, frame.event().iter().product(), Noise::Normal)?;
        frame.update(normals, &|at, events| {
            let (rows, columns) = spreads(at);
            rows.factor.multiply(events)?;
            let turned = transposed(events, at.event[1], at.event[0])?;
            events.copy_from_slice(&turned);
            columns.factor.multiply(events)
        })
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let ((rows, columns), width) = (spreads(at), at.width());
        Some(match summary {
            Entropy => ln_det(at) + (at.event[0] * width) as f64 * NORMAL_ENTROPY,
            _ => centred_normal(
                summary,
                self.covariance(at, i, i)?,
                rows.root(i / width) * columns.root(i % width),
            ),
        })
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        let ((rows, columns), width) = (spreads(at), at.width());
        Some(rows.element(i / width, j / width) * columns.element(i % width, j % width))
    }

    fn divergence(&self, p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(divergence(p, q))
    }
}

fn divergence(p: &Member<'_>, q: &Member<'_>) -> Result<f64> {
    let [own, unit] =
        [[0, 3].map(|i| Spread::new(&p.rows[i..])), [0, 3].map(|i| Spread::new(&q.rows[i..]))];
    let (rows, columns, [height, width]) = (
        Relative::of(own[0], unit[0])?,
        Relative::of(own[1], unit[1])?,
        own.map(|spread| spread.factor.1),
    );
    let mut shift = transposed(&whitened_shift(p, q, unit[1].factor)?, height, width)?;
    unit[0].factor.solve(&mut shift)?;
    Ok(0.5
        * (width as f64 * rows.gap()
            + height as f64 * columns.gap()
            + rows.excess() * columns.excess()
            + dot(&shift, &shift)))
}
