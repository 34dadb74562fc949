use crate::api::operations::Moment;
use crate::api::raw::RawDistribution;
use crate::define::observations::no_maximum;
use crate::define::task::{Estimate, Estimator};
use crate::define::typed::Estimable;
use crate::families::factors::{Matrix, Spread};
use crate::families::relative::{Relative, whitened_shift};
use crate::families::toolkit::*;
use crate::linalg::{Definiteness, add_symmetric_products, cholesky};
use crate::simd::vectorized;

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
    pub vector continuous MultivariateNormal "multivariate_normal" {
        /// From the mean and the covariance matrix.
        new(loc[1]: Finite as Location, covariance[2]: Finite) => &Formulas(Matrix::Itself);
        /// From the mean and the lower Cholesky factor of the covariance.
        from_cholesky(loc[1]: Finite as Location, cholesky[2]: Finite) => &Formulas(Matrix::Factor);
        /// From the mean and the inverse of the covariance.
        from_precision(loc[1]: Finite as Location, precision[2]: Finite) => &Formulas(Matrix::Inverse);
    }
}

impl<P: crate::Float> crate::Moments<P> for MultivariateNormal<P> {}

impl<P: crate::Float> Estimable for MultivariateNormal<P> {}

pub(super) struct Formulas(pub Matrix);

/// Scores standardised events, given the log of the determinant that scales them.
pub(super) fn score_standard(events: &[f64], ln_det: f64, out: &mut [f64]) {
    let constant = ln_det + (events.len() / out.len()) as f64 * HALF_LN_TAU;
    squared_norms(events, out);
    out.iter_mut().for_each(|square| *square = -0.5 * *square - constant);
}

/// The sums of [`Lower::solve`] and [`score_standard`], written out for a small order.
fn score_short<const D: usize>(
    spread: Spread<'_>,
    location: &[f64],
    events: &[f64],
    out: &mut [f64],
) -> bool {
    let factor: [[f64; D]; D] =
        std::array::from_fn(|i| std::array::from_fn(|j| spread.factor.row(i)[j]));
    let location: [f64; D] = std::array::from_fn(|i| location[i]);
    let constant = spread.ln_det + D as f64 * HALF_LN_TAU;
    vectorized(
        out,
        #[inline(always)]
        move |out| {
            let mut are_finite = true;
            for (score, event) in out.iter_mut().zip(events.as_chunks::<D>().0) {
                let (mut z, mut square) = ([0.0; D], 0.0);
                for i in 0..D {
                    let mut sum = event[i] - location[i];
                    for j in 0..i {
                        sum = (-factor[i][j]).fma_at_level(z[j], sum);
                    }
                    z[i] = sum / factor[i][i];
                    square = z[i].fma_at_level(z[i], square);
                }
                *score = -0.5 * square - constant;
                are_finite &= score.is_finite();
            }
            are_finite
        },
    )
}

impl Joint for Formulas {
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

    fn short_log_prob(
        &self,
        at: &At<'_>,
        location: &[f64],
        events: &[f64],
        out: &mut [f64],
    ) -> bool {
        let kernel = match location.len() {
            2 => score_short::<2>,
            3 => score_short::<3>,
            4 => score_short::<4>,
            _ => return false,
        };
        kernel(Spread::new(&at.rows), location, events, out)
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
        if at.wants_params {
            let whitened =
                scatter_matrix(events, weights.iter().copied(), factor.1, weights.iter().sum())?;
            self.0.add_gradient(factor, whitened, out[1])?;
        }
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
        if !at.wants_params {
            return Ok(());
        }
        let (mut whitened, mut turned) = (Dense::zeros(&[d, d])?, Dense::zeros(&[weights.len()])?);
        factor.solve(draws)?;
        for (slot, weights) in turned.chunks_mut(d).zip(weights.chunks(d)) {
            slot.copy_from_slice(&factor.transposed_product(weights)?);
        }
        // A change of the factor is lower triangular, so only that triangle counts.
        add_symmetric_products(&turned, draws, &mut std::iter::repeat(1.0), d, &mut whitened);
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

    fn estimator(&self) -> Option<Estimator> {
        Some(match self.0 {
            Matrix::Itself => |task| Ok(Some(Solution::Found(estimate(task, Matrix::Itself)?))),
            Matrix::Factor => |task| Ok(Some(Solution::Found(estimate(task, Matrix::Factor)?))),
            Matrix::Inverse => |task| Ok(Some(Solution::Found(estimate(task, Matrix::Inverse)?))),
        })
    }

    fn divergence(&self, p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(divergence(p, q, self.0 == Matrix::Inverse && p.signature == q.signature))
    }
}

fn estimate(task: &Task<'_>, matrix: Matrix) -> Result<Estimate> {
    task.check()?;
    estimate_from(task, matrix, Dense::of(&task.data.values)?)
}

/// The fit in which these rows are the normal vectors.
pub(super) fn estimate_from(task: &Task<'_>, matrix: Matrix, x: Dense) -> Result<Estimate> {
    let total = task.data.total();
    let (d, rough) = (x.width(), task.means(&x, |_, x| x)?);
    // A second pass takes out the rounding of the first.
    let mean = task.means(&x, |i, x| x - rough[i])?.mapped(|i, shift| rough[i] + shift);
    let loc = task.fixed[0].as_ref().map_or(Ok(mean), Dense::try_clone)?;
    let free = [d, d * (d + 1) / 2]
        .into_iter()
        .zip(task.fixed)
        .filter(|pair| pair.1.is_none())
        .map(|pair| pair.0)
        .sum();
    let by_loc = |variances: &Dense, step: usize| {
        Dense::from_fn(loc.shape(), |i| (variances[i * step] / total).sqrt())
    };
    if let Some(fixed) = &task.fixed[1] {
        let form = &<MultivariateNormal>::forms()[task.form.place];
        let instance = crate::define::task::build(
            form,
            &[loc.try_clone()?, fixed.try_clone()?],
            crate::DType::F64,
        )?;
        let variances = <dyn RawDistribution>::summary(&instance, Moment::Variance)?;
        let errors = vec![by_loc(&variances, 1)?, fixed.try_clone()?];
        return task.conclude(vec![loc, fixed.try_clone()?], errors, free);
    } else if loc.len() != d {
        return Err(error!(Shape, "`loc` has {} elements, but a row {d}", loc.len()));
    }
    task.check_varying(&x)?;
    let gaps = x.mapped(|k, x| if task.data.weight(k / d) > 0.0 { x - loc[k % d] } else { 0.0 });
    let sums = scatter_matrix(
        &gaps,
        (0..task.data.len()).map(|row| task.data.weight(row) / total),
        d,
        0.0,
    )?;
    let (covariance, mut factor) = (
        Dense::from_fn(&[d, d], |k| sums[(k / d).max(k % d) * d + (k / d).min(k % d)])?,
        Dense::zeros(&[d, d])?,
    );
    // What is left of a variance at this share is rounding.
    if cholesky(&covariance, d, 0.0, &mut factor) != Definiteness::Positive
        || (0..d).map(|i| i * (d + 1)).any(|k| factor[k] * factor[k] < 1e-14 * covariance[k])
    {
        return Err(no_maximum("the rows lie in a subspace, so their covariance is singular"));
    }
    let of_wishart = |matrix: &Dense| {
        Dense::from_fn(&[d, d], |k| {
            ((matrix[k / d * (d + 1)] * matrix[k % d * (d + 1)] + matrix[k] * matrix[k]) / total)
                .sqrt()
        })
    };
    let (errors, value) = match matrix {
        Matrix::Itself => (of_wishart(&covariance)?, covariance.try_clone()?),
        Matrix::Inverse => {
            let columns = transposed(&Lower(&factor, d).inverse()?, d, d)?;
            let precision = Dense::from_fn(&[d, d], |k| {
                dot(&columns[k / d * d..][..d], &columns[k % d * d..])
            })?;
            (of_wishart(&precision)?, precision)
        }
        // By Bartlett's decomposition.
        Matrix::Factor => (
            Dense::from_fn(&[d, d], |k| {
                ((dot(&factor[k..k - k % d + d], &factor[k..]) - 0.5 * factor[k] * factor[k])
                    / total)
                    .sqrt()
            })?,
            factor,
        ),
    };
    let errors = vec![by_loc(&covariance, d + 1)?, errors];
    task.conclude(vec![loc, value], errors, free)
}

pub(super) fn divergence(p: &Member<'_>, q: &Member<'_>, are_precisions: bool) -> Result<f64> {
    let (own, unit) = (Spread::new(&p.rows), Spread::new(&q.rows));
    let (d, shift) = (own.factor.1, whitened_shift(p, q, unit.factor)?);
    let relative = if are_precisions {
        // The precisions have the same quotient, the other way round.
        let (mut first, mut second) = (Dense::zeros(&[d, d])?, Dense::zeros(&[d, d])?);
        cholesky(q.last(), d, 0.0, &mut first);
        cholesky(p.last(), d, 0.0, &mut second);
        let spread = |factor, matrix| Spread { factor: Lower(factor, d), ln_det: 0.0, matrix };
        Relative::of(spread(&first, q.last()), spread(&second, p.last()))?
    } else {
        Relative::of(own, unit)?
    };
    Ok(0.5 * (relative.gap() + dot(&shift, &shift)))
}
