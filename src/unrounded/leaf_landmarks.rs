//! The landmarks of a distribution that is not made of others.

use crate::api::inversion::{if_supported, invert};
use crate::api::operations::TailOp;
use crate::api::raw::RawDistribution;
use crate::error::Result;
use crate::simd::scalar::ln;
use crate::special::{Precise, Wide};
use crate::tensor::Dense;
use crate::tensor::shape::join;
use crate::unrounded::landmarks::{Feature, Landmarks};
use crate::unrounded::leaf::{Leaf, ends_in};
use crate::unrounded::points::Points;

/// The quartiles along a first axis.
fn quartiles(d: &dyn RawDistribution) -> Result<Dense> {
    let shape = join(&[3], d.batch_shape());
    let width = d.batch_shape().iter().product::<usize>();
    let levels = Dense::from_fn(&shape, |i| 0.25 * (1 + i / width) as f64)?;
    let own = if_supported(d.tails(TailOp::Quantile, &levels.tensor()), &shape)?;
    if own.iter().any(|x| x.is_nan()) {
        invert(d, TailOp::Quantile, &levels, &own)
    } else {
        Ok(own)
    }
}

impl Leaf<'_> {
    pub(crate) fn landmarks(&self, with_centres: bool) -> Result<Vec<Landmarks>> {
        let (d, batch) = (self.centred, self.original.batch_shape());
        let instance = d.structure().instance();
        if !d.event_shape().is_empty() {
            return Ok(Vec::new());
        } else if let Some((instance, finite)) =
            instance.and_then(|instance| Some((instance, instance.tabulated()?)))
        {
            let atoms = with_centres.then(|| finite.outcomes(instance)).transpose()?;
            return atoms
                .iter()
                .map(|atoms| Landmarks::new(Feature::Atom, Points::exact(atoms)?))
                .collect();
        }
        let ([low, high], support) = (ends_in(d, batch)?, d.support());
        if support.is_atomic() && !support.is_discrete() {
            return Ok(vec![Landmarks::of(Feature::Atom, &[&low, &high])?]);
        }
        let mut all = vec![Landmarks::of(Feature::End, &[&low, &high])?];
        for param in d.params().0.iter().filter(|param| param.role.is_kink()) {
            all.push(Landmarks::of(Feature::Kink, &[&Dense::broadcast(&param.value, batch)?])?);
        }
        if with_centres {
            let own = quartiles(d)?;
            let quartile = |k: usize| {
                Dense::from_fn(d.batch_shape(), |i| own[k * own.len() / 3 + i])?.spread(batch)
            };
            let [first, median, last] = [quartile(0)?, quartile(1)?, quartile(2)?];
            // A median that has rounded onto an end says nothing, and a location may be a cliff.
            let inner =
                median.only(|i| support.is_discrete() || median[i].is_normal() || low[i] < 0.0)?;
            let zeros = Dense::zeros(batch)?;
            let has_location = d.params().0.iter().any(|param| param.role.is_location());
            all.push(Landmarks::of(
                Feature::Centre,
                &[&inner, &zeros][..1 + usize::from(has_location)],
            )?);
            for group in all.iter_mut().filter(|_| !support.is_discrete()) {
                let count = group.count();
                for (k, point) in group.points.iter_mut().enumerate() {
                    let (i, x) = (k / count, point.anchor);
                    let width = (median[i] - first[i]).min(last[i] - median[i]);
                    // A narrow law's points share their median as the anchor, and any other's share 0.
                    let is_narrow = 16.0 * (last[i] - first[i]) < median[i].abs()
                        && (x - median[i]).abs() <= 0.5 * median[i].abs();
                    let anchor = if is_narrow { median[i] } else { 0.0 };
                    if x.is_finite() {
                        *point = Precise { anchor, shift: x - anchor, offset: Wide::ZERO };
                    }
                    group.ln_widths[k] = ln(width);
                }
            }
        }
        if let Some(location) = self.location.map(|own| own.spread(batch)).transpose()? {
            for group in &mut all {
                let count = group.count();
                for (k, point) in group.points.iter_mut().enumerate() {
                    *point = point.shifted(location[k / count]);
                }
            }
        }
        Ok(all)
    }
}
