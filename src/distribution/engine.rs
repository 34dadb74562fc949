//! The one implementation behind every built-in family.

use std::fmt;
use std::sync::{Arc, OnceLock};

use rand::Rng;
use smallvec::SmallVec;

use super::constraint::Extents;
use super::joint::{Joint, Prepared};
use super::params::Entry;
use super::raw::{AsRaw, unsupported};
use super::rows::Rows;
use super::shell::{expect_levels, expect_ordered, scored_shape};
use super::{Elementwise, GradientRequest, Kind, Structure, Summary, defaults};
use super::{Moment, Parameter, Params, RawDistribution, Relation, Support, TailOp, check_params};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::random::{Alias, Source};
use crate::simd::exponentiate;
use crate::tensor::parallel::Memo;
use crate::tensor::reduce::Extent;
use crate::tensor::shape::{Shape, join, split_event};
use crate::tensor::{AnyTensor, Dense, Part, TensorMut, TensorRef, parallel, reduce};

/// One parameterisation of a family.
pub(crate) struct Form {
    pub name: &'static str,
    /// Every parameterisation of the family.
    pub all: fn() -> &'static [Form],
    pub params: &'static [Parameter],
    pub method: Driver,
}

#[derive(Clone, Copy)]
pub(crate) enum Driver {
    Scalar(&'static dyn Method),
    Joint(&'static dyn Joint),
}

impl Form {
    pub(crate) fn support(&self, engine: Option<&Engine>) -> Support {
        match self.method {
            Driver::Scalar(method) => method.support(engine),
            Driver::Joint(joint) => joint.support(),
        }
    }

    /// The axes of an event.
    pub(crate) fn rank(&self) -> usize {
        if let Driver::Joint(joint) = self.method { joint.rank() } else { 0 }
    }

    pub(crate) fn is_reparameterized(&self) -> bool {
        match self.method {
            Driver::Scalar(method) => {
                method.elementwise().is_some_and(|family| !family.support.is_discrete())
            }
            Driver::Joint(joint) => joint.is_reparameterized(),
        }
    }

    pub(crate) fn relations(&self) -> &'static [Relation] {
        self.scalar().map_or(&[], |method| method.relations())
    }

    #[inline]
    pub(crate) fn scalar(&self) -> Option<&'static dyn Method> {
        if let Driver::Scalar(method) = self.method { Some(method) } else { None }
    }

    /// A summary of one distribution of a family with scalar parameters.
    pub(crate) fn summary(&self, params: &[f64], summary: Summary) -> Option<f64> {
        let columns: SmallVec<[_; 4]> = params.iter().map(std::slice::from_ref).collect();
        Some(super::tails::summary(self.scalar()?.elementwise()?, &columns, 0, summary))
    }
}

/// One block of results.
pub(crate) enum Scores<'a> {
    Single(&'a [f32]),
    Double(&'a [f64]),
}

/// Where blocks of log densities go.
pub(crate) enum Sink<'a, 'b> {
    Store(&'a mut Part<'b>),
    /// Stores their exponentials.
    Exponentiate(&'a mut Part<'b>),
    Add(&'a mut f64),
}

impl Sink<'_, '_> {
    pub(crate) fn take(
        &mut self,
        start: usize,
        scores: Scores<'_>,
        spare: &mut [f64],
    ) -> Result<()> {
        match (self, scores) {
            (Self::Store(part), Scores::Single(scores)) => part.store(start, scores)?,
            (Self::Store(part), Scores::Double(scores)) => part.store(start, scores)?,
            (Self::Add(total), Scores::Single(scores)) => **total += reduce::sum(scores),
            (Self::Add(total), Scores::Double(scores)) => **total += reduce::sum(scores),
            (Self::Exponentiate(part), Scores::Double(scores)) => {
                let probs = &mut spare[..scores.len()];
                exponentiate(scores, probs);
                part.store(start, probs)?;
            }
            (Self::Exponentiate(_), Scores::Single(_)) => unreachable!("`prob` is computed in f64"),
        }
        Ok(())
    }
}

/// Scores a range of positions into a sink.
pub(crate) type Scorer<'a> = dyn Fn(std::ops::Range<usize>, Sink<'_, '_>) -> Result<()> + Sync + 'a;

/// How a kind of scalar family computes. Values and outputs have been checked against the batch shape.
pub(crate) trait Method: Sync {
    fn support(&self, engine: Option<&Engine>) -> Support;

    fn elementwise(&self) -> Option<&Elementwise> {
        None
    }

    fn finite(&self) -> Option<&super::finite::Finite> {
        None
    }

    fn relations(&self) -> &'static [Relation] {
        &[]
    }

    /// Rules beyond the constraints and relations.
    fn check(&self, _form: &Form, _values: &[TensorRef<'_>], _extents: &[Extent]) -> Result<()> {
        Ok(())
    }

    fn sample(&self, engine: &Engine, source: Source, out: TensorMut<'_>) -> Result<()>;

    /// Draws each element from the element of the batch at its `chosen` position.
    fn sample_chosen(
        &self,
        engine: &Engine,
        source: Source,
        chosen: &[usize],
        out: TensorMut<'_>,
    ) -> Result<()>;

    fn draw_one(&self, engine: &Engine, rng: &mut dyn Rng, dtype: DType) -> Result<f64>;

    /// Prepares to score `value` broadcast to `shape`, in f32 if `single`, and hands `run` the
    /// function that does it.
    fn score(
        &self,
        engine: &Engine,
        value: &TensorRef<'_>,
        shape: &[usize],
        single: bool,
        run: &mut dyn FnMut(&Scorer<'_>) -> Result<()>,
    ) -> Result<()>;

    fn score_one(&self, engine: &Engine, value: Scalar, single: bool) -> Result<f64>;

    /// The levels of a quantile have been checked.
    fn tail(
        &self,
        engine: &Engine,
        op: TailOp,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()>;

    /// The ends are in order.
    fn between(&self, engine: &Engine, ends: [&TensorRef<'_>; 2], out: TensorMut<'_>)
    -> Result<()>;

    fn moment(&self, engine: &Engine, moment: Summary, out: TensorMut<'_>) -> Result<()>;

    fn gradient(&self, engine: &Engine, request: GradientRequest<'_, '_>) -> Result<f64>;
}

/// Tables that are built from the parameters on first use.
#[derive(Clone, Default)]
pub(crate) struct Cache {
    /// The first count, and a table for draws from there on.
    pub alias: OnceLock<Option<Arc<(f64, Alias)>>>,
    pub rows: OnceLock<Arc<Rows>>,
    pub chunks: OnceLock<Arc<super::chunks::Chunks>>,
    pub one: OnceLock<super::family::One>,
    /// The location and the same law about 0, if it has a location that is not 0.
    pub centred: OnceLock<Option<Arc<(Dense, Engine)>>>,
    pub short: OnceLock<Option<Box<super::gradient::Short>>>,
}

impl Cache {
    /// Drops all but `short`, which is updated in place.
    fn clear_tables(&mut self) {
        let Self { alias, rows, chunks, one, centred, short: _ } = self;
        drop((alias.take(), rows.take(), chunks.take(), one.take(), centred.take()));
    }
}

/// Validated parameters, and the form that gives them meaning.
#[derive(Clone)]
pub(crate) struct Engine {
    pub form: &'static Form,
    /// Floats in `dtype`, integers in i64. Clones share them until one is changed.
    pub values: Arc<[AnyTensor]>,
    pub batch: Shape,
    pub extents: Extents,
    pub dtype: DType,
    pub cache: Cache,
    /// The factorisations of a vector or matrix family.
    pub joint: Option<Arc<Prepared>>,
    /// Whether a periodic density is taken as 0 outside the support.
    pub is_one_turn: bool,
}

type Tensors<'a> = SmallVec<[TensorRef<'a>; 4]>;

fn tensors(values: &[AnyTensor]) -> Tensors<'_> {
    values.iter().filter_map(|value| value.as_tensor().ok()).collect()
}

impl Engine {
    /// Validates one value for each parameter of `form`; the float ones must be of `dtype`.
    pub(crate) fn new(form: &'static Form, values: Vec<AnyTensor>, dtype: DType) -> Result<Self> {
        Self::unnamed(form, values, dtype).map_err(|error| error.within(form.name))
    }

    /// The same, without the family's name in front of an error.
    pub(crate) fn unnamed(
        form: &'static Form,
        mut values: Vec<AnyTensor>,
        dtype: DType,
    ) -> Result<Self> {
        let borrowed: Tensors<'_> =
            values.iter().map(AnyTensor::as_tensor).collect::<Result<_>>()?;
        let (batch, extents) = check_params(form, &borrowed, dtype)?;
        let joint = Prepared::new(form, &borrowed, dtype)?.map(Arc::new);
        drop(borrowed);
        for value in values.iter_mut().filter(|v| v.dtype().is_integer() && v.dtype() != DType::I64)
        {
            *value = value.cast(DType::I64)?;
        }
        Ok(Self {
            form,
            values: values.into(),
            batch,
            extents,
            dtype,
            cache: Cache::default(),
            joint,
            is_one_turn: false,
        })
    }

    pub(crate) fn tensors(&self) -> Tensors<'_> {
        tensors(&self.values)
    }

    #[inline]
    fn method(&self, operation: &str) -> Result<&'static dyn Method> {
        self.form.scalar().ok_or_else(|| unsupported(operation))
    }

    /// Draws each event from the element of the batch at its `chosen` position. The source's
    /// positions count events.
    pub(crate) fn sample_chosen(&self, source: Source, chosen: &[usize]) -> Result<Dense> {
        match &self.joint {
            Some(joint) => joint.sample_chosen(&self.batch, source, chosen),
            None => Dense::collect(&[chosen.len()], |out| {
                self.method("sample")?.sample_chosen(self, source, chosen, out)
            }),
        }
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

    /// The same family, with other parameters.
    pub(crate) fn with_values(&self, values: Vec<AnyTensor>) -> Result<Self> {
        Ok(Self { is_one_turn: self.is_one_turn, ..Self::new(self.form, values, self.dtype)? })
    }

    pub(crate) fn elementwise(&self) -> Option<&'static Elementwise> {
        self.form.scalar()?.elementwise()
    }

    pub(crate) fn finite(&self) -> Option<&'static super::finite::Finite> {
        self.form.scalar()?.finite()
    }

    pub(crate) fn has_link(&self) -> bool {
        // Where every parameter is 1, a family that has links has one.
        self.elementwise().is_some_and(|family| (family.law.link)(&[1.0; 4]).is_some())
    }

    pub(crate) fn is_periodic(&self) -> bool {
        !self.is_one_turn && self.elementwise().is_some_and(|family| family.law.is_periodic)
    }

    pub(crate) fn on_one_turn(&self) -> Self {
        Self { is_one_turn: true, cache: Cache::default(), ..self.clone() }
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
        Ok(self.cache.centred.get_or_try(build)?.as_deref().map(|pair| (&pair.0, &pair.1)))
    }

    /// The scores of a periodic family, within its support alone.
    fn write_scores_of_turn(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        let [low, high] = self.as_raw().ends(&self.batch)?;
        let scores = Dense::collect(out.shape(), |out| self.write_scores(value, out, false))?;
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
        let family = self.elementwise();
        if family.is_none_or(|family| !family.relations.is_empty()) || values.len() > 4 {
            return Ok(false);
        }
        let mut checked = [(&[][..], Extent::EMPTY); 4];
        for ((&place, (_, value)), slot) in places.iter().zip(values).zip(&mut checked) {
            let Some(flat) = value
                .as_flat::<f64>()
                .filter(|_| self.values[place].is_row_major_of(value.shape()))
            else {
                return Ok(false);
            };
            *slot = (flat, self.form.params[place].check(value, self.dtype)?);
        }
        self.unshare()?;
        self.cache.clear_tables();
        for ((&place, (_, value)), (flat, extent)) in places.iter().zip(values).zip(checked) {
            Arc::make_mut(&mut self.values)[place].overwrite(value)?;
            self.extents[place] = extent;
            self.cache
                .short
                .get_mut()
                .into_iter()
                .flatten()
                .for_each(|short| short.replace(place, flat));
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

    pub(crate) fn is_single(&self) -> bool {
        self.batch.iter().all(|&len| len == 1)
    }

    /// The parameters of a batch of one.
    #[inline]
    pub(crate) fn single_params(&self) -> [f64; 4] {
        std::array::from_fn(|i| self.extents.get(i).map_or(0.0, |extent| extent.low))
    }

    /// Whether f32 arithmetic is enough to score values of this dtype.
    #[inline]
    pub(super) fn scores_in_f32(&self, value: DType) -> bool {
        self.dtype != DType::F64 && value != DType::F64
    }

    /// Scores a few f64 under a single distribution one by one, sooner than a block could be set up.
    fn write_few_scores(&self, value: &TensorRef<'_>, out: &mut TensorMut<'_>) -> Option<()> {
        let values =
            value.as_flat::<f64>().filter(|values| values.len() <= 12 && self.is_single())?;
        let (family, scores) = (self.elementwise()?, out.as_flat_of::<f64>(value.shape())?);
        let one = self.cache.one.get_or_build(|| (family.one)(self.single_params()));
        values.iter().zip(scores).try_for_each(|(&x, score)| {
            *score = (one.score)(one, x);
            score.is_finite().then_some(())
        })
    }

    fn write_scores(
        &self,
        value: &TensorRef<'_>,
        mut out: TensorMut<'_>,
        exponentiate: bool,
    ) -> Result<()> {
        // The exponential turns an absolute error into a relative one, too large in f32.
        let single =
            !exponentiate && out.dtype() != DType::F64 && self.scores_in_f32(value.dtype());
        if !single && !exponentiate && self.write_few_scores(value, &mut out).is_some() {
            return Ok(());
        }
        let (shape, mut out) = (Shape::from_slice(out.shape()), Some(out));
        self.method("log_prob")?.score(self, value, &shape, single, &mut |scorer| {
            out.take().map_or(Ok(()), |out| {
                out.fill(1, &|mut part| {
                    let range = part.range();
                    scorer(
                        range,
                        if exponentiate {
                            Sink::Exponentiate(&mut part)
                        } else {
                            Sink::Store(&mut part)
                        },
                    )
                })
            })
        })
    }

    pub(crate) fn debug(&self, f: &mut fmt::Formatter<'_>, name: &str) -> fmt::Result {
        let mut fields = f.debug_struct(name);
        for (name, value) in self.params().iter() {
            fields.field(name, value);
        }
        fields.finish()
    }
}

impl PartialEq for Engine {
    fn eq(&self, other: &Self) -> bool {
        (self.form.name, self.form.params) == (other.form.name, other.form.params)
            && self.dtype == other.dtype
            && self.values == other.values
    }
}

impl RawDistribution for Engine {
    fn name(&self) -> &str {
        self.form.name
    }

    #[inline]
    fn batch_shape(&self) -> &[usize] {
        &self.batch
    }

    fn support(&self) -> Support {
        self.form.support(Some(self))
    }

    #[inline]
    fn event_shape(&self) -> &[usize] {
        self.joint.as_ref().map_or(&[], |joint| &joint.event)
    }

    fn structure(&self) -> Structure<'_> {
        Structure(Some(Kind::Family(self)))
    }

    fn params(&self) -> Params<'_> {
        let values = self.tensors().into_iter().enumerate();
        Params(values.map(|(place, value)| Entry::of(self.form, place, value)).collect())
    }

    fn replace_params(&mut self, values: &[(&str, TensorRef<'_>)]) -> Result<()> {
        let params = self.form.params;
        let place = |name: &str| params.iter().position(|param| param.name == name);
        let places =
            values.iter().map(|value| place(value.0).ok_or_else(|| self.params().lacks(value.0)));
        let places = places.collect::<Result<SmallVec<[_; 4]>>>()?;
        if self.overwrite(&places, values)? {
            return Ok(());
        }
        let mut merged = tensors(&self.values);
        for (&place, (_, value)) in places.iter().zip(values) {
            merged[place] = value.clone();
        }
        let checked = check_params(self.form, &merged, self.dtype)?;
        let joint = Prepared::new(self.form, &merged, self.dtype)?;
        drop(merged);
        // Whatever must be allocated comes first, so that a failure changes nothing.
        let mut fresh = SmallVec::<[_; 4]>::new();
        for (&place, (_, value)) in places.iter().zip(values) {
            let old = &self.values[place];
            let reusable = old.is_row_major_of(value.shape()) && fresh.iter().all(Option::is_none);
            fresh.push((!reusable).then(|| AnyTensor::converted(value, old.dtype())).transpose()?);
        }
        self.unshare()?;
        let same_shapes = fresh.iter().all(Option::is_none);
        for ((&place, (_, value)), fresh) in places.iter().zip(values).zip(fresh) {
            match (fresh, &mut Arc::make_mut(&mut self.values)[place]) {
                (Some(fresh), old) => *old = fresh,
                (None, old) => old.overwrite(value)?,
            }
        }
        (self.batch, self.extents) = checked;
        let short = self.cache.short.take().flatten();
        self.cache.clear_tables();
        // Kept, so that a later call need not allocate it again.
        if let Some(mut short) = short.filter(|_| same_shapes) {
            self.tensors().iter().enumerate().for_each(|(place, value)| {
                short.replace(place, value.as_flat().unwrap_or_default())
            });
            self.cache.short = Some(short).into();
        }
        match (joint, self.joint.as_mut().and_then(Arc::get_mut)) {
            (Some(new), Some(old)) => *old = new,
            (new, _) => self.joint = new.map(Arc::new),
        }
        Ok(())
    }

    fn write_sample(&self, source: Source, out: TensorMut<'_>) -> Result<()> {
        match &self.joint {
            Some(joint) => joint.write_sample(source, out),
            None => self.method("sample")?.sample(self, source, out),
        }
    }

    fn write_log_prob(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        match &self.joint {
            Some(joint) => joint.write_log_prob(value, out),
            None if self.is_one_turn => self.write_scores_of_turn(value, out),
            None => self.write_scores(value, out, false),
        }
    }

    fn write_prob(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        match self.joint {
            Some(_) => defaults::write_prob(self, value, out),
            None => self.write_scores(value, out, true),
        }
    }

    fn sum_log_prob(&self, value: &TensorRef<'_>) -> Result<f64> {
        let Some(method) = self.form.scalar() else { return defaults::sum_log_prob(self, value) };
        let (shape, mut total) = (scored_shape(&self.batch, &[], value.shape())?, 0.0);
        method.score(self, value, &shape, self.scores_in_f32(value.dtype()), &mut |scorer| {
            total = parallel::sum(0..shape.iter().product(), 1, &|range| {
                let mut partial = 0.0;
                scorer(range, Sink::Add(&mut partial)).map(|()| partial)
            })?;
            Ok(())
        })?;
        Ok(total)
    }

    #[inline]
    fn draw_one(&self, rng: &mut dyn Rng, dtype: DType) -> Result<f64> {
        self.method("sample_one")?.draw_one(self, rng, dtype)
    }

    #[inline]
    fn score_one(&self, value: Scalar, dtype: DType) -> Result<f64> {
        if let Some(one) = self.cache.one.get().filter(|_| !self.scores_in_f32(dtype))
            && let score = (one.score)(one, value.to_f64())
            && score.is_finite()
        {
            return Ok(score);
        }
        self.method("log_prob_one")?.score_one(self, value, self.scores_in_f32(dtype))
    }

    fn write_tail(&self, op: TailOp, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        let method = self.method(op.name())?;
        expect_levels(op, value)?;
        method.tail(self, op, value, out)
    }

    fn write_log_prob_between(
        &self,
        low: &TensorRef<'_>,
        high: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        let method = self.method("log_prob_between")?;
        expect_ordered(low, high)?;
        method.between(self, [low, high], out)
    }

    fn write_gradient(&self, request: GradientRequest<'_, '_>) -> Result<f64> {
        match &self.joint {
            Some(joint) => joint.write_gradient(self, request),
            None => self.method("a gradient")?.gradient(self, request),
        }
    }

    fn is_reparameterized(&self) -> bool {
        self.form.is_reparameterized()
    }

    fn write_moment(&self, moment: Moment, out: TensorMut<'_>) -> Result<()> {
        match &self.joint {
            Some(joint) => joint.write_moment(moment, out),
            None => self.method(moment.name())?.moment(self, moment.into(), out),
        }
    }
}

/// The type of a built-in family.
pub(crate) trait Builtin: Sized {
    /// Those of the parameters and of the draws.
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    const OWN_DTYPES: [DType; 2];

    fn name_of_family() -> &'static str;

    /// `None` if the engine is of another family.
    fn from_engine(engine: Engine) -> Option<Self>;
}
