//! The tails and moments of a family that has only its density: integrals, or for counts sums.
//!
//! The support is cut at the peaks of the density and at the parameters, which may be kinks. Each piece is taken
//! outwards from its cut. The total must come to 1, or else there is no result: so a peak that was missed, like a wrong
//! normaliser, gives an error and not a wrong number.

use std::cell::RefCell;
use std::rc::Rc;

use crate::api::operations::Summary;
use crate::drivers::elementwise::table::{FamilyTable, Numbers};
use crate::error::{Result, error};
use crate::simd::scalar::{exp, ln};
use crate::special::logs::of::{ln_add_exp, softplus};
use crate::special::outward::Outward;
use crate::special::peaks::peaks;
use crate::special::solve::solve;
use crate::special::{Tail, TailMass};

/// How far the log of the total may be from 0.
const MAX_MISS: f64 = 1e-9;

/// A cut whose share of the mass has a log below this is dropped.
const SLIGHT: f64 = -45.0;

/// The distributions whose layouts each thread keeps.
const KEPT: usize = 8;

/// Where the mass of one distribution lies.
struct Layout {
    /// The highest peak of the mass.
    centre: f64,
    /// Rising, each with the widths of the first panels below and above it.
    cuts: Vec<(f64, [f64; 2])>,
    /// The edges of the panels of a density, rising, each with the logs of the masses below and above it.
    edges: Vec<(f64, [f64; 2])>,
    ln_total: f64,
}

thread_local! {
    /// The latest layouts, by the address of the family and the bits of the parameters.
    static LAYOUTS: RefCell<Vec<(usize, Numbers, Rc<Layout>)>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Integrated<'a> {
    family: &'a FamilyTable,
    params: &'a Numbers,
    ends: (f64, f64),
}

impl<'a> Integrated<'a> {
    pub(crate) fn new(family: &'a FamilyTable, params: &'a Numbers, ends: (f64, f64)) -> Self {
        Self { family, params, ends }
    }

    fn is_discrete(&self) -> bool {
        self.family.support.is_discrete()
    }

    /// The log density, continued between the integers, and the size of its terms.
    fn log(&self, x: f64) -> (f64, f64) {
        match (self.family.raw_log_prob)(self.params, x) {
            [value, size, checked] if !checked.is_nan() => (value, size),
            [value, size, _] => {
                let exact = match self.is_discrete() {
                    true => (self.family.smooth_log_prob)(self.params, x, 0.0),
                    false => (self.family.log_prob_repaired)(self.params, x),
                };
                (exact, if exact == value { size } else { exact.abs() })
            }
        }
    }

    fn layout(&self) -> Rc<Layout> {
        let address = std::ptr::from_ref(self.family).addr();
        let is_own = |own: &&(usize, Numbers, _)| {
            own.0 == address && own.1.map(f64::to_bits) == self.params.map(f64::to_bits)
        };
        let known =
            LAYOUTS.try_with(|all| all.borrow().iter().find(is_own).map(|own| own.2.clone()));
        known.ok().flatten().unwrap_or_else(|| {
            let layout = Rc::new(self.lay_out());
            _ = LAYOUTS.try_with(|all| {
                all.borrow_mut().truncate(KEPT - 1);
                all.borrow_mut().insert(0, (address, *self.params, layout.clone()));
            });
            layout
        })
    }

    fn lay_out(&self) -> Layout {
        let ((low, high), anchors) = (self.ends, &self.params[..self.family.count]);
        // The mass for each octave of the distance from an end, which a pole there leaves finite.
        let gap = |x: f64| {
            Some((x - low).min(high - x)).filter(|gap| gap.is_finite() && !self.is_discrete())
        };
        let height = |x: f64| match self.log(x) {
            // A formula that has cancelled this far would make up peaks.
            (log, size) if size > 1e11 * log.abs().max(1.0) => f64::NEG_INFINITY,
            (log, _) => log + gap(x).map_or(0.0, ln),
        };
        let mut points = peaks(&height, self.ends, anchors, self.is_discrete());
        let Some(&centre) = points.first() else {
            return Layout {
                centre: 0.0,
                cuts: Vec::new(),
                edges: Vec::new(),
                ln_total: f64::NEG_INFINITY,
            };
        };
        points.extend(anchors.iter().filter(|&&x| low < x && x < high && !self.is_discrete()));
        points.sort_by(f64::total_cmp);
        points.dedup();
        let log = |x| self.log(x);
        let density = Outward::new(&log, centre);
        let widths = |x: f64| {
            if self.is_discrete() {
                [1.0; 2]
            } else {
                [low, high].map(|end| density.first_width(x, end))
            }
        };
        let weight = |x: f64, [below, above]: [f64; 2]| self.log(x).0 + ln(below + above);
        let least = weight(centre, widths(centre)) + SLIGHT;
        let cuts = points
            .into_iter()
            .map(|x| (x, widths(x)))
            .filter(|&(x, widths)| x == centre || weight(x, widths) > least);
        let mut layout =
            Layout { centre, cuts: cuts.collect(), edges: Vec::new(), ln_total: f64::NAN };
        if self.is_discrete() {
            layout.ln_total = self.sum(&layout, density, self.ends);
            return layout;
        }
        // Each panel by its upper edge, and then what lies beyond the outermost ones.
        let (mut panels, mut first) = (Vec::new(), layout.cuts[0].0);
        self.pieces(&layout.cuts, &mut |span @ [start, end], width, is_outer| {
            let mut near = start;
            let rest = density.march(span, width, is_outer, &mut |far, ln_mass| {
                panels.push((near.max(far), ln_mass));
                (near, first) = (far, first.min(far));
            });
            panels.extend(rest.is_nan().then_some((end, rest)));
        });
        panels.sort_by(|a, b| a.0.total_cmp(&b.0));
        let beyond =
            |x: f64, end: f64| if x == end { f64::NEG_INFINITY } else { density.integral(x, end) };
        let (mut below, mut above) =
            (beyond(first, low), beyond(panels.last().map_or(first, |own| own.0), high));
        layout.edges.push((first, [below, 0.0]));
        for &(edge, ln_mass) in &panels {
            below = added(below, ln_mass);
            layout.edges.push((edge, [below, 0.0]));
        }
        layout.ln_total = added(below, above);
        for (i, edge) in layout.edges.iter_mut().enumerate().rev() {
            edge.1[1] = above;
            above = i.checked_sub(1).map_or(above, |panel| ln_add_exp(above, panels[panel].1));
        }
        layout
    }

    /// Visits each piece of a density's support: from its cut to its other end, the width of its first panel, and
    /// whether that end is the support's.
    fn pieces(&self, cuts: &[(f64, [f64; 2])], visit: &mut dyn FnMut([f64; 2], f64, bool)) {
        for (i, &(cut, widths)) in cuts.iter().enumerate() {
            let neighbours = [(i.wrapping_sub(1), self.ends.0), (i + 1, self.ends.1)];
            for ((other, end), width) in neighbours.into_iter().zip(widths) {
                visit(
                    [cut, cuts.get(other).map_or(end, |other| other.0.midpoint(cut))],
                    width,
                    other >= cuts.len(),
                );
            }
        }
    }

    /// The log of the sum of a function over the counts of a range.
    fn sum(&self, layout: &Layout, terms: Outward<'_>, (first, last): (f64, f64)) -> f64 {
        let (cuts, mut total) = (&layout.cuts, f64::NEG_INFINITY);
        for (i, &(cut, _)) in cuts.iter().enumerate() {
            let border = |other: usize| cuts.get(other).map(|other| other.0.midpoint(cut).floor());
            let least = border(i.wrapping_sub(1)).map_or(first, |border| first.max(border + 1.0));
            let most = border(i + 1).map_or(last, |border| last.min(border));
            let runs = [
                (most.min(cut), least, least <= most.min(cut)),
                (least.max(cut + 1.0), most, least.max(cut + 1.0) <= most),
            ];
            for (start, end, _) in runs.into_iter().filter(|run| run.2) {
                total = added(total, terms.sum(start, end));
            }
        }
        total
    }

    pub(crate) fn expect_normalised(&self) -> Result<()> {
        match self.layout().ln_total {
            ln_total if ln_total.abs() <= MAX_MISS => Ok(()),
            ln_total => Err(error!(
                Parameter,
                "at the parameters {:?} its probabilities add up to {}, not 1: `log_prob` is not normalised there, or is too \
                 rough to integrate and needs `tail` and `moment` beside it",
                &self.params[..self.family.count],
                exp(ln_total)
            )),
        }
    }

    /// At `x` strictly below the upper end, and not below the lower.
    pub(crate) fn tail(&self, x: f64) -> Tail {
        let layout = self.layout();
        if layout.ln_total.is_nan() || layout.ln_total.abs() > MAX_MISS {
            return Tail::unknown();
        }
        let log = |x| self.log(x);
        let (density, (low, high)) = (Outward::new(&log, layout.centre), self.ends);
        let ln_tail = |upper: bool| {
            let place =
                layout.edges.partition_point(|edge| edge.0 <= x).wrapping_sub(usize::from(!upper));
            match layout.edges.get(place) {
                _ if self.is_discrete() => {
                    self.sum(&layout, density, if upper { (x + 1.0, high) } else { (low, x) })
                }
                Some(&(edge, masses)) if edge == x => masses[usize::from(upper)],
                Some(&(edge, masses)) => {
                    added(masses[usize::from(upper)], density.panel(edge, x).0)
                }
                None => density.integral(x, if upper { high } else { low }),
            }
        };
        let tail =
            |upper: bool| Tail::lower(1.0, ln_tail(upper) - layout.ln_total).flipped_if(upper);
        // Beyond the panels, only the tail on that side can be found.
        let is_beyond = |upper: bool| {
            layout
                .edges
                .first()
                .zip(layout.edges.last())
                .is_some_and(|(first, last)| if upper { x >= last.0 } else { x < first.0 })
        };
        let upper = x >= layout.centre;
        Some(tail(upper))
            .filter(|own| own.exponent < -0.2 || is_beyond(upper))
            .unwrap_or_else(|| tail(!upper))
    }

    /// A point near the quantile.
    pub(crate) fn guess(&self, level: TailMass) -> f64 {
        let (layout, side) = (self.layout(), usize::from(level.is_upper()));
        let place =
            layout.edges.partition_point(|edge| (edge.1[side] < level.ln_mass) != level.is_upper());
        match (layout.edges.get(place.wrapping_sub(1)), layout.edges.get(place)) {
            (Some(a), Some(b)) => {
                let share = (level.mass.abs() - exp(a.1[side])) / (exp(b.1[side]) - exp(a.1[side]));
                a.0 + (b.0 - a.0) * if share.is_nan() { 0.5 } else { share }
            }
            (a, b) => a.or(b).map_or(layout.centre, |edge| edge.0),
        }
    }

    /// The logs of the totals of a weighted density, over the values up to `split` and over those above it.
    fn means(&self, layout: &Layout, split: f64, weighted: Outward<'_>) -> [f64; 2] {
        if self.is_discrete() {
            let ranges = [(self.ends.0, split.floor()), (split.floor() + 1.0, self.ends.1)];
            return ranges.map(|range| self.sum(layout, weighted, range) - layout.ln_total);
        }
        let log = |x| self.log(x);
        let (density, mut cuts) = (Outward::new(&log, layout.centre), layout.cuts.clone());
        if let Err(place) = cuts.binary_search_by(|cut| cut.0.total_cmp(&split)) {
            cuts.insert(
                place,
                (split, [self.ends.0, self.ends.1].map(|end| density.first_width(split, end))),
            );
        }
        let mut means = [f64::NEG_INFINITY; 2];
        self.pieces(&cuts, &mut |span, width, is_outer| {
            let mean = &mut means[usize::from(span[0].max(span[1]) > split)];
            let rest =
                weighted.march(span, width, is_outer, &mut |_, own| *mean = added(*mean, own));
            *mean = added(*mean, rest);
        });
        means.map(|mean| mean - layout.ln_total)
    }

    fn mode(&self, layout: &Layout) -> f64 {
        if self.is_discrete() {
            let is_tied = layout.centre > self.ends.0
                && self.log(layout.centre - 1.0).0 >= self.log(layout.centre).0 - 1e-14;
            return layout.centre - f64::from(is_tied);
        }
        let anchors: Vec<_> = layout.cuts.iter().map(|cut| cut.0).collect();
        let height = |x: f64| (self.family.log_prob_repaired)(self.params, x);
        let peak =
            peaks(&height, self.ends, &anchors, false).first().copied().unwrap_or(layout.centre);
        // Heights leave half of the digits of a smooth peak open, which its slope settles.
        let (reach, fall) = (1e-4 * layout.cuts[0].1[0].max(1e-3 * peak.abs()), |x: f64| {
            -(self.family.gradient)(self.params, x).0
        });
        let bracket = ((peak - reach).max(self.ends.0), (peak + reach).min(self.ends.1));
        let peak = if fall(bracket.0) < 0.0 && fall(bracket.1) > 0.0 {
            solve(bracket, peak, &mut |x| (fall(x), f64::NAN))
        } else {
            peak
        };
        let is_higher = |x: f64, best: f64| {
            height(x) >= height(best) - 4.0 * f64::EPSILON * height(best).abs().min(f64::MAX)
        };
        [self.ends.1, self.ends.0]
            .into_iter()
            .fold(peak, |best, end| if is_higher(end, best) { end } else { best })
    }

    /// Any but the median.
    pub(crate) fn moment(&self, moment: Summary) -> Result<f64> {
        self.expect_normalised()?;
        let layout = &*self.layout();
        let about = |point: f64, order: f64| {
            let log = |x: f64| {
                let (log, size) = self.log(x);
                (log + order * ln((x - point).abs()), size)
            };
            self.means(layout, point, Outward::new(&log, layout.centre))
        };
        let difference =
            |[below, above]: [f64; 2], ln_unit: f64| exp(above - ln_unit) - exp(below - ln_unit);
        if moment == Summary::Mode {
            return Ok(self.mode(layout));
        } else if moment == Summary::Entropy {
            // Minus the log density is a difference of two functions that are positive and smooth.
            let part = |sign: f64| {
                let (log, ln_weight) = (|x| self.log(x), |log: f64| ln(softplus(sign * log)));
                self.means(
                    layout,
                    layout.centre,
                    Outward { log: &log, origin: layout.centre, ln_weight: Some(&ln_weight) },
                )
                .map(exp)
                .iter()
                .sum::<f64>()
            };
            return Ok(part(-1.0) - part(1.0));
        }
        let mean = layout.centre + difference(about(layout.centre, 1.0), 0.0);
        if moment == Summary::Mean {
            return Ok(mean);
        }
        let even = |order: f64| about(mean, order).into_iter().fold(f64::NEG_INFINITY, added);
        let ln_variance = if mean.is_finite() { even(2.0) } else { mean.abs() };
        Ok(match moment {
            Summary::Variance => exp(ln_variance),
            Summary::StdDev => exp(0.5 * ln_variance),
            _ if !ln_variance.is_finite() => f64::NAN,
            Summary::Skewness => difference(about(mean, 3.0), 1.5 * ln_variance),
            _ => exp(even(4.0) - 2.0 * ln_variance) - 3.0,
        })
    }
}

/// The log of a sum, which keeps a NaN in either term.
fn added(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { ln_add_exp(a, b) }
}
