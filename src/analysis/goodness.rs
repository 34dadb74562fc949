//! Tests of whether data follow a distribution.

use ndarray::ArrayD;

use super::null_laws;
use super::statistics::{Columns, Statistic};
use super::wide::InF64;
use crate::api::shell::{named, sample_into};
use crate::error::error;
use crate::prelude::*;
use crate::simd::scalar::exp_m1;
use crate::tensor::Dense;
use crate::tensor::shape::join;
use crate::{AnyInput, Fit, Fitted, Result, TailOp, TensorRef};

/// The result of a test, for each column of the data.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Test {
    /// How far the data are from the distribution.
    pub statistic: ArrayD<f64>,
    /// The chance of being as far or farther, for data that follow it.
    pub p_value: ArrayD<f64>,
}

impl Test {
    fn new(statistics: &Dense, p_values: &Dense) -> Result<Self> {
        Ok(Self {
            statistic: statistics.tensor().to_array()?,
            p_value: p_values.tensor().to_array()?,
        })
    }
}

fn test(d: &dyn RawDistribution, data: &TensorRef<'_>, statistic: Statistic) -> Result<Test> {
    InF64::scalar(d, "a test of fit")?;
    named(d, || {
        let columns = Columns::new(data, d.batch_shape())?;
        let rows = columns.rows();
        let sf = |law: &dyn RawDistribution, own: &Dense| {
            Test::new(own, &law.tails(TailOp::Sf, &own.tensor())?)
        };
        match statistic {
            Statistic::KolmogorovSmirnov => {
                sf(&KolmogorovSmirnov::new(rows)?, &columns.measure(d, statistic)?)
            }
            Statistic::AndersonDarling => {
                let own = columns.measure(d, statistic)?;
                Test::new(&own, &own.map(|_, own| null_laws::anderson_darling(own, rows as f64))?)
            }
            Statistic::ChiSquared => {
                let [own, classes] = columns.pearson(d)?;
                let df: ArrayD<f64> =
                    classes.mapped(|_, count| (count - 1.0).max(1.0)).tensor().to_array()?;
                sf(&ChiSquared::new(df)?, &own)
            }
        }
    })
}

/// The two-sided Kolmogorov-Smirnov test: the greatest gap between the cdf and that of the data, and its exact p-value.
///
/// In every test the rows lie along a first axis, and any further axes broadcast with the batch.
///
/// # Whether waiting times are exponential
///
/// ```
/// use variate::{analysis::kolmogorov_smirnov_test, prelude::*};
///
/// let waits = Gamma::new(2.0, 2.0)?.sample(&mut Stream::new(1), 500)?;
/// assert!(kolmogorov_smirnov_test(&Exponential::new(1.0)?, &waits)?.p_value[[]] < 1e-4);
/// # Ok::<(), variate::Error>(())
/// ```
///
/// The p-value is that of a density that was chosen without the data. It is too large if values have masses of their
/// own, or if the parameters were fitted to the same data, for which there is [`bootstrap_test`].
#[doc(alias("kstest", "ks_1samp", "ks.test"))]
pub fn kolmogorov_smirnov_test<K>(d: &dyn RawDistribution, data: impl AnyInput<K>) -> Result<Test> {
    test(d, &data.try_as_tensor()?, Statistic::KolmogorovSmirnov)
}

/// The Anderson-Darling test of a density, which weighs the tails more than the Kolmogorov-Smirnov test does.
///
/// # Whether errors have heavier tails than a normal
///
/// ```
/// use variate::{analysis::anderson_darling_test, prelude::*};
///
/// let errors = StudentT::new(2.0, 0.0, 1.0)?.sample(&mut Stream::new(1), 300)?;
/// assert!(anderson_darling_test(&Normal::new(0.0, 1.0)?, &errors)?.p_value[[]] < 1e-4);
/// # Ok::<(), variate::Error>(())
/// ```
///
/// The p-value is the exact limit for many rows, with the correction for fewer that Marsaglia and Marsaglia (2004) fitted
/// to simulations of 8 rows or more. Below 0.001 it is approximate, unless the rows are many. For parameters that were
/// fitted to the same data, use [`bootstrap_test`].
#[doc(alias("anderson", "ad.test"))]
pub fn anderson_darling_test<K>(d: &dyn RawDistribution, data: impl AnyInput<K>) -> Result<Test> {
    test(d, &data.try_as_tensor()?, Statistic::AndersonDarling)
}

/// Pearson's chi-squared test, for densities and for counts.
///
/// # Whether a die is fair
///
/// ```
/// use variate::{analysis::chi_squared_test, prelude::*};
///
/// let rolls = Categorical::new([1.0, 1.0, 1.0, 1.0, 1.0, 2.0])?.sample(&mut Stream::new(1), 1000)?;
/// assert!(chi_squared_test(&Categorical::new([1.0; 6])?, &rolls)?.p_value[[]] < 1e-4);
/// # Ok::<(), variate::Error>(())
/// ```
///
/// For `n` rows, the classes are cut at about `2 n^0.4` evenly spaced quantiles (Moore, 1986), and on both sides of one
/// that has a mass. They are joined until each expects 5 rows. The p-value is the limit for many rows, with one degree of
/// freedom less than there are classes. A value outside the ends of the support gives 0. For parameters that were fitted
/// to the same data, use [`bootstrap_test`].
#[doc(alias("chisquare", "chisq.test", "pearson"))]
pub fn chi_squared_test<K>(d: &dyn RawDistribution, data: impl AnyInput<K>) -> Result<Test> {
    test(d, &data.try_as_tensor()?, Statistic::ChiSquared)
}

/// The two-sided Kolmogorov-Smirnov test of whether two samples have one distribution. The p-value is exact, and with
/// ties it is that given those ties.
///
/// # Whether a release has changed the latency
///
/// ```
/// use variate::analysis::two_sample_kolmogorov_smirnov_test;
///
/// let test = two_sample_kolmogorov_smirnov_test([11.2, 12.0, 12.9], [13.4, 13.5, 15.1, 17.0])?;
/// assert!(test.statistic[[]] == 1.0 && (test.p_value[[]] - 2.0 / 35.0).abs() < 1e-15);
/// # Ok::<(), variate::Error>(())
/// ```
///
/// The time grows as the rows to the power 1.5, unless the samples have one size and no ties. Millions of rows, which
/// would take over 2e10 steps, are refused.
#[doc(alias = "ks_2samp")]
pub fn two_sample_kolmogorov_smirnov_test<K, L>(
    first: impl AnyInput<K>,
    second: impl AnyInput<L>,
) -> Result<Test> {
    two_samples(&first.try_as_tensor()?, &second.try_as_tensor()?)
}

fn two_samples(first: &TensorRef<'_>, second: &TensorRef<'_>) -> Result<Test> {
    let first = Columns::new(first, second.shape().get(1..).unwrap_or_default())?.sorted()?;
    let second = Columns::new(second, first.shape())?.sorted()?;
    let [mut statistics, mut p_values] =
        [Dense::zeros(first.shape())?, Dense::zeros(first.shape())?];
    for j in 0..statistics.len() {
        [statistics[j], p_values[j]] =
            null_laws::two_samples(&first.column(j)?, &second.column(j)?)?;
    }
    Test::new(&statistics, &p_values)
}

/// A test of a model whose parameters are fitted to the data, by the parametric bootstrap.
///
/// It fits the data, and then each of so many `replicates` that it draws from that fit. The p-value is the share of all
/// of those, the data included, whose statistic is as great as the data's. It takes one call of the stream.
///
/// # Whether lifetimes follow any Weibull at all
///
/// ```
/// use variate::analysis::{Statistic, bootstrap_test};
/// use variate::prelude::*;
///
/// let mut stream = Stream::new(1);
/// let hours = LogNormal::new(5.0, 1.0)?.sample(&mut stream, 300)?;
/// let test = bootstrap_test(Statistic::AndersonDarling, &hours, |fit| fit.run::<Weibull>(), &mut stream, 99)?;
/// assert!(test.p_value[[]] < 0.05);
/// # Ok::<(), variate::Error>(())
/// ```
///
/// A replicate that cannot be fitted is left out, and more than a tenth of them is an error.
#[doc(alias("goodness_of_fit", "lilliefors"))]
pub fn bootstrap_test<K, D: RawDistribution + 'static>(
    statistic: Statistic,
    data: impl AnyInput<K>,
    run: impl Fn(Fit<'_>) -> Result<Fitted<D>>,
    stream: &mut Stream,
    replicates: usize,
) -> Result<Test> {
    let fit = |data: &TensorRef<'_>| Ok(Box::new(run(Fit::of(data.clone()))?.distribution) as _);
    bootstrap(statistic, &data.try_as_tensor()?, &fit, stream, replicates)
}

fn bootstrap(
    statistic: Statistic,
    data: &TensorRef<'_>,
    fit: &dyn Fn(&TensorRef<'_>) -> Result<Box<dyn RawDistribution>>,
    stream: &mut Stream,
    replicates: usize,
) -> Result<Test> {
    let (source, model) = (stream.next_call(), fit(data)?);
    if !(1..=1_000_000_000).contains(&replicates) {
        return Err(error!(Value, "`replicates` must be from 1 to 10^9, not {replicates}"));
    }
    let measure = |d: &dyn RawDistribution, data: &TensorRef<'_>| {
        InF64::scalar(d, "a test of fit")?;
        named(d, || Columns::new(data, d.batch_shape())?.measure(d, statistic))
    };
    let (own, mut failures) = (measure(&*model, data)?, 0);
    let mut counts = own.map(|_, _| 1.0)?;
    for replicate in 0..replicates {
        let draws = Dense::collect(data.shape(), |out| {
            sample_into(&*model, source.split(replicate as u64), out)
        })?;
        match fit(&draws.tensor()).and_then(|d| measure(&*d, &draws.tensor())) {
            // Counts give equal statistics, which may differ by rounding.
            Ok(other) => {
                counts =
                    counts.mapped(|j, count| count + f64::from(other[j] >= own[j] * (1.0 - 1e-12)))
            }
            Err(error) if failures >= replicates / 10 => {
                return Err(
                    error.within("over a tenth of the replicates have failed, the last with")
                );
            }
            Err(_) => failures += 1,
        }
    }
    Test::new(&own, &counts.mapped(|_, count| count / (replicates - failures + 1) as f64))
}

/// The points of a quantile-quantile plot, in rising order along the first axis.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct QqPoints {
    /// The quantiles of the distribution.
    pub theoretical: ArrayD<f64>,
    /// The data.
    pub observed: ArrayD<f64>,
}

/// The sorted data, beside the quantiles at Filliben's (1975) medians of uniform order statistics.
///
/// # Where the data leave the model
///
/// ```
/// use variate::{analysis::qq_points, prelude::*};
///
/// let points = qq_points(&Normal::new(0.0, 1.0)?, [0.1, 7.0, -0.8])?;
/// assert_eq!((points.theoretical[1], points.observed[1]), (0.0, 0.1));
/// assert!(points.observed[2] > 8.0 * points.theoretical[2]);
/// # Ok::<(), variate::Error>(())
/// ```
#[doc(alias("probplot", "qqplot"))]
pub fn qq_points<K>(d: &dyn RawDistribution, data: impl AnyInput<K>) -> Result<QqPoints> {
    points(InF64::scalar(d, "qq_points")?.0, &data.try_as_tensor()?)
}

fn points(d: &dyn RawDistribution, data: &TensorRef<'_>) -> Result<QqPoints> {
    named(d, || {
        let columns = Columns::new(data, d.batch_shape())?.sorted()?;
        let (n, padding) = (columns.rows(), vec![1; columns.shape().len()]);
        let half = |op: TailOp, len: usize| {
            let level = |i: usize| match i {
                0 => -exp_m1(-std::f64::consts::LN_2 / n as f64),
                _ if 2 * i + 1 == n => 0.5,
                _ => (i as f64 + 0.6825) / (n as f64 + 0.365),
            };
            let levels = Dense::from_fn(&join(&[len], &padding), level)?;
            d.tails(op, &levels.tensor())?.spread(&join(&[len], columns.shape()))
        };
        let (lower, upper) = (half(TailOp::Quantile, n - n / 2)?, half(TailOp::Isf, n / 2)?);
        let mut theoretical = Dense::zeros(columns.0.shape())?;
        let (first, rest) = theoretical.split_at_mut(lower.len());
        first.copy_from_slice(&lower);
        let width = (columns.0.len() / n).max(1);
        rest.rchunks_mut(width)
            .zip(upper.chunks(width))
            .for_each(|(slots, own)| slots.copy_from_slice(own));
        Ok(QqPoints { theoretical: theoretical.into_array(), observed: columns.0.into_array() })
    })
}
