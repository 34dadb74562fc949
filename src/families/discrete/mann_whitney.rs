use crate::families::ranks::{Ranks, driver};
use crate::families::toolkit::*;

family! {
    /// The distribution of Mann and Whitney's U, where two samples have one continuous law: the number of pairs in
    /// which the first sample's value is the greater.
    ///
    /// Mass: the coefficient of `q^k` in the Gaussian binomial coefficient of `count1 + count2` over `count1`, over
    /// the plain one.
    ///
    /// It is R's `dwilcox`, and gives the exact p-value of SciPy's `mannwhitneyu`.
    ///
    #[cfg_attr(doc, doc = plot!("mann_whitney"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let u = MannWhitney::new(3, 3)?;
    /// assert_eq!(u.cdf_one(1)?, 0.1);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A table of the masses is built on first use. Its recurrence subtracts, so it runs in exact integers.
    #[doc(alias("dwilcox", "mannwhitneyu", "RankSum"))]
    pub integral MannWhitney "mann_whitney" {
        /// From the sizes of the samples, whose product is at most 250,000.
        new([count1: Count, count2: Count]) => &driver::<Samples>();
    }
}

struct Samples;

/// The bits of each word of an integer. The others hold a carry.
const BITS: u32 = 60;

/// Adds the integers `lag` places earlier to some, or with a negative `sign` subtracts them, modulo their words.
fn add_lagged(
    numbers: &mut [i64],
    [stride, words]: [usize; 2],
    places: impl Iterator<Item = usize>,
    lag: usize,
    sign: i64,
) {
    for k in places {
        let (before, own) = numbers.split_at_mut(k * stride);
        let mut carry = 0;
        for (word, other) in own[..words].iter_mut().zip(&before[(k - lag) * stride..]) {
            let sum = *word + sign * other + carry;
            (*word, carry) = (sum & ((1 << BITS) - 1), sum >> BITS);
        }
    }
}

impl Ranks for Samples {
    const LAST: &'static str = "count1 count2";
    const LIMIT: (f64, &'static str) =
        (250_000.0, "`count1` times `count2` must be at most 250000");

    fn last(counts: &[f64]) -> f64 {
        counts[0] * counts[1]
    }

    /// Multiplies by `(1 - q^(n + i))/(1 - q^i)` for each `i` up to the smaller count.
    fn count(counts: &[f64], ways: &mut [f64]) -> Result<()> {
        let (m, n) = (counts[0].min(counts[1]) as usize, counts[0].max(counts[1]) as usize);
        let words = |i: usize| {
            (-ln_beta(i as f64 + 1.0, n as f64 + 1.0) / (LN_2 * f64::from(BITS))) as usize + 1
        };
        let stride = words(m);
        let mut numbers = std::iter::repeat_n(0i64, ways.len() * stride).try_vec()?;
        numbers[0] = 1;
        for i in 1..=m {
            let (end, sizes) = (ways.len().min(i * n + 1), [stride, words(i)]);
            add_lagged(&mut numbers, sizes, (n + i..end).rev(), n + i, -1);
            add_lagged(&mut numbers, sizes, i..end, i, 1);
        }
        for (own, number) in ways.iter_mut().zip(numbers.chunks(stride)) {
            *own = number
                .iter()
                .rev()
                .fold(0.0, |sum, &word| sum * (1u64 << BITS) as f64 + word as f64);
        }
        Ok(())
    }
}
