use crate::families::lattice::power_tail_entropy;
use crate::families::toolkit::*;
use crate::special::polygamma::polygamma_gap;

family! {
    /// The Yule-Simon distribution, of the counts from 1: the limit of preferential attachment. Its tail falls as
    /// the power `-concentration`.
    ///
    /// Mass: `ρ B(k, ρ + 1)`, with `ρ = concentration`.
    ///
    /// It is SciPy's `yulesimon`, whose `alpha` is the concentration.
    ///
    #[cfg_attr(doc, doc = plot!("yule_simon"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let links = YuleSimon::new(2.0f64)?;
    /// assert!((links.sf_one(3)? - 0.1).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a geometric whose chance is a power of a uniform. At a low concentration draws pass every integer
    /// type, which is an error: take them `with_dtype::<f64>()`.
    #[doc(alias("yulesimon", "Yule"))]
    pub discrete YuleSimon "yule_simon" {
        /// From a concentration from 1e-15 to 1e30.
        new(concentration: Positive) = Formulas;
    }
}

pub struct Formulas;

/// Minus the log of the sf, which is the log of the binomial coefficient of `k + rho` over `k`.
fn hazard(rho: f64, k: f64) -> f64 {
    match (rho.min(k), rho.max(k)) {
        (small @ ..8.0, large) => {
            small * ln_1p(large) + ln_rising_excess(large + 1.0, small) - ln_gamma_1p(small)
        }
        _ => -ln(k) - ln_beta(k, rho + 1.0),
    }
}

fn ln_mass(rho: f64, k: f64) -> f64 {
    -hazard(rho, k - 1.0) - ln_1p_ratio(k, rho)
}

impl Family<1> for Formulas {
    const SUPPORT: Support = Support::Integers(Bound::Fixed(1.0), Bound::INFINITY);
    const RELATIONS: &'static [Relation] = &[Relation::Within(0, 1e-15, 1e30)];
    const HAS_TIES: bool = false;

    fn log_prob<R: Real>([rho]: [R; 1], k: R) -> Sum<R> {
        let constant = (rho + 1.0).ln_gamma() + rho.ln();
        let others = Sum::of(constant) + k.ln_gamma() - (k + rho + 1.0).ln_gamma();
        others.unless_near_certain().unless(k.eq(1.0), Sum::exact(-rho.recip().ln_1p()))
    }

    fn exact_log_prob([rho]: [f64; 1], k: f64) -> Option<f64> {
        Some(ln_mass(rho, k))
    }

    fn sample<D: Draws>(draws: &mut D, [rho]: [D::Column; 1]) -> D::Column {
        let [first, second] = [(); 2].map(|()| draws.noise(Noise::Exponential));
        lanes!(draws, |rho, first, second| (second / ln_1m_exp(-first / rho).abs()).floor() + 1.0)
    }

    fn tail<R: Real>([rho]: [R; 1], k: R) -> Tail<R> {
        // Stirling's formula, on each of the three factorials.
        let (a, b) = (k + 1.0, rho + 1.0);
        let remainders =
            a.stirling_remainder() + b.stirling_remainder() - (a + rho).stirling_remainder();
        let powers = (k + 0.5).mul_add((rho / a).ln_1p(), rho * (k / b).ln_1p());
        let exponent = remainders + b.ln().mul_add(0.5, HALF_LN_TAU - 1.0) - powers;
        // Where the sf is near 1, its log has cancelled.
        Tail::upper(exponent.lt(-0.3).pick(1.0, f64::NAN), exponent)
    }

    fn exact_tail([rho]: [f64; 1], k: f64) -> Tail {
        Tail::of_hazard(Number::<f64>(hazard(rho, k)), f64::NAN.into()).values()
    }

    fn guess([rho]: [f64; 1], level: TailMass) -> Option<f64> {
        let power = exp((ln_gamma_1p(rho) - level.flipped().ln_lower()) / rho) - 0.5 * rho + 0.5;
        Some(power.max(1.0))
    }

    fn moment([rho]: [f64; 1], moment: Summary) -> Option<f64> {
        diverging(moment, rho).or_else(|| {
            Some(match moment {
                Mean => rho / (rho - 1.0),
                Variance | StdDev => dispersion(moment, rho / (rho - 1.0), 1.0 / (rho - 2.0)),
                Skewness => (rho + 1.0) * (rho + 1.0) * (rho - 2.0).sqrt() / ((rho - 3.0) * rho),
                Kurtosis => {
                    rho + 3.0
                        + ((11.0 * rho * rho - 49.0) * rho - 22.0)
                            / ((rho - 4.0) * (rho - 3.0) * rho)
                }
                Median => return None,
                Mode => 1.0,
                Entropy => power_tail_entropy(&|k| ln_mass(rho, k), 1.0, 1.0, rho),
            })
        })
    }

    fn gradient<R: Real>([rho]: [R; 1], k: R) -> (R, [R; 1]) {
        (0.0.into(), [k / (k + rho) / rho - digamma_gap(rho + 1.0, k - 1.0)])
    }

    fn tail_gradient([rho]: [f64; 1], k: f64) -> Option<(bool, [f64; 1])> {
        Some((true, [-polygamma_gap(0, rho + 1.0, k)]))
    }

    /// From the share of ones.
    fn first_guesses(sample: &Sample) -> Vec<[f64; 1]> {
        let ones = sample.mean_of(|k| f64::from(k == 1.0)).clamp(0.01, 0.999);
        vec![[ones / (1.0 - ones)]]
    }
}
