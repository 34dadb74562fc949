use super::gamma::gamma_entropy;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::special::incomplete::{gamma_guess, gamma_tail};
use crate::special::ordinary_gamma;
use crate::special::polygamma::{digamma, digamma_excess, polygamma};
use crate::special::velocity::gamma_velocity;

family! {
    /// The logarithm of a gamma variable. It stays finite at concentrations so small that the gamma's own draws are 0.
    ///
    /// Density: `y^concentration exp(-y) / Γ(concentration)`, with `y = rate exp(x)`.
    ///
    /// It is SciPy's `loggamma` with `c = concentration` and `loc = -ln(rate)`, and TensorFlow Probability's `ExpGamma`.
    ///
    #[cfg_attr(doc, doc = plot!("exp_gamma"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let logs = ExpGamma::new(1e-6f64, 1.0)?.sample(&mut Stream::new(1), 100)?;
    /// assert!(logs.iter().all(|log| log.is_finite()) && logs.iter().any(|&log| log < -1e6));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Below a concentration of 1, a draw is made in logs throughout.
    #[doc(alias("loggamma", "LogGamma"))]
    pub continuous ExpGamma "exp_gamma" {
        /// From the parameters of the gamma variable.
        new(concentration: Positive, rate: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The gamma variable at rate 1, whose log survives where it is out of range.
pub(super) fn point(rate: f64, x: f64) -> ExtendedFloat {
    // Near 0 the value has more digits than its exponential.
    let rest = if x.abs() < 0.5 { rate.fma(exp_m1(x), rate - rate * exp(x)) } else { 0.0 };
    ExtendedFloat::new(
        if x.abs() < 0.5 { rate * exp(x) } else { of::times_exp(rate, x) },
        rest,
        || x + ln(rate),
    )
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::REAL;

    fn log_prob<R: Real>([a, rate]: [R; 2], x: R) -> Sum<R> {
        let [inverse, constant] = gamma_terms(a, a + 1.0);
        power_term(a, a + 1.0, times_exp(rate, x) * inverse) + constant
    }

    fn exact_log_prob([a, rate]: [f64; 2], x: f64) -> Option<f64> {
        Some(ln_poisson(a, point(rate, x)) + ln(a))
    }

    fn sample<D: Draws>(draws: &mut D, [a, rate]: [D::Column; 2]) -> D::Column {
        with_gamma(
            draws,
            a,
            |draws, g| {
                lanes!(draws, |rate, g| {
                    let own = ln_quotient(g, rate);
                    own.is_finite().pick(own, g.ln() - rate.ln())
                })
            },
            |draws, ln_g| lanes!(draws, |rate, ln_g| ln_g - rate.ln()),
        )
    }

    fn tail<R: Real>([a, rate]: [R; 2], x: R) -> Tail<R> {
        ordinary_gamma::tail(a, times_exp(rate, x))
    }

    fn exact_tail([a, rate]: [f64; 2], x: f64) -> Tail {
        gamma_tail(a, point(rate, x))
    }

    fn guess([a, rate]: [f64; 2], level: TailMass) -> Option<f64> {
        Some(match gamma_guess(a, level) {
            ..1e-100 => (level.ln_lower() + ln_gamma_1p(a)) / a - ln(rate),
            y => ln_ratio(y, rate),
        })
    }

    fn moment([a, rate]: [f64; 2], moment: Summary) -> Option<f64> {
        // Each cumulant times a power of `a` that keeps it in range: the order's own below 1, and one less above.
        let cumulant = |order: u32| {
            let power = |count: u32, factor: f64| (0..count).fold(factor, |product, _| product * a);
            match a {
                ..1.0 => {
                    [1.0, -2.0, 6.0][order as usize - 2]
                        + power(order, polygamma(order - 1, a + 1.0))
                }
                ..1e20 => power(order - 1, polygamma(order - 1, a)),
                _ => [1.0, -1.0, 2.0][order as usize - 2],
            }
        };
        let (second, large) = (cumulant(2), a.max(1.0));
        Some(match moment {
            Mean if a < 1.0 => digamma(a) - ln(rate),
            Mean => ln_ratio(a, rate) + digamma_excess(a),
            Variance | StdDev => dispersion(moment, large.sqrt() / a, second),
            Skewness => cumulant(3) / (second * second.sqrt()) / large.sqrt(),
            Kurtosis => cumulant(4) / (second * second) / large,
            Median => return None,
            Mode => ln_ratio(a, rate),
            Entropy if a < 1.0 => a + ln_gamma(a) + 1.0 - a * digamma(a + 1.0),
            Entropy => gamma_entropy(a, 0.0),
        })
    }

    fn gradient<R: Real>([a, rate]: [R; 2], x: R) -> (R, [R; 2]) {
        let lack = a - times_exp(rate, x);
        (lack, [x + ln_quotient(rate, a + 1.0) - digamma_minus_ln_1p(a), lack / rate])
    }

    fn quantile_gradient([a, rate]: [f64; 2], x: f64) -> [f64; 2] {
        [gamma_velocity(a, point(rate, x)), -1.0 / rate]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (top, deviation) = (sample.ends().1, sample.moments().1);
        let a = sample
            .fixed(0)
            .unwrap_or((1.0 + of::hypot(1.0, 2.0 * deviation)) / (2.0 * deviation * deviation));
        vec![[a, of::times_exp(a / sample.mean_of(|x| exp(x - top)), -top)]]
    }
}
