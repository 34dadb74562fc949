//! Whether the draws of a vector follow its joint density.

use rand::RngExt;

use super::chart::{Chart, medians, pilot_and_rest};

use crate::Result;
use crate::special::logs::of::sigmoid;
use crate::testing::member::Member;
use crate::testing::report::{fail, skip_unless};
use crate::testing::subject::Subject;

/// How often something held, and the sum of its chances.
#[derive(Clone, Copy, Default)]
struct Tally {
    held: f64,
    expected: f64,
    trials: f64,
}

impl Tally {
    /// `chance` is that of the outcome that was seen.
    fn add(&mut self, holds: bool, chance: f64) {
        self.held += f64::from(holds);
        self.expected += if holds { chance } else { 1.0 - chance };
        self.trials += 1.0;
    }
}

/// Each coordinate is tested along with this many others, itself among them.
const PARTNERS: usize = 8;

/// Each draw `x` is paired with `y = x + step`, for a step that is as likely as its opposite. Given
/// only the pair, `x` is the one that was drawn with the chance `p(x) / (p(x) + p(y))`, which is
/// Barker's (1965) rule. That needs no integral, and holds at any sample size.
pub(in crate::testing) fn joint(subject: &Subject<'_>, member: &Member<'_>) -> Result<()> {
    let (chart, law, mut stream) = (Chart::for_moves(member)?, &member.law, subject.stream(7));
    let (d, [pilot, rest]) = (chart.dimension(), pilot_and_rest(member));
    let (pilot, drawn) = (chart.points(member, pilot)?, chart.points(member, rest)?);
    let (centre, partners) = (medians(&pilot, d), PARTNERS.min(d));

    // Steps are differences of other draws, which fit the scales and correlations and jump between modes.
    let mut moved = drawn.clone();
    for (trial, point) in moved.chunks_mut(d).enumerate() {
        let mut pick = |count: usize| stream.random_range(0..count as u64) as usize;
        let (a, b, j) = (pick(pilot.len() / d) * d, pick(pilot.len() / d) * d, pick(d));
        let (coordinates, scale) = match trial % 4 {
            0 => (0..d, 1.0),
            1 => (0..d, 0.8 / (d as f64).sqrt()),
            2 => (j..j + 1, 1.0),
            _ => (j..j + 1, 0.3),
        };
        for j in coordinates {
            let mut step = scale * (pilot[a + j] - pilot[b + j]);
            // A coordinate that is stuck must move too, by a step of any size.
            if step == 0.0 && trial % 4 == 3 {
                let size = if law.is_discrete() {
                    1.0
                } else {
                    centre[j].abs().max(1.0) / f64::from(1 << pick(12))
                };
                step = [size, -size][pick(2)];
            }
            point[j] += if law.is_discrete() { step.abs().ceil().copysign(step) } else { step };
        }
    }
    let (own, other) = (chart.steady_scores(&drawn)?, chart.steady_scores(&moved)?);

    let (mut denser, mut trials) = (Tally::default(), 0);
    let mut tallies = vec![Tally::default(); d * (1 + partners)];
    for (trial, (x, y)) in drawn.chunks(d).zip(moved.chunks(d)).enumerate() {
        let chance = sigmoid(own[trial] - other[trial]);
        if chance.is_nan() || x == y {
            continue;
        }
        trials += 1;
        if own[trial] != other[trial] {
            denser.add(own[trial] > other[trial], chance);
        }
        for (j, tallies) in
            tallies.chunks_mut(1 + partners).enumerate().filter(|(j, _)| x[*j] != y[*j])
        {
            tallies[0].add(x[j] > y[j], chance);
            for (tally, k) in tallies[1..].iter_mut().zip((j..d).chain(0..j)) {
                tally.add((x[j] > y[j]) == (x[k] + y[k] > 2.0 * centre[k]), chance);
            }
        }
    }
    skip_unless!(
        trials >= 50,
        "too few of its draws differ, and keep their scores when they are rounded"
    );

    let odds = law.odds.shared(1 + tallies.len());
    let tests = [(None, denser)]
        .into_iter()
        .chain(tallies.into_iter().enumerate().map(|(i, tally)| (Some(i), tally)));
    for (test, Tally { held, expected, trials }) in tests {
        let share = expected / trials;
        if odds.rejects(held, trials, [share - chart.slack(), share + chart.slack()]) {
            let what = match test.map(|i| (i / (1 + partners), i % (1 + partners))) {
                None => "has the greater density".into(),
                Some((j, 0)) => format!("is the greater at {}", chart.index(j)),
                Some((j, 1)) => format!("is the farther from the centre at {}", chart.index(j)),
                Some((j, k)) => format!(
                    "goes at {} with the sign at {}",
                    chart.index(j),
                    chart.index((j + k - 1) % d)
                ),
            };
            fail!(
                "of a draw and a point near it, the draw {what} in {held} of {trials} pairs, but by the density in {expected:.1}"
            );
        }
    }
    Ok(())
}
