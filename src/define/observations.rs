//! The rows of one column, checked, and their likelihood.

use crate::api::censoring::{CensoredData, Known};
use crate::api::gradient::ext::Grad;
use crate::api::gradient::request::Quantity;
use crate::api::raw::RawDistribution;
use crate::api::support::Support;
use crate::dtype::DType;
use crate::error::{Error, Result, error};
use crate::tensor::reduce::sum;
use crate::tensor::{Dense, TensorRef, TryVec};

/// Rows along a first axis. A censored row's value is the lower end of what is known of it.
#[derive(Clone)]
pub(crate) struct Observations<'a> {
    pub values: TensorRef<'a>,
    pub censored: Option<&'a CensoredData>,
    /// Finite, and not negative.
    pub weights: Option<&'a Dense>,
}

pub(crate) fn no_maximum(reason: &str) -> Error {
    error!(Value, "the likelihood has no maximum: {reason}")
}

/// Marks the error of a search that has stopped for no known reason.
struct Stall;

pub(crate) fn stalled() -> Error {
    error!(
        Value,
        "the search stopped short of a maximum; `Fit::best_point` gives the best that it found"
    )
    .with_details(Stall)
}

pub(crate) fn is_stall(error: &Error) -> bool {
    error.details::<Stall>().is_some()
}

/// Marks the error of a search that left every bound.
struct Growth;

/// There is no maximum, since the likelihood grows as `change` goes on.
pub(crate) fn keeps_growing(change: &str) -> Error {
    no_maximum(&format!("it keeps growing as {change}")).with_details(Growth)
}

pub(crate) fn is_growth(error: &Error) -> bool {
    error.details::<Growth>().is_some()
}

pub(crate) fn constant(value: f64) -> Error {
    error!(Value, "the data are constant, all {value}, so the likelihood has no maximum")
}

impl Observations<'_> {
    /// A vector may miss its support by the rounding of the parameters' dtype too.
    pub(crate) fn for_events(mut self, rank: usize, dtype: DType) -> Self {
        if rank > 0 {
            self.values.origin = self.values.origin.coarser(dtype);
        }
        self
    }

    pub(crate) fn len(&self) -> usize {
        self.values.shape()[0]
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn total(&self) -> f64 {
        self.weights.map_or(self.len() as f64, |weights| sum(weights))
    }

    /// The rows that count.
    pub(crate) fn rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).filter(|&row| self.weight(row) > 0.0)
    }

    /// What is known of a row of numbers, or of one element of a row.
    fn ends(&self, position: usize) -> (f64, f64) {
        let low = self.values.at(position).to_f64();
        (low, self.censored.map_or(low, |data| data.high[position]))
    }

    pub(crate) fn has_exact_rows(&self) -> bool {
        self.censored.is_none_or(|data| self.rows().any(|row| data.low[row] == data.high[row]))
    }

    /// The finite numbers in the rows that count.
    fn numbers(&self) -> impl Iterator<Item = f64> {
        let size = self.values.len() / self.len().max(1);
        let ends =
            self.rows().flat_map(move |row| (row * size..(row + 1) * size).map(|i| self.ends(i)));
        ends.flat_map(|(low, high)| [low].into_iter().chain((high != low).then_some(high)))
            .filter(|x| x.is_finite())
    }

    /// The greatest number less the least.
    pub(crate) fn range(&self) -> f64 {
        let (least, most) = self
            .numbers()
            .fold((f64::MAX, f64::MIN), |(least, most), x| (least.min(x), most.max(x)));
        (most - least).clamp(0.0, f64::MAX)
    }

    /// The distinct numbers, rising.
    pub(crate) fn knots(&self) -> Result<Vec<f64>> {
        let mut knots = self.numbers().try_vec()?;
        knots.sort_unstable_by(f64::total_cmp);
        knots.dedup();
        Ok(knots)
    }

    fn describe(&self, row: usize) -> String {
        match self.ends(row) {
            _ if self.values.shape().len() > 1 => format!("row {row}"),
            (low, high) if low == high => format!("row {row}, {low},"),
            (low, high) => format!("row {row}, from {low} to {high},"),
        }
    }

    /// Checks that there are data, and that each row may lie in this support.
    pub(crate) fn check(&self, support: Support) -> Result<()> {
        let (size, (least, most)) = (self.values.len() / self.len().max(1), support.fixed_ends());
        if self.len() > 0 && self.rows().next().is_none() {
            return Err(error!(Value, "the data are empty: every weight is 0"));
        } else if self.values.is_empty() {
            return Err(error!(Value, "the data are empty"));
        }
        for (row, (low, high)) in self
            .rows()
            .flat_map(|row| (row * size..(row + 1) * size).map(move |i| (row, self.ends(i))))
        {
            if low.is_nan() || high.is_nan() {
                return Err(error!(Value, "row {row} of the data is NaN"));
            } else if high < least
                || low > most
                || low == high && (low.is_infinite() || support.is_discrete() && low.fract() != 0.0)
            {
                return Err(self.outside(row, support));
            }
        }
        Ok(())
    }

    pub(crate) fn outside(&self, row: usize, support: Support) -> Error {
        error!(Value, "{} is outside the support, {support}", self.describe(row))
    }

    /// A number that stands for a row in a first guess.
    pub(crate) fn stand_in(&self, row: usize, support: Support) -> f64 {
        let ((low, high), (least, most)) = (self.ends(row), support.fixed_ends());
        let first = if support.is_discrete() { low.floor() + 1.0 } else { low };
        match Known::of(low, high) {
            Known::Exactly => low,
            Known::AtMost if high.is_finite() => high,
            Known::AtMost => 0.5,
            Known::Above => first,
            Known::Between if support.is_discrete() => first.midpoint(high).floor(),
            Known::Between => low.max(least).midpoint(high.min(most)),
        }
        .clamp(least, most)
    }

    pub(crate) fn scores(&self, d: &dyn RawDistribution) -> Result<Dense> {
        Dense::collect(&d.scored_shape(self.values.shape())?, |out| match self.censored {
            Some(data) => data.write_scores(d, out),
            None => d.write_log_prob(&self.values, out),
        })
    }

    /// The log likelihood, with its derivatives in the float parameters that have a buffer.
    pub(crate) fn likelihood(
        &self,
        d: &dyn RawDistribution,
        buffers: Vec<Option<&mut [f64]>>,
    ) -> Result<f64> {
        let grad = self.censored.map_or_else(
            || Grad::new(d, Quantity::LogProb, self.values.clone()),
            |data| Grad::censored(d, data),
        );
        let shape = d
            .scored_shape(self.values.shape())?
            .iter()
            .enumerate()
            .map(|(axis, &len)| if axis == 0 { len } else { 1 })
            .collect::<Vec<_>>();
        grad.weighted_by(self.weights.map(|weights| weights.tensor_as(&shape)))
            .sum_into([None].into_iter().chain(buffers).collect::<Vec<_>>())
    }

    pub(crate) fn value(&self, d: &dyn RawDistribution) -> Result<f64> {
        self.likelihood(d, (0..d.float_count()).map(|_| None).collect())
    }

    /// Why the likelihood under `d` is not finite.
    pub(crate) fn blame(&self, d: &dyn RawDistribution) -> Result<Error> {
        let (scores, (least, most)) = (self.scores(d)?, d.support().fixed_ends());
        let each = scores.len() / self.len();
        Ok(
            match self
                .rows()
                .find(|row| scores[row * each..][..each].iter().any(|score| !score.is_finite()))
            {
                Some(row)
                    if d.support().is_atomic()
                        || !d.event_shape().is_empty()
                        || ![least, most].contains(&self.ends(row).0) =>
                {
                    self.outside(row, d.support())
                }
                Some(row) => no_maximum(&format!(
                    "{} is at an end of the support, where the density is 0 or infinite",
                    self.describe(row)
                )),
                None => no_maximum("it is beyond the range of f64"),
            },
        )
    }
}
