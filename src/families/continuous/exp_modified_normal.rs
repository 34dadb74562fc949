use crate::families::toolkit::*;
use crate::special::gaussian::{mills, mills_gap, normal_quantile_at, normal_tail_at, strip};
use crate::special::quadrature::integrate_outward;
use crate::special::solve::solve;

family! {
    /// The exponentially modified normal distribution: a normal plus an independent exponential.
    ///
    /// Density: `rate exp(k²/2 - k z) Φ(z - k)`, with `z = (x - loc)/scale` and `k = scale rate`.
    ///
    /// SciPy's `exponnorm` has `K = 1/k`. The parameters are Stan's `mu`, `sigma` and `lambda`.
    ///
    #[cfg_attr(doc, doc = plot!("exp_modified_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let reaction = ExpModifiedNormal::new(400.0f64, 30.0, 0.025)?;
    /// assert!((reaction.std_dev_one()? - 50.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the sum of the two.
    #[doc(alias("exponnorm", "exp_mod_normal", "ExGaussian", "EMG"))]
    pub continuous ExpModifiedNormal "exp_modified_normal" {
        /// From the mean and the deviation of the normal, and the rate of the exponential.
        new(loc: Finite as Location, scale: Positive as Scale, rate: Positive as Rate) = Formulas;
    }
}

pub struct Formulas;

/// The density over the rate, as a factor and an exponent. Mills's ratio takes the place of a huge
/// exponential times a tiny normal tail.
fn excess<R: Real>([loc, scale, rate]: [R; 3], x: R) -> (R, R) {
    let (z, k) = (standardize(x, loc, scale), scale * rate);
    let (w, ratio) = (k - z, mills((k - z).abs()));
    let below = (w * -0.5).mul_add(w, -HALF_LN_TAU).exp() * ratio;
    let decay = z.is_finite().pick(k * k.mul_add(0.5, -z), (loc - x) * rate);
    (
        w.lt(0.0).pick(-below + 1.0, ratio),
        w.lt(0.0).pick(decay, (z * -0.5).mul_add(z, -HALF_LN_TAU)),
    )
}

/// The mean of the exponential given the sum, in scales, where `w = k - z` is 4 or more; and its
/// reciprocal less `w`. They are parts of Laplace's continued fraction.
fn far_share(w: f64) -> (f64, f64) {
    let rest = (2..=40).rev().fold(0.0, |rest, n| f64::from(n) / (w + rest));
    (1.0 / (w + rest), rest)
}

/// The normal's density at `w` over its upper tail there.
fn hazard<R: Real>(w: R) -> R {
    let (ratio, density) = (mills(w.abs()), (w * -0.5).mul_add(w, -HALF_LN_TAU).exp());
    w.gt(0.0).pick(ratio.recip(), density / (-density).mul_add(ratio, 1.0))
}

/// The means of the normal and of the exponential given their sum `z`, in scales.
fn shares(z: f64, k: f64) -> [f64; 2] {
    match k - z {
        w @ ..4.0 => {
            let own = hazard(Number::<f64>(w)).0;
            [k - own, own - w]
        }
        w => [z - far_share(w).0, far_share(w).0],
    }
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::REAL;
    // They cancel at a small rate.
    const HAS_TAIL_SLOPES: bool = false;

    fn log_prob<R: Real>(params @ [_, _, rate]: [R; 3], x: R) -> Sum<R> {
        let (factor, exponent) = excess(params, x);
        let factor = factor.ge(R::MIN_POSITIVE).pick(factor, f64::NAN);
        Sum::of(exponent) + ln_product(factor, rate)
    }

    fn exact_log_prob([loc, scale, rate]: [f64; 3], x: f64) -> Option<f64> {
        let (z, k) = (standardize_one(x, loc, scale), scale * rate);
        let is_normal = k - z > 1e300 || (k - z).is_nan();
        is_normal.then(|| -0.5 * z * z - HALF_LN_TAU - ln(scale))
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale, rate]: [D::Column; 3]) -> D::Column {
        let (z, e) = (draws.noise(Noise::Normal), draws.noise(Noise::Exponential));
        lanes!(draws, |loc, scale, rate, z, e| scale.mul_add(z, e / rate) + loc)
    }

    /// The sf is the normal's plus the density over the rate. The cdf is the difference, unless that cancels.
    fn tail<R: Real>(params @ [loc, scale, _]: [R; 3], x: R) -> Tail<R> {
        let (z, (factor, exponent)) = (standardize(x, loc, scale), excess(params, x));
        let (ratio, ln_density) = (mills(z.abs()), (z * -0.5).mul_add(z, -HALF_LN_TAU));
        let above = ratio.mul_add((ln_density - exponent).exp(), factor);
        let is_small = (above * exponent.exp()).lt(0.95);
        Tail::upper(is_small.pick(above, f64::NAN), exponent).unless(
            z.lt(0.0),
            Tail::lower(factor.lt(ratio * 0.95).pick(ratio - factor, f64::NAN), exponent),
        )
    }

    fn exact_tail([loc, scale, rate]: [f64; 3], x: f64) -> Tail {
        let (z, k) = (standardize_one(x, loc, scale), scale * rate);
        let hazard = ExtendedFloat::product(x - loc, rate);
        // A lower tail is in proportion to a tiny `k`, which may have underflowed.
        let (small, ln_rest) = (k.max(1e-100), (ln(scale) + ln(rate) - ln(1e-100)).min(0.0));
        let ln_rest = if k < small { ln_rest } else { 0.0 };
        match z {
            1e17.. if k < 1e100 => {
                Tail::of_hazard(Number::<f64>(hazard.value), Number(hazard.ln())).values()
            }
            _ if z.abs() > 1e100 || k > 1e100 => normal_tail_at(z),
            ..1.0 => Tail::lower(mills_gap(-z, small), -0.5 * z * z - HALF_LN_TAU + ln_rest),
            _ => {
                // The normal's mass between `z - k` and `z`, and the rest of the difference.
                let between = strip(Number::<f64>(z - small), Number(small)).0
                    * exp(-0.5 * (z - small) * (z - small) - HALF_LN_TAU);
                let rest =
                    -exp_m1(small * (0.5 * small - z)) * normal_tail_at(z - small).value(false);
                Tail::lower(between + rest, ln_rest)
            }
        }
    }

    fn guess([loc, scale, rate]: [f64; 3], level: TailMass) -> Option<f64> {
        let (z, k) = (normal_quantile_at(level), scale * rate);
        let hazard = -level.flipped().ln_lower();
        Some(
            loc + match level.is_upper() && k * k < 2.0 * hazard {
                true => (hazard + 0.5 * k * k) / rate,
                false if k < 1.0 => {
                    (scale * (z + 0.5)).max(hazard / rate + scale * z.min(0.0) * 0.5)
                }
                false => 0.9 / rate + z * of::hypot(scale, 0.7 / rate),
            },
        )
    }

    fn moment([loc, scale, rate]: [f64; 3], moment: Summary) -> Option<f64> {
        let (k, deviation) = (scale * rate, of::hypot(scale, 1.0 / rate));
        let share = 1.0 / of::hypot(k, 1.0);
        Some(match moment {
            Mean => loc + 1.0 / rate,
            Variance | StdDev => dispersion(moment, deviation, 1.0),
            Skewness => 2.0 * share * share * share,
            Kurtosis => 6.0 * (share * share) * (share * share),
            // The next terms of these expansions in `1/k` are below 1e-14 of them.
            Median if k > 3e3 => loc + (1.0 - 1.0 / (3.0 * k * k)) / rate,
            Median => return None,
            Mode if k > 1e8 => loc + 1.0 / rate,
            Mode if k < 1e-100 => {
                loc + scale * (-2.0 * (ln(scale) + ln(rate) + HALF_LN_TAU)).sqrt()
            }
            Mode => scale.fma(solve((0.0, 40.0), share, &mut |z| (shares(z, k)[0], f64::NAN)), loc),
            Entropy => {
                // In units of the wider part.
                let k = k.clamp(1e-18, 1e9);
                let integrand = |x: f64| {
                    let params = [0.0, k.min(1.0), k.max(1.0)].map(Number::<f64>);
                    let log = Self::log_prob(params, Number(x)).value.0.max(-800.0);
                    -log * exp(log)
                };
                let width = k.min(1.0);
                let edge = integrate_outward(&|t| integrand(-t), width, f64::INFINITY);
                let near = integrate_outward(&integrand, width, 1e-3);
                let rest =
                    integrate_outward(&|t| integrand(1e-3 + t), width.max(1e-3), f64::INFINITY);
                edge + near + rest + ln(scale).max(-ln(rate))
            }
        })
    }

    fn gradient<R: Real>([loc, scale, rate]: [R; 3], x: R) -> (R, [R; 3]) {
        let (z, k) = (standardize(x, loc, scale), scale * rate);
        let (w, own) = (k - z, hazard(k - z));
        // Further out these cancel: sooner in f32, which has fewer digits to lose.
        let by_value = w.lt(if R::IS_F32 { 1.0 } else { 4.0 }).pick(own / scale - rate, f64::NAN);
        let by_scale = k * rate - own.times_log(z + k) / scale;
        (by_value, [-by_value, by_scale, rate.recip() - (x - loc) - scale * (own - k)])
    }

    fn exact_gradient([loc, scale, rate]: [f64; 3], x: f64) -> Option<(f64, [f64; 3])> {
        let (z, k) = (standardize_one(x, loc, scale), (scale * rate).min(1e300));
        let (mean, rest) = far_share(k - z);
        let by_scale = (z * (z - mean) - k * mean) / scale;
        Some(((mean - z) / scale, [(z - mean) / scale, by_scale, (rest - z) * mean / rate]))
    }

    fn quantile_gradient([loc, scale, rate]: [f64; 3], x: f64) -> [f64; 3] {
        let z = standardize_one(x, loc, scale);
        let [normal, rest] = shares(z.clamp(f64::MIN, f64::MAX), (scale * rate).min(1e300));
        [1.0, normal, if z == f64::INFINITY { loc - x } else { -scale * rest } / rate]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let (mean, deviation) = sample.moments();
        let cube = |z: f64| z * z * z;
        let skewness = sample.mean_of(|x| cube((x - mean) / deviation));
        let share = exp(ln((0.5 * skewness).clamp(0.03, 0.8)) / 3.0);
        vec![[
            mean - share * deviation,
            deviation * (1.0 - share * share).sqrt(),
            1.0 / (share * deviation),
        ]]
    }
}
