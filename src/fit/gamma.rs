//! The fit of a gamma, from sums that take one pass over the data.

use super::columns::{Estimate, Task};
use crate::error::Result;
use crate::simd::scalar::{ln, ln_1p_minus};
use crate::simd::{BLOCK, Lane, Mask, Real, map_lanes_to};
use crate::special::HALF_LN_TAU;
use crate::special::digamma::ln_gap;
use crate::special::polygamma::{digamma_excess, trigamma_excess};
use crate::special::saddle::{ln_ratio, remainder};
use crate::special::solve::solve;
use crate::tensor::Dense;
use crate::tensor::reduce::sum;
use crate::tensor::walk::Walker;

/// Some rows, by their total weight, their mean, and the log of that less the mean of their logs.
#[derive(Clone, Copy)]
struct Summary {
    total: f64,
    mean: f64,
    gap: f64,
}

impl Summary {
    /// Each part adds its own gap and that of its mean, so nothing cancels at any concentration.
    fn merged(self, other: Self) -> Self {
        let total = self.total + other.total;
        let mean = self.mean + (other.mean - self.mean) * (other.total / total);
        let part = |own: Self| {
            let rise = (own.mean - mean) / mean;
            own.total / total
                * (own.gap
                    - if rise > -0.5 { ln_1p_minus(rise) } else { ln_ratio(own.mean, mean) - rise })
        };
        Self { total, mean, gap: part(self) + part(other) }
    }
}

/// `None` for any other task, and for data that are at fault, which the general fit then names.
pub(super) fn in_one_pass(task: &Task<'_>) -> Result<Option<Estimate>> {
    if task.form.name != "gamma"
        || task.fixed.iter().any(Option::is_some)
        || task.data.censored.is_some()
    {
        return Ok(None);
    }
    let (ones, mut all) = ([1.0; BLOCK], None::<Summary>);
    Walker::new(&[&task.data.values], &[task.data.len()])?.blocks::<f64>(
        0..task.data.len(),
        1,
        &mut |block| {
            let (x, weights) = (
                block.inputs[0],
                task.data
                    .weights
                    .map_or(&ones[..block.len], |weights| &weights[block.start..][..block.len]),
            );
            let (total, len) = (sum(weights), block.len);
            map_lanes_to(
                &[x, weights],
                len,
                block.spare,
                #[inline(always)]
                |[x, weight]: [Lane<f64>; 2], []| [weight.times_log(x)],
            );
            let mean = sum(&block.spare[0].0[..len]) / total;
            map_lanes_to(
                &[x, weights],
                len,
                block.spare,
                #[inline(always)]
                |[x, weight]: [Lane<f64>; 2], []| {
                    [weight
                        .times_log(x.gt(0.0).pick(ln_gap((x - mean) / mean, x / mean), f64::NAN))]
                },
            );
            let own = Summary { total, mean, gap: -sum(&block.spare[0].0[..len]) / total };
            all = if total == 0.0 { all } else { Some(all.map_or(own, |all| all.merged(own))) };
            Ok(())
        },
    )?;
    // Below this the gap is the rounding of the mean, and the data are constant.
    let Some(Summary { total, mean, gap }) =
        all.filter(|all| (1e-27..f64::INFINITY).contains(&all.gap))
    else {
        return Ok(None);
    };
    let a = solve((0.0, f64::INFINITY), 0.5 / gap, &mut |a| {
        (ln_ratio(gap, -digamma_excess(a)), trigamma_excess(a) / (a * a) / -digamma_excess(a))
    });
    let (unit, sign) =
        if task.form.params[1].name == "rate" { (a / mean, 1.0) } else { (mean / a, -1.0) };
    // In logs, the estimates of the concentration and of the mean are independent.
    let (by_shape, by_mean) = (1.0 / (total * trigamma_excess(a)), 1.0 / (total * a));
    let covariance =
        [a * a * by_shape, sign * a * unit * by_shape, unit * unit * (by_shape + by_mean)];
    let numbers = |pair: [f64; 2]| pair.into_iter().map(Dense::scalar).collect::<Result<Vec<_>>>();
    Ok(Some(Estimate {
        values: numbers([a, unit])?,
        errors: numbers([a * by_shape.sqrt(), unit * (by_shape + by_mean).sqrt()])?,
        covariance: Some(Dense::from_fn(&[2, 2], |k| covariance[k.div_ceil(2)])?),
        log_likelihood: total
            * (0.5 * ln(a) - HALF_LN_TAU - remainder(a) - ln(mean) - (a - 1.0) * gap),
        free: 2,
        fault: None,
    }))
}
