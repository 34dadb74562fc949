//! Distributions as versioned specs, in text and binary formats.

mod binary;
mod text;
mod tree;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::distribution::{check_param_dtype, check_sample_dtype};
use super::{AnyDistribution, FamilyInfo};
use crate::distribution::{Builtin, Engine, Parameter, RawDistribution};
use crate::dtype::{DType, Element, Float, Scalar, with_element};
use crate::error::{Result, error};
use crate::tensor::shape::{element_count, indexed, unravel};
use crate::tensor::{AnyTensor, TensorRef, cast};

const VERSION: u32 = 1;

/// A spec as read, before validation.
struct Spec {
    family: String,
    params: Vec<(String, Numbers)>,
    dtype: Option<DType>,
    sample_dtype: Option<DType>,
}

/// A tensor that has no dtype yet.
struct Numbers {
    shape: Vec<usize>,
    data: Vec<Scalar>,
}

fn check_version(version: i128) -> Result<()> {
    match version == i128::from(VERSION) {
        true => Ok(()),
        false => Err(error!(
            Spec,
            "the spec has version {version}, but this release reads version {VERSION}"
        )),
    }
}

impl Numbers {
    fn of(tensor: &TensorRef<'_>) -> Self {
        Self {
            shape: tensor.shape().to_vec(),
            data: (0..tensor.len()).map(|i| tensor.at(i)).collect(),
        }
    }

    /// The tensor, or the first element that the dtype does not hold.
    fn to_tensor(&self, name: &str, dtype: DType) -> Result<Result<AnyTensor, String>> {
        let (count, given) = (element_count(&self.shape)?, self.data.len());
        if count != given {
            return Err(error!(Shape, "`{name}` has shape {:?}, but {given} numbers", self.shape));
        }
        let offender =
            |i: usize| format!("{} = {}", indexed(name, &unravel(i, &self.shape)), self.data[i]);
        with_element!(dtype, T => {
            let held = self.data.iter().enumerate().map(|(i, &value)| cast::<T>(value).ok_or_else(|| offender(i)));
            match held.collect::<Result<Vec<T>, String>>() {
                Ok(data) => AnyTensor::from_flat(data, &self.shape).map(Ok),
                Err(offender) => Ok(Err(offender)),
            }
        }, Ok(Err(name.to_owned())))
    }

    fn to_param(&self, param: &Parameter, float: DType) -> Result<AnyTensor> {
        let Parameter { name, constraint, .. } = *param;
        if constraint.is_integer() {
            return self
                .to_tensor(name, DType::I64)?
                .map_err(|it| error!(Parameter, "`{name}` must be {constraint}, but {it}"));
        }
        self.to_tensor(name, float)?.map_err(|it| {
            error!(Parameter, "`{name}` must be within the range of {float}, but {it}")
        })
    }
}

impl Spec {
    fn of(d: &dyn RawDistribution, [dtype, sample_dtype]: [DType; 2]) -> Result<Self> {
        let params = d.params();
        let foreign = |_| error!(Unsupported, "{}: only a built-in family has a spec", d.name());
        FamilyInfo::find(d.name())
            .and_then(|family| family.arrange(params.iter().collect()))
            .map_err(foreign)?;
        let params =
            params.iter().map(|(name, value)| (name.to_owned(), Numbers::of(value))).collect();
        Ok(Self {
            family: d.name().to_owned(),
            params,
            dtype: Some(dtype),
            sample_dtype: Some(sample_dtype),
        })
    }

    fn engine(&self, default: DType) -> Result<Engine> {
        let given = self.params.iter().map(|(name, numbers)| (name.as_str(), numbers)).collect();
        let (form, numbers) = FamilyInfo::find(&self.family)?.arrange(given)?;
        let named = |error: crate::Error| error.within(form.name);
        let float = check_param_dtype(self.dtype.unwrap_or(default)).map_err(named)?;
        let build = |float| {
            let values = numbers
                .iter()
                .zip(form.params)
                .map(|(numbers, param)| numbers.to_param(param, float));
            values
                .collect::<Result<_>>()
                .map_err(named)
                .map(|values| Engine::new(form, values, float))
        };
        build(float)?.map_err(|error| match build(DType::F64) {
            Ok(Ok(_)) => error!(Parameter, "{error}, once rounded to {float}"),
            _ => error,
        })
    }

    fn build(&self) -> Result<AnyDistribution> {
        let built = AnyDistribution::of_engine(self.engine(DType::F64)?);
        self.sample_dtype.map_or(Ok(built.clone()), |dtype| built.with_dtype(dtype))
    }

    fn write<S: Serializer>(spec: Result<Self>, serializer: S) -> Result<S::Ok, S::Error> {
        let spec = spec.map_err(ser::Error::custom)?;
        if serializer.is_human_readable() {
            text::write(&spec).serialize(serializer)
        } else {
            binary::write(&spec).serialize(serializer)
        }
    }

    fn read<'de, D: Deserializer<'de>, T>(
        deserializer: D,
        build: impl FnOnce(Self) -> Result<T>,
    ) -> Result<T, D::Error> {
        let spec = match deserializer.is_human_readable() {
            true => text::read(&tree::Node::deserialize(deserializer)?),
            false => binary::read(binary::Record::deserialize(deserializer)?),
        };
        spec.and_then(build).map_err(de::Error::custom)
    }

    /// Builds a family's own type. A dtype that the spec states must be the type's.
    fn typed<T: Builtin>(self, type_name: &str) -> Result<T> {
        let engine = self.engine(T::DTYPES[0])?;
        for (stated, own) in [self.dtype, self.sample_dtype].into_iter().zip(T::DTYPES) {
            if let Some(stated) = stated.filter(|stated| stated.as_base() != own) {
                return Err(error!(
                    Dtype,
                    "the spec states {stated} where this `{type_name}` has {own}"
                ));
            }
        }
        let dtype = check_sample_dtype(&engine, T::DTYPES[0], T::DTYPES[1]);
        let built = T::from_engine(engine)
            .ok_or_else(|| error!(Family, "a spec of `{}` is no `{type_name}`", self.family))?;
        dtype.map(|_| built)
    }
}

fn parse(json: &str) -> Result<tree::Node> {
    serde_json::from_str(json.trim_start_matches('\u{feff}'))
        .map_err(|error| error!(Spec, "invalid JSON: {error}"))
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

    /// The spec of a built-in family, which reads back without loss.
    pub fn to_json(&self) -> Result<String> {
        let tree = text::write(&Spec::of(self, [self.param_dtype(), self.dtype()])?);
        serde_json::to_string(&tree).map_err(|error| error!(Spec, "{error}"))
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
    (continuous { $($_a:ident::$real:ident,)* } discrete { $($_b:ident::$count:ident,)* }) => {
        $(typed_specs!($real<P>);)*
        $(typed_specs!($count<P, T>);)*
    };
    ($type:ident<P $(, $draw:ident)?>) => {
        impl<P: Float $(, $draw: Element)?> Serialize for crate::$type<P $(, $draw)?> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Spec::write(Spec::of(self, Self::DTYPES), serializer)
            }
        }

        impl<'de, P: Float $(, $draw: Element)?> Deserialize<'de> for crate::$type<P $(, $draw)?> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Spec::read(deserializer, |spec| spec.typed(stringify!($type)))
            }
        }
    };
}

crate::families::with_families!(typed_specs);
