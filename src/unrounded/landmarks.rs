//! The points about which a scalar distribution is not smooth, or has its mass.

use crate::error::Result;
use crate::special::Precise;
use crate::tensor::Dense;
use crate::tensor::shape::join;
use crate::unrounded::points::Points;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Feature {
    /// An end of the support of a family, perhaps infinite.
    End,
    Kink,
    /// A bound of a wrapper.
    Bound,
    /// A point among much of the mass of a density, or of counts.
    Centre,
    /// An outcome from a list.
    Atom,
}

/// Points of one kind for each distribution of a batch, along a last axis. A NaN is no point.
pub(crate) struct Landmarks {
    pub feature: Feature,
    pub points: Points,
    /// The log of a rough distance over which the density changes there, or NaN.
    pub ln_widths: Dense,
}

impl Landmarks {
    /// Points from columns in the batch shape, without widths.
    pub(crate) fn of(feature: Feature, columns: &[&Dense]) -> Result<Self> {
        let (count, shape) = (columns.len(), join(columns[0].shape(), &[columns.len()]));
        Self::new(
            feature,
            Points::from_fn(&shape, |i| Precise::exact(columns[i % count][i / count]))?,
        )
    }

    pub(super) fn new(feature: Feature, points: Points) -> Result<Self> {
        Ok(Self { feature, ln_widths: Dense::from_fn(points.shape(), |_| f64::NAN)?, points })
    }

    /// How many each distribution has.
    pub(crate) fn count(&self) -> usize {
        self.ln_widths.width()
    }

    /// As those of a batch each of whose distributions is made of a `group` of these.
    pub(crate) fn gathered(self, batch: &[usize], group: usize) -> Self {
        let shape = join(batch, &[group * self.count()]);
        Self {
            points: self.points.reshaped(&shape),
            ln_widths: self.ln_widths.reshaped(&shape),
            ..self
        }
    }

    /// Broadcast to a batch shape.
    pub(crate) fn spread(&self, batch: &[usize]) -> Result<Self> {
        let shape = join(batch, &[self.count()]);
        Ok(Self {
            feature: self.feature,
            points: self.points.spread(&shape)?,
            ln_widths: self.ln_widths.spread(&shape)?,
        })
    }
}
