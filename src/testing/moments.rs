//! The summaries of a scalar, against the integrals of its density.

use super::bracket::Bracket;
use super::integral::{Integrand, Mesh};
use super::member::Member;
use super::report::{claimed, fail, require, skip_unless};
use super::wide::Wide;
use crate::dtype::Scalar::Float;
use crate::{Moment, Result};

/// The range of a summary, and the size that its error is measured against.
fn integrated(mesh: &Mesh, moment: Moment) -> (Bracket, Wide) {
    // Moments about the median cancel little, as the mean is within a standard deviation of it.
    let about = |order| mesh.integral(Integrand::Power { centre: mesh.centre, order });
    if moment == Moment::Entropy {
        let entropy = mesh.integral(Integrand::Entropy);
        return (entropy, entropy.low.abs().min(entropy.high.abs()).max(1.0.into()));
    }
    let (m1, m2) = (about(1), about(2));
    let variance = (m2 - m1.power(2)).positive();
    let range = match moment {
        Moment::Mean => {
            return (m1 + Bracket::exactly(mesh.centre), mesh.spread());
        }
        Moment::StdDev => variance.sqrt(),
        Moment::Skewness => {
            (about(3) - m1 * m2 * 3.0 + m1.power(3) * 2.0) / variance.sqrt().power(3)
        }
        Moment::Kurtosis => {
            let central =
                about(4) - m1 * about(3) * 4.0 + m1.power(2) * m2 * 6.0 - m1.power(4) * 3.0;
            central / variance.power(2) - Bracket::exactly(3.0)
        }
        _ => variance,
    };
    let is_ratio = matches!(moment, Moment::Skewness | Moment::Kurtosis);
    (range, range.low.abs().min(range.high.abs()) + (4.0 * f64::from(is_ratio)).into())
}

fn compare(member: &Member<'_>, moment: Moment, stated: f64) -> Result<()> {
    let (law, mesh) = (&member.law, member.mesh()?);
    let is_whole = mesh.total().meets(Bracket::exactly(1.0).widened(law.tolerance));
    skip_unless!(is_whole, "the density does not add up to 1");
    let (range, size) = integrated(mesh, moment);
    let [low, high] = range.to_f64();
    let is_possible = match stated {
        f64::INFINITY => high == f64::INFINITY,
        f64::NEG_INFINITY => low == f64::NEG_INFINITY,
        _ if stated.is_nan() => low == f64::NEG_INFINITY || high == f64::INFINITY,
        _ => {
            let rounding = 16.0 * law.precision.epsilon() * stated.abs() + law.least();
            Bracket::exactly(stated).widened(size * law.tolerance + rounding.into()).meets(range)
        }
    };
    let missing = 1.0 - mesh.total().high.to_f64();
    skip_unless!(
        is_possible || mesh.hidden == 0.0 || missing < 1e-10f64.max(8.0 * law.precision.epsilon()),
        "`{moment}` is {}, and the density gives {range}, but a mass of {missing:.1e} was not found, for lack of a cdf",
        Float(stated)
    );
    require!(is_possible, "`{moment}` is {}, but the density gives {range}", Float(stated));
    let order = match moment {
        Moment::Entropy => 0,
        Moment::Mean => 1,
        Moment::Skewness => 3,
        Moment::Kurtosis => 4,
        _ => 2,
    };
    require!(
        !(stated.is_finite() && mesh.diverges(order)),
        "`{moment}` is {}, but its integral diverges",
        Float(stated)
    );
    let is_sharp = range.width() <= size * 0.01 + (1e-12 * stated.abs() + law.least()).into();
    skip_unless!(
        is_sharp || !stated.is_finite(),
        "the density tells only that `{moment}` is {range}"
    );
    Ok(())
}

pub(super) fn moment(member: &Member<'_>, moment: Moment) -> Result<()> {
    skip_unless!(
        moment != Moment::Entropy || !is_mixed(member),
        "masses beside a density have no entropy"
    );
    compare(member, moment, member.law.moment(moment)?[0])
}

/// The variance, and its root.
pub(super) fn variance(member: &Member<'_>) -> Result<()> {
    let mut results = Vec::new();
    for moment in [Moment::Variance, Moment::StdDev] {
        results.extend(
            claimed(member.law.moment(moment))?.map(|stated| compare(member, moment, stated[0])),
        );
    }
    skip_unless!(!results.is_empty(), "variance is not supported");
    super::report::worst(results)
}

fn is_mixed(member: &Member<'_>) -> bool {
    matches!(member.law.raw.support(), crate::Support::Mixed(..))
}

pub(super) fn mode(member: &Member<'_>) -> Result<()> {
    let law = &member.law;
    let mode = law.moment(Moment::Mode)?[0];
    skip_unless!(!mode.is_nan(), "`mode` is NaN");
    skip_unless!(!is_mixed(member), "a mass and a density cannot be compared");
    let mesh = member.mesh()?;
    // At an end or a pole, the density may be greatest only in the limit.
    let near =
        if law.is_discrete() && mode.abs() < 1e15 { [mode; 2] } else { law.rounded_from(mode) };
    let own = law.scores(&[mode, near[0], near[1]])?.into_iter().fold(f64::NEG_INFINITY, f64::max);
    let others = mesh.scores().filter(|(x, _)| !(near[0]..=near[1]).contains(x));
    let (x, best) =
        others.fold((mode, own), |best, other| if other.1 > best.1 { other } else { best });
    if best <= own || best - own <= law.tolerance * (1.0 + own.abs().min(1e3) / 16.0) {
        return Ok(());
    }
    // A density that still rises steeply at the last floats before an end may peak beyond them.
    for (end, inner) in
        law.ends()?.into_iter().zip([near[1], near[0]]).filter(|pair| pair.0 == mode)
    {
        let scores = law.scores(&[inner, end + 1e3 * (inner - end)])?;
        let rises = scores[0] > scores[1] + 0.01;
        skip_unless!(!rises, "its peak lies between an end and the next float");
    }
    fail!(
        "`mode` is {}, whose `log_prob` is {own}, but that of {} is {best}",
        Float(mode),
        Float(x)
    )
}
