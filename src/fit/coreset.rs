//! A weighted sample of many rows, on which a mixture's starts are tried.

use rand::RngExt;

use crate::define::observations::Observations;
use crate::error::Result;
use crate::random::Stream;
use crate::tensor::shape::join;
use crate::tensor::{Dense, TryVec};

/// The rows in a sample, for each component and each number in a row.
const ROWS: usize = 2048;

pub(super) struct Coreset {
    values: Dense,
    weights: Dense,
    pub points: Dense,
}

impl Coreset {
    /// Half of a row's chance goes by its weight, and half by its squared distance from the mean, so that a
    /// small group far out is kept (Bachem, Lucic and Krause, 2018). `None` if that would save little.
    pub(super) fn of(
        data: &Observations<'_>,
        points: &Dense,
        components: usize,
    ) -> Result<Option<Self>> {
        let (d, total) = (points.width(), data.total());
        let size = ROWS.saturating_mul(components).saturating_mul(d);
        if data.censored.is_some() || data.rows().count() / 4 < size {
            return Ok(None);
        }
        let mean = Dense::from_fn(&[d], |i| {
            data.rows().map(|row| data.weight(row) / total * points[row * d + i]).sum()
        })?;
        let square = |row: usize| {
            points[row * d..]
                .iter()
                .zip(&*mean)
                .map(|(x, mean)| (x - mean) * (x - mean))
                .sum::<f64>()
        };
        let spread = data
            .rows()
            .map(|row| data.weight(row) / total * square(row))
            .sum::<f64>()
            .max(f64::MIN_POSITIVE);
        let chance = |row: usize| {
            (0.5 * size as f64 * data.weight(row) / total * (1.0 + square(row) / spread)).min(1.0)
        };
        let mut stream = Stream::new(0);
        let rows = data.rows().filter(|&row| stream.random::<f64>() < chance(row)).try_vec()?;

        let shape = join(&[rows.len()], &data.values.shape()[1..]);
        let mut values =
            Dense::from_fn(&shape, |k| data.values.at(rows[k / d] * d + k % d).to_f64())?;
        values.origin = data.values.origin;
        Ok(Some(Self {
            values,
            weights: Dense::from_fn(&[rows.len()], |k| data.weight(rows[k]) / chance(rows[k]))?,
            points: Dense::from_fn(&[rows.len(), d], |k| points[rows[k / d] * d + k % d])?,
        }))
    }

    pub(super) fn observations(&self) -> Observations<'_> {
        Observations { values: self.values.tensor(), censored: None, weights: Some(&self.weights) }
    }
}
