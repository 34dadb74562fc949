//! Every operation of every family against mpmath, to the bounds of `docs/accuracy.md`.

use std::collections::BTreeMap;

use serde_json::Value;
use variate::prelude::*;
use variate::{Moment, Result, TailOp};

use crate::common::*;

const COLUMNS: [&str; 8] = [
    "log_prob",
    "prob",
    "cdf, sf",
    "log_cdf, log_sf",
    "quantile, isf",
    "from_log",
    "between",
    "moments",
];

#[derive(Default)]
struct Tally {
    faults: Vec<String>,
    /// By dtype, family and column: the worst error that no slack excuses.
    worst: BTreeMap<(&'static str, String), [f64; COLUMNS.len()]>,
}

struct Line<'a> {
    json: &'a Value,
    d: AnyDistribution,
    tally: &'a mut Tally,
}

/// The bound of the contract, and the size below which an error counts as absolute.
fn bound(d: &AnyDistribution, op: &str, column: usize) -> (f64, f64) {
    let single = d.param_dtype() == DType::F32;
    let is_density = op == "log_prob"
        && matches!(d.support(), variate::Support::Interval(..) | variate::Support::Mixed(..));
    let (bound, floor) = match column {
        7 if matches!(op, "skewness" | "kurtosis" | "entropy")
            && !(op == "entropy" && d.support().is_discrete()) =>
        {
            (if single { 2e-5 } else { 1e-11 }, 1.0)
        }
        7 => (if single { 2e-5 } else { 1e-11 }, 0.0),
        _ if single => (1e-5, f64::from(is_density)),
        _ if is_density => (1e-13, 1.0),
        _ => (1e-12, 0.0),
    };
    (f64::max(bound, stated_bound(d.name())), floor)
}

impl Line<'_> {
    fn inputs(&self, rows: &[Value], column: usize) -> AnyTensor {
        let wide = AnyTensor::from(rows.iter().map(|row| number(&row[column])).collect::<Vec<_>>());
        wide.cast(self.d.param_dtype()).unwrap()
    }

    fn judge<'v>(
        &mut self,
        op: &str,
        column: usize,
        got: Result<AnyTensor>,
        wants: impl Iterator<Item = (String, &'v Value)>,
    ) {
        let place =
            format!("{} {} {} {op}", self.d.name(), self.d.param_dtype(), self.json["params"]);
        let got = match got {
            Ok(got) => values(&got),
            Err(error) => return self.tally.faults.push(format!("{place}: {error}")),
        };
        let (bound, floor) = bound(&self.d, op, column);
        let tiny = if self.d.param_dtype() == DType::F32 {
            f32::MIN_POSITIVE.into()
        } else {
            f64::MIN_POSITIVE
        };
        let worst = &mut self
            .tally
            .worst
            .entry((self.d.param_dtype().name(), self.d.name().into()))
            .or_default()[column];
        for (got, (at, want)) in got.into_iter().zip(wants).filter(|pair| !pair.1.1.is_null()) {
            let (want, slack) = if want.is_array() {
                (number(&want[0]), number(&want[1]))
            } else {
                (number(want), 0.0)
            };
            let miss = (got - want).abs();
            if got == want || got.is_nan() && want.is_nan() || miss < tiny || miss <= slack {
                continue;
            }
            let error = miss / want.abs().max(floor);
            *worst = worst.max(error);
            if error.is_nan() || error > bound {
                self.tally
                    .faults
                    .push(format!("{place}({at}) = {got:e}, not {want:e}: {error:.1e}"));
            }
        }
    }

    fn check(&mut self) {
        let (json, d) = (self.json, self.d.clone());
        let rows = |key: &str| &json[key].as_array().unwrap()[..];
        let wants = |key, i: usize| rows(key).iter().map(move |row| (row[0].to_string(), &row[i]));
        // Counts are never rounded to the parameter dtype.
        let exact = |key, i: usize| {
            AnyTensor::from(rows(key).iter().map(|row| number(&row[i])).collect::<Vec<_>>())
        };
        let points = |line: &Self, key, i| match exact(key, i) {
            wide if d.support().is_discrete()
                && wide
                    .cast(d.param_dtype())
                    .map_or(true, |narrow| bits(&narrow) != bits(&wide)) =>
            {
                wide
            }
            _ => line.inputs(rows(key), i),
        };

        let x = points(self, "points", 0);
        self.judge("log_prob", 0, d.log_prob(&x), wants("points", 1));
        self.judge("prob", 1, d.prob(&x), wants("points", 2));
        for (i, &op) in TailOp::ALL.iter().enumerate() {
            let (key, place) =
                [("points", 3), ("points", 5), ("levels", 1), ("log_levels", 1)][i / 2];
            let input = if op.is_inverse() { self.inputs(rows(key), 0) } else { x.clone() };
            self.judge(op.name(), 2 + i / 2, d.tail(op, input), wants(key, place + i % 2));
        }
        let between = d.log_prob_between(points(self, "between", 0), points(self, "between", 1));
        let intervals =
            rows("between").iter().map(|row| (format!("{}, {}", row[0], row[1]), &row[2]));
        self.judge("log_prob_between", 6, between, intervals);
        for &moment in Moment::ALL {
            self.judge(
                moment.name(),
                7,
                d.moment(moment),
                [(String::new(), &json["moments"][moment.name()])].into_iter(),
            );
        }
    }
}

/// With `--nocapture`, prints the tables of `docs/accuracy.md`.
#[test]
fn families_match_mpmath() {
    let mut tally = Tally::default();
    for family in families() {
        let table = table(family.name());
        for params in family.forms() {
            let covered = table
                .iter()
                .any(|line| params.iter().all(|param| line["params"].get(param.name).is_some()));
            assert!(
                covered || std::env::var_os("VARIATE_TABLES").is_some(),
                "no line has {params:?}"
            );
        }
        table.iter().for_each(|json| Line { json, d: build(json), tally: &mut tally }.check());
    }
    for dtype in ["f64", "f32"] {
        println!("\n| {dtype} | {} |\n|---|{}", COLUMNS.join(" | "), "---|".repeat(COLUMNS.len()));
        for ((_, family), errors) in tally.worst.iter().filter(|entry| entry.0.0 == dtype) {
            println!(
                "| {family} | {} |",
                errors.map(|e| if e == 0.0 { "0".into() } else { format!("{e:.0e}") }).join(" | ")
            );
        }
    }
    assert_none(&tally.faults);
}

/// The f64 results are held to mpmath above, so here they serve as the truth.
#[test]
fn half_precision_is_within_one_ulp() {
    let mut faults = Vec::new();
    for (d, (dtype, epsilon, tiny)) in examples().flat_map(|d| {
        [(DType::F16, 1.0 / 1024.0, 6.2e-5), (DType::BF16, 1.0 / 128.0, 1.2e-38)]
            .map(|t| (d.clone(), t))
    }) {
        let half = d.with_param_dtype(dtype).unwrap();
        let (wide, x) = (
            half.with_param_dtype(DType::F64).unwrap(),
            half.sample(&mut Stream::new(1), 300).unwrap(),
        );
        let floor = f64::from(!d.support().is_discrete());
        let results = |d: &AnyDistribution| {
            [d.log_prob(&x), d.prob(&x), d.cdf(&x), d.log_sf(&x), d.entropy()].map(Result::unwrap)
        };
        for (i, (got, want)) in results(&half).into_iter().zip(results(&wide)).enumerate() {
            assert_eq!(got.dtype(), dtype);
            for (got, want) in values(&got).into_iter().zip(values(&want)) {
                let allowed = epsilon * want.abs().max(if i == 0 { floor } else { 0.0 }) + tiny;
                let overflowed = got.is_infinite() && want.abs() > dtype.max().unwrap().to_f64();
                if !(got == want
                    || i == 4 && got.is_nan() && want.is_nan()
                    || (got - want).abs() <= allowed
                    || overflowed)
                {
                    faults.push(format!("{half:?}, result {i}: {got}, not {want}"));
                }
            }
        }
    }
    assert_none(&faults);
}
