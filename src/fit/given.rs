//! The climb from a given distribution.

use super::columns::gather;
use super::model::Model;
use super::{Fit, Fitted, rounding};
use crate::api::raw::RawDistribution;
use crate::api::role::Role;
use crate::api::support::Bound;
use crate::dtype::DType;
use crate::error::{Error, Result, error};
use crate::tensor::AnyTensor;

impl Fit<'_> {
    /// Moves an f64 distribution to the nearest maximum, and rounds its parameters to numbers of `dtype`. Those
    /// that are `held` stay as they are.
    pub(crate) fn climb(
        &self,
        d: &mut dyn RawDistribution,
        held: &[String],
        dtype: DType,
    ) -> Result<Fitted<()>> {
        let (columns, _) = self.shapes(d.event_shape().len())?;
        let widened = |value: &Result<AnyTensor>| match value.as_ref().map_err(Error::clone)? {
            value if value.dtype().is_floating() => value.cast(dtype)?.cast(DType::F64),
            value => value.try_clone(),
        };
        let wide = self.fixed.iter().map(|fixed| widened(&fixed.1)).collect::<Result<Vec<_>>>()?;
        let named =
            self.fixed.iter().zip(&wide).map(|(fixed, value)| Ok((fixed.0, value.as_tensor()?)));
        d.replace_params(&named.collect::<Result<Vec<_>>>()?)?;
        if d.scored_shape(self.values.shape())?[..] != self.values.shape()[..=columns.len()] {
            return Err(error!(
                Shape,
                "the batch shape {:?} does not broadcast to data of shape {:?}",
                d.batch_shape(),
                self.values.shape()
            ));
        } else if !self.shared.is_empty() || !self.named.is_empty() {
            return Err(error!(
                Parameter,
                "`share` and `by` do not apply to a given start or a wrapper"
            ));
        }
        let weights = self.checked_weights(&[])?;
        let data = self.observations(weights.as_ref()).for_events(d.event_shape().len(), dtype);
        let is_held = |name: &str| {
            self.fixed.iter().any(|fixed| fixed.0 == name) || held.iter().any(|own| own == name)
        };
        let is_free: Vec<_> = d
            .params()
            .floats()
            .map(|param| param.role != Role::Bound && !is_held(&param.name))
            .collect();
        // A wrapper's support may have ends that are numbers only for its present parameters.
        let is_wrapper = d.structure().composite().is_some();
        data.check(if is_wrapper {
            d.support().between(Bound::LEAST, Bound::GREATEST)
        } else {
            d.support()
        })?;

        let mut model = Model::new(d, &data)?;
        (0..is_free.len())
            .filter(|&place| is_free[place])
            .try_for_each(|place| model.free(place, false))?;
        model.drop_redundant()?;
        let mut estimate = self.accept(model.maximise()?)?;
        if dtype != DType::F64 {
            estimate.log_likelihood = rounding::round(d, &data, dtype, estimate.log_likelihood)?;
        }
        gather(d, &[], vec![estimate])
    }
}
