//! Whether the draws of a scalar fall as often as they should into each interval.

use rand::RngExt;

use super::bracket::{Bracket, Tails};
use super::law::Law;
use super::member::Member;
use super::odds::surprise;
use super::report::{claimed, require, skip_unless};
use super::sorted::{Sorted, Value, greatest};
use super::subject::{Subject, place};
use crate::dtype::Scalar::Float;
use crate::error::error;
use crate::simd::scalar::exp;
use crate::tensor::{Dense, TryVec};
use crate::{DType, Result, TailOp};

const EVEN_RANKS: usize = 64;

/// A value that was drawn, with the tails before and after all that may have rounded to it.
struct Cut {
    value: Value,
    before: Tails,
    after: Tails,
}

fn cuts(member: &Member<'_>, draws: &Sorted, places: &[usize]) -> Result<Vec<Cut>> {
    let values = places.iter().map(|&place| draws.values[place]);
    let points: Vec<f64> =
        values.clone().flat_map(|value| member.law.rounded_from(value.x)).collect();
    let tails = member.tails(&points)?;
    let cut = |(value, tails): (Value, &[Tails])| Cut { value, before: tails[0], after: tails[1] };
    Ok(values.zip(tails.chunks(2)).map(cut).collect())
}

/// The places where a fault would show: even ranks, the tails, repeated values and wide gaps.
fn telling_places(draws: &Sorted) -> Vec<usize> {
    let (values, mut places) = (&draws.values, draws.landmarks(EVEN_RANKS));
    if values.len() < draws.len / 2 {
        places.extend((0..values.len()).step_by(values.len().div_ceil(256)));
    }
    places.extend(greatest(32, &mut values.iter().map(|value| (value.count - 1) as f64)));
    let gaps = (1..values.len()).map(|i| {
        let around = values[(i + 16).min(values.len() - 1)].x - values[i.saturating_sub(16)].x;
        (values[i].x - values[i - 1].x) / around
    });
    places.extend(greatest(16, &mut { gaps }).into_iter().flat_map(|i| [i, i + 1]));
    places.sort_unstable();
    places.dedup();
    places
}

/// The probability between two order statistics has a beta distribution, whose tails are those of a
/// binomial. One threshold holds for all pairs of ranks at once, so the draws may choose the pairs. A
/// lower one is enough for the ranks that are fixed beforehand.
pub(super) fn intervals(member: &Member<'_>, draws: &Sorted) -> Result<()> {
    let (law, n) = (&member.law, draws.len);
    let infinite = |x: f64, below: usize| {
        let [lower, upper] = [x > 0.0, x < 0.0].map(|is_all| Bracket::exactly(f64::from(is_all)));
        let tails = Tails { lower, upper };
        Cut { value: Value { x, score: f64::NAN, below, count: 0 }, before: tails, after: tails }
    };
    let mut cuts = cuts(member, draws, &telling_places(draws))?;
    skip_unless!(
        cuts.iter().all(|cut| cut.after.lower.width().min(cut.after.upper.width()) < 0.1.into()),
        "the floats are too sparse to follow the density, and there is no cdf"
    );
    cuts.insert(0, infinite(f64::NEG_INFINITY, 0));
    cuts.push(infinite(f64::INFINITY, n));

    let landmarks: Vec<f64> =
        draws.landmarks(EVEN_RANKS).iter().map(|&place| draws.values[place].x).collect();
    let is_fixed = |cut: &Cut| {
        cut.value.count == 0 || cut.value.count == 1 && landmarks.contains(&cut.value.x)
    };
    let is_fixed: Vec<bool> = cuts.iter().map(is_fixed).collect();
    let thresholds =
        [n, landmarks.len()].map(|ranks| law.odds.shared(2).shared(ranks + 2).shared(ranks + 2).0);
    let mut worst = (0.0, None);
    for (i, from) in cuts.iter().enumerate() {
        for (j, to) in cuts.iter().enumerate().skip(i) {
            let (a, b) = (from.value, to.value);
            let mut weigh = |count: usize, chance: [f64; 2], interval| {
                let excess = surprise(count as f64, n as f64, chance)
                    - thresholds[usize::from(is_fixed[i] && is_fixed[j])];
                if excess > worst.0 {
                    worst = (excess, Some((a.x, b.x, interval)));
                }
            };
            let (count, p) = (b.below + b.count - a.below, from.before.until(to.after));
            weigh(
                count.saturating_sub(1),
                [0.0, p.high.to_f64() + law.slack()],
                (count, p, ['[', ']']),
            );
            if j > i {
                let (count, p) = (b.below - a.below - a.count, from.after.until(to.before));
                weigh(count, [p.low.to_f64() - law.slack(), 1.0], (count, p, ['(', ')']));
            }
        }
    }
    let Some((low, high, (count, p, [open, close]))) = worst.1 else { return Ok(()) };
    let (low, high) = (Float(low), Float(high));
    let expected = expected(p, n);
    Err(error!(
        Check,
        "the count of draws in {open}{low}, {high}{close} is {count} of {n}, but {expected}"
    ))
}

fn expected(p: Bracket, draws: usize) -> String {
    let count = ((p.low + p.high) * (0.5 * draws as f64)).to_f64();
    match count {
        0.0 => "none are expected".into(),
        ..1.0 => format!("{count:.1e} are expected"),
        _ => format!("{count:.1} are expected"),
    }
}

pub(super) fn fit(member: &Member<'_>) -> Result<()> {
    intervals(member, member.sorted()?)
}

/// The most extreme draws, at ranks that are few and fixed, which allows a lower threshold.
pub(super) fn far_tails(member: &Member<'_>) -> Result<()> {
    let (law, draws) = (&member.law, member.sorted()?);
    let n = draws.len;
    let ranks: Vec<usize> = (0..9).map(|power| 1 << power).filter(|k| 4 * k <= n).collect();
    let places: Vec<_> =
        ranks.iter().flat_map(|k| [draws.place(k - 1), draws.place(n - k)]).collect();
    let (cuts, odds) = (cuts(member, draws, &places)?, law.odds.shared(6 * ranks.len()));
    for (k, pair) in ranks.into_iter().zip(cuts.chunks(2)) {
        let (least, most) = (Float(pair[0].value.x), Float(pair[1].value.x));
        let left = [pair[0].before.lower, pair[0].after.lower];
        let right = [pair[1].after.upper, pair[1].before.upper];
        let sides = [
            (k, left, format!("below {least}")),
            (k, right, format!("above {most}")),
            (2 * k, [left[0] + right[0], left[1] + right[1]], format!("outside {least} to {most}")),
        ];
        for (count, [strictly, inclusive], region) in sides {
            let few =
                surprise((count - 1) as f64, n as f64, [strictly.low.to_f64() - law.slack(), 1.0]);
            require!(
                few <= odds.0,
                "fewer than {count} of {n} draws are {region}, but {}",
                expected(strictly, n)
            );
            // A sampler's uniform number may be exactly 0 this often.
            let most = inclusive.high.to_f64() + law.precision.epsilon();
            require!(
                surprise(count as f64, n as f64, [0.0, most]) <= odds.0,
                "at least {count} of {n} draws are at or {region}, but {}",
                expected(inclusive, n)
            );
        }
    }
    Ok(())
}

/// The draws that come one at a time, which may take another route than those in bulk.
pub(super) fn single_draws(subject: &Subject<'_>, member: &Member<'_>) -> Result<()> {
    skip_unless!(subject.width() == 1, "only a single scalar distribution has them");
    let (mut stream, dtype) = (subject.stream(6), subject.dtype);
    // A wrapper's single draw is a bulk call of one, which is slow and brings nothing new.
    let share = if subject.raw.structure().composite().is_some() { 256 } else { 4 };
    let draw = |_| subject.raw.draw_one(&mut stream, dtype).map(|x| (dtype.round(x), f64::NAN));
    let draws = (0..(member.rows() / share).max(100)).map(draw).try_vec_ok()?;
    require!(!draws.iter().any(|draw| draw.0.is_nan()), "a single draw is NaN");
    intervals(member, &Sorted::new(&mut draws.into_iter())?)
}

/// For a batch too wide to take apart: the cdf of each draw is uniform, for each member and for all.
pub(super) fn whole_batch(subject: &Subject<'_>, law: &Law<'_>, draws: &Dense) -> Result<()> {
    const LEVELS: usize = 16;
    let width = subject.width();
    let odds = law.odds.shared((width + 1) * LEVELS * LEVELS);

    let cdf = |side: usize| {
        let points = Dense::from_fn(draws.shape(), |i| law.rounded_from(draws[i])[side])?;
        match claimed(law.raw.tails(TailOp::Cdf, &points.tensor()))? {
            Some(cdf) => Ok(cdf),
            None => law
                .raw
                .tails(TailOp::LogCdf, &points.tensor())
                .map(|logs| logs.mapped(|_, log| exp(log))),
        }
    };
    let (mut before, mut after) = (cdf(0)?, cdf(1)?);
    // A point taken at random within the jump at a count is uniform too.
    let mut stream = subject.stream(10);
    for i in (0..draws.len()).filter(|&i| law.is_exact_count(draws[i])) {
        before[i] += stream.random::<f64>() * (after[i] - before[i]);
        after[i] = before[i];
    }
    skip_unless!(!before.iter().chain(&*after).any(|p| p.is_nan()), "a draw or its cdf is NaN");
    let margin = law.tolerance + if law.precision == DType::F64 { 0.0 } else { law.slack() };
    // For each pair of levels, the draws whose cdf lies wholly between them.
    let judge = |first: usize, step: usize| {
        let (mut counts, mut trials) = ([[0.0; LEVELS]; LEVELS], 0.0);
        for i in (first..before.len()).step_by(step) {
            let level = |p: f64| ((p * LEVELS as f64) as usize).min(LEVELS - 1);
            counts[level(before[i])][level(after[i])] += 1.0;
            trials += 1.0;
        }
        for (from, to) in (0..LEVELS).flat_map(|from| (from..LEVELS).map(move |to| (from, to))) {
            let count: f64 = counts[from..=to].iter().flat_map(|row| &row[from..=to]).sum();
            let (low, high) = (from as f64 / LEVELS as f64, (to + 1) as f64 / LEVELS as f64);
            require!(
                !odds.rejects(count, trials, [0.0, high - low + margin]),
                "{count} of {trials} draws have a cdf from {low} to {high}, but at most {:.1} are expected",
                trials * (high - low)
            );
        }
        Ok(())
    };
    judge(0, 1)?;
    (0..width).try_for_each(|element| {
        judge(element, width).map_err(|error| place(law.raw, element, error))
    })
}
