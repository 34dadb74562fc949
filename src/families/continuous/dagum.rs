use crate::families::burrs::Burrs;
use crate::families::toolkit::*;

family! {
    /// Dagum's distribution of incomes, or Burr's type III: the reciprocal of a [`Burr`](crate::Burr).
    ///
    /// Density: `concentration power z^(-concentration-1) (1 + z^-concentration)^(-power-1) / scale`, for `x ≥ 0`, with
    /// `z = x/scale`.
    ///
    /// The concentration and the power are the `c` and `d` of SciPy's `burr`, and `shape2` and `shape1` in actuar's
    /// `dinvburr`.
    ///
    #[cfg_attr(doc, doc = plot!("dagum"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let income = Dagum::new(3.0f64, 2.0, 40.0)?;
    /// assert!((income.cdf_one(40.0)? - 0.25).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a power of a ratio of gamma draws, taken in logs.
    #[doc(alias("BurrIII", "InverseBurr", "mielke"))]
    pub continuous Dagum "dagum" {
        /// From the power of the value, that of the cdf, and the scale.
        new(concentration: Positive, power: Positive, scale: Positive as Scale) = Burrs<true>;
    }
}
