use crate::families::standard::{Scaled, Standard, Unit, UnitMoments};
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
    pub continuous Laplace "laplace" {
        /// From the location and the scale.
        new(loc: Finite as KinkedLocation, scale: Positive as Scale) = Scaled<Shape, 2>;
    }
}

pub struct Shape;

impl Standard for Shape {
    const ONE_SIDED: bool = false;
    const MOMENTS: UnitMoments = UnitMoments {
        mean: 0.0,
        variance: 2.0,
        skewness: 0.0,
        kurtosis: 3.0,
        median: 0.0,
        mode: 0.0,
        entropy: 1.0 + LN_2,
    };

    #[inline(always)]
    fn log_prob<R: Real>(Unit { z, .. }: Unit<R>) -> R {
        -z.abs() - LN_2
    }

    fn log_prob_derivative<R: Real>(z: R) -> (R, R) {
        (z.eq(0.0).pick(0.0, R::from(1.0).copysign(-z)), -z.abs() + 1.0)
    }

    fn tail<R: Real>(Unit { z, .. }: Unit<R>) -> Tail<R> {
        Tail::beyond(z, 0.5, -z.abs())
    }

    fn quantile<R: Real>(level: TailMass<R>) -> R {
        level.signed(level.ln_mass + LN_2)
    }

    fn first_guess(sample: &Sample) -> [f64; 2] {
        let median = sample.median();
        [median, sample.mean_of(|x| (x - median).abs())]
    }

    fn divergence([from, own]: [f64; 2], [to, other]: [f64; 2]) -> Option<f64> {
        let (ln_scales, distance) = (ln_ratio(own, other), shift(to, from, own).abs());
        let by_shift = if distance < 1e18 {
            of::times_exp(exp_gap(-distance), ln_scales)
        } else {
            shift(from, to, other).abs()
        };
        Some(exp_gap(ln_scales) + by_shift)
    }
}
