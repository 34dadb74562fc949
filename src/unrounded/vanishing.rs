//! The derivatives of a probability that is 0. Its log has none, but a mixture's sum needs them.

use crate::api::gradient::request::Vanishing;
use crate::api::gradient::request::{Pulled, Sums};
use crate::api::gradient::request::{Quantity, weighted};
use crate::api::gradient::sums::Rowwise;
use crate::api::raw::RawDistribution;
use crate::api::role::Role;
use crate::api::support::Support;
use crate::drivers::elementwise::table::numbers;
use crate::drivers::instance::Instance;
use crate::error::Result;
use crate::simd::scalar::{exp, ln};
use crate::tensor::Dense;
use crate::tensor::shape::unravel;

impl Vanishing<'_> {
    /// The weight at a position, times `exp(ln_term)`.
    pub(crate) fn term(&self, i: usize, ln_term: f64) -> f64 {
        if ln_term == f64::NEG_INFINITY {
            0.0
        } else {
            weighted(self.weights[i], exp(self.ln_factors[i] + ln_term))
        }
    }

    /// Adds the derivatives of a tail that is 0, which are minus those of the log of the other tail.
    pub(crate) fn pull_tail(
        self,
        d: &dyn RawDistribution,
        upper: bool,
        sums: &mut Sums<'_>,
    ) -> Result<()> {
        // An infinite weight would turn the many derivatives that are 0 into NaN.
        let weights = &self.weights.map(|i, _| -self.term(i, 0.0).clamp(-1e300, 1e300))?;
        sums.pull(d, 0, Pulled { of: Quantity::of_tail(!upper), values: self.values, weights })
            .map(drop)
    }
}

impl dyn RawDistribution + '_ {
    /// Whether a tail that is 0 may grow with its parameters, other than by a moving end of the support.
    pub(crate) fn may_gain_tails(&self) -> bool {
        self.support().is_atomic() || self.nesting().may_gain_tails
    }

    /// Adds the weighted derivatives of the probabilities themselves. Those of a user's distribution count
    /// as 0.
    pub(crate) fn vanishing_gradient(&self, at: Vanishing<'_>, sums: Sums<'_>) -> Result<()> {
        let structure = self.structure();
        match (structure.composite(), structure.instance()) {
            _ if at.weights.iter().all(|&weight| weight == 0.0) => Ok(()),
            _ if self.support().is_atomic() == at.is_density
                && !matches!(self.support(), Support::Mixed(..)) =>
            {
                Ok(())
            }
            (Some(wrapper), _) => wrapper.vanishing_gradient(at, sums),
            (_, Some(instance)) if instance.elementwise().is_none() => {
                of_weights(instance, at, sums)
            }
            (_, Some(instance)) if self.support().is_discrete() => {
                of_certain_count(instance, at, sums)
            }
            _ => Ok(()),
        }
    }
}

/// A count that is certain, such as a Poisson's of rate 0, first loses its mass to its one neighbour.
fn of_certain_count(instance: &Instance, at: Vanishing<'_>, mut sums: Sums<'_>) -> Result<()> {
    let (d, shape): (&dyn RawDistribution, _) = (instance, at.values.shape());
    let Some(family) = instance.elementwise() else { return Ok(()) };
    let params = instance
        .tensors()
        .iter()
        .map(|param| Dense::broadcast(param, shape))
        .collect::<Result<Vec<_>>>()?;
    let row = |i: usize| numbers(params.len(), |j| params[j][i]);
    let low = at.values.map(|i, _| (family.ends)(&row(i)).0)?;
    let weights = &at.values.map(|i, x| {
        let ((first, last), is_certain) =
            ((family.bounds)(&row(i)), (family.ends)(&row(i)).1 == low[i]);
        if is_certain && (x - low[i]).abs() == 1.0 && (first..=last).contains(&x) {
            -at.term(i, 0.0)
        } else {
            0.0
        }
    })?;
    sums.pull(d, 0, Pulled { of: Quantity::LogProb, values: &low, weights }).map(drop)
}

/// A class of weight 0 gains its probability from that weight.
fn of_weights(instance: &Instance, at: Vanishing<'_>, sums: Sums<'_>) -> Result<()> {
    let params = instance.params();
    let Some((place, param)) =
        params.floats().enumerate().find(|param| param.1.role == Role::Weights)
    else {
        return Ok(());
    };
    let (given, shape) = (Dense::of(&param.value)?, at.weights.shape());
    let width = given.width();
    let (totals, mut rows) = (given.summed(1)?.spread(shape)?, Rowwise::of(instance, sums.params)?);
    for i in (0..at.weights.len()).filter(|&i| at.weights[i] != 0.0) {
        let index = unravel(i, shape);
        let slope = match instance.joint() {
            Some(prepared) => {
                let event = &at.values[i * width..][..width];
                prepared.joint.vanishing_slope(&prepared.at(&index, instance.dtype), event)
            }
            None => Some(at.values[i])
                .filter(|class| class.fract() == 0.0 && (0.0..width as f64).contains(class))
                .map(|class| (class as usize, -ln(totals[i]))),
        };
        if let Some((class, ln_slope)) = slope {
            rows.with_rows(&index, |out| out[place][class] += at.term(i, ln_slope));
        }
    }
    Ok(())
}
