use super::gamma::Gamma;
use crate::define::derived::{ByParameters, ChangeOfParameters};
use crate::families::toolkit::*;

family! {
    /// The chi-squared distribution: a sum of `df` squared standard normals.
    ///
    /// Density: the gamma's, with concentration `df/2` and rate 1/2.
    ///
    /// The parameter is SciPy's, R's and PyTorch's.
    ///
    #[cfg_attr(doc, doc = plot!("chi_squared"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let p_value = ChiSquared::new(2.0f64)?.sf_one(6.0)?;
    /// assert!((p_value - (-3f64).exp()).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a gamma draw.
    #[doc(alias("chi2", "Chi2", "dchisq"))]
    pub continuous ChiSquared "chi_squared" {
        /// From the degrees of freedom, which need not be whole.
        new(df: Positive) = ByParameters<ChiSquared, 2>;
    }
}

impl ChangeOfParameters<1, 2> for ChiSquared {
    type Base = Gamma;
    const SAMPLES_IN_F64: bool = false;

    #[inline(always)]
    fn parameters<R: Real>([df]: [R; 1]) -> [R; 2] {
        [half(df), R::from(0.5)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 1]> {
        vec![[sample.moments().0]]
    }
}
