//! The checks of the support, and of the density on its own.

use super::bracket::Bracket;
use super::member::Member;
use super::report::{claimed, fail, require, skip_unless};
use super::subject::{Subject, identical, to_vec};
use crate::dtype::Scalar::{self, Float};
use crate::simd::scalar::{exp, ln};
use crate::tensor::Dense;
use crate::{DType, Result, Support, TensorRef};

/// Each draw of a scalar lies between the ends, at a point that can be drawn.
pub(super) fn support(member: &Member<'_>) -> Result<()> {
    let law = &member.law;
    let (values, [low, high]) = (&member.sorted()?.values, law.ends()?);
    for x in [values[0].x, values[values.len() - 1].x] {
        let [before, after] = law.rounded_from(x);
        require!(
            low <= after && (before < high || before == x),
            "{} was drawn, but the support runs from {} to {}",
            Float(x),
            Float(low),
            Float(high)
        );
    }
    let is_stray = |score: f64| score.is_nan() || score == f64::NEG_INFINITY;
    for value in values.iter().filter(|value| member.has_scores() && is_stray(value.score)).take(64)
    {
        // Rounding may take a draw to where the density is 0.
        let [before, after] = law.rounded_from(value.x);
        let is_near = after != value.x
            && (law.scores(&[before, after])?.into_iter().any(|score| !is_stray(score))
                || law
                    .stated_tails(&[before, after])?
                    .is_some_and(|at| at[0].until(at[1]).low > 0.0.into()));
        require!(
            !value.score.is_nan() && (is_near || value.x.is_infinite()),
            "{} was drawn, but its `log_prob` is {}",
            Float(value.x),
            value.score
        );
    }
    Ok(())
}

/// What a scalar scores outside its support, and that `prob` is the exponential of `log_prob`.
pub(super) fn scalar(member: &Member<'_>) -> Result<()> {
    let (law, [low, high]) = (&member.law, member.law.ends()?);
    let outside = [low - 1.0, low - low.abs() / 8.0, high + 1.0, high + high.abs() / 8.0];
    let outside = outside.into_iter().filter(|x| x.is_finite() && !(low..=high).contains(x));
    let between = member.events().take(4).map(|event| event[0] + 0.5);
    let between = between.filter(|x| law.is_discrete() && x.fract().abs() == 0.5);
    let mut points: Vec<f64> = outside.chain(between).collect();
    for (x, score) in points.iter().zip(law.scores(&points)?) {
        require!(
            score == f64::NEG_INFINITY,
            "`log_prob` of {} is {score}, not -inf, where the support is the {} from {} to {}",
            Float(*x),
            if law.is_discrete() { "integers" } else { "reals" },
            Float(low),
            Float(high)
        );
    }
    if let Ok(mesh) = member.mesh() {
        points.extend(mesh.edges().map(|edge| edge.0));
    }
    same_prob(member, &points)
}

/// What a vector scores with one number outside the support, and that `prob` is the exponential of `log_prob`.
pub(super) fn vector(member: &Member<'_>) -> Result<()> {
    let (law, support) = (&member.law, member.law.raw.support());
    let (least, most) = support.fixed_ends();
    for x in [least - 1.0, most + 1.0].into_iter().filter(|x| x.is_finite()) {
        let event = [&[x], &member.event(0)[1..]].concat();
        let (score, shown) =
            (law.scores(&event)?[0], TensorRef::flat(&event, law.raw.event_shape()));
        require!(
            score == f64::NEG_INFINITY,
            "`log_prob` of {shown} is {score}, not -inf, where the support is {support}"
        );
    }
    same_prob(member, &[])
}

/// What can be asked of all draws of a batch at once.
pub(super) fn whole_batch(draws: &Dense, support: Support) -> Result<()> {
    let nans = draws.iter().filter(|x| x.is_nan()).count();
    require!(nans == 0, "{nans} of {} draws are NaN", draws.len());
    let (least, most) = support.fixed_ends();
    match draws
        .iter()
        .find(|x| !(least..=most).contains(*x) || support.is_discrete() && x.floor() != **x)
    {
        Some(x) => fail!("{} was drawn, but the support is {support}", Float(*x)),
        None => Ok(()),
    }
}

/// That `prob` is the exponential of `log_prob`, at some draws and at these events.
fn same_prob(member: &Member<'_>, others: &[f64]) -> Result<()> {
    let (law, size) = (&member.law, member.law.raw.event_size());
    let mut events: Vec<f64> = member.events().take(512).flatten().copied().collect();
    events.extend(others);
    events.extend(
        member.event(0).iter().enumerate().map(|(i, &x)| if i == 0 { f64::NAN } else { x }),
    );
    let prob = |x: &TensorRef<'_>| {
        Dense::collect(&law.raw.scored_shape(x.shape())?, |out| law.raw.write_prob(x, out))
    };
    let (probs, scores) = (law.at(&events, &prob)?, law.scores(&events)?);
    let of_nan = [("log_prob", scores[scores.len() - 1]), ("prob", probs[probs.len() - 1])];
    for (name, result) in of_nan {
        require!(result.is_nan(), "`{name}` of NaN is {result}, not NaN");
    }
    for ((event, prob), score) in events.chunks(size).zip(probs).zip(scores) {
        let is_same = (prob - exp(score)).abs() <= law.least()
            || (ln(prob) - score).abs() <= law.tolerance * (1.0 + score.abs() / 16.0)
            || prob > 1.0 / law.least() && exp(score) > 1.0 / law.least()
            || prob.is_nan() && score.is_nan();
        require!(
            is_same,
            "`prob` of {} is {}, but the exponential of `log_prob` is {}",
            TensorRef::flat(event, law.raw.event_shape()),
            Float(prob),
            Float(exp(score))
        );
    }
    Ok(())
}

/// The other ways to a score agree with `log_prob`.
pub(super) fn routes(subject: &Subject<'_>) -> Result<()> {
    let (raw, source) = (subject.raw, subject.source(5));
    let draws = subject.draw(source, &[(4096 / subject.width()).clamp(2, 256)], None)?;
    let (value, wide) = (draws.as_tensor()?, to_vec(&draws)?);
    let scores = raw.scores(&value)?;
    let tolerance = subject.tolerance().max(16.0 * subject.precision().epsilon());
    let is_near =
        |a: f64, b: f64, size: f64| identical(&[a], &[b]) || (a - b).abs() <= tolerance * size;

    let (sum, total) = (raw.sum_log_prob(&value)?, scores.iter().sum::<f64>());
    let size = scores.iter().map(|score| 1.0 + score.abs()).sum();
    require!(
        is_near(sum, total, size) || !total.is_finite(),
        "`log_prob_sum` is {sum}, but the scores add up to {total}"
    );

    for (&x, &score) in
        wide.iter().zip(&*scores).filter(|_| subject.width() == 1 && raw.event_shape().is_empty())
    {
        let one = raw.score_one(Scalar::Float(x), DType::F64)?;
        require!(
            is_near(one, score, 1.0 + score.abs()),
            "`log_prob_one` of {} is {one}, but `log_prob` is {score}",
            Float(x)
        );
    }

    let Some([again, own]) = claimed(raw.sample_and_score(source, draws.shape(), subject.dtype))?
    else {
        return Ok(());
    };
    require!(
        identical(&to_vec(&again)?, &wide),
        "`sample_and_log_prob` gives other draws than `sample`"
    );
    // Its scores are those before rounding, so only most of them need be near, where draws are fine.
    let own = to_vec(&own)?;
    let moved =
        Dense::from_fn(draws.shape(), |i| wide[i] * (1.0 + 64.0 * subject.dtype.epsilon()))?;
    let moved =
        if raw.support().is_atomic() { scores.try_clone()? } else { raw.scores(&moved.tensor())? };
    let steady: Vec<usize> =
        (0..own.len()).filter(|&i| (moved[i] - scores[i]).abs() < 1e-3).collect();
    let strays: Vec<_> =
        steady.iter().filter(|&&i| !is_near(own[i], scores[i], 1e-2 / tolerance)).collect();
    if let Some(&&i) = strays.first().filter(|_| 2 * strays.len() > own.len()) {
        fail!("`sample_and_log_prob` scores a draw {}, but `log_prob` {}", own[i], scores[i]);
    }
    Ok(())
}

pub(super) fn normalisation(member: &Member<'_>) -> Result<()> {
    let mesh = member.try_mesh()?;
    let (total, one) = (mesh.total(), Bracket::exactly(1.0).widened(member.law.tolerance));
    require!(one.meets(total + Bracket::new(0.0, mesh.hidden)), "`prob` adds up to {total}, not 1");
    skip_unless!(
        one.meets(total),
        "`prob` adds up to {total}, and the rest may be in a peak that was never drawn"
    );
    skip_unless!(
        mesh.is_traced() && total.width() < 0.02.into(),
        "the floats are too sparse to follow the density"
    );
    Ok(())
}
