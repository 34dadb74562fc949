use super::gamma::gamma_entropy;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::special::growth::Growth;
use crate::special::incomplete::{gamma_guess, gamma_tail};
use crate::special::ordinary_gamma;
use crate::special::polygamma::{digamma, polygamma};
use crate::special::velocity::gamma_velocity;

family! {
    /// Stacy's generalized gamma distribution: `(x/scale)^power` is a gamma of rate 1. It holds the gamma,
    /// the Weibull and their inverses, and the log-normal as a limit.
    ///
    /// Density: `|power| y^concentration exp(-y) / (x Γ(concentration))`, for `x ≥ 0`, with
    /// `y = (x/scale)^power`.
    ///
    /// The concentration and the power are the `a` and `c` of SciPy's `gengamma`, and the `k` and `shape` of
    /// flexsurv's `dgengamma.orig`.
    ///
    #[cfg_attr(doc, doc = plot!("generalized_gamma"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let (own, weibull) = (GeneralizedGamma::new(1.0f64, 2.5, 3.0)?, Weibull::new(2.5f64, 3.0)?);
    /// assert!((own.sf_one(4.0)? - weibull.sf_one(4.0)?).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a power of a gamma draw, taken in logs. A fit starts from the profile of the likelihood in
    /// the power, which runs smoothly through the log-normal to the other sign.
    #[doc(alias("gengamma", "Stacy", "Amoroso"))]
    pub continuous GeneralizedGamma "generalized_gamma" {
        /// From the concentration, the power, which may be negative, and the scale.
        new(concentration: Positive, power: NonZero, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

/// The gamma variable, whose log survives where it is out of range.
fn point([_, power, scale]: [f64; 3], x: f64) -> ExtendedFloat {
    let (log, ratio) = (power * ln_ratio(x, scale), ExtendedFloat::quotient(x, scale));
    if !(0.5..700.0).contains(&log.abs()) || !ratio.value.is_normal() {
        // Near 1 the log has more digits than the variable.
        let rest = if log.abs() < 0.5 { exp_m1(log) - (exp(log) - 1.0) } else { 0.0 };
        return ExtendedFloat::new(exp(log), rest, || log);
    }
    // A large concentration magnifies the rounding of the log, so its whole octaves are taken exactly.
    let (Number(mantissa), Number(octaves)) = Number::<f64>(ratio.value).decompose();
    let whole = (log / LN_2).round_ties_even();
    let rest = power * (ln(mantissa) + ratio.rest / ratio.value);
    let factor = exp(power.fma(octaves, -whole).fma(LN_2, rest));
    ExtendedFloat::exact(factor * Number::<f64>(whole).power_of_two().0)
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>([a, power, scale]: [R; 3], x: R) -> Sum<R> {
        let log = ln_quotient(x, scale);
        let constant = Sum::of(ln_quotient(power.abs(), scale)) - a.ln_gamma();
        Sum::minus_exp(power * log) + a.mul_add(power, -1.0).times_log(log) + constant
    }

    fn exact_log_prob(params @ [a, power, _]: [f64; 3], x: f64) -> Option<f64> {
        let y = point(params, x);
        match y.value {
            f64::INFINITY => Some(f64::NEG_INFINITY),
            _ if x == 0.0 && a.fma(power, -1.0) == 0.0 => None,
            _ if x == 0.0 => Some(a.fma(power, -1.0) * f64::NEG_INFINITY),
            // The log of the variable has overflowed, which a small concentration can undo.
            _ if y.ln().is_infinite() => {
                Some(a * power * ln_ratio(x, params[2]) - ln_gamma(a) + ln_ratio(power.abs(), x))
            }
            _ => Some(ln_poisson(a, y) + ln(a) + ln_ratio(power.abs(), x)),
        }
    }

    fn sample<D: Draws>(draws: &mut D, [a, power, scale]: [D::Column; 3]) -> D::Column {
        let ln_g = with_gamma(draws, a, |draws, g| lanes!(draws, |g| g.ln()), |_, ln_g| ln_g);
        lanes!(draws, |power, scale, ln_g| times_exp(scale, ln_g / power))
    }

    fn tail<R: Real>([a, power, scale]: [R; 3], x: R) -> Tail<R> {
        let own = ordinary_gamma::tail(a, (power * ln_quotient(x, scale)).exp());
        own.unless(power.lt(0.0), own.flipped())
    }

    fn exact_tail(params @ [a, power, _]: [f64; 3], x: f64) -> Tail {
        gamma_tail(a, point(params, x)).flipped_if(power < 0.0)
    }

    fn guess([a, power, scale]: [f64; 3], level: TailMass) -> Option<f64> {
        let level = if power < 0.0 { level.flipped() } else { level };
        let ln_y = match gamma_guess(a, level) {
            ..1e-100 => (level.ln_lower() + ln_gamma_1p(a)) / a,
            y => ln(y),
        };
        Some(of::times_exp(scale, ln_y / power))
    }

    fn link([a, power, scale]: [Dual; 3]) -> Option<Link> {
        Link::new(Coordinate::LOG, Latent::LogGamma(a), scale.ln(), power.recip())
    }

    fn moment([a, power, scale]: [f64; 3], moment: Summary) -> Option<f64> {
        let step = (1.0 / power).clamp(-1e300, 1e300);
        // Below this the log is minus an exponential over the concentration, so only their ratio counts.
        let lift = if a.max(step.abs()) < 1e-30 { 1e-30 / a.max(step.abs()) } else { 1.0 };
        let room = a * lift;
        let growth = Growth {
            step: step * lift,
            room,
            cumulant: &|t| {
                t * ln(room)
                    + if t < 0.0 { ln_falling_excess(room, -t) } else { ln_rising_excess(room, t) }
            },
            derivative: &|order, t| polygamma(order - 1, room + t),
            two_sided: false,
        };
        Some(match moment {
            Median => return None,
            Mode if power > 0.0 && a.fma(power, -1.0) <= 0.0 => 0.0,
            Mode => {
                let peak = a.fma(power, -1.0) / power;
                let ln_peak = match peak {
                    0.5..2.0 => ln_1p(a - 1.0 - step),
                    _ => ln(if peak.is_finite() { peak } else { a - step }),
                };
                of::times_exp(scale, ln_peak / power)
            }
            Entropy => {
                let own = gamma_entropy(a.max(1e-308), 0.0) + digamma(a) / power;
                own + ln_ratio(scale, power.abs())
            }
            _ => power_moment(moment, scale, &growth),
        })
    }

    fn gradient<R: Real>([a, power, scale]: [R; 3], x: R) -> (R, [R; 3]) {
        let log = ln_quotient(x, scale);
        let (ln_y, ln_next) = (power * log, a.ln_1p());
        let lack = a - ln_y.exp();
        let by_shape = ln_y - ln_next - digamma_minus_ln_1p(a);
        (
            power.mul_add(lack, -1.0) / x,
            [by_shape, log.mul_add(lack, power.recip()), -power * lack / scale],
        )
    }

    fn quantile_gradient(params @ [a, power, scale]: [f64; 3], x: f64) -> [f64; 3] {
        let [by_power, by_scale] = power_velocity([power, scale], x);
        [x * (gamma_velocity(a, point(params, x)) / power), by_power, by_scale]
    }

    /// For each sign, the best of some powers. Given the power, the rest is the fit of a gamma.
    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let (centre, spread) = sample.moments_of(ln);
        let at = |power: f64| {
            // The log of the mean of the gamma variable, less the mean of its log.
            let gap = ln_1p(sample.mean_of(|x| exp_m1(power * (ln(x) - centre))));
            let own = (3.0 - gap + ((gap - 3.0) * (gap - 3.0) + 24.0 * gap).sqrt()) / (12.0 * gap);
            let a = sample.fixed(0).unwrap_or(own);
            let score = ln(power.abs()) + 0.5 * ln(a) - remainder(a) - a * gap;
            (score, [a, power, exp(centre + (gap - ln(a)) / power)])
        };
        let best = |sign: f64| {
            let powers = (-5..=4).map(|i| sign * exp(0.4 * f64::from(i)) / spread);
            let all = powers.map(|power| at(sample.fixed(1).unwrap_or(power)));
            all.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
        };
        [1.0, -1.0].into_iter().filter_map(best).collect()
    }
}
