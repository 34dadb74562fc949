//! Where the first cells of a mesh begin and end.

use super::cell::{FLOOR, UNRESOLVED, grain};
use crate::simd::scalar::ln;
use crate::tensor::Dense;
use crate::testing::law::Law;
use crate::testing::report::skip_unless;
use crate::testing::sorted::{Sorted, greatest};
use crate::testing::wide::Wide;
use crate::{Bound, Result};

const MAX_ATOMS: usize = 4096;

/// The point masses that can be found: among the draws, the ends, the parameters and the small
/// integers. They are in order.
pub(super) fn atoms(law: &Law<'_>, draws: &Sorted) -> Result<Vec<f64>> {
    if !law.has_atoms() {
        return Ok(Vec::new());
    }
    let repeated =
        greatest(MAX_ATOMS + 1, &mut draws.values.iter().map(|value| value.count as f64));
    let mut points: Vec<f64> = repeated.into_iter().map(|place| draws.values[place].x).collect();
    for (_, value) in law.raw.params().iter().filter(|param| param.1.len() <= 16 * MAX_ATOMS) {
        points.extend(Dense::of(value)?.iter());
    }
    points.extend((-512..=512).map(f64::from).chain(law.ends()?));
    let points = ordered(points);
    let masses = law.at(&points, &|x| law.raw.masses(x))?;
    let atoms = points.into_iter().zip(masses).filter(|pair| pair.1 == 1.0).map(|pair| pair.0);
    let atoms: Vec<_> = atoms.collect();
    skip_unless!(atoms.len() <= MAX_ATOMS, "it has more than {MAX_ATOMS} point masses");
    Ok(atoms)
}

fn ordered(mut points: Vec<f64>) -> Vec<f64> {
    points.retain(|x| x.is_finite());
    points.iter_mut().for_each(|x| *x += 0.0);
    points.sort_unstable_by(f64::total_cmp);
    points.dedup();
    points
}

/// The distance from a point to the nearest edges, at which the cell around it is too narrow to split.
fn first_step(x: f64, is_discrete: bool) -> f64 {
    if is_discrete && grain(x, true) == 1.0 { 1.0 } else { 0.45 * UNRESOLVED * grain(x, false) }
}

/// How far the cell at each end reaches on both sides of it. An end may have been rounded, or be the
/// small difference of large parameters.
pub(super) fn end_margins(law: &Law<'_>, centre: f64) -> Result<[f64; 2]> {
    let (bounds, mut margins) = (law.raw.support().bounds(), law.ends()?);
    for (end, bound) in margins.iter_mut().zip([bounds.0, bounds.1]) {
        let mut is_blurred = matches!(bound, Bound::Derived(_)) && !law.is_discrete();
        if is_blurred && *end == 0.0 {
            // A density that tells these points apart has no such difference in it.
            let scores = law.scores(&[1e-20 * centre, 1e-30 * centre])?;
            is_blurred = scores[0] == scores[1];
        }
        let size = if is_blurred { end.abs().max(centre.abs().min(1e3)) } else { *end };
        *end = first_step(size, law.is_discrete());
    }
    Ok(margins)
}

/// Edges at the draws, so that no mass that was drawn is missed, and at distances that grow
/// fourfold from 0, the ends and the centre, which suits tails and poles that are powers.
pub(super) fn edges(law: &Law<'_>, draws: &Sorted, atoms: &[f64], centre: f64) -> Result<Vec<f64>> {
    let (is_discrete, ends, values) = (law.is_discrete(), law.ends()?, &draws.values);
    let margins = end_margins(law, centre)?;
    let low = ends[0] - margins[0];
    let high = ends[1] + if is_discrete { 0.0 } else { margins[1] };

    let peaks = values.windows(3).map(|run| match run[1].score > run[0].score.max(run[2].score) {
        true => run[1].score - run[0].score.min(run[2].score),
        false => 0.0,
    });
    let peaks = greatest(256, &mut { peaks }).into_iter().map(|place| place + 1);
    let drawn = draws.landmarks(32).into_iter().chain(peaks).map(|place| values[place].x);
    let mut points: Vec<f64> =
        drawn.chain([low, high, ends[0] + margins[0], ends[1] - margins[1]]).collect();
    for anchor in [0.0, centre, ends[0], ends[1]].into_iter().filter(|x| x.is_finite()) {
        let reach = if anchor == 0.0 { f64::MAX / 2.0 } else { 4.0 * anchor.abs() };
        let steps =
            std::iter::successors(Some(first_step(anchor, is_discrete)), |step| Some(4.0 * step));
        points
            .extend(steps.take_while(|step| *step < reach).flat_map(|d| [anchor - d, anchor + d]));
    }
    // A cell that ends at the very end of the support would hold a pole there only in part.
    let is_clear = |x: f64| !(x < ends[0] + 0.9 * margins[0] || x > ends[1] - 0.9 * margins[1]);
    let is_edge = |x: &f64| {
        *x == low || *x == high || if is_discrete { (low..=high).contains(x) } else { is_clear(*x) }
    };
    points.retain(is_edge);
    points.iter_mut().filter(|_| is_discrete).for_each(|x| *x = x.floor());
    let points = ordered(points);
    skip_unless!(!points.is_empty(), "its support has no finite point");
    let scores = law.scores(&points)?;

    // Beyond the draws, the edges stop where the mass has become negligible.
    let (least, most) = (values[0].x, values[values.len() - 1].x);
    let mass = |i: usize| scores[i] + ln((points[i] - centre).abs());
    let matters = |&i: &usize| (least..=most).contains(&points[i]) || mass(i) > FLOOR;
    // A formula that overflows ends at once where little mass is left. The tail is then taken to go on.
    let outer =
        |i: usize, next: Option<usize>, end: f64| match next.filter(|next| *next < points.len()) {
            Some(next) if scores[next].is_finite() || end.is_finite() || mass(i) > -35.0 => next,
            _ => i,
        };
    let mut first =
        (0..points.len()).find(matters).map_or(0, |i| outer(i, i.checked_sub(1), ends[0]));
    let mut last = (0..points.len())
        .rfind(matters)
        .map_or(points.len() - 1, |i| outer(i, Some(i + 1), ends[1]));
    // The tails may tell of a peak further out.
    let has_mass = |x: f64, is_upper: bool, log: f64| {
        let tails = law.stated_tails(&[x]).ok().flatten();
        tails.is_some_and(|tails| tails[0].side(is_upper).low > Wide::exp(log.max(FLOOR + 50.0)))
    };
    if has_mass(points[first], false, mass(first) + 7.0) {
        first = points[..first].partition_point(|&x| !has_mass(x, false, FLOOR)).saturating_sub(1);
    }
    if has_mass(points[last], true, mass(last) + 7.0) {
        last += points[last..].partition_point(|&x| has_mass(x, true, FLOOR));
        last = last.min(points.len() - 1);
    }
    let is_level = |a: f64, b: f64| a == b || (a - b).abs() < 1e-12;
    let is_kept = |&i: &usize| {
        let is_inner = i > first + 1 && i + 1 < last;
        let is_flat =
            is_inner && is_level(scores[i - 1], scores[i]) && is_level(scores[i], scores[i + 1]);
        (first..=last).contains(&i) && (!is_flat || i % 16 == 0)
    };
    let kept = (0..points.len()).filter(is_kept).map(|i| points[i]);
    let atoms = atoms.iter().flat_map(|&x| [x.next_down(), x]);
    Ok(ordered(kept.chain(atoms).chain([low, high, centre].into_iter().filter(is_edge)).collect()))
}
