use super::fisher_noncentral_hypergeometric::{deviation, mean_table, span};
use super::hypergeometric::{Formulas as Unbiased, cells};
use crate::families::peaked::Peaked;
use crate::families::toolkit::*;
use crate::random::simulation::{Simulation, simulate};
use crate::special::gaussian::normal_quantile_at;
use crate::special::hump;
use crate::special::solve::{least_count, solve};

family! {
    /// Wallenius's noncentral hypergeometric distribution: the successes among `draws` taken one at a time without
    /// replacement, where each success is `odds` times as likely to be taken as each failure.
    ///
    /// Mass: `C(K, k) C(N - K, n - k) ∫ (1 - t^(odds/D))^k (1 - t^(1/D))^(n - k) dt` from 0 to 1, for the first
    /// three parameters `N`, `K` and `n`, and `D = odds (K - k) + N - K - n + k`.
    ///
    /// It is SciPy's `nchypergeom_wallenius`, with the parameters in the same order.
    ///
    #[cfg_attr(doc, doc = plot!("wallenius_noncentral_hypergeometric"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let urn = WalleniusNoncentralHypergeometric::new(3, 1, 2, 2.0f64)?;
    /// assert!((urn.prob_one(0)? - 1.0 / 6.0).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with at most 2,048 likely counts is drawn from a table. Otherwise each item waits an
    /// exponential time, and a draw finds the time at which enough have been taken, by splitting the counts. The
    /// mass is an integral over that time, with an error below 1e-9, and tails and moments are its sums.
    #[doc(alias("nchypergeom_wallenius", "dWNCHypergeo"))]
    pub discrete WalleniusNoncentralHypergeometric "wallenius_noncentral_hypergeometric" {
        /// From the three counts, with a population of at most 1e9, and odds from 1e-15 to 1e15.
        new([population: Count, successes: Count, draws: Count] odds: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The log mass at any real `k` of the support, and its derivative in the odds.
///
/// The integrand is the chance of this table at a time, times the rate at which the next item is taken.
fn integral([all, marked, drawn, odds]: [f64; 4], k: f64) -> [f64; 2] {
    let [a, b, c, d] = cells([all, marked, drawn], k);
    let rate = odds * b + d;
    let damped = |x: f64| 1.0 / of::exp_relative(x.min(700.0));
    // The slope of the log in the log of the time is `lift - rate time`, and `bend` is minus the derivative of `lift`.
    let lift = |time: f64| 1.0 + a * damped(odds * time) + c * damped(time);
    let bend = |time: f64| {
        [(a, odds * time), (c, time)]
            .iter()
            .map(|&(count, x)| count * damped(x) * (x + damped(x) - 1.0))
            .sum::<f64>()
    };
    let time =
        solve((0.0, f64::INFINITY), (drawn + 1.0) / (rate + 0.5 * (odds * a + c)), &mut |time| {
            (ln_ratio(rate * time, lift(time)), (1.0 + bend(time) / lift(time)) / time)
        });
    let chance = |x: f64| Chance::new([-exp_m1(-x), exp(-x)], [of::ln_1m_exp(-x), -x]);
    let top =
        ln(rate * time) + ln_binomial(a, b, chance(odds * time)) + ln_binomial(c, d, chance(time));
    let waits = [odds * time, time].map(|x| (x, exp_m1(x.min(700.0)), -exp_m1(-x)));
    let [total, by_odds] =
        hump::integrals(hump::step((rate * time + bend(time)).sqrt(), 0.2), &|s| {
            let rise = exp_m1(s);
            let [first, second] = waits.map(|(x, odds, taken)| match s > -0.5 && x < 600.0 {
                true => ln_1p(-exp_m1(-x * rise) / odds),
                false => ln(-exp_m1(-x * exp(s)) / taken),
            });
            let (own, later) = (
                exp(s - rate * time * rise + times_log(a, first) + times_log(c, second)),
                time * exp(s),
            );
            [own, own * (a * damped(odds * later) / odds - b * (later - 1.0 / rate))]
        });
    [top + ln(total), by_odds / total]
}

/// About the mean: the successes taken by the time at which the draws are expected to be complete.
fn centre([all, marked, drawn, odds]: [f64; 4]) -> f64 {
    let taken = |time: f64| [-marked * exp_m1(-odds * time), -(all - marked) * exp_m1(-time)];
    let time = solve((0.0, f64::INFINITY), drawn / (odds * marked + all - marked), &mut |time| {
        let [first, second] = taken(time);
        (
            ln_ratio(first + second, drawn),
            (odds * (marked - first) + (all - marked - second)) / (first + second),
        )
    });
    taken(time)[0]
}

/// The mode, which is remembered.
fn mode(params: [f64; 4]) -> f64 {
    let search = |params: [f64; 4]| {
        least_count(Formulas::ends(params), centre(params), &|k| {
            integral(params, k + 1.0)[0] <= integral(params, k)[0] + 1e-13
        })
    };
    Number::<f64>::call(params.map(Number), search).0
}

/// The law about its mode, and the log mass of that.
fn law(params: [f64; 4]) -> (Peaked<impl Fn(f64) -> f64>, f64) {
    let mode = mode(params);
    let top = integral(params, mode)[0];
    (
        Peaked {
            mode,
            ends: Formulas::ends(params),
            log: move |t: f64| integral(params, mode + t)[0] - top,
        },
        top,
    )
}

/// The first items of each kind are taken at beta order statistics of exponential times. Each round finds the time of the
/// middle success that is still in doubt, and counts the failures before it.
fn draw([all, marked, drawn, odds]: [f64; 4], noise: &mut Simulation) -> f64 {
    // The successes and the failures within a span of time, of which `wanted` are yet to be taken.
    let ([mut good, mut bad], mut wanted, mut span, mut count) =
        ([marked, all - marked], drawn, f64::INFINITY, 0.0);
    while good > 0.0 && wanted > 0.0 {
        let rank = (0.5 * good.min(wanted)).ceil();
        let share = noise
            .run(|draws| crate::random::gamma::beta(draws, [rank, good - rank + 1.0].map(Number)));
        let time = -ln_1p(share * exp_m1(-odds * span)) / odds;
        let chance = (exp_m1(-time) / exp_m1(-span)).min(1.0);
        let rarer = if chance <= 0.5 { chance } else { (chance - 1.0).min(-1e-100) };
        let before =
            noise.run(|draws| super::binomial::signed_binomial(draws, Number(bad), Number(rarer)));
        if rank + before <= wanted {
            (count, wanted, span) =
                (count + rank, wanted - rank - before, (span - time).max(1e-300));
            (good, bad) = (good - rank, bad - before);
        } else {
            (good, bad, span) = (rank - 1.0, before, time.max(1e-300));
        }
    }
    count
}

impl Family<4> for Formulas {
    const SUPPORT: Support = Unbiased::SUPPORT;
    const HAS_TIES: bool = true;
    const RELATIONS: &'static [Relation] = &[
        Relation::AtMost(1, 0),
        Relation::AtMost(2, 0),
        Relation::Within(0, 0.0, 1e9),
        Relation::Within(3, 1e-15, 1e15),
    ];

    fn bounds<R: Real>([all, marked, drawn, _]: [R; 4]) -> (R, R) {
        Unbiased::bounds([all, marked, drawn])
    }

    fn log_prob<R: Real>(_: [R; 4], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn gradient<R: Real>(_: [R; 4], _: R) -> (R, [R; 4]) {
        no_gradient()
    }

    fn exact_log_prob(params: [f64; 4], k: f64) -> Option<f64> {
        let (low, high) = Self::ends(params);
        Some(match if low == high { return Some(0.0) } else { integral(params, k)[0] } {
            own @ ..-0.1 => own,
            // A log near 0 is found from the mass of the other counts.
            _ => -law(params).0.ln_total(),
        })
    }

    fn smooth_log_prob(params: [f64; 4], k: f64, offset: f64) -> Option<f64> {
        Some(integral(params, k + offset)[0])
    }

    fn sample<D: Draws>(draws: &mut D, [all, marked, drawn, odds]: [D::Column; 4]) -> D::Column {
        simulate!(draws, draw, all, marked, drawn, odds)
    }

    fn likely_counts(params: [f64; 4]) -> Option<(f64, f64)> {
        let (low, high) = Self::ends(params);
        let is_negligible = |k: f64| k == low || k == high || integral(params, k)[0] < -50.0;
        if high - low < 64.0 {
            Some((low, high))
        } else {
            span(params, mode(params)).filter(|span| is_negligible(span.0) && is_negligible(span.1))
        }
    }

    fn exact_tail(params: [f64; 4], k: f64) -> Tail {
        let (law, top) = law(params);
        law.tail(-top, k)
    }

    fn guess(params: [f64; 4], level: TailMass) -> Option<f64> {
        Some(mode(params) + 0.5 + deviation(params, mode(params)) * normal_quantile_at(level))
    }

    fn moment(params: [f64; 4], moment: Summary) -> Option<f64> {
        law(params).0.moment(moment)
    }

    fn exact_gradient(params: [f64; 4], k: f64) -> Option<(f64, [f64; 4])> {
        let (low, high) = Self::ends(params);
        let slope =
            match if low == high { return Some((0.0, [0.0; 4])) } else { integral(params, k) } {
                [..-0.1, slope] => slope,
                // The derivatives of all the masses add up to 0.
                [log, _] => -law(params).0.mean_of(&|t| integral(params, k + t)[1]) / exp(log),
            };
        Some((0.0, [0.0, 0.0, 0.0, slope]))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        let [a, b, c, d] = mean_table(sample);
        vec![[f64::NAN, f64::NAN, f64::NAN, ln_1p(a / b) / ln_1p(c / d)]]
    }
}
