//! The checks of a scalar's tails and quantiles.

use super::bracket::{Bracket, Tails};
use super::law::Law;
use super::member::Member;
use super::report::{claimed, fail, require, skip_unless};
use super::wide::Wide;
use crate::dtype::Scalar::Float;
use crate::simd::scalar::{exp, exp_m1, ln};
use crate::tensor::Dense;
use crate::{DType, Result, TailOp, TensorRef};

/// The results of each tail, or each quantile, that the distribution has.
fn stated(
    law: &Law<'_>,
    is_inverse: bool,
    points: &dyn Fn(TailOp) -> Vec<f64>,
) -> Result<Vec<(TailOp, Vec<f64>)>> {
    let mut results = Vec::new();
    for &op in TailOp::ALL.iter().filter(|op| op.is_inverse() == is_inverse) {
        results.extend(law.tail(op, &points(op))?.map(|values| (op, values)));
    }
    skip_unless!(
        !results.is_empty(),
        "it has no {}",
        if is_inverse { "quantiles" } else { "tails" }
    );
    Ok(results)
}

/// Holds each tail to the integral of the density and to the other tails, at the edges of the mesh.
/// `margin` gives the absolute error that is allowed where the smaller tail is so large.
fn compare(member: &Member<'_>, margin: &dyn Fn(TailOp, bool) -> f64) -> Result<()> {
    let law = &member.law;
    stated(law, false, &|_| vec![0.0])?;
    let mesh = member.mesh()?;
    let (points, integrals): (Vec<f64>, Vec<Tails>) = mesh.edges().unzip();
    // Two tails may differ by what the rounding of a point does, which the integrals' widths show.
    let loosened =
        |own: Bracket, integral: Bracket| own.widened(integral.width().min(own.high * 0.01));
    let others = law.stated_tails(&points)?.unwrap_or_default().into_iter().zip(&integrals);
    let others = others.map(|(own, integral)| Tails {
        lower: loosened(own.lower, integral.lower),
        upper: loosened(own.upper, integral.upper),
    });
    let others: Vec<_> = others.collect();
    for (op, values) in stated(law, false, &|_| points.clone())? {
        for (source, references) in
            [("the density gives", &integrals), ("the other tails give", &others)]
        {
            for ((&x, &value), tails) in points.iter().zip(&values).zip(references) {
                require!(!value.is_nan(), "`{op}` of {} is NaN", Float(x));
                let is_upper = tails.upper_is_smaller();
                let (small, is_direct) = (tails.side(is_upper), op.is_upper() == is_upper);
                let implied = match (is_direct, op.is_log()) {
                    (true, _) => law.probability(op, value),
                    (false, true) => law.probability(TailOp::Cdf, -exp_m1(value)),
                    (false, false) => law.probability(TailOp::Cdf, 1.0 - value),
                };
                let margin = Wide::from(margin(op, is_direct)) + Wide::exp(-1000.0);
                let is_in_range = value <= f64::from(!op.is_log()) + law.slack()
                    && (op.is_log() || value >= -law.slack());
                if !(is_in_range && implied.widened(margin).meets(small)) {
                    let show = |p: Wide| match (is_direct, op.is_log()) {
                        (true, true) => p.ln().into(),
                        (true, false) => p,
                        (false, true) => crate::simd::scalar::ln_1p(-p.to_f64()).into(),
                        (false, false) => Wide::from(1.0) - p,
                    };
                    let (a, b) = (show(small.low), show(small.high));
                    let expected = Bracket::new(a.min(b), a.max(b));
                    fail!("`{op}` of {} is {}, but {source} {expected}", Float(x), Float(value));
                }
            }
        }
    }
    skip_unless!(mesh.is_traced(), "the floats are too sparse to follow the density");
    Ok(())
}

/// Each tail is right to an absolute error, and at the infinities and NaN. So are intervals.
pub(super) fn tails(member: &Member<'_>) -> Result<()> {
    let law = &member.law;
    let points = [f64::NAN, f64::NEG_INFINITY, f64::INFINITY];
    for (op, values) in stated(law, false, &|_| points.to_vec())? {
        let limits = [f64::NAN, f64::from(op.is_upper()), f64::from(!op.is_upper())];
        for ((x, value), limit) in points.iter().zip(values).zip(limits) {
            let p = if op.is_log() { exp(value) } else { value };
            let expected = if op.is_log() { ln(limit) } else { limit };
            require!(
                (p - limit).abs() <= law.tolerance || p.is_nan() && limit.is_nan(),
                "`{op}` of {x} is {value}, not {expected}"
            );
        }
    }
    compare(member, &|_, _| law.tolerance)?;
    if law.is_discrete() {
        between_counts(member)?;
    }
    intervals(member)
}

/// The tails of a count do not move between two integers.
fn between_counts(member: &Member<'_>) -> Result<()> {
    let k = member.sorted()?.median();
    for (op, values) in stated(&member.law, false, &|_| vec![k, k + 0.25, k + 0.75])? {
        for (x, value) in
            [k + 0.25, k + 0.75].into_iter().zip(&values[1..]).filter(|pair| pair.0.floor() == k)
        {
            let is_same = *value == values[0] || (value - values[0]).abs() <= member.law.tolerance;
            require!(is_same, "`{op}` of {x} is {value}, but of {k} it is {}", values[0]);
        }
    }
    Ok(())
}

fn intervals(member: &Member<'_>) -> Result<()> {
    let (law, edges) = (&member.law, member.mesh()?.edges().collect::<Vec<_>>());
    let pairs = (1..edges.len()).step_by(edges.len().div_ceil(24).max(1));
    for (low, high) in pairs.flat_map(|i| [(edges[i - 1], edges[i]), (edges[i / 2], edges[i])]) {
        let between = |x: &TensorRef<'_>| law.raw.intervals(x, &Dense::scalar(high.0)?.tensor());
        let Some(log) = claimed(law.at(&[low.0], &between))? else { break };
        let expected = low.1.until(high.1);
        require!(
            Bracket::exactly(exp(log[0])).widened(2.0 * law.tolerance).meets(expected)
                && !log[0].is_nan(),
            "`log_prob_between` gives ({}, {}] a probability of {}, but the density gives {expected}",
            Float(low.0),
            Float(high.0),
            Float(exp(log[0]))
        );
    }
    Ok(())
}

/// The smaller tail keeps its relative accuracy, as do both logs, and its log does past underflow.
pub(super) fn small_tails(member: &Member<'_>) -> Result<()> {
    let slack = member.law.slack();
    compare(member, &|op, is_direct| if is_direct || op.is_log() { 0.0 } else { slack })?;
    beyond_the_mesh(member)
}

/// The log density does not overflow or underflow where the tails still have mass.
fn beyond_the_mesh(member: &Member<'_>) -> Result<()> {
    let (law, mesh) = (&member.law, member.mesh()?);
    for edge in mesh.reach() {
        let mut points = [4.0, 4.2, 4.4].map(|times| mesh.centre + times * (edge - mesh.centre));
        points.iter_mut().filter(|_| law.is_discrete()).for_each(|x| *x = x.round());
        points.sort_by(f64::total_cmp);
        if points.iter().all(|x| x.is_finite())
            && law.scores(&points)?.iter().all(|score| *score == f64::NEG_INFINITY)
        {
            let mass = law.stated_tails(&points)?.map_or(Bracket::ZERO, |at| at[0].until(at[2]));
            let [low, _, high] = points.map(Float);
            require!(
                mass.low < Wide::exp(-1e5) || law.precision != DType::F64,
                "`log_prob` is -inf from {low} to {high}, but the tails give that a probability of {mass}"
            );
        }
    }
    Ok(())
}

/// Whether the level `p` of a tail is reached at `x` and no sooner, given the tails around `x`.
fn is_quantile(
    law: &Law<'_>,
    is_upper: bool,
    log_p: f64,
    [before, after]: [Tails; 2],
) -> Result<(), Bracket> {
    // The smaller tail tells more.
    let (is_upper, level) = match log_p > ln(0.5) {
        true => (!is_upper, law.probability(TailOp::Cdf, -exp_m1(log_p)).widened(law.slack())),
        false => (is_upper, law.probability(TailOp::LogCdf, log_p)),
    };
    let (least, most) =
        if is_upper { (after.upper, before.upper) } else { (before.lower, after.lower) };
    let reached = Bracket::new(least.low, most.high);
    match level.meets(reached) {
        true => Ok(()),
        false if log_p > ln(0.5) => Err(Bracket::exactly(1.0) - reached),
        false => Err(reached),
    }
}

/// The tails on both sides of each point, as far from it as a right quantile may be.
fn tails_around(member: &Member<'_>, points: &[f64]) -> Result<Vec<Tails>> {
    let law = &member.law;
    let around = |&x: &f64| match law.is_discrete() && x.abs() < 1e11 {
        true => [x - 1.0, x],
        false => {
            let step =
                1e4 * law.precision.epsilon().min(1e-9) * x.abs().min(f64::MAX) + f64::MIN_POSITIVE;
            [x.min(f64::MAX) - step, x.max(f64::MIN) + step]
        }
    };
    member.tails(&points.iter().flat_map(around).collect::<Vec<_>>())
}

pub(super) fn quantiles(member: &Member<'_>) -> Result<()> {
    let law = &member.law;
    let levels = |op: TailOp| {
        let small = [1e-300, 1e-100, 1e-30, 1e-17, 1e-12, 1e-8, 1e-5, 1e-3]
            .into_iter()
            .filter(|p| *p >= law.least());
        let plain =
            small.chain((1..24).map(|i| f64::from(i) / 24.0)).chain([0.999, 0.99999, 0.0, 1.0]);
        match op.is_log() {
            true => plain.map(ln).chain([-900.0, -1e-10]).collect(),
            false => plain.collect::<Vec<f64>>(),
        }
    };
    for (op, points) in stated(law, true, &levels)? {
        let levels = levels(op);
        for (level, x) in levels.iter().zip(&points) {
            let is_valid = !x.is_nan() && (!law.is_discrete() || x.floor() == *x);
            require!(
                is_valid,
                "`{op}` of {} is {x}, where the support is {}",
                Float(*level),
                law.raw.support()
            );
        }
        for ((&level, x), around) in
            levels.iter().zip(&points).zip(tails_around(member, &points)?.chunks(2))
        {
            let log_p = if op.is_log() { level } else { ln(level) };
            if let Err(reached) = is_quantile(law, op.is_upper(), log_p, [around[0], around[1]]) {
                let (tail, p) = (if op.is_upper() { "upper" } else { "lower" }, Wide::exp(log_p));
                fail!(
                    "`{op}` of {} is {}, where the {tail} tail is {reached}, not {p}",
                    Float(level),
                    Float(*x)
                );
            }
        }
    }
    Ok(())
}

pub(super) fn median(member: &Member<'_>) -> Result<()> {
    let x = member.law.moment(crate::Moment::Median)?[0];
    require!(!x.is_nan(), "`median` is NaN");
    // The middle of a stretch without mass is a median too.
    let around = tails_around(member, &[if member.law.is_discrete() { x.floor() } else { x }])?;
    if let Err(reached) = is_quantile(&member.law, false, ln(0.5), [around[0], around[1]]) {
        fail!("`median` is {}, where the lower tail is {reached}, not 0.5", Float(x));
    }
    Ok(())
}
