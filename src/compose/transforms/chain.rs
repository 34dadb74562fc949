//! Transforms one after another.

use std::sync::Arc;

use super::{Recipe, Transform};
use crate::api::gradient::sums::padded;
use crate::api::params::Params;
use crate::compose::paths::by_index;
use crate::compose::toolkit::*;
use crate::tensor::scatter;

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

impl Chain {
    /// One pass from the last step to the first, which adds to the wanted `sums` of their parameters and gives the
    /// derivatives in `x`. See [`pull_params`] for the rest.
    fn pull(
        &self,
        [x, upstream, weight]: [&TensorRef<'_>; 3],
        spare: usize,
        sign: f64,
        mut sums: &mut [Option<Dense>],
    ) -> Result<Dense> {
        let stages = self.stages(x)?;
        let (lead, mut slopes) = (
            stages[0].shape().len() - self.ranks.0,
            Dense::broadcast(upstream, stages[self.steps.len()].shape())?,
        );
        let weight = Dense::broadcast(weight, &stages[0].shape()[..lead])?;
        for ((step, &own), x) in self.steps.iter().zip(&self.spare).zip(&stages).rev() {
            let at = [x, &slopes, &weight.repeated(&x.shape()[lead..lead + own])?];
            if !sums.is_empty() {
                pull_params(&**step, at, spare + own, sign, sums)?;
                let earlier = sums.len() - step.params().floats().count();
                sums = &mut sums[..earlier];
            }
            slopes = step.gradients(None, at)?;
        }
        Ok(slopes)
    }
}

/// Adds a transform's derivatives, times `sign`, to the last of `sums`, which are those of its float parameters.
/// For them, the last `spare` of its batch axes are a parameter's own. `at` is that of [`Transform::write_gradient`].
pub(crate) fn pull_params(
    transform: &dyn Transform,
    at: [&Dense; 3],
    spare: usize,
    sign: f64,
    sums: &mut [Option<Dense>],
) -> Result<()> {
    let params = transform.params();
    let first = sums.len() - params.floats().count();
    let sums = &mut sums[first..];
    if let Some(steps) = transform.recipe().steps.filter(|_| sums.iter().any(Option::is_some)) {
        let chain = Chain::new(steps.iter().cloned())?;
        return chain.pull(at.map(Dense::tensor).each_ref(), spare, sign, sums).map(drop);
    }
    for (place, (param, sum)) in params.floats().zip(sums).enumerate() {
        if let Some(sum) = sum {
            let slopes = transform.gradients(Some(place), at)?.mapped(|_, slope| sign * slope);
            let (own, axes) = (param.rank + spare, param.value.shape().len());
            scatter(&slopes, slopes.shape(), 0, &padded(sum.shape(), own.min(axes), own), sum);
        }
    }
    Ok(())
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
        let mut steps = self.steps.clone();
        for (index, own) in by_index(values) {
            steps[index] = steps[index].with_params(&own)?;
        }
        Ok(Arc::new(Self::new(steps)?))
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
        at: [&TensorRef<'_>; 3],
        out: TensorMut<'_>,
    ) -> Result<()> {
        let Some(place) = by else {
            return out.map([&self.pull(at, 0, 1.0, &mut [])?.tensor()], |[slope]| slope);
        };
        let wanted = |own: usize| (own == place).then(|| Dense::zeros(out.shape())).transpose();
        let mut sums = (0..self.params().floats().count()).map(wanted).try_vec_ok()?;
        self.pull(at, 0, 1.0, &mut sums)?;
        match sums.into_iter().flatten().next() {
            Some(sum) => out.assign(&sum),
            None => Err(error!(Parameter, "the chain has no float parameter at place {place}")),
        }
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
