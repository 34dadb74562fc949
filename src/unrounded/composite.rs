//! The operations on unrounded points, for any distribution.

use crate::api::gradient::request::Sums;
use crate::api::raw::RawDistribution;
use crate::api::raw::{Composite, Nesting};
use crate::error::Result;
use crate::random::Source;
use crate::tensor::Dense;
use crate::unrounded::landmarks::Landmarks;
use crate::unrounded::leaf::Leaf;
use crate::unrounded::points::Points;

/// Batch + event broadcasts to the shape of all points here.
impl dyn RawDistribution + '_ {
    pub(crate) fn nesting(&self) -> Nesting {
        let structure = self.structure();
        let is_periodic = structure.instance().is_some_and(|instance| instance.is_periodic());
        structure
            .composite()
            .map_or(Nesting { is_periodic, ..Nesting::default() }, Composite::nesting)
    }

    /// For a periodic distribution, the one that scores a single turn and is 0 outside it. That is the
    /// density which goes with its tails and its draws.
    pub(crate) fn on_line(&self) -> Option<Box<dyn RawDistribution + '_>> {
        let structure = self.structure();
        match structure.instance() {
            Some(instance) => instance.is_periodic().then(|| Box::new(instance.on_one_turn()) as _),
            None => structure.composite()?.on_line(),
        }
    }

    /// Log densities or masses: NaN where a point cannot be resolved.
    pub(crate) fn precise_scores(&self, x: &Points) -> Result<Dense> {
        match self.structure().composite() {
            Some(wrapper) => wrapper.precise_scores(x),
            None => Leaf::new(self)?.scores(x, false),
        }
    }

    /// The log of the upper or the lower tail.
    pub(crate) fn precise_tails(&self, upper: bool, x: &Points) -> Result<Dense> {
        match self.structure().composite() {
            Some(wrapper) => wrapper.precise_tails(upper, x),
            None => Leaf::new(self)?.tails(upper, x),
        }
    }

    /// What `write_sample` draws in this whole shape, before it is rounded.
    pub(crate) fn precise_draws(&self, source: Source, shape: &[usize]) -> Result<Points> {
        match self.structure().composite() {
            Some(wrapper) => wrapper.precise_draws(source, shape),
            None => Leaf::new(self)?.draws(source, shape),
        }
    }

    /// Of a scalar distribution: the ends and kinks, and if asked for, the centres and atoms too.
    pub(crate) fn landmarks(&self, with_centres: bool) -> Result<Vec<Landmarks>> {
        match self.structure().composite() {
            Some(wrapper) => wrapper.landmarks(with_centres),
            None => Leaf::new(self)?.landmarks(with_centres),
        }
    }

    /// Adds the weighted derivatives of the scores of its own draws, as their noise stays fixed. There is
    /// a weight for each event.
    pub(crate) fn drawn_score_gradient(
        &self,
        source: Source,
        weights: &Dense,
        sums: Sums<'_>,
    ) -> Result<()> {
        match self.structure().composite() {
            Some(wrapper) => wrapper.drawn_score_gradient(source, weights, sums),
            None => Leaf::new(self)?.drawn_score_gradient(source, weights, sums),
        }
    }
}
