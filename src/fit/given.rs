//! The climb from a given distribution.

use super::Fit;
use super::columns::Estimate;
use super::model::Model;
use crate::distribution::RawDistribution;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::tensor::AnyTensor;

/// Each step factorises a matrix of this order.
const MAX_FREE: usize = 1000;

impl Fit<'_> {
    /// Moves a distribution to the nearest maximum.
    pub(super) fn climb(&self, d: &mut dyn RawDistribution) -> Result<Estimate> {
        let (columns, _) = self.shapes(d.event_shape().len())?;
        let widened = |value: &Result<AnyTensor>| match value.clone()? {
            value if value.dtype().is_floating() => value.cast(DType::F64),
            value => Ok(value),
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
            return Err(error!(Parameter, "`share` and `by` do not apply to a given start"));
        }
        let weights = self.checked_weights(&[])?;
        let data = self.observations(weights.as_ref());
        data.check(d.support())?;
        let mut model = Model::new(d, &data)?;
        let is_fixed = |name: &str| {
            self.fixed.iter().any(|fixed| fixed.0 == name)
                || name.split('.').any(|part| ["low", "high", "transform"].contains(&part))
        };
        for place in 0..model.values.len() {
            if !is_fixed(model.name(place)) {
                model.free(place, false);
            }
        }
        if model.axes.len() > MAX_FREE {
            return Err(error!(
                Unsupported,
                "{} free numbers are too many for Newton's method",
                model.axes.len()
            ));
        }
        model.maximise()
    }
}
