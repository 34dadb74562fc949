use crate::families::standard::{Scaled, Standard, Unit, UnitMoments};
use crate::families::toolkit::*;

family! {
    /// The size of a Cauchy variable centred on 0: a common prior for a scale.
    ///
    /// Density: `2 / (π scale (1 + (x/scale)²))`, for `x ≥ 0`.
    ///
    /// The scale is SciPy's and PyTorch's.
    ///
    #[cfg_attr(doc, doc = plot!("half_cauchy"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let prior = HalfCauchy::new(5.0f64)?;
    /// assert!((prior.median()?[[]] - 5.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws invert the cdf.
    #[doc(alias("halfcauchy"))]
    pub continuous HalfCauchy "half_cauchy" {
        /// From the scale.
        new(scale: Positive as Scale) = Scaled<Shape, 1>;
    }
}

pub struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = true;
    const MOMENTS: UnitMoments = UnitMoments {
        mean: f64::INFINITY,
        variance: f64::INFINITY,
        skewness: f64::NAN,
        kurtosis: f64::NAN,
        median: 1.0,
        mode: 0.0,
        entropy: 1.8378770664093456,
    };

    #[inline(always)]
    fn log_prob<R: Real>(at: Unit<R>) -> R {
        -at.ln_1p_square(1.0.into()) - 0.4515827052894549
    }

    #[inline(always)]
    fn log_prob_derivative<R: Real>(z: R) -> (R, R) {
        super::cauchy::Shape::log_prob_derivative(z)
    }

    fn tail<R: Real>(Unit { z, ln_z }: Unit<R>) -> Tail<R> {
        let small = z.min(z.recip());
        let far = small.lt(1e-290);
        Tail::beyond(z - 1.0, far.pick(1.0, small.atan()) / (0.5 * PI), far.pick(-ln_z.abs(), 0.0))
    }

    fn quantile<R: Real>(level: TailMass<R>) -> R {
        let (sin, cos) = (level.mass.abs() * 0.5).sin_cos_pi();
        level.in_upper().pick(cos, sin) / level.in_upper().pick(sin, cos)
    }

    fn first_guess(sample: &Sample) -> [f64; 2] {
        [0.0, sample.median()]
    }

    fn divergence(p: [f64; 2], q: [f64; 2]) -> Option<f64> {
        super::cauchy::Shape::divergence(p, q)
    }
}
