//! A wrapper's operations on unrounded points, in terms of those of its parts.

use super::toolkit::*;
use crate::distribution::precise::{Composite, Nesting, chain_rule};

/// What each kind of wrapper adds to its [`Core`] to make it a [`Composite`]. `whole` is the wrapper itself.
pub(crate) trait Unrounded {
    fn has_zero_weight(&self) -> bool {
        false
    }

    fn precise_scores(&self, parts: &Parts<'_>, x: &Points) -> Result<Dense>;

    fn precise_tails(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        upper: bool,
        x: &Points,
    ) -> Result<Dense>;

    fn precise_draws(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        shape: &[usize],
    ) -> Result<Points>;

    fn landmarks(&self, parts: &Parts<'_>, with_centres: bool) -> Result<Vec<Landmarks>>;

    fn integrals(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        query: &Query<'_>,
    ) -> Result<Vec<Total>>;

    fn drawn_score_gradient(
        &self,
        whole: &dyn RawDistribution,
        _parts: &Parts<'_>,
        source: Source,
        weights: &Dense,
        sums: Sums<'_>,
    ) -> Result<()> {
        let draws = whole.precise_draws(source, &join(weights.shape(), whole.event_shape()))?;
        chain_rule(whole, &draws.events(whole.support())?, weights, sums)
    }

    fn vanishing_gradient(
        &self,
        _parts: &Parts<'_>,
        _at: Vanishing<'_>,
        _sums: Sums<'_>,
    ) -> Result<()> {
        Ok(())
    }
}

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
