//! A document of a self-describing format, with its nesting bounded.

use std::fmt;

use serde::de::value::{self, MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::dtype::Scalar;
use crate::tensor::memory::try_push;

const MAX_DEPTH: usize = 64;

/// Once any crate turns on serde_json's `arbitrary_precision`, a number is a map from this to its text.
const JSON_NUMBER: &str = "$serde_json::private::Number";

pub(super) enum Node {
    Null,
    Number(Scalar),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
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
        visit_i128(value: i128) => Node::Number(Scalar::Int(value));
        visit_u128(value: u128) => Node::Number(Scalar::Float(value as f64));
        visit_f64(value: f64) => Node::Number(Scalar::Float(value));
        visit_str(value: &str) => Node::Text(value.to_owned());
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let (inner, mut items) = (self.deeper()?, Vec::new());
        while let Some(item) = access.next_element_seed(inner)? {
            try_push(&mut items, item).map_err(de::Error::custom)?;
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let (inner, mut entries) = (self.deeper()?, Vec::new());
        while let Some(key) = access.next_key::<String>()? {
            if key == JSON_NUMBER {
                let text: String = access.next_value()?;
                let float = text.parse().ok().filter(|x: &f64| x.is_finite()).map(Scalar::Float);
                let number = float.ok_or_else(|| de::Error::custom("number out of range"))?;
                return Ok(Node::Number(number));
            }
            try_push(&mut entries, (key, access.next_value_seed(inner)?))
                .map_err(de::Error::custom)?;
        }
        Ok(Node::Map(entries))
    }
}

fn entries<'de>(
    entries: Vec<(String, Node)>,
) -> MapDeserializer<'de, std::vec::IntoIter<(String, Node)>, value::Error> {
    MapDeserializer::new(entries.into_iter())
}

/// A document can be read again, as a type of ours.
impl<'de> Deserializer<'de> for Node {
    type Error = value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, value::Error> {
        match self {
            Self::Null => visitor.visit_unit(),
            Self::Number(Scalar::Bool(value)) => visitor.visit_bool(value),
            Self::Number(Scalar::Int(value)) => match i64::try_from(value) {
                Ok(value) => visitor.visit_i64(value),
                Err(_) => visitor.visit_i128(value),
            },
            Self::Number(Scalar::Float(value)) => visitor.visit_f64(value),
            Self::Text(text) => visitor.visit_string(text),
            Self::List(items) => SeqDeserializer::new(items.into_iter()).deserialize_any(visitor),
            Self::Map(own) => entries(own).deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, value::Error> {
        if let Self::Null = self { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &str,
        _variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, value::Error> {
        let Self::Map(own) = self else { return self.deserialize_any(visitor) };
        visitor.visit_enum(MapAccessDeserializer::new(entries(own)))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, value::Error> for Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
