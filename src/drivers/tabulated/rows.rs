//! Distributions over a list of outcomes, one for each element of a batch.

use std::sync::OnceLock;

use ndarray::ArrayD;

use crate::api::gradient::request::Quantity;
use crate::api::operations::Summary;
use crate::api::operations::TailOp;
use crate::drivers::instance::MAX_INLINE;
use crate::error::Result;
use crate::simd::scalar::{exp, ln, ln_1p};
use crate::special::ln_sum_exp;
use crate::special::settled;
use crate::special::solve::least_count;
use crate::tensor::parallel::Memo;
use crate::tensor::{AsTensor, TensorRef, allocate};

/// Below this a sum of masses may have lost terms to underflow, and is taken again in logs.
const FAINT: f64 = 1e-280;

/// Tables with one row of `width` outcomes for each distribution.
pub(crate) struct Rows {
    pub width: usize,
    /// In proportion to the masses, with a finite sum in each row.
    weights: Vec<f64>,
    ln_masses: Vec<f64>,
    /// The outcomes, rising, if they are not 0, 1, 2 and so on. Of equal ones, the last has the mass.
    atoms: Option<Vec<f64>>,
    /// Each row's number, in the batch shape.
    numbers: ArrayD<f64>,
    /// For each outcome: the mass up to and including it, and the mass above it.
    sums: OnceLock<[Vec<f64>; 2]>,
}

/// A table of zeros whose allocation may fail.
pub(crate) fn table(rows: usize, width: usize) -> Result<Vec<f64>> {
    Ok(allocate::<f64>(&[rows, width], |_| Ok(()))?.into_raw_vec_and_offset().0)
}

/// A running sum whose error does not grow with its length (Kahan, 1965), and that never falls.
fn running_sum() -> impl FnMut(f64) -> f64 {
    let (mut sum, mut lost) = (0.0, 0.0);
    move |mass| {
        let (old, term) = (sum, mass + lost);
        sum = if mass > 0.0 { f64::max(old, old + term) } else { old };
        lost = term - (sum - old);
        sum
    }
}

/// What [`Row::draw`] gives for these weights, without a table.
pub(crate) fn draw_from_weights(weights: &[f64], u: f64) -> f64 {
    let (mut sums, mut add, last) = ([0.0; MAX_INLINE], running_sum(), weights.len() - 1);
    for (k, sum) in sums[..=last].iter_mut().enumerate() {
        *sum = add(weights[if u > 0.0 { k } else { last - k }]);
    }
    let passed = sums[..last].iter().filter(|&&sum| sum / sums[last] < u.abs()).count();
    (if u > 0.0 { passed } else { last - passed }) as f64
}

impl Rows {
    pub(crate) fn new(
        batch: &[usize],
        width: usize,
        [weights, ln_masses]: [Vec<f64>; 2],
        atoms: Option<Vec<f64>>,
    ) -> Result<Self> {
        let numbers = allocate(batch, |numbers| {
            numbers.iter_mut().enumerate().for_each(|(row, slot)| *slot = row as f64);
            Ok(())
        })?;
        Ok(Self { width, weights, ln_masses, atoms, numbers, sums: OnceLock::new() })
    }

    pub(crate) fn numbers(&self) -> TensorRef<'_> {
        self.numbers.as_tensor()
    }

    /// The rows by number, with their running sums if these are wanted.
    pub(crate) fn reader<'a>(&'a self, with_sums: bool) -> Result<impl Fn(f64) -> Row<'a> + Sync> {
        let sums = with_sums.then(|| self.sums.get_or_try(|| self.add_up())).transpose()?;
        Ok(move |number: f64| {
            let row = |table: &'a Vec<f64>| &table[number as usize * self.width..][..self.width];
            let [below, above] = sums.map_or([&[][..]; 2], |sums| sums.each_ref().map(row));
            Row {
                weights: row(&self.weights),
                ln_masses: row(&self.ln_masses),
                atoms: self.atoms.as_ref().map(row),
                below,
                above,
            }
        })
    }

    fn add_up(&self) -> Result<[Vec<f64>; 2]> {
        let (count, width) = (self.numbers.len(), self.width);
        let (mut below, mut above) = (table(count, width)?, table(count, width)?);
        for ((weights, below), above) in
            self.weights.chunks(width).zip(below.chunks_mut(width)).zip(above.chunks_mut(width))
        {
            let (mut up, mut down) = (running_sum(), running_sum());
            (0..width).for_each(|k| below[k] = up(weights[k]));
            (1..width).rev().for_each(|k| above[k - 1] = down(weights[k]));
            let (total, other_total) = (below[width - 1], down(weights[0]));
            below.iter_mut().for_each(|sum| *sum /= total);
            above.iter_mut().for_each(|sum| *sum /= other_total);
        }
        Ok([below, above])
    }
}

/// One distribution.
pub(crate) struct Row<'a> {
    pub weights: &'a [f64],
    pub ln_masses: &'a [f64],
    atoms: Option<&'a [f64]>,
    pub below: &'a [f64],
    pub above: &'a [f64],
}

impl Row<'_> {
    pub(crate) fn outcome(&self, index: usize) -> f64 {
        self.atoms.map_or(index as f64, |atoms| atoms[index])
    }

    /// How many outcomes are at most `x`.
    #[inline]
    fn rank(&self, x: f64) -> usize {
        match self.atoms {
            Some(atoms) => atoms.partition_point(|&atom| atom <= x),
            None if x >= 0.0 => (x as usize).min(self.weights.len() - 1) + 1,
            None => 0,
        }
    }

    #[inline]
    pub(crate) fn log_prob(&self, x: f64) -> f64 {
        match self.rank(x).checked_sub(1) {
            Some(index) if self.outcome(index) == x => self.ln_masses[index],
            _ if x.is_nan() => x,
            _ => f64::NEG_INFINITY,
        }
    }

    /// Inverts a signed uniform, from whichever end is nearer.
    pub(crate) fn draw(&self, u: f64) -> f64 {
        self.outcome(if u > 0.0 {
            self.below.partition_point(|&mass| mass < u)
        } else {
            self.above.partition_point(|&mass| mass >= -u)
        })
    }

    /// The mass of the first `rank` outcomes or of the others, as `op` has it.
    fn tail_of(&self, op: TailOp, rank: usize) -> f64 {
        let (below, above) =
            rank.checked_sub(1).map_or((0.0, 1.0), |k| (self.below[k], self.above[k]));
        let (first, others) = self.ln_masses.split_at(rank);
        match if op.is_upper() { (above, below, others) } else { (below, above, first) } {
            (own @ ..0.999, ..) if !op.is_log() => settled(own),
            (own, ..) if !op.is_log() => own,
            (..FAINT, _, logs) => ln_sum_exp(logs),
            (own @ ..0.5, ..) => ln(own),
            (_, other, _) => ln_1p(-other),
        }
    }

    /// The index of a quantile from the sums alone, unless the level is a log or so near one that a tie may be settled.
    fn clear_index(&self, op: TailOp, level: f64) -> Option<usize> {
        let sums = if op.is_upper() { self.above } else { self.below };
        let index = sums.partition_point(|&sum| !op.has_reached(sum, level));
        let is_clear = |k: usize| (sums[k] - level).abs() > 1e-12 * level;
        (!op.is_log() && index < sums.len() && is_clear(index) && is_clear(index.max(1) - 1))
            .then_some(index)
    }

    pub(crate) fn tail(&self, op: TailOp, value: f64) -> f64 {
        let is_possible = |log: &f64| *log > f64::NEG_INFINITY;
        let (none, all) = if op.is_log() { (f64::NEG_INFINITY, 0.0) } else { (0.0, 1.0) };
        let index = match value {
            _ if value.is_nan() => return value,
            _ if !op.is_inverse() => return self.tail_of(op, self.rank(value)),
            _ if value == if op.is_upper() { all } else { none } => {
                self.ln_masses.iter().position(is_possible)
            }
            _ if value == none || value == all => self.ln_masses.iter().rposition(is_possible),
            _ => {
                let enough = |k: f64| op.has_reached(self.tail_of(op, k as usize + 1), value);
                let last = (self.weights.len() - 1) as f64;
                let search = || least_count((0.0, last), 0.5 * last, &enough) as usize;
                Some(self.clear_index(op, value).unwrap_or_else(search))
            }
        };
        self.outcome(index.unwrap_or(0))
    }

    /// The outcomes whose mass is a quantity at `x`, the log of that mass, and `weight`.
    pub(crate) fn term(
        &self,
        of: Quantity,
        x: f64,
        weight: f64,
    ) -> (std::ops::Range<usize>, f64, f64) {
        let rank = self.rank(x);
        match of.tail() {
            Some(op) => (
                if op.is_upper() { rank..self.weights.len() } else { 0..rank },
                self.tail_of(op, rank),
                weight,
            ),
            None => (rank.max(1) - 1..rank.max(1), self.log_prob(x), weight),
        }
    }

    pub(crate) fn ln_between(&self, low: f64, high: f64) -> f64 {
        let (first, end) = (self.rank(low), self.rank(high));
        match self.tail_of(TailOp::Cdf, first) + self.tail_of(TailOp::Sf, end) {
            _ if low.is_nan() || high.is_nan() => f64::NAN,
            outside @ ..0.9 => ln_1p(-outside),
            _ => ln_sum_exp(&self.ln_masses[first..end.max(first)]),
        }
    }

    pub(crate) fn summary(&self, moment: Summary) -> f64 {
        let outcomes =
            || (0..self.weights.len()).filter(|&k| self.ln_masses[k] > f64::NEG_INFINITY);
        let mode = outcomes()
            .rev()
            .max_by(|&j, &k| self.ln_masses[j].total_cmp(&self.ln_masses[k]))
            .unwrap_or(0);
        let total: f64 = self.weights.iter().sum();
        let average = |f: &dyn Fn(usize) -> f64| {
            outcomes().map(|k| self.weights[k] / total * f(k)).sum::<f64>()
        };
        // From the mode, in halves, so that a mean close to it is not rounded and no gap overflows.
        let from_mode = |k: usize| 0.5 * self.outcome(k) - 0.5 * self.outcome(mode);
        let shift = average(&from_mode);
        // The log of the size of a central moment, and its sign: masses may have underflowed.
        let central = |order: u32| {
            let sum = |negative: bool| {
                let gaps = outcomes()
                    .map(|k| (k, from_mode(k) - shift))
                    .filter(|(_, gap)| (*gap < 0.0 && order == 3) == negative);
                let logs =
                    gaps.map(|(k, gap)| self.ln_masses[k] + f64::from(order) * ln(gap.abs()));
                let top = logs.clone().fold(f64::MIN, f64::max);
                top + ln(logs.map(|log| exp(log - top)).sum())
            };
            (sum(false), sum(true))
        };
        let standardized = |order: u32| {
            let ((positive, negative), unit) =
                (central(order), 0.5 * f64::from(order) * central(2).0);
            let larger = positive.max(negative);
            exp(larger - unit) * (exp(positive - larger) - exp(negative - larger))
        };
        let variance = || 4.0 * average(&|k| (from_mode(k) - shift) * (from_mode(k) - shift));
        match moment {
            Summary::Mean
                if self.atoms.is_some() && shift.abs() < 0.25 * self.outcome(mode).abs() =>
            {
                self.outcome(mode) + 2.0 * shift
            }
            Summary::Mean => average(&|k| self.outcome(k)),
            Summary::Variance if (FAINT..f64::MAX).contains(&variance()) => variance(),
            Summary::StdDev if (FAINT..f64::MAX).contains(&variance()) => variance().sqrt(),
            Summary::Variance => 4.0 * exp(central(2).0),
            Summary::StdDev => 2.0 * exp(0.5 * central(2).0),
            Summary::Skewness => standardized(3),
            Summary::Kurtosis => standardized(4) - 3.0,
            Summary::Median => self.tail(TailOp::Quantile, 0.5),
            Summary::Mode => self.outcome(mode),
            Summary::Entropy => 0.0 - average(&|k| self.ln_masses[k]),
        }
    }
}
