use crate::families::standard::{Scaled, Standard, Unit};
use crate::families::toolkit::*;

family! {
    /// The Laplace (double exponential) distribution.
    ///
    /// Density: `exp(-|x - loc|/scale) / (2 scale)`.
    ///
    /// The parameters are SciPy's, PyTorch's and ZhuSuan's.
    ///
    #[cfg_attr(doc, doc = plot!("laplace"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let noise = Laplace::new(0.0f64, 0.5)?;
    /// assert!((noise.log_prob_one(3.0)? + 6.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws invert the cdf.
    #[doc(alias("DoubleExponential"))]
    continuous Laplace "laplace" {
        /// From the location and the scale.
        new(loc: Finite as KinkedLocation, scale: Positive as Scale) = Scaled<Shape, 2>;
    }
}

struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = false;
    const SUMMARY: [f64; 7] = [0.0, 2.0, 0.0, 3.0, 0.0, 0.0, 1.0 + LN_2];

    #[inline(always)]
    fn log_prob<R: Real>(Unit { z, .. }: Unit<R>) -> R {
        -z.abs() - LN_2
    }

    #[inline(always)]
    fn slopes<R: Real>(z: R) -> (R, R) {
        (z.eq(0.0).pick(0.0, R::from(1.0).copysign(-z)), -z.abs() + 1.0)
    }

    #[inline(always)]
    fn tail<R: Real>(Unit { z, .. }: Unit<R>) -> Tail<R> {
        Tail::beyond(z, 0.5, -z.abs())
    }

    #[inline(always)]
    fn quantile<R: Real>(level: Level<R>) -> R {
        level.signed(level.ln_mass + LN_2)
    }
}
