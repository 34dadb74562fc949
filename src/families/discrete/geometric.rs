use super::negative_binomial::failures_summary;
use crate::families::toolkit::*;

family! {
    /// The geometric distribution: the failures before the first success, counted from 0.
    ///
    /// Mass: `probs (1 - probs)^k`.
    ///
    /// R and PyTorch count the same way; SciPy's `geom` is 1 greater.
    ///
    #[cfg_attr(doc, doc = plot!("geometric"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let failures = Geometric::new(0.5f64)?;
    /// assert!((failures.prob_one(2)? - 0.125).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with a short tail is drawn from a table; others as the floor of an
    /// exponential draw.
    #[doc(alias("geom", "dgeom"))]
    pub discrete Geometric "geometric" {
        /// From the probability of success, above 0.
        new(probs: PositiveProbability as Chance) = Formulas<Probs>;
        /// From the log odds of success.
        from_logits(logits: PositiveOdds as LogOdds) = Formulas<Logits>;
    }
}

pub struct Formulas<O>(PhantomData<O>);

impl<O: Odds> Formulas<O> {
    /// What the log density and its gradient need of the parameters.
    #[inline(always)]
    fn terms<R: Real>([odds]: [R; 1]) -> [R; 4] {
        let Chance { p, q, ln_p, ln_q, .. } = O::lanes(odds);
        [ln_p, ln_q, p, q]
    }
}

impl<O: Odds> Family<1> for Formulas<O> {
    const SUPPORT: Support = Support::COUNTS;

    fn ends([odds]: [f64; 1]) -> (f64, f64) {
        (0.0, if O::chance(odds).ln_q == f64::NEG_INFINITY { 0.0 } else { f64::INFINITY })
    }

    #[inline(always)]
    fn log_prob<R: Real>(params: [R; 1], k: R) -> Sum<R> {
        let [ln_p, ln_q, ..] = Self::terms(params);
        Sum::exact(ln_p + k.times_log(ln_q))
    }

    fn exact_log_prob([odds]: [f64; 1], k: f64) -> Option<f64> {
        let Chance { ln_p, ln_q, .. } = O::chance(odds);
        Some(ln_p + times_log(k, ln_q))
    }

    fn mass_ratio([odds]: [f64; 1], _: f64) -> Option<f64> {
        Some(O::chance(odds).q)
    }

    fn sample<D: Draws>(draws: &mut D, [odds]: [D::Column; 1]) -> D::Column {
        let (rate, e) =
            (lanes!(draws, |odds| O::lanes(odds).ln_q.abs()), draws.noise(Noise::Exponential));
        lanes!(draws, |rate, e| (e / rate).floor())
    }

    fn samples_in_f64([odds]: [Extent; 1]) -> bool {
        O::chance(odds.low).p < 1.0 / 256.0
    }

    fn likely_counts([odds]: [f64; 1]) -> Option<(f64, f64)> {
        Some((0.0, (45.0 / O::chance(odds).ln_q.abs()).ceil()))
    }

    fn tail<R: Real>([odds]: [R; 1], k: R) -> Tail<R> {
        let Chance { p, q, ln_p, ln_q, .. } = O::lanes(odds);
        let hazard = p.lt(1e-290).pick(times_exp(k + 1.0, ln_p), -(k + 1.0) * ln_q);
        // At 0 the tails are the given chances, to the bit.
        Tail::of_hazard(hazard, k.ln_1p() + ln_p)
            .settled()
            .unless(k.eq(0.0), Tail::of(Chance::new([p, q], [ln_p, ln_q])))
    }

    fn quantile<R: Real>([odds]: [R; 1], level: TailMass<R>) -> R {
        (level.hazard() / O::lanes(odds).ln_q.abs()).floor()
    }

    fn moment([odds]: [f64; 1], moment: Summary) -> Option<f64> {
        let x @ Chance { p, q, ln_p, ln_q, .. } = O::chance(odds);
        match moment {
            Entropy => Some(if p < 1e-20 { 1.0 } else { times_log(q, -ln_q) / p } - ln_p),
            _ => failures_summary(1.0, x, moment),
        }
    }

    fn gradient<R: Real>(params: [R; 1], k: R) -> (R, [R; 1]) {
        let [.., p, q] = Self::terms(params);
        (0.0.into(), [O::slope([1.0.into(), k], [p, q])])
    }

    fn quantile_gradient([odds]: [f64; 1], k: f64) -> [f64; 1] {
        [-odds_slope::<O>([k + 1.0, 0.0], odds)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 1]> {
        vec![[O::parameter(1.0 / (1.0 + sample.moments().0))]]
    }

    fn divergence_across_forms(p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(Ok(between_waits(p, q)))
    }
}
