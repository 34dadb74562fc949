//! Tensors of every dtype, saved without loss.

use num_complex::Complex;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::numbers::Numbers;
use super::printing::Nested;
use super::text;
use super::tree::Node;
use crate::dtype::{DType, Scalar, Stored};
use crate::error::{Result, error};
use crate::tensor::{AnyTensor, TryVec};

const VERSION: u32 = 1;

/// The binary form. The order of fields and variants is part of the format.
#[derive(Serialize, Deserialize)]
#[serde(rename = "AnyTensor")]
struct Record {
    version: u32,
    dtype: DType,
    shape: Vec<usize>,
    name: Option<String>,
    data: Data,
}

/// The elements in row-major order. A complex number is two floats, and a u64 has the bits of an i64.
#[derive(Serialize, Deserialize)]
enum Data {
    Singles(Vec<f32>),
    Doubles(Vec<f64>),
    Integers(Vec<i64>),
    Strings(Vec<String>),
}

fn numbers(tensor: &AnyTensor) -> Result<Vec<Scalar>> {
    if !tensor.dtype().is_complex() {
        return Ok(Numbers::of(&tensor.as_tensor()?)?.data);
    }
    let wide = tensor.cast(DType::COMPLEX128)?;
    wide.view::<Complex<f64>>()?.iter().flat_map(|z| [z.re, z.im]).map(Scalar::Float).try_vec()
}

fn from_numbers(data: Vec<Scalar>, dtype: DType, shape: &[usize]) -> Result<AnyTensor> {
    fn pairs<T: Stored + Copy>(parts: &AnyTensor, shape: &[usize]) -> Result<AnyTensor>
    where
        Complex<T>: Stored,
    {
        let parts = parts.view::<T>()?;
        let pairs =
            parts.as_slice().unwrap_or_default().chunks(2).map(|z| Complex::new(z[0], z[1]));
        AnyTensor::from_flat(pairs.try_vec()?, shape)
    }
    let (real, shape_of_parts) = match dtype {
        DType::COMPLEX64 => (DType::F32, [shape, &[2]].concat()),
        DType::COMPLEX128 => (DType::F64, [shape, &[2]].concat()),
        _ => (dtype, shape.to_vec()),
    };
    let parts = Numbers { shape: shape_of_parts, data }.to_tensor("data", real)?;
    let parts = parts.map_err(|offender| error!(Dtype, "{dtype} cannot hold {offender}"))?;
    match dtype {
        DType::COMPLEX64 => pairs::<f32>(&parts, shape),
        DType::COMPLEX128 => pairs::<f64>(&parts, shape),
        _ => Ok(parts),
    }
}

impl Record {
    fn of(tensor: &AnyTensor) -> Result<Self> {
        let (dtype, numbers) = (tensor.dtype(), || numbers(tensor).map(Vec::into_iter));
        let data = match dtype {
            DType::STRING => Data::Strings(tensor.view::<String>()?.iter().cloned().try_vec()?),
            DType::F64 | DType::COMPLEX128 => {
                Data::Doubles(numbers()?.map(Scalar::to_f64).try_vec()?)
            }
            _ if dtype.is_floating() || dtype.is_complex() => {
                Data::Singles(numbers()?.map(|x| x.to_f64() as f32).try_vec()?)
            }
            _ => Data::Integers(numbers()?.map(|n| n.to_integer().unwrap_or(0) as i64).try_vec()?),
        };
        let (shape, name) = (tensor.shape().to_vec(), tensor.name().map(String::from));
        Ok(Self { version: VERSION, dtype, shape, name, data })
    }

    fn tensor(self) -> Result<AnyTensor> {
        check_version(self.version.into())?;
        let (dtype, shape) = (self.dtype.as_base(), &self.shape);
        let integer =
            |n: i64| if dtype == DType::U64 { n.cast_unsigned().into() } else { n.into() };
        let numbers = match self.data {
            Data::Strings(strings) if dtype == DType::STRING => {
                return Ok(named(AnyTensor::from_flat(strings, shape)?, self.name));
            }
            Data::Strings(_) => return Err(error!(Dtype, "{dtype} cannot hold strings")),
            Data::Singles(data) => data.into_iter().map(|x| Scalar::Float(x.into())).try_vec()?,
            Data::Doubles(data) => data.into_iter().map(Scalar::Float).try_vec()?,
            Data::Integers(data) => data.into_iter().map(|n| Scalar::Int(integer(n))).try_vec()?,
        };
        Ok(named(from_numbers(numbers, dtype, shape)?, self.name))
    }
}

fn named(tensor: AnyTensor, name: Option<String>) -> AnyTensor {
    name.into_iter().fold(tensor, AnyTensor::with_name)
}

fn check_version(version: i128) -> Result<()> {
    match version == i128::from(VERSION) {
        true => Ok(()),
        false => Err(error!(
            Spec,
            "the tensor has version {version}, but this release reads version {VERSION}"
        )),
    }
}

fn from_text(node: &Node) -> Result<AnyTensor> {
    let [version, dtype, shape, name, data] =
        text::fields("a tensor", node, ["version", "dtype", "shape", "name", "data"])?;
    if let Some(version) = version {
        check_version(
            text::integer(version).ok_or_else(|| error!(Spec, "`version` must be an integer"))?,
        )?;
    }
    let (Some(Node::Text(dtype)), Some(Node::List(shape)), Some(data @ Node::List(items))) =
        (dtype, shape, data)
    else {
        return Err(error!(
            Spec,
            "a tensor needs `dtype`, a name, and the lists `shape` and `data`"
        ));
    };
    let (dtype, shape) = (DType::from_name(dtype)?.as_base(), text::lengths("a tensor", shape)?);
    let string = |node: &Node| match node {
        Node::Text(text) => Ok(text.clone()),
        _ => {
            Err(error!(Dtype, "a tensor's name, and the data of a string tensor, must be strings"))
        }
    };
    let tensor = match dtype {
        DType::STRING => AnyTensor::from_flat(items.iter().map(string).try_vec_ok()?, &shape)?,
        _ => from_numbers(text::numbers("data", data, true)?.data, dtype, &shape)?,
    };
    Ok(named(tensor, name.map(string).transpose()?))
}

/// In text it is a map of `version`, `dtype`, `shape`, `name` if it has one, and flat `data`.
impl Serialize for AnyTensor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return Record::of(self).map_err(ser::Error::custom)?.serialize(serializer);
        }
        let mut map = serializer.serialize_map(Some(4 + self.name().iter().len()))?;
        map.serialize_entry("version", &i64::from(VERSION))?;
        map.serialize_entry("dtype", &self.dtype())?;
        map.serialize_entry("shape", self.shape())?;
        self.name().map_or(Ok(()), |name| map.serialize_entry("name", name))?;
        if let Ok(strings) = self.view::<String>() {
            map.serialize_entry("data", &strings.iter().try_vec().map_err(ser::Error::custom)?)?;
        } else {
            let numbers = numbers(self).map_err(ser::Error::custom)?;
            let each = numbers.chunks(1).map(|number| Nested(&[], number)).try_vec();
            map.serialize_entry("data", &each.map_err(ser::Error::custom)?)?;
        }
        map.end()
    }
}

impl<'de> Deserialize<'de> for AnyTensor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Record::deserialize(deserializer)?.tensor().map_err(de::Error::custom);
        }
        // Inside a tagged or flattened enum, serde calls any format human-readable.
        let node = Node::deserialize(deserializer)?;
        let is_record = match &node {
            Node::List(fields) => matches!(fields[..], [.., Node::Map(_)]),
            Node::Map(fields) => {
                fields.iter().any(|field| field.0 == "data" && matches!(field.1, Node::Map(_)))
            }
            _ => false,
        };
        let tensor = match is_record {
            true => Record::deserialize(node).map_err(de::Error::custom)?.tensor(),
            false => from_text(&node),
        };
        tensor.map_err(de::Error::custom)
    }
}
