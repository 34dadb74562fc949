use super::gamma::gamma_entropy;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::special::growth::Growth;
use crate::special::incomplete::{gamma_guess, gamma_tail};
use crate::special::polygamma::polygamma;
use crate::special::velocity::gamma_velocity;

family! {
    /// The chi distribution: the length of a vector of `df` standard normals.
    ///
    /// Density: `x^(df-1) exp(-x²/2) / (2^(df/2-1) Γ(df/2))`, for `x ≥ 0`.
    ///
    /// The parameter is SciPy's.
    ///
    #[cfg_attr(doc, doc = plot!("chi"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let speed = Chi::new(3.0f64)?;
    /// assert!((speed.mode()?[[]] - 2f64.sqrt()).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the root of a gamma draw.
    pub continuous Chi "chi" {
        /// From the degrees of freedom, which need not be whole.
        new(df: Positive) = Formulas;
    }
}

pub struct Formulas;

fn half_square(x: f64) -> ExtendedFloat {
    let point = ExtendedFloat::product(0.5 * x, x);
    ExtendedFloat::new(point.value, point.rest, || 2.0 * ln(x) - LN_2)
}

impl Family<1> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>([df]: [R; 1], x: R) -> Sum<R> {
        let [inverse, constant] = gamma_terms(half(df), (df + 2.0).sqrt());
        power_term(half(df) - 0.5, half(df) + 1.0, x * 0.5 * x * inverse) + constant
    }

    fn exact_log_prob([df]: [f64; 1], x: f64) -> Option<f64> {
        let (a, y) = (half_of(df), half_square(x));
        Some(if a < 8.0 {
            times_log(df - 1.0, ln(x)) - y.value - ln_gamma(a) + (1.0 - a) * LN_2
        } else {
            ln_gamma_density(a, y) + ln(x)
        })
    }

    fn sample<D: Draws>(draws: &mut D, [df]: [D::Column; 1]) -> D::Column {
        let a = lanes!(draws, |df| half(df));
        with_gamma(
            draws,
            a,
            |draws, g| lanes!(draws, |g| (g * 2.0).sqrt()),
            |draws, ln_g| lanes!(draws, |ln_g| ((ln_g + LN_2) * 0.5).exp()),
        )
    }

    fn exact_tail([df]: [f64; 1], x: f64) -> Tail {
        gamma_tail(half_of(df), half_square(x))
    }

    fn guess([df]: [f64; 1], level: TailMass) -> Option<f64> {
        Some((2.0 * gamma_guess(half_of(df), level)).sqrt())
    }

    fn link([df]: [Dual; 1]) -> Option<Link> {
        Link::new(Coordinate::LOG, Latent::LogGamma(df * 0.5), 0.5 * LN_2, 0.5)
    }

    fn moment([df]: [f64; 1], moment: Summary) -> Option<f64> {
        let a = half_of(df);
        // Of a gamma variable over its mean.
        let derivative = &|order: u32, t: f64| polygamma(order - 1, a + t);
        let growth = Growth {
            step: 0.5,
            room: a,
            cumulant: &|t| ln_rising_excess(a, t),
            derivative,
            two_sided: false,
        };
        Some(match moment {
            Median => return None,
            Mode => (df - 1.0).max(0.0).sqrt(),
            Entropy => gamma_entropy(a, 0.5) - 0.5 * LN_2,
            // Here the expansions in 1/df are exact, and the terms above would underflow or cancel.
            Skewness if df > 1e6 => (1.0 + 0.625 / df) / (2.0 * df).sqrt(),
            Kurtosis if df > 1e6 => (0.75 + 1.5 / df) / df / df,
            _ => power_moment(moment, df.sqrt(), &growth),
        })
    }

    fn gradient<R: Real>([df]: [R; 1], x: R) -> (R, [R; 1]) {
        let [inverse, _] = gamma_terms(half(df), (df + 2.0).sqrt());
        let lift = digamma_minus_ln_1p(half(df));
        let ln_mean =
            if R::FAST { (x * 0.5 * x * inverse).ln() } else { ln_product(x * 0.5 * inverse, x) };
        (div_or_zero(df - 1.0, x) - x, [(ln_mean - lift) * 0.5])
    }

    fn quantile_gradient([df]: [f64; 1], x: f64) -> [f64; 1] {
        [0.25 * x * gamma_velocity(half_of(df), half_square(x))]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 1]> {
        let root_mean_square = length(&<[f64; 2]>::from(sample.moments()));
        vec![[root_mean_square * root_mean_square]]
    }

    fn divergence([from]: [f64; 1], [to]: [f64; 1]) -> Option<f64> {
        Some(Pair::new(0.5 * from, 0.5 * to).of_gammas(0.0))
    }
}
