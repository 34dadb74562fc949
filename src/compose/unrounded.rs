//! A wrapper's operations on unrounded points, in terms of those of its parts.

use super::toolkit::*;
use crate::unrounded::drawn::chain_rule;

/// What each kind of wrapper adds to its [`Core`](super::wrapper::Core) to make it a [`Composite`](crate::api::raw::Composite). `whole` is the wrapper itself.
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
