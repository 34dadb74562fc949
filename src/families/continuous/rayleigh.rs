use crate::families::standard::{Scaled, Standard, Unit, UnitMoments};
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
    pub continuous Rayleigh "rayleigh" {
        /// From the scale.
        new(scale: Positive as Scale) = Scaled<Shape, 1>;
    }
}

pub struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = true;
    const MOMENTS: UnitMoments = UnitMoments {
        mean: 1.2533141373155003,
        variance: 2.0 - PI / 2.0,
        skewness: 0.6311106578189372,
        kurtosis: 0.24508930068763807,
        median: 1.1774100225154747,
        mode: 1.0,
        entropy: 1.0 + 0.5 * (EULER - LN_2),
    };
    const NOISE: Noise = Noise::Exponential;

    fn log_prob<R: Real>(Unit { z, ln_z }: Unit<R>) -> R {
        (z * -0.5).mul_add(z, ln_z)
    }

    fn log_prob_derivative<R: Real>(z: R) -> (R, R) {
        (z.recip() - z, z.mul_add(-z, 2.0))
    }

    fn tail<R: Real>(Unit { z, ln_z }: Unit<R>) -> Tail<R> {
        Tail::of_hazard(z * 0.5 * z, ln_z.mul_add(2.0, -LN_2))
    }

    fn quantile<R: Real>(level: TailMass<R>) -> R {
        (level.hazard() * 2.0).sqrt()
    }

    fn draw<R: Real>(e: R) -> R {
        (e * 2.0).sqrt()
    }

    fn first_guess(sample: &Sample) -> [f64; 2] {
        [0.0, length(&<[f64; 2]>::from(sample.moments())) / SQRT_2]
    }

    fn divergence([_, own]: [f64; 2], [_, other]: [f64; 2]) -> Option<f64> {
        Some(exp_gap(2.0 * ln_ratio(own, other)))
    }
}
