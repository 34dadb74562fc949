//! The one implementation behind every built-in family.

use std::fmt;
use std::sync::{Arc, OnceLock};

use rand::Rng;
use smallvec::SmallVec;

use super::constraint::Extents;
use super::rows::Rows;
use super::shell::scored_shape;
use super::{Moment, Parameter, Params, RawDistribution, Relation, Support, TailOp, check_params};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, error};
use crate::random::{Alias, Source};
use crate::simd::exponentiate;
use crate::tensor::reduce::Extent;
use crate::tensor::shape::Shape;
use crate::tensor::violations::{Condition, Domain, describe, expect_within};
use crate::tensor::{AnyTensor, Part, TensorMut, TensorRef, parallel, reduce};

/// One parameterisation of a family.
pub(crate) struct Form {
    pub name: &'static str,
    pub params: &'static [Parameter],
    pub method: &'static dyn Method,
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

/// How a kind of family computes. Values and outputs have been checked against the batch shape.
pub(crate) trait Method: Sync {
    fn support(&self, engine: Option<&Engine>) -> Support;

    fn relations(&self) -> &'static [Relation] {
        &[]
    }

    /// Rules beyond the constraints and relations.
    fn check(&self, _form: &Form, _values: &[TensorRef<'_>], _extents: &[Extent]) -> Result<()> {
        Ok(())
    }

    fn sample(&self, engine: &Engine, source: Source, out: TensorMut<'_>) -> Result<()>;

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

    fn moment(&self, engine: &Engine, moment: Moment, out: TensorMut<'_>) -> Result<()>;
}

/// Tables that are built from the parameters on first use.
#[derive(Clone, Default)]
pub(crate) struct Cache {
    /// The first count, and a table for draws from there on.
    pub alias: OnceLock<Option<Arc<(f64, Alias)>>>,
    pub rows: OnceLock<Result<Arc<Rows>>>,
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
}

type Tensors<'a> = SmallVec<[TensorRef<'a>; 4]>;

fn tensors(values: &[AnyTensor]) -> Tensors<'_> {
    values.iter().filter_map(|value| value.as_tensor().ok()).collect()
}

impl Engine {
    /// Validates one value for each parameter of `form`; the float ones must be of `dtype`.
    pub(crate) fn new(
        form: &'static Form,
        mut values: Vec<AnyTensor>,
        dtype: DType,
    ) -> Result<Self> {
        let mut build = || {
            let borrowed: Tensors<'_> =
                values.iter().map(AnyTensor::as_tensor).collect::<Result<_>>()?;
            let (batch, extents) = check_params(form, &borrowed, dtype)?;
            drop(borrowed);
            let mut values = std::mem::take(&mut values);
            for value in
                values.iter_mut().filter(|v| v.dtype().is_integer() && v.dtype() != DType::I64)
            {
                *value = value.cast(DType::I64)?;
            }
            Ok(Self { form, values: values.into(), batch, extents, dtype, cache: Cache::default() })
        };
        build().map_err(|error: crate::Error| error.within(form.name))
    }

    pub(crate) fn tensors(&self) -> Tensors<'_> {
        tensors(&self.values)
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
    fn scores_in_f32(&self, value: DType) -> bool {
        self.dtype != DType::F64 && value != DType::F64
    }

    fn write_scores(
        &self,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
        exponentiate: bool,
    ) -> Result<()> {
        // The exponential turns an absolute error into a relative one, too large in f32.
        let single =
            !exponentiate && out.dtype() != DType::F64 && self.scores_in_f32(value.dtype());
        let (shape, mut out) = (Shape::from_slice(out.shape()), Some(out));
        self.form.method.score(self, value, &shape, single, &mut |scorer| {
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
        self.form.method.support(Some(self))
    }

    fn params(&self) -> Params<'_> {
        self.form.params.iter().map(|param| param.name).zip(self.tensors()).collect()
    }

    fn replace_params(&mut self, values: &[(&str, TensorRef<'_>)]) -> Result<()> {
        let params = self.form.params;
        let place = |name: &str| {
            params.iter().position(|param| param.name == name).ok_or_else(|| {
                let names: Vec<_> = params.iter().map(|param| param.name).collect();
                error!(
                    Parameter,
                    "no parameter is called `{name}`; this one was built from {names:?}"
                )
            })
        };
        let mut merged = tensors(&self.values);
        for (name, value) in values {
            merged[place(name)?] = value.clone();
        }
        let checked = check_params(self.form, &merged, self.dtype)?;
        drop(merged);
        // Whatever must be allocated comes first, so that a failure changes nothing.
        let mut fresh = SmallVec::<[_; 4]>::new();
        for (name, value) in values {
            let old = &self.values[place(name)?];
            let reusable = old.is_row_major_of(value.shape()) && fresh.iter().all(Option::is_none);
            fresh.push((!reusable).then(|| AnyTensor::converted(value, old.dtype())).transpose()?);
        }
        for ((name, value), fresh) in values.iter().zip(fresh) {
            match (fresh, &mut Arc::make_mut(&mut self.values)[place(name)?]) {
                (Some(fresh), old) => *old = fresh,
                (None, old) => old.overwrite(value)?,
            }
        }
        (self.batch, self.extents) = checked;
        self.cache = Cache::default();
        Ok(())
    }

    fn write_sample(&self, source: Source, out: TensorMut<'_>) -> Result<()> {
        self.form.method.sample(self, source, out)
    }

    fn write_log_prob(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        self.write_scores(value, out, false)
    }

    fn write_prob(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        self.write_scores(value, out, true)
    }

    fn sum_log_prob(&self, value: &TensorRef<'_>) -> Result<f64> {
        let (shape, mut total) = (scored_shape(&self.batch, &[], value.shape())?, 0.0);
        self.form.method.score(
            self,
            value,
            &shape,
            self.scores_in_f32(value.dtype()),
            &mut |scorer| {
                total = parallel::sum(0..shape.iter().product(), &|range| {
                    let mut partial = 0.0;
                    scorer(range, Sink::Add(&mut partial)).map(|()| partial)
                })?;
                Ok(())
            },
        )?;
        Ok(total)
    }

    fn draw_one(&self, rng: &mut dyn Rng, dtype: DType) -> Result<f64> {
        self.form.method.draw_one(self, rng, dtype)
    }

    #[inline]
    fn score_one(&self, value: Scalar, dtype: DType) -> Result<f64> {
        self.form.method.score_one(self, value, self.scores_in_f32(dtype))
    }

    fn write_tail(&self, op: TailOp, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        match (op.is_inverse(), op.is_log()) {
            (true, true) => {
                expect_within("log_p", value, Domain(f64::NEG_INFINITY, 0.0, "at most 0"))?
            }
            (true, false) => expect_within("p", value, Domain::PROBABILITY)?,
            (false, _) => {}
        }
        self.form.method.tail(self, op, value, out)
    }

    fn write_log_prob_between(
        &self,
        low: &TensorRef<'_>,
        high: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        if let Some(index) = Condition::NotAbove.violations(low, high, 1)?.first.first() {
            let (low, high) = (describe("low", low, index), describe("high", high, index));
            return Err(error!(Value, "`low` must be at most `high`, but {low} and {high}"));
        }
        self.form.method.between(self, [low, high], out)
    }

    fn write_moment(&self, moment: Moment, out: TensorMut<'_>) -> Result<()> {
        self.form.method.moment(self, moment, out)
    }
}

/// The type of a built-in family.
#[cfg_attr(not(feature = "serde"), expect(dead_code))]
pub(crate) trait Builtin: Sized {
    /// Those of the parameters and of the draws.
    const DTYPES: [DType; 2];

    /// `None` if the engine is of another family.
    fn from_engine(engine: Engine) -> Option<Self>;
}
