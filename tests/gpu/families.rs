//! The families that a device takes, from the reference tables.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use variate::Result;
use variate::gpu::{Device, DeviceDistribution, DeviceTensor};
use variate::prelude::*;

use crate::common::*;

/// The tests of every family share its pipelines, which take minutes to compile.
pub static FAMILIES: LazyLock<Device> = LazyLock::new(|| crate::open(Default::default()));

/// They take turns, so that its counts are those of one test.
pub fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The families that `docs/gpu.md` says a device refuses.
pub const REFUSED: &str = "conway_maxwell_poisson empirical fisher_noncentral_hypergeometric \
    generalized_inverse_gaussian irwin_hall kolmogorov_smirnov \
    kolmogorov_smirnov_one_sided polya_gamma stable wallenius_noncentral_hypergeometric \
    wiener_first_passage";

/// The f32 lines of each family that a device takes.
pub fn tables() -> impl Iterator<Item = Vec<Value>> {
    let is_taken = |line: &Value| {
        let refusal = place(&Device::cpu(), &narrow(line)).err();
        line["dtype"] == "f32" && refusal.is_none_or(|error| !error.to_string().contains("2^24"))
    };
    families()
        .filter(|family| !REFUSED.split(' ').any(|name| name == family.name()))
        .map(move |family| table(family.name()).into_iter().filter(is_taken).collect())
}

pub fn narrow(line: &Value) -> AnyDistribution {
    let d = build(line);
    d.with_dtype(DType::F32).unwrap_or(d)
}

pub fn place(device: &Device, d: &AnyDistribution) -> Result<DeviceDistribution> {
    DeviceDistribution::from_any(device, d)
}

pub fn read(tensor: Result<DeviceTensor>) -> Vec<f64> {
    tensor.unwrap().to_array().unwrap().into_iter().map(f64::from).collect()
}

pub fn is_near(got: f64, want: f64, bound: f64) -> bool {
    got == want
        || got.is_nan() && want.is_nan()
        || (got - want).abs() <= bound + f64::from(f32::MIN_POSITIVE)
}

/// A true value of a table, and its slack.
pub fn wanted(cell: &Value) -> (f64, f64) {
    if cell.is_array() { (number(&cell[0]), number(&cell[1])) } else { (number(cell), 0.0) }
}

/// Each variant of a kernel takes a while to compile, so these families alone try them all.
pub fn tries_all(d: &AnyDistribution) -> bool {
    ["normal", "gamma", "weibull", "bernoulli", "poisson", "categorical"].contains(&d.name())
}

/// How many draws are not the CPU's: further than 1e-5 of their size plus the quartiles' distance.
pub fn flips(d: &AnyDistribution, got: &[f64], want: &[f64]) -> usize {
    let [low, high] = [0.25, 0.75].map(|p| values(&d.quantile(p).unwrap()));
    let bound = |i: usize| match d.support().is_discrete() {
        true => 0.0,
        false => 1e-5 * (want[i].abs() + (high[i % low.len()] - low[i % low.len()])).min(f64::MAX),
    };
    (0..want.len()).filter(|&i| !is_near(got[i], want[i], bound(i))).count()
}
