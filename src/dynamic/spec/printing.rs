//! Writing the spec in formats that people read, such as JSON.

use std::io;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::model::{Spec, VERSION, Value};
use super::numbers::Numbers;
use crate::dtype::Scalar;
use crate::error::{Result, error};

/// A whole spec, with its version and dtypes.
pub(super) struct Document<'a>(pub &'a Spec);

struct Params<'a>(&'a Spec);

/// Row-major numbers as nested lists.
pub(super) struct Nested<'a>(pub &'a [usize], pub &'a [Scalar]);

impl Serialize for Document<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(5))?;
        map.serialize_entry("version", &i64::from(VERSION))?;
        map.serialize_entry("family", &self.0.family)?;
        map.serialize_entry("params", &Params(self.0))?;
        for (key, dtype) in [("dtype", self.0.dtype), ("sample_dtype", self.0.sample_dtype)] {
            dtype.map_or(Ok(()), |dtype| map.serialize_entry(key, &dtype))?;
        }
        map.end()
    }
}

impl Serialize for Params<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.params.iter().map(|(name, value)| (name, value)))
    }
}

fn pair<S: Serializer>(
    serializer: S,
    first: (&str, &impl Serialize),
    second: (&str, &impl Serialize),
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(Some(2))?;
    map.serialize_entry(first.0, first.1)?;
    map.serialize_entry(second.0, second.1)?;
    map.end()
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            // Nested lists would lose the axes after the first empty one.
            Self::Numbers(Numbers { shape, data }) if data.is_empty() => {
                pair(serializer, ("shape", shape), ("data", &Vec::<f64>::new()))
            }
            Self::Numbers(Numbers { shape, data }) => Nested(shape, data).serialize(serializer),
            Self::Family(spec) => {
                pair(serializer, ("family", &spec.family), ("params", &Params(spec)))
            }
            Self::Transform(spec) if spec.params.is_empty() => spec.family.serialize(serializer),
            Self::Transform(spec) => {
                pair(serializer, ("transform", &spec.family), ("params", &Params(spec)))
            }
            Self::List(items) => serializer.collect_seq(items),
        }
    }
}

impl Serialize for Nested<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.0, self.1[0]) {
            ([len, inner @ ..], _) => serializer
                .collect_seq(self.1.chunks(self.1.len() / len).map(|row| Nested(inner, row))),
            ([], Scalar::Bool(value)) => serializer.serialize_bool(value),
            ([], Scalar::Int(value)) => match i64::try_from(value) {
                Ok(value) => serializer.serialize_i64(value),
                Err(_) => serializer.serialize_u64(value as u64),
            },
            ([], Scalar::Float(value)) if value.is_finite() => serializer.serialize_f64(value),
            ([], Scalar::Float(value)) => {
                serializer.serialize_str(&value.to_string().to_lowercase())
            }
        }
    }
}

/// Bytes in memory, which is an error where it runs out.
struct Buffer(Vec<u8>);

impl io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_reserve(bytes.len())?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn json(spec: &Spec) -> Result<String> {
    let mut buffer = Buffer(Vec::new());
    serde_json::to_writer(&mut buffer, &Document(spec))
        .map_err(|_| error!(Shape, "cannot allocate the text of the spec"))?;
    String::from_utf8(buffer.0).map_err(|error| error!(Spec, "{error}"))
}
