use super::beta_binomial;
use crate::families::lattice::{power_tail_entropy, summed_tail};
use crate::families::toolkit::*;
use crate::random::counts::poisson;
use crate::random::gamma::with_gamma;
use crate::special::Tangent;
use crate::special::quadrature::{ln_sum_monotone, sum_weighted};

family! {
    /// The beta-negative binomial distribution: the failures before a number of successes, whose chance is beta
    /// distributed. Its tail falls as the power `-alpha`.
    ///
    /// Mass: `Γ(r + k) B(alpha + r, beta + k) / (k! Γ(r) B(alpha, beta))`, with `r = successes`.
    ///
    /// The parameters are the `n`, `a` and `b` of SciPy's `betanbinom`, but `successes` need not be whole. It and
    /// `beta` can be swapped, so a fit tells them apart only if one is fixed.
    ///
    #[cfg_attr(doc, doc = plot!("beta_negative_binomial"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let visits = BetaNegativeBinomial::new(2.0f64, 3.0, 4.0)?;
    /// assert_eq!(visits.mean_one()?, 4.0);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a Poisson of a product of three gammas. A tail is a sum of the mass, whose far end is a
    /// hypergeometric series.
    #[doc(alias("betanbinom", "beta_neg_binomial", "GeneralizedWaring"))]
    pub discrete BetaNegativeBinomial "beta_negative_binomial" {
        /// From the number of successes and the beta's concentrations, each from 1e-15 to 1e15.
        new(successes: Positive, alpha: Positive, beta: Positive) = Formulas;
    }
}

pub struct Formulas;

fn ln_mass([r, a, b]: [f64; 3], k: f64) -> f64 {
    beta_binomial::ln_mass(a, b, r, k) - ln_1p_ratio(k, r)
}

fn ratio([r, a, b]: [f64; 3], k: f64) -> f64 {
    (r + k) / (k + 1.0) * ((b + k) / (a + b + r + k))
}

fn mode([r, a, b]: [f64; 3]) -> f64 {
    if r > 1.0 { (((r - 1.0) * (b - 1.0) / (a + 1.0)).ceil() - 1.0).max(0.0) } else { 0.0 }
}

/// From here on, [`series`] converges within a hundred terms.
fn far([r, a, b]: [f64; 3]) -> f64 {
    (40.0 + 2.0 * (a + b) * (a + r) / (a + 1.0) + 2.0 * (a + b + r)).ceil()
}

/// The log of the sf at `k` over the next mass: Thomae's form of the 3F2 at 1, whose terms are all positive.
fn series<R: Real>([r, a, b]: [R; 3], k: f64) -> R {
    let factor =
        |j: f64| (a + b + j) / (a + b + r + (k + 1.0 + j)) * ((a + r + j) / (a + (1.0 + j)));
    (0..100).rev().fold(R::from(1.0), |sum, j| factor(j.into()).mul_add(sum, 1.0)).ln() + ln_1p(k)
        - a.ln()
}

fn scores<R: Real>([r, a, b]: [R; 3], k: R) -> [R; 3] {
    let by = beta_binomial::by_concentration;
    [by([r, a], [k, b]), by([a, b], [r, k]), by([b, a], [k, r])]
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::COUNTS;
    const RELATIONS: &'static [Relation] = &[
        Relation::Within(0, 1e-15, 1e15),
        Relation::Within(1, 1e-15, 1e15),
        Relation::Within(2, 1e-15, 1e15),
    ];

    fn log_prob<R: Real>([r, a, b]: [R; 3], k: R) -> Sum<R> {
        let constant = Sum::of((a + r).ln_gamma()) + (a + b).ln_gamma()
            - a.ln_gamma()
            - b.ln_gamma()
            - r.ln_gamma();
        let rises = Sum::of((r + k).ln_gamma()) + (b + k).ln_gamma() - (k + 1.0).ln_gamma();
        (constant + rises - (a + b + r + k).ln_gamma()).unless_near_certain()
    }

    fn exact_log_prob(params: [f64; 3], k: f64) -> Option<f64> {
        Some(ln_mass(params, k))
    }

    fn mass_ratio(params: [f64; 3], k: f64) -> Option<f64> {
        Some(ratio(params, k))
    }

    fn sample<D: Draws>(draws: &mut D, params: [D::Column; 3]) -> D::Column {
        let [r, a, b] = params.map(|shape| {
            with_gamma(draws, shape, |draws, g| lanes!(draws, |g| g.ln()), |_, ln_g| ln_g)
        });
        let rate = lanes!(draws, |r, a, b| (r + b - a).exp());
        let finite = lanes!(draws, |rate| rate.min(1e300));
        let count = poisson(draws, finite);
        lanes!(draws, |rate, count| rate.gt(1e300).pick(rate, count))
    }

    fn exact_tail(params: [f64; 3], k: f64) -> Tail {
        let (log, ln_first) =
            (|k: f64, offset: f64| ln_mass(params, k + offset), ln_mass(params, 0.0));
        if k < 500.0 && ln_first > -500.0 {
            let (sum, _) = (0..k as u32).fold((1.0, 1.0), |(sum, term), j| {
                let term = term * ratio(params, j.into());
                (sum + term, term)
            });
            if sum * exp(ln_first) < 0.98 {
                return Tail::lower(sum, ln_first);
            }
        }
        let (peak, last) = (mode(params), far(params).max(k));
        let beyond = log(last, 1.0) + series(params.map(Number::<f64>), last).0;
        let parts = [(k + 1.0, peak), (k.max(peak) + 1.0, last)].map(|(first, last)| {
            if k < last { ln_sum_monotone(&log, first, last) } else { f64::NEG_INFINITY }
        });
        match (k >= peak).then(|| parts.into_iter().fold(beyond, of::ln_add_exp)) {
            Some(ln_upper @ ..-0.1) => Tail::upper(1.0, ln_upper),
            // Only its lower side is asked for.
            _ => Tail::lower(
                1.0,
                summed_tail(&log, (0.0, k), peak.min(k), f64::INFINITY, k).ln(false),
            ),
        }
    }

    fn guess(params @ [r, a, b]: [f64; 3], level: TailMass) -> Option<f64> {
        let z = crate::special::gaussian::normal_quantile_at(level);
        let spread = (1.0 / r + 1.0 / a + 1.0 / b + a / (r * b)).min(1e4).sqrt();
        Some((mode(params) + 0.5).max(r * b / a) * exp(z * spread.min(1.0 + 1.0 / a)))
    }

    fn moment(params @ [r, a, b]: [f64; 3], moment: Summary) -> Option<f64> {
        diverging(moment, a).or_else(|| {
            let s = a - 1.0;
            let product = r * (r + s) / s * (b * (b + s) / s);
            let deviation = (product / (a - 2.0)).sqrt();
            Some(match moment {
                Mean => r * b / s,
                Variance | StdDev => dispersion(moment, deviation, 1.0),
                Skewness => (2.0 * r + s) / s * ((2.0 * b + s) / (a - 3.0)) / deviation,
                Kurtosis => {
                    let spreads = s * a + 6.0 * (r * (r + s) + b * (b + s));
                    (spreads * (a - 2.0) / product + 6.0 * (5.0 * a - 11.0))
                        / ((a - 3.0) * (a - 4.0))
                }
                Median => return None,
                Mode => mode(params),
                Entropy => power_tail_entropy(&|k| ln_mass(params, k), 0.0, mode(params), a),
            })
        })
    }

    fn gradient<R: Real>(params: [R; 3], k: R) -> (R, [R; 3]) {
        (0.0.into(), scores(params, k))
    }

    fn tail_gradient(params: [f64; 3], k: f64) -> Option<(bool, [f64; 3])> {
        let tail = Self::exact_tail(params, k);
        // The driver sums a lower tail, which has an end.
        if tail.value(false) < 0.5 {
            return None;
        }
        let (last, top) = (far(params).max(k), tail.ln(true));
        let (score, mass) = (
            |k: f64| scores(params.map(Number::<f64>), Number(k)),
            |t: f64| exp(ln_mass(params, k + 1.0 + t) - top),
        );
        Some((
            true,
            [0, 1, 2].map(|place| {
                let rest = series(Tangent::varying(params.map(Number::<f64>), place), last);
                let beyond = exp(ln_mass(params, last + 1.0) + rest.value.0 - top);
                sum_weighted(&mass, &|t| score(k + 1.0 + t)[place].0, last - k - 1.0)
                    + beyond * (rest.slope() + score(last + 1.0)[place]).0
            }),
        ))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let size = (4.0 * sample.quantile(0.65).max(0.2)).sqrt();
        vec![[1.5 * size, 5.0, size / 1.5]]
    }
}
