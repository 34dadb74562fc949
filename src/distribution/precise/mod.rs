//! Operations on unrounded points, for the places where rounding to an f64 would lose the answer: beside
//! a pole, beyond the range of floats, at a far location, or where a transform saturates.
//!
//! A wrapper implements [`Composite`] in terms of its parts. Any other distribution is a [`Leaf`].

mod drawn;
mod events;
mod hazards;
mod landmarks;
mod leaf;
mod link;
mod points;
mod query;

pub(crate) use drawn::{chain_rule, precise_quantiles, sample_and_score};
pub(crate) use hazards::Hazards;
pub(crate) use landmarks::{Feature, Landmarks};
pub(crate) use leaf::Leaf;
pub(crate) use link::{Coordinate, Latent, Link};
pub(crate) use points::Points;
pub(crate) use query::{Integral, Query, Total};

use super::RawDistribution;
use super::gradient::{Sums, Vanishing};
use crate::error::Result;
use crate::random::Source;
use crate::tensor::Dense;

/// How many wrappers a distribution is nested in, and how many distributions it is made of.
#[derive(Clone, Copy, Default)]
pub(crate) struct Nesting {
    pub depth: usize,
    pub parts: usize,
    /// Whether its density repeats outside its support, as a von Mises's does.
    pub is_periodic: bool,
    /// Whether a part has point masses, or a weight of 0. Either may put mass where there is none.
    pub may_gain_tails: bool,
}

/// What a built-in wrapper does beyond [`RawDistribution`]. The methods of the same names on
/// `dyn RawDistribution` describe these.
pub(crate) trait Composite {
    fn nesting(&self) -> Nesting;

    fn on_line(&self) -> Option<Box<dyn RawDistribution + '_>>;

    fn precise_scores(&self, x: &Points) -> Result<Dense>;

    fn precise_tails(&self, upper: bool, x: &Points) -> Result<Dense>;

    fn precise_draws(&self, source: Source, shape: &[usize]) -> Result<Points>;

    fn landmarks(&self, with_centres: bool) -> Result<Vec<Landmarks>>;

    /// The integrals of a query, from those of its parts.
    fn integrals(&self, query: &Query<'_>) -> Result<Vec<Total>>;

    fn drawn_score_gradient(&self, source: Source, weights: &Dense, sums: Sums<'_>) -> Result<()>;

    fn vanishing_gradient(&self, at: Vanishing<'_>, sums: Sums<'_>) -> Result<()>;
}

/// Batch + event broadcasts to the shape of all points here.
impl dyn RawDistribution + '_ {
    pub(crate) fn nesting(&self) -> Nesting {
        let structure = self.structure();
        let is_periodic = structure.engine().is_some_and(|engine| engine.is_periodic());
        structure
            .composite()
            .map_or(Nesting { is_periodic, ..Nesting::default() }, Composite::nesting)
    }

    /// For a periodic distribution, the one that scores a single turn and is 0 outside it. That is the
    /// density which goes with its tails and its draws.
    pub(crate) fn on_line(&self) -> Option<Box<dyn RawDistribution + '_>> {
        let structure = self.structure();
        match structure.engine() {
            Some(engine) => engine.is_periodic().then(|| Box::new(engine.on_one_turn()) as _),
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
