//! The integrals of a query against a distribution's own density or masses.

use super::density::{Density, Scores, interpolated_masses};
use super::lockstep::{Probe, Sample, in_lockstep};
use super::rays::{Layout, Ray, TAPER, ln_share};
use super::{panels, scan};
use crate::compose::toolkit::*;

/// Keeps the function's value at the heaviest point so far.
fn note(total: &mut Total, sample: &Sample) {
    if sample.ln_weight > total.typical.1 && sample.ln_weight.is_finite() {
        total.typical = (sample.value, sample.ln_weight);
    }
}

/// Adds the terms of some points with a mass, each with the log of the share of it that counts.
async fn add_atoms(
    probe: &Probe,
    mut atoms: impl Iterator<Item = (Precise, f64)>,
    order: usize,
    total: &mut Total,
) -> Result<()> {
    loop {
        let some = atoms.by_ref().take(64).try_vec()?;
        if some.is_empty() {
            return Ok(());
        }
        let mut sums = [Integral::ZERO; 5];
        for (mut sample, atom) in
            probe.at(some.iter().map(|atom| atom.0)).await?.into_iter().zip(some)
        {
            sample.ln_weight += atom.1;
            note(total, &sample);
            sums.iter_mut().zip(sample.powers(order)).for_each(|(sum, term)| *sum = sum.plus(term));
        }
        if sums[0].value.value.is_nan() {
            return Err(super::unsettled());
        }
        total.powers.iter_mut().zip(sums).for_each(|(total, sum)| *total = total.plus(sum));
    }
}

/// Adds the integrals along some rays, or at order 0 only looks along them.
async fn add_rays(
    probe: &Probe,
    rays: &[Ray<'_>],
    order: usize,
    mut total: Total,
) -> Result<Total> {
    if order > 0 {
        panels::integrate(probe, rays, order, &mut total.powers).await?;
        total.typical.1 = total.powers[0].size.ln();
        return Ok(total);
    }
    for ray in rays {
        scan::sample(probe, ray, &scan::grid(ray)?)
            .await?
            .iter()
            .for_each(|sample| note(&mut total, sample));
    }
    Ok(total)
}

pub(super) async fn of_density(probe: &Probe, layout: Layout, order: usize) -> Result<Total> {
    add_rays(probe, &layout.rays().try_vec()?, order, Total::ZERO).await
}

/// The origins are terms of the sum. With `has_counts`, so are the integers between them.
async fn of_masses(probe: &Probe, layout: Layout, has_counts: bool, order: usize) -> Result<Total> {
    let is_inside = |x: Precise| {
        x.minus(layout.range[0]).sign() >= 0.0 && x.minus(layout.range[1]).sign() <= 0.0
    };
    let (mut total, mut rays) = (Total::ZERO, Vec::new());
    let origins =
        layout.origins.iter().map(|origin| (origin.point, 0.0)).filter(|atom| is_inside(atom.0));
    add_atoms(probe, origins, order, &mut total).await?;
    for (origin, side, gap) in layout.sides().filter(|_| has_counts) {
        let (origin, is_long) = (origin.point, gap.value > 2.0 * TAPER[1]);
        let first = 1.0 - (side * origin.value()).rem_euclid(1.0);
        let distances = (0..).map(|j| first + f64::from(j));
        // A short run of counts is summed whole, from its lower end.
        let near = distances.take_while(|&distance| {
            if is_long { distance <= TAPER[1] } else { side > 0.0 && distance < gap.value - 1e-9 }
        });
        let atoms = near.map(|distance| {
            let x = origin.with_offset(Wide::of(side * distance));
            let count = if x.value().abs() < 1e15 { Precise::exact(x.value().round()) } else { x };
            (count, if is_long { ln_share(distance, true) } else { 0.0 })
        });
        add_atoms(probe, atoms.filter(|atom| is_inside(atom.0)), order, &mut total).await?;
        // Where the masses fall fast, the integrand peaks about here.
        let unit = 64.0;
        let span = [ln(TAPER[0] / unit), ln(0.5 * gap.value / unit)];
        let ray =
            Ray { origin, unit: Wide::of(side * unit), span, is_tapered: true, ln_widths: &[] };
        ray.within(layout.range)
            .filter(|_| is_long)
            .map_or(Ok(()), |ray| try_push(&mut rays, ray))?;
    }
    add_rays(probe, &rays, order, total).await
}

/// For a family, or for a wrapper that is taken as a whole.
pub(crate) fn integrate(d: &dyn RawDistribution, query: &Query<'_>) -> Result<Vec<Total>> {
    integrate_scores(d, query, &|x| d.precise_scores(x))
}

/// The same, given the scores of a wrapper with a density.
pub(crate) fn integrate_scores(
    d: &dyn RawDistribution,
    query: &Query<'_>,
    scores: Scores<'_>,
) -> Result<Vec<Total>> {
    let (shape, is_atomic) = (query.shape(), d.support().is_atomic());
    let landmarks = d.landmarks(true)?.iter().map(|group| group.spread(shape)).try_vec_ok()?;
    let has_counts = landmarks.iter().any(|group| group.feature == Feature::End);
    let density = (!is_atomic).then(|| Density::new(d, query.range)).transpose()?;
    let evaluate = |x: Points| {
        let [logs, noise] = match &density {
            Some(density) => density.weights(&x, scores)?,
            None => {
                let logs = interpolated_masses(d, &x)?;
                [logs.try_clone()?, logs.mapped(|_, log| 0.5 * f64::EPSILON * log.abs())]
            }
        };
        let scores = query
            .is_entropy
            .then(|| logs.map(|k, log| if is_atomic { log } else { log - x[k].offset.ln() }))
            .transpose()?;
        let values = (query.integrand)(x)?;
        let value = |k: usize| {
            scores
                .as_ref()
                .map_or(values[k], |scores| Precise::exact(values[k].value() - scores[k]))
        };
        let value_noise = |k: usize| {
            scores
                .as_ref()
                .filter(|_| !is_atomic)
                .map_or(0.0, |scores| 2.0 * noise[k] + f64::EPSILON * scores[k].abs())
        };
        (0..logs.len())
            .map(|k| Sample {
                ln_weight: logs[k],
                noise: noise[k],
                value: value(k),
                value_noise: value_noise(k),
            })
            .try_vec()
    };
    let task = async |i: usize, probe: &Probe| {
        let layout = Layout::new(&landmarks, i, query.range.map(|end| end[i]), !is_atomic)?;
        match &density {
            Some(density) => {
                Ok(of_density(probe, layout, query.order).await?.weighted(density.ln_units[i]))
            }
            None => of_masses(probe, layout, has_counts, query.order).await,
        }
    };
    in_lockstep(shape, task, &evaluate)
}
