use super::binomial::By as Trials;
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
    discrete Bernoulli "bernoulli" {
        /// From the probability of a 1.
        new(probs: Probability as Chance) = By<Probs>;
        /// From the log odds of a 1.
        from_logits(logits: Extended as LogOdds) = By<Logits>;
    }
}

impl crate::Draw<Bernoulli> for bool {}

struct By<O>(PhantomData<O>);

impl<O: Odds> Family<1, 2> for By<O> {
    const SUPPORT: Support = Support::BINARY;

    #[inline(always)]
    fn prepare<R: Real>([odds]: [R; 1]) -> [R; 2] {
        let chance = O::lanes(odds);
        [chance.ln_p, chance.ln_q]
    }

    #[inline(always)]
    fn log_prob<R: Real>(_: [R; 1], [ln_p, ln_q]: [R; 2], x: R) -> Sum<R> {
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
}

impl<O: Odds> Law<1, 2> for By<O> {
    const CLOSED: Closed = Closed::Both;

    #[inline(always)]
    fn tail<R: Real>([odds]: [R; 1], _: R) -> Tail<R> {
        let chance = O::lanes(odds);
        Tail::of(chance.flipped())
    }

    #[inline(always)]
    fn quantile<R: Real>([odds]: [R; 1], level: Level<R>) -> R {
        let Chance { p, q, .. } = O::lanes(odds);
        level.in_upper().pick(p + level.mass, level.mass - q).gt(0.0).pick(1.0, 0.0)
    }

    fn ends([odds]: [f64; 1]) -> (f64, f64) {
        Trials::<O>::ends([1.0, odds])
    }

    fn summary([odds]: [f64; 1], moment: Summary) -> Option<f64> {
        Trials::<O>::summary([1.0, odds], moment)
    }
}

impl<O: Odds> Smooth<1, 2> for By<O> {
    const SLOPES: bool = true;

    #[inline(always)]
    fn slopes<R: Real>([odds]: [R; 1]) -> [R; 1] {
        [rarer::<O, R>(odds)]
    }

    #[inline(always)]
    fn gradient<R: Real>(_: [R; 1], _: [R; 2], [rarer]: [R; 1], x: R) -> (R, [R; 1]) {
        let (small, large) = (rarer.abs(), -rarer.abs() + 1.0);
        (
            0.0.into(),
            [O::slope(
                [x, -x + 1.0],
                [is_negative(rarer).pick(large, small), is_negative(rarer).pick(small, large)],
            )],
        )
    }

    fn velocity([odds]: [f64; 1], k: f64) -> [f64; 1] {
        [Trials::<O>::velocity([1.0, odds], k)[1]]
    }
}
