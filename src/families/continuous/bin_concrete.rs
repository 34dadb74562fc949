use crate::families::squashed::Squashed;
use crate::families::toolkit::*;
use crate::special::solve::solve;

family! {
    /// The binary Concrete (relaxed Bernoulli) distribution (Maddison, Mnih and Teh, 2017):
    /// `sigmoid((logits + L)/temperature)` for a standard logistic `L`.
    ///
    /// Cdf: `sigmoid(temperature logit(x) - logits)`. Infinite logits put all the mass at an end.
    ///
    /// Density: `t s (1 - s)/(x (1 - x))`, with `t = temperature` and `s` the cdf.
    ///
    /// It is ZhuSuan's `BinConcrete` and PyTorch's `RelaxedBernoulli`.
    ///
    #[cfg_attr(doc, doc = plot!("bin_concrete"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let gate = BinConcrete::new(0.5f64, 0.0)?;
    /// assert!((gate.cdf_one(0.9)? - 0.75).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the sigmoid above. Moments and entropy come from quadrature.
    #[doc(alias("RelaxedBernoulli", "BinGumbelSoftmax"))]
    pub continuous BinConcrete "bin_concrete" {
        /// From the temperature and the log odds.
        new(temperature: Positive, logits: Extended as LogOdds) = Formulas;
    }
}

pub struct Formulas;

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::UNIT_INTERVAL;

    fn bounds<R: Real>([_, logits]: [R; 2]) -> (R, R) {
        unit_bounds(logits)
    }

    fn log_prob<R: Real>([temperature, logits]: [R; 2], x: R) -> Sum<R> {
        let ln_temperature = temperature.ln();
        let z = temperature.mul_add(logit(x), -logits);
        (Sum::of(ln_logistic(z)) + ln_temperature - x.mul_add(-x, x).ln()).widened(logits)
    }

    /// The terms in the logit, which cancel at temperature 1, are gathered.
    fn exact_log_prob([temperature, logits]: [f64; 2], x: f64) -> Option<f64> {
        if logits.is_infinite() {
            return Some(f64::INFINITY);
        }
        let (size, toward) = (of::logit(x).abs(), if x < 0.5 { -logits } else { logits });
        let z = temperature.fma(size, -toward);
        let leading = if z > 0.0 && temperature < 2.0 {
            times_log(1.0 - temperature, size) + toward
        } else if size.is_finite() {
            size - z.abs()
        } else {
            -size
        };
        Some(leading + ln(temperature) + 2.0 * (of::softplus(-size) - of::softplus(-z.abs())))
    }

    fn sample<D: Draws>(draws: &mut D, [temperature, logits]: [D::Column; 2]) -> D::Column {
        let u = draws.noise(Noise::Uniform);
        lanes!(draws, |temperature, logits, u| Self::quantile(
            [temperature, logits],
            TailMass::of_uniform(u)
        ))
    }

    fn tail<R: Real>([temperature, logits]: [R; 2], x: R) -> Tail<R> {
        Tail::of_logit(temperature.mul_add(logit(x), -logits))
    }

    fn quantile<R: Real>([temperature, logits]: [R; 2], level: TailMass<R>) -> R {
        sigmoid((logits + level.logit()) / temperature)
    }

    fn guess([temperature, logits]: [f64; 2], _: TailMass) -> Option<f64> {
        Some(of::sigmoid(logits / temperature))
    }

    fn link([temperature, logits]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::logit(), Latent::Logistic, logits / temperature, temperature.recip())
    }

    fn moment([temperature, logits]: [f64; 2], moment: Summary) -> Option<f64> {
        let (loc, scale) = (logits / temperature.max(1e-300), 1.0 / temperature.max(1e-300));
        let slope = &mut |y: f64| {
            (
                temperature * of::tanh(0.5 * temperature.fma(y, -logits)) - of::tanh(0.5 * y),
                f64::NAN,
            )
        };
        Some(match moment {
            Median => of::sigmoid(loc),
            Mode if temperature > 1.0 => {
                of::sigmoid(solve((f64::NEG_INFINITY, f64::INFINITY), loc, slope))
            }
            Mode if temperature == 1.0 && logits == 0.0 => 0.5,
            Mode => f64::from(logits > 0.0),
            _ => Squashed { loc, scale, ln_density: of::ln_logistic, entropy: 2.0, tilts: false }
                .moment(moment),
        })
    }

    fn gradient<R: Real>([temperature, logits]: [R; 2], x: R) -> (R, [R; 2]) {
        let (z, side) = (temperature.mul_add(logit(x), -logits), x.lt(0.5).pick(1.0, -1.0));
        // From the nearer end, where the terms in the logit cancel at temperature 1.
        let slope = (temperature * -2.0)
            .mul_add(sigmoid(z * side), x.min(-x + 1.0).mul_add(2.0, temperature - 1.0));
        let lean = tanh(z * 0.5);
        (side * slope / x.mul_add(-x, x), [(-logit(x)).mul_add(lean, temperature.recip()), lean])
    }

    fn quantile_gradient([temperature, _]: [f64; 2], x: f64) -> [f64; 2] {
        [-of::logit(x), 1.0].map(|slope| slope * x.fma(-x, x) / temperature)
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments_of(of::logit);
        vec![[1.8 / deviation, 1.8 * mean / deviation]]
    }
}
