use crate::families::standard::{Scaled, Standard, Unit};
use crate::families::toolkit::*;

family! {
    /// The Rayleigh distribution: the length of a vector of two independent normals.
    ///
    /// Density: `z exp(-z²/2) / scale`, with `z = x/scale ≥ 0`.
    ///
    /// The scale is SciPy's.
    ///
    #[cfg_attr(doc, doc = plot!("rayleigh"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let miss = Rayleigh::new(1.0f64)?;
    /// assert!((miss.log_sf_one(4.0)? + 8.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the root of an exponential.
    continuous Rayleigh "rayleigh" {
        /// From the scale.
        new(scale: Positive as Scale) = Scaled<Shape, 1>;
    }
}

struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = true;
    const SUMMARY: [f64; 7] = [
        1.2533141373155003,
        2.0 - PI / 2.0,
        0.6311106578189372,
        0.24508930068763807,
        1.1774100225154747,
        1.0,
        1.0 + 0.5 * (EULER - LN_2),
    ];
    const NOISE: Noise = Noise::Exponential;

    #[inline(always)]
    fn log_prob<R: Real>(Unit { z, ln_z }: Unit<R>) -> R {
        (z * -0.5).mul_add(z, ln_z)
    }

    #[inline(always)]
    fn slopes<R: Real>(z: R) -> (R, R) {
        (z.recip() - z, z.mul_add(-z, 2.0))
    }

    #[inline(always)]
    fn tail<R: Real>(Unit { z, ln_z }: Unit<R>) -> Tail<R> {
        Tail::of_hazard(z * 0.5 * z, ln_z.mul_add(2.0, -LN_2))
    }

    #[inline(always)]
    fn quantile<R: Real>(level: Level<R>) -> R {
        (level.hazard() * 2.0).sqrt()
    }

    #[inline(always)]
    fn draw<R: Real>(e: R) -> R {
        (e * 2.0).sqrt()
    }
}
