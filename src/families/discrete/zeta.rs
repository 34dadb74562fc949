use crate::families::toolkit::*;
use crate::special::coefficients::BERNOULLI;
use crate::special::zeta::{PowerSum, harmonic};

family! {
    /// The zeta distribution: Zipf's law on all the ranks from 1.
    ///
    /// Mass: `k^-exponent / ζ(exponent)`.
    ///
    /// It is SciPy's and NumPy's `zipf`, whose `a` is the exponent. [`Zipf`](crate::Zipf) has a last rank.
    ///
    #[cfg_attr(doc, doc = plot!("zeta"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let first = Zeta::new(2.0f64)?.prob_one(1)?;
    /// assert!((first - 6.0 / std::f64::consts::PI.powi(2)).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with an exponent above 6.82 is drawn from a table; others by rejection from a
    /// Pareto (Devroye, 1986), which accepts 69% or more. Near exponent 1 draws pass every integer type,
    /// which is an error: take them `with_dtype::<f64>()`.
    #[doc(alias("zipf", "dzeta", "DiscretePareto"))]
    pub discrete Zeta "zeta" {
        /// From the exponent.
        new(exponent: AboveOne) = Formulas;
    }
}

pub struct Formulas;

/// `ζ(s) - 1`: up to 9 term by term, then by the Euler-Maclaurin formula.
fn others<R: Real>(s: R) -> R {
    let power = |k: f64| (s * -ln(k)).exp();
    // Beyond this exponent the terms from 10 on are 0, and the series must not overflow.
    let held = s.min(400.0);
    let (mut rest, mut term) = ((held - 1.0).recip().mul_add(10.0, 0.5), held * 0.05);
    for (&bernoulli, n) in BERNOULLI.iter().zip((2..).step_by(2).map(f64::from)) {
        rest = term.mul_add(bernoulli, rest);
        term = term * (held + (n - 1.0)) * (held + n) * (0.01 / ((n + 1.0) * (n + 2.0)));
    }
    (2..10).rev().fold(power(10.0) * rest, |sum, k| sum + power(k.into()))
}

fn others_at(s: f64) -> f64 {
    others(Number::<f64>(s)).0
}

/// The mean log of the rank.
fn mean_ln_rank([s]: [f64; 1]) -> f64 {
    let rest = PowerSum::new(s, 2.0);
    (LN_2 + rest.mean_log) * share(rest.value(), 1.0)
}

/// The integral of `(x/k)^-s` from `k` to `k + 1`, which rises with `k` towards 1.
fn cover<R: Real>(s: R, k: R) -> R {
    let step = k.recip();
    ln_relative(step) * exp_relative((-s + 1.0) * step.ln_1p())
}

impl Family<1> for Formulas {
    const SUPPORT: Support = Support::Integers(Bound::Fixed(1.0), Bound::INFINITY);
    /// Its tails are irrational, and so flat that moving one would move a quantile past its bound.
    const HAS_TIES: bool = false;

    fn log_prob<R: Real>([s]: [R; 1], k: R) -> Sum<R> {
        // In f32, 2^-s loses too much to the rounding of its exponent.
        let ln_total =
            s.lt(if R::IS_F32 { 60.0 } else { f64::INFINITY }).pick(others(s).ln_1p(), f64::NAN);
        Sum::exact((-s).mul_add(k.ln(), -ln_total))
    }

    fn sample<D: Draws>(draws: &mut D, [s]: [D::Column; 1]) -> D::Column {
        let s = lanes!(draws, |s| s.min(1e4));
        let least = lanes!(draws, |s| cover(s, 1.0.into()));
        let propose = |s: D::Real, e: D::Real| (e / (s - 1.0)).exp().floor();
        draws.reject(
            [s, least],
            [Noise::Exponential, Noise::Coarse],
            |[s, least], [e, v]| {
                let k = propose(s, e);
                (k.eq(1.0) | Signed(v).value().le(least)).pick(k, f64::NAN)
            },
            |[s, least], [e, v]| {
                let k = propose(s, e);
                (k.eq(1.0) | (Signed(v).value() * cover(s, k)).le(least)).pick(k, f64::NAN)
            },
        )
    }

    fn likely_counts([s]: [f64; 1]) -> Option<(f64, f64)> {
        Some((1.0, exp(64.0 * LN_2 / (s - 1.0)).ceil()))
    }

    fn exact_tail([s]: [f64; 1], k: f64) -> Tail {
        let (rest, total) = (PowerSum::new(s, k + 1.0), 1.0 + others_at(s));
        match s < 2.0 && rest.value() > 0.5 * total {
            true => Tail::lower(harmonic(s, k) / total, 0.0),
            false => Tail::upper(rest.factor / total, rest.exponent),
        }
    }

    /// Where the integral from half a rank further on has the mass.
    fn guess([s]: [f64; 1], level: TailMass) -> Option<f64> {
        let ln_integral = level.flipped().ln_lower() + ln((s - 1.0) * (1.0 + others_at(s)));
        Some(exp(ln_integral / (1.0 - s)) + 0.5)
    }

    fn moment([s]: [f64; 1], moment: Summary) -> Option<f64> {
        let others = others_at(s);
        // The moments of the rank less 1, in units of the mass of rank 2, which may have underflowed.
        let raw = |binomials: &[f64]| -> f64 {
            let sum = |i: u32| f64::from(2 << i) * PowerSum::new(s - f64::from(i), 2.0).factor;
            (0..).zip(binomials).map(|(i, binomial)| binomial * sum(i)).sum()
        };
        let root = exp(-0.5 * s * LN_2) / (1.0 + others).sqrt();
        let spread = || {
            let first = raw(&[-1.0, 1.0]);
            let (mean, second) = (root * root * first, raw(&[1.0, -2.0, 1.0]));
            let variance = second - mean * first;
            let third = || raw(&[-1.0, 3.0, -3.0, 1.0]);
            match moment {
                Skewness => {
                    (third() - mean * (3.0 * second - 2.0 * mean * first))
                        / (variance * variance.sqrt() * root)
                }
                Kurtosis => {
                    let rest = 4.0 * third() - mean * (6.0 * second - 3.0 * mean * first);
                    (raw(&[1.0, -4.0, 6.0, -4.0, 1.0]) - mean * rest)
                        / (variance * root)
                        / (variance * root)
                        - 3.0
                }
                _ => dispersion(moment, root, variance),
            }
        };
        diverging(moment, s - 1.0).or_else(|| {
            Some(match moment {
                Mean => 1.0 + root * root * raw(&[-1.0, 1.0]),
                Median => return None,
                Mode => 1.0,
                Entropy => ln_1p(others) + s * mean_ln_rank([s]),
                _ => spread(),
            })
        })
    }

    fn gradient<R: Real>([s]: [R; 1], k: R) -> (R, [R; 1]) {
        (0.0.into(), [R::call([s], mean_ln_rank) - k.ln()])
    }

    /// The log of the sf falls with the exponent as the mean log of the ranks beyond exceeds that of all.
    fn quantile_gradient([s]: [f64; 1], k: f64) -> [f64; 1] {
        if !Self::exact_tail([s], k).is_upper() {
            return [f64::NAN];
        }
        let rest = PowerSum::new(s, k + 1.0);
        let gap = ln_1p(k) + rest.mean_log - mean_ln_rank([s]);
        [-gap * of::times_exp(rest.factor * (k + 1.0), -s * ln_1p(1.0 / k))]
    }

    /// The estimate for a continuous power law from 1/2 (Clauset, Shalizi and Newman, 2009).
    fn first_guesses(sample: &Sample) -> Vec<[f64; 1]> {
        vec![[1.0 + 1.0 / (sample.mean_of(ln) + LN_2)]]
    }
}
