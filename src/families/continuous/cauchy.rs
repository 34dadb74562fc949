use crate::families::standard::{Scaled, Standard, Unit, UnitMoments};
use crate::families::toolkit::*;

family! {
    /// The Cauchy (Lorentz) distribution, whose tails are so heavy that it has no mean.
    ///
    /// Density: `1 / (π scale (1 + z²))`, with `z = (x - loc)/scale`.
    ///
    /// The parameters are SciPy's and PyTorch's; R says `location`.
    ///
    #[cfg_attr(doc, doc = plot!("cauchy"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let d = Cauchy::new(1.0f64, 2.0)?;
    /// assert!((d.quantile_one(0.75)? - 3.0).abs() < 1e-12);
    /// assert!(d.mean()?[[]].is_nan());
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws invert the cdf.
    #[doc(alias("Lorentz", "dcauchy"))]
    pub continuous Cauchy "cauchy" {
        /// From the location and the scale.
        new(loc: Finite as Location, scale: Positive as Scale) = Scaled<Shape, 2>;
    }
}

pub struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = false;
    const MOMENTS: UnitMoments = UnitMoments {
        mean: f64::NAN,
        variance: f64::NAN,
        skewness: f64::NAN,
        kurtosis: f64::NAN,
        median: 0.0,
        mode: 0.0,
        entropy: 2.5310242469692907,
    };

    #[inline(always)]
    fn log_prob<R: Real>(at: Unit<R>) -> R {
        -at.ln_1p_square(1.0.into()) - 1.1447298858494002
    }

    #[inline(always)]
    fn log_prob_derivative<R: Real>(z: R) -> (R, R) {
        (-(z + z.recip()).recip() * 2.0, z.mul_add(z, 1.0).recip().mul_add(2.0, -1.0))
    }

    fn tail<R: Real>(Unit { z, ln_z }: Unit<R>) -> Tail<R> {
        let far = z.abs().gt(1e290);
        Tail::beyond(z, far.pick(1.0, z.abs().recip().atan()) / PI, far.pick(-ln_z, 0.0))
    }

    #[inline(always)]
    fn quantile<R: Real>(level: TailMass<R>) -> R {
        let (sin, cos) = level.mass.abs().sin_cos_pi();
        level.signed(cos / sin)
    }

    fn first_guess(sample: &Sample) -> [f64; 2] {
        [sample.median(), sample.half_range()]
    }

    fn divergence([from, own]: [f64; 2], [to, other]: [f64; 2]) -> Option<f64> {
        let (shift, ln_scales) = (shift(from, to, other), ln_ratio(own, other));
        // The sinh of half the log, and the shift in the mean scale, halved.
        let sides =
            [0.5 * exp_m1(-ln_scales.abs()), 0.5 * of::times_exp(shift, -ln_scales.max(0.0))];
        Some(of::softplus(2.0 * ln(length(&sides)) + ln_scales.abs()))
    }
}
