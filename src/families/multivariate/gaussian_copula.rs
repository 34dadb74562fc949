use crate::families::copulas::cube::{OnCube, abilities};
use crate::families::copulas::elliptical::Elliptical;
use crate::families::factors::Matrix;
use crate::families::toolkit::*;

family! {
    /// The Gaussian copula: the normal cdfs of a normal vector with this correlation matrix. It has no dependence
    /// far in the tails.
    ///
    /// Density: `exp(-zᵀ (R⁻¹ - I) z/2) / √det(R)`, with `R = correlation` and the normal quantiles `z` of the
    /// value.
    ///
    /// It is `normalCopula` in R's copula, and statsmodels' `GaussianCopula`. Derivatives in the matrix keep its
    /// diagonal.
    ///
    #[cfg_attr(doc, doc = plot!("gaussian_copula"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let copula = GaussianCopula::new([[1.0f64, 0.5], [0.5, 1.0]])?;
    /// assert!((copula.cdf([0.5, 0.5])?[[]] - 1.0 / 3.0).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is that function of a normal vector, and stays inside the open cube. The cdf, in two dimensions, is
    /// an integral over the correlation.
    #[doc(alias("normalCopula"))]
    pub vector continuous GaussianCopula "gaussian_copula" {
        /// From the correlation matrix.
        new(correlation[2]: Finite) => &OnCube(Elliptical::<false>(Matrix::Itself));
        /// From its lower Cholesky factor, whose rows have length 1.
        from_cholesky(cholesky[2]: Finite) => &OnCube(Elliptical::<false>(Matrix::Factor));
    }
}

abilities!(GaussianCopula);
