use crate::families::toolkit::*;
use crate::special::even_rule::gaussian_integral;
use crate::special::gaussian::*;
use crate::special::quadrature::integrate_outward;
use crate::special::solve::solve;

family! {
    /// Azzalini's skew-normal distribution.
    ///
    /// Density: `2 φ(z) Φ(skew z) / scale`, with `z = (x - loc)/scale`.
    ///
    /// The skew is SciPy's `a`.
    ///
    #[cfg_attr(doc, doc = plot!("skew_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let d = SkewNormal::new(0.0f64, 1.0, 1.0)?;
    /// assert!((d.cdf_one(0.0)? - 0.25).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw mixes a normal with the size of another. The tails and the entropy come from
    /// quadrature.
    #[doc(alias("skewnorm"))]
    pub continuous SkewNormal "skew_normal" {
        /// From the location, the scale and the skew.
        new(loc: Finite as Location, scale: Positive as Scale, skew: Finite) = Formulas;
    }
}

pub struct Formulas;

/// `(skew, 1)` over its length.
fn direction<R: Real>(skew: R) -> (R, R) {
    let unit = skew.abs().max(1.0).recip();
    let length = (skew * unit).mul_add(skew * unit, unit * unit).sqrt();
    (skew * unit / length, unit / length)
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::REAL;

    fn log_prob<R: Real>([loc, scale, skew]: [R; 3], x: R) -> Sum<R> {
        let constant = scale.ln() + (HALF_LN_TAU - LN_2);
        let z = standardize(x, loc, scale);
        Sum::of(z * -0.5 * z) - constant + normal_tail(skew.times_log(z)).log(1.0.into())
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale, skew]: [D::Column; 3]) -> D::Column {
        let (folded, plain) =
            (lanes!(draws, |skew| direction(skew).0), lanes!(draws, |skew| direction(skew).1));
        let (y, z) = (draws.noise(Noise::Normal), draws.noise(Noise::Normal));
        lanes!(draws, |loc, scale, folded, plain, y, z| scale
            .mul_add(folded.mul_add(y.abs(), plain * z), loc))
    }

    /// From Owen's T, in the arguments that keep its second at most 1.
    fn tail<R: Real>([loc, scale, skew]: [R; 3], x: R) -> Tail<R> {
        let (side, a) = (R::from(1.0).copysign(skew), skew.abs());
        let z = standardize(x, loc, scale) * side;
        let (h, slope) = (z.abs() * a.max(1.0), a.min(a.recip()));
        let rule = gaussian_integral((h * slope).square() * -0.5, |square| {
            (slope.square() * square + 1.0).recip()
        });
        let twice_t = (h * h * -0.5).exp() * slope * rule / PI;
        let [outer, inner] = [z, h].map(|own| normal_tail(own.abs()).plain((-1.0).into()));
        let within = erf_tail(z.abs() * FRAC_1_SQRT_2).plain(1.0.into());
        // The light tail beyond `|z|` is the first less the second.
        let (first, second) =
            (a.gt(1.0).pick(twice_t, outer), a.gt(1.0).pick(inner * within, twice_t));
        let light = first - second;
        let (below, above) = (z.gt(0.0).pick(within, 0.0) + light, outer * 2.0 - light);
        let is_lower = z.le(0.0) | below.lt(0.5);
        let own = is_lower.pick(below, above);
        // The rounding of the exponent, times the cancellation, must stay within the bound.
        let is_accurate = (first * h.mul_add(h, 4.0)).lt(own * 1000.0) & own.gt(1e-20);
        Tail::lower(is_accurate.pick(own * is_lower.pick(side, -side), f64::NAN), 0.0)
    }

    fn exact_tail([loc, scale, skew]: [f64; 3], x: f64) -> Tail {
        // Mirrored to a positive skew, each tail is then a sum, or a difference of at most half.
        let z = standardize_one(x, loc, scale) * skew.signum();
        let (remainder, outer) =
            (owens_remainder(z.abs().min(1e200), skew.abs()), normal_tail_at(z));
        let tail = match z {
            ..=0.0 => remainder,
            ..0.5 => Tail::lower(
                erf_tail_at(z * FRAC_1_SQRT_2).value(false) + remainder.value(false),
                0.0,
            ),
            _ => {
                let overlap =
                    remainder.factor * exp((remainder.exponent - outer.exponent).min(0.0));
                Tail::upper(
                    2.0 * outer.factor.abs() - overlap.min(outer.factor.abs()),
                    outer.exponent,
                )
            }
        };
        tail.flipped_if(skew.is_sign_negative())
    }

    fn moment([loc, scale, skew]: [f64; 3], moment: Summary) -> Option<f64> {
        let (size, mean) = (skew.abs(), direction(Number::<f64>(skew)).0.0 / SQRT_HALF_PI);
        let variance = 1.0 - mean * mean;
        let ratio = mean / variance.sqrt();
        // The entropy of which sign the skew gives a value of this size.
        let doubt = |z: f64| {
            let sides = [false, true]
                .map(|upper| normal_tail_at(size * z).ln(upper))
                .map(|log| times_log(exp(log), -log));
            2.0 * exp(-0.5 * z * z - HALF_LN_TAU) * (sides[0] + sides[1])
        };
        Some(match moment {
            Mean => scale.fma(mean, loc),
            Variance | StdDev => dispersion(moment, scale, variance),
            Skewness => (2.0 - 0.5 * PI) * ratio * ratio * ratio,
            Kurtosis => 2.0 * (PI - 3.0) * (ratio * ratio) * (ratio * ratio),
            // Within the square of the skew, and closer than a search can get.
            Median if size < 1e-6 => scale.fma(mean, loc),
            Median => return None,
            Mode if skew == 0.0 => loc,
            Mode => {
                let peak =
                    solve((0.0, 1.0), 0.5, &mut |z| (z * mills_at(-size * z) - size, f64::NAN));
                scale.fma(peak.copysign(skew), loc)
            }
            Entropy => {
                ln(scale) + NORMAL_ENTROPY - LN_2
                    + integrate_outward(&doubt, 1.0 / (1.0 + size), 40.0)
            }
        })
    }

    fn gradient<R: Real>([loc, scale, skew]: [R; 3], x: R) -> (R, [R; 3]) {
        let z = standardize(x, loc, scale);
        let pull = pull(skew.times_log(z));
        let slope = skew.mul_add(pull, -z);
        let [by_value, stretch] = per(scale, [slope, z.mul_add(slope, 1.0)]);
        (by_value, [-by_value, -stretch, z * pull])
    }

    fn quantile_gradient([loc, scale, skew]: [f64; 3], x: f64) -> [f64; 3] {
        let z = standardize_one(x, loc, scale);
        [1.0, z, scale * pull(Number::<f64>(times_log(skew, z))).0 / skew.fma(skew, 1.0)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let (mean, deviation) = sample.moments();
        let side = 1f64.copysign(
            sample.mean_of(|x| ((x - mean) / deviation) * ((x - mean) / deviation) * (x - mean)),
        );
        // The likelihood is stationary at a skew of 0, so no climb crosses it.
        [side, -side]
            .map(|side| [mean - 0.9 * side * deviation, 1.35 * deviation, 1.5 * side])
            .into()
    }
}

/// The normal's density over its cdf.
fn pull<R: Real>(t: R) -> R {
    let (ratio, density) = (mills(t.abs()), (t * -0.5).mul_add(t, -HALF_LN_TAU).exp());
    t.lt(0.0).pick(ratio.recip(), density / (-density).mul_add(ratio, 1.0))
}
