//! The spec in formats that do not describe themselves, such as postcard.

use serde::{Deserialize, Serialize};

use super::model::{Spec, VERSION, Value, check_version, deeper};
use super::numbers::Numbers;
use super::tree::Node;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, error};
use crate::tensor::TryVec;

/// The order of fields and variants is part of the format.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    family: String,
    params: Vec<(String, Token)>,
    dtype: Option<DType>,
    sample_dtype: Option<DType>,
}

/// The `count` members of a nested value follow it in the same list, so reading the format itself
/// never recurses.
#[derive(Serialize, Deserialize)]
enum Token {
    Floats { shape: Vec<usize>, data: Vec<f64> },
    Integers { shape: Vec<usize>, data: Vec<i64> },
    Family { name: String, count: usize },
    Transform { name: String, count: usize },
    List { count: usize },
}

fn push(name: &str, value: &Value, tokens: &mut Vec<(String, Token)>) -> Result<()> {
    let token = match value {
        // Integer parameters are within 2^53, so they pass through f64 unharmed.
        Value::Numbers(Numbers { shape, data }) if matches!(data.first(), Some(Scalar::Int(_))) => {
            Token::Integers {
                shape: shape.clone(),
                data: data.iter().map(|n| n.to_f64() as i64).try_vec()?,
            }
        }
        Value::Numbers(Numbers { shape, data }) => {
            Token::Floats { shape: shape.clone(), data: data.iter().map(|x| x.to_f64()).try_vec()? }
        }
        Value::Family(spec) => {
            Token::Family { name: spec.family.clone(), count: spec.params.len() }
        }
        Value::Transform(spec) => {
            Token::Transform { name: spec.family.clone(), count: spec.params.len() }
        }
        Value::List(items) => Token::List { count: items.len() },
    };
    tokens.push((name.to_owned(), token));
    match value {
        Value::Family(spec) | Value::Transform(spec) => {
            spec.params.iter().try_for_each(|(name, value)| push(name, value, tokens))
        }
        Value::List(items) => items.iter().try_for_each(|item| push("", item, tokens)),
        Value::Numbers(_) => Ok(()),
    }
}

pub(super) fn write(spec: &Spec) -> Result<Record> {
    let mut params = Vec::new();
    spec.params.iter().try_for_each(|(name, value)| push(name, value, &mut params))?;
    Ok(Record {
        version: VERSION,
        family: spec.family.clone(),
        params,
        dtype: spec.dtype,
        sample_dtype: spec.sample_dtype,
    })
}

/// Whether a document is a [`Record`], by position or by name. A spec in text has a map for `params`.
pub(super) fn is_record(node: &Node) -> bool {
    let is_tokens = |node: &Node| {
        let is_token = |token: &Node| matches!(token, Node::List(pair) if matches!(pair[..], [Node::Text(_), Node::Map(_)]));
        matches!(node, Node::List(tokens) if tokens.first().is_some_and(is_token))
    };
    match node {
        Node::List(fields) => fields.get(2).is_some_and(is_tokens),
        Node::Map(fields) => fields.iter().any(|(key, value)| key == "params" && is_tokens(value)),
        _ => false,
    }
}

type Tokens = std::vec::IntoIter<(String, Token)>;

/// The next value. A list holds no list.
fn pop(tokens: &mut Tokens, depth: usize, in_list: bool) -> Result<(String, Value)> {
    let malformed = || error!(Spec, "the nesting of the spec is malformed");
    let (name, token) = tokens.next().ok_or_else(malformed)?;
    let mut spec = |family, count, depth| {
        let params = (0..count).map(|_| pop(tokens, depth, false)).collect::<Result<_>>();
        params.map(|params| Spec { family, params, ..Spec::default() })
    };
    let value = match token {
        Token::Floats { shape, data } => {
            Value::Numbers(Numbers { shape, data: data.into_iter().map(Scalar::Float).try_vec()? })
        }
        Token::Integers { shape, data } => Value::Numbers(Numbers {
            shape,
            data: data.into_iter().map(|n| Scalar::Int(n.into())).try_vec()?,
        }),
        Token::Family { name, count } => Value::Family(spec(name, count, deeper(depth)?)?),
        Token::Transform { name, count } => Value::Transform(spec(name, count, deeper(depth)?)?),
        Token::List { .. } if in_list => return Err(malformed()),
        Token::List { count } => {
            Value::List((0..count).map(|_| Ok(pop(tokens, depth, true)?.1)).collect::<Result<_>>()?)
        }
    };
    Ok((name, value))
}

pub(super) fn read(
    Record { version, family, params, dtype, sample_dtype }: Record,
) -> Result<Spec> {
    check_version(version.into())?;
    let (mut tokens, mut params) = (params.into_iter(), Vec::new());
    while tokens.len() > 0 {
        params.push(pop(&mut tokens, 0, false)?);
    }
    Ok(Spec { family, params, dtype, sample_dtype })
}
