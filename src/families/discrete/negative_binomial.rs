use super::poisson::unbounded_poisson;
use crate::families::continuous::gamma::gamma_entropy;
use crate::families::lattice::count_entropy;
use crate::families::toolkit::*;
use crate::random::counts::F32_MEAN_LIMIT;
use crate::random::gamma::with_gamma;
use crate::special::incomplete::beta_tail;
use crate::special::velocity::beta_velocity;

family! {
    /// The negative binomial distribution: the failures before a number of `successes`, which need
    /// not be whole. It is a Poisson whose rate is gamma distributed.
    ///
    /// Mass: `Γ(r + k) p^r (1-p)^k / (Γ(r) k!)`, with `r = successes` and `p = probs`. The variance
    /// is `mean + mean²/r`.
    ///
    /// The parameters are R's `size` and `prob` or `mu`, and SciPy's `n` and `p`. PyTorch's `probs`
    /// is `1 - probs`, and its logits have the other sign.
    ///
    #[cfg_attr(doc, doc = plot!("negative_binomial"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let counts = NegativeBinomial::from_mean(2.0f64, 4.0)?;
    /// assert!((counts.variance()?[[]] - 12.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with a short tail is drawn from a table; others as a Poisson of a
    /// gamma draw.
    #[doc(alias("nbinom", "dnbinom"))]
    pub discrete NegativeBinomial "negative_binomial" {
        /// From the probability of success, above 0.
        new(successes: Positive, probs: PositiveProbability as Chance) = Formulas<Probs>;
        /// From the log odds of success.
        from_logits(successes: Positive, logits: PositiveOdds as LogOdds) = Formulas<Logits>;
        /// From the mean, which stays accurate as `successes` grows towards the Poisson limit.
        from_mean(successes: Positive, mean: NonNegative as Mean) = Formulas<OfMean<false>>;
        /// From the log of the mean.
        from_log_mean(successes: Positive, log_mean: LogWeight as LogMean) = Formulas<OfMean<true>>;
    }
}

/// How the second parameter, with the successes, gives the chance of success.
trait Success {
    fn lanes<R: Real>(params: [R; 2]) -> Chance<R>;

    fn chance(params: [f64; 2]) -> Chance;
    /// The second parameter that gives this chance.
    fn parameter(successes: f64, probs: f64) -> f64;

    /// The derivatives of the log mass, given `p`, `q` and `ln(p)`: in the successes, less their
    /// [`excess_gap`], and in the second parameter.
    fn gradient_terms<R: Real>(params: [R; 2], chances: [R; 3], k: R) -> (R, R);

    fn quantile_gradient(params: [f64; 2], k: f64) -> [f64; 2];
}

impl<O: Odds> Success for O {
    #[inline(always)]
    fn lanes<R: Real>([_, odds]: [R; 2]) -> Chance<R> {
        <O as Odds>::lanes(odds)
    }

    fn parameter(_: f64, probs: f64) -> f64 {
        <O as Odds>::parameter(probs)
    }

    fn chance([_, odds]: [f64; 2]) -> Chance {
        <O as Odds>::chance(odds)
    }

    fn gradient_terms<R: Real>([r, _]: [R; 2], [p, q, ln_p]: [R; 3], k: R) -> (R, R) {
        ((k / r).ln_1p() + ln_p, O::slope([r, k], [p, q]))
    }

    fn quantile_gradient([r, odds]: [f64; 2], k: f64) -> [f64; 2] {
        let x = <O as Odds>::chance(odds);
        [beta_velocity(r, k + 1.0, x) * (r + k) * x.q, -odds_slope::<O>([r + k, 0.0], odds)]
    }
}

struct OfMean<const LOG: bool>;

impl<const LOG: bool> Success for OfMean<LOG> {
    #[inline(always)]
    fn lanes<R: Real>([r, given]: [R; 2]) -> Chance<R> {
        let mean = if LOG { given.exp() } else { given };
        let (likely, odds) = (mean.lt(r), mean.min(r) / mean.max(r));
        let (small, ln_large) = (odds / (odds + 1.0), -odds.ln_1p());
        let (p, q) = (likely.pick(-small + 1.0, small), likely.pick(small, -small + 1.0));
        let ln_small = odds.ln() + ln_large;
        let direct =
            Chance::new([p, q], [likely.pick(ln_large, ln_small), likely.pick(ln_small, ln_large)]);
        let in_range = odds.ge(R::MIN_POSITIVE) & mean.ge(R::MIN_POSITIVE);
        let logged = if R::FAST {
            Chance::of_prob(f64::NAN.into())
        } else {
            Chance::of_logit(r.ln() - if LOG { given } else { given.ln() })
        };
        Chance::new(
            [in_range.pick(direct.p, logged.p), in_range.pick(direct.q, logged.q)],
            [in_range.pick(direct.ln_p, logged.ln_p), in_range.pick(direct.ln_q, logged.ln_q)],
        )
    }

    /// With the mean fixed, the terms in `1/r` cancel, and are left out.
    fn gradient_terms<R: Real>([r, given]: [R; 2], [p, q, ln_p]: [R; 3], k: R) -> (R, R) {
        let mean = if LOG { given.exp() } else { given };
        let by_mean = if LOG { k - mean } else { k.eq(0.0).pick(-1.0, (k - mean) / mean) };
        let by_successes = ln_gap((k - mean) / (r + mean), (r + k) / (r + mean));
        if R::FAST || !LOG {
            return (by_successes, by_mean * p);
        }
        // Where the mean overflows, the chances still hold its size.
        let (is_held, ln_share) = (mean.is_finite(), (r + k).ln() - r.ln() + ln_p);
        (
            is_held.pick(by_successes, ln_share + 1.0 - ln_share.exp()),
            is_held.pick(by_mean * p, k.mul_add(p, -r * q)),
        )
    }

    fn quantile_gradient(params @ [r, given]: [f64; 2], k: f64) -> [f64; 2] {
        let x = Self::chance(params);
        let by_successes = if r > 10.0 || k == 0.0 {
            f64::NAN
        } else {
            (beta_velocity(r, k + 1.0, x) - 1.0 / r) * (r + k) * x.q
        };
        [by_successes, if LOG { (r + k) * x.q } else { (r + k) / (r + given) }]
    }

    fn parameter(successes: f64, probs: f64) -> f64 {
        let mean = successes * (1.0 - probs) / probs;
        if LOG { ln(mean) } else { mean }
    }

    fn chance([r, given]: [f64; 2]) -> Chance {
        let mean = if LOG { exp(given) } else { given };
        if mean.is_normal() || !LOG {
            Chance::from_odds(ExtendedFloat::quotient(r, mean))
        } else {
            Chance::from_logit(ln(r) - given)
        }
    }
}

pub struct Formulas<S>(PhantomData<S>);

fn ln_mass(r: f64, x: Chance, k: f64) -> f64 {
    if k == 0.0 { r * x.ln_p } else { ln_beta_power(r, k, x) - ln(k) }
}

impl<S: Success> Formulas<S> {
    /// What the log density and its gradient need of the parameters.
    #[inline(always)]
    fn terms<R: Real>(params: [R; 2]) -> [R; 3] {
        let Chance { p, q, ln_p, .. } = S::lanes(params);
        [p, q, ln_p]
    }
}

impl<S: Success> Family<2> for Formulas<S> {
    const SUPPORT: Support = Support::COUNTS;
    const LIMIT_ADVICE: &str = "; counts whose variance is below their mean need a Poisson";

    fn ends(params: [f64; 2]) -> (f64, f64) {
        (0.0, if S::chance(params).ln_q == f64::NEG_INFINITY { 0.0 } else { f64::INFINITY })
    }

    #[inline(always)]
    fn log_prob<R: Real>(params @ [r, _]: [R; 2], k: R) -> Sum<R> {
        let [p, q, ln_p] = Self::terms(params);
        binomial_mass([r, k], [p, q], r / (r + k) / (r + k + 1.0))
            .unless(k.eq(0.0), Sum::exact(r * ln_p))
    }

    fn exact_log_prob(params @ [r, _]: [f64; 2], k: f64) -> Option<f64> {
        Some(ln_mass(r, S::chance(params), k))
    }

    fn mass_ratio(params @ [r, _]: [f64; 2], k: f64) -> Option<f64> {
        Some((r + k) / (k + 1.0) * S::chance(params).q)
    }

    fn sample<D: Draws>(draws: &mut D, [r, given]: [D::Column; 2]) -> D::Column {
        let rate = with_gamma(
            draws,
            r,
            |draws, g| {
                let odds =
                    lanes!(draws, |r, given| S::lanes([r, given]).q / S::lanes([r, given]).p);
                lanes!(draws, |g, odds| g * odds)
            },
            |draws, ln_g| {
                let ln_odds =
                    lanes!(draws, |r, given| S::lanes([r, given]).ln_q - S::lanes([r, given]).ln_p);
                lanes!(draws, |ln_g, ln_odds| (ln_g + ln_odds).exp())
            },
        );
        unbounded_poisson(draws, rate)
    }

    fn samples_in_f64([r, given]: [Extent; 2]) -> bool {
        let corners =
            [[r.low, given.low], [r.low, given.high], [r.high, given.low], [r.high, given.high]];
        corners.into_iter().any(|params| {
            (params[0] + 4.0) * S::chance(params).q > F32_MEAN_LIMIT * S::chance(params).p
        })
    }

    fn likely_counts(params @ [r, _]: [f64; 2]) -> Option<(f64, f64)> {
        let Chance { p, q, .. } = S::chance(params);
        // The gamma adds an exponential tail to the Poisson's.
        poisson_span(r * q / p, r * q / p / p, f64::INFINITY)
            .filter(|_| p > 0.01)
            .map(|(first, last)| (first, (last + 50.0 * q / p).ceil()))
    }

    fn exact_tail(params @ [r, _]: [f64; 2], k: f64) -> Tail {
        beta_tail(r, k + 1.0, S::chance(params))
    }

    fn moment(params @ [r, _]: [f64; 2], moment: Summary) -> Option<f64> {
        failures_summary(r, S::chance(params), moment)
    }

    fn gradient<R: Real>(params @ [r, _]: [R; 2], k: R) -> (R, [R; 2]) {
        let [p, q, ln_p] = Self::terms(params);
        let (by_successes, by_given) = S::gradient_terms(params, [p, q, ln_p], k);
        (0.0.into(), [by_successes + excess_gap(r, k), by_given])
    }

    fn quantile_gradient(params: [f64; 2], k: f64) -> [f64; 2] {
        S::quantile_gradient(params, k)
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments();
        let successes =
            sample.fixed(0).unwrap_or(mean / (deviation / (mean / deviation) - 1.0).max(0.01));
        vec![[successes, S::parameter(successes, successes / (successes + mean))]]
    }

    fn divergence_across_forms(p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(shared_count(p, q).map(|successes| successes * between_waits(p, q)))
    }
}

/// A summary of the failures before `r` successes.
pub(super) fn failures_summary(
    r: f64,
    x @ Chance { p, q, ln_p, ln_q, .. }: Chance,
    moment: Summary,
) -> Option<f64> {
    // r^a q^a / p^b, in logs where a chance has underflowed.
    let power = |root: bool, b: f64| match (p.min(q) > 1e-150, root) {
        (true, true) => r.sqrt() * q.sqrt() / if b == 0.0 { 1.0 } else { p },
        (true, false) => r * (q / p),
        (false, true) => of::times_exp(r.sqrt(), 0.5 * ln_q - b * ln_p),
        (false, false) => of::times_exp(r, ln_q - ln_p),
    };
    let (mean, deviation, root) = (power(false, 1.0), power(true, 1.0), power(true, 0.0));
    let (skewness, kurtosis) = ((1.0 + q) / root, 6.0 / r + (p / root) * (p / root));
    let mode = if r > 1.0 { ((mean * ((r - 1.0) / r)).ceil() - 1.0).max(0.0) } else { 0.0 };
    Some(match moment {
        Mean => mean,
        Variance if p.min(q) > 1e-150 => mean / p,
        Variance | StdDev => dispersion(moment, deviation, 1.0),
        Skewness => skewness,
        Kurtosis => kurtosis,
        Median => return None,
        Mode => mode,
        // So spread out that the mass is a gamma density, to all digits.
        Entropy if r.min(1.0) * ln_p < -40.0 => gamma_entropy(r, 1.0) - ln_p,
        Entropy => count_entropy(
            &|offset| ln_mass(r, x, mode + offset),
            [mode, f64::INFINITY],
            [deviation, skewness, kurtosis],
        ),
    })
}
