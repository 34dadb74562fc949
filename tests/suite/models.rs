//! Vector families, wrappers and divergences against mpmath.

use serde_json::Value;
use variate::prelude::*;
use variate::{FamilyInfo, Moment, Result, Support, TailOp};

use crate::common::*;

fn evaluate(d: &AnyDistribution, check: &Value) -> Result<AnyTensor> {
    let (op, x) = (check["op"].as_str().unwrap(), || tensor(&check["x"]));
    if let Some(&op) = TailOp::ALL.iter().find(|known| known.name() == op) {
        return d.tail(op, x());
    } else if let Some(&moment) = Moment::ALL.iter().find(|known| known.name() == op) {
        return d.moment(moment);
    }
    match op {
        "log_prob" => d.log_prob(x()),
        "prob" => d.prob(x()),
        "responsibilities" => d.responsibilities(x()),
        "log_prob_between" => d.log_prob_between(tensor(&check["x"][0]), tensor(&check["x"][1])),
        "kl_divergence" => {
            d.kl_divergence(&build(&check["other"]).with_param_dtype(d.param_dtype())?)
        }
        _ => panic!("unknown op {op}"),
    }
}

/// The results that miss a relative bound, which is absolute below `floor`.
pub fn misses(got: &[f64], wants: &Value, dtype: DType, [bound, floor]: [f64; 2]) -> Vec<String> {
    let wants = wants.as_array().unwrap();
    assert_eq!(got.len(), wants.len(), "{wants:?}");
    let (bound, tiny) = if dtype == DType::F32 {
        (if bound < 1e-11 { 1e-5 } else { 2e-5 }, f32::MIN_POSITIVE.into())
    } else {
        (bound, f64::MIN_POSITIVE)
    };
    let judge = |(i, (&got, want)): (usize, (&f64, &Value))| {
        let (want, slack) = if want.is_array() {
            (number(&want[0]), number(&want[1]))
        } else {
            (number(want), 0.0)
        };
        let error = (got - want).abs() / want.abs().max(floor);
        let is_right = got == want
            || got.is_nan() && want.is_nan()
            || (got - want).abs() <= slack.max(tiny)
            || error <= bound;
        (!is_right).then(|| format!("[{i}] = {got:e}, not {want:e}: {error:.1e}"))
    };
    got.iter().zip(wants).enumerate().filter(|pair| !pair.1.1.is_null()).filter_map(judge).collect()
}

/// The allowance of `docs/accuracy.md` for a truncated law's density: the rounding of the base's logs. On no line of the
/// tables may it reach 3e-10.
fn rounding(line: &Value, op: &str) -> f64 {
    let params = &line["spec"]["params"];
    if line["spec"]["family"] != "truncated"
        || !["log_prob", "prob"].contains(&op)
        || params["low"].is_array()
        || params["high"].is_array()
    {
        return 0.0;
    }
    let bound = |name: &str, none: f64| params.get(name).map_or(none, number);
    let (low, high) = (bound("low", f64::NEG_INFINITY), bound("high", f64::INFINITY));
    let ln_kept =
        values(&build(&params["base"]).log_prob_between(low.next_down(), high).unwrap())[0];
    assert!(ln_kept > -1e6, "{}: a wrong mass must not excuse a wrong density", line["spec"]);
    -f64::EPSILON * ln_kept
}

fn check_table(name: &str) {
    let mut faults = Vec::new();
    for (row, line) in models(name).iter().enumerate() {
        let d = build(&line["spec"]);
        for check in line["checks"].as_array().unwrap() {
            let op = check["op"].as_str().unwrap();
            let has_masses = matches!(
                d.support(),
                Support::Integers(..) | Support::Partitions(_) | Support::Atoms(_)
            );
            let bound = match op {
                "log_prob" if !has_masses => [1e-13, 1.0],
                "skewness" | "kurtosis" => [1e-11, 1.0],
                "entropy" if !has_masses => [1e-11, 1.0],
                _ if check["x"].is_null() => [1e-11, 0.0],
                _ => [1e-12, 0.0],
            };
            let bound = [bound[0] + rounding(line, op), bound[1]];
            let found = evaluate(&d, check).map_or_else(
                |error| vec![error.to_string()],
                |got| misses(&values(&got), &check["want"], d.param_dtype(), bound),
            );
            faults.extend(
                found.iter().map(|fault| format!("line {}, {}: {op}{fault}", row + 1, d.name())),
            );
        }
    }
    assert_none(&faults);
}

#[test]
fn vector_families_match_mpmath() {
    let table = models("vectors");
    for family in FamilyInfo::all().filter(|family| family.event_rank() > 0) {
        for params in family.forms() {
            let covers = |spec: &Value| {
                spec["family"] == family.name()
                    && params.iter().all(|param| spec["params"].get(param.name).is_some())
            };
            assert!(
                table.iter().any(|line| covers(&line["spec"])),
                "no line of {} has {params:?}",
                family.name()
            );
        }
    }
    check_table("vectors");
}

#[test]
fn wrappers_match_mpmath() {
    check_table("wrappers");
}

#[test]
fn random_nests_of_wrappers_match_mpmath() {
    check_table("nests");
}

#[test]
fn divergences_match_mpmath() {
    check_table("divergences");
}
