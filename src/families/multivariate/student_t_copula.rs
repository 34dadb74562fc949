use crate::families::copulas::cube::{OnCube, abilities};
use crate::families::copulas::elliptical::Elliptical;
use crate::families::factors::Matrix;
use crate::families::toolkit::*;

family! {
    /// The t copula: Student's cdfs of a multivariate t vector with this correlation matrix. Its elements are
    /// extreme together, in both tails.
    ///
    /// Density: that of the vector at Student's quantiles of the value, over the product of those of its elements.
    ///
    /// It is `tCopula` in R's copula, and statsmodels' `StudentTCopula`. Derivatives in the matrix keep its
    /// diagonal.
    ///
    #[cfg_attr(doc, doc = plot!("student_t_copula"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let copula = StudentTCopula::new(4.0f64, [[1.0, 0.0], [0.0, 1.0]])?;
    /// assert!(copula.cdf([0.01, 0.01])?[[]] > 5.0 * 0.01 * 0.01);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is that function of such a vector, and stays inside the open cube. The cdf, in two dimensions, and
    /// the covariance are integrals.
    #[doc(alias("tCopula"))]
    pub vector continuous StudentTCopula "student_t_copula" {
        /// From degrees of freedom from 0.01 to 1e9, and the correlation matrix.
        new(df: Positive, correlation[2]: Finite) => &OnCube(Elliptical::<true>(Matrix::Itself));
        /// From the lower Cholesky factor of that matrix, whose rows have length 1.
        from_cholesky(df: Positive, cholesky[2]: Finite) => &OnCube(Elliptical::<true>(Matrix::Factor));
    }
}

abilities!(StudentTCopula);
