use crate::families::peaked::Peaked;
use crate::families::toolkit::*;
use crate::random::simulation::{Simulation, simulate};
use crate::special::gaussian::normal_quantile_at;

family! {
    /// The Conway-Maxwell-Poisson distribution: counts with less spread than a Poisson's above a decay of 1, and
    /// with more below it.
    ///
    /// Mass: in proportion to `rate^k / k!^decay`.
    ///
    /// It is `dcmp(x, lambda = rate, nu = decay)` in R's COMPoissonReg. The `mu` of brms, which is about the mode,
    /// is `rate^(1/decay)`.
    ///
    #[cfg_attr(doc, doc = plot!("conway_maxwell_poisson"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let goals = ConwayMaxwellPoisson::new(2.0f64, 1.0)?;
    /// assert!((goals.log_prob_one(0)? + 2.0).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with at most 2,048 likely counts is drawn from a table; others by rejection between
    /// geometric tails. The normaliser, the tails and the moments are sums from the mode, whose cost is bounded.
    #[doc(alias("COMPoisson", "dcmp", "com_poisson"))]
    pub discrete ConwayMaxwellPoisson "conway_maxwell_poisson" {
        /// From the rate, and a decay from 1e-15 to 1e15. The mode, `rate^(1/decay)`, is at most 1e15.
        new(rate: Positive as Rate, decay: Positive) = Formulas<false>;
        /// From the log of the rate, and the decay.
        from_log_rate(log_rate: Finite as LogRate, decay: Positive) = Formulas<true>;
    }
}

pub struct Formulas<const LOG: bool>;

/// `ln((mode + t)!/mode!) - t ln(mode + 1)`.
fn bend(mode: f64, t: f64) -> f64 {
    match t {
        0.0 | 1.0 => 0.0,
        _ if mode < 20.0 => ln_gamma(mode + t + 1.0) - ln_gamma(mode + 1.0) - t * ln_1p(mode),
        0.0.. => ln_rising_excess(mode + 1.0, t),
        _ => ln_falling_excess(mode + 1.0, -t),
    }
}

impl<const LOG: bool> Formulas<LOG> {
    fn ln_rate(rate: f64) -> f64 {
        if LOG { rate } else { ln(rate) }
    }

    fn law([rate, decay]: [f64; 2]) -> Peaked<impl Fn(f64) -> f64> {
        let ln_rate = Self::ln_rate(rate);
        let mode = ((exp(ln_rate / decay) * (1.0 - 4.0 * f64::EPSILON)).ceil() - 1.0).max(0.0);
        let slope = ln_rate - decay * ln_1p(mode);
        let log = move |t: f64| {
            if t > 1e300 { f64::NEG_INFINITY } else { t * slope - decay * bend(mode, t) }
        };
        Peaked { mode, ends: (0.0, f64::INFINITY), log }
    }

    /// Minus the log mass of the mode, which is remembered.
    fn ln_total(params: [f64; 2]) -> f64 {
        Number::<f64>::call(params.map(Number), |params| Self::law(params).ln_total()).0
    }

    /// Roughly the deviation: from the curvature at the mode, or from a geometric fall.
    fn deviation([rate, decay]: [f64; 2], mode: f64) -> f64 {
        ((mode + 1.0) / decay).sqrt().max(0.1 / decay).min(if mode == 0.0 {
            1.0 / Self::ln_rate(rate).abs()
        } else {
            f64::MAX
        })
    }

    fn draw(params: [f64; 2], noise: &mut Simulation) -> f64 {
        let law = Self::law(params);
        law.mode + noise.log_concave(&law.log, law.room(), Self::deviation(params, law.mode))
    }
}

impl<const LOG: bool> Family<2> for Formulas<LOG> {
    const SUPPORT: Support = Support::COUNTS;
    const HAS_TIES: bool = false;
    const RELATIONS: &'static [Relation] = &[
        Relation::Within(1, 1e-15, 1e15),
        Relation::Rule("the mode, `rate^(1/decay)`, must be at most 1e15", |params| {
            Self::ln_rate(params[0]) <= params[1] * ln(1e15)
        }),
    ];

    fn log_prob<R: Real>(_: [R; 2], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn gradient<R: Real>(_: [R; 2], _: R) -> (R, [R; 2]) {
        no_gradient()
    }

    fn exact_log_prob(params: [f64; 2], k: f64) -> Option<f64> {
        let law = Self::law(params);
        Some((law.log)(k - law.mode) - Self::ln_total(params))
    }

    fn mass_ratio([rate, decay]: [f64; 2], k: f64) -> Option<f64> {
        Some(exp(Self::ln_rate(rate) - decay * ln_1p(k)))
    }

    fn sample<D: Draws>(draws: &mut D, [rate, decay]: [D::Column; 2]) -> D::Column {
        simulate!(draws, Self::draw, rate, decay)
    }

    fn likely_counts(params: [f64; 2]) -> Option<(f64, f64)> {
        let law = Self::law(params);
        let last =
            (3..11).map(|doublings| f64::from(1 << doublings)).find(|&t| (law.log)(t) < -52.0)?;
        Some(((law.mode - last).max(0.0), law.mode + last))
    }

    fn exact_tail(params: [f64; 2], k: f64) -> Tail {
        Self::law(params).tail(Self::ln_total(params), k)
    }

    fn guess(params: [f64; 2], level: TailMass) -> Option<f64> {
        let mode = Self::law(params).mode;
        Some(mode + 0.5 + Self::deviation(params, mode) * normal_quantile_at(level))
    }

    fn moment(params: [f64; 2], moment: Summary) -> Option<f64> {
        Self::law(params).moment(moment)
    }

    fn exact_gradient(params @ [rate, _]: [f64; 2], k: f64) -> Option<(f64, [f64; 2])> {
        let (mode, mean) =
            (Self::law(params).mode, |of| Number::<f64>::call(params.map(Number), of).0);
        let gap = k - mode - mean(|params| Self::law(params).mean_of(&|t| t));
        let mean_bend = mean(|params| {
            Some(Self::law(params)).map_or(0.0, |law| law.mean_of(&|t| bend(law.mode, t)))
        });
        Some((
            0.0,
            [
                if LOG { gap } else { gap / rate },
                mean_bend - bend(mode, k - mode) - gap * ln_1p(mode),
            ],
        ))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments();
        let decay = (mean / (deviation * deviation)).clamp(0.01, 10.0);
        let ln_rate = decay * ln((mean + 0.5 - 0.5 / decay).max(0.3 * mean));
        vec![[if LOG { ln_rate } else { exp(ln_rate) }, decay]]
    }
}
