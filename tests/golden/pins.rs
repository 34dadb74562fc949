//! The cases that are pinned, and the files that hold the pins.

use std::collections::HashSet;

use serde_json::{Value, json};
use variate::prelude::*;
use variate::{FamilyInfo, Result};

use crate::common::*;

pub const DTYPES: [DType; 4] = [DType::F64, DType::F32, DType::F16, DType::BF16];

/// FNV-1a of the bits, folded to 32 of them.
pub fn digest(tensors: impl IntoIterator<Item = Result<AnyTensor>>) -> String {
    let words =
        tensors.into_iter().flat_map(|tensor| tensor.map_or(vec![Some(1)], |tensor| bits(&tensor)));
    let bytes = words.flat_map(|word| word.unwrap_or(u64::MAX).to_le_bytes());
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{:08x}", (hash ^ hash >> 32) as u32)
}

pub fn in_dtype(spec: &Value, dtype: DType) -> Option<AnyDistribution> {
    let d = AnyDistribution::from_json(&spec.to_string()).ok()?.with_param_dtype(dtype).ok()?;
    Some(d.with_dtype(DType::F64).unwrap_or(d))
}

/// Every parameter set of the tables, and so every regime of every sampler.
pub fn specs() -> Vec<Value> {
    let scalars = FamilyInfo::all()
        .filter(|family| family.event_rank() == 0)
        .flat_map(|family| table(family.name()));
    let others = [models("vectors"), models("wrappers")]
        .concat()
        .into_iter()
        .map(|line| line["spec"].clone())
        // A spec is pinned in every dtype, and a unit vector in f32 is not of length 1 in f64.
        .filter(|spec| {
            let has_unit_vectors =
                spec["family"] == "von_mises_fisher" || spec.to_string().contains("copula");
            !has_unit_vectors || spec["dtype"] == "f64"
        });
    // A batch of rows this long is drawn by chunks.
    let long = Vec::from_iter((0..600).map(|k| k * k % 7));
    let wide =
        ["probs", "logits"].map(|name| json!({"family": "categorical", "params": {name: long}}));
    let mut seen = HashSet::new();
    let all = scalars
        .chain(others)
        .chain(wide)
        .map(|line| json!({"family": line["family"], "params": line["params"]}));
    all.filter(|spec| seen.insert(spec.to_string())).collect()
}

/// Whether its draws are quantiles of a truncation, which may move within their error bound.
pub fn is_truncated(spec: &Value) -> bool {
    spec.to_string().contains(r#""family":"truncated""#)
}

pub fn is_pinning() -> bool {
    std::env::var_os("VARIATE_PIN").is_some()
}

/// Holds each line of a file to what `pin` finds for its spec now. `agrees` may renew the line.
pub fn check(
    name: &str,
    specs: impl IntoIterator<Item = Value>,
    pin: impl Fn(&Value) -> Value,
    agrees: impl Fn(&mut Value, &Value) -> bool,
) {
    let path = format!("tests/pinned/{name}.jsonl");
    let (mut pinned, mut faults) = (lines(&path), Vec::new());
    for line in &mut pinned {
        let found = pin(&line["spec"]);
        if !agrees(line, &found) {
            faults.push(format!("pinned {line}\n found {found}"));
        }
    }
    let known: HashSet<_> = pinned.iter().map(|line| line["spec"].to_string()).collect();
    let new = specs.into_iter().filter(|spec| !known.contains(&spec.to_string()));
    if is_pinning() {
        pinned.extend(new.map(|spec| pin(&spec)));
        let text: String = pinned.iter().map(|line| format!("{line}\n")).collect();
        std::fs::write(path, text).unwrap();
    } else {
        faults.extend(new.map(|spec| format!("{spec} is not pinned: run with VARIATE_PIN=1")));
    }
    assert_none(&faults);
}
