//! Intervals, and the probability that the distribution gives them.

use super::subject::{Subject, to_vec};
use crate::simd::scalar::exp;
use crate::{DType, ErrorKind, Result, Support, TailOp};

/// The shares of a pilot draw that lie below the edges.
const LEVELS: [f64; 21] = [
    0.0, 0.0, 0.002, 0.01, 0.03, 0.08, 0.16, 0.25, 0.33, 0.42, 0.5, 0.58, 0.67, 0.75, 0.84, 0.92,
    0.97, 0.99, 0.998, 0.9995, 1.0,
];
pub(super) const EDGES: usize = LEVELS.len();
const PILOT: usize = 2048;
/// Twice this, plus one, nodes in a quadrature.
const HALF_NODES: i32 = 96;

/// A probability that is known to lie in a range.
#[derive(Clone, Copy)]
pub(super) struct Bracket {
    pub low: f64,
    pub high: f64,
}

/// [`EDGES`] rows, rising, with one edge for each element of the batch.
#[derive(Clone)]
pub(super) struct Edges(pub Vec<f64>);

impl Edges {
    /// From draws of their own, so that they are independent of those tested.
    pub(super) fn of(subject: &Subject<'_>) -> Result<Self> {
        let (width, rows) = (subject.width(), PILOT.min(subject.rows()));
        let pilot = to_vec(&subject.draw(subject.source(4), &[rows], None)?)?;
        let mut edges = vec![0.0; EDGES * width];
        for element in 0..width {
            let mut column: Vec<_> = pilot[element..].iter().step_by(width).copied().collect();
            column.sort_by(f64::total_cmp);
            for (row, level) in LEVELS.iter().enumerate() {
                edges[row * width + element] = column[(level * (rows - 1) as f64) as usize];
            }
            // The least count gets an interval too.
            edges[element] -= f64::from(subject.raw.support().is_discrete());
        }
        Ok(Self(edges))
    }

    /// The cdf at each edge, if the distribution has one. The bracket allows for the rounding of
    /// the draws.
    pub(super) fn cdf(&self, subject: &Subject<'_>) -> Result<Option<Vec<Bracket>>> {
        let dtype = if subject.dtype.is_floating() { subject.dtype } else { DType::F64 };
        let down = |x: f64| {
            let before =
                if x == f64::NEG_INFINITY { x } else { dtype.next_down(dtype.next_down(x)) };
            let is_exact = match subject.raw.support() {
                Support::Integers(..) => x - dtype.next_down(x) <= 0.5,
                Support::Atoms(_) => true,
                _ => false,
            };
            if is_exact || before.is_nan() { x } else { before }
        };
        match (
            cdf_at(subject, self.0.iter().map(|&x| down(x)))?,
            cdf_at(subject, self.0.iter().map(|&x| -down(-x)))?,
        ) {
            (Some(low), Some(high)) => Ok(Some(
                low.into_iter().zip(high).map(|(low, high)| Bracket { low, high }).collect(),
            )),
            _ => Ok(None),
        }
    }

    /// The integral or sum of `prob` from each edge to the next: one row fewer than the edges.
    pub(super) fn integrals(&self, subject: &Subject<'_>) -> Result<Vec<Bracket>> {
        let (width, discrete) = (subject.width(), subject.raw.support().is_discrete());
        let mut brackets = Vec::new();
        for pair in self.0.windows(2 * width).step_by(width) {
            let ends = || (0..width).map(|element| (pair[element], pair[width + element]));
            let nodes = (-HALF_NODES..=HALF_NODES)
                .flat_map(|k| ends().map(move |(a, b)| node(a, b, k, discrete)));
            let (points, weights): (Vec<_>, Vec<_>) = nodes.unzip();
            let probs = subject.at_points(&points, |x, out| subject.raw.write_prob(x, out))?;
            for (element, (a, b)) in ends().enumerate() {
                let terms = || {
                    probs
                        .iter()
                        .zip(&weights)
                        .skip(element)
                        .step_by(width)
                        .map(|(p, w)| if *w == 0.0 { 0.0 } else { p * w })
                };
                let (fine, coarse) = (terms().sum::<f64>(), 2.0 * terms().step_by(2).sum::<f64>());
                // Where the floats are too sparse to trace the density, nothing is claimed.
                let is_resolved = a == b
                    || discrete && b.abs() < 1e15
                    || (b - a) > 1e-9 * a.abs().max(b.abs()).max(1e-290);
                let error = match discrete {
                    _ if !is_resolved || !fine.is_finite() => f64::INFINITY,
                    true if is_summed(a, b) => 0.0,
                    true => 4.0 * (fine - coarse).abs() + 0.02 * fine,
                    false => 4.0 * (fine - coarse).abs(),
                };
                brackets.push(Bracket {
                    low: (fine - error).max(0.0),
                    high: (fine + error).min(f64::MAX),
                });
            }
        }
        Ok(brackets)
    }
}

pub(super) fn cdf_at(
    subject: &Subject<'_>,
    points: impl Iterator<Item = f64>,
) -> Result<Option<Vec<f64>>> {
    match subject.at_points(&points.collect::<Vec<_>>(), |x, out| {
        subject.raw.write_tail(TailOp::Cdf, x, out)
    }) {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(None),
        result => result.map(Some),
    }
}

fn is_summed(a: f64, b: f64) -> bool {
    b - a <= f64::from(2 * HALF_NODES)
}

/// A node and weight on `(a, b]`: each count if there are few, else of the tanh-sinh rule, which
/// copes with a density that is nearly singular at an end.
fn node(a: f64, b: f64, k: i32, discrete: bool) -> (f64, f64) {
    if discrete && is_summed(a, b) {
        let count = a + f64::from(k + HALF_NODES + 1);
        return (count, f64::from(count <= b));
    }
    let step = 3.2 / f64::from(HALF_NODES);
    let growth = exp(step * f64::from(k.abs()));
    let decay = exp(1.5 * (1.0 / growth - growth));
    let share = decay / (1.0 + decay);
    let x = if k < 0 { a + (b - a) * share } else { b - (b - a) * share };
    let weight = (b - a) * step * 1.5 * (growth + 1.0 / growth) * share * (1.0 - share);
    (if discrete { x.ceil() } else { x }, weight)
}
