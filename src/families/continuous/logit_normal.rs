use super::log_normal::ln_normal_of;
use crate::families::squashed::Squashed;
use crate::families::toolkit::*;
use crate::special::gaussian::{normal_quantile, normal_tail};
use crate::special::solve::solve;

family! {
    /// The sigmoid of a normal variable.
    ///
    /// Density: `exp(-z²/2) / (x (1-x) scale √(2π))`, with `z = (logit x - loc)/scale`.
    ///
    /// The parameters are TensorFlow Probability's.
    ///
    #[cfg_attr(doc, doc = plot!("logit_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let share = LogitNormal::new(0.0f64, 1.5)?;
    /// assert!((share.cdf_one(0.5)? - 0.5).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the sigmoid of a normal draw. Moments and entropy come from quadrature.
    pub continuous LogitNormal "logit_normal" {
        /// From the mean and the standard deviation of the normal underneath.
        new(loc: Finite, scale: Positive) = Formulas;
    }
}

pub struct Formulas;

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::UNIT_INTERVAL;

    fn log_prob<R: Real>(params @ [_, scale]: [R; 2], x: R) -> Sum<R> {
        let constant = scale.ln() + HALF_LN_TAU;
        ln_normal_of(params, constant, logit(x)) - x.mul_add(-x, x).ln()
    }

    fn exact_log_prob(_: [f64; 2], x: f64) -> Option<f64> {
        (x == 0.0 || x == 1.0).then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale]: [D::Column; 2]) -> D::Column {
        let z = draws.noise(Noise::Normal);
        lanes!(draws, |loc, scale, z| sigmoid(scale.mul_add(z, loc)))
    }

    fn tail<R: Real>([loc, scale]: [R; 2], x: R) -> Tail<R> {
        normal_tail((logit(x) - loc) / scale)
    }

    fn quantile<R: Real>([loc, scale]: [R; 2], level: TailMass<R>) -> R {
        sigmoid(scale.mul_add(normal_quantile(level), loc))
    }

    fn guess([loc, _]: [f64; 2], _: TailMass) -> Option<f64> {
        Some(of::sigmoid(loc))
    }

    fn link([loc, scale]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::logit(), Latent::Normal, loc, scale)
    }

    fn moment([loc, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        let ln_density = |z: f64| -0.5 * z * z - HALF_LN_TAU;
        // The higher of two peaks is on the side of `loc`, where its logit y solves this.
        let slope = &mut |y: f64| (y - loc.abs() - scale * (scale * of::tanh(0.5 * y)), f64::NAN);
        Some(match moment {
            Median => of::sigmoid(loc),
            Mode if loc == 0.0 && scale <= SQRT_2 => 0.5,
            Mode => of::sigmoid(
                solve((0.0, f64::INFINITY), 1.0, slope) * if loc > 0.0 { 1.0 } else { -1.0 },
            ),
            _ => Squashed { loc, scale, ln_density, entropy: NORMAL_ENTROPY, tilts: true }
                .moment(moment),
        })
    }

    fn gradient<R: Real>(params: [R; 2], x: R) -> (R, [R; 2]) {
        let by_params = super::log_normal::normal_slopes(params, logit(x));
        ((x.mul_add(2.0, -1.0) - by_params[0]) / x.mul_add(-x, x), by_params)
    }

    fn quantile_gradient([loc, scale]: [f64; 2], x: f64) -> [f64; 2] {
        [1.0, (of::logit(x) - loc) / scale].map(|slope| slope * x.fma(-x, x))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![sample.moments_of(of::logit).into()]
    }

    fn divergence([from, own]: [f64; 2], [to, other]: [f64; 2]) -> Option<f64> {
        Some(between_normals(shift(from, to, other), ln_ratio(own, other)))
    }
}
