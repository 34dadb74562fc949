use crate::families::lattice::count_entropy;
use crate::families::toolkit::*;
use crate::random::counts::{F32_MEAN_LIMIT, binomial};
use crate::special::incomplete::beta_tail;

family! {
    /// The binomial distribution: the successes in `total_count` independent trials.
    ///
    /// Mass: `C(n, k) p^k (1-p)^(n-k)`, with `n = total_count` and `p = probs`.
    ///
    /// The parameters are SciPy's `n` and `p`, R's `size` and `prob`, and ZhuSuan's `n_experiments`
    /// and `logits`.
    ///
    #[cfg_attr(doc, doc = plot!("binomial"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert!((Binomial::new(4, 0.5f64)?.prob_one(2)? - 0.375).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with at most 2,048 likely counts is drawn from a table; others by
    /// inversion, or by Hörmann's BTRS (1993) where the rarer outcome's mean is above 32.
    #[doc(alias("binom", "dbinom"))]
    pub discrete Binomial "binomial" {
        /// From the number of trials and the probability of success.
        new([total_count: Count] probs: Probability as Chance) = Formulas<Probs>;
        /// From the number of trials and the log odds of success.
        from_logits([total_count: Count] logits: Extended as LogOdds) = Formulas<Logits>;
    }
}

pub struct Formulas<O>(PhantomData<O>);

impl<O: Odds> Formulas<O> {
    /// What the log density and its gradient need of the parameters.
    #[inline(always)]
    fn terms<R: Real>([_, odds]: [R; 2]) -> [R; 4] {
        let Chance { p, q, ln_p, ln_q, .. } = O::lanes(odds);
        [p, q, ln_p, ln_q]
    }
}

impl<O: Odds> Family<2> for Formulas<O> {
    const SUPPORT: Support = Support::Integers(Bound::ZERO, Bound::Parameter("total_count"));

    #[inline(always)]
    fn bounds<R: Real>([n, _]: [R; 2]) -> (R, R) {
        (R::from(0.0), n)
    }

    fn ends([n, odds]: [f64; 2]) -> (f64, f64) {
        let Chance { ln_p, ln_q, .. } = O::chance(odds);
        (
            if ln_q == f64::NEG_INFINITY { n } else { 0.0 },
            if ln_p == f64::NEG_INFINITY { 0.0 } else { n },
        )
    }

    #[inline(always)]
    fn log_prob<R: Real>(params @ [n, _]: [R; 2], k: R) -> Sum<R> {
        let [p, q, ln_p, ln_q] = Self::terms(params);
        // At the ends the result can be near 0, where only these forms have relative accuracy.
        let end = Sum::exact(n * k.eq(0.0).pick(ln_q, ln_p));
        binomial_mass([k, n - k], [p, q], (n + 1.0).recip()).unless(k.eq(0.0) | k.eq(n), end)
    }

    fn exact_log_prob([n, odds]: [f64; 2], k: f64) -> Option<f64> {
        Some(ln_binomial(k, n - k, O::chance(odds)))
    }

    fn mass_ratio([n, odds]: [f64; 2], k: f64) -> Option<f64> {
        let Chance { p, q, .. } = O::chance(odds);
        Some((n - k) / (k + 1.0) * (p / q))
    }

    fn sample<D: Draws>(draws: &mut D, [n, odds]: [D::Column; 2]) -> D::Column {
        let rarer = rarer_chance::<O, D>(draws, odds);
        signed_binomial(draws, n, rarer)
    }

    fn samples_in_f64([n, _]: [Extent; 2]) -> bool {
        n.high > 2.0 * F32_MEAN_LIMIT
    }

    fn likely_counts([n, odds]: [f64; 2]) -> Option<(f64, f64)> {
        let Chance { p, q, .. } = O::chance(odds);
        poisson_span(n * p, n * p * q, n)
    }

    fn exact_tail([n, odds]: [f64; 2], k: f64) -> Tail {
        beta_tail(k + 1.0, n - k, O::chance(odds)).flipped()
    }

    fn moment([n, odds]: [f64; 2], moment: Summary) -> Option<f64> {
        let x @ Chance { p, q, ln_p, ln_q, .. } = O::chance(odds);
        let (variance, root) = if p.min(q) > 1e-290 {
            (n * p * q, (n * p * q).sqrt())
        } else {
            (of::times_exp(n, ln_p + ln_q), of::times_exp(n.sqrt(), 0.5 * (ln_p + ln_q)))
        };
        let lean = O::lean(odds);
        let (skewness, kurtosis) = (lean / root, (1.0 - 6.0 * p * q) / variance);
        let rare = if p <= q { x } else { x.flipped() };
        let peak = (n.fma(rare.p, rare.p)).floor();
        Some(match moment {
            Mean if p > 1e-290 => n * p,
            Mean | Variance => variance,
            StdDev => root,
            Skewness => skewness,
            Kurtosis => kurtosis,
            Median => return None,
            // The successes are counted from the least at a tie, so the failures from the most.
            Mode if lean >= 0.0 => (n.fma(p, p).ceil() - 1.0).max(0.0),
            Mode => n - peak.min((0.5 * n).floor()),
            Entropy => {
                let log = |offset: f64| ln_binomial(peak + offset, n - peak - offset, rare);
                count_entropy(&log, [peak, n - peak], [root, skewness, kurtosis])
            }
        })
    }

    fn gradient<R: Real>(params @ [n, _]: [R; 2], k: R) -> (R, [R; 2]) {
        let [p, q, ..] = Self::terms(params);
        (0.0.into(), [0.0.into(), O::slope([k, n - k], [p, q])])
    }

    fn quantile_gradient([n, odds]: [f64; 2], k: f64) -> [f64; 2] {
        [0.0, -odds_slope::<O>([0.0, n - k], odds)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![[f64::NAN, O::parameter(sample.moments().0 / sample.fixed(0).unwrap_or(1.0))]]
    }

    fn divergence_across_forms(p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(match p.params[0] > q.params[0] && chance_of_success(p).ln_p > f64::NEG_INFINITY {
            true => Ok(f64::INFINITY),
            false => shared_count(p, q).map(|trials| times_log(trials, between_trials(p, q))),
        })
    }
}

/// A binomial draw, given [`rarer_chance`].
#[inline(never)]
pub(crate) fn signed_binomial<D: Draws>(
    draws: &mut D,
    n: D::Column,
    rarer: D::Column,
) -> D::Column {
    let p = lanes!(draws, |rarer| rarer.abs());
    let count = binomial(draws, n, p);
    lanes!(draws, |n, rarer, count| is_negative(rarer).pick(n - count, count))
}
