//! Handing new values of parameters to the parts that their names lead to.

use std::collections::BTreeMap;

use crate::tensor::TensorRef;

pub(super) type Values<'n, 'v> = Vec<(&'n str, TensorRef<'v>)>;

/// The values whose names start with this path, under the rest of their names.
pub(super) fn beneath<'n, 'v>(path: &str, values: &[(&'n str, TensorRef<'v>)]) -> Values<'n, 'v> {
    let own = |(name, value): &(&'n str, TensorRef<'v>)| {
        Some((name.strip_prefix(path)?.strip_prefix('.')?, value.clone()))
    };
    values.iter().filter_map(own).collect()
}

/// The values whose names start with an index, by that index and under the rest of their names.
pub(super) fn by_index<'n, 'v>(
    values: &[(&'n str, TensorRef<'v>)],
) -> BTreeMap<usize, Values<'n, 'v>> {
    let mut all = BTreeMap::<_, Values<'_, '_>>::new();
    for (name, value) in values {
        if let Some((index, rest)) = name.split_once('.')
            && let Ok(index) = index.parse()
        {
            all.entry(index).or_default().push((rest, value.clone()));
        }
    }
    all
}
