use crate::families::toolkit::*;
use crate::special::growth::Growth;

family! {
    /// The Weibull distribution, of lifetimes and minima.
    ///
    /// Cdf: `1 - exp(-(x/scale)^concentration)`, for `x ≥ 0`.
    ///
    /// Density: `concentration u exp(-u)/x`, with `u = (x/scale)^concentration`.
    ///
    /// The concentration is R's `shape` and the `c` of SciPy's `weibull_min`. PyTorch takes the
    /// scale first.
    ///
    #[cfg_attr(doc, doc = plot!("weibull"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let lifetime = Weibull::new(2.0f64, 10.0)?;
    /// assert!((lifetime.log_sf_one(30.0)? + 9.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a power of an exponential.
    #[doc(alias("weibull_min", "dweibull"))]
    pub continuous Weibull "weibull" {
        /// From the concentration and the scale.
        new(concentration: Positive, scale: Positive as Scale) = Power<false>;
    }
}

/// `scale E^(1/k)` for a standard exponential `E`. `k` is the concentration, or minus that.
pub struct Power<const NEGATIVE: bool>;

impl<const NEGATIVE: bool> Power<NEGATIVE> {
    const SIGN: f64 = if NEGATIVE { -1.0 } else { 1.0 };
}

impl<const NEGATIVE: bool> Family<2> for Power<NEGATIVE> {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    #[inline(always)]
    fn log_prob<R: Real>([concentration, scale]: [R; 2], x: R) -> Sum<R> {
        let constant = ln_quotient(concentration, scale);
        let (k, log) = (concentration * Self::SIGN, ln_quotient(x, scale));
        Sum::minus_exp(k * log) + (k - 1.0).times_log(log) + constant
    }

    /// Where the power overflows, and the term beside it too.
    fn exact_log_prob([concentration, scale]: [f64; 2], x: f64) -> Option<f64> {
        (concentration * Self::SIGN * ln_ratio(x, scale) > 710.0).then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [k, scale]: [D::Column; 2]) -> D::Column {
        let e = draws.noise(Noise::Exponential);
        lanes!(draws, |k, scale, e| times_exp(scale, e.ln_normal() / k * Self::SIGN))
    }

    fn tail<R: Real>([k, scale]: [R; 2], x: R) -> Tail<R> {
        let ln_hazard = k * Self::SIGN * ln_quotient(x, scale);
        let tail = Tail::of_hazard(ln_hazard.exp(), ln_hazard);
        if NEGATIVE { tail.flipped() } else { tail }
    }

    fn quantile<R: Real>([k, scale]: [R; 2], level: TailMass<R>) -> R {
        times_exp(
            scale,
            if NEGATIVE { level.flipped() } else { level }.hazard().ln() / k * Self::SIGN,
        )
    }

    fn guess([_, scale]: [f64; 2], _: TailMass) -> Option<f64> {
        Some(scale)
    }

    fn link([k, scale]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::LOG, Latent::LogExponential, scale.ln(), k.recip() * Self::SIGN)
    }

    fn moment([concentration, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        let k = concentration * Self::SIGN;
        Some(match moment {
            Median => return None,
            Mode if (0.0..=1.0).contains(&k) => 0.0,
            Mode => of::times_exp(
                scale,
                if NEGATIVE { ln_1p(-1.0 / k) } else { ln_ratio(k - 1.0, k) } / k,
            ),
            Entropy => EULER * (1.0 - 1.0 / k) + ln_ratio(scale, concentration) + 1.0,
            _ => power_moment(moment, scale, &Growth::exponential(1.0 / k)),
        })
    }

    fn gradient<R: Real>([concentration, scale]: [R; 2], x: R) -> (R, [R; 2]) {
        let (k, log) = (concentration * Self::SIGN, ln_quotient(x, scale));
        let (power, excess) = ((k * log).exp(), (k * log).exp_m1());
        (
            (-k).mul_add(power, k - 1.0) / x,
            [(-log * Self::SIGN).mul_add(excess, concentration.recip()), k * excess / scale],
        )
    }

    fn quantile_gradient(params: [f64; 2], x: f64) -> [f64; 2] {
        power_velocity(params, x)
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let ((mean, deviation), unit) = (sample.moments_of(ln), 6f64.sqrt() / PI);
        vec![[1.0 / (unit * deviation), exp(mean + Self::SIGN * EULER * unit * deviation)]]
    }

    /// The log of the variable is a Gumbel, whose scale is the reciprocal of the concentration.
    fn divergence([from, own]: [f64; 2], [to, other]: [f64; 2]) -> Option<f64> {
        let ln_scales = if NEGATIVE { ln_ratio(other, own) } else { ln_ratio(own, other) };
        Some(between_gumbels(to * ln_scales, Pair::new(from, to)))
    }
}
