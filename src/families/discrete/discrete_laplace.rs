use crate::families::toolkit::*;

family! {
    /// The discrete Laplace distribution, or two-sided geometric, on all the integers.
    ///
    /// It is the noise of differential privacy, but these draws come from floats, and so carry no guarantee of
    /// privacy. Canonne, Kamath and Steinke (2020) give an exact sampler.
    ///
    /// Mass: `tanh(rate/2) exp(-rate |k - loc|)`.
    ///
    /// It is SciPy's `dlaplace(rate, loc)`. A negative draw needs a signed dtype.
    ///
    #[cfg_attr(doc, doc = plot!("discrete_laplace"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let noise = DiscreteLaplace::new(0, 3f64.ln())?;
    /// assert!((noise.prob_one(0)? - 0.5).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a geometric on a random side.
    #[doc(alias("dlaplace", "TwoSidedGeometric"))]
    pub discrete DiscreteLaplace "discrete_laplace" {
        /// From the centre, an integer, and the rate.
        new([loc: Integer] rate: Positive) = Formulas;
    }
}

pub struct Formulas;

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::Integers(Bound::Fixed(f64::NEG_INFINITY), Bound::INFINITY);
    const HAS_TIES: bool = false;

    fn log_prob<R: Real>([loc, rate]: [R; 2], k: R) -> Sum<R> {
        let ln_top = ln_1m_exp(-rate) - (-rate).exp().ln_1p();
        Sum::exact((-rate).mul_add((k - loc).abs(), ln_top))
    }

    fn sample<D: Draws>(draws: &mut D, [loc, rate]: [D::Column; 2]) -> D::Column {
        let (u, e) = (draws.noise(Noise::Uniform), draws.noise(Noise::Exponential));
        lanes!(draws, |loc, rate, u, e| {
            let steps = (e / rate).floor();
            loc + (u.gt(0.0) & u.lt(sigmoid(-rate))).pick(-steps - 1.0, steps)
        })
    }

    fn tail<R: Real>([loc, rate]: [R; 2], k: R) -> Tail<R> {
        let (gap, factor) = (k - loc, ((-rate).exp() + 1.0).recip());
        Tail::upper(factor, -rate * (gap + 1.0))
            .unless(gap.lt(0.0), Tail::lower(factor, rate * gap))
    }

    fn quantile<R: Real>([loc, rate]: [R; 2], level: TailMass<R>) -> R {
        let depth = -(level.ln_mass + (-rate).exp().ln_1p()) / rate;
        loc + level.in_upper().pick(depth.floor(), -depth.floor())
    }

    fn guess(params: [f64; 2], level: TailMass) -> Option<f64> {
        let level = TailMass { mass: Number::<f64>(level.mass), ln_mass: Number(level.ln_mass) };
        Some(Self::quantile(params.map(Number), level).0.max(f64::MIN))
    }

    fn moment([loc, rate]: [f64; 2], moment: Summary) -> Option<f64> {
        let deviation = SQRT_2 * exp(-0.5 * rate) / -exp_m1(-rate);
        Some(match moment {
            Mean | Median | Mode => loc,
            Variance | StdDev => dispersion(moment, deviation, 1.0),
            Skewness => 0.0,
            Kurtosis => 3.0 + 1.0 / deviation / deviation,
            Entropy => {
                let mean_depth = exp(-rate) / of::exp_relative(-2.0 * rate.min(1e300));
                mean_depth - of::ln_1m_exp(-rate) + ln_1p(exp(-rate))
            }
        })
    }

    fn gradient<R: Real>([loc, rate]: [R; 2], k: R) -> (R, [R; 2]) {
        let mean_size = (-rate).exp() * -2.0 / (rate * -2.0).exp_m1();
        (0.0.into(), [0.0.into(), mean_size - (k - loc).abs()])
    }

    fn tail_gradient([loc, rate]: [f64; 2], k: f64) -> Option<(bool, [f64; 2])> {
        let steps = if k < loc { loc - k } else { k - loc + 1.0 };
        Some((k >= loc, [0.0, of::sigmoid(-rate) - steps]))
    }

    /// The centre is the median, unless rows are censored.
    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let loc = sample.fixed(0).unwrap_or(sample.median().floor());
        let inverse = 1.0 / sample.mean_of(|k| (k - loc).abs());
        vec![[
            if sample.is_censored { f64::NAN } else { loc },
            ln(inverse + of::hypot(inverse, 1.0)),
        ]]
    }
}
