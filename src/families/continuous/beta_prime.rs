use super::beta::beta_entropy;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma_pair;
use crate::special::incomplete::{beta_guess, beta_tail};
use crate::special::ordinary_beta;
use crate::special::velocity::beta_velocity;

family! {
    /// The beta prime distribution: the odds of a beta variable, times a scale.
    ///
    /// Density: `z^(alpha-1) (1 + z)^(-alpha-beta) / (scale B(alpha, beta))`, for `x ≥ 0`, with `z = x/scale`.
    ///
    /// The concentrations are the `a` and `b` of SciPy's `betaprime`. The Lomax distribution, Stan's `pareto_type_2`,
    /// is `BetaPrime::new(1.0, shape, scale)`.
    ///
    #[cfg_attr(doc, doc = plot!("beta_prime"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let lomax = BetaPrime::new(1.0f64, 3.0, 2.0)?;
    /// assert!((lomax.sf_one(2.0)? - 0.125).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a ratio of gamma draws, taken in logs where a concentration is below 1.
    #[doc(alias("betaprime", "Lomax", "GammaGamma", "InvertedBeta"))]
    pub continuous BetaPrime "beta_prime" {
        /// From the two concentrations of the beta, and the scale.
        new(alpha: Positive, beta: Positive, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

fn chance(scale: f64, x: f64) -> Chance {
    Chance::from_odds(ExtendedFloat::quotient(x, scale))
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    /// The beta density times `q²/scale`, which adds 2 to the power of `q`.
    fn log_prob<R: Real>([a, b, scale]: [R; 3], x: R) -> Sum<R> {
        let ([u, v, constant], total) = (beta_terms(a, b), x + scale);
        let powers = power_term(a - 1.0, a + 1.0, x / total * u)
            + power_term(b + 1.0, b + 1.0, scale / total * v);
        powers + constant - ln_product(scale, v * v)
    }

    fn exact_log_prob([a, b, scale]: [f64; 3], x: f64) -> Option<f64> {
        Some(match x {
            0.0 => times_log(a - 1.0, f64::NEG_INFINITY) + ln_ratio(b, scale),
            _ => ln_beta_power(a, b, chance(scale, x)) - ln(x),
        })
    }

    fn sample<D: Draws>(draws: &mut D, [a, b, scale]: [D::Column; 3]) -> D::Column {
        with_gamma_pair(
            draws,
            [a, b],
            |draws, g, h| lanes!(draws, |scale, g, h| g / h * scale),
            |draws, ln_ratio| lanes!(draws, |scale, ln_ratio| times_exp(scale, ln_ratio)),
        )
    }

    fn tail<R: Real>([a, b, scale]: [R; 3], x: R) -> Tail<R> {
        ordinary_beta::tail([a, b], [x / (x + scale), scale / (x + scale)])
    }

    fn exact_tail([a, b, scale]: [f64; 3], x: f64) -> Tail {
        beta_tail(a, b, chance(scale, x))
    }

    fn guess([a, b, scale]: [f64; 3], level: TailMass) -> Option<f64> {
        Some(of::times_exp(scale, beta_guess(a, b, level)))
    }

    fn link([a, b, scale]: [Dual; 3]) -> Option<Link> {
        Link::new(Coordinate::LOG, Latent::LogitBeta(a, b), scale.ln(), 1.0)
    }

    fn moment([a, b, scale]: [f64; 3], moment: Summary) -> Option<f64> {
        let scaled = |top: f64, bottom: f64| match top / bottom {
            ratio if ratio.is_normal() => ratio * scale,
            _ => of::times_exp(scale, ln_ratio(top, bottom)),
        };
        // The coefficient of variation, times the root of `a`.
        let spread = a.midpoint(b - 1.0).sqrt() / (0.5 * b - 1.0).sqrt();
        diverging(moment, b).or(Some(match moment {
            Mean => scaled(a, b - 1.0),
            Variance | StdDev => dispersion(moment, scaled(a.sqrt() * spread, b - 1.0), 1.0),
            Skewness => 4.0 * ((a + 0.5 * (b - 1.0)) / (b - 3.0) / spread) / a.sqrt(),
            Kurtosis => {
                let lean =
                    share(b - 1.0, a) * ((b - 1.0) / (b - 4.0)) * ((b - 2.0) / (b - 3.0)) / a;
                6.0 * ((5.0 + 4.0 / (b - 3.0)) / (b - 4.0) + lean)
            }
            Median => return None,
            Mode if a <= 1.0 => 0.0,
            Mode => scaled(a - 1.0, b + 1.0),
            Entropy => beta_entropy(a, b, -1.0) + ln(scale),
        }))
    }

    fn gradient<R: Real>([a, b, scale]: [R; 3], x: R) -> (R, [R; 3]) {
        let [own, unit] = within_range(x + scale, [x, scale]);
        let (p, q, log) = (own / (own + unit), unit / (own + unit), ln_quotient(x, scale));
        let by_shapes = [digamma_gap(a, b) - softplus(-log), digamma_gap(b, a) - softplus(log)];
        let by_value =
            div_or_zero((a - 1.0) * q, x) - (b + 1.0) * (q / scale).max(div_or_zero(p, x));
        (by_value, [by_shapes[0], by_shapes[1], (b * p - a * q) / scale])
    }

    fn quantile_gradient([a, b, scale]: [f64; 3], x: f64) -> [f64; 3] {
        let at = chance(scale, x);
        [x * beta_velocity(a, b, at), -x * beta_velocity(b, a, at.flipped()), x / scale]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let (centre, spread) = sample.moments_of(ln);
        let shape = 0.5 + 2.0 / spread / spread;
        vec![[shape, shape, exp(centre)]]
    }
}
