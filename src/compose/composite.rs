//! A wrapper hands the operations on unrounded points to its core.

use super::toolkit::*;
use crate::api::raw::{Composite, Nesting};

impl<D: RawDistribution, C: Core> Composite for Wrapper<D, C> {
    fn nesting(&self) -> Nesting {
        Nesting { is_periodic: self.nesting.is_periodic && C::KEEPS_PERIOD, ..self.nesting }
    }

    fn on_line(&self) -> Option<Box<dyn RawDistribution + '_>> {
        Composite::nesting(self).is_periodic.then(|| Box::new(self.with_parts_on_line()) as _)
    }

    fn precise_scores(&self, x: &Points) -> Result<Dense> {
        self.with_parts(|parts| self.core.precise_scores(parts, x))
    }

    fn precise_tails(&self, upper: bool, x: &Points) -> Result<Dense> {
        self.on_one_turn(|whole, parts| self.core.precise_tails(whole, parts, upper, x))
    }

    fn precise_draws(&self, source: Source, shape: &[usize]) -> Result<Points> {
        self.with_parts(|parts| self.core.precise_draws(self, parts, source, shape))
    }

    fn landmarks(&self, with_centres: bool) -> Result<Vec<Landmarks>> {
        let all = self.with_parts(|parts| self.core.landmarks(parts, with_centres))?;
        all.iter().map(|group| group.spread(self.batch_shape())).try_vec_ok()
    }

    fn integrals(&self, query: &Query<'_>) -> Result<Vec<Total>> {
        self.on_one_turn(|whole, parts| self.core.integrals(whole, parts, query))
    }

    fn drawn_score_gradient(&self, source: Source, weights: &Dense, sums: Sums<'_>) -> Result<()> {
        self.with_parts(|parts| self.core.drawn_score_gradient(self, parts, source, weights, sums))
    }

    fn vanishing_gradient(&self, at: Vanishing<'_>, sums: Sums<'_>) -> Result<()> {
        self.with_parts(|parts| self.core.vanishing_gradient(parts, at, sums))
    }
}
