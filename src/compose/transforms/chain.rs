//! Transforms one after another.

use std::sync::Arc;

use super::{Recipe, Transform};
use crate::api::params::Params;
use crate::compose::toolkit::*;
use crate::compose::wrapper::beneath;

/// Transforms applied from the first to the last. [`then`](super::TransformExt::then) makes one.
///
/// The parameters of its steps have names such as `1.scale`.
#[derive(Clone, Debug)]
pub struct Chain {
    steps: Vec<Arc<dyn Transform>>,
    /// For each step, the axes of the chain's event that it does not take as one.
    spare: Vec<usize>,
    ranks: (usize, usize),
}

impl Chain {
    /// No step may follow one onto a set of lower dimension, such as the simplex, on which its
    /// Jacobian would not hold.
    pub fn new(steps: impl IntoIterator<Item = Arc<dyn Transform>>) -> Result<Self> {
        let flat = |step: Arc<dyn Transform>| {
            step.recipe().steps.map_or_else(|| vec![step.clone()], <[_]>::to_vec)
        };
        let steps: Vec<_> = steps.into_iter().flat_map(flat).collect();
        if let Some(pair) = steps
            .windows(2)
            .find(|pair| !matches!(pair[0].support(), Support::Interval(..) | Support::Ordered))
        {
            return Err(error!(
                Parameter,
                "chain: {} cannot follow {}, which is onto {}",
                pair[1].name(),
                pair[0].name(),
                pair[0].support()
            ));
        }
        let first = steps
            .iter()
            .rev()
            .fold(0, |needed: usize, step| needed.saturating_sub(step.ranks().1) + step.ranks().0);
        let (mut rank, mut spare) = (first, Vec::new());
        for (taken, given) in steps.iter().map(|step| step.ranks()) {
            spare.push(rank - taken);
            rank = rank - taken + given;
        }
        Ok(Self { steps, spare, ranks: (first, rank) })
    }

    /// `x` in the shape that the parameters of all steps give it.
    fn spread(&self, x: &TensorRef<'_>) -> Result<Dense> {
        Dense::broadcast(x, &<dyn Transform>::input_shape(self, x.shape())?)
    }

    /// The input of each step, and the last image.
    fn stages(&self, x: &TensorRef<'_>) -> Result<Vec<Dense>> {
        self.steps.iter().try_fold(vec![self.spread(x)?], |mut stages, step| {
            stages.push(step.images(&stages[stages.len() - 1])?);
            Ok(stages)
        })
    }
}

impl Transform for Chain {
    fn name(&self) -> &str {
        "chain"
    }

    fn ranks(&self) -> (usize, usize) {
        self.ranks
    }

    fn params(&self) -> Params<'_> {
        let steps = self.steps.iter().zip(&self.spare).enumerate();
        steps.fold(Params::default(), |all, (i, (step, &spare))| {
            all.with_part(&i.to_string(), step.params().absorbing(spare))
        })
    }

    fn with_params(&self, values: &[(&str, TensorRef<'_>)]) -> Result<Arc<dyn Transform>> {
        self.params().copies(values.iter().map(|value| value.0))?;
        let replaced =
            |(i, step): (usize, &Arc<dyn Transform>)| match &beneath(&i.to_string(), values)[..] {
                [] => Ok(step.clone()),
                own => step.with_params(own),
            };
        Ok(Arc::new(Self::new(
            self.steps.iter().enumerate().map(replaced).collect::<Result<Vec<_>>>()?,
        )?))
    }

    fn forward_shape(&self, shape: &[usize]) -> Result<Vec<usize>> {
        self.steps.iter().try_fold(shape.to_vec(), |shape, step| step.forward_shape(&shape))
    }

    fn inverse_shape(&self, shape: &[usize]) -> Result<Vec<usize>> {
        self.steps.iter().rev().try_fold(shape.to_vec(), |shape, step| step.inverse_shape(&shape))
    }

    fn support(&self) -> Support {
        match self.steps.last() {
            Some(last) if last.ranks().1 > 0 => last.support(),
            _ => Support::Interval(Bound::LEAST, Bound::GREATEST),
        }
    }

    fn write_forward(&self, x: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        let y = self.steps.iter().try_fold(self.spread(x)?, |x, step| step.images(&x))?;
        out.map([&y.tensor()], |[y]| y)
    }

    fn write_inverse(&self, y: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        let x = self.steps.iter().rev().try_fold(Dense::of(y)?, |y, step| step.preimages(&y))?;
        out.map([&x.tensor()], |[x]| x)
    }

    fn write_log_jacobian(&self, x: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        let (mut x, mut total) = (self.spread(x)?, Dense::zeros(out.shape())?);
        for (step, &spare) in self.steps.iter().zip(&self.spare) {
            let own = step.log_jacobians(&x)?.summed(spare)?.spread(out.shape())?;
            (total, x) = (total.mapped(|i, sum| sum + own[i]), step.images(&x)?);
        }
        out.assign(&total)
    }

    fn write_gradient(
        &self,
        by: Option<usize>,
        [x, upstream, weight]: [&TensorRef<'_>; 3],
        out: TensorMut<'_>,
    ) -> Result<()> {
        let (stages, mut later) = (self.stages(x)?, self.params().floats().count());
        let (lead, mut slopes) = (
            stages[0].shape().len() - self.ranks.0,
            Dense::broadcast(upstream, stages[self.steps.len()].shape())?,
        );
        let weight = Dense::broadcast(weight, &stages[0].shape()[..lead])?;
        for ((step, &spare), x) in self.steps.iter().zip(&self.spare).zip(&stages).rev() {
            let (weight, params) =
                (weight.repeated(&x.shape()[lead..lead + spare])?, step.params());
            later -= params.floats().count();
            if let Some((place, param)) = by
                .and_then(|place| place.checked_sub(later))
                .and_then(|place| Some((place, params.floats().nth(place)?)))
            {
                let mut sum = Dense::zeros(out.shape())?;
                super::add_reduced(
                    &step.gradients(Some(place), [x, &slopes, &weight])?,
                    param,
                    spare,
                    &mut sum,
                );
                return out.assign(&sum);
            }
            slopes = step.gradients(None, [x, &slopes, &weight])?;
        }
        out.map([&slopes.tensor()], |[slope]| slope)
    }

    fn write_inverse_gradient(
        &self,
        x: &TensorRef<'_>,
        slopes: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        let mut steps = self.steps.iter().zip(self.stages(x)?);
        let slopes = steps.try_fold(self.spread(slopes)?, |slopes, (step, x)| {
            step.inverse_gradients(&x, &slopes)
        })?;
        out.map([&slopes.tensor()], |[slope]| slope)
    }

    fn recipe(&self) -> Recipe<'_> {
        Recipe { steps: Some(&self.steps), ..Recipe::NAMED }
    }
}
