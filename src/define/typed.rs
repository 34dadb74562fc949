//! What the type of a family holds.
//!
//! A single distribution keeps its parameters inline, so that building it and drawing or scoring a few values
//! allocates nothing. Any other call builds the general [`Instance`], once.

use std::fmt;
use std::sync::OnceLock;

use rand::Rng;

use crate::api::constraint::Parameter;
use crate::api::raw::RawDistribution;
use crate::define::family::Family;
use crate::drivers::elementwise::compiled::Compiled;
use crate::drivers::elementwise::driver::FEW_VALUES;
use crate::drivers::instance::{Form, Instance, MAX_INLINE};
use crate::dtype::{DType, Element, MAX_COUNT, Scalar};
use crate::error::Result;
use crate::random::Single;
use crate::simd::Number;
use crate::tensor::parallel::Memo;
use crate::tensor::{AnyTensor, AsTensor, TensorRef};

/// A type that [`family!`](crate::family) has declared.
pub trait Declared: RawDistribution + Sized {
    /// The dtypes of the parameters and of the draws.
    const OWN_DTYPES: [DType; 2];

    /// One for each constructor.
    fn forms() -> &'static [Form];

    /// From an instance of one of those.
    fn from_instance(instance: Instance) -> Self;
}

/// A family that is fitted from data alone.
pub trait Estimable: Declared {}

/// The type of a family with scalar parameters, such as [`Gamma`](crate::Gamma). [`family!`](crate::family) implements
/// it.
pub trait ScalarFamily: Declared {
    /// The [`Family`] of its first constructor.
    type Formulas;
}

/// The parameters of a distribution.
#[derive(Clone)]
#[expect(missing_debug_implementations, reason = "only `family!` names it")]
pub struct Typed {
    form: &'static Form,
    /// The place of the form, or `usize::MAX` unless the parameters are inline.
    place: usize,
    dtype: DType,
    /// One for each parameter; or the elements of the only one, if that has an axis.
    numbers: [f64; MAX_INLINE],
    len: usize,
    instance: OnceLock<Box<Instance>>,
}

/// A parameter that is a plain number and keeps its rule.
#[inline(always)]
pub fn number<T: Element>(value: &impl AsTensor<T>, param: &Parameter) -> Option<f64> {
    let number = value.as_number().map_or(f64::NAN, T::to_f64);
    // An integer just past 2^53 rounds to it.
    let is_exact = !param.constraint.is_integer() || number.abs() < MAX_COUNT;
    (param.rank == 0 && param.constraint.covers(number, number) && is_exact).then_some(number)
}

/// The results of [`number`], if they are the parameters of a distribution.
#[inline(always)]
pub fn related<F: Family<N>, const N: usize>(given: [Option<f64>; N]) -> Option<[f64; N]> {
    let mut numbers = [0.0; N];
    for j in 0..N {
        numbers[j] = given[j]?;
    }
    F::RELATIONS.iter().all(|relation| relation.holds(&numbers)).then_some(numbers)
}

/// The family's sampler on inline parameters, if they are of the form at this place. Else NaN.
#[inline(always)]
pub fn draw<F: Family<N>, const N: usize>(
    typed: &Typed,
    place: usize,
    rng: &mut dyn Rng,
    dtype: DType,
) -> f64 {
    if typed.place != place {
        return f64::NAN;
    }
    let mut params = [Number(0.0); N];
    params.iter_mut().zip(&typed.numbers).for_each(|(param, &number)| param.0 = number);
    F::sample(&mut Single { rng, dtype }, params).0
}

/// The family's compiled log density on inline f64 parameters, if they are of the form at this place. Else NaN.
#[inline(always)]
pub fn score(typed: &Typed, place: usize, compiled: &Compiled, value: Scalar) -> f64 {
    match compiled.score_one {
        Some(score) if typed.place == place && typed.dtype == DType::F64 => {
            score(&typed.numbers, value.to_f64())
        }
        _ => f64::NAN,
    }
}

/// Builds what [`Typed::inline`] cannot. Out of line, it leaves a constructor small enough to inline.
#[inline(never)]
pub fn general(
    form: &'static Form,
    dtype: DType,
    values: impl FnOnce() -> Result<Vec<AnyTensor>>,
) -> Result<Typed> {
    Instance::new(form, values()?, dtype).map(Typed::of)
}

/// A copy of an integer parameter.
pub fn copied(value: &TensorRef<'_>) -> Result<AnyTensor> {
    AnyTensor::copied(value)
}

/// Writes `normal(loc = 0, scale = 1)`.
pub fn display(d: &dyn RawDistribution, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    crate::api::printing::display(d, f)
}

impl Typed {
    /// From valid numbers for the form at a place.
    #[inline(always)]
    pub fn inline(forms: &'static [Form], place: usize, values: &[f64], dtype: DType) -> Self {
        let mut numbers = [0.0; MAX_INLINE];
        numbers[..values.len()].copy_from_slice(values);
        Self {
            form: &forms[place],
            place,
            dtype,
            numbers,
            len: values.len(),
            instance: OnceLock::new(),
        }
    }

    /// From one short vector, if the driver can draw from it as it is.
    #[inline(always)]
    pub(crate) fn of_vector<T: Element>(
        forms: &'static [Form],
        place: usize,
        value: &TensorRef<'_>,
    ) -> Option<Self> {
        let given = value
            .as_flat::<T>()
            .filter(|given| given.len() <= MAX_INLINE && value.shape().len() == 1)?;
        let numbers = std::array::from_fn(|j| given.get(j).map_or(0.0, |given| given.to_f64()));
        // The driver sees a copy, so that the compiler can keep these in registers.
        let is_taken = forms[place].driver.takes_numbers(&{ numbers }[..given.len()]);
        is_taken.then(|| Self {
            numbers,
            len: given.len(),
            ..Self::inline(forms, place, &[], T::DTYPE)
        })
    }

    /// From the general form.
    pub fn of(instance: Instance) -> Self {
        let mut own = Self::inline((instance.form.all)(), instance.form.place, &[], instance.dtype);
        own.instance = Box::new(instance).into();
        own.follow_instance();
        own
    }

    /// Keeps the instance's parameters inline too, if they are plain numbers.
    fn follow_instance(&mut self) {
        let Some(instance) = self.instance.get() else { return };
        if instance.batch.is_empty() && instance.elementwise().is_some() {
            (self.place, self.len) = (self.form.place, instance.extents.len());
            self.numbers
                .iter_mut()
                .zip(&instance.extents)
                .for_each(|(number, extent)| *number = extent.low);
        } else {
            self.place = usize::MAX;
        }
    }

    #[inline(always)]
    fn numbers(&self) -> Option<&[f64]> {
        (self.place != usize::MAX).then(|| &self.numbers[..self.len.min(MAX_INLINE)])
    }

    /// The general form.
    #[inline]
    pub fn instance(&self) -> &Instance {
        match self.instance.get() {
            Some(instance) => instance,
            None => self.build(),
        }
    }

    #[cold]
    fn build(&self) -> &Instance {
        let (numbers, params) = (&self.numbers[..self.len], self.form.params);
        let value = |(place, param): (usize, &Parameter)| {
            let given =
                if param.rank > 0 { numbers.as_tensor() } else { numbers[place].as_tensor() };
            AnyTensor::converted(
                &given,
                if param.constraint.is_integer() { DType::I64 } else { self.dtype },
            )
        };
        self.instance.get_or_build(|| {
            let values = params.iter().enumerate().map(value).collect::<Result<_>>();
            Box::new(
                values
                    .and_then(|values| Instance::new(self.form, values, self.dtype))
                    .expect("inline parameters are valid"),
            )
        })
    }

    /// The same distribution with results of another dtype, if it has no float parameter.
    pub fn with_dtype(&self, dtype: DType) -> Self {
        Self::of(self.instance().with_dtype(dtype))
    }

    /// See [`RawDistribution::batch_shape`].
    #[inline(always)]
    pub fn batch_shape(&self) -> &[usize] {
        if self.place == usize::MAX { self.instance().batch_shape() } else { &[] }
    }

    /// See [`RawDistribution::event_shape`].
    #[inline(always)]
    pub fn event_shape(&self) -> &[usize] {
        if self.place == usize::MAX { self.instance().event_shape() } else { &[] }
    }

    /// See [`RawDistribution::replace_params`].
    pub fn replace_params(&mut self, values: &[(&str, TensorRef<'_>)]) -> Result<()> {
        self.instance();
        self.instance.get_mut().map_or(Ok(()), |instance| instance.replace_params(values))?;
        self.follow_instance();
        Ok(())
    }

    /// A draw that [`draw`] has not made.
    #[inline(never)]
    pub fn draw_one(&self, rng: &mut dyn Rng, dtype: DType) -> Result<f64> {
        match self
            .numbers()
            .map_or(f64::NAN, |numbers| self.form.driver.draw_from_numbers(numbers, rng, dtype))
        {
            draw if draw.is_nan() => self.instance().draw_one(rng, dtype),
            draw => Ok(draw),
        }
    }

    /// See [`RawDistribution::score_one`].
    #[inline(never)]
    pub fn score_one(&self, value: Scalar, dtype: DType) -> Result<f64> {
        let in_f32 = self.dtype != DType::F64 && dtype != DType::F64;
        match self
            .numbers()
            .and_then(|numbers| self.form.driver.score_from_numbers(numbers, value, in_f32))
        {
            Some(score) => Ok(score),
            None => self.instance().score_one(value, dtype),
        }
    }

    /// See [`RawDistribution::sum_log_prob`].
    #[inline(always)]
    pub fn sum_log_prob(&self, value: &TensorRef<'_>) -> Result<f64> {
        let mut scores = [0.0; FEW_VALUES];
        if let Some((numbers, values)) = self.numbers().zip(value.as_flat::<f64>())
            && let Some(scores) = scores.get_mut(..values.len())
            && self.form.driver.scores_from_numbers(numbers, values, scores)
        {
            // So few are summed in order, as in bulk.
            return Ok(scores.iter().fold(0.0, |total, score| total + score));
        }
        self.instance().sum_log_prob(value)
    }

    /// Writes it as a struct of this name.
    pub fn debug(&self, f: &mut fmt::Formatter<'_>, name: &str) -> fmt::Result {
        self.instance().debug(f, name)
    }
}

impl PartialEq for Typed {
    fn eq(&self, other: &Self) -> bool {
        self.instance() == other.instance()
    }
}
