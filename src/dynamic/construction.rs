//! Making an [`AnyDistribution`]: by name, from a typed one, or from another in other dtypes.

use std::sync::Arc;

use super::wrappers::{Given, Wrapped, arguments, is_wrapper};
use super::{AnyDistribution, Argument, FamilyInfo};
use crate::api::abilities::{Moments, Tails, Univariate};
use crate::api::gradient::ext::Gradients;
use crate::api::operations::TailOp;
use crate::api::pointers::forward_raw;
use crate::api::raw::{Distribution, RawDistribution};
use crate::api::role::Role;
use crate::api::shell::named;
use crate::api::support::Support;
use crate::compose::transforms;
use crate::drivers::instance::Instance;
use crate::dtype::{DType, Element, Float};
use crate::error::{Result, error};
use crate::tensor::{AnyTensor, TensorRef};

/// `dtype`, if a distribution may give its draws in it.
pub(super) fn check_sample_dtype(
    d: &dyn RawDistribution,
    param_dtype: DType,
    dtype: DType,
) -> Result<DType> {
    let (dtype, discrete) = (dtype.as_base(), d.support().is_discrete());
    fn is_coin(d: &dyn RawDistribution) -> bool {
        let structure = d.structure();
        structure.instance().is_some_and(|own| own.form.support() == Support::BINARY)
            || structure.base().is_some_and(is_coin)
    }
    let is_coin = d.support() == Support::BINARY && is_coin(d);
    named(d, || match discrete {
        true if dtype.is_integer() || dtype.is_floating() || (dtype == DType::BOOL && is_coin) => {
            Ok(dtype)
        }
        true => Err(error!(Dtype, "draws must be integers or floats, not {dtype}")),
        false if dtype == param_dtype => Ok(dtype),
        false => {
            Err(error!(Dtype, "draws have the dtype of the parameters, {param_dtype}, not {dtype}"))
        }
    })
}

pub(super) fn check_param_dtype(dtype: DType) -> Result<DType> {
    let refused = || error!(Dtype, "distribution parameters must be floats, not {dtype}");
    Some(dtype.as_base()).filter(|dtype| dtype.is_floating()).ok_or_else(refused)
}

impl AnyDistribution {
    /// The family or wrapper of this name, with the parameterisation that the names of `params`
    /// select. Draws of a discrete family are i32 until [`with_dtype`](Self::with_dtype) says
    /// otherwise; a wrapper has the dtypes of its parts.
    pub fn new<N: AsRef<str>, T: Into<Argument>>(
        family: &str,
        params: impl IntoIterator<Item = (N, T)>,
    ) -> Result<Self> {
        let (names, values): (Vec<N>, Vec<_>) =
            params.into_iter().map(|(name, value)| (name, value.into().0)).unzip();
        Self::assemble(family, names.iter().map(N::as_ref).zip(values).collect(), DType::F64)
    }

    /// `fallback` is the parameter dtype of a family without a float parameter.
    pub(super) fn assemble(
        family: &str,
        given: Vec<(&str, Given<Self>)>,
        fallback: DType,
    ) -> Result<Self> {
        if !is_wrapper(family) {
            let info = FamilyInfo::find(family)?;
            let tensors =
                given.into_iter().map(|(name, value)| Ok((name, value.into_tensor(family, name)?)));
            return info.build(tensors.collect::<Result<_>>()?, fallback).map(Self::of_instance);
        }
        let dtypes: Vec<_> = given
            .iter()
            .flat_map(|value| value.1.parts())
            .map(|part| (part.param_dtype, part.dtype))
            .collect();
        let (param_dtype, dtype) = dtypes.first().copied().unwrap_or((fallback, fallback));
        if let Some((other, _)) = dtypes.iter().find(|own| own.0 != param_dtype) {
            return Err(error!(
                Dtype,
                "{family}: its parts share one parameter dtype, but have {param_dtype} and {other}"
            ));
        }
        let inner = Wrapped::new(family, given, param_dtype)?.erased();
        let dtype = match inner.support().is_discrete() {
            true if dtypes.iter().all(|own| own.1 == dtype) => dtype,
            true => DType::I32,
            false => param_dtype,
        };
        Ok(Self { inner, param_dtype, dtype })
    }

    pub(super) fn of_instance(instance: Instance) -> Self {
        let dtype = if instance.support().is_discrete() { DType::I32 } else { instance.dtype };
        Self { param_dtype: instance.dtype, dtype, inner: Arc::new(instance) }
    }

    /// Erases the types of any distribution, your own too.
    pub fn from_typed<P: Float, S: Element>(
        distribution: impl Distribution<P, S> + 'static,
    ) -> Self {
        Self {
            param_dtype: distribution.param_dtype(),
            dtype: distribution.dtype(),
            inner: Arc::new(distribution),
        }
    }

    fn typed<P: Float, S: Element>(&self) -> Result<Typed> {
        let (own, asked) = ((self.param_dtype, self.dtype), (P::DTYPE, S::DTYPE));
        if own != asked {
            return Err(error!(Dtype, "{}: its dtypes are {own:?}, not {asked:?}", self.name()));
        }
        Ok(Typed(self.clone()))
    }

    /// This as a typed distribution, for generic code, if `P` and `S` are its dtypes.
    pub fn to_typed<P: Float, S: Element>(&self) -> Result<Box<dyn Distribution<P, S>>> {
        Ok(Box::new(self.typed::<P, S>()?))
    }

    /// Erases a distribution with its tails, moments and gradients; any that it lacks is an error when it is asked for.
    /// Quantiles are of type `Q`, which is f64 for a discrete distribution and else `P`.
    pub fn to_univariate<P: Float, S: Element, Q: Float>(
        &self,
    ) -> Result<Box<dyn Univariate<P, S, Q>>> {
        let (typed, own) = (self.typed::<P, S>()?, self.tail_dtype(TailOp::Quantile));
        if own != Q::DTYPE {
            return Err(error!(
                Dtype,
                "{}: its quantiles are {own}, not {}",
                self.name(),
                Q::DTYPE
            ));
        }
        Ok(Box::new(typed))
    }

    /// The same distribution, with draws of this dtype.
    pub fn with_dtype(&self, dtype: DType) -> Result<Self> {
        Ok(Self { dtype: check_sample_dtype(self, self.param_dtype, dtype)?, ..self.clone() })
    }

    /// The same built-in distribution, with its float parameters rounded to this dtype, and results
    /// in it.
    pub fn with_param_dtype(&self, dtype: DType) -> Result<Self> {
        let rebuilt = Self::rebuild(self, named(self, || check_param_dtype(dtype))?)?;
        if self.support().is_discrete() { rebuilt.with_dtype(self.dtype) } else { Ok(rebuilt) }
    }

    /// A copy of a built-in distribution that shares nothing with it.
    pub(crate) fn rebuild(d: &dyn RawDistribution, float: DType) -> Result<Self> {
        if let Some(instance) = d.structure().instance() {
            let copy = |value: TensorRef<'_>| {
                AnyTensor::converted(
                    &value,
                    if value.dtype().is_floating() { float } else { value.dtype() },
                )
            };
            let values = named(d, || instance.tensors().into_iter().map(copy).collect())?;
            return Instance::new(instance.form, values, float).map(Self::of_instance);
        }
        Self::rebuild_with(d, float, &mut |part| Self::rebuild(part, float))
    }

    /// A copy of a wrapper, around what `copy_part` makes of each of its parts in turn.
    pub(super) fn rebuild_with(
        d: &dyn RawDistribution,
        float: DType,
        copy_part: &mut dyn FnMut(&dyn RawDistribution) -> Result<Self>,
    ) -> Result<Self> {
        let params = d.params();
        let mut copy = |name: &str, given: Given<&dyn RawDistribution>| {
            let bound = params.0.iter().find(|param| {
                param.name == name && param.role == Role::Bound && param.origin.is_none()
            });
            Ok(match given {
                // The wrapper rounds a bound itself, unless it is a count's.
                Given::Tensor(value) if bound.is_some() => {
                    let given = bound
                        .and_then(|bound| bound.given.as_ref())
                        .filter(|_| value.dtype() == float);
                    Given::Tensor(given.map_or(Ok(value), AnyTensor::copied)?)
                }
                Given::Tensor(value) if value.dtype().is_floating() => {
                    Given::Tensor(named(d, || AnyTensor::converted(&value.as_tensor()?, float))?)
                }
                Given::Tensor(value) => Given::Tensor(value),
                Given::One(part) => Given::One(copy_part(part)?),
                Given::Many(parts) => {
                    Given::Many(parts.into_iter().map(&mut *copy_part).collect::<Result<_>>()?)
                }
                Given::Transform(transform) => {
                    Given::Transform(transforms::with_dtype(transform, float)?)
                }
            })
        };
        let (names, values): (Vec<_>, Vec<_>) = arguments(d)?.into_iter().unzip();
        let given =
            names.iter().zip(values).map(|(name, value)| Ok((name.as_str(), copy(name, value)?)));
        Self::assemble(d.name(), given.collect::<Result<_>>()?, float)
    }
}

/// One whose dtypes have been checked.
struct Typed(AnyDistribution);

impl RawDistribution for Typed {
    forward_raw!(mut this => this.0);
}

impl<P: Float, S: Element> Distribution<P, S> for Typed {}
impl<P: Float, S: Element, Q: Float> Tails<P, S, Q> for Typed {}
impl<P: Float, S: Element> Moments<P, S> for Typed {}
impl<P: Float, S: Element> Gradients<P, S> for Typed {}
