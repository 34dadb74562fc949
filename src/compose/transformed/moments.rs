//! The moments of an affine image, from those of the base.

use super::Push;
use crate::ErrorKind;
use crate::compose::toolkit::*;

impl Push {
    /// `None` for any other transform, or if the base lacks the moment.
    pub(super) fn closed_moment(
        &self,
        base: &dyn RawDistribution,
        moment: Moment,
    ) -> Result<Option<Dense>> {
        if !self.transform.is_affine() {
            return Ok(None);
        }
        // A variance may overflow where that of the image does not.
        let own =
            match base.summary(if moment == Moment::Variance { Moment::StdDev } else { moment }) {
                Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(None),
                own => own?,
            };
        let (shape, size) = (join(&self.batch, &self.event), self.event.iter().product::<usize>());
        let (zeros, ones) = (Dense::zeros(&shape)?, Dense::from_fn(&shape, |_| 1.0)?);
        let slopes = self.transform.gradients(None, [&zeros, &ones, &zeros])?;
        let each = |formula: fn(f64, f64) -> f64| {
            Ok::<_, crate::Error>(own.spread(&shape)?.mapped(|i, own| formula(own, slopes[i])))
        };
        Ok(Some(match moment {
            Moment::Mean | Moment::Median | Moment::Mode => {
                self.transform.images(&own.spread(&shape)?)?
            }
            Moment::Variance => each(|deviation, slope| (deviation * slope) * (deviation * slope))?,
            Moment::StdDev => each(|deviation, slope| deviation * slope.abs())?,
            Moment::Skewness => each(|skewness, slope| skewness * slope.signum() + 0.0)?,
            Moment::Kurtosis => each(|kurtosis, _| kurtosis)?,
            Moment::Entropy => {
                let volumes = self.transform.log_jacobians(&zeros)?.summed(self.event.len())?;
                own.spread(&self.batch)?.mapped(|i, entropy| entropy + volumes[i])
            }
            Moment::Covariance => {
                let own = own.spread(&join(&shape, &self.event))?;
                own.mapped(|k, own| {
                    own * slopes[k / size] * slopes[k / size / size * size + k % size]
                })
            }
        }))
    }
}
