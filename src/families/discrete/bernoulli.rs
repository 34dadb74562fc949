use super::binomial::Formulas as Trials;
use crate::families::toolkit::*;

family! {
    /// The Bernoulli distribution: 1 with probability `probs`, else 0.
    ///
    /// Mass: `probs^k (1 - probs)^(1-k)`, for `k` of 0 or 1.
    ///
    /// `probs` is SciPy's `p`; PyTorch has both forms, ZhuSuan the logits. Logits are never turned
    /// into probabilities for scoring, so a logit of -800 keeps its meaning.
    ///
    #[cfg_attr(doc, doc = plot!("bernoulli"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let mask = Bernoulli::new([0.0, 1.0])?.with_dtype::<bool>().sample(&mut Stream::new(1), ())?;
    /// assert_eq!(mask.as_slice(), Some(&[false, true][..]));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw compares a uniform with the chance of the rarer outcome, so 1e-10 can happen in f32.
    pub discrete Bernoulli "bernoulli" {
        /// From the probability of a 1.
        new(probs: Probability as Chance) = Formulas<Probs>;
        /// From the log odds of a 1.
        from_logits(logits: Extended as LogOdds) = Formulas<Logits>;
    }
}

impl crate::Draw<Bernoulli> for bool {}

pub struct Formulas<O>(PhantomData<O>);

impl<O: Odds> Family<1> for Formulas<O> {
    const SUPPORT: Support = Support::BINARY;

    fn ends([odds]: [f64; 1]) -> (f64, f64) {
        Trials::<O>::ends([1.0, odds])
    }

    #[inline(always)]
    fn log_prob<R: Real>([odds]: [R; 1], x: R) -> Sum<R> {
        let chance = O::lanes(odds);
        let ln_p = chance.ln_p;
        let ln_q = chance.ln_q;
        Sum::exact(x.eq(1.0).pick(ln_p, ln_q + x))
    }

    fn sample<D: Draws>(draws: &mut D, [odds]: [D::Column; 1]) -> D::Column {
        let rarer = rarer_chance::<O, D>(draws, odds);
        let u = draws.noise(Noise::Coarse);
        lanes!(draws, |rarer, u| {
            let happened = (u.gt(0.0) & u.le(rarer.abs())).pick(1.0, 0.0);
            is_negative(rarer).pick(-happened + 1.0, happened)
        })
    }

    fn samples_in_f64(_: [Extent; 1]) -> bool {
        false
    }

    fn tail<R: Real>([odds]: [R; 1], _: R) -> Tail<R> {
        let chance = O::lanes(odds);
        Tail::of(chance.flipped())
    }

    fn quantile<R: Real>([odds]: [R; 1], level: TailMass<R>) -> R {
        let Chance { p, q, .. } = O::lanes(odds);
        level.in_upper().pick(p + level.mass, level.mass - q).gt(0.0).pick(1.0, 0.0)
    }

    fn moment([odds]: [f64; 1], moment: Summary) -> Option<f64> {
        Trials::<O>::moment([1.0, odds], moment)
    }

    fn gradient<R: Real>([odds]: [R; 1], x: R) -> (R, [R; 1]) {
        let [rarer] = [rarer::<O, R>(odds)];
        let (small, large) = (rarer.abs(), -rarer.abs() + 1.0);
        (
            0.0.into(),
            [O::slope(
                [x, -x + 1.0],
                [is_negative(rarer).pick(large, small), is_negative(rarer).pick(small, large)],
            )],
        )
    }

    fn quantile_gradient([odds]: [f64; 1], k: f64) -> [f64; 1] {
        [Trials::<O>::quantile_gradient([1.0, odds], k)[1]]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 1]> {
        vec![[O::parameter(sample.moments().0)]]
    }

    fn divergence_across_forms(p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(Ok(between_trials(p, q)))
    }
}
