//! A family with its parameters on a device, validated there.

use std::sync::OnceLock;

use super::job::{Job, Operand, Params};
use super::kernel::{Task, VALUE};
use super::pieces::Pieces;
use super::queue::Gpu;
use super::vectors::Vectors;
use super::{Device, DeviceTensor};
use crate::api::raw::RawDistribution;
use crate::api::support::Support;
use crate::drivers::elementwise::table::FamilyTable;
use crate::drivers::instance::{Form, Instance};
use crate::drivers::lookup::{Lookup, Reading};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::tensor::AnyTensor;
use crate::tensor::parallel::Memo;
use crate::tensor::reduce::Extent;
use crate::tensor::shape::{Shape, broadcast_all};

/// A [`Lookup`] on the GPU.
struct Table {
    reading: Reading,
    rows: Operand,
    layout: (usize, i32),
}

pub(super) struct Model {
    pub device: Device,
    pub form: &'static Form,
    pub batch: Shape,
    pub event: Shape,
    pub extents: Vec<Extent>,
    /// Those that kernels read: none on the CPU, or for a family of tables or of vectors.
    pub params: Vec<DeviceTensor>,
    /// Read back only when the CPU has to work on the whole distribution.
    instance: OnceLock<Instance>,
    /// For draws and for scores.
    tables: [OnceLock<Option<Table>>; 2],
    /// Of a batch that the CPU samples in f64: 1 for each distribution that needs that, unless most do.
    pub wide: OnceLock<Option<DeviceTensor>>,
    pub vectors: Vectors,
}

fn expect_supported(form: &Form) -> Result<()> {
    let name = form.name;
    if form.elementwise().is_some_and(FamilyTable::has_calls) {
        return Err(error!(
            Unsupported,
            "{name}: a family with a formula that calls a function is not supported on a device"
        ));
    }
    match form.driver.rank() > 0 && !Vectors::takes(form)
        || matches!(form.support(), Support::Atoms("values"))
    {
        true => Err(error!(Unsupported, "{name}: this family is not supported on a device")),
        false => Ok(()),
    }
}

fn read_back(form: &'static Form, params: &[DeviceTensor]) -> Result<Instance> {
    let values = form.params.iter().zip(params).map(|(param, given)| {
        let value = AnyTensor::from(given.to_array()?);
        if !param.constraint.is_integer() {
            return Ok(value);
        }
        value.cast(DType::I64).map_err(|_| {
            error!(Parameter, "{}: `{}` must be {}", form.name, param.name, param.constraint)
        })
    });
    Instance::new(form, values.collect::<Result<_>>()?, DType::F32)
}

/// Kernels read integer parameters as f32.
fn expect_exact(instance: &Instance) -> Result<()> {
    let mut params = instance.form.params.iter().zip(&instance.extents);
    if params.any(|(param, extent)| {
        param.constraint.is_integer() && extent.high.max(-extent.low) > f64::from(1 << 24)
    }) {
        return Err(error!(
            Unsupported,
            "{}: integer parameters beyond 2^24 are not supported on a device", instance.form.name
        ));
    }
    Ok(())
}

impl Model {
    pub(super) fn from_instance(device: &Device, instance: &Instance) -> Result<Self> {
        let (form, name) = (instance.form, instance.form.name);
        expect_supported(form)?;
        if instance.dtype != DType::F32 {
            return Err(error!(
                Unsupported,
                "{name}: {} parameters are not supported on a device; use f32", instance.dtype
            ));
        }
        expect_exact(instance)?;
        let is_read = device.is_gpu() && form.elementwise().is_some();
        let params = instance
            .tensors()
            .into_iter()
            .filter(|_| is_read)
            .map(|param| DeviceTensor::copied(device, &param));
        Ok(Self::of(device, instance.clone(), params.collect::<Result<_>>()?))
    }

    fn new(
        device: &Device,
        form: &'static Form,
        batch: Shape,
        extents: Vec<Extent>,
        params: Vec<DeviceTensor>,
    ) -> Self {
        let (event, instance, tables, wide, vectors) = Default::default();
        Self {
            device: device.clone(),
            form,
            batch,
            event,
            extents,
            params,
            instance,
            tables,
            wide,
            vectors,
        }
    }

    fn of(device: &Device, instance: Instance, params: Vec<DeviceTensor>) -> Self {
        let model = Self::new(
            device,
            instance.form,
            instance.batch.clone(),
            instance.extents.to_vec(),
            params,
        );
        Self { event: instance.event_shape().into(), instance: instance.into(), ..model }
    }

    /// Where their extents do not prove the parameters valid, the CPU judges them and words the error.
    pub(super) fn from_params(
        device: &Device,
        form: &'static Form,
        params: Vec<DeviceTensor>,
    ) -> Result<Self> {
        expect_supported(form)?;
        if let Some(gpu) = &device.0
            && form.elementwise().is_some()
            && let Ok(batch) = broadcast_all(params.iter().map(DeviceTensor::shape))
        {
            let extents = params.iter().flat_map(|param| match param.known() {
                Some(only) => Some(Ok(Extent { low: only.into(), high: only.into() })),
                None => Some(gpu.extent(param.operand()?)),
            });
            let extents = extents.collect::<Result<Vec<_>>>()?;
            let keeps_rule = form.params.iter().zip(&extents).all(|(param, extent)| {
                !param.constraint.is_integer() && param.constraint.covers(extent.low, extent.high)
            });
            if keeps_rule
                && form.driver.relations().iter().all(|relation| relation.follows_from(&extents))
            {
                return Ok(Self::new(device, form, batch, extents, params));
            }
        }
        let instance = read_back(form, &params)?;
        expect_exact(&instance).map(|()| Self::of(device, instance, params))
    }

    pub(super) fn instance(&self) -> Result<&Instance> {
        self.instance.get_or_try(|| read_back(self.form, &self.params))
    }

    pub(super) fn family(&self) -> Option<&'static FamilyTable> {
        self.form.elementwise()
    }

    pub(super) fn is_discrete(&self) -> bool {
        self.form.support().is_discrete()
    }

    /// A job with the parameters as its operands, unless more of them vary than a kernel has room for.
    pub(super) fn job(&self, task: Task, shape: &[usize]) -> Option<Job> {
        let (mut job, mut params) = (Job::new(task, shape), Params::default());
        let mut operands = job.operands[..VALUE].iter_mut();
        for (i, (param, extent)) in self.params.iter().zip(&self.extents).enumerate() {
            job.has_infinities |=
                !param.is_empty() && (extent.low.is_infinite() || extent.high.is_infinite());
            if param.len() == 1 {
                params.shared[i] = extent.low as f32;
            } else {
                (params.varying, *operands.next()?) = (params.varying | 1 << i, param.operand());
            }
        }
        Some(Job { params, ..job })
    }

    /// A job with a table as its first operand, if the CPU draws or scores from one.
    pub(super) fn table_job(
        &self,
        gpu: &Gpu,
        scoring: Option<Task>,
        shape: &[usize],
    ) -> Result<Option<Job>> {
        let may_have_alias =
            scoring.is_none() && self.is_discrete() && self.batch.iter().all(|&len| len == 1);
        let table = self.tables[usize::from(scoring.is_some())].get_or_try(|| {
            if self.family().is_some() && !may_have_alias {
                return Ok(None);
            }
            let lookup = if scoring.is_some() { Lookup::of_scores } else { Lookup::of_draws };
            let Some(Lookup { reading, words, width, extra }) = lookup(self.instance()?)? else {
                return Ok(None);
            };
            if reading != Reading::Alias && extra > 1 << 24 {
                return Err(error!(
                    Unsupported,
                    "more than 2^24 classes are not supported on a GPU"
                ));
            }
            let rows = Operand::of_rows(&Pieces::of_words(gpu, &words, width)?.into(), &self.batch);
            Ok(Some(Table { reading, rows, layout: (width, extra) }))
        })?;
        Ok(table.as_ref().map(|Table { reading, rows, layout }| {
            let job = Job::new(scoring.unwrap_or(Task::Table(*reading)), shape);
            Job { layout: *layout, ..job.with(0, Some(rows.clone())) }
        }))
    }
}
