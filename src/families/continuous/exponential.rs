use crate::families::toolkit::*;

family! {
    /// The exponential distribution: the wait for an event that comes at a constant `rate`.
    ///
    /// Density: `rate exp(-rate x)`, for `x ≥ 0`.
    ///
    /// SciPy's `scale` is `1/rate`; R and PyTorch take the rate. Draws invert the cdf.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert_eq!(Exponential::new(1.0)?.log_prob_one(3.0)?, -3.0);
    /// # Ok::<(), variate::Error>(())
    /// ```
    #[doc(alias("expon", "dexp", "Exp"))]
    continuous Exponential "exponential" {
        /// From the rate, the reciprocal of the mean.
        new(rate: Positive) = Formulas;
    }
}

struct Formulas;

impl Family<1, 1> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    #[inline(always)]
    fn prepare<R: Real>([rate]: [R; 1]) -> [R; 1] {
        [rate.ln()]
    }

    #[inline(always)]
    fn log_prob<R: Real>([rate]: [R; 1], [ln_rate]: [R; 1], x: R) -> Sum<R> {
        Sum::of(ln_rate) - rate * x
    }

    fn sample<D: Draws>(draws: &mut D, [rate]: [D::Column; 1]) -> D::Column {
        let u = draws.noise(Noise::Uniform);
        lanes!(draws, |rate, u| Signed(u).exponential() / rate)
    }
}
