use super::beta::edge_mode;
use crate::families::noncentral::{latent_entropy, matched, over_shapes};
use crate::families::toolkit::*;
use crate::random::counts::poisson_shifted;
use crate::random::gamma::beta;
use crate::special::incomplete::beta_guess;
use crate::special::noncentral::{Mixture, Point, poisson_mean};
use crate::special::polygamma::polygamma_gap;
use crate::special::solve::solve;

family! {
    /// The noncentral beta distribution, of type I: the share of a noncentral chi-squared in its sum
    /// with a central one. It is the law of R² in a regression with fixed predictors.
    ///
    /// Density: the mean of the density of `Beta(alpha + j, beta)` over a Poisson `j` of mean
    /// `noncentrality/2`.
    ///
    /// The parameters are R's `shape1`, `shape2` and `ncp`. SciPy lacks it.
    ///
    #[cfg_attr(doc, doc = plot!("noncentral_beta"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// // With `beta` 1 the cdf is `x^alpha exp(noncentrality (x - 1)/2)`.
    /// let below = NoncentralBeta::new(2.0f64, 1.0, 4.0)?.cdf_one(0.5)?;
    /// assert!((below - 0.25 * (-1f64).exp()).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a Poisson draw of `j`, and then a beta draw.
    #[doc(alias("ncbeta"))]
    pub continuous NoncentralBeta "noncentral_beta" {
        /// From the two concentrations and the noncentrality, which may be 0.
        new(alpha: Positive, beta: Positive, noncentrality: NonNegative) = Formulas;
    }
}

pub struct Formulas;

fn mixture([a, b, noncentrality]: [f64; 3], x: f64) -> Mixture {
    Mixture { shape: a, mean: 0.5 * noncentrality, at: Point::Beta(b, Chance::from_prob(x)) }
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::UNIT_INTERVAL;

    fn log_prob<R: Real>(_: [R; 3], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn exact_log_prob([shape, b, noncentrality]: [f64; 3], x: f64) -> Option<f64> {
        let chance = Chance::from_prob(x);
        let own = Mixture { shape, mean: 0.5 * noncentrality, at: Point::Beta(b, chance) };
        Some(own.ln_density(&|a| ln_beta_density(a, b, chance)))
    }

    fn sample<D: Draws>(draws: &mut D, [a, b, noncentrality]: [D::Column; 3]) -> D::Column {
        let mean = lanes!(draws, |noncentrality| noncentrality * 0.5);
        let a = poisson_shifted(draws, a, mean);
        beta(draws, [a, b])
    }

    fn exact_tail(params: [f64; 3], x: f64) -> Tail {
        mixture(params, x).tail()
    }

    fn guess([a, b, noncentrality]: [f64; 3], level: TailMass) -> Option<f64> {
        let (a, scale) = matched(a, 0.5 * noncentrality);
        Some(of::sigmoid(beta_guess(a, b, level) + ln(scale)))
    }

    fn link([a, b, noncentrality]: [Dual; 3]) -> Option<Link> {
        let latent = Latent::NoncentralLogitBeta(a, b, noncentrality * 0.5);
        Link::new(Coordinate::logit(), latent, 0.0, 1.0)
    }

    fn moment(params @ [a, b, noncentrality]: [f64; 3], moment: Summary) -> Option<f64> {
        let mean = 0.5 * noncentrality;
        Some(match moment {
            Mean => poisson_mean(mean, &|count, _| share((a + count).min(f64::MAX), b)),
            Median => return None,
            Mode if a == 1.0 && b > 1.0 && mean * (1.0 + b) <= b - 1.0 => 0.0,
            Mode if a == 1.0 && b == 1.0 && mean > 0.0 => 1.0,
            Mode if a < 1.0 || b <= 1.0 => edge_mode(a, b)?,
            Mode => solve((0.0, 1.0), share(a + mean, b), &mut |x| {
                let below = a - 1.0 + mixture(params, x).mean_count();
                (x * (b - 1.0) - (1.0 - x) * below.min(f64::MAX), f64::NAN)
            }),
            Entropy => {
                let other = b.max(1e-308);
                let gaps = |a: f64| polygamma_gap(0, a, other) + polygamma_gap(0, other, a);
                latent_entropy(a, mean, Some(b)) - over_shapes(a, mean, &gaps)
            }
            _ => central_moment([a, b, mean], moment),
        })
    }

    fn gradient<R: Real>(_: [R; 3], _: R) -> (R, [R; 3]) {
        no_gradient()
    }

    fn exact_gradient(params @ [a, b, _]: [f64; 3], x: f64) -> Option<(f64, [f64; 3])> {
        let slopes = mixture(params, x).slopes(false);
        let by_value = (a - 1.0 + slopes.count) / x - (b - 1.0) / (1.0 - x);
        Some((by_value, [slopes.by_shapes[0], slopes.by_shapes[1], 0.5 * slopes.by_mean]))
    }

    fn quantile_gradient(params: [f64; 3], x: f64) -> [f64; 3] {
        let own = mixture(params, x);
        let [first, second] = own.velocities(false);
        [first, second, 0.5 * own.velocity_in_mean()].map(|velocity| velocity * x * (1.0 - x))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let (mean, deviation) = sample.moments();
        let total = 1.3 * (mean / deviation * (1.0 - mean) / deviation - 1.0).max(0.1);
        vec![[0.5 * mean * total, (1.0 - mean) * total, mean * total]]
    }
}

/// The components' own central moments, moved to the common mean by differences that do not cancel.
fn central_moment([a, b, mean]: [f64; 3], moment: Summary) -> f64 {
    // Half of one more than the sum of the concentrations, which cannot overflow.
    let size = |a: f64| a.midpoint(b) + 0.5;
    let deviation =
        |a: f64| share(a, b).sqrt() * share(b, a).sqrt() * FRAC_1_SQRT_2 / size(a).sqrt();
    let centre = (a + mean).min(f64::MAX);
    let unit = deviation(centre).max(f64::MIN_POSITIVE);
    let shift = |a: f64, offset: f64| {
        (share(b, centre) / unit * (0.5 * offset / a.midpoint(b))).clamp(-1e150, 1e150)
    };
    let over = |f: &dyn Fn(f64, f64) -> f64| {
        poisson_mean(mean, &|count, offset| f((a + count).min(f64::MAX), offset))
    };
    let middle = over(&shift);
    let central = |order: u32| {
        over(&|a, offset| {
            let (d, n, own) = (shift(a, offset) - middle, size(a), deviation(a) / unit);
            let (variance, lean) = (own * own, (share(b, a) - share(a, b)) / (n + 0.5) / unit);
            let third = variance * lean;
            let fourth = 3.0 * (n / (n + 1.0)) * variance * variance
                + 1.5 * ((n + 0.5) / (n + 1.0)) * third * lean;
            match order {
                2 => variance + d * d,
                3 => third + d * (3.0 * variance + d * d),
                _ => fourth + d * (4.0 * third + d * (6.0 * variance + d * d)),
            }
        })
    };
    // Two parts meet as NaN only where the moment itself overflows.
    let variance = central(2);
    let (own, overflow) = match moment {
        Skewness => (central(3) / variance / variance.sqrt(), (b - centre) * f64::INFINITY),
        Kurtosis => (central(4) / variance / variance - 3.0, f64::INFINITY),
        _ => return dispersion(moment, unit, variance),
    };
    if own.is_nan() { overflow } else { own }
}
