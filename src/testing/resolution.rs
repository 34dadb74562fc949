//! Whether the draws are as finely spread as their dtype allows.

use super::member::Member;
use super::odds::surprise;
use super::report::{require, skip_unless};
use super::sorted::Value;
use crate::simd::scalar::exp;
use crate::special::logs::of::sigmoid;
use crate::tensor::TryVec;
use crate::{DType, Result};

pub(super) fn resolution(member: &Member<'_>) -> Result<()> {
    let has_parity = member.law.is_discrete() && member.has_scores() && parity(member)?;
    skip_unless!(
        repeats(member)? || has_parity,
        "its values repeat so often that `fit` tests them one by one"
    );
    Ok(())
}

/// A sampler with too few random bits repeats values that should be rare. A draw repeats an earlier
/// one with a chance of at most the mass of all such values. This gives whether there were any.
fn repeats(member: &Member<'_>) -> Result<bool> {
    let (law, draws) = (&member.law, member.sorted()?);
    // A right sampler may start from a uniform number of 40 bits, or for f32 of 22.
    let floor = if law.precision == DType::F64 { 1e-12 } else { 2.4e-7 };
    let is_by_density = member.has_scores() && !law.has_atoms();
    let masses = if is_by_density {
        let mass = |value: &Value| {
            let [low, high] = law.rounded_from(value.x);
            exp(value.score) * (high - low)
        };
        draws.values.iter().map(mass).try_vec()?
    } else {
        let ends = draws.values.iter().flat_map(|value| law.rounded_from(value.x)).try_vec()?;
        let cdf = law.tail(crate::TailOp::Cdf, &ends)?.unwrap_or_default();
        cdf.chunks(2).map(|pair| (pair[1] - pair[0]).abs()).try_vec()?
    };
    let (n, mut repeats, mut chance, mut rare) = (draws.len as f64, 0, 0.0, 0);
    // Where the density changes from one float to the next, it does not tell the mass that rounds to a value.
    let is_doubted =
        |value: &Value| is_by_density && value.count > 1 && !law.is_exact_count(value.x);
    let around = draws
        .values
        .iter()
        .filter(|value| is_doubted(value))
        .flat_map(|value| law.rounded_from(value.x));
    let mut around = law.scores(&around.try_vec()?)?.into_iter();
    for (value, mass) in draws.values.iter().zip(masses) {
        let changes = around.by_ref().take(2 * usize::from(is_doubted(value)));
        let is_steady = changes.fold(true, |all, score| all & ((score - value.score).abs() < 1.0));
        if is_steady && mass * n < 1.0 {
            (repeats, chance, rare) =
                (repeats + value.count - 1, chance + mass + floor, rare + value.count);
        }
    }
    require!(
        surprise(repeats as f64, n, [0.0, chance]) <= law.odds.shared(2 * draws.len).0,
        "{repeats} of {n} draws repeat a rare value, but in {} at most {:.1} are expected",
        law.dtype,
        n * chance
    );
    Ok(rare >= draws.len / 100)
}

/// Counts that were computed with too few digits are mostly even. Given which pair `2k, 2k + 1` a
/// draw is in, the masses say how likely it is to be odd. This gives whether there were such draws.
fn parity(member: &Member<'_>) -> Result<bool> {
    let (law, draws) = (&member.law, member.sorted()?);
    let is_exact = |value: &&Value| law.is_exact_count(value.x.abs() + 1.0);
    let values = || draws.values.iter().filter(is_exact);
    let is_odd = |value: &Value| value.x % 2.0 != 0.0;
    let partners = values().map(|value| if is_odd(value) { value.x - 1.0 } else { value.x + 1.0 });
    let (mut odd, mut expected, mut trials) = (0.0, 0.0, 0.0);
    for (value, other) in values().zip(law.scores(&partners.try_vec()?)?) {
        let own = sigmoid(value.score - other);
        let count = if own.is_nan() { continue } else { value.count as f64 };
        odd += count * f64::from(is_odd(value));
        expected += count * if is_odd(value) { own } else { 1.0 - own };
        trials += count;
    }
    let (share, margin) = (expected / trials, law.tolerance + law.slack());
    require!(
        !law.odds.shared(2).rejects(odd, trials, [share - margin, share + margin]),
        "{odd} of {trials} draws are odd, but {expected:.1} are expected"
    );
    Ok(trials > 0.0)
}
