use super::gamma::gamma_entropy;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::special::incomplete::{gamma_guess, gamma_tail};
use crate::special::ordinary_gamma;
use crate::special::velocity::gamma_velocity;

family! {
    /// The reciprocal of a gamma variable.
    ///
    /// Density: `scale^a x^(-a-1) exp(-scale/x) / Γ(a)`, for `x ≥ 0`, with `a = concentration`.
    ///
    /// The parameters are SciPy's `a` and `scale`, PyTorch's `concentration` and `rate`, and
    /// ZhuSuan's `alpha` and `beta`. The inverse chi-squared is `InverseGamma::new(df / 2.0, 0.5)`; scaled by `s`,
    /// its second parameter is `df * s * s / 2.0`.
    ///
    #[cfg_attr(doc, doc = plot!("inverse_gamma"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let variance = InverseGamma::new(3.0f64, 4.0)?;
    /// assert!((variance.mean()?[[]] - 2.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the scale over a gamma draw.
    #[doc(alias("invgamma", "InverseChiSquared", "inv_chi_square", "scaled_inv_chi_square"))]
    pub continuous InverseGamma "inverse_gamma" {
        /// From the concentration and the scale.
        new(concentration: Positive, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    #[inline(always)]
    fn log_prob<R: Real>([a, scale]: [R; 2], x: R) -> Sum<R> {
        // In `scale/x` it is a multiple of a gamma density with concentration `a + 2`.
        let terms = gamma_terms(a + 2.0, a.mul_add(a, a) / scale);
        gamma_density(a + 2.0, terms, scale / x)
    }

    fn exact_log_prob([a, scale]: [f64; 2], x: f64) -> Option<f64> {
        Some(if x == 0.0 {
            f64::NEG_INFINITY
        } else {
            ln_poisson(a, ExtendedFloat::quotient(scale, x)) + ln_ratio(a, x)
        })
    }

    fn sample<D: Draws>(draws: &mut D, [a, scale]: [D::Column; 2]) -> D::Column {
        with_gamma(
            draws,
            a,
            |draws, g| lanes!(draws, |scale, g| scale / g),
            |draws, ln_g| lanes!(draws, |scale, ln_g| times_exp(scale, -ln_g)),
        )
    }

    fn tail<R: Real>([a, scale]: [R; 2], x: R) -> Tail<R> {
        ordinary_gamma::tail(a, x.gt(0.0).pick(scale / x, f64::NAN)).flipped()
    }

    fn exact_tail([a, scale]: [f64; 2], x: f64) -> Tail {
        gamma_tail(a, ExtendedFloat::quotient(scale, x)).flipped()
    }

    fn guess([a, scale]: [f64; 2], level: TailMass) -> Option<f64> {
        Some(scale / gamma_guess(a, level.flipped()))
    }

    fn link([a, scale]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::LOG, Latent::LogGamma(a), scale.ln(), -1.0)
    }

    fn moment([a, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        diverging(moment, a).or(Some(match moment {
            Mean => scale / (a - 1.0),
            Variance | StdDev => dispersion(moment, scale / (a - 1.0), 1.0 / (a - 2.0)),
            Skewness => 4.0 * (a - 2.0).sqrt() / (a - 3.0),
            Kurtosis => (30.0 + 24.0 / (a - 3.0)) / (a - 4.0),
            Median => return None,
            Mode => scale / (a + 1.0),
            Entropy => gamma_entropy(a, -1.0) + ln(scale),
        }))
    }

    fn gradient<R: Real>([a, scale]: [R; 2], x: R) -> (R, [R; 2]) {
        let lift = digamma_minus_ln_1p(a);
        let factor = a / scale;
        let inverse = x.recip();
        (
            (scale * inverse - (a + 1.0)) * inverse,
            [ln_product(scale / (a + 1.0), inverse) - lift, factor - inverse],
        )
    }

    fn quantile_gradient([a, scale]: [f64; 2], x: f64) -> [f64; 2] {
        [-x * gamma_velocity(a, ExtendedFloat::quotient(scale, x)), x / scale]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, spread) = sample.moments_of(ln);
        vec![[1.0 / spread + 1.0 / (spread * spread), exp(mean) / (spread * spread)]]
    }

    fn divergence([from, own]: [f64; 2], [to, other]: [f64; 2]) -> Option<f64> {
        Some(Pair::new(from, to).of_gammas(ln_ratio(other, own)))
    }
}
