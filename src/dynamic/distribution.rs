//! A distribution whose family and dtypes are known at run time.

use std::{fmt, ops::Range, sync::Arc};

use rand::Rng;

use crate::api::as_rand::AsRand;
use crate::api::censoring::CensoredData;
use crate::api::operations::{Moment, TailOp};
use crate::api::pointers::forward_raw;
use crate::api::printing::{display, outline};
use crate::api::raw::RawDistribution;
use crate::api::shell;
use crate::api::shell::{between_shape, named, scored_shape};
use crate::compose::{responsibilities_shape, write_responsibilities};
use crate::divergence::{self, Estimate};
use crate::dtype::{DType, Element, Scalar, with_element};
use crate::error::{Result, error};
use crate::random::Stream;
use crate::tensor::{AnyInput, AnyOutput, AnyTensor, AsShape, TensorMut, TensorRef, hold_count};

/// A distribution by name, over [`AnyTensor`]s. It runs the kernels of the typed families and
/// gives their bits; its methods are described at [`DistributionExt`](crate::DistributionExt),
/// [`TailsExt`](crate::TailsExt) and [`MomentsExt`](crate::MomentsExt).
///
/// ```
/// use variate::prelude::*;
///
/// let counts = AnyDistribution::new("poisson", [("rate", AnyTensor::from([2.0f32, 3.0]))])?;
/// let draws = counts.with_dtype(DType::I16)?.sample(&mut Stream::new(1), 5)?;
/// assert_eq!((draws.dtype(), draws.shape()), (DType::I16, &[5, 2][..]));
/// assert_eq!(counts.log_prob(&draws)?.dtype(), DType::F32);
///
/// let refused = AnyDistribution::new("poisson", [("rate", 2)]).unwrap_err();
/// assert_eq!(refused.kind(), variate::ErrorKind::Dtype);
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone)]
pub struct AnyDistribution {
    pub(super) inner: Arc<dyn RawDistribution>,
    pub(super) param_dtype: DType,
    pub(super) dtype: DType,
}

type Writer<'a> = &'a dyn Fn(&TensorRef<'_>, TensorMut<'_>) -> Result<()>;

impl AnyDistribution {
    /// The dtype of the draws.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The dtype of the float parameters, and of probabilities and moments.
    pub fn param_dtype(&self) -> DType {
        self.param_dtype
    }

    /// Replaces parameters by name. They are validated together, and an error changes nothing.
    pub fn set_params<K>(&mut self, params: &[(&str, impl AnyInput<K>)]) -> Result<()> {
        let borrowed = params.iter().map(|(name, value)| Ok((*name, value.try_as_tensor()?)));
        let result = borrowed
            .collect::<Result<smallvec::SmallVec<[_; 4]>>>()
            .and_then(|values| self.replace_params(&values));
        named(self, || result)
    }

    fn sampled(
        &self,
        stream: &mut Stream,
        sample: &[usize],
        rows: Option<Range<usize>>,
    ) -> Result<AnyTensor> {
        named(self, || {
            let (shape, source) = shell::plan_sample(
                self.batch_shape(),
                self.event_shape(),
                stream.next_call(),
                sample,
                rows,
            )?;
            AnyTensor::collect(self.dtype, &shape, &mut |out| {
                shell::sample_into(&*self.inner, source, out)
            })
        })
    }

    /// Draws of shape `shape` + batch + event.
    pub fn sample(&self, stream: &mut Stream, shape: impl AsShape) -> Result<AnyTensor> {
        shape.with_dims(|shape| self.sampled(stream, shape, None))
    }

    /// Some rows of what `sample` would give.
    pub fn sample_range(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
        rows: Range<usize>,
    ) -> Result<AnyTensor> {
        shape.with_dims(|shape| self.sampled(stream, shape, Some(rows)))
    }

    /// Fills `out`, which has the dtype of the draws.
    pub fn sample_into(
        &self,
        stream: &mut Stream,
        out: &mut (impl AnyOutput + ?Sized),
    ) -> Result<()> {
        let source = stream.next_call();
        named(self, || shell::sample_into(&*self.inner, source, out.try_as_output(self.dtype)?))
    }

    /// Like `sample_range`, into `out`.
    pub fn sample_range_into(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
        rows: Range<usize>,
        out: &mut (impl AnyOutput + ?Sized),
    ) -> Result<()> {
        let source = stream.next_call();
        named(self, || {
            shape.with_dims(|shape| {
                shell::sample_rows_into(self, source, shape, rows, out.try_as_output(self.dtype)?)
            })
        })
    }

    /// The draws of `sample`, and their log densities.
    pub fn sample_and_log_prob(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
    ) -> Result<(AnyTensor, AnyTensor)> {
        shape
            .with_dims(|shape| {
                shell::sample_and_log_prob(
                    self,
                    stream.next_call(),
                    shape,
                    [self.dtype, self.param_dtype],
                )
            })
            .map(Into::into)
    }

    /// One draw from a single scalar distribution.
    pub fn sample_one<R: Rng + ?Sized>(&self, mut rng: &mut R) -> Result<Scalar> {
        named(self, || {
            shell::expect_single(self.batch_shape(), self.event_shape())?;
            let (draw, discrete) =
                (self.draw_one(&mut rng, self.dtype)?, self.support().is_discrete());
            if !discrete {
                return Ok(Scalar::Float(self.dtype.round(draw)));
            }
            with_element!(self.dtype, T => hold_count::<T>(draw).map(T::to_scalar), Ok(Scalar::Float(draw)))
        })
    }

    /// As rand's `Distribution`, with draws of type `S`, which must be their dtype.
    pub fn as_rand<S: Element>(&self) -> Result<AsRand<&Self, S>> {
        named(self, || match S::DTYPE == self.dtype {
            true => AsRand::new(self),
            false => Err(error!(Dtype, "its draws are {}, not {}", self.dtype, S::DTYPE)),
        })
    }

    fn scored(
        &self,
        dtype: DType,
        value: Result<TensorRef<'_>>,
        write: Writer<'_>,
    ) -> Result<AnyTensor> {
        named(self, || {
            let value = value?;
            let shape = scored_shape(self.batch_shape(), self.event_shape(), value.shape())?;
            AnyTensor::collect(dtype, &shape, &mut |out| write(&value, out))
        })
    }

    fn scored_into(
        &self,
        dtype: DType,
        value: Result<TensorRef<'_>>,
        out: &mut (impl AnyOutput + ?Sized),
        write: Writer<'_>,
    ) -> Result<()> {
        named(self, || {
            let value = value?;
            let shape = scored_shape(self.batch_shape(), self.event_shape(), value.shape())?;
            write(&value, out.try_as_output(dtype)?.expect_shape(&shape)?)
        })
    }

    /// The log density or mass at each value.
    pub fn log_prob<K>(&self, value: impl AnyInput<K>) -> Result<AnyTensor> {
        self.scored(self.param_dtype, value.try_as_tensor(), &|x, out| self.write_log_prob(x, out))
    }

    /// Like `log_prob`, into `out`, which has the dtype of the parameters.
    pub fn log_prob_into<K>(
        &self,
        value: impl AnyInput<K>,
        out: &mut (impl AnyOutput + ?Sized),
    ) -> Result<()> {
        self.scored_into(self.param_dtype, value.try_as_tensor(), out, &|x, out| {
            self.write_log_prob(x, out)
        })
    }

    /// `log_prob` of one value under a single scalar distribution, rounded to the parameter dtype.
    pub fn log_prob_one<V: Element>(&self, value: V) -> Result<f64> {
        named(self, || {
            shell::expect_single(self.batch_shape(), self.event_shape())?;
            Ok(self.param_dtype.round(self.score_one(value.to_scalar(), V::DTYPE)?))
        })
    }

    /// The sum of `log_prob`, in f64.
    pub fn log_prob_sum<K>(&self, value: impl AnyInput<K>) -> Result<f64> {
        named(self, || self.sum_log_prob(&value.try_as_tensor()?))
    }

    /// For each number of `value`, whether it is scored by a mass rather than by a density.
    pub fn has_mass<K>(&self, value: impl AnyInput<K>) -> Result<AnyTensor> {
        shell::has_mass(self, &named(self, || value.try_as_tensor())?).map(AnyTensor::from)
    }

    /// The density or mass at each value.
    pub fn prob<K>(&self, value: impl AnyInput<K>) -> Result<AnyTensor> {
        self.scored(self.param_dtype, value.try_as_tensor(), &|x, out| self.write_prob(x, out))
    }

    /// Like `prob`, into `out`, which has the dtype of the parameters.
    pub fn prob_into<K>(
        &self,
        value: impl AnyInput<K>,
        out: &mut (impl AnyOutput + ?Sized),
    ) -> Result<()> {
        self.scored_into(self.param_dtype, value.try_as_tensor(), out, &|x, out| {
            self.write_prob(x, out)
        })
    }

    /// `prob` of one value under a single scalar distribution, rounded to the parameter dtype.
    pub fn prob_one<V: Element>(&self, value: V) -> Result<f64> {
        self.only(|| self.prob(value))
    }

    /// The one result of a single scalar distribution.
    fn only(&self, result: impl FnOnce() -> Result<AnyTensor>) -> Result<f64> {
        named(self, || shell::expect_single(self.batch_shape(), self.event_shape()))?;
        Ok(result()?.as_tensor()?.at(0).to_f64())
    }

    pub(super) fn tail_dtype(&self, op: TailOp) -> DType {
        if op.is_inverse() && self.support().is_discrete() { DType::F64 } else { self.param_dtype }
    }

    /// Any tail probability or quantile. Quantiles of a discrete family are f64.
    pub fn tail<K>(&self, op: TailOp, value: impl AnyInput<K>) -> Result<AnyTensor> {
        self.scored(self.tail_dtype(op), value.try_as_tensor(), &|x, out| {
            self.write_tail(op, x, out)
        })
    }

    /// Like [`tail`](Self::tail), into `out`.
    pub fn tail_into<K>(
        &self,
        op: TailOp,
        value: impl AnyInput<K>,
        out: &mut (impl AnyOutput + ?Sized),
    ) -> Result<()> {
        self.scored_into(self.tail_dtype(op), value.try_as_tensor(), out, &|x, out| {
            self.write_tail(op, x, out)
        })
    }

    /// `ln P(low < X ≤ high)`.
    pub fn log_prob_between<K, L>(
        &self,
        low: impl AnyInput<K>,
        high: impl AnyInput<L>,
    ) -> Result<AnyTensor> {
        named(self, || {
            let (low, high) = (low.try_as_tensor()?, high.try_as_tensor()?);
            let shape = between_shape(self.batch_shape(), low.shape(), high.shape())?;
            AnyTensor::collect(self.param_dtype, &shape, &mut |out| {
                self.write_log_prob_between(&low, &high, out)
            })
        })
    }

    /// Like `log_prob_between`, into `out`.
    pub fn log_prob_between_into<K, L>(
        &self,
        low: impl AnyInput<K>,
        high: impl AnyInput<L>,
        out: &mut (impl AnyOutput + ?Sized),
    ) -> Result<()> {
        named(self, || {
            shell::between_into(
                self,
                &low.try_as_tensor()?,
                &high.try_as_tensor()?,
                out.try_as_output(self.param_dtype)?,
            )
        })
    }

    /// The log likelihood of each observation, exact or censored.
    pub fn log_prob_censored(&self, data: &CensoredData) -> Result<AnyTensor> {
        self.scored(self.param_dtype, Ok(data.low.tensor()), &|_, out| data.write_scores(self, out))
    }

    /// Of a mixture: the chance of each component given each value, along a last axis.
    pub fn responsibilities<K>(&self, value: impl AnyInput<K>) -> Result<AnyTensor> {
        named(self, || {
            let value = value.try_as_tensor()?;
            AnyTensor::collect(
                self.param_dtype,
                &responsibilities_shape(self, value.shape())?,
                &mut |out| write_responsibilities(self, &value, out),
            )
        })
    }

    /// See [`kl_divergence`](crate::kl_divergence).
    pub fn kl_divergence(&self, other: &Self) -> Result<AnyTensor> {
        AnyTensor::rounded(&divergence::exact(self, other)?.tensor(), self.param_dtype)
    }

    /// See [`kl_divergence_estimate`](crate::kl_divergence_estimate).
    pub fn kl_divergence_estimate(
        &self,
        other: &Self,
        stream: &mut Stream,
        draws: usize,
    ) -> Result<Estimate> {
        divergence::estimate(self, other, stream.next_call(), draws)
    }

    /// Like [`moment`](Self::moment), into `out`.
    pub fn moment_into(&self, moment: Moment, out: &mut (impl AnyOutput + ?Sized)) -> Result<()> {
        named(self, || {
            self.write_moment(
                moment,
                out.try_as_output(self.param_dtype)?
                    .expect_shape(&shell::moment_shape(self, moment))?,
            )
        })
    }

    /// Any summary.
    pub fn moment(&self, moment: Moment) -> Result<AnyTensor> {
        named(self, || {
            AnyTensor::collect(self.param_dtype, &shell::moment_shape(self, moment), &mut |out| {
                self.write_moment(moment, out)
            })
        })
    }
}

macro_rules! shorthands {
    ($($tail:ident $into:ident $one:ident $op:ident),*; $($moment:ident $summary:ident $($single:ident)?),*) => {
        impl AnyDistribution {
            $(#[doc = concat!("See [`TailsExt::", stringify!($tail), "`](crate::TailsExt::", stringify!($tail), ").")]
            pub fn $tail<K>(&self, value: impl AnyInput<K>) -> Result<AnyTensor> {
                self.tail(TailOp::$op, value)
            }
            #[doc = concat!("Like `", stringify!($tail), "`, into `out`.")]
            pub fn $into<K>(&self, value: impl AnyInput<K>, out: &mut (impl AnyOutput + ?Sized)) -> Result<()> {
                self.tail_into(TailOp::$op, value, out)
            }
            #[doc = concat!("`", stringify!($tail), "` of one number, for a single distribution.")]
            pub fn $one<V: Element>(&self, value: V) -> Result<f64> {
                self.only(|| self.$tail(value))
            })*
            $(#[doc = concat!("See [`MomentsExt::", stringify!($summary), "`](crate::MomentsExt::", stringify!($summary), ").")]
            pub fn $summary(&self) -> Result<AnyTensor> {
                self.moment(Moment::$moment)
            }
            $(#[doc = concat!("`", stringify!($summary), "` of a single scalar distribution.")]
            pub fn $single(&self) -> Result<f64> {
                self.only(|| self.$summary())
            })?)*
        }
    };
}

shorthands!(cdf cdf_into cdf_one Cdf,
    sf sf_into sf_one Sf,
    log_cdf log_cdf_into log_cdf_one LogCdf,
    log_sf log_sf_into log_sf_one LogSf,
    quantile quantile_into quantile_one Quantile,
    isf isf_into isf_one Isf,
    quantile_from_log quantile_from_log_into quantile_from_log_one QuantileFromLog,
    isf_from_log isf_from_log_into isf_from_log_one IsfFromLog;
    Mean mean mean_one, Variance variance variance_one, StdDev std_dev std_dev_one,
    Skewness skewness skewness_one, Kurtosis kurtosis kurtosis_one, Median median median_one,
    Mode mode mode_one, Entropy entropy entropy_one, Covariance covariance);

impl RawDistribution for AnyDistribution {
    forward_raw!(this => (*this.inner));

    fn replace_params(&mut self, values: &[(&str, TensorRef<'_>)]) -> Result<()> {
        if let Some(unshared) = Arc::get_mut(&mut self.inner) {
            return unshared.replace_params(values);
        }
        let mut own = match self.structure().instance() {
            Some(instance) => Self::of_instance(instance.clone()),
            None => Self::rebuild(self, self.param_dtype)?,
        };
        own.replace_params(values)?;
        self.inner = own.inner;
        Ok(())
    }
}

impl fmt::Display for AnyDistribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        display(self, f)
    }
}

impl fmt::Debug for AnyDistribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}<{}, {}> {:?}", outline(self), self.param_dtype, self.dtype, self.params())
    }
}
