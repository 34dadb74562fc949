//! The free coordinates of an event, in which its density is taken.

use crate::linalg::dot;
use crate::simd::scalar::ln;
use crate::special::ln_sum_exp;
use crate::tensor::TryVec;
use crate::testing::law::Law;
use crate::testing::member::Member;
use crate::testing::report::skip_unless;
use crate::{Result, Support};

pub(super) struct Chart<'a> {
    law: Law<'a>,
    /// The length of the last axis.
    width: usize,
    /// The places in an event of the free coordinates.
    free: Vec<usize>,
    /// What each row adds up to, if its last number follows from that.
    totals: Vec<f64>,
    /// For each row on a sphere, the place and the sign of the pole about which it is projected.
    poles: Vec<(usize, f64)>,
}

impl<'a> Chart<'a> {
    pub(super) fn new(member: &Member<'a>) -> Self {
        let (law, support) = (member.law, member.law.raw.support());
        let width = law.raw.event_shape().last().copied().unwrap_or(1);
        let pole = |row: &[f64]| {
            let place =
                (0..width).max_by(|&i, &j| row[i].abs().total_cmp(&row[j].abs())).unwrap_or(0);
            (place, 1f64.copysign(row[place]))
        };
        let rows = member.event(0).chunks(width).filter(|_| support == Support::Sphere);
        let poles: Vec<_> = rows.map(pole).collect();
        let is_free = |&i: &usize| match support {
            Support::Simplex | Support::LogSimplex | Support::Partitions(_) | Support::ZeroSum => {
                i % width + 1 < width
            }
            Support::PositiveDefinite => i % width <= i / width % width,
            Support::CorrelationCholesky | Support::Correlation => i % width < i / width % width,
            Support::Orthogonal => false,
            Support::Sphere => i % width != poles[i / width].0,
            _ => true,
        };
        let total = |row: &[f64]| match support {
            Support::Simplex => 1.0,
            Support::ZeroSum => 0.0,
            _ => row.iter().sum(),
        };
        let totals = member.event(0).chunks(width).map(total).collect();
        let free = (0..law.raw.event_size()).filter(is_free).collect();
        Self { law, width, free, totals, poles }
    }

    /// Like [`new`](Self::new), for a check that moves events and scores them.
    pub(super) fn for_moves(member: &Member<'a>) -> Result<Self> {
        let chart = Self::new(member);
        skip_unless!(member.has_scores(), "it needs `log_prob`");
        skip_unless!(!member.law.has_atoms(), "a vector with point masses has no density");
        skip_unless!(
            member.law.raw.support() != Support::Orthogonal,
            "orthogonal matrices have no free elements"
        );
        skip_unless!(chart.dimension() > 0, "it has only one value");
        Ok(chart)
    }

    pub(super) fn dimension(&self) -> usize {
        self.free.len()
    }

    /// The index in the event of a coordinate.
    pub(super) fn index(&self, coordinate: usize) -> String {
        format!(
            "{:?}",
            crate::tensor::shape::unravel(self.free[coordinate], self.law.raw.event_shape())
        )
    }

    pub(super) fn coordinates(&self, event: &[f64]) -> impl Iterator<Item = f64> {
        let is_log = self.law.raw.support() == Support::LogSimplex;
        let last = |i: usize| event[i - i % self.width + self.width - 1];
        // The projection is stereographic. Opposite the pole, the other elements have the digits.
        let stretch = |(row, &(place, sign)): (&[f64], &(usize, f64))| match sign * row[place] {
            height @ 0.0.. => 1.0 / (1.0 + height),
            height => {
                (1.0 - height)
                    / (dot(&row[..place], row) + dot(&row[place + 1..], &row[place + 1..]))
            }
        };
        let stretches: Vec<_> = event.chunks(self.width).zip(&self.poles).map(stretch).collect();
        self.free.iter().map(move |&i| match stretches.get(i / self.width) {
            Some(stretch) => event[i] * stretch,
            None if is_log => event[i] - last(i),
            None => event[i],
        })
    }

    /// The log of the area of a sphere or a hyperplane for each unit of its coordinates; 0 for any other support.
    fn ln_jacobian(&self, point: &[f64]) -> f64 {
        if self.law.raw.support() == Support::ZeroSum {
            return 0.5 * self.totals.len() as f64 * ln(self.width as f64);
        }
        let rows = point.chunks((self.width - 1).max(1)).take(self.poles.len());
        rows.map(|row| row.len() as f64 * ln(2.0 / (1.0 + dot(row, row)))).sum()
    }

    /// The coordinates of some of a member's draws, one draw after the other.
    pub(super) fn points(
        &self,
        member: &Member<'_>,
        rows: std::ops::Range<usize>,
    ) -> Result<Vec<f64>> {
        rows.flat_map(|row| self.coordinates(member.event(row))).try_vec()
    }

    /// Writes the event that has these coordinates.
    pub(super) fn compose(&self, point: &[f64], event: &mut [f64]) {
        let d = self.width;
        event.fill(0.0);
        self.free.iter().zip(point).for_each(|(&i, x)| event[i] = *x);
        for start in (0..event.len()).step_by(d) {
            let (row, diagonal) = (&mut event[start..][..d], start / d % d);
            match self.law.raw.support() {
                Support::Simplex | Support::Partitions(_) | Support::ZeroSum => {
                    row[d - 1] = self.totals[start / d] - row.iter().sum::<f64>();
                }
                Support::LogSimplex => {
                    let total = ln_sum_exp(row);
                    row.iter_mut().for_each(|x| *x -= total);
                }
                Support::CorrelationCholesky => {
                    row[diagonal] = (1.0 - row.iter().map(|x| x * x).sum::<f64>()).sqrt();
                }
                Support::Sphere => {
                    let ((place, sign), square) = (self.poles[start / d], dot(row, row));
                    row.iter_mut().for_each(|x| *x *= 2.0 / (1.0 + square));
                    row[place] = sign * (1.0 - square) / (1.0 + square);
                }
                support @ (Support::PositiveDefinite | Support::Correlation) => {
                    row[diagonal] += f64::from(support == Support::Correlation);
                    let matrix = &mut event[start - diagonal * d..];
                    (0..diagonal).for_each(|j| matrix[j * d + diagonal] = matrix[diagonal * d + j]);
                }
                _ => {}
            }
        }
    }

    /// The scores of each point, and of two points as far from it as rounding may take a draw.
    pub(super) fn jittered_scores(&self, points: &[f64]) -> Result<Vec<[f64; 3]>> {
        let (law, size, d) = (&self.law, self.law.raw.event_size(), self.dimension());
        let step = law.dtype.epsilon().max(16.0 * law.precision.epsilon());
        let jitter =
            |x: f64| if law.is_exact_count(x) { 0.0 } else { step * x.abs() + law.least_draw() };
        let (mut results, mut moved) = (Vec::new(), vec![0.0; d]);
        for part in points.chunks(1024 * d) {
            let mut events = vec![0.0; part.len() / d * 3 * size];
            let cases = part
                .chunks(d)
                .flat_map(|point| [[0.0; 2], [1.0; 2], [1.0, -1.0]].map(|by| (point, by)));
            for ((point, by), event) in cases.zip(events.chunks_mut(size)) {
                for (i, (slot, &x)) in moved.iter_mut().zip(point).enumerate() {
                    *slot = x + by[i % 2] * jitter(x);
                }
                self.compose(&moved, event);
            }
            let scores = law.scores(&events)?;
            let each = scores.as_chunks::<3>().0.iter().zip(part.chunks(d));
            results
                .extend(each.map(|(own, point)| own.map(|score| score + self.ln_jacobian(point))));
        }
        Ok(results)
    }

    /// The score of each point. It is NaN outside the support, and where the rounding of a draw would
    /// move it. That depends on the point alone, so leaving those out biases no test.
    pub(super) fn steady_scores(&self, points: &[f64]) -> Result<Vec<f64>> {
        let steady = |own: [f64; 3]| {
            if own.iter().all(|score| (score - own[0]).abs() < 0.01) { own[0] } else { f64::NAN }
        };
        Ok(self.jittered_scores(points)?.into_iter().map(steady).collect())
    }

    /// How far the chances of the tests may be moved by rounding that [`steady_scores`](Self::steady_scores) lets by.
    pub(super) fn slack(&self) -> f64 {
        if self.law.is_discrete() { self.law.tolerance } else { 1e-3 }
    }
}

/// The rows that shape a test, and the others that it is made on.
pub(super) fn pilot_and_rest(member: &Member<'_>) -> [std::ops::Range<usize>; 2] {
    let (rows, pilot) = (member.rows(), (member.rows() / 8).clamp(20, 4096));
    [0..pilot, pilot..pilot + (rows - pilot) / 2]
}

/// The median of each coordinate of some points.
pub(super) fn medians(points: &[f64], dimension: usize) -> Vec<f64> {
    let median = |j: usize| {
        let mut column: Vec<f64> = points[j..].iter().step_by(dimension).copied().collect();
        column.sort_unstable_by(f64::total_cmp);
        column[column.len() / 2]
    };
    (0..dimension).map(median).collect()
}
