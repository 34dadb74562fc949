use crate::families::standard::{Scaled, Standard, Unit, UnitMoments};
use crate::families::toolkit::*;
use crate::special::gaussian::{erf_tail, half_normal_quantile};

family! {
    /// The Lévy distribution: the time that a Brownian motion takes to reach a level.
    ///
    /// Density: `exp(-1/(2z)) / (scale √(2π z³))`, with `z = (x - loc)/scale ≥ 0`.
    ///
    /// The parameters are SciPy's.
    ///
    #[cfg_attr(doc, doc = plot!("levy"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert_eq!(Levy::new(0.0, 1.0)?.mean()?[[]], f64::INFINITY);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is `loc + scale/Z²` for a standard normal `Z`.
    pub continuous Levy "levy" {
        /// From the location and the scale.
        new(loc: Finite as Location, scale: Positive as Scale) = Scaled<Shape, 2>;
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
        median: 2.1981093383177326,
        mode: 1.0 / 3.0,
        entropy: 3.32448280139689,
    };
    const NOISE: Noise = Noise::Normal;

    fn log_prob<R: Real>(Unit { z, ln_z }: Unit<R>) -> R {
        z.eq(0.0).pick(f64::NEG_INFINITY, ln_z.mul_add(-1.5, -(z * 2.0).recip()) - HALF_LN_TAU)
    }

    fn log_prob_derivative<R: Real>(z: R) -> (R, R) {
        let pull = (z * 2.0).recip();
        ((pull - 1.5) / z, pull - 0.5)
    }

    fn tail<R: Real>(Unit { z, ln_z }: Unit<R>) -> Tail<R> {
        let far = Tail::upper(SQRT_2 / PI.sqrt(), ln_z * -0.5);
        erf_tail((z * 2.0).recip().sqrt()).flipped().unless(z.gt(1e290), far)
    }

    fn quantile<R: Real>(level: TailMass<R>) -> R {
        half_normal_quantile(level.flipped()).recip().square()
    }

    fn draw<R: Real>(z: R) -> R {
        z.square().recip()
    }

    fn first_guess(sample: &Sample) -> [f64; 2] {
        let (low, median) = (sample.ends().0, sample.median());
        [low - 0.1 * (median - low), 0.5 * (median - sample.fixed(0).unwrap_or(low))]
    }
}
