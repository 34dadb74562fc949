//! Exponentials and logarithms of whole tensors.

use super::Dense;
use crate::error::Result;
use crate::simd::{Lane, Real, exponentiate, map_lanes};

pub(crate) fn exponentials(logs: &Dense) -> Result<Dense> {
    let mut results = Dense::zeros(logs.shape())?;
    exponentiate(logs, &mut results);
    Ok(results)
}

pub(crate) fn logarithms(values: &[f64]) -> Result<Dense> {
    let mut logs = Dense::zeros(&[values.len()])?;
    map_lanes(
        &[values],
        &mut logs,
        #[inline(always)]
        |[x]: [Lane<f64>; 1], [], []| x.ln(),
    );
    Ok(logs)
}
