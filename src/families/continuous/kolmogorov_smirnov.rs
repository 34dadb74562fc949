use crate::families::pieces::Statistic;
use crate::families::toolkit::*;

family! {
    /// The exact distribution of the two-sided Kolmogorov-Smirnov statistic: the greatest distance between the
    /// empirical cdf of `count` values and their true, continuous cdf.
    ///
    /// Density: a polynomial between each two multiples of `1/(2 count)`, from the first of them to 1.
    ///
    /// It is SciPy's `kstwo`. Boost's class of this name is the limit, [`Kolmogorov`](crate::Kolmogorov).
    ///
    #[cfg_attr(doc, doc = plot!("kolmogorov_smirnov"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let critical = KolmogorovSmirnov::new(40)?.isf_one(0.05)?;
    /// assert!((critical - 0.21012).abs() < 1e-5);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Up to a count of 2,000 a draw is the statistic of a sample, and beyond it a quantile. The cdf is a power of
    /// Durbin's matrix, or a sum over its eigenvalues, at a cost that does not grow with the count. Its error is
    /// below 1e-9.
    #[doc(alias("kstwo", "psmirnov"))]
    pub integral continuous KolmogorovSmirnov "kolmogorov_smirnov" {
        /// From the number of values, at most 1e12.
        new([count: PositiveCount]) = Statistic<true>;
    }
}
