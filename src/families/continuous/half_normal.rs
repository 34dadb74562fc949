use crate::families::standard::{Scaled, Standard, Unit, UnitMoments};
use crate::families::toolkit::*;
use crate::special::gaussian::{erf_tail, half_normal_quantile};

family! {
    /// The size of a normal variable centred on 0.
    ///
    /// Density: `√(2/π) exp(-(x/scale)²/2) / scale`, for `x ≥ 0`.
    ///
    /// The scale is SciPy's and PyTorch's: that of the normal underneath.
    ///
    #[cfg_attr(doc, doc = plot!("half_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let prior = HalfNormal::new(1.0f64)?;
    /// assert!((prior.cdf_one(1.96)? - 0.95).abs() < 1e-5);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the size of a normal draw.
    #[doc(alias("halfnorm"))]
    pub continuous HalfNormal "half_normal" {
        /// From the scale.
        new(scale: Positive as Scale) = Scaled<Shape, 1>;
    }
}

pub struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = true;
    const MOMENTS: UnitMoments = UnitMoments {
        mean: 0.7978845608028654,
        variance: 1.0 - 2.0 / PI,
        skewness: 0.995271746431156,
        kurtosis: 0.8691773036059741,
        median: 0.6744897501960817,
        mode: 0.0,
        entropy: NORMAL_ENTROPY - LN_2,
    };
    const NOISE: Noise = Noise::Normal;

    fn log_prob<R: Real>(Unit { z, .. }: Unit<R>) -> R {
        (z * -0.5).mul_add(z, LN_2 - HALF_LN_TAU)
    }

    fn log_prob_derivative<R: Real>(z: R) -> (R, R) {
        (-z, z.mul_add(-z, 1.0))
    }

    fn tail<R: Real>(Unit { z, ln_z }: Unit<R>) -> Tail<R> {
        erf_tail(z * FRAC_1_SQRT_2).unless(z.lt(1e-290), Tail::lower(SQRT_2 / PI.sqrt(), ln_z))
    }

    fn quantile<R: Real>(level: TailMass<R>) -> R {
        half_normal_quantile(level)
    }

    fn draw<R: Real>(z: R) -> R {
        z.abs()
    }

    fn first_guess(sample: &Sample) -> [f64; 2] {
        [0.0, length(&<[f64; 2]>::from(sample.moments()))]
    }

    fn divergence([_, own]: [f64; 2], [_, other]: [f64; 2]) -> Option<f64> {
        Some(between_normals(0.0, ln_ratio(own, other)))
    }
}
