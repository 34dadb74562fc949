use crate::families::noncentral::{cumulants, latent_entropy, matched, over_shapes};
use crate::families::toolkit::*;
use crate::random::counts::poisson_shifted;
use crate::random::gamma::with_gamma;
use crate::special::bessel_orders::ln_bessel_mass;
use crate::special::incomplete::gamma_guess;
use crate::special::noncentral::{Mixture, Point};
use crate::special::polygamma::digamma;
use crate::special::solve::solve;

family! {
    /// The noncentral chi-squared distribution: a sum of `df` squared normals of variance 1, whose
    /// squared means add up to the `noncentrality`.
    ///
    /// Density: `(x/λ)^(df/4 - 1/2) exp(-(x + λ)/2) I(df/2 - 1, √(λ x)) / 2`, for `x ≥ 0`, with
    /// `λ = noncentrality` and the modified Bessel function `I`.
    ///
    /// The noncentrality is SciPy's `nc` and R's `ncp`.
    ///
    #[cfg_attr(doc, doc = plot!("noncentral_chi_squared"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// // The power of a test at the 5% level.
    /// let critical = ChiSquared::new(1.0f64)?.isf_one(0.05)?;
    /// let power = NoncentralChiSquared::new(1.0f64, 7.849)?.sf_one(critical)?;
    /// assert!((power - 0.8).abs() < 1e-4);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a chi-squared with `df + 2 j` degrees of freedom, for a Poisson `j` of mean `λ/2`.
    #[doc(alias("ncx2", "NoncentralChisq"))]
    pub continuous NoncentralChiSquared "noncentral_chi_squared" {
        /// From the degrees of freedom, which need not be whole, and the noncentrality, which may be 0.
        new(df: Positive, noncentrality: NonNegative) = Formulas;
    }
}

pub struct Formulas;

fn mixture([df, noncentrality]: [f64; 2], x: f64) -> Mixture {
    let at = Point::Gamma(ExtendedFloat::product(x, 0.5));
    Mixture { shape: half_of(df), mean: 0.5 * noncentrality, at }
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>(_: [R; 2], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn exact_log_prob([df, noncentrality]: [f64; 2], x: f64) -> Option<f64> {
        let y = ExtendedFloat::product(x, 0.5);
        Some(ln_bessel_mass(half_of(df), 0.5 * noncentrality, y) - LN_2)
    }

    fn sample<D: Draws>(draws: &mut D, [df, noncentrality]: [D::Column; 2]) -> D::Column {
        let (a, mean) =
            (lanes!(draws, |df| half(df)), lanes!(draws, |noncentrality| noncentrality * 0.5));
        let a = poisson_shifted(draws, a, mean);
        with_gamma(
            draws,
            a,
            |draws, g| lanes!(draws, |g| g * 2.0),
            |draws, ln_g| lanes!(draws, |ln_g| (ln_g + LN_2).exp()),
        )
    }

    fn exact_tail(params: [f64; 2], x: f64) -> Tail {
        mixture(params, x).tail()
    }

    fn guess([df, noncentrality]: [f64; 2], level: TailMass) -> Option<f64> {
        let (a, scale) = matched(half_of(df), 0.5 * noncentrality);
        Some(2.0 * scale * gamma_guess(a, level))
    }

    fn link([df, noncentrality]: [Dual; 2]) -> Option<Link> {
        let latent = Latent::NoncentralLogGamma(df * 0.5, noncentrality * 0.5);
        Link::new(Coordinate::LOG, latent, LN_2, 1.0)
    }

    fn moment(params @ [df, noncentrality]: [f64; 2], moment: Summary) -> Option<f64> {
        let (a, mean) = (half_of(df), 0.5 * noncentrality);
        let [relative, third, fourth] = cumulants(a, mean);
        Some(match moment {
            Mean => df + noncentrality,
            Variance => 2.0 * df + 4.0 * noncentrality,
            StdDev => 2.0 * of::hypot(a.sqrt(), noncentrality.sqrt()),
            Skewness => third * relative.sqrt(),
            Kurtosis => fourth * relative,
            Median => return None,
            Mode if df < 2.0 || df == 2.0 && noncentrality <= 2.0 => 0.0,
            Mode => solve((0.0, f64::INFINITY), df + noncentrality, &mut |x| {
                (0.5 * x - (a - 1.0 + mixture(params, x).mean_count()), f64::NAN)
            }),
            Entropy => latent_entropy(a, mean, None) + over_shapes(a, mean, &digamma) + LN_2,
        })
    }

    fn gradient<R: Real>(_: [R; 2], _: R) -> (R, [R; 2]) {
        no_gradient()
    }

    fn exact_gradient(params: [f64; 2], x: f64) -> Option<(f64, [f64; 2])> {
        let own = mixture(params, x);
        let slopes = own.slopes(false);
        let by_value = (own.shape - 1.0 + slopes.count) / x - 0.5;
        Some((by_value, [0.5 * slopes.by_shapes[0], 0.5 * slopes.by_mean]))
    }

    fn quantile_gradient(params: [f64; 2], x: f64) -> [f64; 2] {
        let own = mixture(params, x);
        [own.velocities(false)[0], own.velocity_in_mean()].map(|velocity| 0.5 * x * velocity)
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments();
        let share = match sample.fixed(0) {
            Some(df) => 1.0 - df / mean,
            None => 0.5 * deviation * (deviation / mean) - 1.0,
        };
        let share = share.clamp(0.1, 0.9);
        vec![[mean * (1.0 - share), mean * share]]
    }
}
