use super::von_mises::{Formulas as VonMises, direction};
use crate::families::toolkit::*;
use crate::special::quadrature::{Integrand, integrate_outward};

family! {
    /// The wrapped Cauchy distribution of an angle. The resultant is the mean of `cos(x - loc)`.
    ///
    /// Density: `(1 - ρ²) / (2π (1 + ρ² - 2ρ cos(x - loc)))`, with `ρ = resultant`. It repeats with each turn.
    /// Draws, tails and moments are those of the turn from `loc - π` to `loc + π`.
    ///
    /// SciPy's `wrapcauchy(resultant)` has the same density at `(x - loc) % 2π`.
    ///
    #[cfg_attr(doc, doc = plot!("wrapped_cauchy"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let turn = WrappedCauchy::new(0.0f64, 0.5)?;
    /// assert!((turn.prob_one(0.0)? - 1.5 / std::f64::consts::PI).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws invert the cdf.
    #[doc(alias("wrapcauchy", "dwrappedcauchy"))]
    pub continuous WrappedCauchy "wrapped_cauchy" {
        /// From the mean angle and the resultant. At 0 the angle is uniform.
        new(loc: Finite as Location, resultant: BelowOne) = Formulas;
    }
}

pub struct Formulas;

/// The denominator of the density, from the sine of half the angle.
fn spread<R: Real>(rho: R, sin: R) -> R {
    (rho * sin * 4.0).mul_add(sin, (-rho + 1.0).square())
}

fn half_angle<R: Real>(loc: R, x: R) -> (R, R) {
    x.mul_add(0.5, loc * -0.5).sin_cos()
}

/// The gradient, from the sine and the cosine of half the angle.
fn slopes<R: Real>(rho: R, (sin, cos): (R, R)) -> (R, [R; 2]) {
    let (by_loc, lack) = (rho * sin * cos * 4.0 / spread(rho, sin), -rho + 1.0);
    let top = (rho.mul_add(rho, 1.0) * sin * -4.0).mul_add(sin, lack.square() * 2.0);
    (-by_loc, [by_loc, top / (spread(rho, sin) * lack * (rho + 1.0))])
}

impl Family<2> for Formulas {
    const SUPPORT: Support = VonMises::SUPPORT;
    const IS_PERIODIC: bool = true;

    fn bounds<R: Real>(params: [R; 2]) -> (R, R) {
        VonMises::bounds(params)
    }

    fn ends(params: [f64; 2]) -> (f64, f64) {
        VonMises::ends(params)
    }

    fn log_prob<R: Real>([loc, rho]: [R; 2], x: R) -> Sum<R> {
        let sin = half_angle(loc, x).0;
        let height = (-rho + 1.0) * (rho + 1.0) * (1.0 / TAU);
        Sum::of((height / spread(rho, sin)).ln()).widened((x - loc) * sin / spread(rho, sin))
    }

    fn exact_log_prob([loc, rho]: [f64; 2], x: f64) -> Option<f64> {
        let spread = spread(Number::<f64>(rho), Number(sin_cos(x.midpoint(-loc)).0)).0;
        Some(ln((1.0 - rho) * (1.0 + rho) / (TAU * spread)))
    }

    fn sample<D: Draws>(draws: &mut D, [loc, rho]: [D::Column; 2]) -> D::Column {
        let u = draws.noise(Noise::Uniform);
        lanes!(draws, |loc, rho, u| Self::quantile([loc, rho], TailMass::of_uniform(u)))
    }

    fn tail<R: Real>([loc, rho]: [R; 2], x: R) -> Tail<R> {
        let (sin, cos) = half_angle(loc, x);
        let share = ((-rho + 1.0) * cos / ((rho + 1.0) * sin.abs())).atan() / PI;
        Tail::beyond(x - loc, (x - loc).abs().lt(PI).pick(share, 0.0), 0.0)
    }

    fn quantile<R: Real>([loc, rho]: [R; 2], level: TailMass<R>) -> R {
        let (sin, cos) = level.mass.abs().sin_cos_pi();
        level.signed(((-rho + 1.0) * cos / ((rho + 1.0) * sin)).atan() * 2.0) + loc
    }

    fn moment([loc, rho]: [f64; 2], moment: Summary) -> Option<f64> {
        let density = |t: f64| 1.0 / spread(Number::<f64>(rho), Number(sin_cos(0.5 * t).0)).0;
        let integral =
            |g: Integrand<'_>| integrate_outward(&|t| (g(t) + g(-t)) * density(t), 1.0 - rho, PI);
        Some(match moment {
            Mean | Median | Mode => loc,
            Skewness => 0.0,
            Entropy => ln(TAU * (1.0 - rho) * (1.0 + rho)),
            _ => integrated_moment(moment, loc, 1.0, &integral),
        })
    }

    fn gradient<R: Real>([loc, rho]: [R; 2], x: R) -> (R, [R; 2]) {
        slopes(rho, half_angle(loc, x))
    }

    fn exact_gradient([loc, rho]: [f64; 2], x: f64) -> Option<(f64, [f64; 2])> {
        let (sin, cos) = sin_cos(x.midpoint(-loc));
        let (by_value, by_params) = slopes(Number::<f64>(rho), (Number(sin), Number(cos)));
        Some((by_value.0, by_params.map(|slope| slope.0)))
    }

    fn quantile_gradient([loc, rho]: [f64; 2], x: f64) -> [f64; 2] {
        let (sin, cos) = sin_cos(x.midpoint(-loc));
        [1.0, -4.0 * sin * cos / ((1.0 - rho) * (1.0 + rho))]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let ([loc, _], (low, high)) = (direction(sample), sample.ends());
        // A censored row must lie within the one turn about the location.
        let middle = sample.is_censored.then_some([low.midpoint(high), 0.3]);
        [[loc, sample.mean_of(|x| sin_cos(x - loc).1).clamp(0.01, 0.99)]]
            .into_iter()
            .chain(middle)
            .collect()
    }
}
