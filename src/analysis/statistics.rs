//! How far sorted data are from a distribution.

use crate::api::operations::TailOp;
use crate::api::raw::RawDistribution;
use crate::api::support::Support;
use crate::error::{Result, error};
use crate::simd::scalar::{exp, ln};
use crate::simd::{Lane, Native, Real, map_lanes};
use crate::special::precise::two_sum;
use crate::tensor::shape::{Shape, broadcast, join};
use crate::tensor::{Dense, TensorRef, TryVec};

/// A measure of misfit, for [`bootstrap_test`](super::bootstrap_test).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Statistic {
    /// That of [`kolmogorov_smirnov_test`](super::kolmogorov_smirnov_test).
    KolmogorovSmirnov,
    /// That of [`anderson_darling_test`](super::anderson_darling_test).
    AndersonDarling,
    /// That of [`chi_squared_test`](super::chi_squared_test).
    ChiSquared,
}

/// Columns of data, with their rows along the first axis.
pub(super) struct Columns(pub Dense);

impl Columns {
    /// Rows along a first axis, whose other axes are broadcast with `batch`.
    pub(super) fn new(data: &TensorRef<'_>, batch: &[usize]) -> Result<Self> {
        let [rows @ (1..), ref own @ ..] = *data.shape() else {
            return Err(error!(Shape, "the data need a first axis with at least one row"));
        };
        let (values, columns) = (Dense::of(data)?, broadcast(own, batch)?);
        if let Some(k) = values.iter().position(|x| x.is_nan()) {
            return Err(error!(Value, "row {} of the data is NaN", k / (values.len() / rows)));
        }
        let padding = Shape::from_elem(1, columns.len() - own.len());
        let values = values.reshaped(&join(&join(&[rows], &padding), own));
        Ok(Self(if *own == *columns { values } else { values.spread(&join(&[rows], &columns))? }))
    }

    /// With each column in rising order.
    pub(super) fn sorted(mut self) -> Result<Self> {
        let width = self.width();
        if width == 1 {
            return sort(&mut self.0).map(|()| self);
        }
        for j in 0..width {
            let mut column = self.column(j)?;
            sort(&mut column)?;
            self.0[j..].iter_mut().step_by(width).zip(&*column).for_each(|(slot, &x)| *slot = x);
        }
        Ok(self)
    }

    pub(super) fn rows(&self) -> usize {
        self.0.shape()[0]
    }

    pub(super) fn shape(&self) -> &[usize] {
        &self.0.shape()[1..]
    }

    fn width(&self) -> usize {
        self.0.len() / self.rows()
    }

    pub(super) fn column(&self, j: usize) -> Result<Dense> {
        let width = self.width();
        Dense::from_fn(&[self.rows()], |i| self.0[i * width + j])
    }

    pub(super) fn measure(self, d: &dyn RawDistribution, statistic: Statistic) -> Result<Dense> {
        match statistic {
            Statistic::KolmogorovSmirnov => self.sorted()?.greatest_gaps(d),
            Statistic::AndersonDarling => self.sorted()?.weighted_squares(d),
            Statistic::ChiSquared => self.pearson(d).map(|[statistics, _]| statistics),
        }
    }

    fn greatest_gaps(&self, d: &dyn RawDistribution) -> Result<Dense> {
        let after = d.tails(TailOp::Cdf, &self.0.tensor())?;
        let before = match d.support() {
            Support::Interval(..) => None,
            _ => Some(d.tails(TailOp::Cdf, &self.0.map(|_, x| x.next_down())?.tensor())?),
        };
        let (before, width) = (before.as_ref().unwrap_or(&after), self.width());
        let share = |count: usize| count as f64 / self.rows() as f64;
        Dense::from_fn(self.shape(), |j| {
            let gap = |i: usize| {
                (before[i * width + j] - share(i)).max(share(i + 1) - after[i * width + j])
            };
            (0..self.rows()).map(gap).fold(0.0, f64::max)
        })
    }

    fn weighted_squares(&self, d: &dyn RawDistribution) -> Result<Dense> {
        if !matches!(d.support(), Support::Interval(..)) {
            return Err(error!(
                Unsupported,
                "the Anderson-Darling test needs a density; counts have the chi-squared test"
            ));
        }
        let (tail, width) = (|op| d.tails(op, &self.0.tensor()), self.width());
        let (below, n) = (tail(TailOp::LogCdf)?, self.rows() as f64);
        // The log of a cdf near 1 has the digits of the other tail, unless that has underflowed.
        let mut above = Dense::zeros(below.shape())?;
        map_lanes(
            &[&below],
            &mut above,
            #[inline(always)]
            |[log]: [Lane<f64>; 1], [], []| (-log.exp_m1()).ln(),
        );
        if above.iter().any(|&log| log < -30.0) {
            above = tail(TailOp::LogSf)?;
        }
        Dense::from_fn(self.shape(), |j| {
            // The terms add up to about n², of which the statistic is a small rest.
            let (sum, lost) = (0..self.rows()).fold((-n * n, 0.0), |(sum, lost), i| {
                let (weight, k) = (2.0 * i as f64 + 1.0, i * width + j);
                let (sum, more) = two_sum(sum, -weight * below[k] - (2.0 * n - weight) * above[k]);
                (sum, lost + more)
            });
            (sum + lost) / n
        })
    }

    /// Pearson's statistic, and the number of its classes.
    pub(super) fn pearson(&self, d: &dyn RawDistribution) -> Result<[Dense; 2]> {
        let (n, width) = (self.rows() as f64, self.width());
        let most = (2.0 * exp(0.4 * ln(n))).round().min((n / 5.0).floor()).max(1.0) as usize;
        let level = |k: usize| (k / width + 1) as f64 / most as f64;
        let levels = Dense::from_fn(&join(&[most - 1], self.shape()), level)?;
        // A value with a mass gets a class of its own, where there is room.
        let ends = d.tails(TailOp::Quantile, &levels.tensor())?;
        let sides = if matches!(d.support(), Support::Interval(..)) { 1 } else { 2 };
        let cuts = Dense::from_fn(&join(&[sides * (most - 1)], self.shape()), |k| {
            let (row, end) = (k / width, ends[k / width / sides * width + k % width]);
            if row % sides + 1 < sides { end.next_down() } else { end }
        })?;
        let (cdf, [low, high]) = (d.tails(TailOp::Cdf, &cuts.tensor())?, d.ends(self.shape())?);
        let [mut statistics, mut classes] =
            [Dense::zeros(self.shape())?, Dense::zeros(self.shape())?];
        for j in 0..width {
            // The upper end of each class, and how many rows are expected up to there.
            let mut ends: Vec<[f64; 2]> = Vec::new();
            for (cut, up_to) in (j..cuts.len()).step_by(width).map(|k| (cuts[k], n * cdf[k])) {
                if (up_to - ends.last().map_or(0.0, |end| end[1])).min(n - up_to) >= 5.0 - 1e-9 {
                    ends.push([cut, up_to]);
                }
            }
            ends.push([f64::INFINITY, n]);
            let (column, mut counts, mut before) = (self.column(j)?, vec![0u64; ends.len()], 0.0);
            column.iter().for_each(|&x| counts[ends.partition_point(|end| end[0] < x)] += 1);
            for (&[_, up_to], count) in ends.iter().zip(counts) {
                let expected = up_to - std::mem::replace(&mut before, up_to);
                statistics[j] += (count as f64 - expected) * (count as f64 - expected) / expected;
            }
            classes[j] = ends.len() as f64;
            let (least, most) = <f64 as Native>::extremes(&column);
            let has_fractions =
                d.support().is_discrete() && column.iter().any(|x| x.fract() != 0.0);
            if least < low[j] || most > high[j] || has_fractions {
                statistics[j] = f64::INFINITY;
            } else if ends.len() < 2 {
                return Err(error!(
                    Value,
                    "{n} rows are too few for two classes that each expect 5"
                ));
            }
        }
        Ok([statistics, classes])
    }
}

/// Sorts numbers that are not NaN. Many are first dealt into buckets of equal width, of which most hold a few.
fn sort(values: &mut Dense) -> Result<()> {
    let ((low, high), count) = (<f64 as Native>::extremes(values), values.len() / 2);
    let scale = (count as f64 - 1.0) / (high - low);
    if count < 500 || !scale.is_normal() {
        values.sort_unstable_by(f64::total_cmp);
        return Ok(());
    }
    let bucket = |x: f64| ((x - low) * scale) as i64 as usize;
    let (mut starts, given) = (std::iter::repeat_n(0, count + 1).try_vec()?, values.try_clone()?);
    given.iter().for_each(|&x| starts[bucket(x)] += 1);
    (1..=count).for_each(|k| starts[k] += starts[k - 1]);
    for &x in given.iter() {
        starts[bucket(x)] -= 1;
        values[starts[bucket(x)]] = x;
    }
    starts.windows(2).for_each(|ends| values[ends[0]..ends[1]].sort_unstable_by(f64::total_cmp));
    Ok(())
}
