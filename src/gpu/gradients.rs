//! Derivatives on either kind of device.

use std::ops::Index;

use super::job::{Inputs, Job, Params};
use super::kernel::{RUN, WEIGHT};
use super::model::Model;
use super::queue::Repair;
use super::scores::value_of;
use super::{DeviceElement, DeviceTensor};
use crate::api::gradient::ext::{Grad, Gradient, draw_with_gradient};
use crate::api::gradient::request::{Quantity, weighted};
use crate::drivers::elementwise::element::Element;
use crate::drivers::elementwise::shaders::Formula;
use crate::drivers::elementwise::table::FamilyTable;
use crate::error::{Result, error};
use crate::tensor::shape::{Shape, broadcasts_to};

/// A [`Gradient`] on a device. Index it by a parameter's name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceGradient {
    /// The weighted sum of what was differentiated; 0 for draws.
    pub total: f64,
    /// The derivatives in the value: 0 for a count, and for draws.
    pub x: DeviceTensor,
    /// Those in the float parameters, by name.
    pub params: Vec<(String, DeviceTensor)>,
}

impl DeviceGradient {
    /// The derivatives in the parameter of this name.
    pub fn get(&self, name: &str) -> Option<&DeviceTensor> {
        self.params.iter().find(|param| param.0 == name).map(|param| &param.1)
    }
}

impl Index<&str> for DeviceGradient {
    type Output = DeviceTensor;

    /// # Panics
    ///
    /// If no float parameter has this name. [`get`](Self::get) does not.
    fn index(&self, name: &str) -> &DeviceTensor {
        self.get(name).unwrap_or_else(|| panic!("no float parameter is called `{name}`"))
    }
}

/// What is differentiated. Its places are those of [`Formula::Slopes`].
#[derive(Clone, Copy)]
struct Request<'a, V> {
    of: Quantity,
    value: &'a DeviceTensor<V>,
    weights: Option<&'a DeviceTensor>,
}

/// The CPU's results for one element.
fn repaired<V: DeviceElement>(
    family: &FamilyTable,
    formula: Formula,
    params: Params,
    inputs: Inputs,
) -> Vec<f64> {
    let Formula::Slopes { of_draw, places, is_weighted } = formula else { return Vec::new() };
    let of = if of_draw { Quantity::Draw } else { Quantity::LogProb };
    let wanted = std::array::from_fn(|j| places >> (j + 2) & 1 == 1);
    let (total, slopes) =
        Element::new(family, params.at(inputs)).derivatives(of, value_of::<V>(inputs), wanted);
    let weight = if is_weighted { f32::from_bits(inputs[WEIGHT]).into() } else { 1.0 };
    let all = [total].into_iter().chain(slopes).enumerate();
    all.filter(|(place, _)| places >> place & 1 == 1)
        .map(|(_, term)| weighted(weight, term))
        .collect()
}

/// Adds up some terms along the axes that `own` is broadcast along.
fn folded(mut terms: DeviceTensor, own: &[usize]) -> Result<DeviceTensor> {
    let mut shape = Shape::from_slice(terms.shape());
    let skipped = shape.len() - own.len();
    for axis in (0..shape.len()).filter(|&axis| axis < skipped || own[axis - skipped] == 1) {
        while shape[axis] > 1 {
            let (len, inner) = (shape[axis], shape[axis + 1..].iter().product());
            shape[axis] = len.div_ceil(RUN);
            let job = Job::of_rows("fold", &shape, (inner, len as i32)).with(0, terms.rows(&[]));
            terms = DeviceTensor::filled(terms.device(), job)?;
        }
    }
    Ok(terms.reshaped(own))
}

impl Model {
    /// Weighted sums of derivatives, in the shapes of the value and the parameters.
    pub(super) fn gradient<V: DeviceElement>(
        &self,
        of: Quantity,
        value: &DeviceTensor<V>,
        weights: Option<&DeviceTensor>,
    ) -> Result<DeviceGradient> {
        if !matches!(of, Quantity::LogProb | Quantity::Draw) {
            return Err(error!(
                Unsupported,
                "{}: the gradient of a tail is not supported on a device", self.form.name
            ));
        }
        let found = self.slopes(Request { of, value, weights }, false);
        if let Some(gradient) = found.map_err(|error| error.within(self.form.name))? {
            return Ok(gradient);
        }
        let (instance, weights) =
            (self.instance()?, weights.map(DeviceTensor::to_array).transpose()?);
        let weights = weights.as_ref().map(crate::AsTensor::as_tensor);
        self.placed(
            value,
            value.with_host(|value| {
                Grad::new(instance, of, value.clone()).weighted_by(weights).sum()
            })?,
        )
    }

    /// How each of some draws moves with the parameters.
    pub(super) fn velocities<S: DeviceElement>(
        &self,
        draws: &DeviceTensor<S>,
    ) -> Result<DeviceGradient> {
        match self.slopes(Request { of: Quantity::Draw, value: draws, weights: None }, true)? {
            Some(gradient) => Ok(gradient),
            None => self.placed(
                draws,
                draws.with_host(|draws| draw_with_gradient(self.instance()?, draws))?,
            ),
        }
    }

    fn placed<V: DeviceElement>(
        &self,
        value: &DeviceTensor<V>,
        Gradient { total, x, params }: Gradient<f32>,
    ) -> Result<DeviceGradient> {
        self.count_left(&self.scored_shape(value.shape())?);
        let params =
            params.into_iter().map(|(name, own)| Ok((name, DeviceTensor::new(&self.device, own)?)));
        Ok(DeviceGradient {
            total,
            x: DeviceTensor::new(&self.device, x)?,
            params: params.collect::<Result<_>>()?,
        })
    }

    /// By kernels, if they can. The total and the derivatives in shared parameters take one pass; any other takes its
    /// own. The CPU words the errors of shapes.
    fn slopes<V: DeviceElement>(
        &self,
        Request { of, value, weights }: Request<'_, V>,
        each: bool,
    ) -> Result<Option<DeviceGradient>> {
        let (Some(gpu), Some(family), Ok(shape)) =
            (&self.device.0, self.family(), self.scored_shape(value.shape()))
        else {
            return Ok(None);
        };
        let (of_draw, len) = (of == Quantity::Draw, shape.iter().product::<usize>());
        let formula = |places| Formula::Slopes { of_draw, places, is_weighted: weights.is_some() };
        let job = |places, is_sum| {
            let job = self.map_job(gpu, formula(places), is_sum, value)?;
            Ok::<_, crate::Error>(
                job.map(|job| job.with(WEIGHT, weights.and_then(DeviceTensor::operand))),
            )
        };
        let floats =
            self.form.params.iter().enumerate().filter(|param| !param.1.constraint.is_integer());
        let own_shape = |j: usize| if each { &shape[..] } else { self.params[j].shape() };
        let by_value = (!of_draw && !self.is_discrete()).then_some((1, value.shape()));
        let wanted: Vec<_> = by_value
            .into_iter()
            .chain(floats.clone().map(|(j, _)| (j + 2, own_shape(j))))
            .collect();
        let count = |own: &[usize]| own.iter().product::<usize>();
        let summed = wanted
            .iter()
            .filter(|own| count(own.1) == 1 && len > 1)
            .fold(u8::from(!of_draw), |all, own| all | 1 << own.0);
        // A partial sum reads all its terms from one buffer.
        let is_too_long =
            len > gpu.piece && wanted.iter().any(|own| ![1, len].contains(&count(own.1)));
        let Some(sum_job) = job(summed, true)? else { return Ok(None) };
        if len == 0
            || is_too_long
            || weights.is_some_and(|weights| !broadcasts_to(weights.shape(), &shape))
        {
            return Ok(None);
        }
        let params = sum_job.params;
        let repair = |inputs| repaired::<V>(family, formula(summed), params, inputs);
        let mut sums =
            if summed == 0 { Vec::new() } else { gpu.sums(&sum_job, &repair)? }.into_iter();
        let total = if of_draw { 0.0 } else { sums.next().unwrap_or_default() };
        let mut tensors = wanted.into_iter().map(|(place, own)| {
            if summed >> place & 1 == 1 {
                return DeviceTensor::from_flat(
                    &self.device,
                    &[sums.next().unwrap_or_default() as f32],
                    own,
                );
            }
            let (terms, formula) =
                (DeviceTensor::unwritten(&self.device, &shape)?, formula(1 << place));
            let repair = Repair::each(self.form.name, move |_, inputs| {
                Ok((repaired::<V>(family, formula, params, inputs)[0] as f32).to_bits())
            });
            if let Some((job, (_, pieces))) = job(1 << place, false)?.zip(terms.on_gpu()) {
                gpu.enqueue(job, pieces, Some(repair))?;
            }
            folded(terms, own)
        });
        let x = by_value
            .and_then(|_| tensors.next())
            .unwrap_or_else(|| DeviceTensor::zeros(&self.device, value.shape()))?;
        let params = floats.zip(tensors).map(|((_, param), own)| Ok((param.name.into(), own?)));
        Ok(Some(DeviceGradient { total, x, params: params.collect::<Result<_>>()? }))
    }
}
