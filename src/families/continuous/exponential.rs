use crate::families::toolkit::*;

family! {
    /// The exponential distribution: the wait for an event that comes at a constant `rate`.
    ///
    /// Density: `rate exp(-rate x)`, for `x ≥ 0`.
    ///
    /// SciPy's `scale` is `1/rate`; R and PyTorch take the rate.
    ///
    #[cfg_attr(doc, doc = plot!("exponential"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert_eq!(Exponential::new(1.0)?.log_prob_one(3.0)?, -3.0);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws invert the cdf.
    #[doc(alias("expon", "dexp", "Exp"))]
    pub continuous Exponential "exponential" {
        /// From the rate, the reciprocal of the mean.
        new(rate: Positive as Rate) = Formulas<true>;
        /// From the scale, which is the mean.
        from_scale(scale: Positive as Scale) = Formulas<false>;
    }
}

pub struct Formulas<const RATE: bool>;

impl<const RATE: bool> Formulas<RATE> {
    /// `x` in units of the scale.
    #[inline(always)]
    fn standard<R: Real>(unit: R, x: R) -> R {
        if RATE { unit * x } else { x / unit }
    }

    /// A number of scales.
    #[inline(always)]
    fn scaled<T: std::ops::Mul<Output = T> + std::ops::Div<Output = T>>(unit: T, y: T) -> T {
        if RATE { y / unit } else { y * unit }
    }

    fn ln_rate(unit: f64) -> f64 {
        if RATE { ln(unit) } else { -ln(unit) }
    }
}

impl<const RATE: bool> Family<1> for Formulas<RATE> {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    #[inline(always)]
    fn log_prob<R: Real>([unit]: [R; 1], x: R) -> Sum<R> {
        let ln_rate = if RATE { unit.ln() } else { -unit.ln() };
        Sum::of(ln_rate) - Self::standard(unit, x)
    }

    #[inline]
    fn sample<D: Draws>(draws: &mut D, [unit]: [D::Column; 1]) -> D::Column {
        let e = draws.noise(Noise::Exponential);
        lanes!(draws, |unit, e| Self::scaled(unit, e))
    }

    fn tail<R: Real>([unit]: [R; 1], x: R) -> Tail<R> {
        Tail::of_hazard(Self::standard(unit, x), R::from(f64::NAN))
    }

    /// Where the product underflows.
    fn exact_tail([unit]: [f64; 1], x: f64) -> Tail {
        Tail::lower(1.0, Self::ln_rate(unit) + ln(x))
    }

    fn quantile<R: Real>([unit]: [R; 1], level: TailMass<R>) -> R {
        Self::scaled(unit, level.hazard())
    }

    fn moment([unit]: [f64; 1], moment: Summary) -> Option<f64> {
        Some(match moment {
            Mean => Self::scaled(unit, 1.0),
            Variance | StdDev => dispersion(moment, Self::scaled(unit, 1.0), 1.0),
            Skewness => 2.0,
            Kurtosis => 6.0,
            Median => Self::scaled(unit, LN_2),
            Mode => 0.0,
            Entropy => 1.0 - Self::ln_rate(unit),
        })
    }

    fn gradient<R: Real>([unit]: [R; 1], x: R) -> (R, [R; 1]) {
        if RATE { (-unit, [unit.recip() - x]) } else { (-unit.recip(), [(x - unit) / unit / unit]) }
    }

    fn quantile_gradient([unit]: [f64; 1], x: f64) -> [f64; 1] {
        [if RATE { -x } else { x } / unit]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 1]> {
        vec![[if RATE { 1.0 / sample.moments().0 } else { sample.moments().0 }]]
    }

    fn divergence_across_forms(p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(Ok(exp_gap(p.ln_rates(q))))
    }
}
