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

/// A fault, unless the share of draws at or below `x` could have a chance from `low` to `high`.
/// By Chernoff's bound a right sampler fails with a chance below 2e-11.
pub fn misfit(draws: &[f64], x: f64, low: f64, high: f64) -> Option<String> {
    let share = draws.iter().filter(|&&draw| draw <= x).count() as f64 / draws.len() as f64;
    let p = share.clamp(low, high);
    let term = |share: f64, p: f64| if share == 0.0 { 0.0 } else { share * (share / p).ln() };
    let surprise = draws.len() as f64 * (term(share, p) + term(1.0 - share, 1.0 - p));
    (surprise > 25.4).then(|| format!("a share of {share} is at or below {x:e}, not {p}"))
}

/// Holds draws to the true cdf at each point of a line.
pub fn judge(line: &Value, how: &str, draws: &[f64], faults: &mut Vec<String>) {
    let d = build(line);
    let mut report = |fault| faults.push(format!("{d:?}, {how}: {fault}"));
    if draws.iter().any(|draw| draw.is_nan()) {
        report("a draw is NaN".into());
    }
    let single = d.param_dtype() == DType::F32;
    let is_rounded = matches!(d.support(), variate::Support::Interval(..));
    for row in line["points"].as_array().unwrap() {
        let x = if single && !d.support().is_discrete() {
            f64::from(number(&row[0]) as f32)
        } else {
            number(&row[0])
        };
        let (cdf, slack) = if row[3].is_array() {
            (number(&row[3][0]), number(&row[3][1]))
        } else {
            (number(&row[3]), 0.0)
        };
        // Draws that round to `x` count as at or below it, so the chance may be that of the next float.
        let next = if single && is_rounded { f64::from((x as f32).next_up()) } else { x.next_up() };
        let is_coarse = is_rounded || x.abs() >= 9e15;
        let high = if is_coarse { values(&d.cdf(next).unwrap())[0].max(cdf) } else { cdf };
        let slack = if is_coarse { slack } else { 0.0 };
        if x > f64::NEG_INFINITY {
            misfit(draws, x, (cdf - slack).max(0.0), (high + slack).min(1.0)).map(&mut report);
        }
    }
}

/// The wider bound that the page of a family states, where its density is itself an integral or a long series.
pub fn stated_bound(family: &str) -> f64 {
    let integrals = "kolmogorov_smirnov kolmogorov_smirnov_one_sided polya_gamma stable \
        wallenius_noncentral_hypergeometric";
    if integrals.split(' ').any(|name| name == family) { 1e-9 } else { 0.0 }
}

/// Whether a family's gradient or tail takes tens of microseconds, so that a test gives it fewer elements.
pub fn is_costly(family: &str) -> bool {
    ["skew_student_t", "stable", "wallenius_noncentral_hypergeometric", "wiener_first_passage"]
        .contains(&family)
}

/// Whether its tails are integrals or long series, which take microseconds.
pub fn has_slow_tails(family: &str) -> bool {
    let words = "hyperbolic kolmogorov_ noncentral polya_gamma studentized tweedie _inverse_gaussian \
        beta_negative conway irwin_hall";
    is_costly(family) || words.split(' ').any(|word| family.contains(word))
}

/// Whether thousands of rows may not tell this parameter from a limit of its family, so that a test fixes it.
pub fn is_faint(family: &str, param: &str) -> bool {
    (family, param) == ("generalized_hyperbolic", "index")
}

/// Each number is within a relative bound.
#[track_caller]
pub fn assert_near(got: variate::ndarray::ArrayD<f64>, want: &[f64], bound: f64) {
    let is_near = |(got, want): (&f64, &f64)| {
        got == want
            || got.is_nan() && want.is_nan()
            || want.is_finite() && (got - want).abs() <= bound * want.abs()
    };
    assert!(got.len() == want.len() && got.iter().zip(want).all(is_near), "{got:?}, not {want:?}");
}
