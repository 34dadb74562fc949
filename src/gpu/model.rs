//! A family with its parameters on a device, validated there.

use std::sync::OnceLock;

use super::context::Context;
use super::job::{Job, extent};
use super::kernel::Kernel;
use super::pieces::Pieces;
use super::{Device, DeviceTensor};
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
    pieces: Pieces,
    layout: (usize, i32),
}

pub(super) struct Model {
    pub device: Device,
    pub form: &'static Form,
    pub batch: Shape,
    pub extents: Vec<Extent>,
    /// Those that kernels read: none on the CPU, or for a family of tables.
    params: Vec<DeviceTensor>,
    /// Read back only when the CPU has to work on the whole distribution.
    instance: OnceLock<Instance>,
    /// For draws and for scores.
    tables: [OnceLock<Option<Table>>; 2],
}

fn expect_supported(form: &Form) -> Result<()> {
    if let Some(obstacle) = form.elementwise().and_then(FamilyTable::obstacle) {
        return Err(error!(
            Unsupported,
            "{}: a family with {obstacle} is not supported on a device", form.name
        ));
    }
    match form.driver.rank() > 0 || matches!(form.support(), Support::Atoms("values")) {
        true => Err(error!(Unsupported, "{}: this family is not supported on a device", form.name)),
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

    fn of(device: &Device, instance: Instance, params: Vec<DeviceTensor>) -> Self {
        let (form, batch, extents) =
            (instance.form, instance.batch.clone(), instance.extents.to_vec());
        Self {
            device: device.clone(),
            form,
            batch,
            extents,
            params,
            instance: instance.into(),
            tables: Default::default(),
        }
    }

    /// Where their extents do not prove the parameters valid, the CPU judges them and words the error.
    pub(super) fn from_params(
        device: &Device,
        form: &'static Form,
        params: Vec<DeviceTensor>,
    ) -> Result<Self> {
        expect_supported(form)?;
        if let Some(context) = &device.0
            && form.elementwise().is_some()
            && let Ok(batch) = broadcast_all(params.iter().map(DeviceTensor::shape))
        {
            let extents = params
                .iter()
                .flat_map(|param| Some(extent(context, param.pieces()?, param.shape())));
            let extents = extents.collect::<Result<Vec<_>>>()?;
            let keeps_rule = form.params.iter().zip(&extents).all(|(param, extent)| {
                !param.constraint.is_integer() && param.constraint.covers(extent.low, extent.high)
            });
            if keeps_rule
                && form.driver.relations().iter().all(|relation| relation.follows_from(&extents))
            {
                let (instance, tables) = Default::default();
                return Ok(Self {
                    device: device.clone(),
                    form,
                    batch,
                    extents,
                    params,
                    instance,
                    tables,
                });
            }
        }
        let instance = read_back(form, &params)?;
        expect_exact(&instance).map(|()| Self::of(device, instance, params))
    }

    pub(super) fn instance(&self) -> Result<&Instance> {
        initialized(&self.instance, || read_back(self.form, &self.params))
    }

    pub(super) fn family(&self) -> Option<&'static FamilyTable> {
        self.form.elementwise()
    }

    pub(super) fn is_discrete(&self) -> bool {
        self.form.support().is_discrete()
    }

    /// The job of drawing or of scoring, with the parameters or the table as its operands.
    pub(super) fn job<'a>(
        &'a self,
        context: &'a Context,
        is_score: bool,
        shape: &'a [usize],
    ) -> Result<Job<'a>> {
        let may_have_alias =
            !is_score && self.is_discrete() && self.batch.iter().all(|&len| len == 1);
        let table = initialized(&self.tables[usize::from(is_score)], || {
            if self.family().is_some() && !may_have_alias {
                return Ok(None);
            }
            let lookup = if is_score { Lookup::of_scores } else { Lookup::of_draws };
            let Some(Lookup { reading, words, width, extra }) = lookup(self.instance()?)? else {
                return Ok(None);
            };
            if reading != Reading::Alias && extra > 1 << 24 {
                return Err(error!(
                    Unsupported,
                    "more than 2^24 classes are not supported on a GPU"
                ));
            }
            Ok(Some(Table {
                reading,
                pieces: Pieces::of_words(context, &words, width)?,
                layout: (width, extra),
            }))
        })?;
        if let Some(Table { reading, pieces, layout }) = table {
            let mut job =
                Job { table: *layout, ..Job::new(context, Kernel::Table(*reading), shape) };
            job.operands[0] = Some((pieces, &self.batch));
            return Ok(job);
        }
        let family = self.family().expect("a family without tables has formulas");
        let mut job = Job::new(
            context,
            if is_score { Kernel::Score(family) } else { Kernel::Draw(family) },
            shape,
        );
        for (operand, param) in job.operands.iter_mut().zip(&self.params) {
            *operand = param.pieces().map(|pieces| (pieces, param.shape()));
        }
        Ok(job)
    }
}

/// A failure is not kept: memory may be free the next time.
fn initialized<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => build().map(|value| cell.get_or_build(|| value)),
    }
}
