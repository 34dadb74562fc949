use super::binomial::signed_binomial;
use crate::families::lattice::{count_entropy, partial_entropy, summed_tail};
use crate::families::toolkit::*;
use crate::random::counts::F32_MEAN_LIMIT;
use crate::random::gamma::with_gamma_pair;

family! {
    /// The beta-binomial distribution: a binomial whose probability is beta distributed.
    ///
    /// Mass: `C(n, k) B(k + alpha, n - k + beta) / B(alpha, beta)`, with `n = total_count`.
    ///
    /// The parameters are SciPy's `n`, `a` and `b`.
    ///
    #[cfg_attr(doc, doc = plot!("beta_binomial"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let flat = BetaBinomial::new(4, 1.0f64, 1.0)?;
    /// assert!((flat.prob_one(3)? - 0.2).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with fewer than 2,048 trials is drawn from a table; others as a
    /// binomial of a beta draw. Tails and entropy are sums of the mass.
    #[doc(alias("betabinom"))]
    pub discrete BetaBinomial "beta_binomial" {
        /// From the number of trials and the two concentrations.
        new([total_count: Count] alpha: Positive, beta: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The log mass of `j` successes and `k` failures. Formulas Bayes's rule it is likelihood times prior
/// over posterior, at any chance; at the posterior's mean, none of the three is extreme.
pub(crate) fn ln_mass(a: f64, b: f64, j: f64, k: f64) -> f64 {
    if j == 0.0 || k == 0.0 {
        // A ratio of rising factorials, symmetric in the trials and the other side's concentration.
        let (own, other) = if j == 0.0 { (b, a) } else { (a, b) };
        let (step, rest) = (other.min(j + k), other.max(j + k));
        return ln_rising_excess(own, step)
            - ln_rising_excess(own + rest, step)
            - step * ln_1p_ratio(rest, own);
    }
    let x = Chance::from_odds(ExtendedFloat::quotient(a + j, b + k));
    ln_binomial(j, k, x) + ln_beta_power(a, b, x) - ln_beta_peak(a + j, b + k)
}

/// Where the mass stops rising, or for a U shape stops falling.
fn turn([n, a, b]: [f64; 3]) -> f64 {
    let crossing = (n + 1.0) * share(a - 1.0, b - 1.0) - 1.0;
    if crossing.is_finite() { crossing.ceil().clamp(0.0, n).abs() } else { 0.0 }
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::Integers(Bound::ZERO, Bound::Parameter("total_count"));

    fn bounds<R: Real>([n, ..]: [R; 3]) -> (R, R) {
        (R::from(0.0), n)
    }

    /// As `ln_mass`, at the chance where the posterior's two powers vanish.
    fn log_prob<R: Real>([n, a, b]: [R; 3], k: R) -> Sum<R> {
        let prior = beta_terms(a, b);
        let [u, v, posterior] = beta_terms(a + k, b + (n - k));
        let chances = [u.recip(), v.recip()];
        let joint = binomial_mass([k, n - k], chances, (n + 1.0).recip())
            + beta_density([a, b], prior, chances);
        (joint - posterior).unless_near_certain()
    }

    fn exact_log_prob([n, a, b]: [f64; 3], k: f64) -> Option<f64> {
        Some(if n == 0.0 { 0.0 } else { ln_mass(a, b, k, n - k) })
    }

    fn smooth_log_prob([n, a, b]: [f64; 3], k: f64, offset: f64) -> Option<f64> {
        Some(ln_mass(a, b, k + offset, n - k - offset))
    }

    fn sample<D: Draws>(draws: &mut D, [n, a, b]: [D::Column; 3]) -> D::Column {
        let rarer = with_gamma_pair(
            draws,
            [a, b],
            |draws, g, h| lanes!(draws, |g, h| g.le(h).pick(g, -h) * 0.5 / g.mul_add(0.5, h * 0.5)),
            |draws, logits| rarer_chance::<Logits, D>(draws, logits),
        );
        signed_binomial(draws, n, rarer)
    }

    fn samples_in_f64([n, ..]: [Extent; 3]) -> bool {
        n.high > 2.0 * F32_MEAN_LIMIT
    }

    fn likely_counts([n, ..]: [f64; 3]) -> Option<(f64, f64)> {
        Some((0.0, n))
    }

    fn exact_tail(params @ [n, a, b]: [f64; 3], k: f64) -> Tail {
        summed_tail(
            &|k, offset| ln_mass(a, b, k + offset, n - k - offset),
            (0.0, n),
            turn(params),
            n * share(a, b),
            k,
        )
    }

    fn moment(params @ [n, a, b]: [f64; 3], moment: Summary) -> Option<f64> {
        let (s, p, q, turn) = ((a + b).min(f64::MAX), share(a, b), share(b, a), turn(params));
        let (t, u) = (1.0 / (s + 3.0), 1.0 / (s + n));
        let deviation = (n * ((s + n) / (s + 1.0))).sqrt() * p.sqrt() * q.sqrt();
        let skewness = (b - a) / s * ((s + 2.0 * n) / (s + 2.0)) / deviation;
        let heavy = (s * t * ((s - 1.0 + 6.0 * n) * u) + 6.0 * n * t * (n * u)) / (p * q);
        let light = 3.0 * s * t * (s * u * (n - 2.0) - n * u * (6.0 - n)) - 18.0 * n * t * (n * u);
        let kurtosis = if n == 1.0 {
            skewness * skewness - 2.0
        } else {
            (s + 1.0) / (s + 2.0) * (heavy + light) / n - 3.0
        };
        let (has_peak, heavier_end) = (a + b > 2.0, if a > b { n } else { 0.0 });
        let log = |k: f64, offset: f64| ln_mass(a, b, k + offset, n - k - offset);
        Some(match moment {
            Mean => n * p,
            Variance | StdDev => dispersion(moment, deviation, 1.0),
            Skewness => skewness,
            Kurtosis => kurtosis,
            Median => return None,
            Mode => {
                if has_peak {
                    turn
                } else {
                    heavier_end
                }
            }
            Entropy if a < 1.0 && b < 1.0 => {
                partial_entropy(&|t| log(0.0, t), turn)
                    + partial_entropy(&|t| log(n, -t), n - turn - 1.0)
            }
            Entropy => {
                let peak = if has_peak { turn } else { heavier_end };
                count_entropy(&|t| log(peak, t), [peak, n - peak], [deviation, skewness, kurtosis])
            }
        })
    }

    fn gradient<R: Real>([n, a, b]: [R; 3], k: R) -> (R, [R; 3]) {
        (
            0.0.into(),
            [
                0.0.into(),
                by_concentration([a, b], [k, n - k]),
                by_concentration([b, a], [n - k, k]),
            ],
        )
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let share = sample.moments().0 / sample.fixed(0).unwrap_or(1.0);
        vec![[f64::NAN, share * 5.0, (1.0 - share) * 5.0]]
    }
}

/// The derivative in `a` of the log mass of `j` successes and `k` failures. Its four digammas are
/// paired across the shorter steps, and without a success so that the poles at a small `a` cancel.
pub(crate) fn by_concentration<R: Real>([a, b]: [R; 2], [j, k]: [R; 2]) -> R {
    let (total, is_short) = (a + b + (j + k), (j + k).lt(b) | j.eq(0.0));
    let change = j.mul_add(b, -k * a) / total / a;
    let ln_ratio = change.gt(-0.5).pick(change.ln_1p(), ((a + j) / a * ((a + b) / total)).ln());
    ln_ratio + excess_gap(a, is_short.pick(j, b))
        - excess_gap(a + is_short.pick(b, j), is_short.pick(j, b) + k)
}
