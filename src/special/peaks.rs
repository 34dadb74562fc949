//! The peaks of a function of which nothing is known but its values.

use super::solve::middle_float;

/// The powers of 2 at which the function is tried, on each side of each anchor.
const OCTAVES: [i32; 29] = [
    -990, -500, -250, -128, -64, -32, -16, -8, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6, 8, 12, 16, 24,
    32, 64, 128, 250, 500, 990,
];

/// The most peaks that are kept.
const MAX_PEAKS: usize = 8;

/// The peak of `f` within a bracket whose middle point is the highest. Each step halves the floats on one side.
fn climb(
    f: &dyn Fn(f64) -> f64,
    [mut left, mut peak, mut right]: [f64; 3],
    round: fn(f64) -> f64,
) -> f64 {
    let mut height = f(peak);
    loop {
        let before = [left, right];
        for is_left in [true, false] {
            let edge = if is_left { left } else { right };
            let trial = [middle_float(edge, peak), edge.midpoint(peak)]
                .map(round)
                .into_iter()
                .find(|&x| x != edge && x != peak);
            let Some(trial) = trial else { continue };
            match f(trial) {
                own if own > height && is_left => (right, peak, height) = (peak, trial, own),
                own if own > height => (left, peak, height) = (peak, trial, own),
                _ if is_left => left = trial,
                _ => right = trial,
            }
        }
        if before == [left, right] {
            return peak;
        }
    }
}

/// The peaks of `f` between two ends, the highest first. It looks about each anchor, at distances of every size.
/// With `on_integers` the ends themselves may be peaks.
pub(crate) fn peaks(
    f: &dyn Fn(f64) -> f64,
    (low, high): (f64, f64),
    anchors: &[f64],
    on_integers: bool,
) -> Vec<f64> {
    let round: fn(f64) -> f64 = if on_integers { f64::floor } else { |x| x };
    let height = |x: f64| Some(f(x)).filter(|own| own.is_finite()).unwrap_or(f64::NEG_INFINITY);
    let gaps = OCTAVES.map(|octave| f64::from_bits(((1023 + octave) as u64) << 52));
    let about = |&anchor: &f64| {
        gaps.into_iter().flat_map(move |gap| [anchor - gap, anchor + gap]).chain([anchor])
    };
    let evenly = (1..16).map(|i| low + (high - low) * f64::from(i) / 16.0);
    let all = anchors
        .iter()
        .chain(&[low, high, 0.0])
        .flat_map(about)
        .chain(evenly)
        .map(round)
        .collect::<Vec<_>>();
    let is_inside = |x: &f64| {
        x.is_finite() && if on_integers { (low..=high).contains(x) } else { low < *x && *x < high }
    };
    let mut points: Vec<_> = all.into_iter().filter(is_inside).collect();
    points.sort_by(f64::total_cmp);
    // Between points as close as these, rounding would make up peaks.
    points.dedup_by(|a, b| (*a - *b).abs() <= if on_integers { 0.0 } else { 1e-6 * b.abs() });
    let (heights, last) =
        (points.iter().map(|&x| height(x)).collect::<Vec<_>>(), points.len().saturating_sub(1));
    let rises_to = |i: usize| i == 0 || heights[i] > heights[i - 1];
    let is_peak =
        |&i: &usize| heights[i].is_finite() && rises_to(i) && (i == last || !rises_to(i + 1));
    let mut found: Vec<_> = (0..points.len()).filter(is_peak).collect();
    found.sort_by(|&i, &j| heights[j].total_cmp(&heights[i]));
    let bracket = |&i: &usize| [points[i.saturating_sub(1)], points[i], points[last.min(i + 1)]];
    let mut peaks: Vec<_> =
        found.iter().take(MAX_PEAKS).map(|i| climb(&height, bracket(i), round)).collect();
    peaks.sort_by(|&a, &b| height(b).total_cmp(&height(a)));
    peaks
}
