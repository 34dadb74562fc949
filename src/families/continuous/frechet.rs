use crate::family;

family! {
    /// The Fréchet distribution, of heavy-tailed maxima: the reciprocal of a Weibull variable.
    ///
    /// Cdf: `exp(-(x/scale)^-concentration)`, for `x ≥ 0`.
    ///
    /// Density: `concentration u exp(-u)/x`, with `u = (x/scale)^-concentration`.
    ///
    /// The concentration is the `c` of SciPy's `invweibull`.
    ///
    #[cfg_attr(doc, doc = plot!("frechet"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let maxima = Frechet::new(2.0f64, 3.0)?;
    /// assert!((maxima.log_cdf_one(6.0)? + 0.25).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a power of an exponential.
    #[doc(alias("invweibull"))]
    pub continuous Frechet "frechet" {
        /// From the concentration and the scale.
        new(concentration: Positive, scale: Positive as Scale) = super::weibull::Power<true>;
    }
}
