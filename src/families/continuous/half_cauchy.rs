use crate::families::standard::{Scaled, Standard, Unit};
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
    continuous HalfCauchy "half_cauchy" {
        /// From the scale.
        new(scale: Positive as Scale) = Scaled<Shape, 1>;
    }
}

struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = true;
    const SUMMARY: [f64; 7] =
        [f64::INFINITY, f64::INFINITY, f64::NAN, f64::NAN, 1.0, 0.0, 1.8378770664093456];

    #[inline(always)]
    fn log_prob<R: Real>(at: Unit<R>) -> R {
        -at.ln_1p_square(1.0.into()) - 0.4515827052894549
    }

    #[inline(always)]
    fn slopes<R: Real>(z: R) -> (R, R) {
        super::cauchy::Shape::slopes(z)
    }

    #[inline(always)]
    fn tail<R: Real>(Unit { z, ln_z }: Unit<R>) -> Tail<R> {
        let small = z.min(z.recip());
        let far = small.lt(1e-290);
        Tail::beyond(z - 1.0, far.pick(1.0, small.atan()) / (0.5 * PI), far.pick(-ln_z.abs(), 0.0))
    }

    #[inline(always)]
    fn quantile<R: Real>(level: Level<R>) -> R {
        let (sin, cos) = (level.mass.abs() * 0.5).sin_cos_pi();
        level.in_upper().pick(cos, sin) / level.in_upper().pick(sin, cos)
    }
}
