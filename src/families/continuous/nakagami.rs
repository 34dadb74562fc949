use super::chi::Formulas as Unscaled;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::special::incomplete::{gamma_guess, gamma_tail};
use crate::special::ordinary_gamma;
use crate::special::velocity::{MANY_DEGREES, chi_velocity, gamma_velocity};

family! {
    /// Nakagami's distribution of a fading signal's amplitude: the root of a gamma variable whose mean is `spread`.
    ///
    /// Density: `2 y^concentration exp(-y) / (x Γ(concentration))`, for `x ≥ 0`, with `y = concentration x²/spread`.
    ///
    /// The concentration is Nakagami's m and SciPy's `nu`, and SciPy's scale is the root of the spread. Maxwell's
    /// distribution of scale `a` is `Nakagami::new(1.5, 3.0 * a * a)`.
    ///
    #[cfg_attr(doc, doc = plot!("nakagami"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let (fading, rayleigh) = (Nakagami::new(1.0f64, 2.0)?, Rayleigh::new(1.0f64)?);
    /// assert!((fading.cdf_one(0.3)? - rayleigh.cdf_one(0.3)?).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the root of a gamma draw, taken in logs where the concentration is below 1.
    #[doc(alias("Maxwell"))]
    pub continuous Nakagami "nakagami" {
        /// From the concentration and the mean square.
        new(concentration: Positive, spread: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The gamma variable, with the digits that a large concentration needs.
fn point([a, spread]: [f64; 2], x: f64) -> ExtendedFloat {
    let ratio = ExtendedFloat::quotient(x, spread);
    let square = ExtendedFloat::product(ratio.value, x);
    let y = ExtendedFloat::product(square.value, a);
    let value =
        if ratio.value.is_normal() && square.value.is_normal() { y.value } else { f64::NAN };
    let ln_y = || ln_ratio(a, spread) + 2.0 * ln(x);
    match value {
        _ if value.is_normal() => {
            ExtendedFloat::new(value, ratio.rest.fma(x, square.rest).fma(a, y.rest), ln_y)
        }
        _ => ExtendedFloat::new(exp(ln_y()), 0.0, ln_y),
    }
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>([a, spread]: [R; 2], x: R) -> Sum<R> {
        let [inverse, constant] = gamma_terms(a, a.sqrt() * (a + 1.0).sqrt() * 2.0 / spread.sqrt());
        power_term(a - 0.5, a + 1.0, (x / spread.sqrt()).square() * (a * inverse)) + constant
    }

    fn exact_log_prob(params @ [a, spread]: [f64; 2], x: f64) -> Option<f64> {
        Some(match x {
            0.0 => times_log(a - 0.5, f64::NEG_INFINITY) + LN_2 - HALF_LN_TAU - 0.5 * ln(spread),
            _ => ln_poisson(a, point(params, x)) + ln_ratio(a, x) + LN_2,
        })
    }

    fn sample<D: Draws>(draws: &mut D, [a, spread]: [D::Column; 2]) -> D::Column {
        let scale = lanes!(draws, |spread| spread.sqrt());
        with_gamma(
            draws,
            a,
            |draws, g| lanes!(draws, |a, scale, g| (g / a).sqrt() * scale),
            |draws, ln_g| lanes!(draws, |a, scale, ln_g| times_exp(scale, (ln_g - a.ln()) * 0.5)),
        )
    }

    fn tail<R: Real>([a, spread]: [R; 2], x: R) -> Tail<R> {
        ordinary_gamma::tail(a, (x / spread.sqrt()).square() * a)
    }

    fn exact_tail(params @ [a, _]: [f64; 2], x: f64) -> Tail {
        gamma_tail(a, point(params, x))
    }

    fn guess([a, spread]: [f64; 2], level: TailMass) -> Option<f64> {
        Some((gamma_guess(a, level) / a).sqrt() * spread.sqrt())
    }

    fn link([a, spread]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::LOG, Latent::LogGamma(a), (spread.ln() + -a.ln()) * 0.5, 0.5)
    }

    fn moment([a, spread]: [f64; 2], moment: Summary) -> Option<f64> {
        let (df, root) = ((2.0 * a).min(f64::MAX), SQRT_2 * a.sqrt());
        let scaled = |moment| Unscaled::moment([df], moment).map(|own| own / root * spread.sqrt());
        match moment {
            Mean | Mode if a > 1e17 => Some(spread.sqrt()),
            Mean | StdDev | Mode => scaled(moment),
            Variance => scaled(StdDev).map(|deviation| deviation * deviation),
            Entropy => Some(Unscaled::moment([df], moment)? + ln_ratio(spread.sqrt(), root)),
            _ => Unscaled::moment([df], moment),
        }
    }

    fn gradient<R: Real>([a, spread]: [R; 2], x: R) -> (R, [R; 2]) {
        let ratio = (x / spread.sqrt()).square();
        let is_near = (ratio - 1.0).abs().lt(0.5) & spread.gt(1e-20) & spread.lt(1e20);
        let excess = is_near.pick(x.mul_add(x, -spread) / spread, ratio - 1.0);
        let gap =
            ratio.lt(0.5).pick(ln_quotient(x, spread.sqrt()) * 2.0 - excess, excess.ln_1p_minus());
        let by_shape = gap - digamma_minus_ln_1p(a) - a.recip().min(1e30).ln_1p();
        let by_value = is_near.pick(
            -(a * excess).mul_add(2.0, 1.0) / x,
            (div_or_zero(a - 0.5, x) - a * (x / spread)) * 2.0,
        );
        (by_value, [ratio.is_finite().pick(by_shape, -ratio), a * excess / spread])
    }

    fn quantile_gradient(params @ [a, spread]: [f64; 2], x: f64) -> [f64; 2] {
        let by_shape = match 2.0 * a > MANY_DEGREES {
            true => 2.0 * chi_velocity(2.0 * a, ln_ratio(x, spread.sqrt())),
            false => 0.5 * (gamma_velocity(a, point(params, x)) - 1.0 / a),
        };
        [x * by_shape, 0.5 * x / spread]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments_of(|x| x * x);
        vec![[(mean / deviation) * (mean / deviation), mean]]
    }
}
