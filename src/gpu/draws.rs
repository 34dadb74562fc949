//! Draws on either kind of device.

use super::kernel::{Same, Task, VALUE};
use super::model::Model;
use super::queue::Repair;
use super::{DeviceElement, DeviceTensor};
use crate::api::shell::sample_broadcast;
use crate::drivers::elementwise::sampling::draw_at;
use crate::drivers::elementwise::table::FamilyTable;
use crate::drivers::lookup::Reading;
use crate::error::{Result, unsupported};
use crate::random::Source;
use crate::tensor::parallel::Memo;
use crate::tensor::reduce::Extent;
use crate::tensor::walk::Few;
use crate::tensor::{Dense, allocate, hold_count};

impl Model {
    /// Fills `out`, of a shape that the batch and the event broadcast to.
    pub(super) fn draw<S: DeviceElement>(
        &self,
        source: Source,
        shape: &[usize],
        out: &mut DeviceTensor<S>,
    ) -> Result<()> {
        if source.is_fast() {
            return Err(unsupported("drawing from `Stream::fast` on a device"));
        }
        self.device.expect_same(out.device())?;
        out.claim(shape)?;
        match self.draw_on_gpu(source, out)? {
            true => Ok(()),
            false => out.compute(|out| sample_broadcast(self.instance()?, source, out)),
        }
    }

    /// Says whether a kernel can.
    fn draw_on_gpu<S: DeviceElement>(&self, source: Source, out: &DeviceTensor<S>) -> Result<bool> {
        let Some((gpu, pieces)) = out.on_gpu() else { return Ok(false) };
        let is_integer = S::DTYPE.is_integer();
        if !self.event.is_empty() {
            return self.vectors.draw(self.instance()?, source, out);
        } else if let Some(mut job) = self.table_job(gpu, None, out.shape())? {
            let is_split = job.task == Task::Table(Reading::Chunks);
            (job.source, job.is_integer) =
                (Some(if is_split { source.split(0) } else { source }), is_integer);
            return gpu.enqueue(job, pieces, None).map(|()| true);
        }
        let Some(family) = self.family() else { return Ok(false) };
        let job = family
            .shader_sampler()
            .and_then(|sampler| self.job(Task::Draw(Same(sampler)), out.shape()));
        let (Some(mut job), is_wide) = (job, (family.samples_in_f64)(&self.extents)) else {
            return Ok(false);
        };
        if is_wide {
            let Some(marks) = self.wide.get_or_try(|| self.mark_wide(family))? else {
                return Ok(false);
            };
            job.operands[VALUE] = marks.operand();
        }
        (job.source, job.is_integer) = (Some(source), is_integer);
        let params = job.params;
        let repair = Repair::each(self.form.name, move |position, inputs| {
            let draw = draw_at(
                family,
                &params.at(inputs)[..family.count],
                is_wide,
                source.advanced(position),
            )?;
            Ok(bytemuck::cast(if family.support.is_discrete() {
                hold_count::<S>(draw)?
            } else {
                S::from_f64(draw)
            }))
        });
        match is_wide && is_integer {
            true => gpu.complete(&job, pieces, &repair).map(|()| true),
            false => gpu.enqueue(job, pieces, Some(repair)).map(|()| true),
        }
    }

    fn mark_wide(&self, family: &FamilyTable) -> Result<Option<DeviceTensor>> {
        let params = self.instance()?.tensors();
        let params = params
            .iter()
            .map(|param| Dense::of(param)?.spread(&self.batch))
            .collect::<Result<Vec<_>>>()?;
        let marks = allocate(&self.batch, |marks: &mut [f32]| {
            for (i, mark) in marks.iter_mut().enumerate() {
                let own: Few<_> =
                    params.iter().map(|param| Extent { low: param[i], high: param[i] }).collect();
                *mark = (family.samples_in_f64)(&own).into();
            }
            Ok(())
        })?;
        let are_few = 2 * marks.iter().filter(|&&mark| mark > 0.0).count() <= marks.len();
        are_few.then(|| DeviceTensor::new(&self.device, &marks)).transpose()
    }
}
