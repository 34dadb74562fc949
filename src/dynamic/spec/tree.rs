//! A document of a self-describing format, with its nesting bounded.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::dtype::Scalar;

const MAX_DEPTH: usize = 64;

pub(super) enum Node {
    Null,
    Number(Scalar),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Number(Scalar::Bool(value)) => serializer.serialize_bool(*value),
            Self::Number(Scalar::Int(value)) => serializer.serialize_i64(*value as i64),
            Self::Number(Scalar::Float(value)) if value.is_finite() => {
                serializer.serialize_f64(*value)
            }
            Self::Number(Scalar::Float(value)) => {
                serializer.serialize_str(&value.to_string().to_lowercase())
            }
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(entries) => {
                serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Depth(0).deserialize(deserializer)
    }
}

#[derive(Clone, Copy)]
struct Depth(usize);

impl Depth {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.0 < MAX_DEPTH {
            Ok(Self(self.0 + 1))
        } else {
            Err(E::custom(format!("nested more than {MAX_DEPTH} deep")))
        }
    }
}

impl<'de> DeserializeSeed<'de> for Depth {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! leaves {
    ($($method:ident($($value:ident: $rust:ty)?) => $node:expr;)*) => {$(
        fn $method<E: de::Error>(self $(, $value: $rust)?) -> Result<Node, E> { Ok($node) }
    )*};
}

impl<'de> Visitor<'de> for Depth {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a string, a list or a map")
    }

    leaves! {
        visit_unit() => Node::Null;
        visit_none() => Node::Null;
        visit_bool(value: bool) => Node::Number(Scalar::Bool(value));
        visit_i64(value: i64) => Node::Number(Scalar::Int(value.into()));
        visit_u64(value: u64) => Node::Number(Scalar::Int(value.into()));
        visit_f64(value: f64) => Node::Number(Scalar::Float(value));
        visit_str(value: &str) => Node::Text(value.to_owned());
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let inner = self.deeper()?;
        std::iter::from_fn(|| access.next_element_seed(inner).transpose())
            .collect::<Result<_, _>>()
            .map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let (inner, mut entries) = (self.deeper()?, Vec::new());
        while let Some(key) = access.next_key()? {
            entries.push((key, access.next_value_seed(inner)?));
        }
        Ok(Node::Map(entries))
    }
}
