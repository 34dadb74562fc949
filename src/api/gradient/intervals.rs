//! The derivatives of the log probability of an interval, and of censored data.

use crate::api::censoring::{CensoredData, Known};
use crate::api::defaults::{NARROW, NODES, node};
use crate::api::gradient::request::{Between, Pulled, Sums};
use crate::api::gradient::request::{GradientRequest, Quantity, weighted};
use crate::api::operations::TailOp;
use crate::api::raw::RawDistribution;
use crate::error::Result;
use crate::simd::scalar::{exp, ln};
use crate::tensor::Dense;

/// Adds the weighted derivatives of `ln P(low < X <= high)` in the parameters, and gives those in
/// the two ends. All have one shape.
fn pull_between(
    d: &dyn RawDistribution,
    sums: &mut Sums<'_>,
    ends: [&Dense; 2],
    weights: &Dense,
) -> Result<[Dense; 2]> {
    let line = d.on_line();
    let d = line.as_deref().unwrap_or(d);
    let [low, high] = [ends[0].only(|i| weights[i] != 0.0)?, ends[1].only(|i| weights[i] != 0.0)?];
    let (shape, logs) = (weights.shape(), d.intervals(&low.tensor(), &high.tensor())?);
    let both =
        |op| Ok::<_, crate::Error>([d.tails(op, &low.tensor())?, d.tails(op, &high.tensor())?]);
    let tails = [both(TailOp::LogCdf)?, both(TailOp::LogSf)?];
    let is_narrow = |i: usize| {
        logs[i] - tails[0][1][i].min(tails[1][0][i]) < ln(NARROW)
            && node(d, low[i], high[i], 0).is_some()
            && is_exact(d, low[i], high[i])
    };
    let weight = |i: usize| if logs[i] == f64::NEG_INFINITY { 0.0 } else { weights[i] };
    // Each end takes its smaller tail, so that the terms are as small as can be. A tail of 0 has no log
    // to differentiate, though it may move, so there it takes the other.
    let may_gain = d.may_gain_tails();
    for (end, values) in [&low, &high].into_iter().enumerate() {
        let takes_upper = |i: usize| match (tails[0][end][i], tails[1][end][i]) {
            (f64::NEG_INFINITY, _) => may_gain,
            (_, f64::NEG_INFINITY) => !may_gain,
            (below, above) => above < below,
        };
        for upper in [false, true] {
            let own = |i: usize| match tails[usize::from(upper)][end][i] {
                log if takes_upper(i) != upper || log == f64::NEG_INFINITY || is_narrow(i) => 0.0,
                _ if values[i].is_infinite() => 0.0,
                log => weighted(
                    weight(i),
                    exp(log - logs[i]).min(1e300) * if upper == (end == 0) { 1.0 } else { -1.0 },
                ),
            };
            sums.pull(
                d,
                0,
                Pulled {
                    of: Quantity::of_tail(upper),
                    values,
                    weights: &Dense::from_fn(shape, own)?,
                },
            )?;
        }
    }
    // Across a narrow one, it is the mean of the gradient of the log density.
    for index in (0..NODES).filter(|_| (0..logs.len()).any(is_narrow)) {
        let at = |i: usize| {
            node(d, low[i], high[i], index)
                .filter(|_| is_narrow(i))
                .unwrap_or((f64::NAN, f64::NEG_INFINITY))
        };
        let values = Dense::from_fn(shape, |i| at(i).0)?;
        let shares = d.scores(&values.tensor())?.mapped(|i, score| {
            if is_narrow(i) { weighted(weight(i), exp(score + at(i).1 - logs[i])) } else { 0.0 }
        });
        sums.pull(d, 0, Pulled { of: Quantity::LogProb, values: &values, weights: &shares })?;
    }
    let by_end = |end: &Dense, sign: f64| {
        Ok::<_, crate::Error>(d.scores(&end.tensor())?.mapped(|i, score| {
            if d.support().is_atomic() {
                0.0
            } else {
                weighted(weight(i), sign * exp(score - logs[i]))
            }
        }))
    };
    Ok([by_end(&low, -1.0)?, by_end(&high, 1.0)?])
}

/// The same for the part of a wrapper. A part that is itself a wrapper hands the intervals on in one call, where
/// its tails would take several at each level of a nest.
pub(crate) fn pull_inner(
    d: &dyn RawDistribution,
    mut sums: Sums<'_>,
    at: Between<'_>,
) -> Result<[Dense; 2]> {
    if at.weights.iter().all(|&weight| weight == 0.0) {
        return Ok([Dense::zeros(at.weights.shape())?, Dense::zeros(at.weights.shape())?]);
    }
    let wrapper = d.structure().composite();
    let own = wrapper.map(|wrapper| wrapper.pull_intervals(at, sums.of(0..sums.params.len())));
    own.transpose()?.flatten().map_or_else(|| pull_between(d, &mut sums, at.ends, at.weights), Ok)
}

/// Whether the rule of [`node`] is more than an approximation.
fn is_exact(d: &dyn RawDistribution, low: f64, high: f64) -> bool {
    !d.support().is_discrete() || high.floor() - low.floor() <= NODES as f64
}

impl CensoredData {
    /// The derivative in a row's value is that in a shift of all that is known of it.
    pub(crate) fn write_gradient(
        &self,
        d: &dyn RawDistribution,
        request: GradientRequest<'_, '_>,
    ) -> Result<f64> {
        let ends = |slab: &crate::tensor::Slab<'_>| slab.read(&self.high.tensor(), &[]);
        request.by_slabs(
            d,
            &|slab, low| self.slab_scores(d, slab, low),
            &|slab, Pulled { values: low, weights, .. }, mut sums| {
                let (high, mut total) = (ends(slab)?, Dense::zeros(&slab.shape)?);
                for known in Known::ALL {
                    let weights = &Dense::from_fn(&slab.shape, |i| {
                        if Known::of(low[i], high[i]) == known { weights[i] } else { 0.0 }
                    })?;
                    let mut pull = |of, values| sums.pull(d, 0, Pulled { of, values, weights });
                    match known {
                        _ if weights.iter().all(|&weight| weight == 0.0) => {}
                        Known::Exactly => total.absorb(&pull(Quantity::LogProb, low)?),
                        Known::AtMost => total.absorb(&pull(Quantity::LogCdf, &high)?),
                        Known::Above => total.absorb(&pull(Quantity::LogSf, low)?),
                        Known::Between => pull_between(d, &mut sums, [low, &high], weights)?
                            .iter()
                            .for_each(|own| total.absorb(own)),
                    }
                }
                if let Some(entry) = &self.entry {
                    let values = &slab.read(&entry.tensor(), &[])?;
                    let weights =
                        &weights.map(|i, own| if values[i].is_finite() { -own } else { 0.0 })?;
                    total.absorb(&sums.pull(
                        d,
                        0,
                        Pulled { of: Quantity::LogSf, values, weights },
                    )?);
                }
                Ok(total)
            },
        )
    }
}
