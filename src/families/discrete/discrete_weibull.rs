use crate::families::peaked::Peaked;
use crate::families::toolkit::*;

family! {
    /// The discrete Weibull distribution: a Weibull variable rounded down, from 0.
    ///
    /// Mass: `exp(-(k/scale)^c) - exp(-((k + 1)/scale)^c)`, with `c = concentration`.
    ///
    /// It is PyMC's `DiscreteWeibull` with `q = exp(-scale^-concentration)` and `beta = concentration`.
    ///
    #[cfg_attr(doc, doc = plot!("discrete_weibull"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let cycles = DiscreteWeibull::new(2.0f64, 10.0)?;
    /// assert!((cycles.log_sf_one(19)? + 4.0).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is that of a Weibull, rounded down. Moments and entropy are sums of the mass.
    #[doc(alias("ddweibull"))]
    pub discrete DiscreteWeibull "discrete_weibull" {
        /// From the Weibull's concentration, from 0.05 to a million, and its scale, from 1e-15 to 1e15.
        new(concentration: Positive, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

/// The logs of the Weibull's cumulative hazard at `k`, at `k + 1`, and of its rise between them.
fn ln_hazards<R: Real>([c, scale]: [R; 2], k: R) -> [R; 3] {
    let next = c * ln_quotient(k + 1.0, scale);
    [c * ln_quotient(k, scale), next, next + ln_1m_exp(-c * k.abs().recip().ln_1p())]
}

fn ln_mass<R: Real>(params: [R; 2], k: R) -> R {
    let [own, _, rise] = ln_hazards(params, k);
    rise.lt(-40.0).pick(rise, ln_1m_exp(-rise.exp())) - own.exp()
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::COUNTS;
    const RELATIONS: &'static [Relation] =
        &[Relation::Within(0, 0.05, 1e6), Relation::Within(1, 1e-15, 1e15)];
    const HAS_TIES: bool = false;

    /// The exponentials magnify the rounding of their arguments, which only f64 has the digits for.
    fn log_prob<R: Real>(params: [R; 2], k: R) -> Sum<R> {
        Sum::exact(if R::IS_F32 { f64::NAN.into() } else { ln_mass(params, k) })
    }

    fn sample<D: Draws>(draws: &mut D, [c, scale]: [D::Column; 2]) -> D::Column {
        let e = draws.noise(Noise::Exponential);
        lanes!(draws, |c, scale, e| (e.ln() / c).exp_times(scale).floor())
    }

    fn tail<R: Real>(params: [R; 2], k: R) -> Tail<R> {
        let next = ln_hazards(params, k)[1];
        Tail::of_hazard(next.exp(), next)
    }

    fn quantile<R: Real>([c, scale]: [R; 2], level: TailMass<R>) -> R {
        (level.hazard().ln() / c).exp_times(scale).floor()
    }

    fn guess([c, scale]: [f64; 2], level: TailMass) -> Option<f64> {
        Some(of::times_exp(scale, ln(-level.flipped().ln_lower()).max(level.ln_lower()) / c))
    }

    fn moment(params @ [c, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        let log = |k: f64| ln_mass(params.map(Number::<f64>), Number(k)).0;
        let peak = if c > 1.0 { (scale * exp(ln_1p(-1.0 / c) / c)).floor() } else { 0.0 };
        // In a wide law, neighbours differ by less than their rounding.
        let near = [(peak - 1.0).max(0.0), peak, peak + 1.0]
            .into_iter()
            .filter(|&k| k == peak || scale < 1e5 * c);
        let mode = near.reduce(|best, k| if log(k) > log(best) { k } else { best })?;
        let top = log(mode);
        Peaked { mode, ends: (0.0, f64::INFINITY), log: |t: f64| log(mode + t) - top }
            .moment(moment)
    }

    fn gradient<R: Real>(params @ [c, scale]: [R; 2], k: R) -> (R, [R; 2]) {
        let ([own, next, rise], step) = (ln_hazards(params, k), k.abs().recip().ln_1p());
        // The derivative of the log of the chance of ending here, in the log of the rise.
        let share = exp_relative(rise.exp().min(1e30)).recip();
        let by_step = k.eq(0.0).pick(0.0, exp_relative(c * step).recip());
        let by_c = (share.times_log(next + by_step) - own.exp().times_log(own)) / c;
        (0.0.into(), [by_c, (own.exp() - share) * c / scale])
    }

    fn tail_gradient(params @ [c, scale]: [f64; 2], k: f64) -> Option<(bool, [f64; 2])> {
        let next = ln_hazards(params.map(Number::<f64>), Number(k))[1].0;
        let slope = if next > 0.0 { -exp(next) } else { 1.0 / of::exp_relative(exp(next)) };
        Some((next > 0.0, [slope * next / c, -slope * c / scale]))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments_of(|k| ln(k + 0.5));
        let c = (1.28 / deviation).clamp(0.1, 1e5);
        vec![[c, exp(mean + EULER / c)]]
    }
}
