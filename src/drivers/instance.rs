//! The one implementation behind every family: validated parameters, and the driver that works on them.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use rand::Rng;
use smallvec::SmallVec;

use crate::api::constraint::{Extents, Parameter, Relation, check_params};
use crate::api::gradient::request::GradientRequest;
use crate::api::operations::{Moment, TailOp};
use crate::api::params::{Entry, Params};
use crate::api::raw::{AsRaw, RawDistribution};
use crate::api::raw::{Kind, Structure};
use crate::api::support::Support;
use crate::drivers::given::Given;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, unsupported};
use crate::random::Source;
use crate::tensor::parallel::Memo;
use crate::tensor::reduce::Extent;
use crate::tensor::shape::{Shape, join, position, split_event, unravel};
use crate::tensor::{AnyTensor, Dense, TensorMut, TensorRef};

/// One parameterisation of a family.
#[expect(missing_debug_implementations, reason = "only `family!` names it")]
pub struct Form {
    pub(crate) name: &'static str,
    /// The path of the module that declares it.
    module: &'static str,
    /// The parameters of each of the family's forms.
    pub(crate) signatures: &'static [&'static [Parameter]],
    /// Its place among those.
    pub(crate) place: usize,
    pub(crate) params: &'static [Parameter],
    /// All of the family's forms.
    pub(crate) all: fn() -> &'static [Form],
    pub(crate) driver: &'static dyn Driver,
}

/// A driver, as a macro can name it in any crate.
#[expect(missing_debug_implementations, reason = "only `family!` names it")]
pub struct AnyDriver(pub(crate) &'static dyn Driver);

impl Form {
    /// The form at a place of a family.
    pub const fn new(
        name: &'static str,
        module: &'static str,
        signatures: &'static [&'static [Parameter]],
        place: usize,
        all: fn() -> &'static [Self],
        driver: AnyDriver,
    ) -> Self {
        Self { name, module, signatures, place, params: signatures[place], all, driver: driver.0 }
    }

    /// Whether it is of this crate. A user's family may have the same name.
    pub(crate) fn is_built_in(&self) -> bool {
        self.module.starts_with("variate::")
    }

    /// Whether the two are of one family, which their names cannot tell.
    pub(crate) fn is_related(&self, other: &Self) -> bool {
        std::ptr::eq((self.all)(), (other.all)())
    }

    /// The support, as far as it is known without parameters.
    pub(crate) fn support(&self) -> Support {
        self.driver.support(None)
    }

    /// Its driver, if that is of this kind.
    pub(crate) fn driven_by<D: Driver>(&self) -> Option<&'static D> {
        (self.driver as &dyn Any).downcast_ref()
    }

    /// The parameter at a place, with this value.
    pub(crate) fn entry<'a>(&self, place: usize, value: TensorRef<'a>) -> Entry<'a> {
        let param = self.params[place];
        Entry {
            role: param.role,
            origin: Some((place, self.signatures)),
            ..Entry::new(param.name, value, param.rank)
        }
    }
}

/// The most numbers that a small call's parameters have.
pub(crate) const MAX_INLINE: usize = 8;

/// What a driver has worked out from the parameters, in a type of its own.
pub(crate) type Cache = OnceLock<Arc<dyn Any + Send + Sync>>;

/// How a kind of family computes. Values and outputs have been checked against the batch shape.
///
/// The methods on `numbers` serve small calls, which have the parameters of one distribution and no instance.
pub(crate) trait Driver: Any + Sync {
    fn support(&self, instance: Option<&Instance>) -> Support;

    /// The axes of an event.
    fn rank(&self) -> usize {
        0
    }

    fn relations(&self) -> &'static [Relation] {
        &[]
    }

    fn is_reparameterized(&self) -> bool;

    /// Whether the density repeats outside the support.
    fn is_periodic(&self) -> bool {
        false
    }

    /// Checks what the constraints and relations do not, and gives the event shape. Unless that fails, it renews the
    /// cache.
    fn prepare(&self, given: &Given<'_>, extents: &[Extent], cache: &mut Cache) -> Result<Shape>;

    fn sample(&self, instance: &Instance, source: Source, out: TensorMut<'_>) -> Result<()>;

    /// Draws each event from the element of the batch at its `chosen` position. The source's positions count events.
    fn sample_chosen(&self, instance: &Instance, source: Source, chosen: &[usize])
    -> Result<Dense>;

    fn log_prob(
        &self,
        instance: &Instance,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()>;

    fn prob(&self, instance: &Instance, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        instance.as_raw().default_prob(value, out)
    }

    fn sum_log_prob(&self, instance: &Instance, value: &TensorRef<'_>) -> Result<f64> {
        instance.as_raw().default_sum_log_prob(value)
    }

    fn draw_one(&self, _instance: &Instance, _rng: &mut dyn Rng, _dtype: DType) -> Result<f64> {
        Err(unsupported("sample_one"))
    }

    fn score_one(&self, _instance: &Instance, _value: Scalar, _in_f32: bool) -> Result<f64> {
        Err(unsupported("log_prob_one"))
    }

    fn tail(
        &self,
        _instance: &Instance,
        op: TailOp,
        _value: &TensorRef<'_>,
        _out: TensorMut<'_>,
    ) -> Result<()> {
        Err(unsupported(op.name()))
    }

    fn between(
        &self,
        _instance: &Instance,
        _ends: [&TensorRef<'_>; 2],
        _out: TensorMut<'_>,
    ) -> Result<()> {
        Err(unsupported("log_prob_between"))
    }

    fn moment(&self, instance: &Instance, moment: Moment, out: TensorMut<'_>) -> Result<()>;

    fn gradient(&self, instance: &Instance, request: GradientRequest<'_, '_>) -> Result<f64>;

    /// The sum of `log_prob` and its derivatives, if the call is so small that the driver has a quicker way.
    fn small_gradient(
        &self,
        _instance: &Instance,
        _value: &TensorRef<'_>,
        _outputs: &mut [Option<TensorMut<'_>>],
    ) -> Option<f64> {
        None
    }

    /// Whether these elements of the one parameter are valid, and can be drawn from as they are.
    fn takes_numbers(&self, _numbers: &[f64]) -> bool {
        false
    }

    /// NaN leaves the draw to an instance, and must not have used the generator.
    fn draw_from_numbers(&self, _numbers: &[f64], _rng: &mut dyn Rng, _dtype: DType) -> f64 {
        f64::NAN
    }

    fn score_from_numbers(&self, _numbers: &[f64], _value: Scalar, _in_f32: bool) -> Option<f64> {
        None
    }

    /// Writes the scores of a few values. Says whether it has.
    fn scores_from_numbers(&self, _numbers: &[f64], _values: &[f64], _out: &mut [f64]) -> bool {
        false
    }
}

/// Validated parameters, and the form that gives them meaning.
#[derive(Clone)]
#[expect(missing_debug_implementations, reason = "only `family!` names it")]
pub struct Instance {
    pub(crate) form: &'static Form,
    /// Floats in `dtype`, integers in i64. Clones share them until one is changed.
    pub(crate) values: Arc<[AnyTensor]>,
    pub(crate) batch: Shape,
    event: Shape,
    pub(crate) extents: Extents,
    pub(crate) dtype: DType,
    pub(crate) cache: Cache,
    /// The location and the same law about 0, if it has a location that is not 0.
    centred: OnceLock<Option<Arc<(Dense, Instance)>>>,
    /// Whether a periodic density is taken as 0 outside the support.
    is_one_turn: bool,
}

type Tensors<'a> = SmallVec<[TensorRef<'a>; 4]>;

fn tensors(values: &[AnyTensor]) -> Tensors<'_> {
    values.iter().filter_map(|value| value.as_tensor().ok()).collect()
}

impl Instance {
    /// Validates one value for each parameter of `form`; the float ones must be of `dtype`.
    pub(crate) fn new(form: &'static Form, values: Vec<AnyTensor>, dtype: DType) -> Result<Self> {
        Self::unnamed(form, values, dtype).map_err(|error| error.within(form.name))
    }

    /// Like [`new`](Self::new), without the family's name in front of an error.
    pub(crate) fn unnamed(
        form: &'static Form,
        mut values: Vec<AnyTensor>,
        dtype: DType,
    ) -> Result<Self> {
        let borrowed: Tensors<'_> =
            values.iter().map(AnyTensor::as_tensor).collect::<Result<_>>()?;
        let ((batch, extents), mut cache) =
            (check_params(form.params, form.driver.relations(), &borrowed, dtype)?, Cache::new());
        let event = form.driver.prepare(
            &Given { params: form.params, values: &borrowed, dtype },
            &extents,
            &mut cache,
        )?;
        drop(borrowed);
        for value in values.iter_mut().filter(|v| v.dtype().is_integer() && v.dtype() != DType::I64)
        {
            *value = value.cast(DType::I64)?;
        }
        let (values, centred) = (values.into(), OnceLock::new());
        Ok(Self { form, values, batch, event, extents, dtype, cache, centred, is_one_turn: false })
    }

    pub(crate) fn tensors(&self) -> Tensors<'_> {
        tensors(&self.values)
    }

    /// The driver's tables, which it builds on first use.
    pub(crate) fn tables<T: Any + Default + Send + Sync>(&self) -> &T {
        let tables = self.cache.get_or_build(|| Arc::new(T::default()));
        tables.downcast_ref().expect("a driver keeps one type of cache")
    }

    /// See [`Driver::sample_chosen`].
    pub(crate) fn sample_chosen(&self, source: Source, chosen: &[usize]) -> Result<Dense> {
        self.form.driver.sample_chosen(self, source, chosen)
    }

    /// The distributions at one index of the last batch axis, without that axis.
    pub(crate) fn select_last(&self, index: usize) -> Result<Self> {
        let select = |(param, value): (&Parameter, TensorRef<'_>)| {
            let (batch, own) = split_event(value.shape(), param.rank)?;
            let (&len, lead) = batch.split_last().unwrap_or((&1, &[]));
            let size: usize = own.iter().product();
            let chosen = Dense::from_fn(&join(lead, own), |i| {
                value.at((i / size * len + index % len) * size + i % size).to_f64()
            })?;
            AnyTensor::converted(&chosen.tensor(), value.dtype())
        };
        self.with_values(
            self.form.params.iter().zip(self.tensors()).map(select).collect::<Result<_>>()?,
        )
    }

    /// The distributions at some positions of a shape that the batch broadcasts to, along one axis.
    pub(crate) fn gathered(&self, shape: &[usize], positions: &[usize]) -> Result<Self> {
        let gather = |(param, value): (&Parameter, TensorRef<'_>)| {
            let (batch, own) = split_event(value.shape(), param.rank)?;
            let size: usize = own.iter().product();
            let chosen = Dense::from_fn(&join(&[positions.len()], own), |i| {
                let row = position(&unravel(positions[i / size], shape), batch);
                value.at(row * size + i % size).to_f64()
            })?;
            AnyTensor::converted(&chosen.tensor(), value.dtype())
        };
        self.with_values(
            self.form.params.iter().zip(self.tensors()).map(gather).collect::<Result<_>>()?,
        )
    }

    /// The same family, with other parameters.
    pub(crate) fn with_values(&self, values: Vec<AnyTensor>) -> Result<Self> {
        Ok(Self { is_one_turn: self.is_one_turn, ..Self::new(self.form, values, self.dtype)? })
    }

    /// The same distribution with results of another dtype, if it has no float parameter.
    pub(crate) fn with_dtype(&self, dtype: DType) -> Self {
        Self { dtype, ..self.clone() }
    }

    pub(crate) fn is_periodic(&self) -> bool {
        !self.is_one_turn && self.form.driver.is_periodic()
    }

    pub(crate) fn on_one_turn(&self) -> Self {
        Self { is_one_turn: true, centred: OnceLock::new(), ..self.clone() }
    }

    /// The location and the same law about 0, if it has a location that is not 0.
    pub(crate) fn centred(&self) -> Result<Option<(&Dense, &Self)>> {
        let build = || {
            let place = self.form.params.iter().position(|param| param.role.is_location());
            let is_shifted =
                |&place: &usize| [self.extents[place].low, self.extents[place].high] != [0.0; 2];
            let Some(place) = place.filter(is_shifted) else { return Ok(None) };
            let own = |(i, value): (usize, &AnyTensor)| match i == place {
                true => AnyTensor::zeros(self.dtype, self.event_shape()),
                false => value.try_clone(),
            };
            let centred =
                self.with_values(self.values.iter().enumerate().map(own).collect::<Result<_>>()?)?;
            Ok(Some(Arc::new((Dense::of(&self.tensors()[place])?, centred))))
        };
        Ok(self.centred.get_or_try(build)?.as_deref().map(|pair| (&pair.0, &pair.1)))
    }

    /// The scores of a periodic family, within its support alone.
    fn write_scores_of_turn(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        let [low, high] = self.as_raw().ends(&self.batch)?;
        let scores =
            Dense::collect(out.shape(), |out| self.form.driver.log_prob(self, value, out))?;
        out.map(
            [value, &low.tensor(), &high.tensor(), &scores.tensor()],
            |[x, low, high, score]| {
                // An f32 draw may round past an end.
                let is_outside = |x: f64| {
                    x < self.dtype.round(low).min(low) || x > self.dtype.round(high).max(high)
                };
                if is_outside(x) { f64::NEG_INFINITY } else { score }
            },
        )
    }

    /// Replaces f64 parameters in place, if they keep their shapes and no rule ties them to others.
    fn overwrite(&mut self, places: &[usize], values: &[(&str, TensorRef<'_>)]) -> Result<bool> {
        let is_tied = self.form.driver.rank() > 0
            || !self.form.driver.relations().is_empty()
            || self.form.params.iter().any(|param| param.rank > 0);
        let is_alike = |(&place, (_, value)): (&usize, &(&str, TensorRef<'_>))| {
            value.as_flat::<f64>().is_some() && self.values[place].is_row_major_of(value.shape())
        };
        if is_tied || !places.iter().zip(values).all(is_alike) {
            return Ok(false);
        }
        let mut extents = Extents::new();
        for (&place, (_, value)) in places.iter().zip(values) {
            extents.push(self.form.params[place].check(value, self.dtype)?);
        }
        self.unshare()?;
        drop((self.cache.take(), self.centred.take()));
        for ((&place, (_, value)), extent) in places.iter().zip(values).zip(extents) {
            Arc::make_mut(&mut self.values)[place].overwrite(value)?;
            self.extents[place] = extent;
        }
        Ok(true)
    }

    /// Copies the parameters if a clone shares them, so that they can be changed in place.
    fn unshare(&mut self) -> Result<()> {
        if Arc::get_mut(&mut self.values).is_none() {
            self.values = self.values.iter().map(AnyTensor::try_clone).collect::<Result<_>>()?;
        }
        Ok(())
    }

    /// Whether the batch has one element.
    pub(crate) fn is_single(&self) -> bool {
        self.batch.iter().all(|&len| len == 1)
    }

    /// Whether f32 arithmetic is enough to score values of this dtype.
    #[inline]
    pub(crate) fn scores_in_f32(&self, value: DType) -> bool {
        self.dtype != DType::F64 && value != DType::F64
    }

    pub(crate) fn debug(&self, f: &mut fmt::Formatter<'_>, name: &str) -> fmt::Result {
        let mut fields = f.debug_struct(name);
        for (name, value) in self.params().iter() {
            fields.field(name, value);
        }
        fields.finish()
    }
}

impl<'a> Structure<'a> {
    pub(crate) fn instance(&self) -> Option<&'a Instance> {
        if let Some(Kind::Family(instance)) = self.0 { instance.downcast_ref() } else { None }
    }
}

impl PartialEq for Instance {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.form, other.form)
            && self.dtype == other.dtype
            && self.values == other.values
    }
}

impl RawDistribution for Instance {
    fn name(&self) -> &str {
        self.form.name
    }

    #[inline]
    fn batch_shape(&self) -> &[usize] {
        &self.batch
    }

    #[inline]
    fn event_shape(&self) -> &[usize] {
        &self.event
    }

    fn support(&self) -> Support {
        self.form.driver.support(Some(self))
    }

    fn structure(&self) -> Structure<'_> {
        Structure(Some(Kind::Family(self)))
    }

    fn params(&self) -> Params<'_> {
        let values = self.tensors().into_iter().enumerate();
        Params(values.map(|(place, value)| self.form.entry(place, value)).collect())
    }

    fn replace_params(&mut self, values: &[(&str, TensorRef<'_>)]) -> Result<()> {
        let Form { params, driver, .. } = *self.form;
        let place = |name: &str| params.iter().position(|param| param.name == name);
        let places =
            values.iter().map(|value| place(value.0).ok_or_else(|| self.params().lacks(value.0)));
        let places = places.collect::<Result<SmallVec<[_; 4]>>>()?;
        if self.overwrite(&places, values)? {
            return Ok(());
        }
        if Arc::get_mut(&mut self.values).is_none() && places.iter().copied().eq(0..params.len()) {
            // Nothing that a clone shares is kept, so none of it is copied.
            let all = values.iter().map(|value| AnyTensor::copied(&value.1)).collect::<Result<_>>();
            let fresh = Self::unnamed(self.form, all?, self.dtype)?;
            *self = Self { is_one_turn: self.is_one_turn, ..fresh };
            return Ok(());
        }
        // Whatever may fail comes first, so that a failure changes nothing.
        self.unshare()?;
        let mut merged = tensors(&self.values);
        for (&place, (_, value)) in places.iter().zip(values) {
            merged[place] = value.clone();
        }
        let (batch, extents) = check_params(params, driver.relations(), &merged, self.dtype)?;
        let mut fresh = SmallVec::<[_; 4]>::new();
        for (&place, (_, value)) in places.iter().zip(values) {
            let old = &self.values[place];
            let reusable = old.is_row_major_of(value.shape()) && fresh.iter().all(Option::is_none);
            fresh.push((!reusable).then(|| AnyTensor::converted(value, old.dtype())).transpose()?);
        }
        self.event = driver.prepare(
            &Given { params, values: &merged, dtype: self.dtype },
            &extents,
            &mut self.cache,
        )?;
        drop(merged);
        for ((&place, (_, value)), fresh) in places.iter().zip(values).zip(fresh) {
            match (fresh, &mut Arc::make_mut(&mut self.values)[place]) {
                (Some(fresh), old) => *old = fresh,
                (None, old) => old.overwrite(value)?,
            }
        }
        (self.batch, self.extents, self.centred) = (batch, extents, OnceLock::new());
        Ok(())
    }

    fn write_sample(&self, source: Source, out: TensorMut<'_>) -> Result<()> {
        self.form.driver.sample(self, source, out)
    }

    fn write_log_prob(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        match self.is_one_turn {
            true => self.write_scores_of_turn(value, out),
            false => self.form.driver.log_prob(self, value, out),
        }
    }

    fn write_prob(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        self.form.driver.prob(self, value, out)
    }

    fn sum_log_prob(&self, value: &TensorRef<'_>) -> Result<f64> {
        self.form.driver.sum_log_prob(self, value)
    }

    fn draw_one(&self, rng: &mut dyn Rng, dtype: DType) -> Result<f64> {
        self.form.driver.draw_one(self, rng, dtype)
    }

    fn score_one(&self, value: Scalar, dtype: DType) -> Result<f64> {
        self.form.driver.score_one(self, value, self.scores_in_f32(dtype))
    }

    fn write_tail(&self, op: TailOp, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        self.form.driver.tail(self, op, value, out)
    }

    fn write_log_prob_between(
        &self,
        low: &TensorRef<'_>,
        high: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        self.form.driver.between(self, [low, high], out)
    }

    fn write_gradient(&self, request: GradientRequest<'_, '_>) -> Result<f64> {
        self.form.driver.gradient(self, request)
    }

    fn is_reparameterized(&self) -> bool {
        self.form.driver.is_reparameterized()
    }

    fn write_moment(&self, moment: Moment, out: TensorMut<'_>) -> Result<()> {
        self.form.driver.moment(self, moment, out)
    }
}
