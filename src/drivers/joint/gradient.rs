//! The driver of a vector or matrix family's derivatives.

use crate::api::gradient::request::{GradientRequest, Quantity, weighted};
use crate::api::gradient::sums::Rowwise;
use crate::api::raw::RawDistribution;
use crate::drivers::instance::Instance;
use crate::drivers::joint::prepared::{At, Prepared};
use crate::error::Result;
use crate::tensor::shape::{join, unravel};
use crate::tensor::{Dense, Slab, Slabs, TensorRef, TryVec};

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
        // The location moves with the value, so it may vary within a group.
        let (sums, location) = (request.zeros()?, self.joint.location());
        let ranks =
            params.floats().enumerate().map(|(i, own)| (Some(i) != location).then_some(own.rank));
        let varying = request.varying(&self.varying, ranks)?;
        let wants_params =
            (0..sums.len() - 1).any(|i| Some(i) != location && sums[i + 1].is_some());
        // The gradient in a matrix costs as much as a few times its order in events, once in each slab.
        let least = if !self.has_matrix() {
            1
        } else if wants_params {
            4 * size
        } else {
            256
        };
        let slabs = Slabs::new(request.shape, &varying, size).at_least(least, least);
        let (value, weights) = (request.value, request.weights);
        request.by_tasks(&slabs, &self.event, sums, &|slab, sums| {
            let weighed = if of == Quantity::Draw { &self.event[..] } else { &[] };
            let weights = weights.map_or_else(
                || Dense::from_fn(&join(&slab.shape, weighed), |_| 1.0),
                |weights| slab.read(weights, weighed),
            )?;
            self.pull(instance, slab, (of, value, weights), wants_params, sums)
        })
    }

    /// Adds one slab's derivatives in the parameters to `sums`. Gives the weighted sum of the quantity, and the
    /// derivatives in the values.
    fn pull(
        &self,
        instance: &Instance,
        slab: &Slab<'_>,
        (of, value, mut weights): (Quantity, &TensorRef<'_>, Dense),
        wants_params: bool,
        sums: &mut [Option<Dense>],
    ) -> Result<(f64, Dense)> {
        let (size, mut total) = (self.size(), 0.0);
        let by_location =
            self.joint.location().and_then(|place| Some((place, sums[place].take()?)));
        let (events, width) =
            (self.centred(slab, value)?, if of == Quantity::Draw { size } else { 1 });
        if of == Quantity::LogProb {
            for (weight, &score) in weights.iter_mut().zip(&*self.scores(slab, value)?) {
                total += weighted(*weight, score);
                *weight = if score == f64::NEG_INFINITY {
                    0.0
                } else {
                    weighted(*weight, if score.is_nan() { score } else { 1.0 })
                };
            }
        }

        let (mut rows, mut by_value) =
            (Rowwise::of(instance, sums)?, Dense::zeros(events.shape())?);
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
                Quantity::Draw => rows
                    .with_rows(&index, |out| self.joint.pull_back(&at, &mut own, &weights, out))?,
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
        if let Some((place, mut sum)) = by_location {
            let by_shift =
                if of == Quantity::Draw { weights } else { by_value.map(|_, slope| -slope)? };
            slab.add(&by_shift, &self.event, &mut sum);
            sums[place] = Some(sum);
        }
        Ok((total, by_value))
    }
}
