//! Intervals that hold a given mass.

use ndarray::{ArrayD, Axis, Dimension, Zip};

use super::wide::{InF64, floats, spread};
use crate::prelude::*;
use crate::simd::scalar::{ln, ln_1p};
use crate::special::logs::of::softplus;
use crate::{AnyInput, ErrorKind, Result, Support};

/// The ends of intervals, both included.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ends {
    /// The lower ends.
    pub low: ArrayD<f64>,
    /// The upper ends.
    pub high: ArrayD<f64>,
}

/// Into how many steps the mass outside is cut, before the best is refined.
const STEPS: u32 = 64;
/// The most counts that are tried as a lower end.
const MAX_COUNTS: f64 = 1e6;
/// The greatest log of the odds of the mass below to the mass above.
const REACH: f64 = 700.0;

fn expect_masses(d: InF64<'_>, mass: &ArrayD<f64>) -> Result<()> {
    mass.iter().find(|&&mass| mass <= 0.0 || mass > 1.0).map_or(Ok(()), |mass| {
        Err(d.error(
            ErrorKind::Value,
            &format!("`mass` must be above 0 and at most 1, but is {mass}"),
        ))
    })
}

/// The interval between the quantiles that leave half of the other mass on each side.
///
/// # The range of 95 values in 100
///
/// ```
/// use variate::{analysis::central_interval, prelude::*};
///
/// let usual = central_interval(&Poisson::new(100.0)?, 0.95)?;
/// assert_eq!((usual.low[[]], usual.high[[]]), (81.0, 120.0));
/// # Ok::<(), variate::Error>(())
/// ```
#[doc(alias("interval", "equal_tailed"))]
pub fn central_interval<K>(d: &dyn RawDistribution, mass: impl AnyInput<K>) -> Result<Ends> {
    central(InF64::scalar(d, "central_interval")?, &floats(mass)?)
}

fn central(d: InF64<'_>, mass: &ArrayD<f64>) -> Result<Ends> {
    expect_masses(d, mass)?;
    let tail = mass.mapv(|mass| 0.5 * (1.0 - mass));
    Ok(Ends { low: d.quantile(&tail)?, high: d.isf(&tail)? })
}

/// The shortest interval with at least this mass, for a density or for counts.
///
/// # A credible interval for a skewed posterior
///
/// ```
/// use variate::{analysis::shortest_interval, prelude::*};
///
/// let posterior = Gamma::new(3.0f64, 1.0)?;
/// let credible = shortest_interval(&posterior, 0.9)?;
/// let (low, high) = (credible.low[[]], credible.high[[]]);
/// assert!((posterior.prob_one(low)? / posterior.prob_one(high)? - 1.0).abs() < 1e-12);
/// # Ok::<(), variate::Error>(())
/// ```
///
/// For a density, the mass outside is shared between the two sides in 64 steps, and each step that is shorter than its
/// neighbours is refined. So with several peaks, an interval that is best only within one step may be missed. For
/// counts every lower end is tried, of which there may be a million, and the likeliest of the shortest is taken.
#[doc(alias("hdi", "hpd", "highest_density_interval"))]
pub fn shortest_interval<K>(d: &dyn RawDistribution, mass: impl AnyInput<K>) -> Result<Ends> {
    shortest(InF64::scalar(d, "shortest_interval")?, &floats(mass)?)
}

fn shortest(d: InF64<'_>, mass: &ArrayD<f64>) -> Result<Ends> {
    let best = central(d, mass)?;
    let mass = spread(mass, &best.low);
    match d.support() {
        Support::Interval(..) => of_density(d, &mass, best),
        support if support.is_discrete() => of_counts(d, &mass, best),
        _ => Err(d.error(ErrorKind::Unsupported, "shortest_interval needs a density or counts")),
    }
}

impl Ends {
    fn widths(&self) -> ArrayD<f64> {
        // Halves cannot overflow.
        Zip::from(&self.low).and(&self.high).map_collect(|low, high| 0.5 * high - 0.5 * low)
    }

    /// Takes the other's intervals where it is marked.
    fn take(&mut self, other: &Self, marks: &ArrayD<bool>) {
        for (own, other) in [(&mut self.low, &other.low), (&mut self.high, &other.high)] {
            Zip::from(own)
                .and(other)
                .and(marks)
                .for_each(|own, &other, &mark| *own = if mark { other } else { *own });
        }
    }
}

fn of_density(d: InF64<'_>, mass: &ArrayD<f64>, mut best: Ends) -> Result<Ends> {
    // From the log of the odds of the mass below to the mass above.
    let ends = |logits: &ArrayD<f64>| {
        let level = |side: f64| {
            Zip::from(mass)
                .and(logits)
                .map_collect(|mass, logit| ln_1p(-mass) - softplus(side * logit))
        };
        Ok::<_, crate::Error>(Ends {
            low: d.quantile_from_log(level(-1.0))?,
            high: d.isf_from_log(level(1.0))?,
        })
    };
    let logit =
        |step: u32| ln(f64::from(step.min(STEPS))) - ln(f64::from(STEPS.saturating_sub(step)));
    let mut widths = vec![mass.mapv(|_| f64::INFINITY)];
    for step in 0..=STEPS {
        widths.push(ends(&mass.mapv(|_| logit(step)))?.widths());
    }
    widths.push(widths[0].clone());
    // For each distribution, the steps that are shorter than their neighbours, with the shortest last.
    let mut dips = ArrayD::from_shape_fn(mass.raw_dim(), |index| {
        let width = |place: u32| widths[place as usize][index.slice()];
        let mut dips =
            Vec::from_iter((0..=STEPS).filter(|&step| {
                width(step + 1) < width(step) && width(step + 1) <= width(step + 2)
            }));
        dips.sort_by(|a, b| width(b + 1).total_cmp(&width(a + 1)));
        // In a flat density every step is a dip, by rounding.
        dips.split_off(dips.len().saturating_sub(4))
    });
    let mut is_first = true;
    while dips.iter().any(|dips| !dips.is_empty()) {
        let first = dips.map_mut(|dips| {
            dips.pop().map_or([f64::NAN; 2], |step| [step.saturating_sub(1), step + 1].map(logit))
        });
        let mut brackets = first.mapv(|own| own.map(|logit| logit.clamp(-REACH, REACH)));
        // The width falls for as long as the density is higher at the upper end.
        for _ in 0..62 {
            let middles = brackets.mapv(|[low, high]| low.midpoint(high));
            let own = ends(&middles)?;
            let (below, above) = (d.log_prob(&own.low)?, d.log_prob(&own.high)?);
            Zip::from(&mut brackets).and(&middles).and(&below).and(&above).for_each(
                |bracket, &middle, below, above| {
                    bracket[usize::from(above <= below)] = middle;
                },
            );
        }
        let found = ends(&brackets.mapv(|[low, high]| match low.midpoint(high) {
            logit if logit.abs() > REACH - 1.0 => logit * f64::INFINITY,
            logit => logit,
        }))?;
        // The central interval is all but as short for a nearly symmetric density, so it yields to a rounding.
        let is_better = Zip::from(&found.widths()).and(&best.widths()).and(&found.low).map_collect(
            |own, best, low| *own < best + if is_first { 1e-12 * (best + low.abs()) } else { 0.0 },
        );
        best.take(&found, &is_better);
        is_first = false;
    }
    Ok(best)
}

fn of_counts(d: InF64<'_>, mass: &ArrayD<f64>, mut best: Ends) -> Result<Ends> {
    let outside = mass.mapv(|mass| 1.0 - mass);
    let first = d.quantile(&(&outside * 1e-15))?;
    let count = (d.quantile(&outside)? - &first).fold(0.0f64, |most, &own| most.max(own));
    if count > MAX_COUNTS {
        return Err(d.error(
            ErrorKind::Unsupported,
            "shortest_interval cannot try more than a million lower ends",
        ));
    }
    let mut least = d.cdf(&(&best.low - 1.0))? + d.sf(&best.high)?;
    // A block of lower ends, along a first axis. The last one is past the quantile, which may be at a tie.
    let block = (4096 / mass.len().max(1)).clamp(1, count as usize + 2);
    for start in (0..count as usize + 2).step_by(block) {
        let shape = [&[block], mass.shape()].concat();
        let low = ArrayD::from_shape_fn(shape, |index| {
            first[&index.slice()[1..]] + (start + index[0]) as f64
        });
        let below = d.cdf(&(&low - 1.0))?;
        let high =
            d.isf((&outside - &below).mapv_into(|rest| if rest >= 0.0 { rest } else { f64::NAN }))?;
        let missed = below + d.sf(&high)?;
        for row in 0..block {
            let [low, high, missed] =
                [&low, &high, &missed].map(|own| own.index_axis(Axis(0), row).to_owned());
            let found = Ends { low, high };
            let is_better = Zip::from(&found.widths())
                .and(&best.widths())
                .and(&missed)
                .and(&mut least)
                .map_collect(|&own, &best, &missed, least| {
                    let is_better = own >= 0.0 && own.is_finite() && (own, missed) < (best, *least);
                    *least = if is_better { missed } else { *least };
                    is_better
                });
            best.take(&found, &is_better);
        }
    }
    Ok(best)
}
