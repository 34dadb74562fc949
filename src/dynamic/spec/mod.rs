//! Distributions as versioned specs, in text and binary formats.

mod binary;
mod building;
mod fitting;
mod model;
mod numbers;
mod printing;
mod starts;
mod tensor;
mod text;
mod tree;

use self::model::{Spec, Value, deeper};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use self::building::Specified;
use self::numbers::Numbers;
use super::AnyDistribution;
use super::FamilyInfo;
use super::wrappers::{Given, arguments};
use crate::api::raw::RawDistribution;
use crate::compose::transforms::Transform;
use crate::drivers::instance::Instance;
use crate::dtype::{DType, Element, Float};
use crate::error::{Result, error};
use crate::tensor::AnyTensor;

impl Value {
    fn of_transform(transform: &dyn Transform) -> Result<Self> {
        let recipe = transform.recipe();
        if let Some(steps) = recipe.steps {
            return steps
                .iter()
                .map(|step| Self::of_transform(step))
                .collect::<Result<_>>()
                .map(Self::List);
        } else if !recipe.is_built_in {
            return Err(error!(
                Unsupported,
                "{}: only a built-in transform has a spec",
                transform.name()
            ));
        }
        let params = transform
            .params()
            .iter()
            .map(|(name, value)| Ok((name.to_owned(), Self::Numbers(Numbers::of(value)?))))
            .collect::<Result<_>>()?;
        Ok(Self::Transform(Spec { family: transform.name().to_owned(), params, ..Spec::default() }))
    }
}

impl Spec {
    fn of(d: &dyn RawDistribution, [dtype, sample_dtype]: [DType; 2]) -> Result<Self> {
        Ok(Self { dtype: Some(dtype), sample_dtype: Some(sample_dtype), ..Self::nested(d, 0)? })
    }

    fn nested(d: &dyn RawDistribution, depth: usize) -> Result<Self> {
        let part = |part| Self::nested(part, deeper(depth)?).map(Value::Family);
        let value = |given| match given {
            Given::Tensor(tensor) => Ok(Value::Numbers(Numbers::of(&tensor.as_tensor()?)?)),
            Given::One(one) => part(one),
            Given::Many(parts) => {
                parts.into_iter().map(part).collect::<Result<_>>().map(Value::List)
            }
            Given::Transform(transform) => Value::of_transform(&transform),
        };
        let is_known = |own: &Instance| {
            FamilyInfo::find(d.name()).is_ok_and(|known| known.0[0].is_related(own.form))
        };
        if d.structure().instance().is_some_and(|own| !is_known(own)) {
            return Err(error!(
                Family,
                "{}: a family of your own has a spec once `FamilyInfo::register` has taken it",
                d.name()
            ));
        }
        let params = arguments(d)?.into_iter().map(|(name, given)| Ok((name, value(given)?)));
        Ok(Self {
            family: d.name().to_owned(),
            params: params.collect::<Result<_>>()?,
            ..Self::default()
        })
    }

    fn write<S: Serializer>(spec: Result<Self>, serializer: S) -> Result<S::Ok, S::Error> {
        let spec = spec.map_err(ser::Error::custom)?;
        if serializer.is_human_readable() {
            printing::Document(&spec).serialize(serializer)
        } else {
            binary::write(&spec).map_err(ser::Error::custom)?.serialize(serializer)
        }
    }

    fn read<'de, D: Deserializer<'de>, T>(
        deserializer: D,
        build: impl FnOnce(Self) -> Result<T>,
    ) -> Result<T, D::Error> {
        let spec = match deserializer.is_human_readable() {
            // Inside a tagged or flattened enum, serde calls any format human-readable.
            true => match tree::Node::deserialize(deserializer)? {
                node if binary::is_record(&node) => {
                    binary::read(binary::Record::deserialize(node).map_err(de::Error::custom)?)
                }
                node => text::read(&node),
            },
            false => binary::read(binary::Record::deserialize(deserializer)?),
        };
        spec.and_then(build).map_err(de::Error::custom)
    }
}

fn parse(json: &str) -> Result<tree::Node> {
    serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|error| {
        // Serde passes on only the message of our own error.
        match error.to_string() {
            message if message.starts_with("cannot allocate") => error!(Shape, "{message}"),
            message => error!(Spec, "invalid JSON: {message}"),
        }
    })
}

impl AnyDistribution {
    /// Reads and validates a spec. Unlike serde's errors, this one keeps its kind.
    ///
    /// ```
    /// let json = r#"{"family": "gamma", "params": {"concentration": [2, 3.5], "rate": 1}, "dtype": "f32"}"#;
    /// let gamma = variate::AnyDistribution::from_json(json)?;
    /// assert_eq!(
    ///     gamma.to_json()?,
    ///     r#"{"version":1,"family":"gamma","params":{"concentration":[2.0,3.5],"rate":1.0},"dtype":"f32","sample_dtype":"f32"}"#
    /// );
    /// # Ok::<(), variate::Error>(())
    /// ```
    pub fn from_json(json: &str) -> Result<Self> {
        text::read(&parse(json)?)?.build()
    }

    /// The spec of a built-in family or wrapper, which reads back without loss.
    pub fn to_json(&self) -> Result<String> {
        printing::json(&Spec::of(self, [self.param_dtype(), self.dtype()])?)
    }
}

impl AnyTensor {
    /// Reads a tensor as a spec writes a parameter, in a real dtype: a number, nested lists, or
    /// `{"shape": [...], "data": [...]}`. A `bool` counts as 0 or 1.
    pub fn from_json(json: &str, dtype: DType) -> Result<Self> {
        let numbers = text::numbers("x", &parse(json)?, true)?;
        numbers
            .to_tensor("x", dtype)?
            .map_err(|offender| error!(Dtype, "{dtype} cannot hold {offender}"))
    }
}

impl Serialize for AnyDistribution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Spec::write(Spec::of(self, [self.param_dtype(), self.dtype()]), serializer)
    }
}

impl<'de> Deserialize<'de> for AnyDistribution {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Spec::read(deserializer, |spec| spec.build())
    }
}

impl Serialize for DType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for DType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

macro_rules! typed_specs {
    ($($_group:ident { $($_file:ident::$type:ident $([$draw:ident])? $(if $feature:literal)?,)* })*) => {
        $($($(#[cfg(feature = $feature)])? typed_specs!([P: Float $(, $draw: Element)?] $type<P $(, $draw)?>);)*)*
    };
    ([$($generics:tt)*] $type:ident<$($argument:ident),*>) => {
        impl<$($generics)*> Serialize for crate::$type<$($argument),*> {
            fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
                Spec::write(Spec::of(self, Self::DTYPES), serializer)
            }
        }

        impl<'de, $($generics)*> Deserialize<'de> for crate::$type<$($argument),*> {
            fn deserialize<R: Deserializer<'de>>(deserializer: R) -> Result<Self, R::Error> {
                Spec::read(deserializer, |spec| spec.typed())
            }
        }
    };
    ($($wrapper:ident),*) => {$(
        typed_specs!([D: Specified] $wrapper<D>);

        impl<D: Specified> Specified for crate::$wrapper<D> {
            const DTYPES: [DType; 2] = D::DTYPES;

            fn from_spec(spec: &Spec) -> Result<Self> {
                match spec.typed_wrapper()? {
                    Some(super::wrappers::Wrapped::$wrapper(wrapper)) => Ok(wrapper),
                    _ => Err(spec.is_no::<Self>()),
                }
            }
        }
    )*};
}

crate::families::with_families!(typed_specs);
typed_specs!(Censored, Hurdle, Independent, Joined, Mixture, Transformed, Truncated, ZeroInflated);
