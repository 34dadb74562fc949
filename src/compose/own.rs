//! The parameters that a wrapper has beside those of its parts.

use std::sync::Arc;

use super::toolkit::*;

/// Copies share their numbers.
#[derive(Clone)]
pub(crate) struct Value {
    pub name: &'static str,
    pub stored: Arc<AnyTensor>,
    /// A bound as it was given, if it was in a finer dtype.
    pub given: Option<Arc<AnyTensor>>,
}

impl Value {
    pub(super) fn new(name: &'static str, value: AnyTensor) -> Self {
        Self { name, stored: value.into(), given: None }
    }
}

/// A wrapper's own parameters, and the dtype of the float ones.
#[derive(Clone)]
pub(crate) struct Own {
    pub values: Vec<Value>,
    pub dtype: DType,
}

impl Own {
    pub(super) fn new(
        values: impl IntoIterator<Item = (&'static str, AnyTensor)>,
        dtype: DType,
    ) -> Self {
        Self {
            values: values.into_iter().map(|(name, value)| Value::new(name, value)).collect(),
            dtype,
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.values.iter().find(|value| value.name == name)
    }
}
