//! The divergence of any two scalar distributions, as an integral against the first.

use std::cell::RefCell;

use super::pairs::{common_batch, expect_comparable};
use crate::api::inversion::if_supported;
use crate::api::operations::TailOp;
use crate::api::raw::RawDistribution;
use crate::api::support::Support;
use crate::compose::integral_of;
use crate::error::Result;
use crate::tensor::Dense;
use crate::unrounded::points::Points;

/// Added to the log ratio, so that where the two are nearly equal the integral does not chase its rounding.
const OFFSET: f64 = 0.125;

/// Above 0 where `p` has mass beyond an end of the support of `q`.
fn overhangs(p: &dyn RawDistribution, q: &dyn RawDistribution, batch: &[usize]) -> Result<Dense> {
    if q.nesting().is_periodic || p.support().is_atomic() && !q.support().is_discrete() {
        return Dense::zeros(batch);
    }
    let [low, high] = q.ends(batch)?;
    let has_masses = !matches!(p.support(), Support::Interval(..));
    let low = low.mapped(|_, end| if has_masses { end.next_down() } else { end });
    let above = if_supported(p.tails(TailOp::LogSf, &high.tensor()), batch)?;
    Ok(if_supported(p.tails(TailOp::LogCdf, &low.tensor()), batch)?
        .mapped(|i, below| f64::from(below.max(above[i]) > f64::NEG_INFINITY)))
}

pub(super) fn divergences(p: &dyn RawDistribution, q: &dyn RawDistribution) -> Result<Dense> {
    expect_comparable(p, q)?;
    let (batch, line) = (common_batch(p, q)?, p.on_line());
    let p = line.as_deref().unwrap_or(p);
    let is_infinite = RefCell::new(overhangs(p, q, &batch)?);
    let has_masses = |d: &dyn RawDistribution| !matches!(d.support(), Support::Interval(..));

    let log_ratios = |x: &Points| {
        let (own, mut other, values) = (p.precise_scores(x)?, q.precise_scores(x)?, x.values()?);
        let is_ruled_out = |k: usize, other: &Dense| own[k].is_finite() && other[k] < f64::MIN;
        let mut is_gap = Dense::zeros(x.shape())?;
        if has_masses(p) || has_masses(q) {
            let masses = [p.masses(&values.tensor())?, q.masses(&values.tensor())?];
            for k in (0..x.len()).filter(|&k| x[k].is_exact() && masses[0][k] > masses[1][k]) {
                (other[k], is_gap[k]) = (f64::NEG_INFINITY, 1.0);
            }
        }
        if (0..x.len()).any(|k| is_ruled_out(k, &other)) {
            // A log density may have overflowed, but then so has the log of a tail.
            let tail = |op| if_supported(q.tails(op, &values.tensor()), x.shape());
            let (below, above) = (tail(TailOp::LogCdf)?, tail(TailOp::LogSf)?);
            let is_between =
                |k: usize| below[k] != f64::NEG_INFINITY && above[k] != f64::NEG_INFINITY;
            is_gap =
                is_gap.mapped(|k, own| own + f64::from(q.support().is_atomic() || is_between(k)));
        }
        let mut is_infinite = is_infinite.borrow_mut();
        let width = is_infinite.len();
        own.map(|k, score| {
            is_infinite[k % width] += f64::from(is_ruled_out(k, &other) && is_gap[k] > 0.0);
            let is_spare = is_infinite[k % width] > 0.0 || score == f64::NEG_INFINITY;
            OFFSET + if is_spare { 0.0 } else { score - other[k] }
        })
    };
    let end = |end: f64| Dense::from_fn(&batch, |_| end);
    let range = [&end(f64::NEG_INFINITY)?, &end(f64::INFINITY)?];
    let known = || is_infinite.borrow().iter().filter(|&&count| count > 0.0).count();
    let mut before = known();
    let integrals = loop {
        match integral_of(p, range, &log_ratios) {
            // An integrand changes when its integral is found to be infinite, which may unsettle that.
            Err(_) if known() > before => before = known(),
            result => break result?,
        }
    };
    let is_infinite = is_infinite.borrow();
    Ok(integrals.mapped(
        |i, own| if is_infinite[i] > 0.0 { f64::INFINITY } else { (own - OFFSET).max(0.0) },
    ))
}
