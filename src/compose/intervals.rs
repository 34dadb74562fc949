//! How accurate the mass of an interval must be.

use crate::api::raw::RawDistribution;
use crate::error::Result;
use crate::tensor::{Dense, TensorRef};

/// What a wrapper's log probability of an interval is accurate in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Accuracy {
    /// The log itself, near 0 too.
    OfLog,
    /// The mass, which is all that a truncation needs of its base.
    OfMass,
}

impl Accuracy {
    /// The log probabilities of intervals under a part.
    pub(super) fn intervals(
        self,
        part: &dyn RawDistribution,
        low: &TensorRef<'_>,
        high: &TensorRef<'_>,
    ) -> Result<Dense> {
        match self {
            Self::OfLog => part.intervals(low, high),
            Self::OfMass => part.inner_intervals(low, high),
        }
    }
}
