use crate::families::burrs::Burrs;
use crate::families::toolkit::*;

family! {
    /// Burr's type XII, or the Singh-Maddala distribution: incomes and losses with a power law in each tail.
    ///
    /// Density: `concentration power z^(concentration-1) (1 + z^concentration)^(-power-1) / scale`, for `x ≥ 0`, with
    /// `z = x/scale`.
    ///
    /// The concentration and the power are the `c` and `d` of SciPy's `burr12`, and `shape2` and `shape1` in actuar's
    /// `dburr`. SciPy's `burr` is [`Dagum`](crate::Dagum).
    ///
    #[cfg_attr(doc, doc = plot!("burr"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let loss = Burr::new(2.0f64, 3.0, 1000.0)?;
    /// assert!((loss.sf_one(1000.0)? - 0.125).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a power of a ratio of gamma draws, taken in logs.
    #[doc(alias("burr12", "dburr", "SinghMaddala"))]
    pub continuous Burr "burr" {
        /// From the power of the value, that of the survival function, and the scale.
        new(concentration: Positive, power: Positive, scale: Positive as Scale) = Burrs<false>;
    }
}
