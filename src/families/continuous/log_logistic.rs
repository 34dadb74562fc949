use crate::families::toolkit::*;
use crate::special::growth::Growth;
use crate::special::polygamma::polygamma;

family! {
    /// The exponential of a logistic variable.
    ///
    /// Cdf: `1 / (1 + (x/scale)^-concentration)`, for `x ≥ 0`.
    ///
    /// Density: `concentration u/(x (1 + u)²)`, with `u = (x/scale)^concentration`.
    ///
    /// The concentration is the `c` of SciPy's `fisk`.
    ///
    #[cfg_attr(doc, doc = plot!("log_logistic"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let lifetime = LogLogistic::new(2.0f64, 1.0)?;
    /// assert!((lifetime.cdf_one(3.0)? - 0.9).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws invert the cdf.
    #[doc(alias("fisk"))]
    pub continuous LogLogistic "log_logistic" {
        /// From the concentration and the scale.
        new(concentration: Positive, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>([k, scale]: [R; 2], x: R) -> Sum<R> {
        let constant = ln_quotient(k, scale);
        let log = ln_quotient(x, scale);
        let power = log.lt(0.0).pick(k - 1.0, -k - 1.0);
        Sum::of(power.times_log(log)) + constant - softplus(-k * log.abs()) * 2.0
    }

    fn sample<D: Draws>(draws: &mut D, [k, scale]: [D::Column; 2]) -> D::Column {
        let u = draws.noise(Noise::Uniform);
        lanes!(draws, |k, scale, u| Self::quantile([k, scale], TailMass::of_uniform(u)))
    }

    fn tail<R: Real>([k, scale]: [R; 2], x: R) -> Tail<R> {
        Tail::of_logit(k * ln_quotient(x, scale))
    }

    fn quantile<R: Real>([k, scale]: [R; 2], level: TailMass<R>) -> R {
        times_exp(scale, level.logit() / k)
    }

    fn guess([_, scale]: [f64; 2], _: TailMass) -> Option<f64> {
        Some(scale)
    }

    fn link([k, scale]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::LOG, Latent::Logistic, scale.ln(), k.recip())
    }

    fn moment([k, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        // Of the ratio of two exponentials.
        let mirror = |order: u32| if order.is_multiple_of(2) { 1.0 } else { -1.0 };
        let derivative = &|order: u32, t: f64| {
            polygamma(order - 1, 1.0 + t) + mirror(order) * polygamma(order - 1, 1.0 - t)
        };
        let cumulant = &|t: f64| ln_gamma_1p(t) + ln_gamma_1p(-t);
        Some(match moment {
            Median => scale,
            Mode if k <= 1.0 => 0.0,
            Mode => of::times_exp(scale, ln_ratio(k - 1.0, k + 1.0) / k),
            Entropy => ln_ratio(scale, k) + 2.0,
            _ => power_moment(
                moment,
                scale,
                &Growth { step: 1.0 / k, room: 1.0, cumulant, derivative, two_sided: true },
            ),
        })
    }

    fn gradient<R: Real>([k, scale]: [R; 2], x: R) -> (R, [R; 2]) {
        let log = ln_quotient(x, scale);
        let (lean, cdf) = (tanh(k * log * 0.5), sigmoid(k * log));
        ((k * -2.0).mul_add(cdf, k - 1.0) / x, [(-log).mul_add(lean, k.recip()), k * lean / scale])
    }

    fn quantile_gradient(params: [f64; 2], x: f64) -> [f64; 2] {
        power_velocity(params, x)
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![[1.8 / sample.moments_of(ln).1, sample.median()]]
    }
}
