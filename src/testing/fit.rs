//! The statistical checks.

use super::masses::{Bracket, EDGES, Edges, cdf_at};
use super::report::require;
use super::subject::to_vec;
use super::{Outcome, Subject};
use crate::simd::scalar::ln;
use crate::special::saddle::times_log;
use crate::tensor::reduce::sum;
use crate::tensor::shape::unravel;
use crate::{DType, Moment, Result, Support, TensorRef};

/// Whether `count` of `trials` is too far from a chance of `p` to happen by luck in any of `tests`.
/// Each of the two statistical checks has half the false-alarm rate, and each tail half of that.
fn is_surprising(subject: &Subject<'_>, count: usize, trials: usize, p: f64, tests: usize) -> bool {
    let share = count as f64 / trials as f64;
    let divergence =
        times_log(share, ln(share / p)) + times_log(1.0 - share, ln((1.0 - share) / (1.0 - p)));
    trials > 0 && trials as f64 * divergence > ln(4.0 * tests as f64 / subject.harness.false_alarm)
}

fn place(subject: &Subject<'_>, element: usize) -> String {
    let batch = subject.raw.batch_shape();
    if batch.is_empty() {
        String::new()
    } else {
        format!("at batch index {:?}, ", unravel(element, batch))
    }
}

/// For independent pairs `(x, y)` and `(x', y')`, `x - x'` and `y - y'` agree in sign half the time.
pub(super) fn independence(subject: &Subject<'_>, draws: &[f64]) -> Outcome {
    let (width, rows) = (subject.width(), subject.rows());
    let size = subject.raw.event_shape().iter().product::<usize>().max(1);
    // As far apart as the draws that a generator makes together, or as neighbours in the batch.
    let along = (0..=12)
        .map(|power| 1 << power)
        .chain([3])
        .filter(|lag| 4 * lag <= rows)
        .map(|lag| (lag, 0));
    let across = subject
        .raw
        .batch_shape()
        .iter()
        .rev()
        .scan(size, |stride, len| Some((0, std::mem::replace(stride, *stride * len))));
    let lags: Vec<(usize, usize)> = along.chain(across.filter(|lag| lag.1 < width)).collect();
    for &(lag, shift) in &lags {
        let (mut agreeing, mut trials, half) = (0, 0, rows / 2 * width);
        // No draw is used twice.
        for row in (0..rows / 2 - lag).filter(|row| lag == 0 || row / lag % 2 == 0) {
            for element in
                (0..width - shift).step_by(size).filter(|e| shift == 0 || e / shift % 2 == 0)
            {
                let (x, y) = (row * width + element, (row + lag) * width + element + shift);
                let [first, second] = [x, y].map(|i| draws[i].total_cmp(&draws[i + half]));
                trials += usize::from(first.is_ne() && second.is_ne());
                agreeing += usize::from(first.is_ne() && first == second);
            }
        }
        if is_surprising(subject, agreeing, trials, 0.5, lags.len()) {
            let apart = if lag > 0 {
                format!("{lag} rows apart")
            } else {
                format!("{shift} apart in the batch")
            };
            return Outcome::Failed(format!(
                "draws {apart} rise and fall together in {agreeing} of {trials} trials, not in half"
            ));
        }
    }
    Outcome::Passed
}

/// The share of the draws between every two edges.
pub(super) fn goodness(subject: &Subject<'_>, draws: &[f64], edges: &Edges) -> Result<Outcome> {
    let (width, rows) = (subject.width(), subject.rows());
    require!(!draws.iter().any(|draw| draw.is_nan()), "a draw is NaN");
    let (least, most) = subject.raw.support().fixed_ends();
    let outsider = draws.iter().find(|draw| !(least..=most).contains(draw));
    require!(
        outsider.is_none(),
        "{outsider:?} was drawn, but the support is {}",
        subject.raw.support()
    );
    if width == 0 {
        return Ok(Outcome::Skipped("it needs a batch that is not empty".into()));
    } else if !subject.raw.event_shape().is_empty() {
        return marginals(subject, draws);
    }
    let cdf = edges.cdf(subject)?;
    if cdf.is_none()
        && (subject.dtype.size() == Some(2) && subject.dtype.is_floating()
            || matches!(subject.raw.support(), Support::Atoms(_) | Support::Mixed(..)))
    {
        return Ok(Outcome::Skipped("draws as coarse as these need a cdf".into()));
    }
    let integrals = if cdf.is_none() { edges.integrals(subject)? } else { Vec::new() };
    // What f32 samplers and the rounding of their draws may move.
    let slack = if subject.param_dtype == DType::F64 { 1e-9 } else { 1e-5 };
    for element in 0..width {
        let own: [f64; EDGES] = std::array::from_fn(|row| edges.0[row * width + element]);
        let mut below = [0; EDGES + 1];
        draws[element..]
            .iter()
            .step_by(width)
            .for_each(|draw| below[own.partition_point(|edge| edge < draw)] += 1);
        (1..=EDGES).for_each(|row| below[row] += below[row - 1]);
        for (from, to) in (0..EDGES).flat_map(|to| (0..=to).map(move |from| (from, to))) {
            // An edge with itself stands for everything up to it.
            let (start, count) = if from == to {
                (f64::NEG_INFINITY, below[to])
            } else {
                (own[from], below[to] - below[from])
            };
            let Bracket { low, high } = match cdf
                .as_ref()
                .map(|cdf| (cdf[from * width + element], cdf[to * width + element]))
            {
                Some((_, end)) if from == to => end,
                Some((start, end)) => {
                    Bracket { low: end.low - start.high, high: end.high - start.low }
                }
                None if from == to => continue,
                None => (from..to).map(|row| integrals[row * width + element]).fold(
                    Bracket { low: 0.0, high: 0.0 },
                    |sum, part| Bracket { low: sum.low + part.low, high: sum.high + part.high },
                ),
            };
            let share = count as f64 / rows as f64;
            let nearest = share.max(low - slack).min(high + slack);
            require!(
                low <= high + slack
                    && nearest <= 1.0
                    && !is_surprising(
                        subject,
                        count,
                        rows,
                        nearest,
                        width * EDGES * (EDGES + 1) / 2
                    ),
                "{}a share of {share:.6} of {rows} draws is in ({start}, {}], whose probability is {:.6}",
                place(subject, element),
                own[to],
                (low + high) / 2.0
            );
        }
    }
    Ok(Outcome::Passed)
}

/// Of vectors and matrices: their own draws are in the support, and a NaN in one shows.
fn own_draws(subject: &Subject<'_>) -> Result<Outcome> {
    let draws = subject.draw(subject.source(5), &[subject.rows().min(1000)], None)?;
    let scores = to_vec(&subject.log_prob(&draws.as_tensor()?)?)?;
    // A draw that has rounded onto the edge of the support may have density 0.
    let is_coarse = subject.param_dtype.size() == Some(2) && !subject.raw.support().is_discrete();
    let stray =
        scores.iter().find(|score| score.is_nan() || **score == f64::NEG_INFINITY && !is_coarse);
    require!(stray.is_none(), "one of its own draws scores {stray:?}");
    let mut spoilt = to_vec(&draws)?;
    spoilt[0] = f64::NAN;
    let score = to_vec(&subject.log_prob(&TensorRef::flat(&spoilt, draws.shape()))?)?[0];
    require!(score.is_nan(), "`log_prob` of an event with a NaN is {score}");
    Ok(Outcome::Passed)
}

/// Of vectors and matrices: each element's draws have the mean that is stated.
fn marginals(subject: &Subject<'_>, draws: &[f64]) -> Result<Outcome> {
    let stated = |moment| match subject.raw.summary(moment) {
        Err(error) if error.kind() == crate::ErrorKind::Unsupported => Ok(None),
        result => result.map(Some),
    };
    let (Some(means), Some(deviations)) = (stated(Moment::Mean)?, stated(Moment::StdDev)?) else {
        return Ok(Outcome::Skipped("a vector needs a mean and a standard deviation".into()));
    };
    let (width, rows) = (subject.width(), subject.rows());
    // By Chebyshev, the mean of a group strays by `REACH` standard errors at most this often.
    const REACH: f64 = 4.0;
    let (group, chance) = ((rows / 64).max(1), 1.0 / (REACH * REACH));
    for element in 0..width {
        let column: Vec<_> = draws[element..].iter().step_by(width).copied().collect();
        let rounding = 2.0
            * subject.dtype.coarser(subject.param_dtype).epsilon()
            * (means[element].abs() + deviations[element])
            + 1e-12 * means[element].abs();
        let reach = REACH * deviations[element] / (group as f64).sqrt() + rounding;
        let strays = column
            .chunks_exact(group)
            .filter(|draws| (sum(draws) / group as f64 - means[element]).abs() > reach)
            .count();
        require!(
            strays as f64 <= chance * (rows / group) as f64
                || !is_surprising(subject, strays, rows / group, chance, width),
            "element {element} of the draws has mean {}, not {}",
            sum(&column) / rows as f64,
            means[element]
        );
    }
    Ok(Outcome::Passed)
}

pub(super) fn density(subject: &Subject<'_>, edges: &Edges) -> Result<Outcome> {
    let (raw, width) = (subject.raw, subject.width());
    if width == 0 {
        return Ok(Outcome::Skipped("it needs a batch that is not empty".into()));
    } else if !raw.event_shape().is_empty() {
        return own_draws(subject);
    }
    let (least, most) = raw.support().fixed_ends();
    for x in [f64::NAN, least - 1.0, most + 1.0] {
        let scores = subject.at_points(&vec![x; width], |x, out| raw.write_log_prob(x, out))?;
        let right = |score: &f64| {
            if x.is_nan() { score.is_nan() } else { x.is_infinite() || *score == f64::NEG_INFINITY }
        };
        require!(
            scores.iter().all(right),
            "`log_prob` of {x} is {}, where the support is {}",
            scores[0],
            raw.support()
        );
    }
    let scores = subject.at_points(&edges.0, |x, out| raw.write_log_prob(x, out))?;
    let false_nan = scores.iter().position(|score| score.is_nan()).map(|i| edges.0[i]);
    require!(false_nan.is_none(), "`log_prob` of {false_nan:?} is NaN");
    let (Some(cdf), false) = (
        cdf_at(subject, edges.0.iter().copied())?,
        matches!(raw.support(), Support::Atoms(_) | Support::Mixed(..)),
    ) else {
        return Ok(Outcome::Passed);
    };
    for (i, Bracket { low, high }) in edges.integrals(subject)?.into_iter().enumerate() {
        let (a, b, rise) = (edges.0[i], edges.0[i + width], cdf[i + width] - cdf[i]);
        // A draw at an end of the support may stand for mass that no float can reach.
        let is_at_an_end = !raw.support().is_discrete()
            && (a.abs() < 1e-290 || a.abs() < 1e-20 * b.abs() || b.abs() < 1e-20 * a.abs());
        require!(
            is_at_an_end || (low - 1e-5..=high + 1e-5).contains(&rise),
            "{}`prob` adds up to {:.6} on ({a}, {b}], but the cdf rises by {rise:.6}",
            place(subject, i % width),
            (low + high) / 2.0
        );
    }
    Ok(Outcome::Passed)
}
