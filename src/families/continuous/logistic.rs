use crate::families::standard::{Scaled, Standard, Unit, UnitMoments};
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
    pub continuous Logistic "logistic" {
        /// From the location and the scale.
        new(loc: Finite as Location, scale: Positive as Scale) = Scaled<Shape, 2>;
    }
}

pub struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = false;
    const MOMENTS: UnitMoments = UnitMoments {
        mean: 0.0,
        variance: PI * PI / 3.0,
        skewness: 0.0,
        kurtosis: 1.2,
        median: 0.0,
        mode: 0.0,
        entropy: 2.0,
    };

    fn log_prob<R: Real>(Unit { z, .. }: Unit<R>) -> R {
        ln_logistic(z)
    }

    fn log_prob_derivative<R: Real>(z: R) -> (R, R) {
        let slope = -tanh(z * 0.5);
        (slope, z.mul_add(slope, 1.0))
    }

    fn tail<R: Real>(Unit { z, .. }: Unit<R>) -> Tail<R> {
        Tail::of_logit(z)
    }

    fn quantile<R: Real>(level: TailMass<R>) -> R {
        level.logit()
    }

    fn first_guess(sample: &Sample) -> [f64; 2] {
        [sample.median(), sample.half_range()]
    }
}
