//! The integrals of a density over one interval.

use std::f64::consts::PI;

use crate::Result;
use crate::dtype::Scalar::Float;
use crate::simd::scalar::{exp, ln, sin_cos};
use crate::testing::bracket::Bracket;
use crate::testing::law::Law;
use crate::testing::report::fail;
use crate::testing::wide::Wide;

/// The log of the least mass that is followed, which is well below the range of f64.
pub(super) const FLOOR: f64 = -1100.0;
/// A cell of so few floats or counts is not split. Counts are then summed one by one.
pub(super) const UNRESOLVED: f64 = 1024.0;
const DEGREE: usize = 32;

/// The distance between the points at which a density can be asked for.
pub(super) fn grain(x: f64, is_discrete: bool) -> f64 {
    (x.abs() * f64::EPSILON).max(if is_discrete { 1.0 } else { f64::MIN_POSITIVE })
}

/// What the density is multiplied by.
#[derive(Clone, Copy)]
pub(in crate::testing) enum Integrand {
    /// `(x - centre)^order`.
    Power { centre: f64, order: usize },
    /// Minus the log density.
    Entropy,
}

const MASS: Integrand = Integrand::Power { centre: 0.0, order: 0 };

/// The rule of Clenshaw and Curtis on 0 to 1. It has nodes at both ends, so it sees a jump anywhere,
/// and its last Chebyshev coefficients show its error.
pub(super) struct Rule {
    nodes: [f64; DEGREE + 1],
    weights: [f64; DEGREE + 1],
    last: [[f64; DEGREE + 1]; 4],
}

impl Rule {
    pub(super) fn new() -> Self {
        let cosines: [f64; 2 * DEGREE] =
            std::array::from_fn(|i| sin_cos(PI * i as f64 / DEGREE as f64).1);
        let halved = |i: usize| if i.is_multiple_of(DEGREE) { 0.5 } else { 1.0 };
        let share = |order: usize, node: usize| {
            cosines[order * node % (2 * DEGREE)] * halved(node) * halved(order) * 2.0
                / DEGREE as f64
        };
        let weight = |node| {
            let even = (0..=DEGREE).step_by(2);
            even.map(|order| share(order, node) / (1.0 - (order * order) as f64)).sum()
        };
        Self {
            nodes: std::array::from_fn(|node| 0.5 - 0.5 * cosines[node]),
            weights: std::array::from_fn(weight),
            last: std::array::from_fn(|i| std::array::from_fn(|node| share(DEGREE - i, node))),
        }
    }

    /// The mean of a function, and a bound on its error.
    fn apply(&self, values: &[f64]) -> (f64, f64) {
        let dot = |row: &[f64]| row.iter().zip(values).map(|(a, b)| a * b).sum::<f64>();
        (dot(&self.weights), 2.0 * self.last.iter().map(|row| dot(row).abs()).sum::<f64>())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Each point has a mass.
    Sum,
    /// The points are the nodes of the rule.
    Smooth,
    /// The density could not be followed, and the mass is known in some other way.
    Opaque,
    /// It runs to infinity. Its three points lie before it, and show how fast the density falls.
    Unbounded,
}

/// The interval `low < x <= high`.
pub(super) struct Cell {
    pub low: f64,
    pub high: f64,
    pub kind: Kind,
    pub points: Vec<f64>,
    pub scores: Vec<f64>,
    pub mass: Bracket,
    /// The error of the mass, if a split would lessen it, and else 0.
    pub roughness: Wide,
    /// The rise of the cdf, if there is one.
    pub stated: Option<Bracket>,
    grain: f64,
    /// The greatest score, and each density relative to that.
    peak: f64,
    heights: Vec<f64>,
}

impl Cell {
    fn new(low: f64, high: f64, kind: Kind, points: Vec<f64>, grain: f64) -> Self {
        let (scores, heights, mass) = (Vec::new(), Vec::new(), Bracket::ZERO);
        let (roughness, stated, peak) = (Wide::ZERO, None, f64::NEG_INFINITY);
        Self { low, high, kind, points, scores, mass, roughness, stated, grain, peak, heights }
    }

    /// A cell that has yet to be [scored](score).
    pub(super) fn between(low: f64, high: f64, law: &Law<'_>, atoms: &[f64], rule: &Rule) -> Self {
        let (is_discrete, width) = (law.is_discrete(), high - low);
        let grain = grain(low.abs().max(high.abs()), is_discrete);
        if atoms.binary_search_by(|atom| atom.total_cmp(&high)).is_ok() {
            return Self::new(low, high, Kind::Sum, vec![high], grain);
        } else if is_discrete && grain == 1.0 && width <= UNRESOLVED {
            let counts = (1..=width as usize).map(|k| low + k as f64);
            return Self::new(low, high, Kind::Sum, counts.collect(), grain);
        }
        let node = |share: f64| match is_discrete {
            true => (low + width * share).ceil().max(low + 1.0),
            false => (low + width * share).max(low.next_up()),
        };
        let points = rule.nodes.iter().map(|&share| node(share).min(high));
        Self::new(low, high, Kind::Smooth, points.collect(), grain)
    }

    /// The cell from an outermost edge to infinity, given the last three edges from there inwards.
    pub(super) fn beyond(edges: [f64; 3], is_upper: bool) -> Self {
        let edge = edges[0];
        let (low, high) = if is_upper { (edge, f64::INFINITY) } else { (f64::NEG_INFINITY, edge) };
        Self::new(low, high, Kind::Unbounded, edges.into(), 0.0)
    }

    /// The cell between an end of the support and infinity.
    pub(super) fn empty(low: f64, high: f64) -> Self {
        Self::new(low, high, Kind::Sum, Vec::new(), 0.0)
    }

    pub(super) fn can_split(&self) -> bool {
        self.kind == Kind::Smooth && self.high - self.low > UNRESOLVED * self.grain
    }

    /// Whether the floats are too sparse to show how the density changes.
    pub(super) fn is_unresolved(&self) -> bool {
        let is_flat = self.high - self.low > 16.0 * self.grain
            && self.heights.iter().all(|height| *height > 0.9);
        // All of a peak may lie between two floats.
        let has_mass = self.peak > f64::NEG_INFINITY
            || self.stated.is_some_and(|stated| stated.low > Wide::ZERO);
        !self.can_split() && has_mass && !is_flat
    }

    /// The mass by which the rounding of an edge may move the cdf there. An exponential has the
    /// rounding of its log.
    pub(super) fn blur(&self) -> Wide {
        let ends =
            [self.scores[0], self.scores[DEGREE]].into_iter().filter(|score| score.is_finite());
        let size = self.low.abs().max(self.high.abs());
        // The cell at an end is wider where that end is less certain.
        let grain = self.grain.max((self.high - self.low) / UNRESOLVED);
        let growth = if size < 1e-290 { 1.0 } else { 1.0 + ln(size).abs().min(40.0) };
        ends.reduce(f64::min).map_or(Wide::ZERO, |score| Wide::exp(score) * grain * (4.0 * growth))
    }

    /// The greatest density times the width.
    pub(super) fn box_mass(&self) -> Wide {
        Wide::exp(self.peak) * (self.high - self.low)
    }

    pub(super) fn integral(&self, integrand: Integrand, rule: &Rule, centre: f64) -> Bracket {
        match (self.kind, integrand) {
            (Kind::Sum | Kind::Smooth, _) => self.traced(integrand, rule).0,
            (Kind::Opaque, Integrand::Power { centre, order }) => {
                (Bracket::new(self.low, self.high) - Bracket::exactly(centre)).power(order)
                    * self.mass
            }
            (Kind::Unbounded, Integrand::Power { order: 0, .. }) => self.mass,
            (Kind::Unbounded, Integrand::Power { order, .. }) => self.remainder(centre, order),
            // Much mass where the density cannot be followed may have any entropy.
            (_, Integrand::Entropy) if self.mass.high > 1e-6.into() => {
                Bracket::ZERO.widened(Wide::INFINITY)
            }
            (_, Integrand::Entropy) => Bracket::ZERO.widened(self.mass.high * (2.0 * FLOOR.abs())),
        }
    }

    /// The integral from the scores at the points, and its roughness.
    fn traced(&self, integrand: Integrand, rule: &Rule) -> (Bracket, Wide) {
        if self.peak == f64::NEG_INFINITY {
            return (Bracket::ZERO, Wide::ZERO);
        } else if self.peak == f64::INFINITY {
            return (Bracket::new(0.0, f64::INFINITY), Wide::INFINITY);
        }
        let (mut values, mut scale) = (self.heights.clone(), Wide::exp(self.peak));
        match integrand {
            Integrand::Power { centre, order } => {
                // Halves cannot overflow.
                let offset = |x: f64| 0.5 * x - 0.5 * centre;
                let unit = self
                    .points
                    .iter()
                    .fold(f64::MIN_POSITIVE, |most, &x| offset(x).abs().max(most));
                for _ in 0..order {
                    values.iter_mut().zip(&self.points).for_each(|(v, &x)| *v *= offset(x) / unit);
                    scale = scale * unit * 2.0;
                }
            }
            Integrand::Entropy => {
                let terms = values.iter_mut().zip(&self.scores);
                terms.filter(|term| *term.0 > 0.0).for_each(|(v, score)| *v *= -score);
            }
        }
        if self.kind == Kind::Sum {
            // A height far below the peak may have underflowed.
            let lost = scale * (values.len() as f64 * f64::MIN_POSITIVE);
            return (
                Bracket::exactly(scale * values.iter().sum::<f64>()).widened(lost),
                Wide::ZERO,
            );
        }
        let (mean, error) = rule.apply(&values);
        // Rounding a node, or a parameter, moves the values by this much in all.
        let variation: f64 = values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
        let (area, rounding) =
            (scale * (self.high - self.low), scale * (4.0 * variation) * self.grain);
        let error = area * error;
        let roughness = if error > rounding { error } else { Wide::ZERO };
        (Bracket::exactly(area * mean).widened(error + rounding), roughness)
    }

    /// The log of a point's distance from the centre, and of a moment's integrand per unit of that.
    fn logs(&self, i: usize, centre: f64, order: usize) -> [f64; 2] {
        let distance = ln((0.5 * self.points[i] - 0.5 * centre).abs()) + ln(2.0);
        [distance, self.scores[i] + (order + 1) as f64 * distance]
    }

    /// The power of the distance by which that integrand falls, so many edges from the last.
    pub(super) fn decay(&self, step: usize, centre: f64, order: usize) -> f64 {
        let [outer, inner] = [step, step + 1].map(|i| self.logs(i, centre, order));
        (inner[1] - outer[1]) / (outer[0] - inner[0])
    }

    /// The integral of a power to infinity is at most twice that of the power law through the last
    /// two edges, and unbounded if that hardly falls.
    fn remainder(&self, centre: f64, order: usize) -> Bracket {
        let most = match self.decay(0, centre, order) {
            _ if self.scores[0] == f64::NEG_INFINITY => Wide::ZERO,
            decay @ 0.003.. => Wide::exp(self.logs(0, centre, order)[1]) * (2.0 / decay),
            _ => Wide::INFINITY,
        };
        match self.low == f64::NEG_INFINITY && order % 2 == 1 {
            true => Bracket::new(-most, 0.0),
            false => Bracket::new(0.0, most),
        }
    }
}

/// Gives each cell its scores and its mass, with one call of the density.
pub(super) fn score(cells: &mut [Cell], law: &Law<'_>, rule: &Rule, centre: f64) -> Result<()> {
    let points: Vec<f64> = cells.iter().flat_map(|cell| cell.points.iter().copied()).collect();
    let scores = law.scores(&points)?;
    if let Some(place) = scores.iter().position(|score| score.is_nan()) {
        fail!("`log_prob` of {} is NaN", Float(points[place]));
    }
    let mut scores = scores.into_iter();
    for cell in cells {
        cell.scores = scores.by_ref().take(cell.points.len()).collect();
        cell.peak = cell.scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        cell.heights = cell.scores.iter().map(|score| exp(score - cell.peak)).collect();
        (cell.mass, cell.roughness) = match cell.kind {
            Kind::Unbounded => (cell.remainder(centre, 0), Wide::ZERO),
            _ => cell.traced(MASS, rule),
        };
        cell.mass = cell.mass.positive();
    }
    Ok(())
}
