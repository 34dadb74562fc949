//! A row-major tensor of unrounded numbers.

use std::ops::{Deref, DerefMut};

use crate::error::Result;
use crate::special::Precise;
use crate::tensor::shape::{Shape, element_count, join};
use crate::tensor::{Dense, TryVec};

/// A positive definite matrix is held as its Cholesky factor, in which a tiny pivot survives.
pub(crate) struct Points {
    data: Vec<Precise>,
    shape: Shape,
}

impl Points {
    pub(crate) fn from_fn(shape: &[usize], point: impl FnMut(usize) -> Precise) -> Result<Self> {
        Ok(Self { data: (0..element_count(shape)?).map(point).try_vec()?, shape: shape.into() })
    }

    pub(crate) fn exact(values: &Dense) -> Result<Self> {
        Self::from_fn(values.shape(), |i| Precise::exact(values[i]))
    }

    pub(crate) fn drawn(values: &Dense) -> Result<Self> {
        Self::from_fn(values.shape(), |i| Precise::drawn(values[i]))
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Each, rounded.
    pub(crate) fn values(&self) -> Result<Dense> {
        Dense::from_fn(&self.shape, |i| self[i].value())
    }

    /// New points, from each position and point.
    pub(crate) fn map(&self, mut formula: impl FnMut(usize, Precise) -> Precise) -> Result<Self> {
        Self::from_fn(&self.shape, |i| formula(i, self[i]))
    }

    /// Replaces each point by a function of its position and itself.
    pub(crate) fn mapped(mut self, mut formula: impl FnMut(usize, Precise) -> Precise) -> Self {
        self.iter_mut().enumerate().for_each(|(i, slot)| *slot = formula(i, *slot));
        self
    }

    /// Under another shape of the same size.
    pub(crate) fn reshaped(self, shape: &[usize]) -> Self {
        Self { shape: shape.into(), ..self }
    }

    /// A copy, broadcast to `shape`.
    pub(crate) fn spread(&self, shape: &[usize]) -> Result<Self> {
        self.spread_as(&self.shape, shape)
    }

    /// A copy that is taken to have shape `own`, and then broadcast to `shape`.
    pub(crate) fn spread_as(&self, own: &[usize], shape: &[usize]) -> Result<Self> {
        let positions = Dense::from_fn(own, |i| i as f64)?.spread(shape)?;
        Self::from_fn(shape, |i| self[positions[i] as usize])
    }

    /// The result of `operation`, which sees the last axis in front of the others.
    pub(crate) fn with_last_axis_first(
        &self,
        operation: impl FnOnce(Self) -> Result<Self>,
    ) -> Result<Self> {
        let (lead, last) = self.shape.split_at(self.shape.len() - 1);
        let (rows, width) = (lead.iter().product::<usize>(), last[0]);
        let moved = Self::from_fn(&join(last, lead), |i| self[i % rows * width + i / rows])?;
        let results = operation(moved)?;
        Self::from_fn(&self.shape, |i| results[i % width * rows + i / width])
    }
}

impl Deref for Points {
    type Target = [Precise];

    fn deref(&self) -> &[Precise] {
        &self.data
    }
}

impl DerefMut for Points {
    fn deref_mut(&mut self) -> &mut [Precise] {
        &mut self.data
    }
}
