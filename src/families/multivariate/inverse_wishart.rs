use super::wishart::Scatter;
use crate::families::factors::Matrix;
use crate::family;

family! {
    /// The inverse of a [`Wishart`](crate::Wishart) matrix: the conjugate prior of a covariance.
    ///
    /// Density: `det(Ψ/2)^(df/2) det(X)^(-(df + d + 1)/2) exp(-tr(Ψ X⁻¹)/2) / Γ_d(df/2)`, with
    /// `Ψ = scale_matrix` of order `d`, and `df > d - 1`. The mean is `Ψ/(df - d - 1)`.
    ///
    /// The parameters are SciPy's `df` and `scale`.
    ///
    #[cfg_attr(doc, doc = plot!("inverse_wishart"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert_eq!(InverseWishart::new(5.0, [[2.0, 1.0], [1.0, 2.0]])?.mean()?[[0, 1]], 0.5);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws use Bartlett's decomposition.
    #[doc(alias("invwishart"))]
    pub vector continuous InverseWishart "inverse_wishart" {
        /// From the degrees of freedom and the scale matrix.
        new(df: Positive, scale_matrix[2]: Finite) => &Scatter::<true>(Matrix::Itself);
        /// From the lower Cholesky factor of the scale matrix.
        from_cholesky(df: Positive, cholesky[2]: Finite) => &Scatter::<true>(Matrix::Factor);
    }
}

impl<P: crate::Float> crate::Moments<P> for InverseWishart<P> {}
