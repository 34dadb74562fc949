use std::marker::PhantomData;

use crate::families::toolkit::*;
use crate::random::counts::{F32_MEAN_LIMIT, binomial};

family! {
    /// The binomial distribution: the successes in `total_count` independent trials.
    ///
    /// Mass: `C(n, k) p^k (1-p)^(n-k)`, with `n = total_count` and `p = probs`.
    ///
    /// The parameters are SciPy's `n` and `p`, R's `size` and `prob`, and ZhuSuan's
    /// `n_experiments` and `logits`. A single distribution is drawn from a table; a batch by
    /// inversion, or by Hörmann's BTRS (1993) where the rarer outcome's mean is above 32.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert!((Binomial::new(4, 0.5f64)?.prob_one(2)? - 0.375).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    #[doc(alias("binom", "dbinom"))]
    discrete Binomial "binomial" {
        /// From the number of trials and the probability of success.
        new([total_count: Count] probs: Probability) = By<Probs>;
        /// From the number of trials and the log odds of success.
        from_logits([total_count: Count] logits: Extended) = By<Logits>;
    }
}

pub(crate) struct By<O>(PhantomData<O>);

impl<O: Odds> Family<2, 4> for By<O> {
    const SUPPORT: Support = Support::Integers(Bound::ZERO, Bound::Parameter("total_count"));
    const UNPREPARED: &'static [usize] = &[0];

    #[inline(always)]
    fn bounds<R: Real>([n, _]: [R; 2]) -> (R, R) {
        (R::from(0.0), n)
    }

    #[inline(always)]
    fn prepare<R: Real>([_, odds]: [R; 2]) -> [R; 4] {
        let Chance { p, q, ln_p, ln_q } = O::lanes(odds);
        [p, q, ln_p, ln_q]
    }

    #[inline(always)]
    fn log_prob<R: Real>([n, _]: [R; 2], [p, q, ln_p, ln_q]: [R; 4], k: R) -> Sum<R> {
        // At the ends the result can be near 0, where only these forms have relative accuracy.
        let end = Sum::exact(n * k.eq(0.0).pick(ln_q, ln_p));
        binomial_mass([k, n - k], [p, q], (n + 1.0).recip()).unless(k.eq(0.0) | k.eq(n), end)
    }

    fn repair([n, odds]: [f64; 2], k: f64) -> Option<f64> {
        Some(ln_binomial(k, n - k, O::chance(odds)))
    }

    fn sample<D: Draws>(draws: &mut D, [n, odds]: [D::Column; 2]) -> D::Column {
        let rarer = rarer_chance::<O, D>(draws, odds);
        signed_binomial(draws, n, rarer)
    }

    fn samples_in_f64([n, _]: [Extent; 2]) -> bool {
        n.high > 2.0 * F32_MEAN_LIMIT
    }

    fn span([n, odds]: [f64; 2]) -> Option<(f64, f64)> {
        let Chance { p, q, .. } = O::chance(odds);
        poisson_span(n * p, n * p * q, n)
    }
}

/// A binomial draw, given [`rarer_chance`].
#[inline(never)]
pub(crate) fn signed_binomial<D: Draws>(draws: &mut D, n: D::Column, rarer: D::Column) -> D::Column {
    let p = lanes!(draws, |rarer| rarer.abs());
    let count = binomial(draws, n, p);
    lanes!(draws, |n, rarer, count| is_flipped(rarer).pick(n - count, count))
}
