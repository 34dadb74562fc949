//! The dtype contract, for our families and for another library's.

use variate::prelude::*;
use variate::testing::{self, DtypeContract, Dtypes, Outcome, Report};

use crate::common::*;

fn failed(report: Report) -> Vec<&'static str> {
    report.failures().map(|failure| failure.0).collect()
}

#[test]
fn every_family_keeps_it() {
    let vectors = composites().into_iter().filter(|d| variate::FamilyInfo::find(d.name()).is_ok());
    let mut faults = Vec::new();
    for d in examples().chain(vectors) {
        let params = d.params();
        let given = params.iter().map(|(name, value)| match value.dtype().is_floating() {
            true => (name, AnyTensor::from(value.to_array::<f64>().unwrap())),
            false => (name, AnyTensor::from(value.to_array::<i64>().unwrap())),
        });
        let contract = match d.support().is_discrete() {
            true => DtypeContract::discrete(given),
            false => DtypeContract::continuous(given),
        };
        let report = contract.check(|params, dtype| {
            let own = AnyDistribution::new(d.name(), params)?;
            dtype.map_or(Ok(own.clone()), |dtype| own.with_dtype(dtype))
        });
        let is_excused = |check| {
            check == "integer parameters" && params.iter().all(|param| param.1.dtype().is_integer())
        };
        if !report
            .outcomes()
            .all(|(check, outcome)| *outcome == Outcome::Passed || is_excused(check))
        {
            faults.push(format!("{d:?} {report}"));
        }
    }
    assert_none(&faults);
}

#[test]
fn the_short_form_can_fail() {
    let poisson = |rate: AnyTensor| AnyDistribution::new("poisson", [("rate", rate)]);
    assert_eq!(failed(testing::check_dtype_contract(|rate, _| poisson(rate))), ["sample dtype"]);
    let widening = testing::check_dtype_contract(|rate, dtype| {
        poisson(rate.cast(DType::F64)?)?.with_dtype(dtype.unwrap_or(DType::I32))
    });
    assert_eq!(failed(widening), ["integer parameters", "result dtype"]);
}

/// A library with f32 and f64, whose rule for the dtype of two parameters is given.
fn library(rule: fn(DType, DType) -> Option<DType>) -> Report {
    let contract = DtypeContract::continuous([("mean", 0.5), ("sd", 1.5)]);
    contract.param_dtypes([DType::F32, DType::F64]).check_foreign(|params, _| {
        let dtype = rule(params[0].1.dtype(), params[1].1.dtype()).ok_or("no such overload")?;
        Ok::<_, &str>(Dtypes { sample: dtype, prob: dtype, log_prob: dtype })
    })
}

#[test]
fn another_library_is_held_to_it() {
    let strict = library(|a, b| (a == b && a.is_floating()).then_some(a));
    let expected = "dtype contract:
  passed  sample dtype
  passed  integer parameters
  passed  mixed parameters
  passed  result dtype
  parameters          asked   sample  prob    log_prob
  f32                         f32     f32     f32
  f64                         f64     f64     f64
  i32                         refused
  i64                         refused
  f32, f64                    refused
  f64, f32                    refused";
    assert_eq!(strict.to_string(), expected);
    assert_eq!(failed(library(|a, _| a.is_floating().then_some(a))), ["mixed parameters"]);
    assert_eq!(failed(library(|a, b| (a == b).then_some(a))), ["integer parameters"]);
    let promoting = library(|a, b| (a == b && a.is_floating()).then_some(DType::F64));
    assert_eq!(failed(promoting), ["sample dtype", "result dtype"]);
    assert_eq!(failed(library(|_, _| panic!("no dtypes"))).len(), 4);
}
