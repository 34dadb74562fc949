//! Draws and scores on either kind of device, and the CPU's repairs.

use std::sync::atomic::Ordering::Relaxed;

use super::context::Context;
use super::job::{Inputs, Job, Mode, VALUE};
use super::kernel::Kernel;
use super::model::Model;
use super::tensor::Target;
use super::{DeviceElement, DeviceTensor};
use crate::api::raw::RawDistribution;
use crate::api::shell::{sample_broadcast, scored_shape};
use crate::drivers::elementwise::sampling;
use crate::drivers::lookup::Reading;
use crate::error::Result;
use crate::random::Source;
use crate::simd::scalar::exp;
use crate::tensor::reduce::Extent;
use crate::tensor::shape::Shape;
use crate::tensor::{collect, hold_count};

impl Model {
    /// Fills `out`, of a shape that the batch broadcasts to.
    pub(super) fn draw<S: DeviceElement>(
        &self,
        source: Source,
        shape: &[usize],
        out: &mut DeviceTensor<S>,
    ) -> Result<()> {
        if source.is_fast() {
            return Err(crate::error::unsupported("drawing from `Stream::fast` on a device"));
        }
        self.device.expect_same(out.device())?;
        let (context, pieces) = match (out.target(shape)?, &self.device.0) {
            (Target::Gpu(pieces), Some(context)) => (context, pieces),
            (Target::Host(out), _) => return sample_broadcast(self.instance()?, source, out),
            (Target::Gpu(_), None) => unreachable!("the devices are the same"),
        };
        let mut job = Job {
            source: Some(source),
            is_integer: S::DTYPE.is_integer(),
            ..self.job(context, false, shape)?
        };
        let Kernel::Draw(family) = job.kernel else {
            if let Kernel::Table(Reading::Chunks) = job.kernel {
                job.source = Some(source.split(0));
            }
            return job.write(pieces, &|_, _| unreachable!("a table leaves no draw in doubt"));
        };
        // A parameter that is infinite throughout would leave every element in doubt.
        let is_infinite = |extent: &Extent| extent.low == extent.high && extent.low.is_infinite();
        if (family.samples_in_f64)(&self.extents) || self.extents.iter().any(is_infinite) {
            let draws = collect::<S>(shape, |out| sample_broadcast(self.instance()?, source, out))?;
            context.repaired.fetch_add(draws.len() as u64, Relaxed);
            return pieces
                .write(context, bytemuck::cast_slice(draws.as_slice().unwrap_or_default()));
        }
        job.write(pieces, &|position, inputs| {
            let params = &inputs.map(f32::from_bits)[..self.form.params.len()];
            let draw = sampling::draw_at(family, params, source.of_events(1, position))?.into();
            Ok(bytemuck::cast::<S, u32>(if self.is_discrete() {
                hold_count(draw)?
            } else {
                S::from_f64(draw)
            }))
        })
    }

    pub(super) fn scored_shape(&self, value: &[usize]) -> Result<Shape> {
        scored_shape(&self.batch, &[], value)
    }

    fn score_job<'a, V: DeviceElement>(
        &'a self,
        context: &'a Context,
        mode: Mode,
        value: &'a DeviceTensor<V>,
        shape: &'a [usize],
    ) -> Result<Job<'a>> {
        let mut job =
            Job { mode, is_integer: V::DTYPE.is_integer(), ..self.job(context, true, shape)? };
        job.operands[VALUE] = value.pieces().map(|pieces| (pieces, value.shape()));
        Ok(job)
    }

    /// The log density, in f64. A table's kernel has put it in place of the first parameter.
    fn repaired<V: DeviceElement>(&self, inputs: Inputs) -> f64 {
        let (params, x) =
            (inputs.map(|bits| f32::from_bits(bits).into()), bytemuck::cast::<_, V>(inputs[VALUE]));
        self.family()
            .map_or(params[0], |family| (family.log_prob_repaired)(&params[..VALUE], x.to_f64()))
    }

    pub(super) fn score<V: DeviceElement>(
        &self,
        mode: Mode,
        value: &DeviceTensor<V>,
        out: &mut DeviceTensor,
    ) -> Result<()> {
        self.device.expect_same(out.device())?;
        let shape = self.scored_shape(value.shape())?;
        match (out.target(&shape)?, &self.device.0) {
            (Target::Gpu(pieces), Some(context)) => {
                self.score_job(context, mode, value, &shape)?.write(pieces, &|_, inputs| {
                    let log = self.repaired::<V>(inputs);
                    Ok((if mode == Mode::Prob { exp(log) } else { log } as f32).to_bits())
                })
            }
            (Target::Host(out), _) if mode == Mode::Prob => {
                self.instance()?.write_prob(&value.host(), out)
            }
            (Target::Host(out), _) => self.instance()?.write_log_prob(&value.host(), out),
            (Target::Gpu(_), None) => unreachable!("the devices are the same"),
        }
    }

    pub(super) fn sum<V: DeviceElement>(&self, value: &DeviceTensor<V>) -> Result<f64> {
        let Some(context) = &self.device.0 else {
            return self.instance()?.sum_log_prob(&value.host());
        };
        let shape = self.scored_shape(value.shape())?;
        self.score_job(context, Mode::Sum, value, &shape)?.sum(&|inputs| self.repaired::<V>(inputs))
    }
}
