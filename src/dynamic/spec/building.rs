//! From a spec to the distribution that it describes.

use std::sync::Arc;

use super::model::{Spec, Value};
use crate::api::raw::RawDistribution;
use crate::compose::transforms::{self, Chain, Transform};
use crate::define::typed::Declared;
use crate::drivers::instance::Instance;
use crate::dtype::DType;
use crate::dynamic::construction::{check_param_dtype, check_sample_dtype};
use crate::dynamic::naming::{arrange, suggestion};
use crate::dynamic::wrappers::{Given, Wrapped, is_wrapper};
use crate::dynamic::{AnyDistribution, FamilyInfo};
use crate::error::{Error, Result, error};

/// A built-in family, or a wrapper of such a type.
pub trait Specified: RawDistribution + Sized {
    /// Those of the parameters and of the draws.
    const DTYPES: [DType; 2];

    fn from_spec(spec: &Spec) -> Result<Self>;
}

impl<T: Declared> Specified for T {
    const DTYPES: [DType; 2] = T::OWN_DTYPES;

    fn from_spec(spec: &Spec) -> Result<Self> {
        let instance =
            (!is_wrapper(&spec.family)).then(|| spec.instance(T::OWN_DTYPES[0])).transpose()?;
        instance
            .filter(|own| own.form.is_related(&T::forms()[0]))
            .map(T::from_instance)
            .ok_or_else(|| spec.is_no::<T>())
    }
}

impl Value {
    pub(super) fn transform(&self, float: DType) -> Result<Arc<dyn Transform>> {
        let spec = match self {
            Self::Transform(spec) => spec,
            Self::List(steps) => {
                return Ok(Arc::new(Chain::new(
                    steps.iter().map(|step| step.transform(float)).collect::<Result<Vec<_>>>()?,
                )?));
            }
            _ => return Err(error!(Spec, "`transform` must be a transform, or a list of them")),
        };
        let Some((name, params, build)) =
            transforms::ALL.iter().find(|entry| entry.0 == spec.family)
        else {
            return Err(error!(
                Family,
                "unknown transform `{}`{}",
                spec.family,
                suggestion(&spec.family, transforms::ALL.iter().map(|entry| entry.0))
            ));
        };
        let numbers = arrange(name, &[params], spec.numbers()?)?.1;
        build(
            numbers
                .into_iter()
                .zip(*params)
                .map(|(numbers, param)| numbers.to_floats(param, float))
                .collect::<Result<_>>()
                .map_err(|error| error.within(name))?,
        )
    }

    pub(super) fn families(&self) -> Vec<&Spec> {
        match self {
            Self::Family(spec) => vec![spec],
            Self::List(items) => items.iter().flat_map(Self::families).collect(),
            _ => Vec::new(),
        }
    }
}

impl Spec {
    pub(super) fn numbers(&self) -> Result<Vec<(&str, &super::numbers::Numbers)>> {
        let numbers = self.params.iter().map(|(name, value)| match value {
            Value::Numbers(numbers) => Ok((name.as_str(), numbers)),
            _ => Err(error!(Spec, "{}: `{name}` must be numbers", self.family)),
        });
        numbers.collect()
    }

    fn instance(&self, float: DType) -> Result<Instance> {
        let (form, numbers) = FamilyInfo::find(&self.family)?.arrange(self.numbers()?)?;
        let build = |float| {
            let values = numbers
                .iter()
                .zip(form.params)
                .map(|(numbers, param)| numbers.to_param(param, float));
            values
                .collect::<Result<_>>()
                .map_err(|error| error.within(form.name))
                .map(|values| Instance::new(form, values, float))
        };
        build(float)?.map_err(|error| match build(DType::F64) {
            Ok(Ok(_)) => error!(Parameter, "{error}, once rounded to {float}"),
            _ => error,
        })
    }

    /// The arguments of a wrapper.
    fn arguments<D>(
        &self,
        float: DType,
        part: &dyn Fn(&Self) -> Result<D>,
    ) -> Result<Vec<(&str, Given<D>)>> {
        let given = |name: &str, value: &Value| {
            Ok(match (name, value) {
                ("transform", _) => Given::Transform(value.transform(float)?),
                ("axes", Value::Numbers(axes)) => Given::Tensor(
                    axes.to_tensor(name, DType::I64)?
                        .map_err(|it| error!(Parameter, "`axes` must be an integer, but {it}"))?,
                ),
                // The wrapper knows whether these are counts.
                ("low" | "high", Value::Numbers(bound)) => {
                    Given::Tensor(bound.to_floats(name, DType::F64)?)
                }
                (_, Value::Numbers(numbers)) => Given::Tensor(numbers.to_floats(name, float)?),
                (_, Value::Family(spec)) => Given::One(part(spec)?),
                (_, Value::List(items))
                    if items.iter().all(|item| matches!(item, Value::Family(_))) =>
                {
                    Given::Many(value.families().into_iter().map(part).collect::<Result<_>>()?)
                }
                _ => {
                    return Err(error!(
                        Spec,
                        "`{name}` must be numbers, a spec, or a list of specs"
                    ));
                }
            })
        };
        let all = self.params.iter().map(|(name, value)| Ok((name.as_str(), given(name, value)?)));
        all.collect::<Result<_>>().map_err(|error: Error| error.within(&self.family))
    }

    /// The parameter dtype that it states, or else the first that a part does.
    pub(super) fn stated_dtype(&self) -> Option<DType> {
        self.dtype.or_else(|| {
            self.params.iter().flat_map(|param| param.1.families()).find_map(Self::stated_dtype)
        })
    }

    pub(super) fn build(&self) -> Result<AnyDistribution> {
        self.build_in(
            check_param_dtype(self.stated_dtype().unwrap_or(DType::F64))
                .map_err(|error| error.within(&self.family))?,
        )
    }

    fn build_in(&self, float: DType) -> Result<AnyDistribution> {
        if let Some(stated) = self.dtype.filter(|stated| stated.as_base() != float) {
            return Err(error!(
                Dtype,
                "{}: a part has the dtype of the whole, {float}, not {stated}", self.family
            ));
        }
        let built = match is_wrapper(&self.family) {
            true => AnyDistribution::assemble(
                &self.family,
                self.arguments(float, &|part| part.build_in(float))?,
                float,
            )?,
            false => AnyDistribution::of_instance(self.instance(float)?),
        };
        self.sample_dtype.map_or(Ok(built.clone()), |dtype| built.with_dtype(dtype))
    }

    /// Builds a distribution's own type. A dtype that the spec states must be the type's.
    pub(super) fn typed<T: Specified>(&self) -> Result<T> {
        for (stated, own) in [self.dtype, self.sample_dtype].into_iter().zip(T::DTYPES) {
            if let Some(stated) = stated.filter(|stated| stated.as_base() != own) {
                return Err(error!(
                    Dtype,
                    "the spec states {stated} where this `{}` has {own}",
                    short_name::<T>()
                ));
            }
        }
        let built = T::from_spec(self)?;
        check_sample_dtype(&built, T::DTYPES[0], T::DTYPES[1]).map(|_| built)
    }

    pub(super) fn typed_wrapper<D: Specified>(&self) -> Result<Option<Wrapped<D>>> {
        let float = D::DTYPES[0];
        // Its copula is no `D`. Whatever else is amiss is reported by the general path.
        if let ("joined", Some((marginals, copula))) = (&*self.family, self.joined_parts()) {
            let marginals = marginals.iter().map(|part| part.typed()).collect::<Result<_>>()?;
            let joined = crate::Joined::of(marginals, &copula.build_in(float)?, float)?;
            return Ok(Some(Wrapped::Joined(joined)));
        }
        is_wrapper(&self.family)
            .then(|| {
                Wrapped::new(
                    &self.family,
                    self.arguments(D::DTYPES[0], &Self::typed)?,
                    D::DTYPES[0],
                )
            })
            .transpose()
    }

    /// The marginals and the copula, if it has just those, and all are specs.
    pub(super) fn joined_parts(&self) -> Option<(Vec<&Self>, &Self)> {
        let (list @ Value::List(items), Value::Family(copula)) =
            (self.get("marginals")?, self.get("copula")?)
        else {
            return None;
        };
        let is_flat = items.iter().all(|item| matches!(item, Value::Family(_)));
        (is_flat && self.params.len() == 2).then(|| (list.families(), copula))
    }

    pub(super) fn is_no<T>(&self) -> Error {
        error!(Family, "a spec of `{}` is no `{}`", self.family, short_name::<T>())
    }
}

/// The name of a type, without its path and its arguments.
fn short_name<T>() -> &'static str {
    std::any::type_name::<T>()
        .split('<')
        .next()
        .and_then(|path| path.rsplit("::").next())
        .unwrap_or_default()
}
