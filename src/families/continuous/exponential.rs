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
        new(rate: Positive as Rate) = Formulas;
    }
}

pub struct Formulas;

impl Family<1> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    #[inline(always)]
    fn log_prob<R: Real>([rate]: [R; 1], x: R) -> Sum<R> {
        let ln_rate = rate.ln();
        Sum::of(ln_rate) - rate * x
    }

    #[inline]
    fn sample<D: Draws>(draws: &mut D, [rate]: [D::Column; 1]) -> D::Column {
        let e = draws.noise(Noise::Exponential);
        lanes!(draws, |rate, e| e / rate)
    }

    fn tail<R: Real>([rate]: [R; 1], x: R) -> Tail<R> {
        Tail::of_hazard(rate * x, R::from(f64::NAN))
    }

    /// Where the product underflows.
    fn exact_tail([rate]: [f64; 1], x: f64) -> Tail {
        Tail::lower(1.0, ln(rate) + ln(x))
    }

    fn quantile<R: Real>([rate]: [R; 1], level: TailMass<R>) -> R {
        level.hazard() / rate
    }

    fn moment([rate]: [f64; 1], moment: Summary) -> Option<f64> {
        Some(match moment {
            Mean => 1.0 / rate,
            Variance | StdDev => dispersion(moment, 1.0 / rate, 1.0),
            Skewness => 2.0,
            Kurtosis => 6.0,
            Median => LN_2 / rate,
            Mode => 0.0,
            Entropy => 1.0 - ln(rate),
        })
    }

    fn gradient<R: Real>([rate]: [R; 1], x: R) -> (R, [R; 1]) {
        (-rate, [rate.recip() - x])
    }

    fn quantile_gradient([rate]: [f64; 1], x: f64) -> [f64; 1] {
        [-x / rate]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 1]> {
        vec![[1.0 / sample.moments().0]]
    }

    fn divergence([own]: [f64; 1], [other]: [f64; 1]) -> Option<f64> {
        Some(exp_gap(ln_ratio(other, own)))
    }
}
