//! Several fits at once, and what follows from a fit.

use std::collections::BTreeMap;

use ndarray::SliceInfoElem;

use super::intervals::Ends;
use super::wide::InF64;
use crate::api::shell::named;
use crate::error::error;
use crate::prelude::*;
use crate::tensor::shape::{broadcasts_to, unravel};
use crate::tensor::{Dense, Slabs};
use crate::{AnyInput, Error, FamilyInfo, Fit, Fitted, Result, TensorRef};

/// The fits of several families to one column.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranking {
    /// In the order of their AIC, with the best first.
    pub fits: Vec<Fitted<AnyDistribution>>,
    /// Each family that could not be fitted, and why.
    pub failures: Vec<(String, Error)>,
}

/// Fits each of these families to one column, and ranks them by Akaike's criterion. A mass cannot be compared with a
/// density, so it is an error to name families of both kinds.
///
/// # Which family suits the claims
///
/// ```
/// use variate::{Fit, analysis::rank_families, prelude::*};
///
/// let claims = LogNormal::new(3.0, 0.8)?.sample(&mut Stream::new(1), 2000)?;
/// let ranking = rank_families(&Fit::new(&claims), &["normal", "gamma", "log_normal", "beta"])?;
/// assert_eq!(ranking.fits[0].distribution.name(), "log_normal");
/// assert_eq!(ranking.failures[0].0, "beta");
/// # Ok::<(), variate::Error>(())
/// ```
#[doc(alias("fitdist", "model_selection"))]
pub fn rank_families(fit: &Fit<'_>, families: &[&str]) -> Result<Ranking> {
    let known = families.iter().map(|name| FamilyInfo::find(name)).collect::<Result<Vec<_>>>()?;
    let kind = |family: &FamilyInfo| (family.support().is_atomic(), family.event_rank());
    if let Some(other) = known.iter().find(|family| kind(family) != kind(&known[0])) {
        return Err(error!(
            Value,
            "the likelihoods of {} and {other} cannot be compared", known[0]
        ));
    } else if known.first().is_some_and(|family| fit.shape().len() > 1 + family.event_rank()) {
        return Err(error!(
            Shape,
            "families are ranked on one column, but the data have shape {:?}",
            fit.shape()
        ));
    }
    let mut ranking = Ranking { fits: Vec::new(), failures: Vec::new() };
    for &name in families {
        match AnyDistribution::fit(name, fit) {
            Ok(own) => {
                let place = ranking.fits.partition_point(|other| other.aic[[]] <= own.aic[[]]);
                ranking.fits.insert(place, own);
            }
            Err(error) => ranking.failures.push((name.to_owned(), error)),
        }
    }
    Ok(ranking)
}

/// Runs a fit on each group of rows with the same id. A group that fails has its error, and does not stop the others.
///
/// # A failure rate for each machine
///
/// ```
/// use variate::{Fit, analysis::fit_groups, prelude::*};
///
/// let (machines, days) = (["lathe", "press", "lathe", "press"], [1.0, 10.0, 3.0, 30.0]);
/// let fits = fit_groups(&Fit::new(&days), &machines, |fit| fit.run::<Exponential>())?;
/// assert!((fits["press"].clone()?.distribution.mean_one()? - 20.0).abs() < 1e-9);
/// # Ok::<(), variate::Error>(())
/// ```
#[doc(alias("group_by", "groupby"))]
pub fn fit_groups<Id: Ord + Clone, R>(
    fit: &Fit<'_>,
    ids: &[Id],
    run: impl Fn(&Fit<'_>) -> Result<R>,
) -> Result<BTreeMap<Id, Result<R>>> {
    if fit.shape().first() != Some(&ids.len()) {
        return Err(error!(
            Shape,
            "there are {} ids for data of shape {:?}",
            ids.len(),
            fit.shape()
        ));
    }
    let mut groups = BTreeMap::<&Id, Vec<usize>>::new();
    ids.iter().enumerate().for_each(|(row, id)| groups.entry(id).or_default().push(row));
    Ok(groups.into_iter().map(|(id, rows)| (id.clone(), fit.on_rows(&rows, &run))).collect())
}

/// The profile-likelihood interval of a parameter that is one number, at a confidence `level` such as 0.95.
///
/// It holds the values at which the other parameters can keep the log likelihood within half a quantile of the chi-squared
/// distribution of its maximum. `fitted` is the result of `fit`, and each of its columns has an interval. An end that the
/// data do not bound is the limit of the parameter, perhaps infinite.
///
/// # An interval that is not symmetric
///
/// ```
/// use variate::{Fit, analysis::profile_interval, prelude::*};
///
/// let fit = Fit::new(&[0.4, 1.1, 2.5]);
/// let rate = profile_interval(&fit, &fit.run::<Exponential>()?, "rate", 0.95)?;
/// assert!(rate.low[[]] > 0.18 && rate.high[[]] > 1.9);
/// # Ok::<(), variate::Error>(())
/// ```
///
/// A fit without standard errors, such as one at an end of the support, is an error.
#[doc(alias("confint", "likelihood_ratio"))]
pub fn profile_interval<D: RawDistribution>(
    fit: &Fit<'_>,
    fitted: &Fitted<D>,
    name: &str,
    level: f64,
) -> Result<Ends> {
    profile_interval_of(fit, fitted, |d| InF64(d).param_one(name), level)
}

/// Like [`profile_interval`], for a smooth function of the distribution of one column.
///
/// # The sea level that is passed once in a hundred years
///
/// ```
/// use variate::{Fit, analysis::profile_interval_of, prelude::*};
///
/// let maxima = Gumbel::new(3.9, 0.2)?.sample(&mut Stream::new(1), 65)?;
/// let fit = Fit::new(&maxima);
/// let fitted = fit.run::<GeneralizedExtremeValue>()?;
/// let level = profile_interval_of(&fit, &fitted, |d| d.isf_one(0.01), 0.95)?;
/// let best = fitted.distribution.isf_one(0.01)?;
/// assert!(level.high[[]] - best > best - level.low[[]]);
/// # Ok::<(), variate::Error>(())
/// ```
#[doc(alias = "return_level")]
pub fn profile_interval_of<D: RawDistribution>(
    fit: &Fit<'_>,
    fitted: &Fitted<D>,
    function: impl Fn(&AnyDistribution) -> Result<f64>,
    level: f64,
) -> Result<Ends> {
    let is_held = |errors: &ndarray::ArrayD<f64>| errors.iter().all(|&error| error == 0.0);
    let held =
        fitted.standard_errors.iter().filter(|own| is_held(&own.1)).map(|own| own.0.as_str());
    let (d, columns) = (&fitted.distribution, fitted.log_likelihood.shape());
    profile(fit, d, columns, &Vec::from_iter(held), &function, level)
}

fn profile(
    fit: &Fit<'_>,
    d: &dyn RawDistribution,
    columns: &[usize],
    held: &[&str],
    function: &dyn Fn(&AnyDistribution) -> Result<f64>,
    level: f64,
) -> Result<Ends> {
    if !(level > 0.0 && level < 1.0) {
        return Err(error!(Value, "`level` must be above 0 and below 1, not {level}"));
    } else if !fit
        .shape()
        .get(1..)
        .is_some_and(|own| own.starts_with(columns) && own.ends_with(d.event_shape()))
    {
        return Err(error!(
            Shape,
            "the result is not that of a fit to data of shape {:?}",
            fit.shape()
        ));
    }
    let (whole, fall) = (
        AnyDistribution::rebuild(d, DType::F64)?,
        0.5 * ChiSquared::new(1.0f64)?.quantile_one(level)?,
    );
    let target = |d: &dyn RawDistribution| function(&AnyDistribution::rebuild(d, DType::F64)?);
    let [mut low, mut high] = [Dense::zeros(columns)?, Dense::zeros(columns)?];
    for i in 0..low.len() {
        let index = Vec::from_iter(unravel(i, columns).into_iter().map(SliceInfoElem::from));
        let mut member = whole.slice_batch(index)?;
        let mut search = |fit: Fit<'_>| fit.extremes(&mut member, held, &target, fall);
        [low[i], high[i]] = named(d, || match columns {
            [] => search(fit.clone()),
            _ => fit.on_column(d.event_shape().len(), i, &mut search),
        })?;
    }
    Ok(Ends { low: low.into_array(), high: high.into_array() })
}

/// The sum of `log_prob` without the terms that are marked as `missing`, whatever their values. The marks broadcast to
/// the shape of the terms. A fit has [`Fit::missing`], and a gradient takes weights of 0.
///
/// # The likelihood of a series with gaps
///
/// ```
/// use variate::{analysis::masked_log_prob_sum, prelude::*};
///
/// let waits = array![1.0, f64::NAN, 3.0];
/// assert_eq!(masked_log_prob_sum(&Exponential::new(1.0)?, &waits, waits.mapv(f64::is_nan))?, -4.0);
/// # Ok::<(), variate::Error>(())
/// ```
pub fn masked_log_prob_sum<K>(
    d: &dyn RawDistribution,
    value: impl AnyInput<K>,
    missing: impl AsTensor<bool>,
) -> Result<f64> {
    named(d, || masked_sum(d, &value.try_as_tensor()?, &missing.as_tensor()))
}

fn masked_sum(
    d: &dyn RawDistribution,
    value: &TensorRef<'_>,
    missing: &TensorRef<'_>,
) -> Result<f64> {
    let shape = d.scored_shape(value.shape())?;
    if !broadcasts_to(missing.shape(), &shape) {
        return Err(error!(
            Shape,
            "marks of shape {:?} do not broadcast to {shape:?}",
            missing.shape()
        ));
    }
    Slabs::new(&shape, d.batch_shape(), d.event_size()).sum(&|slab| {
        let (scores, marks) =
            (d.scores(&slab.read(value, d.event_shape())?.tensor())?, slab.read(missing, &[])?);
        Ok(scores.mapped(|i, score| if marks[i] == 0.0 { score } else { 0.0 }))
    })
}
