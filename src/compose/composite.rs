//! What wrappers ask of each other: each hands it to its core.

use super::toolkit::*;
use crate::api::raw::{Composite, Nesting};

impl<D: RawDistribution, C: Core> Composite for Wrapper<D, C> {
    fn nesting(&self) -> Nesting {
        Nesting { is_periodic: self.nesting.is_periodic && C::KEEPS_PERIOD, ..self.nesting }
    }

    fn on_line(&self) -> Option<Box<dyn RawDistribution + '_>> {
        Composite::nesting(self).is_periodic.then(|| Box::new(self.with_parts_on_line()) as _)
    }

    fn inner_intervals(&self, low: Dense, high: Dense) -> Result<Dense> {
        self.on_one_turn(|whole, parts| {
            self.core.between(whole, parts, [low, high], Accuracy::OfMass)
        })
    }

    fn pull_intervals(&self, at: Between<'_>, sums: Sums<'_>) -> Result<Option<[Dense; 2]>> {
        self.on_one_turn(|_, parts| self.core.pull_intervals(parts, at, sums))
    }

    fn float_ranks(&self, absorbed: usize, visit: &mut dyn FnMut(usize, usize)) {
        if C::RANK > 0 {
            self.own_params().float_ranks(absorbed, visit);
        }
        let inner = absorbed + self.core.parts().2;
        self.parts.iter().for_each(|part| part.as_raw().float_ranks(inner, visit));
        if C::RANK == 0 {
            self.own_params().float_ranks(absorbed, visit);
        }
        if let Some((.., params)) = self.core.setting(&self.setting) {
            params.float_ranks(absorbed, visit);
        }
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
