use crate::families::standard::Unit;
use crate::families::toolkit::*;

family! {
    /// The asymmetric Laplace distribution: two exponential tails back to back. Its likelihood is that of
    /// quantile regression.
    ///
    /// Density: `exp(-κ z) / (scale (κ + 1/κ))` for `z ≥ 0`, and with `z/κ` in the exponent below, where
    /// `z = (x - loc)/scale` and `κ = asymmetry`.
    ///
    /// The asymmetry is the `kappa` of SciPy's `laplace_asymmetric`. Stan's `skew_double_exponential` takes
    /// the mass below the location, `tau = κ²/(1 + κ²)`, and `sigma = 2 scale κ/(1 + κ²)`.
    ///
    #[cfg_attr(doc, doc = plot!("asymmetric_laplace"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let residual = AsymmetricLaplace::new(0.0f64, 1.0, 3.0)?;
    /// assert!((residual.cdf_one(0.0)? - 0.9).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a difference of two exponential draws.
    #[doc(alias("laplace_asymmetric", "skew_double_exponential"))]
    pub continuous AsymmetricLaplace "asymmetric_laplace" {
        /// From the mode, the scale and the asymmetry. Above 1, that makes the left tail the longer.
        new(loc: Finite as KinkedLocation, scale: Positive as Scale, asymmetry: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The masses below and above the location.
fn split<R: Real>(asymmetry: R) -> Chance<R> {
    let (is_low, odds) = (asymmetry.lt(1.0), asymmetry.min(asymmetry.recip()).square());
    let (small, ln_large) = (odds / (odds + 1.0), -odds.ln_1p());
    let (large, ln_small) = ((odds + 1.0).recip(), asymmetry.ln().abs().mul_add(-2.0, ln_large));
    Chance::new(
        [is_low.pick(small, large), is_low.pick(large, small)],
        [is_low.pick(ln_small, ln_large), is_low.pick(ln_large, ln_small)],
    )
}

/// How far the log density has fallen from the location, and the log of that.
fn fall<R: Real>([loc, scale, asymmetry]: [R; 3], x: R) -> (R, R) {
    let (Unit { z, ln_z }, is_below) = (Unit::new(x, loc, scale), x.lt(loc));
    let plain = is_below.pick(-z / asymmetry, z * asymmetry);
    let log = ln_z + is_below.pick(-asymmetry.ln(), asymmetry.ln());
    let is_held = z.is_finite() & (z.abs().ge(R::MIN_POSITIVE) | x.eq(loc));
    (is_held.pick(plain, if R::FAST { f64::NAN.into() } else { log.exp() }), log)
}

/// `ln(κ + 1/κ)`.
fn ln_width<R: Real>(asymmetry: R) -> R {
    asymmetry.ln().abs() + asymmetry.min(asymmetry.recip()).square().ln_1p()
}

/// Those masses alone, or NaN where one is close to underflow.
fn masses<R: Real>(asymmetry: R) -> (R, R) {
    let odds = asymmetry * asymmetry;
    let above = (odds.gt(1e-100) & odds.lt(1e100)).pick((odds + 1.0).recip(), f64::NAN);
    (odds * above, above)
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::REAL;

    fn log_prob<R: Real>(params @ [_, scale, asymmetry]: [R; 3], x: R) -> Sum<R> {
        Sum::of(-ln_width(asymmetry)) - scale.ln() - fall(params, x).0
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale, asymmetry]: [D::Column; 3]) -> D::Column {
        let (e, f) = (draws.noise(Noise::Exponential), draws.noise(Noise::Exponential));
        let (right, left) = (
            lanes!(draws, |scale, asymmetry| scale / asymmetry),
            lanes!(draws, |scale, asymmetry| scale * asymmetry),
        );
        // In units of the longer side, so that two overflows cannot meet.
        lanes!(draws, |loc, asymmetry, right, left, e, f| {
            let ratio = asymmetry.min(asymmetry.recip()).square();
            let (long, short) = (ratio.mul_add(-f, e), ratio.mul_add(e, -f));
            asymmetry.lt(1.0).pick(long.times_log(right), short.times_log(left)) + loc
        })
    }

    fn tail<R: Real>([loc, scale, asymmetry]: [R; 3], x: R) -> Tail<R> {
        let ((p, q), z) = (masses(asymmetry), (x - loc) / scale);
        let (is_below, is_held) = (z.lt(0.0), z.is_finite());
        let (own, other) = (is_below.pick(p, q), is_below.pick(q, p));
        let exponent = is_held.pick(is_below.pick(z / asymmetry, -z * asymmetry), f64::NAN);
        let rest = (-own).mul_add(exponent.exp_m1(), other);
        let (is_inner, side) = (!rest.ge(0.5), is_below.pick(1.0, -1.0));
        Tail::lower(is_inner.pick(-rest, own) * side, is_inner.pick(0.0, exponent))
    }

    /// The same in logs.
    fn exact_tail(params @ [loc, _, asymmetry]: [f64; 3], x: f64) -> Tail {
        let (split, (Number(fall), Number(ln_fall))) =
            (split(Number::<f64>(asymmetry)), fall(params.map(Number::<f64>), Number(x)));
        let Chance { ln_p: Number(own), ln_q: Number(other), .. } =
            if x < loc { split } else { split.flipped() };
        let between = if fall < 1e-17 { ln_fall } else { of::ln_1m_exp(-fall) };
        match own - fall {
            outer if outer < -LN_2 => Tail::lower(1.0, outer),
            _ => Tail::upper(1.0, of::ln_add_exp(other, own + between)),
        }
        .flipped_if(x >= loc)
    }

    fn quantile<R: Real>([loc, scale, asymmetry]: [R; 3], level: TailMass<R>) -> R {
        let ((p, q), mass, upper) = (masses(asymmetry), level.mass.abs(), level.in_upper());
        let (own, other) = (upper.pick(q, p), upper.pick(p, q));
        // Past the location the ratio of masses is near 1, and what its rounding loses is put back.
        let (is_past, rise) = (mass.gt(own), (own - mass) / other);
        let ratio = is_past.pick(rise + 1.0, mass / own);
        let log = ratio.ln() + is_past.pick((rise - (ratio - 1.0)) / ratio, 0.0);
        let is_below = is_past & upper | !is_past & !upper;
        log.times_log(is_below.pick(scale * asymmetry, -scale / asymmetry)) + loc
    }

    fn guess([loc, ..]: [f64; 3], _: TailMass) -> Option<f64> {
        Some(loc)
    }

    fn moment([loc, scale, asymmetry]: [f64; 3], moment: Summary) -> Option<f64> {
        // In units of the longer tail's mean, where the other's is `ratio`.
        let (least, side) = (asymmetry.min(1.0 / asymmetry), 1f64.copysign(1.0 - asymmetry));
        let unit = if asymmetry < 1.0 { scale / asymmetry } else { scale * asymmetry };
        let gap = (1.0 - asymmetry).abs() / asymmetry.max(1.0) * (1.0 + least);
        let (ratio, variance) = (least * least, 1.0 + (least * least) * (least * least));
        Some(match moment {
            Mean => unit.fma(side * gap, loc),
            Variance | StdDev => dispersion(moment, unit, variance),
            Skewness => 2.0 * side * gap * (ratio + variance) / (variance * variance.sqrt()),
            Kurtosis => 6.0 - 12.0 * (ratio / variance) * (ratio / variance),
            Median => unit.fma(side * ln_1p(gap / (1.0 + ratio)), loc),
            Mode => loc,
            Entropy => 1.0 + ln(scale) + ln_width(Number::<f64>(asymmetry)).0,
        })
    }

    fn gradient<R: Real>(params @ [loc, scale, asymmetry]: [R; 3], x: R) -> (R, [R; 3]) {
        let (fall, least) = (fall(params, x).0, asymmetry.min(asymmetry.recip()));
        let pull = x.lt(loc).pick(-(scale * asymmetry).recip(), asymmetry / scale);
        // At the kink the two slopes have 0 between them.
        let pull = x.eq(loc).pick(0.0, pull);
        let lean =
            (-asymmetry + 1.0) / asymmetry.max(1.0) * (least + 1.0) / least.mul_add(least, 1.0);
        (-pull, [pull, (fall - 1.0) / scale, (lean + x.lt(loc).pick(fall, -fall)) / asymmetry])
    }

    fn quantile_gradient([loc, scale, asymmetry]: [f64; 3], x: f64) -> [f64; 3] {
        let above = split(Number::<f64>(asymmetry)).q.0;
        let by_asymmetry = -(x - loc).abs() / asymmetry - 2.0 * above * scale;
        [1.0, standardize_one(x, loc, scale), by_asymmetry]
    }

    /// The maximum over the other two is closed, so the location is chosen among some quantiles.
    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let at = |loc: f64| {
            let [above, below] =
                [1.0, -1.0].map(|side| sample.mean_of(|x| (side * (x - loc)).max(0.0)).sqrt());
            (above + below, [loc, (above * below).sqrt() * (above + below), (below / above).sqrt()])
        };
        let all =
            (2..19).map(|i| at(sample.fixed(0).unwrap_or(sample.quantile(f64::from(i) / 20.0))));
        all.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1).into_iter().collect()
    }
}
