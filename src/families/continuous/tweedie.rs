use crate::families::toolkit::*;
use crate::random::counts::poisson;
use crate::random::gamma::with_gamma;
use crate::special::gaussian::normal_tail_at;
use crate::special::hump;
use crate::special::incomplete::{gamma_guess, gamma_tail};
use crate::special::polygamma::digamma_excess;
use crate::special::quadrature::{gauss, sum_weighted};
use crate::special::velocity::gamma_velocity;

family! {
    /// The Tweedie distribution for a `power` between 1 and 2: a sum of a Poisson number of gamma amounts, such
    /// as a year's claims. Its variance is `dispersion mean^power`.
    ///
    /// It has the mass `exp(-λ)` at 0, which `log_prob(0)` gives, with
    /// `λ = mean^(2 - power) / (dispersion (2 - power))`. Above 0 its density is the sum over `j ≥ 1` of
    /// `Poisson(j; λ)` times a gamma's, of concentration `j (2 - power)/(power - 1)` and mean `j mean/λ`.
    ///
    /// The parameters are the `mu`, `phi` and `power` of R's `dtweedie`. The mode is 0, and the entropy NaN.
    ///
    #[cfg_attr(doc, doc = plot!("tweedie"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let claims = Tweedie::new(4.0f64, 2.0, 1.5)?;
    /// assert!((claims.cdf_one(0.0)? - (-2f64).exp()).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a Poisson draw and then a gamma draw. Each series starts at its largest term (Dunn and Smyth,
    /// 2005).
    #[doc(alias("dtweedie", "CompoundPoissonGamma"))]
    pub continuous Tweedie "tweedie" {
        /// From the mean, the dispersion and the power.
        new(mean: Positive as Mean, dispersion: Positive, power: BetweenOneAndTwo) = Formulas;
    }
}

pub struct Formulas;

/// Above this count of amounts, or this concentration of their sum, floats no longer tell its terms apart.
const HUGE: f64 = 1e17;

/// `x^(2 - power) / (dispersion (2 - power))`: at the mean, the mean count.
fn count_at([_, dispersion, power]: [f64; 3], x: f64) -> ExtendedFloat {
    let (c, log) = (2.0 - power, (2.0 - power) * ln(x));
    ExtendedFloat::new(exp(log) / dispersion / c, 0.0, || log - ln(dispersion) - ln(c))
}

/// `size (exp(t) - 1 - t)`, given `size exp(t)`, which has more digits than a large `t` would leave it.
fn times_gap(size: ExtendedFloat, grown: ExtendedFloat, t: f64) -> f64 {
    match t {
        1.0.. => grown.value * (1.0 - (1.0 + t) * exp(-t)),
        _ if size.value.is_normal() => size.value * exp_gap(t),
        _ => of::times_exp(exp_gap(t), size.ln()),
    }
}

/// A number times a factor.
fn scaled(size: ExtendedFloat, factor: f64) -> ExtendedFloat {
    let plain =
        if size.value.is_normal() { size.value * factor } else { exp(size.ln() + ln(factor)) };
    ExtendedFloat::new(plain, 0.0, || size.ln() + ln(factor))
}

/// The series at a positive value. Its terms are `exp(-deviance)` times a hump in the count, which depends on the
/// value only through the place of its peak.
struct Series {
    /// `2 - power`, and the concentration of one amount.
    c: f64,
    shape: f64,
    /// The log of the value over the mean.
    log: f64,
    rate: ExtendedFloat,
    peak: ExtendedFloat,
    /// The value in scales of the amounts.
    y: ExtendedFloat,
    deviance: f64,
}

impl Series {
    fn new(params @ [mean, _, power]: [f64; 3], x: f64) -> Self {
        let (c, shape, log) = (2.0 - power, (2.0 - power) / (power - 1.0), ln_ratio(x, mean));
        let (rate, peak) = (count_at(params, mean), count_at(params, x));
        let whole = scaled(rate, shape);
        let y = if (x / mean).is_normal() {
            scaled(whole, x / mean)
        } else {
            ExtendedFloat::new(exp(whole.ln() + log), 0.0, || whole.ln() + log)
        };
        let deviance = times_gap(peak, rate, -c * log)
            + times_gap(scaled(peak, shape), y, (power - 1.0) * log);
        Self { c, shape, log, rate, peak, y, deviance }
    }

    /// The log of the hump's integral, and the means under it of some functions of the count and its deviance.
    fn hump(&self, f: &dyn Fn(f64, f64) -> [f64; 2]) -> (f64, [f64; 2]) {
        let (peak, stiffness) = (self.peak.value, 1.0 + self.shape);
        let deviation = (peak / stiffness).sqrt();
        if peak > 1e40 {
            let ln_width = HALF_LN_TAU + 0.5 * (self.peak.ln() - ln(stiffness));
            return (ln_width, f(peak.min(1e290), 0.5 / stiffness));
        }
        // A wide hump that is clear of 0 is a trapezoid rule with any step, and a narrow one takes every count.
        let is_wide = deviation > 2.0 && peak > 15.0 * deviation;
        let fall = |count: f64, excess: f64| deviance(count, self.peak, excess);
        let log = |count: f64, fall: f64| {
            -stiffness * fall - remainder(count) - remainder(count * self.shape)
        };
        let at = |count: f64| log(count, fall(count, peak - count));
        let centre = match peak.floor() {
            _ if is_wide => peak,
            below if below >= 1.0 && at(below) > at(below + 1.0) => below,
            below => below + 1.0,
        };
        let (top, step) = (at(centre), if is_wide { 0.6 * deviation } else { 1.0 });
        let [total, sums @ ..] = hump::integrals(step, &|offset| {
            let count = centre + offset;
            if count < 1.0 {
                return [0.0; 3];
            }
            let fall = fall(count, peak - centre - offset);
            let weight = exp((log(count, fall) - top).min(600.0));
            let [first, second] = f(count, fall).map(|own| own * weight);
            [weight, first, second]
        });
        (top + ln(total), sums.map(|sum| sum / total))
    }

    /// The log density of the log of the value.
    fn ln_power(&self) -> f64 {
        self.hump(&|_, _| [0.0; 2]).0 + 0.5 * ln(self.shape) - 2.0 * HALF_LN_TAU - self.deviance
    }

    /// The sum over the counts from 1 of their chances times their tails on one side, and times a weight that
    /// takes the count's offset from its mean.
    fn side(&self, upper: bool, weight: &dyn Fn(f64) -> f64) -> Tail {
        let (rate, is_tilted) = (self.rate.value, (self.log > 0.0) == upper);
        let centre = if is_tilted { self.peak.value } else { rate }.floor().max(1.0);
        // A large count is rounded, and its chance then comes from its offset.
        let lead = match is_tilted && centre > 1e15 && (self.c * self.log).abs() < 0.5 {
            true => rate * exp_m1(self.c * self.log),
            false => centre - rate,
        };
        let log = |offset: f64| {
            let count = (centre + offset).max(1.0);
            let chance =
                -deviance(count, self.rate, -(lead + offset)) - remainder(count) - 0.5 * ln(count);
            let own = gamma_tail(count * self.shape, self.y).side(upper);
            (own.factor, own.exponent + chance - HALF_LN_TAU)
        };
        let top =
            [0.0, 1.0].map(log).map(|own| ln(own.0) + own.1).into_iter().fold(f64::MIN, f64::max);
        let term = |offset: f64| {
            let (factor, exponent) = log(offset);
            of::times_exp(factor, (exponent - top).min(700.0))
        };
        if top < -1e15 {
            return Tail::lower(weight(lead), top);
        }
        // The terms are no sharper than the hump, nor much wider than the Poisson's.
        let deviation = (centre / (1.0 + self.shape)).sqrt();
        if deviation > 2.0 && centre > 200.0 && self.shape < 1e3 {
            let [_, sum] = hump::integrals(0.6 * deviation, &|offset| {
                let own = term(offset);
                [own, own * weight(lead + offset)]
            });
            return Tail::lower(sum, top);
        }
        let above = sum_weighted(&|t| term(1.0 + t), &|t| weight(lead + 1.0 + t), f64::INFINITY);
        Tail::lower(above + sum_weighted(&|t| term(-t), &|t| weight(lead - t), centre - 1.0), top)
    }

    fn is_normal(&self) -> bool {
        self.peak.value.min(self.peak.value * self.shape) > HUGE || self.deviance > 1e17
    }

    fn tail(&self) -> Tail {
        if self.is_normal() {
            return normal_tail_at((SQRT_2 * self.deviance.sqrt()).copysign(self.log));
        }
        Tail::smaller(self.log > 0.0, &|upper| match self.side(upper, &|_| 1.0) {
            own if upper => own,
            own => own.plus(Tail::lower(1.0, -self.rate.value)),
        })
    }
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::Mixed(Bound::ZERO, Bound::INFINITY);

    fn log_prob<R: Real>(_: [R; 3], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn exact_log_prob(params @ [mean, ..]: [f64; 3], x: f64) -> Option<f64> {
        Some(if x == 0.0 {
            -count_at(params, mean).value
        } else {
            Series::new(params, x).ln_power() - ln(x)
        })
    }

    fn sample<D: Draws>(draws: &mut D, [mean, dispersion, power]: [D::Column; 3]) -> D::Column {
        // A greater count would not change a float of the sum.
        let rate = lanes!(draws, |mean, dispersion, power| (mean.powf(-power + 2.0)
            / dispersion
            / (-power + 2.0))
            .min(1e60));
        let shape = lanes!(draws, |power| (-power + 2.0) / (power - 1.0));
        let count = poisson(draws, rate);
        let a = lanes!(draws, |count, shape| count.max(1.0) * shape);
        let amount = with_gamma(
            draws,
            a,
            |draws, g| lanes!(draws, |mean, rate, shape, g| g / (rate * shape) * mean),
            |draws, ln_g| {
                lanes!(draws, |mean, rate, shape, ln_g| times_exp(mean, ln_g - (rate * shape).ln()))
            },
        );
        // An amount that underflows must not pass for none.
        let least = match draws.dtype() {
            crate::DType::F64 => f64::MIN_POSITIVE,
            crate::DType::F16 => 6e-8,
            _ => f32::MIN_POSITIVE.into(),
        };
        lanes!(draws, |count, amount| count.gt(0.0).pick(amount.max(least), 0.0))
    }

    fn samples_in_f64(_: [Extent; 3]) -> bool {
        true
    }

    fn exact_tail(params @ [mean, ..]: [f64; 3], x: f64) -> Tail {
        if x > 0.0 {
            return Series::new(params, x).tail();
        }
        let rate = count_at(params, mean);
        Tail::of_hazard(Number::<f64>(rate.value), Number(rate.ln())).values().flipped()
    }

    /// From the gamma with the mean and the variance of a positive value.
    fn guess(params @ [mean, _, power]: [f64; 3], level: TailMass) -> Option<f64> {
        let (rate, shape) =
            (count_at(params, mean).value.clamp(1e-300, 1e100), (2.0 - power) / (power - 1.0));
        let (none, any) = (exp(-rate), -exp_m1(-rate));
        let count = rate / any;
        let a = count / (1.0 / shape + (1.0 - count * none).max(0.0));
        let own = match level.is_upper() {
            true => TailMass::from_log((level.ln_mass - ln(any)).min(-1e-16), true),
            false if none < 1e-17 * level.mass => level,
            false => TailMass::new(((level.mass - none) / any).clamp(1e-300, 1.0), false),
        };
        Some(mean / any * (gamma_guess(a, own) / a))
    }

    fn moment([mean, dispersion, power]: [f64; 3], moment: Summary) -> Option<f64> {
        let spread = of::times_exp(dispersion.sqrt(), (0.5 * power - 1.0) * ln(mean));
        let deviation = of::times_exp(dispersion.sqrt(), 0.5 * power * ln(mean));
        Some(match moment {
            Mean => mean,
            Variance => deviation * deviation,
            StdDev => deviation,
            Skewness => power * spread,
            Kurtosis => power * (2.0 * power - 1.0) * spread * spread,
            Median => return None,
            Mode => 0.0,
            Entropy => f64::NAN,
        })
    }

    fn gradient<R: Real>(_: [R; 3], _: R) -> (R, [R; 3]) {
        no_gradient()
    }

    fn exact_gradient(
        params @ [mean, dispersion, power]: [f64; 3],
        x: f64,
    ) -> Option<(f64, [f64; 3])> {
        let (c, rate) = (2.0 - power, count_at(params, mean));
        let per = |size: ExtendedFloat, top: f64, bottom: f64| match size.value * top / bottom {
            plain if plain.is_normal() && size.value.is_normal() => plain,
            _ => of::times_exp(top, size.ln() - ln(bottom)),
        };
        if x == 0.0 {
            return Some((
                0.0,
                [per(rate, -c, mean), per(rate, 1.0, dispersion), per(rate, c * ln(mean) - 1.0, c)],
            ));
        }
        let own @ Series { shape, log, peak, y, deviance, .. } = Series::new(params, x);
        let bend = |x: f64| x * digamma_excess(x);
        let stiffness = 1.0 + shape;
        // The derivatives of the hump's log in the log of its peak, by scaling the count, and in the shape.
        let is_wide = peak.value > 1e3 * stiffness;
        let [by_peak, by_shape] = own
            .hump(&|count, fall| {
                let by_peak = match is_wide {
                    true => -stiffness * fall - bend(count) - bend(count * shape),
                    false => stiffness * (count - peak.value),
                };
                [by_peak, fall + bend(count * shape) / shape]
            })
            .1;
        // The derivative of the deviance in the power, but for its part in the log of the value.
        let near = |t: f64| t * exp(-c * log * t) * exp_m1(log * t);
        let moment = match log.abs() < 1.0 {
            true => per(peak, c * log * log * gauss(&near, 0.0, 1.0), 1.0),
            false => {
                times_gap(y, scaled(peak, shape), (1.0 - power) * log) * stiffness
                    - times_gap(rate, peak, c * log) / c
            }
        };
        let by_mean = if log < 1.0 {
            per(rate, c * exp_m1(log), mean)
        } else {
            per(y, (1.0 - power) * exp_m1(-log), mean)
        };
        let pull = if log < 1.0 {
            per(peak, shape * exp_m1((power - 1.0) * log), 1.0)
        } else {
            per(y, -exp_m1((1.0 - power) * log), 1.0)
        };
        let by_power =
            (deviance - by_peak) * ln(x) - moment + by_peak / c + stiffness * stiffness * by_shape;
        Some((
            (c * by_peak - 1.0 - pull) / x,
            [by_mean, (deviance - by_peak) / dispersion, by_power],
        ))
    }

    fn quantile_gradient(params: [f64; 3], x: f64) -> [f64; 3] {
        if x == 0.0 || x == f64::INFINITY { [0.0; 3] } else { velocities(params, x, 0.0) }
    }

    fn scaled_quantile_gradient(params: [f64; 3], x: f64, ln_factor: f64) -> Option<[f64; 3]> {
        Some(velocities(params, x, ln_factor))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let (mean, deviation) = sample.moments();
        let spread = (deviation / mean) * (deviation / mean);
        // The share of zeros gives the mean count, and with the variance, the power.
        let rate = -ln(sample.mean_of(|x| f64::from(x == 0.0)));
        let own =
            if rate.is_finite() { (2.0 - 1.0 / (spread * rate)).clamp(1.2, 1.9) } else { 1.6 };
        let power = sample.fixed(2).unwrap_or(own);
        vec![[mean, spread * exp((2.0 - power) * ln(mean)), power]]
    }
}

/// How a quantile moves, times `exp(ln_factor)`: by way of the mean count, and of the concentration and the scale
/// of an amount.
fn velocities(params @ [mean, dispersion, power]: [f64; 3], x: f64, ln_factor: f64) -> [f64; 3] {
    let own @ Series { c, shape, rate, y, log, .. } = Series::new(params, x);
    let ln_power = own.ln_power();
    // The log of the value moves with the log of the mean count by this.
    let Tail::<f64> { factor, exponent, .. } =
        if own.is_normal() || ln_power < -1e9 && own.peak.value > 1e3 * (1.0 + shape) {
            // The deviance alone counts there.
            let ln_relative = |t: f64| if t > 700.0 { t - ln(t) } else { ln(of::exp_relative(t)) };
            Tail::lower(1.0, ln_relative(-c * log) - ln_relative((power - 1.0) * log))
        } else {
            let upper = own.tail().is_upper();
            let sum = own.side(upper, &|offset| if upper { offset } else { -offset });
            let sum = if upper { sum } else { sum.plus(Tail::lower(1.0, rate.ln() - rate.value)) };
            Tail::lower(sum.factor, sum.exponent - ln_power)
        };
    let by_shape = own.hump(&|count, _| [count * gamma_velocity(count * shape, y), 0.0]).1[0];
    // Where that motion is too large for a float, the others are taken in its units.
    let (lift, ln_unit) =
        (1.0 / (power - 1.0), if exponent > 300.0 { exponent.min(f64::MAX) } else { 0.0 });
    let (by_rate, one) = (of::times_exp(factor, (exponent - ln_unit).min(300.0)), exp(-ln_unit));
    let parts = [
        (c * by_rate + (power - 1.0) * one, mean),
        (one - by_rate, dispersion),
        (
            (one - by_rate) * ln(mean)
                + by_rate / c
                + times_log(one, lift - lift * lift * by_shape),
            1.0,
        ),
    ];
    parts.map(|(own, unit)| of::times_exp(own, ln_ratio(x, unit) + (ln_unit + ln_factor)))
}
