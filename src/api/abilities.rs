//! What a distribution may have beyond drawing and scoring: tails, quantiles and moments.

use ndarray::ArrayD;

use crate::api::censoring::CensoredData;
use crate::api::ext::{only, scored, scored_into};
use crate::api::gradient::ext::Gradients;
use crate::api::operations::{Moment, TailOp};
use crate::api::raw::Distribution;
use crate::api::shell::{between_into, between_shape, moment_shape, named};
use crate::dtype::{Element, Float};
use crate::error::Result;
use crate::tensor::{AsTensor, AsTensorMut, collect};

/// A distribution with a cdf and quantiles, whose methods are in [`TailsExt`].
///
/// Quantiles are of type `Q`: `P` for a continuous family, and f64 for a discrete one, so that it
/// holds any count. Your own distribution implements
/// [`write_tail`](crate::RawDistribution::write_tail), and then this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no tails with quantiles of type `{Q}`",
    note = "quantiles of a discrete family are f64: write `Tails<f32, i32, f64>`"
)]
pub trait Tails<P: Float = f64, S: Element = P, Q: Float = P>: Distribution<P, S> {}

/// A distribution with moments, whose methods are in [`MomentsExt`].
///
/// Your own implements [`write_moment`](crate::RawDistribution::write_moment), and then this trait.
pub trait Moments<P: Float = f64, S: Element = P>: Distribution<P, S> {}

/// [`Tails`], [`Moments`] and [`Gradients`] as one trait, for use behind `dyn`.
pub trait Univariate<P: Float = f64, S: Element = P, Q: Float = P>:
    Tails<P, S, Q> + Moments<P, S> + Gradients<P, S>
{
}

impl<P: Float, S: Element, Q: Float, D> Univariate<P, S, Q> for D where
    D: Tails<P, S, Q> + Moments<P, S> + Gradients<P, S> + ?Sized
{
}

macro_rules! tails {
    ($($(#[$doc:meta])* $op:ident: $name:ident $into:ident $one:ident($value:ident) -> $result:ty;)*) => {$(
        $(#[$doc])*
        fn $name<V: Element>(&self, $value: impl AsTensor<V>) -> Result<ArrayD<$result>> {
            scored(self, $value.as_tensor(), |d, value, out| d.write_tail(TailOp::$op, value, out))
        }

        #[doc = concat!("Like [`", stringify!($name), "`](Self::", stringify!($name), "), into `out`.")]
        fn $into<V: Element>(&self, $value: impl AsTensor<V>, mut out: impl AsTensorMut<$result>) -> Result<()> {
            scored_into(self, $value.as_tensor(), out.as_tensor_mut(), |d, value, out| d.write_tail(TailOp::$op, value, out))
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") of one number, for a single distribution.")]
        fn $one<V: Element>(&self, $value: V) -> Result<$result> {
            only(self, |out| self.$into($value, out))
        }
    )*};
}

/// Tail probabilities and quantiles, for everything with [`Tails`].
///
/// Each tail is computed directly, never as 1 less the other, so both keep their relative accuracy.
/// Arguments broadcast against the batch shape. A NaN gives NaN. A probability outside 0 to 1 is
/// an error, and one of 0 or 1 gives an end of the support, perhaps infinite.
///
/// ```
/// # use variate::prelude::*;
/// let normal = Normal::new(0.0f64, 1.0)?;
/// assert!((normal.log_sf_one(40.0)? + 804.608_442_013_753_8).abs() < 1e-10);
/// assert_eq!(Poisson::new(10.0)?.isf_one(1e-30)?, 64.0);
/// # Ok::<(), variate::Error>(())
/// ```
pub trait TailsExt<P: Float, S: Element, Q: Float>: Tails<P, S, Q> {
    tails! {
        /// `P(X ≤ x)`.
        Cdf: cdf cdf_into cdf_one(x) -> P;
        /// `P(X > x)`, the survival function.
        #[doc(alias = "ccdf")]
        Sf: sf sf_into sf_one(x) -> P;
        /// `ln P(X ≤ x)`, also where the probability underflows.
        LogCdf: log_cdf log_cdf_into log_cdf_one(x) -> P;
        /// `ln P(X > x)`, also where the probability underflows.
        LogSf: log_sf log_sf_into log_sf_one(x) -> P;
        /// The least `x` with `cdf(x) ≥ p`.
        #[doc(alias("ppf", "icdf", "inverse_cdf"))]
        Quantile: quantile quantile_into quantile_one(p) -> Q;
        /// The least `x` with `sf(x) ≤ p`.
        Isf: isf isf_into isf_one(p) -> Q;
        /// The least `x` with `log_cdf(x) ≥ log_p`.
        QuantileFromLog: quantile_from_log quantile_from_log_into quantile_from_log_one(log_p) -> Q;
        /// The least `x` with `log_sf(x) ≤ log_p`.
        IsfFromLog: isf_from_log isf_from_log_into isf_from_log_one(log_p) -> Q;
    }

    /// `ln P(low < X ≤ high)`, accurate for narrow intervals and deep in either tail. An interval
    /// with `low > high` is an error.
    fn log_prob_between<V: Element, W: Element>(
        &self,
        low: impl AsTensor<V>,
        high: impl AsTensor<W>,
    ) -> Result<ArrayD<P>> {
        let (low, high) = (low.as_tensor(), high.as_tensor());
        named(self, || {
            let shape = between_shape(self.batch_shape(), low.shape(), high.shape())?;
            collect(&shape, |out| self.write_log_prob_between(&low, &high, out))
        })
    }

    /// The log likelihood of each observation: its log density if it is exact, else the log
    /// probability of what is known of it.
    fn log_prob_censored(&self, data: &CensoredData) -> Result<ArrayD<P>> {
        scored(self, data.low.tensor(), |d, _, out| data.write_scores(&d, out))
    }

    /// Like [`log_prob_censored`](Self::log_prob_censored), into `out`.
    fn log_prob_censored_into(
        &self,
        data: &CensoredData,
        mut out: impl AsTensorMut<P>,
    ) -> Result<()> {
        scored_into(self, data.low.tensor(), out.as_tensor_mut(), |d, _, out| {
            data.write_scores(&d, out)
        })
    }

    /// Like [`log_prob_between`](Self::log_prob_between), into `out`.
    fn log_prob_between_into<V: Element, W: Element>(
        &self,
        low: impl AsTensor<V>,
        high: impl AsTensor<W>,
        mut out: impl AsTensorMut<P>,
    ) -> Result<()> {
        named(self, || between_into(self, &low.as_tensor(), &high.as_tensor(), out.as_tensor_mut()))
    }
}

impl<P: Float, S: Element, Q: Float, D: Tails<P, S, Q> + ?Sized> TailsExt<P, S, Q> for D {}

macro_rules! moments {
    ($($(#[$doc:meta])* $moment:ident: $name:ident $($one:ident)?;)*) => {$(
        $(#[$doc])*
        fn $name(&self) -> Result<ArrayD<P>> {
            named(self, || collect(&moment_shape(self, Moment::$moment), |out| self.write_moment(Moment::$moment, out)))
        }

        $(#[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") of a single scalar distribution.")]
        fn $one(&self) -> Result<P> {
            only(self, |out| self.moment_into(Moment::$moment, out))
        })?
    )*};
}

/// Summaries, for everything with [`Moments`]. They have shape batch + event, unless they say
/// otherwise, and so describe each element of a vector or matrix.
///
/// A moment that diverges is infinite, and one that is undefined is NaN. Every scalar family has
/// them all; where another distribution lacks one, that is an error of kind `Unsupported`.
///
/// ```
/// # use variate::prelude::*;
/// assert_eq!(Gamma::new([2.0, 8.0], 2.0)?.mean()?, array![1.0, 4.0].into_dyn());
/// # Ok::<(), variate::Error>(())
/// ```
pub trait MomentsExt<P: Float, S: Element>: Moments<P, S> {
    moments! {
        /// The mean.
        Mean: mean mean_one;
        /// The variance.
        Variance: variance variance_one;
        /// The standard deviation, also where the variance is beyond the range of a float.
        StdDev: std_dev std_dev_one;
        /// The skewness; NaN where the variance is 0 or diverges.
        Skewness: skewness skewness_one;
        /// The excess kurtosis, which is 0 for a normal; NaN where the variance is 0 or diverges.
        Kurtosis: kurtosis kurtosis_one;
        /// The quantile at 1/2.
        Median: median median_one;
        /// The least value of greatest density or mass; the middle, for a flat density.
        Mode: mode mode_one;
        /// The entropy, in nats, in the batch shape.
        Entropy: entropy entropy_one;
        /// The covariance of each two elements, in shape batch + event + event.
        Covariance: covariance;
    }

    /// Writes any of the summaries into `out`.
    fn moment_into(&self, moment: Moment, mut out: impl AsTensorMut<P>) -> Result<()> {
        named(self, || {
            self.write_moment(
                moment,
                out.as_tensor_mut().expect_shape(&moment_shape(self, moment))?,
            )
        })
    }
}

impl<P: Float, S: Element, D: Moments<P, S> + ?Sized> MomentsExt<P, S> for D {}
