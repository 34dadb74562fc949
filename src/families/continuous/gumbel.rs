use crate::families::standard::{Scaled, Standard, Unit, UnitMoments};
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
    pub continuous Gumbel "gumbel" {
        /// From the location and the scale.
        new(loc: Finite as Location, scale: Positive as Scale) = Scaled<Shape, 2>;
    }
}

pub struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = false;
    const MOMENTS: UnitMoments = UnitMoments {
        mean: EULER,
        variance: PI * PI / 6.0,
        skewness: 1.1395470994046486,
        kurtosis: 2.4,
        median: 0.36651292058166435,
        mode: 0.0,
        entropy: 1.0 + EULER,
    };
    const NOISE: Noise = Noise::Exponential;

    #[inline(always)]
    fn log_prob<R: Real>(Unit { z, .. }: Unit<R>) -> R {
        // Far out in f32, the rounding of `z` is magnified past the bound.
        let z = if R::IS_F32 { z.gt(-30.0).pick(z, f64::NAN) } else { z.max(-1e300) };
        -z - (-z).exp()
    }

    fn log_prob_derivative<R: Real>(z: R) -> (R, R) {
        let slope = (-z).exp_m1();
        (slope, z.mul_add(slope, 1.0))
    }

    fn tail<R: Real>(Unit { z, .. }: Unit<R>) -> Tail<R> {
        Tail::of_hazard((-z).exp(), -z).flipped()
    }

    fn quantile<R: Real>(level: TailMass<R>) -> R {
        -level.flipped().hazard().ln()
    }

    fn draw<R: Real>(e: R) -> R {
        -e.ln_normal()
    }

    fn first_guess(sample: &Sample) -> [f64; 2] {
        let ((mean, deviation), unit) = (sample.moments(), 6f64.sqrt() / PI);
        [mean - EULER * unit * deviation, unit * deviation]
    }

    fn divergence([from, own]: [f64; 2], [to, other]: [f64; 2]) -> Option<f64> {
        Some(between_gumbels(shift(from, to, other), Pair::new(other, own)))
    }
}
