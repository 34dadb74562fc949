//! The draws of one scalar distribution, in order.

use crate::Result;
use crate::error::error;
use crate::tensor::TryVec;

/// A number that was drawn once or more.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub x: f64,
    /// Its log density, or NaN if that is not known.
    pub score: f64,
    /// How many draws are less.
    pub below: usize,
    pub count: usize,
}

pub(super) struct Sorted {
    pub values: Vec<Value>,
    pub len: usize,
}

impl Sorted {
    /// From each draw and its score.
    pub(super) fn new(draws: &mut dyn Iterator<Item = (f64, f64)>) -> Result<Self> {
        let mut draws = draws.try_vec()?;
        if draws.iter().any(|draw| draw.0.is_nan()) {
            return Err(error!(Unsupported, "a draw is NaN"));
        }
        draws.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0;
        let values = draws.chunk_by(|a, b| a.0 == b.0).map(|run| {
            below += run.len();
            Value { x: run[0].0 + 0.0, score: run[0].1, below: below - run.len(), count: run.len() }
        });
        Ok(Self { values: values.try_vec()?, len: draws.len() })
    }

    /// The place among the values of the draw with this rank, from 0.
    pub(super) fn place(&self, rank: usize) -> usize {
        self.values.partition_point(|value| value.below <= rank) - 1
    }

    pub(super) fn median(&self) -> f64 {
        self.values[self.place(self.len / 2)].x
    }

    /// How many draws there are before the first for which a condition fails.
    pub(super) fn count_while(&self, holds: &dyn Fn(f64) -> bool) -> usize {
        let place = self.values.partition_point(|value| holds(value.x));
        self.values.get(place).map_or(self.len, |value| value.below)
    }

    /// The places of the values at so many even ranks, and at ranks ever nearer to both ends.
    pub(super) fn landmarks(&self, even: usize) -> Vec<usize> {
        let outer = std::iter::successors(Some(0), |rank| Some(rank + 1 + rank / 3));
        let outer = outer.take_while(|rank| *rank <= self.len / even);
        let ranks = outer.flat_map(|rank| [rank, self.len - 1 - rank]);
        ranks.chain((0..even).map(|i| i * self.len / even)).map(|rank| self.place(rank)).collect()
    }
}

/// The places of the greatest few of some numbers, of those that are positive.
pub(super) fn greatest(few: usize, numbers: &mut dyn Iterator<Item = f64>) -> Vec<usize> {
    let mut best: Vec<(f64, usize)> = Vec::new();
    for (place, number) in numbers.enumerate() {
        if number > best.get(few - 1).map_or(0.0, |least| least.0) {
            best.insert(best.partition_point(|other| other.0 >= number), (number, place));
            best.truncate(few);
        }
    }
    best.into_iter().map(|entry| entry.1).collect()
}
