use crate::families::standard::{Scaled, Standard, Unit};
use crate::families::toolkit::*;

family! {
    /// The Gumbel distribution of maxima.
    ///
    /// Cdf: `exp(-exp(-z))`, with `z = (x - loc)/scale`.
    ///
    /// Density: `exp(-z - exp(-z))/scale`.
    ///
    /// It is SciPy's `gumbel_r` and PyTorch's `Gumbel`.
    ///
    #[cfg_attr(doc, doc = plot!("gumbel"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let maxima = Gumbel::new(5.0f64, 2.0)?;
    /// assert!((maxima.log_cdf_one(5.0)? + 1.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is minus the log of an exponential.
    #[doc(alias("gumbel_r"))]
    continuous Gumbel "gumbel" {
        /// From the location and the scale.
        new(loc: Finite as Location, scale: Positive as Scale) = Scaled<Shape, 2>;
    }
}

struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = false;
    const SUMMARY: [f64; 7] =
        [EULER, PI * PI / 6.0, 1.1395470994046486, 2.4, 0.36651292058166435, 0.0, 1.0 + EULER];
    const NOISE: Noise = Noise::Exponential;

    #[inline(always)]
    fn log_prob<R: Real>(Unit { z, .. }: Unit<R>) -> R {
        // Far out in f32, the rounding of `z` is magnified past the bound.
        let z = if R::SINGLE { z.gt(-30.0).pick(z, f64::NAN) } else { z.max(-1e300) };
        -z - (-z).exp()
    }

    #[inline(always)]
    fn slopes<R: Real>(z: R) -> (R, R) {
        let slope = (-z).exp_m1();
        (slope, z.mul_add(slope, 1.0))
    }

    #[inline(always)]
    fn tail<R: Real>(Unit { z, .. }: Unit<R>) -> Tail<R> {
        Tail::of_hazard((-z).exp(), -z).flipped()
    }

    #[inline(always)]
    fn quantile<R: Real>(level: Level<R>) -> R {
        -level.flipped().hazard().ln()
    }

    #[inline(always)]
    fn draw<R: Real>(e: R) -> R {
        -e.ln_normal()
    }
}
