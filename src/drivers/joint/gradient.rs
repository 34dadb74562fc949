//! The driver of a vector or matrix family's derivatives.

use crate::api::gradient::request::{GradientRequest, Quantity, weighted};
use crate::api::gradient::sums::Rowwise;
use crate::api::raw::RawDistribution;
use crate::drivers::instance::Instance;
use crate::drivers::joint::prepared::{At, Prepared};
use crate::error::Result;
use crate::tensor::shape::unravel;
use crate::tensor::{Dense, Slabs, TryVec};

impl Prepared {
    pub(crate) fn write_gradient(
        &self,
        instance: &Instance,
        request: GradientRequest<'_, '_>,
    ) -> Result<f64> {
        let (of, size, params) = (request.of, self.size(), instance.params());
        if of.tail().is_some() || of == Quantity::Draw && !self.joint.is_reparameterized() {
            return Err(of.unsupported());
        }
        let place = self.joint.location().filter(|&place| request.outputs[place + 1].is_some());
        // The location moves with the value, so it may vary within a group.
        let mut sums = request.zeros()?;
        let varying = request.varying(
            &self.varying,
            params
                .floats()
                .enumerate()
                .map(|(i, own)| (Some(i) != self.joint.location()).then_some(own.rank)),
        )?;
        let (mut by_location, mut total) = (place.and_then(|place| sums[place + 1].take()), 0.0);
        let wants_params = sums[1..].iter().any(Option::is_some);
        // The gradient in a matrix costs as much as a few times its order in events, once in each slab.
        let least = if !self.has_matrix() {
            1
        } else if wants_params {
            4 * size
        } else {
            256
        };
        for slab in Slabs::new(request.shape, &varying, size).at_least(least, least).all() {
            let (events, width) =
                (self.centred(&slab, request.value)?, if of == Quantity::Draw { size } else { 1 });
            let weighed = if of == Quantity::Draw { &self.event[..] } else { &[] };
            let mut weights = request.weights.map_or_else(
                || Dense::from_fn(&[slab.len(), width], |_| 1.0),
                |weights| slab.read(weights, weighed),
            )?;
            if of == Quantity::LogProb {
                for (weight, &score) in weights.iter_mut().zip(&*self.scores(&slab, request.value)?)
                {
                    total += weighted(*weight, score);
                    *weight = if score == f64::NEG_INFINITY {
                        0.0
                    } else {
                        weighted(*weight, if score.is_nan() { score } else { 1.0 })
                    };
                }
            }

            let (mut rows, mut by_value) =
                (Rowwise::of(instance, &mut sums[1..])?, Dense::zeros(events.shape())?);
            for first in 0..slab.period {
                let index = unravel(first, &slab.shape);
                let chosen = (first..slab.len())
                    .step_by(slab.period)
                    .filter(|&i| width > 1 || weights[i] != 0.0)
                    .try_vec()?;
                let pick = |from: &[f64], width: usize| {
                    let mut picked = Dense::zeros(&[chosen.len(), width])?;
                    for (row, i) in picked.chunks_mut(width).zip(&chosen) {
                        row.copy_from_slice(&from[i * width..][..width]);
                    }
                    Ok::<_, crate::Error>(picked)
                };
                let (at, mut own, weights) = (
                    At { wants_params, ..self.at(&index, events.origin) },
                    pick(&events, size)?,
                    pick(&weights, width)?,
                );
                match of {
                    _ if chosen.is_empty() => {}
                    Quantity::Draw => rows.with_rows(&index, |out| {
                        self.joint.pull_back(&at, &mut own, &weights, out)
                    })?,
                    _ => {
                        rows.with_rows(&index, |out| {
                            self.joint.gradient(&at, &mut own, &weights, out)
                        })?;
                        for ((slopes, weight), i) in own.chunks(size).zip(&*weights).zip(&chosen) {
                            let slots = by_value[i * size..].iter_mut();
                            slots.zip(slopes).for_each(|(slot, slope)| *slot = weight * slope);
                        }
                    }
                }
            }
            sums[0].iter_mut().for_each(|sums| slab.add(&by_value, &self.event, sums));
            let by_shift =
                if of == Quantity::Draw { weights } else { by_value.mapped(|_, slope| -slope) };
            by_location.iter_mut().for_each(|sums| slab.add(&by_shift, &self.event, sums));
        }
        place.into_iter().for_each(|place| sums[place + 1] = by_location.take());
        request.finish(sums).map(|()| total)
    }
}
