//! Weights over classes: their rules, their normalisation, and sharing a count out among them.

use super::discrete::binomial::signed_binomial;
use super::toolkit::*;

use crate::random::gamma::with_gamma;
use crate::simd::{Native, exponentiate, map_lanes};
use crate::tensor::reduce;
use crate::tensor::shape::{indexed, join, unravel};

/// Checks that each row of the last parameter, of weights or their logs, has some weight.
pub(super) fn expect_weight<const LOG: bool>(
    Given { params, values, .. }: &Given<'_>,
    extents: &[Extent],
) -> Result<()> {
    let (weights, nothing) = (&values[values.len() - 1], if LOG { f64::NEG_INFINITY } else { 0.0 });
    let (batch, width) = weights.shape().split_at(weights.shape().len() - 1);
    let is_empty =
        |row: usize| (0..width[0]).all(|k| weights.at(row * width[0] + k).to_f64() == nothing);
    let suspects = if extents.last().is_some_and(|extent| extent.low > nothing) {
        0
    } else {
        batch.iter().product()
    };
    let Some(row) = (0..suspects).find(|&row| is_empty(row)) else { return Ok(()) };
    let name = params[values.len() - 1].name;
    let place = indexed(name, &unravel(row, batch));
    Err(error!(
        Parameter,
        "`{name}` must give some class a weight, but all of {place} is {nothing}"
    ))
}

/// From weights or their logs: weights near 1 in the same proportions, and the log masses.
pub(crate) fn normalize<const LOG: bool>(given: &[f64], weights: &mut [f64], logs: &mut [f64]) {
    let top = <f64 as Native>::extremes(given).1;
    // Relative to the heaviest class. Given weights are scaled exactly, so that ties stay ties.
    let unit = if LOG {
        1.0
    } else {
        Lane::<f64>(top.max(f64::MIN_POSITIVE)).decompose().1.min(1022.0).power_of_two().0
    };
    map_lanes(
        &[given],
        logs,
        #[inline(always)]
        |[x]: [Lane<f64>; 1], [], []| if LOG { x - top } else { ln_quotient(x, Lane(top)) },
    );
    match LOG {
        true => exponentiate(logs, weights),
        false => weights.iter_mut().zip(given).for_each(|(weight, given)| *weight = given / unit),
    }
    // Without that class, so that a log mass near 0 keeps its digits.
    let heaviest = given.iter().position(|&x| x == top).unwrap_or(0);
    let others = weights[..heaviest].chunks(1024).chain(weights[heaviest + 1..].chunks(1024));
    let ln_total = ln_1p(others.map(reduce::sum).sum::<f64>() / weights[heaviest]);
    logs.iter_mut().for_each(|log| *log -= ln_total);
}

/// The event shape that the last parameter, of weights or their logs, gives; and tables of the
/// masses and of their logs.
pub(super) fn masses<const LOG: bool>(given: &Given<'_>) -> Result<(Shape, Tables)> {
    let place = given.values.len() - 1;
    let (event, table) = (given.event(place)?, given.table(place)?);
    expect_weight::<LOG>(given, &[])?;
    let (mut masses, mut logs) = (Dense::zeros(table.shape())?, Dense::zeros(table.shape())?);
    for ((row, masses), logs) in
        table.chunks(event[0]).zip(masses.chunks_mut(event[0])).zip(logs.chunks_mut(event[0]))
    {
        normalize::<LOG>(row, masses, logs);
        let total = reduce::sum(masses);
        masses.iter_mut().for_each(|mass| *mass /= total);
    }
    Ok((event, [masses, logs].into_iter().collect()))
}

/// Takes the greatest of each row off it.
pub(super) fn lower_to_zero(logs: &mut [f64], width: usize) {
    for row in logs.chunks_mut(width) {
        let top = row.iter().fold(f64::NEG_INFINITY, |top, &log| if log > top { log } else { top });
        row.iter_mut().for_each(|log| *log -= top);
    }
}

/// Turns each row of log weights into masses, or into the logs of those.
pub(crate) fn softmax(mut logs: Dense, as_logs: bool) -> Result<Dense> {
    let width = logs.width();
    lower_to_zero(&mut logs, width);
    let mut weights = exponentials(&logs)?;
    for (logs, weights) in logs.chunks_mut(width).zip(weights.chunks_mut(width)) {
        // Without one heaviest class, so that a log mass near 0 keeps its digits.
        let heaviest = logs.iter().position(|&log| log == 0.0).unwrap_or(0);
        let rest = weights[..heaviest].iter().chain(&weights[heaviest + 1..]).sum::<f64>();
        if as_logs {
            let ln_total = ln_1p(rest);
            logs.iter_mut().for_each(|log| *log -= ln_total);
        } else {
            weights.iter_mut().for_each(|weight| *weight /= 1.0 + rest);
        }
    }
    Ok(if as_logs { logs } else { weights })
}

/// Shares, from their logs.
pub(super) fn wide_shares(logs: &Dense) -> Result<Option<Vec<Wide>>> {
    logs.iter().map(|&log| Wide::from_log(1.0, log)).try_vec().map(Some)
}

/// The sum of all of a row but one, given the sum of all.
pub(crate) fn rest_of(row: &[f64], total: f64, i: usize) -> f64 {
    if row[i] < 0.5 * total {
        total - row[i]
    } else {
        reduce::sum(&row[..i]) + reduce::sum(&row[i + 1..])
    }
}

/// The log of a gamma draw with rate 1 for each concentration, at each position.
pub(super) fn ln_gammas(
    frame: &Frame<'_>,
    source: Source,
    part: u64,
    concentrations: &Dense,
) -> Result<Dense> {
    frame.draws(source, part, [concentrations], |draws, [a]| {
        with_gamma(draws, a, |draws, g| lanes!(draws, |g| g.ln()), |_, ln_g| ln_g)
    })
}

/// Whether an event is of counts.
pub(super) fn are_counts(event: &[f64]) -> bool {
    event.iter().all(|&k| k >= 0.0 && k.floor() == k && k.is_finite())
}

/// A multinomial draw at each position. The classes are halved again and again, with a binomial
/// draw for each split, so the time does not grow with the count.
pub(super) fn share_out(
    frame: &Frame<'_>,
    source: Source,
    counts: Dense,
    weights: &Dense,
) -> Result<Dense> {
    let (width, halves) = (weights.width(), weights.width().div_ceil(2));
    if width == 1 {
        return counts.spread(&join(frame.shape, &[1]));
    }
    let of_pairs = |formula: fn(f64, f64) -> f64| {
        Dense::from_fn(&join(weights.lead(), &[halves]), |i| {
            let pair = &weights[i / halves * width..][i % halves * 2..width];
            formula(pair[0], pair.get(1).copied().unwrap_or(0.0))
        })
    };
    let totals = share_out(frame, source, counts, &of_pairs(|a, b| a + b)?)?;
    let rarer =
        of_pairs(|a, b| if a == 0.0 { 0.0 } else { (if a <= b { a } else { -b }) / (a + b) })?;
    let firsts = frame.draws(source, width as u64, [&totals, &rarer], |draws, [n, rarer]| {
        signed_binomial(draws, n, rarer)
    })?;
    let mut shares = Dense::zeros(&join(frame.shape, &[width]))?;
    for ((row, totals), firsts) in
        shares.chunks_mut(width).zip(totals.chunks(halves)).zip(firsts.chunks(halves))
    {
        for ((pair, total), &first) in row.chunks_mut(2).zip(totals).zip(firsts) {
            pair.copy_from_slice(&[first, total - first][..pair.len()]);
        }
    }
    Ok(shares)
}

/// The reciprocal of the sum of some weights, from their log masses.
pub(super) fn unit_slope(weights: &[f64], ln_masses: &[f64]) -> f64 {
    let heaviest =
        (0..weights.len()).max_by(|&j, &k| weights[j].total_cmp(&weights[k])).unwrap_or(0);
    exp(ln_masses[heaviest]) / weights[heaviest]
}

/// Adds the derivatives of the sum of `counts` times the log masses: in the logits, or given their
/// [`unit_slope`], in the weights.
pub(super) fn add_class_slopes(
    counts: &[f64],
    ln_masses: &[f64],
    unit: Option<f64>,
    out: &mut [f64],
) {
    let total = reduce::sum(counts);
    for (k, (slot, &log)) in out.iter_mut().zip(ln_masses).enumerate() {
        let (gain, others) = (
            weighted(counts[k], -exp_m1(log)),
            if counts[k] == 0.0 { total } else { total - counts[k] },
        );
        *slot += unit.map_or_else(
            || gain - others * exp(log),
            |unit| weighted(gain, of::times_exp(unit, -log)) - others * unit,
        );
    }
}

/// The weighted sum of vectors of counts, which it replaces by their derivatives, 0.
pub(super) fn take_counts(events: &mut [f64], weights: &[f64], width: usize) -> Result<Dense> {
    let mut counts = Dense::zeros(&[width])?;
    events
        .chunks(width)
        .zip(weights)
        .for_each(|(event, &weight)| add_outer(weight, &[1.0], event, &mut counts));
    events.fill(0.0);
    Ok(counts)
}

pub(super) fn between_classes(p: &Member<'_>, q: &Member<'_>) -> Result<f64> {
    // A class that one of them lacks has no mass there.
    let width = p.last().len().max(q.last().len());
    let logs = |member: &Member<'_>| {
        let (given, mut logs) = (member.last(), Dense::from_fn(&[width], |_| f64::NEG_INFINITY)?);
        let normalize = if member.role().is_log() { normalize::<true> } else { normalize::<false> };
        let mut weights = Dense::zeros(&[given.len()])?;
        normalize(given, &mut weights, &mut logs[..given.len()]);
        Ok::<_, crate::Error>((logs, weights))
    };
    let ((ln_p, weights), (ln_q, _)) = (logs(p)?, logs(q)?);
    // The plain sum serves unless the two are close, so that it has cancelled.
    let [plain, size] = [-1.0, 1.0].map(|sign| {
        weights
            .map(|k, weight| weight * (ln_p[k] + sign * ln_q[k]))
            .map(|terms| reduce::sum(&terms))
    });
    if let (plain @ 1e-200..1e200, size) = (plain?, size?)
        && plain > -2e-3 * size
        && !ln_q.contains(&f64::NEG_INFINITY)
    {
        return Ok(plain / reduce::sum(&weights));
    }
    Ok(between_masses(&ln_p, &ln_q, &|k| match (
        p.role(),
        q.role(),
        p.last().len() == q.last().len(),
    ) {
        (Role::Weights, Role::Weights, true) => ln_ratio(q.last()[k], p.last()[k]),
        (Role::LogWeights, Role::LogWeights, true) => q.last()[k] - p.last()[k],
        _ => ln_q[k] - ln_p[k],
    }))
}
