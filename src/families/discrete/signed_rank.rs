use crate::families::ranks::{Ranks, driver};
use crate::families::toolkit::*;

family! {
    /// The distribution of Wilcoxon's signed rank statistic, where there is no effect and no tie: the sum of the
    /// ranks from 1 to `count`, each taken with chance 1/2.
    ///
    /// Mass: the number of sets of ranks that add up to `k`, over `2^count`.
    ///
    /// It is R's `dsignrank`, and gives the exact p-value of SciPy's `wilcoxon`.
    ///
    #[cfg_attr(doc, doc = plot!("signed_rank"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let statistic = SignedRank::new(5)?;
    /// assert_eq!(statistic.cdf_one(2)?, 3.0 / 32.0);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A table of the masses is built on first use, in a time that is cubic in the count.
    #[doc(alias("dsignrank", "wilcoxon"))]
    pub integral SignedRank "signed_rank" {
        /// From the number of pairs, at most 1,000.
        new([count: Count]) => &driver::<Pairs>();
    }
}

struct Pairs;

impl Ranks for Pairs {
    const LAST: &'static str = "count (count + 1)/2";
    const LIMIT: (f64, &'static str) = (500_500.0, "`count` must be at most 1000");

    fn last(counts: &[f64]) -> f64 {
        0.5 * counts[0] * (counts[0] + 1.0)
    }

    fn count(counts: &[f64], ways: &mut [f64]) -> Result<()> {
        ways[0] = 1.0;
        for rank in 1..=counts[0] as usize {
            // Downwards, in runs that do not overlap what is added to them.
            let mut end = ways.len().min(rank * (rank + 1) / 2 + 1);
            while end > rank {
                let start = (end - rank).max(rank);
                let (before, run) = ways[..end].split_at_mut(start);
                run.iter_mut().zip(&before[start - rank..]).for_each(|(own, fewer)| *own += fewer);
                end = start;
            }
        }
        Ok(())
    }
}
