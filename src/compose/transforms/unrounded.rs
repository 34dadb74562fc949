//! Any transform on unrounded points.

use super::Transform;
use crate::compose::toolkit::*;
use crate::special::coefficients::{NODES_12, WEIGHTS_12};

impl dyn Transform + '_ {
    pub(crate) fn is_affine(&self) -> bool {
        let recipe = self.recipe();
        recipe.steps.map_or(recipe.formulas.is_some_and(|formulas| formulas.is_affine), |steps| {
            steps.iter().all(|step| step.is_affine())
        })
    }

    /// Whether both are built in, and the same.
    pub(crate) fn equals(&self, other: &dyn Transform) -> Result<bool> {
        let (own, theirs) = (self.recipe(), other.recipe());
        if let Some((own, theirs)) = own.steps.zip(theirs.steps) {
            let mut pairs = own.iter().zip(theirs);
            return pairs
                .try_fold(own.len() == theirs.len(), |all, (a, b)| Ok(all && a.equals(&**b)?));
        }
        let (first, second) = (self.params(), other.params());
        let is_alike = own.is_built_in && theirs.is_built_in && self.name() == other.name();
        first.iter().zip(second.iter()).try_fold(is_alike, |all, ((_, a), (_, b))| {
            Ok(all && a.shape() == b.shape() && *Dense::of(a)? == *Dense::of(b)?)
        })
    }

    /// A curve's parameters at each position of a shape.
    fn columns(&self, shape: &[usize]) -> Result<impl Fn(usize) -> [f64; 2] + use<>> {
        let params =
            self.params().iter().map(|param| Dense::broadcast(param.1, shape)).try_vec_ok()?;
        Ok(move |i: usize| [0, 1].map(|j| params.get(j).map_or(0.0, |param| param[i])))
    }

    /// The parameters broadcast to the shape of the points, here and below.
    pub(crate) fn precise_images(&self, x: &Points) -> Result<Points> {
        let recipe = self.recipe();
        if let Some(steps) = recipe.steps {
            steps.iter().try_fold(x.map(|_, x| x)?, |x, step| step.precise_images(&x))
        } else if let Some(formulas) = recipe.formulas {
            let params = self.columns(x.shape())?;
            x.map(|i, x| if x.anchor.is_nan() { x } else { (formulas.image)(params(i), x) })
        } else if let Some(logs) = recipe.logs {
            Ok(logs.precise_images(x)?.mapped(|_, log| log.exp()))
        } else if self.ranks() == (0, 0) {
            self.by_secants(x, false)
        } else if recipe.is_built_in && self.support() == Support::PositiveDefinite {
            // A matrix is held as its factor, which is what the transform fills.
            let shape = self.forward_shape(x.shape())?;
            let d = shape[shape.len() - 1];
            Points::from_fn(&shape, |k| match (k / d % d, k % d) {
                (i, j) if j > i => Precise::exact(0.0),
                (i, j) => {
                    let own = x[(k / d / d * d * (d + 1) + i * (i + 1)) / 2 + j];
                    if i == j { own.exp() } else { own }
                }
            })
        } else {
            Points::of_events(self.support(), &self.images(&x.values()?)?)
        }
    }

    pub(crate) fn precise_preimages(&self, y: &Points) -> Result<Points> {
        let recipe = self.recipe();
        if let Some(steps) = recipe.steps {
            steps.iter().rev().try_fold(y.map(|_, y| y)?, |y, step| step.precise_preimages(&y))
        } else if let Some(formulas) = recipe.formulas {
            let params = self.columns(y.shape())?;
            y.map(|i, y| if y.anchor.is_nan() { y } else { (formulas.preimage)(params(i), y) })
        } else if let Some(logs) = recipe.logs {
            logs.precise_preimages(&y.map(|_, y| y.ln())?)
        } else if self.ranks() == (0, 0) {
            self.by_secants(y, true)
        } else if recipe.is_built_in && self.support() == Support::PositiveDefinite {
            let (d, shape) = (y.shape()[y.shape().len() - 1], self.inverse_shape(y.shape())?);
            let mut lower = (0..y.len()).filter(|k| k % d <= k / d % d);
            Points::from_fn(&shape, |_| {
                lower
                    .next()
                    .map_or(Precise::NAN, |k| if k % d == k / d % d { y[k].ln() } else { y[k] })
            })
        } else {
            Points::drawn(&self.preimages(&y.events(self.support())?)?)
        }
    }

    pub(crate) fn precise_log_jacobians(&self, x: &Points) -> Result<Dense> {
        let recipe = self.recipe();
        if let Some(steps) = recipe.steps {
            let lead = x.shape().len() - self.ranks().0;
            let (mut total, mut image) = (Dense::zeros(&x.shape()[..lead])?, None);
            for step in steps {
                let x = image.as_ref().unwrap_or(x);
                let own = step.precise_log_jacobians(x)?;
                let spare = own.shape().len() - lead;
                total.absorb(&own.summed(spare)?);
                image = Some(step.precise_images(x)?);
            }
            Ok(total)
        } else if let Some(ln_slope) = recipe.formulas.and_then(|formulas| formulas.ln_slope) {
            let params = self.columns(x.shape())?;
            Dense::from_fn(x.shape(), |i| ln_slope(params(i), x[i]))
        } else {
            self.log_jacobians(&x.values()?)
        }
    }

    /// A user's transform of numbers, or its inverse. The change over a short step is the integral of the slope,
    /// wherever that agrees with the difference of the two rounded images.
    fn by_secants(&self, x: &Points, is_inverse: bool) -> Result<Points> {
        let map = |x: &Dense| if is_inverse { self.preimages(x) } else { self.images(x) };
        let ln_slopes = |x: &Dense| match is_inverse {
            true => Ok(self.log_jacobians(&self.preimages(x)?)?.mapped(|_, log| -log)),
            false => self.log_jacobians(x),
        };
        let (values, origins) = (x.values()?, Dense::from_fn(x.shape(), |i| x[i].origin())?);
        let (images, mut ln_means) =
            ([map(&origins)?, map(&values)?], values.map(|_, _| f64::NEG_INFINITY)?);
        for (node, weight) in NODES_12.into_iter().zip(WEIGHTS_12) {
            let logs = ln_slopes(&origins.map(|i, origin| origin + node * x[i].offset.value)?)?;
            ln_means = ln_means.mapped(|i, sum| {
                if logs[i].is_nan() { logs[i] } else { ln_add_exp(sum, logs[i] + ln(weight)) }
            });
        }
        let beside = |side: f64| {
            map(&origins.map(|_, origin| origin + side * 1e-3 * origin.abs().max(1.0))?)
        };
        let (before, after) = (beside(-1.0)?, beside(1.0)?);
        x.map(|i, x| {
            let (from, to) = (images[0][i], images[1][i]);
            let rises =
                [after[i] - from, from - before[i]].into_iter().find(|rise| rise.abs() > 0.0);
            let rise = x.offset.times(Wide::from_log(rises.unwrap_or(f64::NAN), ln_means[i]));
            let noise =
                4.0 * f64::EPSILON * (from.abs() + to.abs() + exp(ln_means[i]) * values[i].abs());
            match rises {
                _ if x.is_exact() => Precise::exact(to),
                Some(_)
                    if (rise.value - (to - from)).abs() <= noise
                        && rise.value.abs() <= from.abs() + f64::from(from == 0.0)
                        && rise.ln().is_finite() =>
                {
                    Precise::beside(from, rise)
                }

                _ => Precise::drawn(to),
            }
        })
    }
}
