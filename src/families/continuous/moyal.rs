use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::special::gaussian::{erf_tail, half_normal_quantile};

family! {
    /// Moyal's approximation to the energy that a fast particle loses in a thin layer. With `z = (x - loc)/scale`,
    /// `exp(-z)` is a squared normal.
    ///
    /// Density: `exp(-(z + exp(-z))/2) / (scale √(2π))`.
    ///
    /// The parameters are those of SciPy's `moyal`, and PyMC's `mu` and `sigma`.
    ///
    #[cfg_attr(doc, doc = plot!("moyal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// // Above the mode lies the mass that a normal has within one deviation.
    /// assert!((Moyal::new(5.0f64, 2.0)?.sf_one(5.0)? - 0.6827).abs() < 1e-4);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the log of a gamma draw of concentration 1/2, which is made in logs.
    pub continuous Moyal "moyal" {
        /// From the mode and the scale.
        new(loc: Finite as Location, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

/// The mean at location 0 and scale 1.
const MEAN: f64 = EULER + LN_2;
/// Apéry's constant, zeta(3).
const APERY: f64 = 1.202_056_903_159_594_2;

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::REAL;

    fn log_prob<R: Real>([loc, scale]: [R; 2], x: R) -> Sum<R> {
        let z = standardize(x, loc, scale);
        let fall = times_exp(0.5.into(), -z);
        (Sum::of(z * -0.5) - fall - (scale.ln() + HALF_LN_TAU)).widened(fall * z)
    }

    fn exact_log_prob([loc, scale]: [f64; 2], x: f64) -> Option<f64> {
        (standardize_one(x, loc, scale) < -711.0).then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale]: [D::Column; 2]) -> D::Column {
        let half = lanes!(draws, |scale| scale * 0.0 + 0.5);
        let ln_g = with_gamma(draws, half, |draws, g| lanes!(draws, |g| g.ln()), |_, ln_g| ln_g);
        lanes!(draws, |loc, scale, ln_g| scale.mul_add(-ln_g - LN_2, loc))
    }

    fn tail<R: Real>([loc, scale]: [R; 2], x: R) -> Tail<R> {
        let z = standardize(x, loc, scale);
        let own = erf_tail(times_exp(FRAC_1_SQRT_2.into(), z * -0.5)).flipped();
        own.unless(z.gt(100.0), Tail::upper((2.0 / PI).sqrt(), z * -0.5))
    }

    fn quantile<R: Real>([loc, scale]: [R; 2], level: TailMass<R>) -> R {
        scale.mul_add(half_normal_quantile(level.flipped()).ln() * -2.0, loc)
    }

    fn guess([loc, scale]: [f64; 2], level: TailMass) -> Option<f64> {
        let z = if level.is_upper() { -2.0 * level.ln_mass } else { -ln(-2.0 * level.ln_mass) };
        Some(scale.fma(z, loc))
    }

    fn moment([loc, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        Some(match moment {
            Mean => scale.fma(MEAN, loc),
            Variance | StdDev => dispersion(moment, scale, 0.5 * PI * PI),
            Skewness => 28.0 * SQRT_2 * APERY / (PI * PI * PI),
            Kurtosis => 4.0,
            Median => return None,
            Mode => loc,
            Entropy => ln(scale) + NORMAL_ENTROPY + 0.5 * MEAN,
        })
    }

    fn gradient<R: Real>([loc, scale]: [R; 2], x: R) -> (R, [R; 2]) {
        let z = standardize(x, loc, scale);
        let slope = (-z).exp_m1() * 0.5;
        let [by_value, stretch] = per(scale, [slope, z.mul_add(slope, 1.0)]);
        (by_value, [-by_value, -stretch])
    }

    fn quantile_gradient([loc, scale]: [f64; 2], x: f64) -> [f64; 2] {
        [1.0, standardize_one(x, loc, scale)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments();
        let scale = deviation * SQRT_2 / PI;
        vec![[mean - MEAN * scale, scale]]
    }
}
