use crate::families::standard::{Scaled, Standard, Unit};
use crate::families::toolkit::*;

family! {
    /// The logistic distribution, whose cdf is the sigmoid.
    ///
    /// Density: `exp(-z) / (scale (1 + exp(-z))²)`, with `z = (x - loc)/scale`.
    ///
    /// The parameters are SciPy's; R says `location`.
    ///
    #[cfg_attr(doc, doc = plot!("logistic"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let log_odds = Logistic::new(0.0f64, 1.0)?.quantile_one(0.75)?;
    /// assert!((log_odds - 3f64.ln()).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws invert the cdf.
    #[doc(alias("dlogis"))]
    continuous Logistic "logistic" {
        /// From the location and the scale.
        new(loc: Finite as Location, scale: Positive as Scale) = Scaled<Shape, 2>;
    }
}

struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = false;
    const SUMMARY: [f64; 7] = [0.0, PI * PI / 3.0, 0.0, 1.2, 0.0, 0.0, 2.0];

    #[inline(always)]
    fn log_prob<R: Real>(Unit { z, .. }: Unit<R>) -> R {
        ln_logistic(z)
    }

    #[inline(always)]
    fn slopes<R: Real>(z: R) -> (R, R) {
        let slope = -tanh(z * 0.5);
        (slope, z.mul_add(slope, 1.0))
    }

    #[inline(always)]
    fn tail<R: Real>(Unit { z, .. }: Unit<R>) -> Tail<R> {
        Tail::of_logit(z)
    }

    #[inline(always)]
    fn quantile<R: Real>(level: Level<R>) -> R {
        level.logit()
    }
}
