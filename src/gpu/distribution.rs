//! A distribution on a device.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::model::Model;
use super::{Device, DeviceElement, DeviceGradient, DeviceInput, DeviceTensor};
use crate::api::shell::plan_sample;
use crate::drivers::elementwise::shaders::Formula;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::tensor::shape::{broadcast, join};
use crate::{
    AnyDistribution, AsShape, Distribution, FamilyInfo, Quantity, RawDistribution, Stream, TailOp,
};

/// A family with f32 parameters on a [`Device`], and draws of type `S`.
///
/// Its methods are those of [`DistributionExt`](crate::DistributionExt), with the same shapes and
/// the same use of a [`Stream`]. One that gives tensors returns once its work is queued.
#[derive(Clone)]
pub struct DeviceDistribution<S = f32>(Arc<Model>, PhantomData<S>);

impl<S: DeviceElement> DeviceDistribution<S> {
    fn of(model: Model) -> Result<Self> {
        if S::DTYPE != DType::F32 && !model.is_discrete() {
            return Err(error!(Dtype, "{}: its draws are f32, not {}", model.form.name, S::DTYPE));
        }
        Ok(Self(Arc::new(model), PhantomData))
    }

    fn of_raw(device: &Device, raw: &dyn RawDistribution) -> Result<Self> {
        let refusal = || {
            error!(
                Unsupported,
                "{}: only families are supported on a device, and no wrapper",
                raw.name()
            )
        };
        Self::of(Model::from_instance(device, raw.structure().instance().ok_or_else(refusal)?)?)
    }

    /// A copy of a scalar family, yours included, or of a multivariate normal or a Dirichlet.
    pub fn new(
        device: &Device,
        distribution: &(impl Distribution<f32, S> + ?Sized),
    ) -> Result<Self> {
        Self::of_raw(device, distribution.as_raw())
    }

    /// Like [`new`](Self::new), for a distribution whose dtypes are known at run time. They must be f32 and `S`.
    pub fn from_any(device: &Device, distribution: &AnyDistribution) -> Result<Self> {
        let (placed, dtype) = (Self::of_raw(device, distribution)?, distribution.dtype());
        if dtype != S::DTYPE {
            return Err(error!(
                Unsupported,
                "{}: its draws are {dtype}, but this device distribution's {}",
                placed.name(),
                S::DTYPE
            ));
        }
        Ok(placed)
    }

    /// A family by name, from parameters that may be on the device already, and then stay there.
    /// Give an integer parameter as whole f32.
    pub fn by_name(
        device: &Device,
        family: &str,
        params: &[(&str, &dyn DeviceInput<f32>)],
    ) -> Result<Self> {
        let (form, params) = FamilyInfo::find(family)?.arrange(params.to_vec())?;
        let params = params.iter().map(|param| Ok(param.on(device)?.into_owned()));
        Self::of(Model::from_params(device, form, params.collect::<Result<_>>()?)?)
    }

    /// The name of the family.
    pub fn name(&self) -> &str {
        self.0.form.name
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The shape that the parameters broadcast to.
    pub fn batch_shape(&self) -> &[usize] {
        &self.0.batch
    }

    /// The shape of one draw.
    pub fn event_shape(&self) -> &[usize] {
        &self.0.event
    }

    fn named<T>(&self, body: impl FnOnce(&Model) -> Result<T>) -> Result<T> {
        body(&self.0).map_err(|error| error.within(self.name()))
    }

    fn sampled(
        &self,
        stream: &mut Stream,
        sample: &[usize],
        rows: Option<Range<usize>>,
    ) -> Result<DeviceTensor<S>> {
        self.named(|model| {
            let (shape, source) =
                plan_sample(&model.batch, &model.event, stream.next_call(), sample, rows)?;
            let mut out = DeviceTensor::unwritten(&model.device, &shape)?;
            model.draw(source, &shape, &mut out).map(|()| out)
        })
    }

    /// Independent draws, of shape `shape` + batch + event.
    pub fn sample(&self, stream: &mut Stream, shape: impl AsShape) -> Result<DeviceTensor<S>> {
        shape.with_dims(|shape| self.sampled(stream, shape, None))
    }

    /// Some `rows` of the first axis of what [`sample`](Self::sample) would give.
    pub fn sample_range(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
        rows: Range<usize>,
    ) -> Result<DeviceTensor<S>> {
        shape.with_dims(|shape| self.sampled(stream, shape, Some(rows)))
    }

    /// Like [`sample`](Self::sample), with the sample shape taken from the leading axes of `out`.
    pub fn sample_into(&self, stream: &mut Stream, out: &mut DeviceTensor<S>) -> Result<()> {
        self.named(|model| {
            let sample = &out.shape()
                [..out.shape().len().saturating_sub(model.batch.len() + model.event.len())];
            let (shape, source) =
                plan_sample(&model.batch, &model.event, stream.next_call(), sample, None)?;
            model.draw(source, &shape, out)
        })
    }

    /// Draws in the broadcast of `shape` and the batch shape, as [`draw::from`](crate::draw::from).
    pub fn draw(&self, shape: impl AsShape, seed: u64) -> Result<DeviceTensor<S>> {
        self.named(|model| {
            let shape =
                shape.with_dims(|shape| broadcast(shape, &join(&model.batch, &model.event)))?;
            let mut out = DeviceTensor::unwritten(&model.device, &shape)?;
            model.draw(Stream::new(seed).next_call(), &shape, &mut out).map(|()| out)
        })
    }

    fn scored<V: DeviceElement>(
        &self,
        formula: Formula,
        is_upper: bool,
        value: &dyn DeviceInput<V>,
    ) -> Result<DeviceTensor> {
        self.named(|model| {
            let value = value.on(&model.device)?;
            let mut out =
                DeviceTensor::unwritten(&model.device, &model.scored_shape(value.shape())?)?;
            model.score(formula, is_upper, &value, &mut out).map(|()| out)
        })
    }

    /// The log of the density, or of the mass, at each value.
    pub fn log_prob<V: DeviceElement>(&self, value: impl DeviceInput<V>) -> Result<DeviceTensor> {
        self.scored(Formula::LogProb, false, &value)
    }

    /// Like [`log_prob`](Self::log_prob), into `out`.
    pub fn log_prob_into<V: DeviceElement>(
        &self,
        value: impl DeviceInput<V>,
        out: &mut DeviceTensor,
    ) -> Result<()> {
        self.named(|model| model.score(Formula::LogProb, false, &*value.on(&model.device)?, out))
    }

    /// The sum of [`log_prob`](Self::log_prob), without a tensor for its terms.
    pub fn log_prob_sum<V: DeviceElement>(&self, value: impl DeviceInput<V>) -> Result<f64> {
        self.named(|model| model.sum(&*value.on(&model.device)?))
    }

    /// The density, or the mass, at each value.
    pub fn prob<V: DeviceElement>(&self, value: impl DeviceInput<V>) -> Result<DeviceTensor> {
        self.scored(Formula::Prob, false, &value)
    }

    /// Like [`prob`](Self::prob), into `out`.
    pub fn prob_into<V: DeviceElement>(
        &self,
        value: impl DeviceInput<V>,
        out: &mut DeviceTensor,
    ) -> Result<()> {
        self.named(|model| model.score(Formula::Prob, false, &*value.on(&model.device)?, out))
    }

    /// A tail or a quantile. One that has no formula in f32 is an error of kind `Unsupported`.
    pub fn tail<V: DeviceElement>(
        &self,
        op: TailOp,
        value: impl DeviceInput<V>,
    ) -> Result<DeviceTensor> {
        let is_log = op.is_log();
        let formula =
            if op.is_inverse() { Formula::Quantile { is_log } } else { Formula::Tail { is_log } };
        match self.0.family().is_some_and(|family| family.has_shader(formula)) {
            true => self.scored(formula, op.is_upper(), &value),
            false => Err(error!(
                Unsupported,
                "{}: {op} has no formula that runs on a device",
                self.name()
            )),
        }
    }

    /// `P(X <= value)`, by [`tail`](Self::tail).
    pub fn cdf<V: DeviceElement>(&self, value: impl DeviceInput<V>) -> Result<DeviceTensor> {
        self.tail(TailOp::Cdf, value)
    }

    /// `P(X > value)`, by [`tail`](Self::tail).
    pub fn sf<V: DeviceElement>(&self, value: impl DeviceInput<V>) -> Result<DeviceTensor> {
        self.tail(TailOp::Sf, value)
    }

    /// The inverse of the cdf, by [`tail`](Self::tail).
    pub fn quantile(&self, p: impl DeviceInput<f32>) -> Result<DeviceTensor> {
        self.tail(TailOp::Quantile, p)
    }

    /// The sum of `log_prob`, and its derivatives, each in the shape of the value or the parameter.
    pub fn log_prob_grad<V: DeviceElement>(
        &self,
        value: impl DeviceInput<V>,
    ) -> Result<DeviceGradient> {
        self.0.gradient(Quantity::LogProb, &*value.on(self.device())?, None)
    }

    /// Like [`log_prob_grad`](Self::log_prob_grad), with weights that broadcast to the terms. One of 0 drops its term.
    ///
    /// With [`Quantity::Draw`], the values are earlier draws and the weights the derivatives of a loss in them; the sum
    /// is then the gradient of that loss.
    pub fn grad<V: DeviceElement>(
        &self,
        of: Quantity,
        value: impl DeviceInput<V>,
        weights: impl DeviceInput<f32>,
    ) -> Result<DeviceGradient> {
        self.0.gradient(of, &*value.on(self.device())?, Some(&*weights.on(self.device())?))
    }

    /// The draws of [`sample`](Self::sample), and the derivatives of each in the parameters.
    #[doc(alias("rsample"))]
    pub fn sample_with_grad(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
    ) -> Result<(DeviceTensor<S>, DeviceGradient)> {
        let draws = self.sample(stream, shape)?;
        self.0.velocities(&draws).map(|gradient| (draws, gradient))
    }
}

impl<S: DeviceElement> fmt::Debug for DeviceDistribution<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?} of {} on {}", self.name(), self.batch_shape(), S::DTYPE, self.device())
    }
}

/// Seeded draws in one call, as in [`draw`](crate::draw): `shape` broadcasts with the parameters.
impl Device {
    /// Draws from [`Normal`](crate::Normal).
    pub fn normal(
        &self,
        shape: impl AsShape,
        mean: impl DeviceInput<f32>,
        stddev: impl DeviceInput<f32>,
        seed: u64,
    ) -> Result<DeviceTensor> {
        DeviceDistribution::by_name(self, "normal", &[("loc", &mean), ("scale", &stddev)])?
            .draw(shape, seed)
    }

    /// Draws from [`Uniform`](crate::Uniform).
    pub fn uniform(
        &self,
        shape: impl AsShape,
        low: impl DeviceInput<f32>,
        high: impl DeviceInput<f32>,
        seed: u64,
    ) -> Result<DeviceTensor> {
        DeviceDistribution::by_name(self, "uniform", &[("low", &low), ("high", &high)])?
            .draw(shape, seed)
    }

    /// Draws from [`Gamma`](crate::Gamma).
    pub fn gamma(
        &self,
        shape: impl AsShape,
        concentration: impl DeviceInput<f32>,
        rate: impl DeviceInput<f32>,
        seed: u64,
    ) -> Result<DeviceTensor> {
        DeviceDistribution::by_name(
            self,
            "gamma",
            &[("concentration", &concentration), ("rate", &rate)],
        )?
        .draw(shape, seed)
    }

    /// Draws from [`Poisson`](crate::Poisson).
    pub fn poisson(
        &self,
        shape: impl AsShape,
        rate: impl DeviceInput<f32>,
        seed: u64,
    ) -> Result<DeviceTensor<i32>> {
        DeviceDistribution::by_name(self, "poisson", &[("rate", &rate)])?.draw(shape, seed)
    }
}
