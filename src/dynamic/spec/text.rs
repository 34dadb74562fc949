//! Reading the spec in formats that people read, such as JSON.

use super::model::{Spec, Value, check_version, deeper};
use super::numbers::Numbers;
use super::tree::Node;
use crate::dtype::{DType, Scalar};
use crate::dynamic::naming::suggestion;
use crate::error::{Result, error};
use crate::tensor::memory::try_push;
use crate::tensor::shape::indexed;

/// The values of the allowed keys of a map. Null counts as absent.
pub(super) fn fields<'a, const N: usize>(
    what: &str,
    node: &'a Node,
    keys: [&str; N],
) -> Result<[Option<&'a Node>; N]> {
    let Node::Map(entries) = node else {
        return Err(error!(Spec, "{what} must be a map with the keys {keys:?}"));
    };
    let mut values = [None; N];
    for (key, value) in entries {
        let Some(place) = keys.iter().position(|known| known == key) else {
            return Err(error!(
                Spec,
                "{what} has the unknown key `{key}`{}",
                suggestion(key, keys.into_iter())
            ));
        };
        if values[place].replace(value).is_some() {
            return Err(error!(Spec, "{what} has the key `{key}` twice"));
        }
    }
    Ok(values.map(|value| value.filter(|value| !matches!(value, Node::Null))))
}

pub(super) fn integer(node: &Node) -> Option<i128> {
    match node {
        Node::Number(Scalar::Bool(_)) => None,
        Node::Number(number) => number.to_integer(),
        _ => None,
    }
}

/// What a parameter of this name holds.
fn value(name: &str, node: &Node, depth: usize) -> Result<Value> {
    let transform = |family: &str, params| {
        Value::Transform(Spec { family: family.to_owned(), params, ..Spec::default() })
    };
    Ok(match (name, node) {
        ("components" | "marginals" | "transform", Node::List(items)) => {
            Value::List(items.iter().map(|item| value(name, item, depth)).collect::<Result<_>>()?)
        }
        ("base" | "components" | "copula" | "marginals", _) => Value::Family(
            nested(node, deeper(depth)?).map_err(|error| error.within(&format!("`{name}`")))?,
        ),
        ("transform", Node::Text(family)) => transform(family, Vec::new()),
        ("transform", _) => match fields("a transform", node, ["transform", "params"])? {
            [Some(Node::Text(family)), None] => transform(family, Vec::new()),
            [Some(Node::Text(family)), Some(Node::Map(params))] => {
                transform(family, values(params, deeper(depth)?)?)
            }
            _ => {
                return Err(error!(
                    Spec,
                    "a transform needs `transform`, a name, and perhaps `params`, a map"
                ));
            }
        },
        _ => Value::Numbers(numbers(name, node, false)?),
    })
}

/// An optional bound may be null.
fn values(params: &[(String, Node)], depth: usize) -> Result<Vec<(String, Value)>> {
    let has_base = params.iter().any(|param| param.0 == "base");
    let given = params.iter().filter(|(name, node)| {
        !(has_base && matches!((name.as_str(), node), ("low" | "high", Node::Null)))
    });
    given.map(|(name, node)| Ok((name.clone(), value(name, node, depth)?))).collect()
}

pub(super) fn read(node: &Node) -> Result<Spec> {
    nested(node, 0)
}

fn nested(node: &Node, depth: usize) -> Result<Spec> {
    // The version comes first: a later one may have keys that this one lacks.
    if let Node::Map(entries) = node
        && let Some((_, version)) =
            entries.iter().find(|entry| entry.0 == "version" && !matches!(entry.1, Node::Null))
    {
        check_version(
            integer(version).ok_or_else(|| error!(Spec, "`version` must be an integer"))?,
        )?;
    }
    let [_, family, params, dtype, sample_dtype] =
        fields("a spec", node, ["version", "family", "params", "dtype", "sample_dtype"])?;
    let none = Node::Map(Vec::new());
    let (Some(Node::Text(family)), Node::Map(params)) = (family, params.unwrap_or(&none)) else {
        return Err(error!(
            Spec,
            "a spec needs `family`, a name, and `params`, a map from names to numbers"
        ));
    };
    let dtype_of = |node: &Node| match (node, integer(node).map(i32::try_from)) {
        (Node::Text(name), _) => DType::from_name(name),
        (_, Some(Ok(code))) => DType::from_code(code),
        _ => Err(error!(Dtype, "a dtype must be a name, such as \"f32\"")),
    };
    Ok(Spec {
        family: family.clone(),
        params: values(params, depth)?,
        dtype: dtype.map(dtype_of).transpose()?,
        sample_dtype: sample_dtype.map(dtype_of).transpose()?,
    })
}

pub(super) fn lengths(of: &str, shape: &[Node]) -> Result<Vec<usize>> {
    let lengths =
        shape.iter().map(|len| usize::try_from(integer(len)?).ok()).collect::<Option<_>>();
    lengths.ok_or_else(|| error!(Shape, "the shape of {of} must be a list of lengths"))
}

/// A tensor: a number, nested lists, or a map of its shape and flat data.
pub(super) fn numbers(name: &str, node: &Node, allow_bool: bool) -> Result<Numbers> {
    if let Node::Map(_) = node {
        let [shape, data] = fields(&format!("`{name}`"), node, ["shape", "data"])?;
        let (Some(Node::List(shape)), Some(data @ Node::List(_))) = (shape, data) else {
            return Err(error!(Spec, "`{name}` as a map needs the lists `shape` and `data`"));
        };
        let shape = lengths(&format!("`{name}`"), shape)?;
        return Ok(Numbers { shape, data: numbers(name, data, allow_bool)?.data });
    }
    let (mut tensor, mut first) = (Numbers { shape: Vec::new(), data: Vec::new() }, Some(node));
    while let Some(Node::List(items)) = first {
        tensor.shape.push(items.len());
        first = items.first();
    }
    flatten(name, node, allow_bool, &mut Vec::new(), &mut tensor)?;
    Ok(tensor)
}

fn flatten(
    name: &str,
    node: &Node,
    allow_bool: bool,
    index: &mut Vec<usize>,
    tensor: &mut Numbers,
) -> Result<()> {
    let number = match (node, tensor.shape.get(index.len())) {
        (Node::List(items), Some(&len)) if items.len() == len => {
            return items.iter().enumerate().try_for_each(|(i, item)| {
                index.push(i);
                flatten(name, item, allow_bool, index, tensor)?;
                index.pop();
                Ok(())
            });
        }
        (Node::List(_), _) | (_, Some(_)) => {
            let (place, shape) = (indexed(name, index), &tensor.shape);
            return Err(error!(
                Shape,
                "`{name}` is ragged: it starts with shape {shape:?}, which {place} does not fit"
            ));
        }
        (Node::Number(Scalar::Bool(_)), _) if !allow_bool => None,
        (Node::Number(number), _) => Some(*number),
        (Node::Text(text), _) if text.len() <= 9 && !text.contains(char::is_numeric) => {
            text.parse().ok().map(Scalar::Float)
        }
        _ => None,
    };
    let refused = || {
        error!(Spec, "{} must be a number, or \"inf\", \"-inf\" or \"nan\"", indexed(name, index))
    };
    try_push(&mut tensor.data, number.ok_or_else(refused)?)
}
