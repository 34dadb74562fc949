use crate::families::noncentral::{cumulants, latent_entropy, matched, over_shapes};
use crate::families::products::product_moment;
use crate::families::toolkit::*;
use crate::random::counts::poisson_shifted;
use crate::random::gamma::with_gamma_pair;
use crate::special::incomplete::beta_guess;
use crate::special::noncentral::{Mixture, Point};
use crate::special::polygamma::digamma_excess;
use crate::special::solve::solve;

family! {
    /// The noncentral F distribution: a noncentral chi-squared over a central one, each over its degrees
    /// of freedom. It gives the power of an analysis of variance.
    ///
    /// Density: that of `x`, where `df1 x / (df1 x + df2)` is a
    /// [`NoncentralBeta`](crate::NoncentralBeta) of `df1/2`, `df2/2` and the `noncentrality`.
    ///
    /// The parameters are SciPy's `dfn`, `dfd` and `nc`, and R's `df1`, `df2` and `ncp`.
    ///
    #[cfg_attr(doc, doc = plot!("noncentral_f"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// // Four groups of 45, with an effect of Cohen's f = 0.25.
    /// let critical = FisherF::new(3.0f64, 176.0)?.isf_one(0.05)?;
    /// let power = NoncentralF::new(3.0f64, 176.0, 11.25)?.sf_one(critical)?;
    /// assert!((power - 0.804).abs() < 1e-3);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a ratio of gamma draws, the first with its concentration raised by a Poisson draw.
    #[doc(alias("ncf"))]
    pub continuous NoncentralF "noncentral_f" {
        /// From the degrees of freedom of the numerator and the denominator, and the noncentrality,
        /// which may be 0.
        new(df1: Positive, df2: Positive, noncentrality: NonNegative) = Formulas;
    }
}

pub struct Formulas;

/// The value of the beta variable, with both of its tails.
fn chance([df1, df2, _]: [f64; 3], x: f64) -> Chance {
    let ratio = ExtendedFloat::quotient(df1, df2);
    let odds = ExtendedFloat::product(if ratio.value.is_normal() { ratio.value } else { 0.0 }, x);
    Chance::from_odds(ExtendedFloat::new(odds.value, ratio.rest.fma(x, odds.rest), || {
        ln_ratio(df1, df2) + ln(x)
    }))
}

fn mixture([df1, df2, noncentrality]: [f64; 3], at: Chance) -> Mixture {
    Mixture { shape: half_of(df1), mean: 0.5 * noncentrality, at: Point::Beta(half_of(df2), at) }
}

/// The derivative of the log density in the log of the value, given the mean Poisson count there.
fn elasticity([df1, df2, _]: [f64; 3], at: Chance, count: f64) -> f64 {
    let times = |size: f64, plain: f64, log: f64| {
        if plain.is_normal() { size * plain } else { of::times_exp(size, log) }
    };
    times(half_of(df1) - 1.0 + count.min(0.5 * f64::MAX), at.q, at.ln_q)
        - times(half_of(df2) + 1.0, at.p, at.ln_p)
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>(_: [R; 3], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn exact_log_prob(params @ [df1, _, noncentrality]: [f64; 3], x: f64) -> Option<f64> {
        Some(match x {
            0.0 => times_log(df1 - 2.0, f64::NEG_INFINITY) - 0.5 * noncentrality,
            _ => mixture(params, chance(params, x)).ln_power() - ln(x),
        })
    }

    fn sample<D: Draws>(draws: &mut D, [df1, df2, noncentrality]: [D::Column; 3]) -> D::Column {
        let (a, b) = (lanes!(draws, |df1| half(df1)), lanes!(draws, |df2| half(df2)));
        let mean = lanes!(draws, |noncentrality| noncentrality * 0.5);
        let raised = poisson_shifted(draws, a, mean);
        with_gamma_pair(
            draws,
            [raised, b],
            |draws, g, h| lanes!(draws, |a, b, g, h| g / a * (b / h)),
            |draws, ln_ratio| {
                let shift = lanes!(draws, |a, b| b.ln() - a.ln());
                lanes!(draws, |ln_ratio, shift| (ln_ratio + shift).exp())
            },
        )
    }

    fn exact_tail(params: [f64; 3], x: f64) -> Tail {
        mixture(params, chance(params, x)).tail()
    }

    fn guess([df1, df2, noncentrality]: [f64; 3], level: TailMass) -> Option<f64> {
        let (a, scale) = matched(half_of(df1), 0.5 * noncentrality);
        Some(scale * exp(beta_guess(a, half_of(df2), level) + ln_ratio(df2, df1)))
    }

    fn link([df1, df2, noncentrality]: [Dual; 3]) -> Option<Link> {
        let latent = Latent::NoncentralLogitBeta(df1 * 0.5, df2 * 0.5, noncentrality * 0.5);
        Link::new(Coordinate::LOG, latent, df2.ln() + -df1.ln(), 1.0)
    }

    fn moment(params @ [df1, df2, noncentrality]: [f64; 3], moment: Summary) -> Option<f64> {
        let (a, b, mean) = (half_of(df1), half_of(df2), 0.5 * noncentrality);
        let centre = (1.0 + noncentrality / df1) * (b / (b - 1.0));
        let third = 4.0 * ((b - 2.0) / (b - 3.0));
        let inverse = [1.0 / (b - 2.0), third, 1.5 * third * (5.0 + 9.0 / (b - 4.0))];
        diverging(moment, b).or_else(|| {
            Some(match moment {
                Median => return None,
                Mode if df1 < 2.0 || df1 == 2.0 && noncentrality <= 2.0 => 0.0,
                Mode => solve((0.0, f64::INFINITY), 1.0 + noncentrality / df1, &mut |x| {
                    let at = chance(params, x);
                    (-elasticity(params, at, mixture(params, at).mean_count()), f64::NAN)
                }),
                Entropy => {
                    let ln_numerator = |s: f64| digamma_excess(s) + ln_ratio(s, a);
                    latent_entropy(a, mean, Some(b)) + over_shapes(a, mean, &ln_numerator)
                        - digamma_excess(b.max(1e-308))
                }
                _ => product_moment(moment, centre, cumulants(a, mean), inverse),
            })
        })
    }

    fn gradient<R: Real>(_: [R; 3], _: R) -> (R, [R; 3]) {
        no_gradient()
    }

    fn exact_gradient(params: [f64; 3], x: f64) -> Option<(f64, [f64; 3])> {
        let at = chance(params, x);
        let slopes = mixture(params, at).slopes(true);
        let by_halves = [slopes.by_shapes[0], slopes.by_shapes[1], slopes.by_mean];
        Some((elasticity(params, at, slopes.count) / x, by_halves.map(|slope| 0.5 * slope)))
    }

    fn quantile_gradient(params: [f64; 3], x: f64) -> [f64; 3] {
        let own = mixture(params, chance(params, x));
        let [first, second] = own.velocities(true);
        [first, second, own.velocity_in_mean()].map(|velocity| 0.5 * x * velocity)
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let (centre, spread) = sample.moments_of(ln);
        let (df, ratio) = (4.0 / spread / spread, exp_m1(centre).max(0.2));
        let df1 =
            sample.fixed(0).unwrap_or(df * (1.0 + 2.0 * ratio) / (1.0 + ratio) / (1.0 + ratio));
        vec![[df1, df, df1 * ratio]]
    }
}
