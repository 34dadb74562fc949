//! The typed methods of every distribution. Each erases its types and calls code compiled once.

use crate::api::shell::drawn;
use std::ops::Range;

use ndarray::ArrayD;
use rand::Rng;

use crate::api::as_rand::AsRand;
use crate::api::params::ParamValues;
use crate::api::raw::{Distribution, RawDistribution};
use crate::api::shell;
use crate::api::shell::{named, scored_shape};
use crate::dtype::{Element, Float};
use crate::error::{Result, error};
use crate::random::Stream;
use crate::tensor::{AsShape, AsTensor, AsTensorMut, TensorMut, TensorRef, collect};

/// A new array of the results of `write` on `value`.
pub(crate) fn scored<T: Element, D: RawDistribution + ?Sized>(
    d: &D,
    value: TensorRef<'_>,
    write: impl FnOnce(&D, &TensorRef<'_>, TensorMut<'_>) -> Result<()>,
) -> Result<ArrayD<T>> {
    named(d, || {
        let shape = scored_shape(d.batch_shape(), d.event_shape(), value.shape())?;
        collect(&shape, |out| write(d, &value, out))
    })
}

/// Writes scores into the caller's tensor.
pub(crate) fn scored_into<D: RawDistribution + ?Sized>(
    d: &D,
    value: TensorRef<'_>,
    mut out: TensorMut<'_>,
    write: impl FnOnce(&D, &TensorRef<'_>, TensorMut<'_>) -> Result<()>,
) -> Result<()> {
    named(d, || {
        if d.batch_shape().is_empty() && d.event_shape().is_empty() && value.shape().len() == 1 {
            out.take_shape(value.shape())?;
        } else {
            out.take_shape(&scored_shape(d.batch_shape(), d.event_shape(), value.shape())?)?;
        }
        write(d, &value, out)
    })
}

/// The one result of a single scalar distribution.
pub(crate) fn only<T: Element, D: RawDistribution + ?Sized>(
    d: &D,
    write: impl FnOnce(&mut [T; 1]) -> Result<()>,
) -> Result<T> {
    named(d, || shell::expect_single(d.batch_shape(), d.event_shape()))?;
    let mut result = [T::default()];
    write(&mut result).map(|()| result[0])
}

fn sampled<S: Element, D: RawDistribution + ?Sized>(
    d: &D,
    stream: &mut Stream,
    sample: &[usize],
    rows: Option<Range<usize>>,
) -> Result<ArrayD<S>> {
    named(d, || {
        let (shape, source) =
            shell::plan_sample(d.batch_shape(), d.event_shape(), stream.next_call(), sample, rows)?;
        collect(&shape, |out| shell::sample_into(d, source, out))
    })
}

/// Drawing and scoring, for every [`Distribution`].
///
/// A value to score may be of any element type `V`, and is never narrowed to `P` first. It
/// broadcasts against the batch shape. Outside the support `log_prob` is minus infinity, and a NaN
/// value gives NaN. After an error, an `_into` method may have written part of its output.
pub trait DistributionExt<P: Float, S: Element>: Distribution<P, S> {
    /// Independent draws, in an array of shape `shape` + batch + event.
    ///
    /// A count that `S` cannot hold is an error, as is an array too large to allocate.
    fn sample(&self, stream: &mut Stream, shape: impl AsShape) -> Result<ArrayD<S>> {
        shape.with_dims(|shape| sampled(self, stream, shape, None))
    }

    /// Like [`sample`](Self::sample), with the sample shape taken from the leading axes of `out`.
    fn sample_into(&self, stream: &mut Stream, mut out: impl AsTensorMut<S>) -> Result<()> {
        named(self, || shell::sample_into(self, stream.next_call(), out.as_tensor_mut()))
    }

    /// Some `rows` of the first axis of what [`sample`](Self::sample) would give, at the cost of
    /// those rows alone.
    fn sample_range(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
        rows: Range<usize>,
    ) -> Result<ArrayD<S>> {
        shape.with_dims(|shape| sampled(self, stream, shape, Some(rows)))
    }

    /// Like [`sample_range`](Self::sample_range), into `out`.
    fn sample_range_into(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
        rows: Range<usize>,
        mut out: impl AsTensorMut<S>,
    ) -> Result<()> {
        let (source, out) = (stream.next_call(), out.as_tensor_mut());
        named(self, || {
            shape.with_dims(|shape| shell::sample_rows_into(self, source, shape, rows, out))
        })
    }

    /// The draws of [`sample`](Self::sample), and their log densities.
    ///
    /// Each draw is scored as it was before it was rounded. So one that has saturated, as a tanh does at
    /// 1 or a sparse Dirichlet's share at 0, keeps its true and finite score.
    fn sample_and_log_prob(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
    ) -> Result<(ArrayD<S>, ArrayD<P>)> {
        let [draws, scores] = shape.with_dims(|shape| {
            shell::sample_and_log_prob(&self, stream.next_call(), shape, [S::DTYPE, P::DTYPE])
        })?;
        // `usize` and `isize` are stored as the integer of their width.
        Ok((draws.as_tensor()?.to_array()?, scores.into_array()?))
    }

    /// One draw from a single scalar distribution, from a [`Stream`]'s scalar sequence or any
    /// other generator.
    #[inline]
    fn sample_one<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<S> {
        named(self, || {
            shell::expect_single(self.batch_shape(), self.event_shape())?;
            drawn(self, rng)
        })
    }

    /// Lends a single scalar distribution to code that wants rand's `Distribution`. See [`AsRand`].
    fn as_rand(&self) -> Result<AsRand<&Self, S>> {
        named(self, || AsRand::new(self))
    }

    /// Like [`as_rand`](Self::as_rand), but the adapter owns the distribution.
    fn into_rand(self) -> Result<AsRand<Self, S>>
    where
        Self: Sized,
    {
        let name = self.name().to_owned();
        AsRand::new(self).map_err(|error| error.within(&name))
    }

    /// The log of the density, or of the mass, at each value.
    #[doc(alias("logpdf", "logpmf", "ln_pdf", "ln_pmf"))]
    fn log_prob<V: Element>(&self, value: impl AsTensor<V>) -> Result<ArrayD<P>> {
        scored(self, value.as_tensor(), Self::write_log_prob)
    }

    /// Like [`log_prob`](Self::log_prob), into `out`.
    fn log_prob_into<V: Element>(
        &self,
        value: impl AsTensor<V>,
        mut out: impl AsTensorMut<P>,
    ) -> Result<()> {
        scored_into(self, value.as_tensor(), out.as_tensor_mut(), Self::write_log_prob)
    }

    /// [`log_prob`](Self::log_prob) of one value under a single scalar distribution.
    #[inline]
    fn log_prob_one<V: Element>(&self, value: V) -> Result<P> {
        named(self, || {
            shell::expect_single(self.batch_shape(), self.event_shape())?;
            self.score_one(value.to_scalar(), V::DTYPE).map(P::from_f64)
        })
    }

    /// The sum of [`log_prob`](Self::log_prob), added up in f64 in a fixed order, without an array
    /// for its terms.
    #[inline]
    fn log_prob_sum<V: Element>(&self, value: impl AsTensor<V>) -> Result<f64> {
        named(self, || self.sum_log_prob(&value.as_tensor()))
    }

    /// For each number of `value`, whether it is scored by a mass of its own rather than by a density.
    /// The shape is the broadcast of `value` and batch + event. Where the two meet, as at the bound of a
    /// [`Censored`](crate::Censored), a point with a mass scores that mass alone.
    fn has_mass<V: Element>(&self, value: impl AsTensor<V>) -> Result<ArrayD<bool>> {
        shell::has_mass(&self, &value.as_tensor())
    }

    /// The density, or the mass, at each value.
    #[doc(alias("pdf", "pmf"))]
    fn prob<V: Element>(&self, value: impl AsTensor<V>) -> Result<ArrayD<P>> {
        scored(self, value.as_tensor(), Self::write_prob)
    }

    /// Like [`prob`](Self::prob), into `out`.
    fn prob_into<V: Element>(
        &self,
        value: impl AsTensor<V>,
        mut out: impl AsTensorMut<P>,
    ) -> Result<()> {
        scored_into(self, value.as_tensor(), out.as_tensor_mut(), Self::write_prob)
    }

    /// [`prob`](Self::prob) of one value under a single scalar distribution.
    fn prob_one<V: Element>(&self, value: V) -> Result<P> {
        only(self, |out| self.prob_into(value, out))
    }

    /// A copy of the parameter of this name, as `P`, and as it was given: weights are not normalised.
    /// [`params`](RawDistribution::params) lends them all, each in its own dtype.
    ///
    /// One of another parameterisation is computed, if it follows from a single parameter: `probs` from
    /// `logits`, `scale` from `rate` or `log_scale`, `rate` from `log_rate`, and each the other way round.
    fn param(&self, name: &str) -> Result<ArrayD<P>> {
        let params = self.params();
        named(self, || match params.get(name) {
            Some(value) => value.to_array(),
            None => {
                let derived = params.derived(name).ok_or_else(|| params.lacks(name))??;
                collect(derived.shape(), |out| out.assign(&derived))
            }
        })
    }

    /// [`param`](Self::param), where that is one number.
    fn param_one(&self, name: &str) -> Result<P> {
        let param = self.param(name)?;
        named(self, || match param.as_slice() {
            Some(&[only]) => Ok(only),
            _ => {
                Err(error!(Shape, "`{name}` has shape {:?}, and is not one number", param.shape()))
            }
        })
    }

    /// Replaces the float parameters, given in the order of the constructor that was used: one
    /// tensor, or a tuple. They are validated first, so an error changes nothing. While their
    /// shapes stay the same, nothing is allocated after the first call.
    fn set_params<Arity>(&mut self, values: impl ParamValues<P, Arity>) -> Result<()> {
        let result = values.with_tensors(|values| shell::set_floats(self, values));
        named(self, || result)
    }

    /// Replaces one parameter: a float one with a tensor of `P`, an integer one with integers.
    fn set_param<V: Element>(&mut self, name: &str, value: impl AsTensor<V>) -> Result<()> {
        let result = self.replace_params(&[(name, value.as_tensor())]);
        named(self, || result)
    }
}

impl<P: Float, S: Element, D: Distribution<P, S> + ?Sized> DistributionExt<P, S> for D {}
