//! The whole line, cut into cells that are split until each tail is known to a relative accuracy.

use super::cell::{Cell, FLOOR, Integrand, Kind, Rule, score};
use super::edges::{atoms, edges, end_margins};
use crate::Result;
use crate::testing::bracket::{Bracket, Tails};
use crate::testing::law::Law;
use crate::testing::sorted::{Sorted, greatest};
use crate::testing::wide::Wide;

const MAX_ROUNDS: usize = 120;
const MAX_CELLS: usize = 8192;

pub(in crate::testing) struct Mesh {
    cells: Vec<Cell>,
    /// The tails at each edge, from minus to plus infinity.
    tails: Vec<Tails>,
    atoms: Vec<f64>,
    /// Each end of the support, and how far its cell reaches.
    ends: [(f64, f64); 2],
    rule: Rule,
    /// The median draw.
    pub centre: f64,
    /// The mass that a narrow peak may have, and yet have been neither drawn nor found.
    pub hidden: f64,
}

impl Mesh {
    pub(in crate::testing) fn new(law: &Law<'_>, draws: &Sorted) -> Result<Self> {
        let (atoms, rule) = (atoms(law, draws)?, Rule::new());
        let centre = Some(draws.median()).filter(|x| x.abs() < f64::MAX / 4.0).unwrap_or(0.0);
        let (edges, ends) = (edges(law, draws, &atoms, centre)?, law.ends()?);
        let margins = end_margins(law, centre)?;
        let (cells, tails, ends) =
            (Vec::new(), Vec::new(), [0, 1].map(|side| (ends[side], margins[side])));
        let mut mesh = Self { cells, tails, atoms, ends, rule, centre, hidden: 0.0 };

        let last = edges.len() - 1;
        let below = match edges[0] < ends[0].0 {
            true => Cell::empty(f64::NEG_INFINITY, edges[0]),
            false => Cell::beyond([0, 1, 2].map(|i| edges[last.min(i)]), false),
        };
        let above = match edges[last] >= ends[1].0 {
            true => Cell::empty(edges[last], f64::INFINITY),
            false => Cell::beyond([0, 1, 2].map(|i| edges[last.saturating_sub(i)]), true),
        };
        let inner = edges.windows(2).map(|pair| mesh.cell(law, pair[0], pair[1]));
        let cells = [below].into_iter().chain(inner).chain([above]).collect();
        mesh.cells = mesh.weighed(law, draws, cells)?;
        for round in 0.. {
            mesh.accumulate();
            if round == MAX_ROUNDS
                || mesh.cells.len() > MAX_CELLS
                || !mesh.split(law, draws, round)?
            {
                break;
            }
        }
        mesh.settle(law, draws);
        Ok(mesh)
    }

    fn cell(&self, law: &Law<'_>, low: f64, high: f64) -> Cell {
        Cell::between(low, high, law, &self.atoms, &self.rule)
    }

    /// New cells, in order, with their masses and the rises of the cdf.
    fn weighed(&self, law: &Law<'_>, draws: &Sorted, mut cells: Vec<Cell>) -> Result<Vec<Cell>> {
        score(&mut cells, law, &self.rule, self.centre)?;
        let mut ends: Vec<f64> = cells.iter().flat_map(|cell| [cell.low, cell.high]).collect();
        ends.dedup();
        // A fault in the tails is for their own checks to report.
        let stated = law.stated_tails(&ends).ok().flatten();
        let place = |x: f64| ends.partition_point(|end| *end < x);
        for cell in &mut cells {
            cell.stated = stated.as_ref().map(|at| at[place(cell.low)].until(at[place(cell.high)]));
            let is_at_end = |&(end, margin): &(f64, f64)| {
                (cell.low..=cell.high).contains(&end) && cell.high - cell.low < 2.1 * margin
            };
            if cell.kind == Kind::Smooth
                && (!law.is_discrete() && self.ends.iter().any(is_at_end) || cell.is_unresolved())
            {
                // With no draw in it, a pole is no stronger than the power -0.999.
                let most = cell.box_mass() * 1e3;
                (cell.kind, cell.roughness) = (Kind::Opaque, Wide::ZERO);
                cell.mass =
                    outside_estimate(cell, most, law, draws).widened(cell.blur()).positive();
            } else if cell.kind == Kind::Unbounded && cell.mass.high > Wide::exp(FLOOR + 50.0) {
                cell.mass = outside_estimate(cell, cell.mass.high, law, draws);
            }
        }
        Ok(cells)
    }

    fn accumulate(&mut self) {
        let mut tails =
            vec![Tails { lower: Bracket::ZERO, upper: Bracket::ZERO }; self.cells.len() + 1];
        for (i, cell) in self.cells.iter().enumerate() {
            tails[i + 1].lower = tails[i].lower + cell.mass;
        }
        for (i, cell) in self.cells.iter().enumerate().rev() {
            tails[i].upper = tails[i + 1].upper + cell.mass;
        }
        self.tails = tails;
    }

    /// The error that a cell may have: a share of the smaller tail that it is part of.
    fn allowance(&self, i: usize, share: f64) -> Wide {
        self.tails[i + 1].lower.low.min(self.tails[i].upper.low) * share + Wide::exp(FLOOR)
    }

    fn is_rough(&self, i: usize, law: &Law<'_>) -> bool {
        self.cells[i].roughness > self.allowance(i, law.tolerance / 100.0)
    }

    /// How many times its allowance the cdf rises by more than a cell's mass.
    fn shortfall(&self, i: usize, law: &Law<'_>) -> f64 {
        let cell = &self.cells[i];
        let missing = cell.stated.map_or(Wide::ZERO, |stated| stated.low - cell.mass.high);
        let times = (missing / self.allowance(i, law.tolerance / 100.0)).to_f64();
        if times > 1.0 { times } else { 0.0 }
    }

    /// Halves the cells that are rough, and a few in which the cdf points to a peak between the nodes.
    fn split(&mut self, law: &Law<'_>, draws: &Sorted, round: usize) -> Result<bool> {
        let open = |i: usize| self.cells[i].can_split();
        let places = || 0..self.cells.len();
        let mut chosen: Vec<bool> = places().map(|i| open(i) && self.is_rough(i, law)).collect();
        let short =
            places().map(|i| if open(i) && round < 64 { self.shortfall(i, law) } else { 0.0 });
        greatest(8, &mut { short }).into_iter().for_each(|i| chosen[i] = true);

        let halves = self.cells.iter().zip(&chosen).filter(|pair| *pair.1).flat_map(|(cell, _)| {
            let middle = 0.5 * cell.low + 0.5 * cell.high + 0.0;
            let middle = if law.is_discrete() { middle.floor() } else { middle };
            [self.cell(law, cell.low, middle), self.cell(law, middle, cell.high)]
        });
        let halves: Vec<_> = halves.collect();
        if halves.is_empty() {
            return Ok(false);
        }
        let mut halves = self.weighed(law, draws, halves)?.into_iter();
        for (cell, is_chosen) in std::mem::take(&mut self.cells).into_iter().zip(chosen) {
            match is_chosen {
                true => self.cells.extend(halves.by_ref().take(2)),
                false => self.cells.push(cell),
            }
        }
        Ok(true)
    }

    /// Gives up on the cells that are still rough, and allows for masses that were not found.
    fn settle(&mut self, law: &Law<'_>, draws: &Sorted) {
        let undrawn = law.odds.chances(0.0, draws.len as f64)[1];
        let mut spare = Wide::from(if law.has_atoms() { undrawn } else { 0.0 });
        for i in 0..self.cells.len() {
            let (is_rough, is_short) = (self.is_rough(i, law), self.shortfall(i, law) > 0.0);
            let cell = &mut self.cells[i];
            let missing = cell.stated.map_or(Wide::ZERO, |stated| stated.low - cell.mass.high);
            if is_rough && cell.can_split() {
                cell.mass = outside_estimate(cell, Wide::INFINITY, law, draws);
                cell.kind = Kind::Opaque;
            } else if let Some(stated) = cell.stated.filter(|_| is_short && missing < spare) {
                (cell.kind, cell.mass.high, spare) = (Kind::Opaque, stated.high, spare - missing);
            }
        }
        self.accumulate();
        let has_gaps = |cell: &Cell| cell.kind != Kind::Sum && cell.stated.is_none();
        let is_searched =
            !self.cells.iter().any(|cell| has_gaps(cell) && cell.kind != Kind::Unbounded);
        self.hidden = if is_searched { 0.0 } else { undrawn };
    }

    pub(in crate::testing) fn total(&self) -> Bracket {
        self.tails[0].upper
    }

    /// The outermost finite edges.
    pub(in crate::testing) fn reach(&self) -> [f64; 2] {
        [self.cells[0].high, self.cells[self.cells.len() - 1].low]
    }

    /// Whether any mass was found by following the density, and not by asking the cdf or the draws.
    pub(in crate::testing) fn is_traced(&self) -> bool {
        let traced = |cell: &&Cell| matches!(cell.kind, Kind::Sum | Kind::Smooth);
        self.cells.iter().filter(traced).any(|cell| cell.mass.low > 1e-12.into())
    }

    pub(in crate::testing) fn integral(&self, integrand: Integrand) -> Bracket {
        let parts = self.cells.iter().map(|cell| cell.integral(integrand, &self.rule, self.centre));
        parts.fold(Bracket::ZERO, |sum, part| sum + part)
    }

    /// Whether a tail is a power law that leaves no moment of this order.
    pub(in crate::testing) fn diverges(&self, order: usize) -> bool {
        self.cells.iter().filter(|cell| cell.kind == Kind::Unbounded).any(|cell| {
            let [outer, inner] = [0, 1].map(|step| cell.decay(step, self.centre, order));
            outer < 1e-11 && (outer - inner).abs() < 1e-9 && cell.decay(0, self.centre, 0) > 0.01
        })
    }

    /// The least that the mean distance from the centre, which is an edge, can be.
    pub(in crate::testing) fn spread(&self) -> Wide {
        let first = Integrand::Power { centre: self.centre, order: 1 };
        let parts = self.cells.iter().map(|cell| cell.integral(first, &self.rule, self.centre));
        parts.fold(Wide::ZERO, |sum, part| sum + part.low.abs().min(part.high.abs()))
    }

    /// Every point that was scored, with its score.
    pub(in crate::testing) fn scores(&self) -> impl Iterator<Item = (f64, f64)> {
        self.cells
            .iter()
            .flat_map(|cell| cell.points.iter().copied().zip(cell.scores.iter().copied()))
    }

    /// Each finite edge, with the tails there.
    pub(in crate::testing) fn edges(&self) -> impl Iterator<Item = (f64, Tails)> {
        self.cells.iter().zip(&self.tails).skip(1).map(|(cell, tails)| (cell.low, *tails))
    }

    /// The tails at any points.
    pub(in crate::testing) fn tails(&self, law: &Law<'_>, points: &[f64]) -> Result<Vec<Tails>> {
        let missing = (1.0 - self.total().high.to_f64()).clamp(0.0, self.hidden);
        let (missing, mut results) = (Bracket::new(0.0, missing), Vec::new());
        for &x in points {
            let x = if law.is_discrete() { x.floor() } else { x };
            let i = self.cells.partition_point(|cell| cell.high < x);
            let cell = &self.cells[i];
            let any = Bracket::new(0.0, cell.mass.high);
            let [before, after] = if x == cell.high {
                [cell.mass, Bracket::ZERO]
            } else if x == cell.low {
                [Bracket::ZERO, cell.mass]
            } else if matches!(cell.kind, Kind::Sum | Kind::Smooth) && !cell.points.is_empty() {
                let mut parts = [self.cell(law, cell.low, x), self.cell(law, x, cell.high)];
                score(&mut parts, law, &self.rule, self.centre)?;
                parts.map(|part| if part.mass.width() < any.high { part.mass } else { any })
            } else {
                [any, any]
            };
            results.push(Tails {
                lower: self.tails[i].lower + before + missing,
                upper: self.tails[i + 1].upper + after + missing,
            });
        }
        Ok(results)
    }
}

/// The mass of a cell in which the density cannot be followed: what the cdf says, or else the draws.
/// If none of those can have come from it, it has no more than `most`.
fn outside_estimate(cell: &Cell, most: Wide, law: &Law<'_>, draws: &Sorted) -> Bracket {
    cell.stated.unwrap_or_else(|| {
        let count =
            |holds: &dyn Fn([f64; 2]) -> bool| draws.count_while(&|x| holds(law.rounded_from(x)));
        let surely =
            count(&|from| from[1] <= cell.high).saturating_sub(count(&|from| from[0] < cell.low));
        let perhaps =
            count(&|from| from[0] < cell.high).saturating_sub(count(&|from| from[1] <= cell.low));
        let odds = law.odds.shared(draws.len).shared(draws.len);
        let chances = |count: usize| odds.chances(count as f64, draws.len as f64);
        let high = Wide::from(chances(perhaps)[1]);
        Bracket::new(chances(surely)[0], if perhaps == 0 { high.min(most) } else { high })
    })
}
