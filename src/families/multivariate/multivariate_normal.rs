use crate::families::factors::{Matrix, Spread};
use crate::families::toolkit::*;

family! {
    /// The normal distribution of a vector.
    ///
    /// Density: `exp(-(x - loc)ᵀ Σ⁻¹ (x - loc)/2) / √det(2π Σ)`, with `Σ = covariance`.
    ///
    /// The parameters are SciPy's `mean` and `cov`, and PyTorch's `covariance_matrix`, `scale_tril`
    /// and `precision_matrix`.
    ///
    #[cfg_attr(doc, doc = plot!("multivariate_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let pair = MultivariateNormal::new([0.0, 1.0], [[2.0, 0.5], [0.5, 1.0]])?;
    /// let x = pair.sample(&mut Stream::new(1), 100)?;
    /// assert_eq!((x.shape(), pair.log_prob(&x)?.shape()), (&[100, 2][..], &[100][..]));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// The matrix is factorised once, and a draw is its factor times normals.
    #[doc(alias("mvnorm", "MultivariateNormalCholesky"))]
    joint continuous MultivariateNormal "multivariate_normal" {
        /// From the mean and the covariance matrix.
        new(loc[1]: Finite as Location, covariance[2]: Finite) => &By(Matrix::Itself);
        /// From the mean and the lower Cholesky factor of the covariance.
        from_cholesky(loc[1]: Finite as Location, cholesky[2]: Finite) => &By(Matrix::Factor);
        /// From the mean and the inverse of the covariance.
        from_precision(loc[1]: Finite as Location, precision[2]: Finite) => &By(Matrix::Inverse);
    }
}

impl<P: crate::Float> crate::Moments<P> for MultivariateNormal<P> {}

struct By(Matrix);

/// Scores standardised events, given the log of the determinant that scales them.
pub(super) fn score_standard(events: &[f64], ln_det: f64, out: &mut [f64]) {
    let constant = ln_det + (events.len() / out.len()) as f64 * HALF_LN_TAU;
    squared_norms(events, out);
    out.iter_mut().for_each(|square| *square = -0.5 * *square - constant);
}

impl Joint for By {
    fn support(&self) -> Support {
        Support::REAL
    }

    fn location(&self) -> Option<usize> {
        Some(0)
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (d, tables) = self.0.tables(given, 1)?;
        given.expect(0, &[d], 1)?;
        Ok((given.event(0)?, tables))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let spread = Spread::new(&at.rows);
        spread.factor.solve(events)?;
        score_standard(events, spread.ln_det, out);
        Ok(())
    }

    fn gradient(
        &self,
        at: &At<'_>,
        events: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        let factor = Spread::new(&at.rows).factor;
        factor.solve(events)?;
        self.0.add_gradient(
            factor,
            scatter_matrix(events, weights.iter().copied(), factor.1, weights.iter().sum())?,
            out[1],
        )?;
        factor.solve_transposed(events);
        events.iter_mut().for_each(|slope| *slope = -*slope);
        Ok(())
    }

    fn is_reparameterized(&self) -> bool {
        true
    }

    fn pull_back(
        &self,
        at: &At<'_>,
        draws: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        let (factor, d) = (Spread::new(&at.rows).factor, at.width());
        let mut whitened = Dense::zeros(&[d, d])?;
        factor.solve(draws)?;
        for (z, weights) in draws.chunks(d).zip(weights.chunks(d)) {
            add_outer(1.0, &factor.transposed_product(weights)?, z, &mut whitened);
        }
        // A change of the factor is lower triangular, so only that triangle counts.
        below_diagonal(d).for_each(|(i, j)| whitened[j * d + i] = whitened[i * d + j]);
        self.0.add_gradient(factor, whitened, out[1])
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let normals = frame.noise(source, 0, frame.event()[0], Noise::Normal)?;
        frame.update(normals, &|at, events| Spread::new(&at.rows).factor.multiply(events))
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let spread = Spread::new(&at.rows);
        Some(match summary {
            Entropy => spread.ln_det + at.width() as f64 * NORMAL_ENTROPY,
            _ => centred_normal(summary, spread.element(i, i), spread.root(i)),
        })
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        Some(Spread::new(&at.rows).element(i, j))
    }
}
