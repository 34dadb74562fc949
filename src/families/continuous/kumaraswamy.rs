use super::beta::edge_mode;
use crate::families::toolkit::*;
use crate::special::growth::Growth;
use crate::special::polygamma::polygamma_gap;

family! {
    /// Kumaraswamy's distribution: like the beta, with a closed cdf.
    ///
    /// Cdf: `1 - (1 - x^alpha)^beta`, on 0 to 1.
    ///
    /// Density: `alpha beta x^(alpha-1) (1 - x^alpha)^(beta-1)`.
    ///
    /// The parameters are PyTorch's `concentration1` and `concentration0`.
    ///
    #[cfg_attr(doc, doc = plot!("kumaraswamy"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let share = Kumaraswamy::new(2.0f64, 2.0)?;
    /// assert!((share.sf_one(0.5)? - 0.5625).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws invert the cdf.
    pub continuous Kumaraswamy "kumaraswamy" {
        /// From the two concentrations.
        new(alpha: Positive, beta: Positive) = Formulas;
    }
}

pub struct Formulas;

/// Below this log, `-ln(1 - y)` and `1 - exp(-y)` are both `y`.
const LINEAR: f64 = -40.0;

/// The value at which `-ln(sf)` is `hazard`.
fn at_hazard<R: Real>([a, b]: [R; 2], hazard: R) -> R {
    let ln_y = ln_quotient(hazard, b);
    (ln_y.lt(LINEAR).pick(ln_y, ln_1m_exp(-hazard / b)) / a).exp()
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::UNIT_INTERVAL;

    fn log_prob<R: Real>([a, b]: [R; 2], x: R) -> Sum<R> {
        let constant = a.ln() + b.ln();
        let (ln_power, ln_x) = (a * x.ln(), x.ln());
        let rest = (b - 1.0).times_log(ln_1m_exp(ln_power));
        // With both concentrations 1, no other term would pass on a NaN.
        (Sum::of((a - 1.0).times_log(ln_x)) + rest + x.eq(x).pick(constant, x))
            .widened(rest * ln_power)
    }

    fn sample<D: Draws>(draws: &mut D, [a, b]: [D::Column; 2]) -> D::Column {
        let e = draws.noise(Noise::Exponential);
        lanes!(draws, |a, b, e| at_hazard([a, b], e))
    }

    fn tail<R: Real>([a, b]: [R; 2], x: R) -> Tail<R> {
        let ln_power = a * x.ln();
        let (is_linear, unit) = (ln_power.lt(LINEAR), -ln_1m_exp(ln_power));
        Tail::of_hazard(
            is_linear.pick(times_exp(b, ln_power), b * unit),
            b.ln() + is_linear.pick(ln_power, unit.ln()),
        )
    }

    fn quantile<R: Real>(params: [R; 2], level: TailMass<R>) -> R {
        at_hazard(params, level.hazard())
    }

    fn guess(_: [f64; 2], _: TailMass) -> Option<f64> {
        Some(0.5)
    }

    fn link([power, b]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::LogHazard { power }, Latent::LogExponential, -b.ln(), 1.0)
    }

    fn moment([a, b]: [f64; 2], moment: Summary) -> Option<f64> {
        // Of a beta(1, b) variable: symmetric in t and b, and accurate with the smaller as the step.
        let cumulant = &|t: f64| {
            ln_gamma_1p(t.min(b))
                - t.min(b) * ln_1p(t.max(b))
                - ln_rising_excess(1.0 + t.max(b), t.min(b))
        };
        let derivative = &|order: u32, t: f64| -polygamma_gap(order - 1, 1.0 + t, b);
        Some(match moment {
            Median => return None,
            Mode => edge_mode(a, b).unwrap_or_else(|| exp(-ln_1p((b - 1.0) * (a / (a - 1.0))) / a)),
            Entropy => (b - 1.0) / b + (a - 1.0) / a * polygamma_gap(0, 1.0, b) - ln(a) - ln(b),
            _ => power_moment(
                moment,
                1.0,
                &Growth {
                    step: 1.0 / a.max(1e-300),
                    room: 1.0,
                    cumulant,
                    derivative,
                    two_sided: false,
                },
            ),
        })
    }

    fn gradient<R: Real>([a, b]: [R; 2], x: R) -> (R, [R; 2]) {
        let ln_x = x.ln();
        let rise = (-a * ln_x).exp_m1();
        let pull = div_or_zero(b - 1.0, rise);
        // Near 1, `1/a` cancels a part of the pull.
        let near = ln_x - (b * ln_x + rise.ln_1p_minus() / a) / rise;
        (
            (-a).mul_add(pull, a - 1.0) / x,
            [
                (rise.lt(0.5) & rise.gt(0.0)).pick(near, ln_x.mul_add(-pull + 1.0, a.recip())),
                b.recip() + ln_1m_exp(a * ln_x),
            ],
        )
    }

    fn quantile_gradient([a, b]: [f64; 2], x: f64) -> [f64; 2] {
        let ln_power = a * ln(x);
        let slope =
            if ln_power < LINEAR { -1.0 } else { of::ln_1m_exp(ln_power) * exp_m1(-ln_power) };
        [-x * ln(x) / a, x * slope / a / b]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let power = 1.2 / sample.moments_of(ln).1;
        vec![[power, -1.0 / sample.mean_of(|x| ln_1p(-exp(power * ln(x))))]]
    }
}
