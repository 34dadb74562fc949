use crate::drivers::joint::driver::JointDriver;
use crate::families::factors::Matrix;
use crate::families::toolkit::*;
use crate::linalg::{Definiteness, asymmetry, cholesky};
use crate::special::polygamma::polygamma_gap;

family! {
    /// The LKJ distribution of correlation matrices (Lewandowski, Kurowicka and Joe, 2009).
    ///
    /// Density: in proportion to `det(x)^(concentration - 1)`, against the elements below the diagonal.
    ///
    /// It is Stan's `lkj_corr` and NumPyro's `LKJ`. [`LkjCholesky`](crate::LkjCholesky) is the law of its
    /// factor, which keeps the digits of a matrix that is all but singular.
    ///
    #[cfg_attr(doc, doc = plot!("lkj"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let matrix = Lkj::new(3, 2.0)?.sample(&mut Stream::new(1), ())?;
    /// assert_eq!((matrix[[1, 1]], matrix[[0, 2]]), (1.0, matrix[[2, 0]]));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is that factor times its transpose, with a diagonal of exactly 1.
    #[doc(alias("LKJ", "lkj_corr", "LKJCorr"))]
    pub vector continuous Lkj "lkj" {
        /// From the order of the matrix, one number, and the concentration. At 1 all correlation
        /// matrices are equally likely.
        new([dimension: PositiveCount] concentration: Positive) => &Formulas;
    }
}

impl<P: crate::Float> crate::Moments<P> for Lkj<P> {}

/// The tables are those of the factor, whose normaliser is the same.
struct Formulas;

/// The formulas of the factor.
fn factor() -> &'static dyn Joint {
    <crate::LkjCholesky>::forms()[0].driven_by::<JointDriver>().expect("it is a matrix family").0
}

/// The last of the concentrations of the factor's rows is that of the family.
fn concentration(at: &At<'_>) -> f64 {
    at.rows[0][at.width() - 1]
}

/// Minus the mean of the log of the determinant.
fn mean_depth(at: &At<'_>) -> f64 {
    (1..at.width()).map(|i| polygamma_gap(0, at.rows[0][i], 0.5 * i as f64)).sum()
}

/// Writes the factor of an event, and gives the log of its determinant if it is a correlation matrix.
fn ln_det(at: &At<'_>, event: &[f64], own: &mut [f64]) -> Option<f64> {
    let d = at.width();
    let is_shaped = event.iter().step_by(d + 1).all(|x| (x - 1.0).abs() <= at.tolerance())
        && event.iter().all(|x| x.is_finite())
        && asymmetry(event, d, at.tolerance()).is_none();
    if !is_shaped
        || matches!(cholesky(event, d, at.dtype.rounding(d), own), Definiteness::Indefinite(_))
    {
        return None;
    }
    // A large concentration magnifies the rounding of a pivot near 1.
    let pivot = |(i, row): (usize, &[f64])| match dot(&row[..i], row) {
        others @ ..0.5 => ln_1p(-others),
        _ => 2.0 * ln(row[i]),
    };
    Some(own.chunks(d).enumerate().map(pivot).sum())
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::Correlation
    }

    fn rank(&self) -> usize {
        2
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        factor().prepare(given)
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let mut own = Dense::zeros(at.event)?;
        for (event, slot) in events.chunks(own.len()).zip(out) {
            *slot = ln_det(at, event, &mut own).map_or(f64::NEG_INFINITY, |log| {
                times_log(concentration(at) - 1.0, log) - at.rows[1][0] + 0.0
            });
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
        let (d, constant, mut own) = (at.width(), mean_depth(at), Dense::zeros(at.event)?);
        let power = concentration(at) - 1.0;
        for (event, weight) in events.chunks_mut(d * d).zip(weights) {
            // The pole of the constant outweighs that of a singular matrix.
            let log = ln_det(at, event, &mut own).unwrap_or(f64::NAN);
            out[0][0] += weight * if constant.is_finite() { constant + log } else { constant };
            event.fill(0.0);
            if power != 0.0 {
                let whitened = Dense::from_fn(at.event, |k| f64::from(k % (d + 1) == 0))?;
                Matrix::Itself.add_gradient(Lower(&own, d), whitened, event)?;
                event.iter_mut().for_each(|slope| *slope = 2.0 * *slope * power);
                event.iter_mut().step_by(d + 1).for_each(|slope| *slope = 0.0);
            }
        }
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let (d, factors) = (frame.event()[0], factor().sample(frame, source)?);
        let mut matrices = Dense::zeros(factors.shape())?;
        for (own, matrix) in factors.chunks(d * d).zip(matrices.chunks_mut(d * d)) {
            matrix.fill(1.0);
            for (i, j) in below_diagonal(d) {
                matrix[i * d + j] = Lower(own, d).gram(i, j).clamp(-1.0, 1.0);
                matrix[j * d + i] = matrix[i * d + j];
            }
        }
        Ok(matrices)
    }

    fn wide_sample(&self, frame: &Frame<'_>, source: Source) -> Result<Option<Vec<Wide>>> {
        factor().wide_sample(frame, source)
    }

    fn wide_log_prob(&self, at: &At<'_>, factor: &[Wide]) -> Result<Option<f64>> {
        let pivot = |(i, row): (usize, &[Wide])| match row[..i]
            .iter()
            .map(|x| x.value * x.value)
            .sum::<f64>()
        {
            others @ ..0.5 => ln_1p(-others),
            _ => 2.0 * row[i].ln(),
        };
        let log = factor.chunks(at.width()).enumerate().map(pivot).sum();
        Ok(Some(times_log(concentration(at) - 1.0, log) - at.rows[1][0]))
    }

    /// Each correlation is a beta from -1 to 1, with both concentrations `concentration - 1 + d/2`.
    fn summary(&self, at: &At<'_>, summary: Summary, element: usize) -> Option<f64> {
        let (own, is_diagonal) = (concentration(at), element.is_multiple_of(at.width() + 1));
        let size = own + 0.5 * (at.width() - 1) as f64;
        Some(match summary {
            Entropy => at.rows[1][0] + (own - 1.0) * mean_depth(at),
            // Below 1 the density is infinite at every singular matrix.
            Mode if own < 1.0 && !is_diagonal => f64::NAN,
            Mean | Median | Mode => f64::from(is_diagonal),
            Variance | StdDev if is_diagonal => 0.0,
            Variance | StdDev => dispersion(summary, 1.0, 0.5 / size),
            Skewness | Kurtosis if is_diagonal => f64::NAN,
            Skewness => 0.0,
            Kurtosis => -3.0 / (size + 1.0),
        })
    }

    /// Changing the sign of one variable keeps the law, so only mirror images are correlated.
    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        let d = at.width();
        if j == i % d * d + i / d { self.summary(at, Variance, i) } else { Some(0.0) }
    }

    fn divergence(&self, p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        factor().divergence(p, q)
    }
}
