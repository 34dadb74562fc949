//! Reading the tables, and examples of every family.

use serde_json::{Value, json};
use variate::FamilyInfo;
use variate::prelude::*;

pub fn lines(path: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The mpmath table of a family, from `VARIATE_TABLES` if that names another folder.
pub fn table(name: &str) -> Vec<Value> {
    let folder = std::env::var("VARIATE_TABLES").unwrap_or("tests/tables".into());
    lines(&format!("{folder}/{name}.jsonl"))
}

/// Every scalar family, or those that `VARIATE_FAMILIES` lists.
pub fn families() -> impl Iterator<Item = FamilyInfo> {
    let chosen = std::env::var("VARIATE_FAMILIES").ok();
    FamilyInfo::all().filter(|family| family.event_rank() == 0).filter(move |f| {
        chosen.as_ref().is_none_or(|names| names.split(',').any(|name| name == f.name()))
    })
}

/// The lines of a table of specs and their true values.
pub fn models(name: &str) -> Vec<Value> {
    table(&format!("models/{name}"))
}

pub fn tensor(json: &Value) -> AnyTensor {
    AnyTensor::from_json(&json.to_string(), DType::F64).unwrap()
}

/// Of the vector families and the wrappers, one that can be drawn from for each way to build it.
pub fn composites() -> Vec<AnyDistribution> {
    fn outline(spec: &Value) -> String {
        let inner = |(name, value): (&String, &Value)| match value {
            Value::Object(part) if part.contains_key("family") => outline(value),
            Value::Array(parts) if parts[0].is_object() => {
                parts.iter().map(|part| part["family"].to_string()).collect()
            }
            Value::String(transform) => transform.clone(),
            _ => name.clone(),
        };
        format!(
            "{}{:?}",
            spec["family"],
            spec["params"].as_object().unwrap().iter().map(inner).collect::<Vec<_>>()
        )
    }
    let mut seen = std::collections::HashSet::new();
    let specs = [models("vectors"), models("wrappers")]
        .concat()
        .into_iter()
        .map(|line| line["spec"].clone());
    specs
        .filter(|spec| spec["family"] != "unnormalized_multinomial" && seen.insert(outline(spec)))
        .map(|spec| build(&spec))
        .collect()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap())
}

pub fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(number).collect()
}

pub fn build(line: &Value) -> AnyDistribution {
    let spec = json!({"family": line["family"], "params": line["params"], "dtype": line["dtype"]});
    AnyDistribution::from_json(&spec.to_string()).unwrap_or_else(|error| panic!("{spec}: {error}"))
}

/// The distribution of a line, with counts drawn as f64 so that any fits.
pub fn build_wide(line: &Value) -> AnyDistribution {
    let d = build(line);
    if d.support().is_discrete() { d.with_dtype(DType::F64).unwrap() } else { d }
}

/// Lines of one parameterisation as a batch.
pub fn stack(lines: &[&Value]) -> Value {
    let mut line = lines[0].clone();
    for (name, value) in line["params"].as_object_mut().unwrap() {
        *value = lines.iter().map(|line| line["params"][name].clone()).collect();
    }
    line
}

/// The lines of a table that can be stacked: the same dtype, parameters and parameter shapes.
pub fn groups(table: &[Value]) -> Vec<Vec<&Value>> {
    let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
    for line in table {
        let params = line["params"].as_object().unwrap().iter();
        let key: Vec<_> =
            params.map(|(name, value)| (name, value.as_array().map(Vec::len))).collect();
        groups.entry((line["dtype"].to_string(), key)).or_default().push(line);
    }
    groups.into_values().collect()
}

/// Whether a line's draws are all within the range of f64, so that none is an error.
pub fn has_finite_draws(line: &Value) -> bool {
    let d = build(line);
    !d.support().is_discrete() || values(&d.isf(1e-15).unwrap())[0].is_finite()
}

/// Each family's first table line, which has ordinary parameters.
pub fn examples() -> impl Iterator<Item = AnyDistribution> {
    families().map(|family| build(&table(family.name())[0]))
}

pub fn values(tensor: &AnyTensor) -> Vec<f64> {
    tensor.cast(DType::F64).unwrap().into_array().unwrap().into_iter().collect()
}

/// The bits, with all NaNs alike.
pub fn bits(tensor: &AnyTensor) -> Vec<Option<u64>> {
    values(tensor).into_iter().map(|x| (!x.is_nan()).then_some(x.to_bits())).collect()
}

/// Fails with a list of faults, so that one run shows them all.
pub fn assert_none(faults: &[String]) {
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults[..faults.len().min(2000)].join("\n")
    );
}
