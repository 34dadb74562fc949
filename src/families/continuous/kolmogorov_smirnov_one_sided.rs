use crate::families::pieces::Statistic;
use crate::families::toolkit::*;

family! {
    /// The exact distribution of the one-sided Kolmogorov-Smirnov statistic: the most by which the empirical cdf of
    /// `count` values exceeds their true, continuous cdf.
    ///
    /// Density: the derivative of `1 - x Σ C(n, j) (x + j/n)^(j-1) (1 - x - j/n)^(n-j)` over `j ≤ n (1 - x)`, with
    /// `n = count`. It falls by 1 just after `1/n`.
    ///
    /// It is SciPy's `ksone`.
    ///
    #[cfg_attr(doc, doc = plot!("kolmogorov_smirnov_one_sided"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let p_value = KolmogorovSmirnovOneSided::new(5)?.sf_one(0.9)?;
    /// assert!((p_value / 1e-5 - 1.0).abs() < 1e-13);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Up to a count of 2,000 a draw is the statistic of a sample, and beyond it a quantile. A long sum is taken as
    /// an integral, with an error below 1e-9.
    #[doc(alias("ksone", "smirnov"))]
    pub integral continuous KolmogorovSmirnovOneSided "kolmogorov_smirnov_one_sided" {
        /// From the number of values, at most a million.
        new([count: PositiveCount]) = Statistic<false>;
    }
}
