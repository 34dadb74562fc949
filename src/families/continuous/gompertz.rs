use crate::families::toolkit::*;
use crate::special::quadrature::{Integrand, integrate};

family! {
    /// The Gompertz distribution of lifetimes, whose hazard grows exponentially with age.
    ///
    /// Density: `concentration rate exp(rate x - concentration (exp(rate x) - 1))`, for `x ≥ 0`.
    ///
    /// SciPy's `c` is the concentration, and its scale is `1/rate`. In flexsurv's `dgompertz`, `shape` is our rate,
    /// and `rate` is the hazard at 0, `concentration rate`.
    ///
    #[cfg_attr(doc, doc = plot!("gompertz"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let life = Gompertz::new(5e-4f64, 0.09)?;
    /// assert!((life.mode_one()? - 84.45).abs() < 0.01);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw inverts the cumulative hazard at an exponential draw. Moments come from quadrature.
    #[doc(alias("dgompertz"))]
    pub continuous Gompertz "gompertz" {
        /// From the hazard at 0 over the rate, and the rate at which the hazard grows.
        new(concentration: Positive, rate: Positive as Rate) = Formulas;
    }
}

pub struct Formulas;

/// The cumulative hazard where the hazard has grown by `exp(growth)`.
fn hazard<R: Real>(c: R, growth: R) -> R {
    growth.lt(1.0).pick(c * growth.exp_m1(), times_exp(c, growth) - c)
}

fn at_hazard<R: Real>([c, rate]: [R; 2], hazard: R) -> R {
    let ratio = hazard / c;
    let growth = ratio.lt(1e30).pick(ratio.ln_1p(), hazard.ln() - c.ln());
    ratio.lt(1e-30).pick((-c.ln() - rate.ln()).exp_times(hazard), growth / rate)
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>([c, rate]: [R; 2], x: R) -> Sum<R> {
        let (growth, own) = (rate * x, hazard(c, rate * x));
        (Sum::of(ln_product(c, rate)) + growth - own).widened(own * growth)
    }

    fn exact_log_prob([c, rate]: [f64; 2], x: f64) -> Option<f64> {
        (rate * x == f64::INFINITY || hazard(Number::<f64>(c), Number(rate * x)).0 == f64::INFINITY)
            .then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [c, rate]: [D::Column; 2]) -> D::Column {
        let e = draws.noise(Noise::Exponential);
        lanes!(draws, |c, rate, e| at_hazard([c, rate], e))
    }

    fn tail<R: Real>([c, rate]: [R; 2], x: R) -> Tail<R> {
        let (growth, ln_first) = (rate * x, c.ln() + rate.ln());
        let ln_hazard = ln_first + x.ln() + exp_relative(growth).ln();
        Tail::of_hazard(
            growth.lt(1e-290).pick(times_exp(x, ln_first), hazard(c, growth)),
            ln_hazard,
        )
    }

    fn quantile<R: Real>(params: [R; 2], level: TailMass<R>) -> R {
        at_hazard(params, level.hazard())
    }

    fn guess([c, rate]: [f64; 2], level: TailMass) -> Option<f64> {
        let ln_hazard = if level.is_upper() { ln(-level.ln_mass) } else { level.ln_mass };
        Some(of::softplus(ln_hazard - ln(c)) / rate)
    }

    fn moment(params @ [c, rate]: [f64; 2], moment: Summary) -> Option<f64> {
        // The growth at the hazard `exp(v)` is `origin + unit value(v)`, which keeps its digits for any concentration.
        let (origin, unit) = if c < 1.0 { (-ln(c), 1.0) } else { (0.0, 1.0 / c) };
        let value =
            |e: f64| if c < 1.0 { ln(c + e) } else { e * ln_relative(Number::<f64>(e / c)).0 };
        let cuts = [-60.0, -30.0, -15.0, -7.0, -3.0, -1.0, 0.5, 2.0, 3.0, 4.2];
        let integral = |g: Integrand<'_>| {
            integrate(
                &|v| exp(v - exp(v)) * g(value(exp(v))),
                cuts.windows(2).map(|ends| (ends[0], ends[1])),
            )
        };
        Some(match moment {
            Median => at_hazard(params.map(Number::<f64>), Number(LN_2)).0,
            Mode => origin / rate,
            Entropy => 1.0 - ln(c.max(1.0)) - ln(rate) - unit * integral(&|t| t),
            Mean => integrated_moment(moment, origin, unit, &integral) / rate,
            Variance | StdDev => {
                dispersion(moment, integrated_moment(StdDev, 0.0, unit, &integral) / rate, 1.0)
            }
            _ => integrated_moment(moment, 0.0, 1.0, &integral),
        })
    }

    fn gradient<R: Real>([c, rate]: [R; 2], x: R) -> (R, [R; 2]) {
        let lack = (-c + 1.0) - hazard(c, rate * x);
        (rate * lack, [c.recip() - (rate * x).exp_m1(), x.times_log(lack) + rate.recip()])
    }

    fn quantile_gradient([c, rate]: [f64; 2], x: f64) -> [f64; 2] {
        [-x * of::exp_relative(-rate * x) / c, -x / rate]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let rate = 1.0 / sample.moments().1;
        vec![[1.0 / sample.mean_of(|x| exp_m1(rate * x)), rate]]
    }
}
