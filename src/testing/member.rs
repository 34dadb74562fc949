//! One distribution of the batch with its draws, and what several checks work out from them.

use std::cell::OnceCell;

use super::bracket::Tails;
use super::integral::Mesh;
use super::law::Law;
use super::report::skip_unless;
use super::sorted::Sorted;
use crate::error::error;
use crate::tensor::Dense;
use crate::{Error, Result};

pub(super) struct Member<'a> {
    pub law: Law<'a>,
    /// The draws of the whole batch, and their scores if there are any.
    draws: &'a Dense,
    scores: Option<&'a Dense>,
    sorted: OnceCell<Result<Sorted>>,
    mesh: OnceCell<Result<Mesh>>,
}

impl<'a> Member<'a> {
    pub(super) fn new(law: Law<'a>, draws: &'a Dense, scores: Option<&'a Dense>) -> Self {
        Self { law, draws, scores, sorted: OnceCell::new(), mesh: OnceCell::new() }
    }

    pub(super) fn rows(&self) -> usize {
        self.draws.shape()[0]
    }

    pub(super) fn event(&self, row: usize) -> &'a [f64] {
        let (width, size) = (self.draws.len() / self.rows(), self.law.raw.event_size());
        &self.draws[row * width + self.law.element * size..][..size]
    }

    pub(super) fn events(&self) -> impl Iterator<Item = &'a [f64]> {
        let (width, size) = (self.draws.len() / self.rows(), self.law.raw.event_size());
        self.draws[self.law.element * size..].chunks(width).map(move |row| &row[..size])
    }

    pub(super) fn has_scores(&self) -> bool {
        self.scores.is_some()
    }

    /// The score of a draw, or NaN if there are none.
    pub(super) fn score(&self, row: usize) -> f64 {
        let own = |all: &Dense| all[row * (all.len() / self.rows()) + self.law.element];
        self.scores.map_or(f64::NAN, own)
    }

    pub(super) fn sorted(&self) -> Result<&Sorted> {
        let draws = || self.events().enumerate().map(|(row, event)| (event[0], self.score(row)));
        self.sorted.get_or_init(|| Sorted::new(&mut draws())).as_ref().map_err(Error::clone)
    }

    /// The integrals of the density, with any fault that they met.
    pub(super) fn try_mesh(&self) -> Result<&Mesh> {
        skip_unless!(self.has_scores(), "it needs `log_prob`");
        let mesh = self.mesh.get_or_init(|| Mesh::new(&self.law, self.sorted()?));
        mesh.as_ref().map_err(Error::clone)
    }

    /// The integrals of the density, for a check that is skipped without them.
    pub(super) fn mesh(&self) -> Result<&Mesh> {
        self.try_mesh().map_err(|error| error!(Unsupported, "the density has no integral: {error}"))
    }

    /// Both tails as they are stated, or else from the density.
    pub(super) fn tails(&self, points: &[f64]) -> Result<Vec<Tails>> {
        match self.law.stated_tails(points)? {
            Some(tails) => Ok(tails),
            None => self.mesh()?.tails(&self.law, points),
        }
    }
}
