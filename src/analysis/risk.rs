//! Hazards, the expected shortfall, and the expectation of a function.

use ndarray::{ArrayD, Zip};

use super::wide::{InF64, floats, spread};
use crate::api::shell::{between_shape, expect_ordered, named};
use crate::compose::integral_of;
use crate::drivers::elementwise::element::Element;
use crate::prelude::*;
use crate::simd::scalar::exp;
use crate::tensor::{Dense, TryVec};
use crate::{AnyInput, ErrorKind, Quantity, Result};

/// Below this log of the sf, its difference from the log density has fewer than twelve digits.
const FAR: f64 = -1500.0;

/// The density over the sf, and for a value with a mass of its own, `P(X = x)/P(X ≥ x)`. It is NaN beyond the upper
/// end of the support.
///
/// # The chance of failing now, having lasted so far
///
/// ```
/// use variate::{analysis::hazard, prelude::*};
///
/// let wear = hazard(&Weibull::new(2.0, 10.0)?, [5.0, 1e6])?;
/// assert!((wear[0] - 0.1).abs() < 1e-15 && (wear[1] / 2e4 - 1.0).abs() < 1e-12);
/// # Ok::<(), variate::Error>(())
/// ```
///
/// Where the sf is below exp(-1500), a density needs its gradients. A mass so far out is an error, unless its hazard
/// is near 1 or it is of a family whose masses fall geometrically.
#[doc(alias("failure_rate", "hf"))]
pub fn hazard<K>(d: &dyn RawDistribution, x: impl AnyInput<K>) -> Result<ArrayD<f64>> {
    hazards(InF64::scalar(d, "hazard")?, &floats(x)?)
}

fn hazards(d: InF64<'_>, x: &ArrayD<f64>) -> Result<ArrayD<f64>> {
    let (logs, tails, is_mass) = (d.log_prob(x)?, d.log_sf(x)?, d.has_mass(x)?);
    let mut own = Zip::from(&logs).and(&tails).and(&is_mass).map_collect(|log, tail, &is_mass| {
        if is_mass { 1.0 / (1.0 + exp(tail - log)) } else { exp(log - tail) }
    });
    let x = spread(x, &own);
    // NaN where the logs have served.
    let far = |of_masses: bool| {
        Zip::from(&x).and(&own).and(&logs).and(&tails).and(&is_mass).map_collect(
            |&x, own, log, tail, &is_mass| {
                let depth = if is_mass { tail * (1.0 - own) } else { *tail };
                if is_mass == of_masses && (log + tail).is_finite() && depth < FAR {
                    x
                } else {
                    f64::NAN
                }
            },
        )
    };
    for (x, of_masses) in [false, true].map(|of_masses| (far(of_masses), of_masses)) {
        if x.iter().any(|x| !x.is_nan()) {
            let exact =
                if of_masses { far_counts(d, &x)? } else { -d.grad(Quantity::LogSf, &x).each()?.x };
            Zip::from(&mut own).and(&x).and(&exact).for_each(|own, x, &exact| {
                *own = if x.is_nan() { *own } else { exact };
            });
        }
    }
    Ok(own)
}

/// From the ratios of the masses that follow, which a family may know.
fn far_counts(d: InF64<'_>, x: &ArrayD<f64>) -> Result<ArrayD<f64>> {
    let lost = || {
        d.error(ErrorKind::Unsupported, "the hazard of a mass so far in the tail is not supported")
    };
    let instance = d.structure().instance().ok_or_else(lost)?;
    let family = instance.elementwise().ok_or_else(lost)?;
    let params =
        instance.tensors().iter().map(|param| Dense::broadcast(param, x.shape())).try_vec_ok()?;
    let columns = Vec::from_iter(params.iter().map(|param| &param[..]));
    let mut own = x.clone();
    for (i, x) in own.iter_mut().enumerate().filter(|own| !own.1.is_nan()) {
        *x = 1.0 / (1.0 + Element::at(family, &columns, i).far_ratio(*x, true).ok_or_else(lost)?);
    }
    Ok(own)
}

/// Minus the log of the sf.
///
/// # The failures to expect of a part that is mended each time
///
/// ```
/// use variate::{analysis::cumulative_hazard, prelude::*};
///
/// assert!((cumulative_hazard(&Weibull::new(2.0, 10.0)?, 30.0)?[[]] - 9.0).abs() < 1e-13);
/// # Ok::<(), variate::Error>(())
/// ```
#[doc(alias = "chf")]
pub fn cumulative_hazard<K>(d: &dyn RawDistribution, x: impl AnyInput<K>) -> Result<ArrayD<f64>> {
    Ok(InF64::scalar(d, "cumulative_hazard")?.log_sf(&floats(x)?)?.mapv_into(|log| 0.0 - log))
}

/// The mean of the quantile function from `p` to 1, which for a density is the mean beyond the quantile at `p`.
///
/// # The mean of the worst hundredth of losses
///
/// ```
/// use variate::{analysis::expected_shortfall, prelude::*};
///
/// let worst = expected_shortfall(&Pareto::new(2.0, 1.0)?, 0.99)?;
/// assert!((worst[[]] - 20.0).abs() < 1e-10);
/// # Ok::<(), variate::Error>(())
/// ```
///
/// It takes the mean of a [`Truncated`], and has that one's accuracy and limits.
#[doc(alias("cvar", "tvar", "conditional_value_at_risk", "superquantile"))]
pub fn expected_shortfall<K>(d: &dyn RawDistribution, p: impl AnyInput<K>) -> Result<ArrayD<f64>> {
    shortfalls(InF64::scalar(d, "expected_shortfall")?, &floats(p)?)
}

fn shortfalls(d: InF64<'_>, p: &ArrayD<f64>) -> Result<ArrayD<f64>> {
    let mut own = d.quantile(p)?;
    let (p, beyond, is_mass) = (spread(p, &own), d.sf(&own)?, d.has_mass(&own)?);
    // The rest of the levels, up to 1 less `beyond`, have the quantile itself.
    let shares = Zip::from(&beyond)
        .and(&p)
        .map_collect(|beyond, &p| if p < 1.0 { (beyond / (1.0 - p)).min(1.0) } else { 0.0 });
    let low =
        Zip::from(&own).and(&shares).and(&is_mass).map_collect(
            |&x, &share, &is_mass| match is_mass {
                _ if share == 0.0 || !x.is_finite() => f64::NEG_INFINITY,
                true if d.support().is_discrete() => (x + 1.0).max(x.next_up()),
                true => x.next_up(),
                false => x,
            },
        );
    if shares.iter().any(|&share| share > 0.0) {
        let means = Truncated::above(d, &low)?.mean()?;
        Zip::from(&mut own).and(&means).and(&shares).for_each(|x, &mean, &share| {
            *x = match share {
                0.0 => *x,
                1.0 => mean,
                _ => share * mean + (1.0 - share) * *x,
            };
        });
    }
    Ok(own)
}

/// The mean of a function of the value, in the batch shape.
///
/// # The payout to expect above a deductible
///
/// ```
/// use variate::{analysis::expectation, prelude::*};
///
/// let payout = expectation(&Exponential::new(0.5)?, |loss| (loss - 3.0).max(0.0))?;
/// assert!((payout[[]] - 2.0 * (-1.5f64).exp()).abs() < 1e-12);
/// # Ok::<(), variate::Error>(())
/// ```
///
/// The quadrature adapts to kinks and jumps, and its error is within 1e-11 of the mean size of the function, or else the
/// result is an error. But it may miss a feature far narrower than the distribution: give that its own range, with
/// [`expectation_between`]. The function is also called far out in the tails, and at the ends of the support.
///
/// For counts it is called at integers alone, and taken to be smooth beyond 65,536 on each side of the median.
#[doc(alias("expect", "integrate"))]
pub fn expectation(d: &dyn RawDistribution, function: impl Fn(f64) -> f64) -> Result<ArrayD<f64>> {
    expectation_between(d, function, f64::NEG_INFINITY, f64::INFINITY)
}

/// The integral of a function against the distribution from `low` to `high`, both included. For the mean given that the
/// value is in that range, divide by the integral of 1.
///
/// # The part of the mean loss that falls in a layer
///
/// ```
/// use variate::{analysis::expectation_between, prelude::*};
///
/// let layer = expectation_between(&Pareto::new(2.0, 1.0)?, |loss| loss, 10.0, 100.0)?;
/// assert!((layer[[]] - 0.18).abs() < 1e-12);
/// # Ok::<(), variate::Error>(())
/// ```
pub fn expectation_between<K, L>(
    d: &dyn RawDistribution,
    function: impl Fn(f64) -> f64,
    low: impl AnyInput<K>,
    high: impl AnyInput<L>,
) -> Result<ArrayD<f64>> {
    integrals(InF64::scalar(d, "expectation")?.0, &function, [&floats(low)?, &floats(high)?])
}

fn integrals(
    d: &dyn RawDistribution,
    function: &dyn Fn(f64) -> f64,
    ends: [&ArrayD<f64>; 2],
) -> Result<ArrayD<f64>> {
    named(d, || {
        let [low, high] = ends.map(|end| end.as_tensor());
        expect_ordered(&low, &high)?;
        let shape = between_shape(d.batch_shape(), low.shape(), high.shape())?;
        let (low, high) = (Dense::broadcast(&low, &shape)?, Dense::broadcast(&high, &shape)?);
        let is_nan = |i: usize| low[i].is_nan() || high[i].is_nan();
        let known = |end: &Dense| end.map(|i, end| if is_nan(i) { f64::INFINITY } else { end });
        let line = d.on_line();
        let integrals =
            integral_of(line.as_deref().unwrap_or(d), [&known(&low)?, &known(&high)?], &|x| {
                Ok(x.values()?.mapped(|_, x| if x.is_nan() { x } else { function(x) }))
            })?;
        integrals.only(|i| !is_nan(i))?.tensor().to_array()
    })
}
