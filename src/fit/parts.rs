//! The same fit of a part of the data: some of its rows, or one of its columns.

use super::Fit;
use super::columns::column;
use crate::error::{Result, error};
use crate::tensor::shape::join;
use crate::tensor::{Dense, TensorRef};

impl Fit<'_> {
    /// That of the data.
    pub(crate) fn shape(&self) -> &[usize] {
        self.values.shape()
    }

    /// Runs `body` on a part, which `take` cuts from the data, and which has these weights and marks of missing rows.
    fn on_part<R>(
        &self,
        take: &dyn Fn(&TensorRef<'_>) -> Result<Dense>,
        [weights, missing]: [Option<Dense>; 2],
        body: impl FnOnce(Fit<'_>) -> Result<R>,
    ) -> Result<R> {
        let (values, censored) =
            (take(&self.values)?, self.censored.map(|data| data.part(take)).transpose()?);
        body(Fit {
            values: values.tensor(),
            censored: censored.as_ref(),
            weights: weights.as_ref().map(Dense::tensor),
            missing: missing.as_ref().map(Dense::tensor),
            ..self.clone()
        })
    }

    /// Runs `body` on the fit of these rows.
    pub(crate) fn on_rows<R>(
        &self,
        rows: &[usize],
        body: &dyn Fn(&Fit<'_>) -> Result<R>,
    ) -> Result<R> {
        let shape = self.values.shape();
        let take = |whole: &TensorRef<'_>| {
            let size = whole.len() / shape[0].max(1);
            let mut part = Dense::from_fn(&join(&[rows.len()], &whole.shape()[1..]), |i| {
                whole.at(rows[i / size] * size + i % size).to_f64()
            })?;
            part.origin = whole.origin;
            Ok(part)
        };
        let of_rows = |given: &TensorRef<'_>| match given.shape() {
            [] => Dense::of(given),
            own @ [first, ..] if *first == shape[0] && [1, shape.len()].contains(&own.len()) => {
                take(given)
            }
            own => Err(error!(
                Shape,
                "in groups, weights and marks need one axis of rows or all the axes of {shape:?}, not {own:?}"
            )),
        };
        let [weights, missing] =
            [&self.weights, &self.missing].map(|own| own.as_ref().map(of_rows).transpose());
        self.on_part(&take, [weights?, missing?], |fit| body(&fit))
    }

    /// Runs `body` on the fit of the column at this position, where an event has this rank.
    pub(crate) fn on_column<R>(
        &self,
        rank: usize,
        position: usize,
        body: &mut dyn FnMut(Fit<'_>) -> Result<R>,
    ) -> Result<R> {
        let (columns, event) = self.shapes(rank)?;
        let count = columns.iter().product();
        let weights = self.checked_weights(columns)?;
        let weights = weights.map(|all| column(&all.tensor(), count, position, &[])).transpose()?;
        self.on_part(&|whole| column(whole, count, position, event), [weights, None], body)
    }
}
