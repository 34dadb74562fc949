//! The integrals of a query against a user's distribution, over the levels of its quantiles. Those find all
//! of its mass, whose modes and atoms nothing else would show.

use super::leaf::of_density;
use super::lockstep::{Probe, Sample, in_lockstep};
use super::rays::Layout;
use crate::api::inversion::{by_side, if_supported, invert};
use crate::compose::toolkit::*;

pub(super) fn applies(d: &dyn RawDistribution, query: &Query<'_>) -> bool {
    let has_density = matches!(d.support(), Support::Interval(..));
    (d.structure().0.is_none() || matches!(d.support(), Support::Mixed(..)))
        && !query.is_entropy
        && !d.support().is_discrete()
        && (!has_density || d.tails(TailOp::QuantileFromLog, &(-1.0).as_tensor()).is_ok())
}

/// The level at one end of a range.
fn level(d: &dyn RawDistribution, end: &Points, upper: bool) -> Result<Points> {
    let is_before = |x: Precise| if x.is_exact() { !upper } else { x.offset.sign() < 0.0 };
    let has_masses = !matches!(d.support(), Support::Interval(..));
    let x = end
        .values()?
        .mapped(|i, x| if has_masses && is_before(end[i]) { x.next_down() } else { x });
    let (below, above) =
        (d.tails(TailOp::LogCdf, &x.tensor())?, d.tails(TailOp::LogSf, &x.tensor())?);
    end.map(|i, _| match below[i] <= above[i] {
        _ if x[i].is_infinite() => Precise::exact(f64::from(x[i] > 0.0)),
        true => Precise::beside(0.0, Wide::from_log(1.0, below[i])),
        false => Precise::beside(1.0, Wide::from_log(-1.0, above[i])),
    })
}

pub(super) fn integrate(d: &dyn RawDistribution, query: &Query<'_>) -> Result<Vec<Total>> {
    let (shape, range) =
        (query.shape(), [level(d, query.range[0], false)?, level(d, query.range[1], true)?]);
    let ends =
        [Landmarks::of(Feature::End, &[&Dense::zeros(shape)?, &Dense::from_fn(shape, |_| 1.0)?])?];
    let evaluate = |levels: Points| {
        let is_upper = |k: usize| levels[k].value() > 0.5;
        let logs =
            Dense::from_fn(levels.shape(), |k| levels[k].gap_from(f64::from(is_upper(k))).ln())?;
        let x = by_side(&logs, &is_upper, &|upper, logs| {
            let (op, logs) = (TailOp::of(true, upper, true), Dense::of(logs)?);
            let own = if_supported(d.tails(op, &logs.tensor()), logs.shape())?;
            if own.iter().all(|x| x.is_nan()) { invert(d, op, &logs, &own) } else { Ok(own) }
        })?;
        let values = (query.integrand)(Points::drawn(&x)?)?;
        (0..x.len())
            .map(|k| Sample {
                ln_weight: levels[k].offset.ln(),
                noise: 0.0,
                value: values[k],
                value_noise: 0.0,
            })
            .try_vec()
    };
    let task = async |i: usize, probe: &Probe| {
        of_density(probe, Layout::new(&ends, i, [range[0][i], range[1][i]], false)?, query.order)
            .await
    };
    in_lockstep(shape, task, &evaluate)
}
