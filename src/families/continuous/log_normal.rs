use crate::drivers::instance::Form;
use crate::families::toolkit::*;
use crate::special::gaussian::{normal_quantile, normal_tail};

family! {
    /// The exponential of a normal variable.
    ///
    /// Density: `exp(-z²/2) / (x scale √(2π))`, with `z = (ln x - loc)/scale`.
    ///
    /// SciPy's `s` is `scale`, and its `scale` is `exp(loc)`. R has `meanlog` and `sdlog`.
    ///
    #[cfg_attr(doc, doc = plot!("log_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let income = LogNormal::new(0.0f64, 0.5)?;
    /// assert!((income.median()?[[]] - 1.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the exponential of a normal draw.
    #[doc(alias("lognorm", "dlnorm"))]
    pub continuous LogNormal "log_normal" {
        /// From the mean and the standard deviation of the normal underneath.
        new(loc: Finite, scale: Positive) = Formulas;
        /// From its own mean and standard deviation.
        from_mean(mean: Positive as Mean, std_dev: Positive) = ByMoments;
    }
}

pub struct Formulas;

/// The log density of a variable whose transform `y` is normal, less the log of the Jacobian.
#[inline(always)]
pub(super) fn ln_normal_of<R: Real>([loc, scale]: [R; 2], constant: R, y: R) -> Sum<R> {
    let z = (y - loc) / scale;
    (Sum::of(z * -0.5 * z) - constant).widened(z * y / scale)
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    #[inline(always)]
    fn log_prob<R: Real>(params @ [_, scale]: [R; 2], x: R) -> Sum<R> {
        let constant = scale.ln() + HALF_LN_TAU;
        ln_normal_of(params, constant, x.ln()) - x.ln()
    }

    fn exact_log_prob(_: [f64; 2], x: f64) -> Option<f64> {
        (x == 0.0).then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale]: [D::Column; 2]) -> D::Column {
        let z = draws.noise(Noise::Normal);
        lanes!(draws, |loc, scale, z| scale.mul_add(z, loc).exp())
    }

    fn tail<R: Real>([loc, scale]: [R; 2], x: R) -> Tail<R> {
        normal_tail((x.ln() - loc) / scale)
    }

    fn quantile<R: Real>([loc, scale]: [R; 2], level: TailMass<R>) -> R {
        scale.mul_add(normal_quantile(level), loc).exp()
    }

    fn link([loc, scale]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::LOG, Latent::Normal, loc, scale)
    }

    fn moment([loc, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        let (square, w) = (scale * scale, exp_m1(scale * scale));
        // sqrt(1 - exp(-square)), which the square's underflow must not spoil.
        let root = if scale < 1.0 {
            scale * of::exp_relative(-square).sqrt()
        } else {
            (-exp_m1(-square)).sqrt()
        };
        Some(match moment {
            Mean => exp((0.5 * scale).fma(scale, loc)),
            Variance | StdDev => {
                dispersion(moment, of::times_exp(root, scale.fma(scale, loc)), 1.0)
            }
            Skewness => (w + 3.0) * of::times_exp(root, 0.5 * square),
            Kurtosis => w * (16.0 + w * (15.0 + w * (6.0 + w))),
            Median => exp(loc),
            Mode => exp(scale.fma(-scale, loc)),
            Entropy => loc + ln(scale) + NORMAL_ENTROPY,
        })
    }

    fn gradient<R: Real>(params: [R; 2], x: R) -> (R, [R; 2]) {
        let by_params = normal_slopes(params, x.ln());
        (-(by_params[0] + 1.0) / x, by_params)
    }

    fn quantile_gradient([loc, scale]: [f64; 2], x: f64) -> [f64; 2] {
        [x, x * ((ln(x) - loc) / scale)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![sample.moments_of(ln).into()]
    }

    fn divergence([from, own]: [f64; 2], [to, other]: [f64; 2]) -> Option<f64> {
        Some(between_normals(shift(from, to, other), ln_ratio(own, other)))
    }
}

/// The derivatives of [`ln_normal_of`] in the two parameters. That in `y` is minus the first.
pub(super) fn normal_slopes<R: Real>([loc, scale]: [R; 2], y: R) -> [R; 2] {
    let z = (y - loc) / scale;
    per(scale, [z, z.mul_add(z, -1.0)])
}

/// The formulas in units of the mean, whose log would be rounded by more than a narrow law allows.
pub struct ByMoments;

/// The variance of the normal underneath.
fn variance<R: Real>([mean, deviation]: [R; 2]) -> R {
    (deviation / mean).square().ln_1p()
}

/// The parameters in units of the mean.
fn centred<R: Real>(params: [R; 2]) -> [R; 2] {
    [variance(params) * -0.5, variance(params).sqrt()]
}

/// The derivatives in the mean and the deviation, from those in the log of the mean and in the centred parameters.
fn chained<R: Real>(params @ [mean, deviation]: [R; 2], [by_loc, by_scale]: [R; 2]) -> [R; 2] {
    let by_ln_ratio = (by_scale / centred(params)[1] - by_loc) * -(-variance(params)).exp_m1();
    [(by_loc - by_ln_ratio) / mean, by_ln_ratio / deviation]
}

impl ByMoments {
    fn plain(params: [f64; 2]) -> [f64; 2] {
        let [loc, scale] = centred(params.map(Number::<f64>));
        [loc.0 + ln(params[0]), scale.0]
    }
}

impl Family<2> for ByMoments {
    const SUPPORT: Support = Support::NON_NEGATIVE;
    const RELATIONS: &'static [Relation] =
        &[Relation::Rule("`std_dev/mean` must be between 1e-15 and 1e15", |own| {
            (1e-15..=1e15).contains(&(own[1] / own[0]))
        })];

    fn log_prob<R: Real>(params: [R; 2], x: R) -> Sum<R> {
        let own = centred(params);
        ln_normal_of(own, own[1].ln() + HALF_LN_TAU, ln_quotient(x, params[0])) - x.ln()
    }

    fn exact_log_prob(_: [f64; 2], x: f64) -> Option<f64> {
        (x == 0.0).then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [mean, deviation]: [D::Column; 2]) -> D::Column {
        let [loc, scale] =
            [0, 1].map(|place| lanes!(draws, |mean, deviation| centred([mean, deviation])[place]));
        let z = draws.noise(Noise::Normal);
        lanes!(draws, |mean, loc, scale, z| scale.mul_add(z, loc).exp() * mean)
    }

    fn tail<R: Real>(params: [R; 2], x: R) -> Tail<R> {
        let [loc, scale] = centred(params);
        normal_tail((ln_quotient(x, params[0]) - loc) / scale)
    }

    fn quantile<R: Real>(params: [R; 2], level: TailMass<R>) -> R {
        let [loc, scale] = centred(params);
        scale.mul_add(normal_quantile(level), loc).exp_times(params[0])
    }

    fn guess(params: [f64; 2], level: TailMass) -> Option<f64> {
        Formulas::guess(Self::plain(params), level)
    }

    fn link([mean, deviation]: [Dual; 2]) -> Option<Link> {
        let ([loc, scale], values) = (
            Self::plain([mean.value, deviation.value]),
            [mean.value, deviation.value].map(Number::<f64>),
        );
        let dual = |value: f64, slopes: [f64; 2]| {
            let [by_mean, by_deviation] = chained(values, slopes.map(Number));
            mean.through(value, by_mean.0) + deviation.through(0.0, by_deviation.0)
        };
        Formulas::link([dual(loc, [1.0, 0.0]), dual(scale, [0.0, 1.0])])
    }

    fn moment(params @ [mean, deviation]: [f64; 2], moment: Summary) -> Option<f64> {
        let own = Formulas::moment(centred(params.map(Number::<f64>)).map(|own| own.0), moment)?;
        Some(match moment {
            Mean => mean,
            Variance | StdDev => dispersion(moment, deviation, 1.0),
            Median | Mode => mean * own,
            Entropy => own + ln(mean),
            Skewness | Kurtosis => own,
        })
    }

    fn gradient<R: Real>(params: [R; 2], x: R) -> (R, [R; 2]) {
        let slopes = normal_slopes(centred(params), ln_quotient(x, params[0]));
        (-(slopes[0] + 1.0) / x, chained(params, slopes))
    }

    fn quantile_gradient(params: [f64; 2], x: f64) -> [f64; 2] {
        let (params, log) = (params.map(Number::<f64>), Number(ln_ratio(x, params[0])));
        let [loc, scale] = centred(params);
        chained(params, [1.0.into(), (log - loc) / scale]).map(|slope| times_log(x, slope.0))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (loc, scale) = sample.moments_of(ln);
        let mean = exp(loc + 0.5 * scale * scale);
        vec![[mean, mean * exp_m1(scale * scale).sqrt()]]
    }

    fn as_other_form(params: [f64; 2]) -> Option<(&'static Form, Vec<f64>)> {
        Some((&<LogNormal>::forms()[0], Self::plain(params).into()))
    }
}
