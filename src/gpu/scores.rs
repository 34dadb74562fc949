//! Scores, tails and quantiles on either kind of device.

use super::job::{Inputs, Job, Params};
use super::kernel::{Same, Task, VALUE};
use super::model::Model;
use super::queue::{Gpu, Repair};
use super::{DeviceElement, DeviceTensor};
use crate::api::operations::TailOp;
use crate::api::raw::RawDistribution;
use crate::api::shell::{expect_levels, scored_shape};
use crate::drivers::elementwise::shaders::Formula;
use crate::drivers::elementwise::table::FamilyTable;
use crate::drivers::elementwise::tails;
use crate::error::Result;
use crate::simd::scalar::exp;
use crate::special::MAX_PARAMETERS;
use crate::tensor::AsTensor;
use crate::tensor::shape::Shape;

pub(super) fn value_of<V: DeviceElement>(inputs: Inputs) -> f64 {
    bytemuck::cast::<_, V>(inputs[VALUE]).to_f64()
}

fn tail_op(formula: Formula, is_upper: bool) -> Option<TailOp> {
    match formula {
        Formula::Tail { is_log } => Some(TailOp::of(false, is_upper, is_log)),
        Formula::Quantile { is_log } => Some(TailOp::of(true, is_upper, is_log)),
        _ => None,
    }
}

/// The log density, in f64. Without a family it is in place of the first parameter.
fn log_prob<V: DeviceElement>(family: Option<&FamilyTable>, params: Params, inputs: Inputs) -> f64 {
    let params = params.at(inputs);
    family.map_or(params[0], |family| (family.log_prob_repaired)(&params, value_of::<V>(inputs)))
}

fn tail(family: &FamilyTable, op: TailOp, params: &[f64], x: f64) -> Result<f64> {
    expect_levels(op, &x.as_tensor())?;
    let (columns, mut out): (Vec<_>, _) =
        (params[..family.count].iter().chain([&x]).map(std::slice::from_ref).collect(), [0.0]);
    tails::in_f64(family, op, &columns, &mut out);
    Ok(out[0])
}

impl Model {
    pub(super) fn scored_shape(&self, value: &[usize]) -> Result<Shape> {
        scored_shape(&self.batch, &self.event, value)
    }

    /// The job that computes a formula at some values, if a kernel can.
    pub(super) fn map_job<V: DeviceElement>(
        &self,
        gpu: &Gpu,
        formula: Formula,
        is_sum: bool,
        value: &DeviceTensor<V>,
    ) -> Result<Option<Job>> {
        let (shape, family) = (self.scored_shape(value.shape())?, self.family());
        let task = Task::Map { family: family.map(Same), formula, is_sum };
        let of_logs = |job| Job {
            params: Params { varying: 1, ..Params::default() },
            has_infinities: true,
            ..job
        };
        let job = match family {
            Some(family) => family.has_shader(formula).then(|| self.job(task, &shape)).flatten(),
            None if !matches!(formula, Formula::LogProb | Formula::Prob) => None,
            None if self.event.is_empty() => self.table_job(gpu, Some(task), &shape)?.map(of_logs),
            None => {
                let logs = DeviceTensor::unwritten(&self.device, &shape)?;
                let is_scored = self.vectors.score(self.instance()?, value, &logs)?;
                return Ok(
                    is_scored.then(|| of_logs(Job::new(task, &shape).with(0, logs.operand())))
                );
            }
        };
        Ok(job.map(|job| Job {
            is_integer: V::DTYPE.is_integer(),
            ..job.with(VALUE, value.operand())
        }))
    }

    pub(super) fn score<V: DeviceElement>(
        &self,
        formula: Formula,
        is_upper: bool,
        value: &DeviceTensor<V>,
        out: &mut DeviceTensor,
    ) -> Result<()> {
        self.device.expect_same(out.device())?;
        out.claim(&self.scored_shape(value.shape())?)?;
        let (family, op) = (self.family(), tail_op(formula, is_upper));
        if let Some((gpu, pieces)) = out.on_gpu() {
            if formula == Formula::LogProb && !self.event.is_empty() {
                if self.vectors.score(self.instance()?, value, out)? {
                    return Ok(());
                }
            } else if let Some(mut job) = self.map_job(gpu, formula, false, value)? {
                job.params.shared[MAX_PARAMETERS] = if is_upper { -1.0 } else { 1.0 };
                let params = job.params;
                let repair = Repair::each(self.form.name, move |_, inputs| {
                    let result = match family.zip(op) {
                        Some((family, op)) => {
                            tail(family, op, &params.at(inputs), value_of::<V>(inputs))?
                        }
                        None if formula == Formula::Prob => {
                            exp(log_prob::<V>(family, params, inputs))
                        }
                        None => log_prob::<V>(family, params, inputs),
                    };
                    Ok((result as f32).to_bits())
                });
                return gpu.enqueue(job, pieces, Some(repair));
            }
        }
        let instance = self.instance()?;
        value.with_host(|value| {
            out.compute(|out| match op {
                Some(op) => {
                    expect_levels(op, value).and_then(|()| instance.write_tail(op, value, out))
                }
                None if formula == Formula::Prob => instance.write_prob(value, out),
                None => instance.write_log_prob(value, out),
            })
        })
    }

    pub(super) fn sum<V: DeviceElement>(&self, value: &DeviceTensor<V>) -> Result<f64> {
        if let Some(gpu) = &self.device.0
            && let Some(job) = self.map_job(gpu, Formula::LogProb, true, value)?
        {
            return Ok(gpu
                .sums(&job, &|inputs| vec![log_prob::<V>(self.family(), job.params, inputs)])?[0]);
        }
        self.count_left(&self.scored_shape(value.shape())?);
        value.with_host(|value| self.instance()?.sum_log_prob(value))
    }

    /// Counts terms that the CPU computes for a GPU.
    pub(super) fn count_left(&self, shape: &[usize]) {
        if let Some(gpu) = &self.device.0 {
            gpu.counts.repaired.fetch_add(
                shape.iter().product::<usize>() as u64,
                std::sync::atomic::Ordering::Relaxed,
            );
        }
    }
}
