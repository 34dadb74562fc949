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
    continuous LogitNormal "logit_normal" {
        /// From the mean and the standard deviation of the normal underneath.
        new(loc: Finite, scale: Positive) = Formulas;
    }
}

struct Formulas;

impl Family<2, 1> for Formulas {
    const SUPPORT: Support = Support::UNIT_INTERVAL;
    const UNPREPARED: &'static [usize] = &[0];

    #[inline(always)]
    fn prepare<R: Real>([_, scale]: [R; 2]) -> [R; 1] {
        [scale.ln() + HALF_LN_TAU]
    }

    #[inline(always)]
    fn log_prob<R: Real>(params: [R; 2], [constant]: [R; 1], x: R) -> Sum<R> {
        ln_normal_of(params, constant, logit(x)) - x.mul_add(-x, x).ln()
    }

    fn repair(_: [f64; 2], x: f64) -> Option<f64> {
        (x == 0.0 || x == 1.0).then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale]: [D::Column; 2]) -> D::Column {
        let z = draws.noise(Noise::Normal);
        lanes!(draws, |loc, scale, z| sigmoid(scale.mul_add(z, loc)))
    }
}

impl Law<2, 1> for Formulas {
    const CLOSED: Closed = Closed::Both;

    #[inline(always)]
    fn tail<R: Real>([loc, scale]: [R; 2], x: R) -> Tail<R> {
        normal_tail((logit(x) - loc) / scale)
    }

    #[inline(always)]
    fn quantile<R: Real>([loc, scale]: [R; 2], level: Level<R>) -> R {
        sigmoid(scale.mul_add(normal_quantile(level), loc))
    }

    fn guess([loc, _]: [f64; 2], _: Level) -> Option<f64> {
        Some(of::sigmoid(loc))
    }

    fn link([loc, scale]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::Logit, Latent::Normal, loc, scale)
    }

    fn summary([loc, scale]: [f64; 2], moment: Summary) -> Option<f64> {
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
}

impl Smooth<2, 1> for Formulas {
    #[inline(always)]
    fn gradient<R: Real>(params: [R; 2], _: [R; 1], _: [R; 2], x: R) -> (R, [R; 2]) {
        let by_params = super::log_normal::normal_slopes(params, logit(x));
        ((x.mul_add(2.0, -1.0) - by_params[0]) / x.mul_add(-x, x), by_params)
    }

    fn velocity([loc, scale]: [f64; 2], x: f64) -> [f64; 2] {
        [1.0, (of::logit(x) - loc) / scale].map(|slope| slope * x.fma(-x, x))
    }
}
