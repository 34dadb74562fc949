//! Whether draws that lie near each other in a tensor depend on each other.

use super::odds::Odds;
use super::report::{require, skip_unless};
use crate::Result;
use crate::tensor::Dense;

/// For independent pairs `(x, y)` and `(x', y')`, `x - x'` and `y - y'` agree in sign half the time,
/// whatever the distributions. So do the differences of two such distances, which finds a shared scale.
pub(super) fn independence(draws: &Dense, batch: &[usize], odds: Odds) -> Result<()> {
    let rows = draws.shape()[0] / 4;
    let width = draws.len() / draws.shape()[0];
    let (size, quarter) = (width / batch.iter().product::<usize>(), rows * width);
    // As far apart as the draws that a generator makes together, or as neighbours in the batch.
    let along = (0..=12).map(|power| 1 << power).chain([3, 5, 6, 7]).filter(|lag| 2 * lag <= rows);
    let strides =
        batch.iter().rev().scan(size, |stride, len| Some(std::mem::replace(stride, *stride * len)));
    let across = strides.filter(|shift| *shift < width).map(|shift| (0, shift));
    let lags: Vec<(usize, usize)> = along.map(|lag| (lag, 0)).chain(across).collect();

    let sign = |a: f64, b: f64| i8::from(a > b) - i8::from(a < b);
    let signs = |i: usize| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|part| draws[i + part * quarter]);
        [sign(a, b), sign(c, d), sign((a - b).abs(), (c - d).abs())]
    };
    let signs: Vec<[i8; 3]> = crate::tensor::TryVec::try_vec((0..quarter).map(signs))?;
    let (odds, mut has_run) = (odds.shared(4 * lags.len()), false);
    for (lag, shift) in lags {
        // A pair begins in an even or in an odd run of `lag` rows. Within each kind no draw is used twice.
        // For the values, and for the distances, they count how often the signs agree, and disagree.
        let mut tallies = [[[0_usize; 2]; 2]; 2];
        let members = (0..width - shift).step_by(size);
        let members: Vec<_> =
            members.map(|start| (start, start.checked_div(shift).unwrap_or(0))).collect();
        for row in 0..rows - lag {
            let (run, place) = (row.checked_div(lag).unwrap_or(0), row / 2 % size);
            // The numbers of one event depend on each other, so the rows take them in turn.
            for (x, across) in
                members.iter().map(|(start, across)| (row * width + start + place, across))
            {
                let (tallies, other) =
                    (&mut tallies[(run + across) % 2], signs[x + lag * width + shift]);
                for (kind, (a, b)) in signs[x].iter().zip(other).enumerate() {
                    tallies[kind / 2][0] += usize::from(a * b > 0);
                    tallies[kind / 2][1] += usize::from(a * b < 0);
                }
            }
        }
        let kinds = ["draws", "the spreads of draws"].into_iter().cycle();
        for (&[agreeing, others], what) in tallies.as_flattened().iter().zip(kinds) {
            let (trials, unit) =
                (agreeing + others, if lag > 0 { "rows apart" } else { "apart in the batch" });
            has_run |= trials >= 50;
            require!(
                !odds.rejects(agreeing as f64, trials as f64, [0.5; 2]),
                "{what} {} {unit} rise and fall together in {agreeing} of {trials} trials, not in half",
                lag + shift
            );
        }
    }
    skip_unless!(has_run, "too few of the draws differ");
    Ok(())
}
