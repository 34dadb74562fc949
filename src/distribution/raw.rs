//! The traits that a distribution implements.

use rand::Rng;

use super::{
    GradientRequest, Gradients, Moment, Moments, Params, Structure, Support, TailOp, Tails,
    defaults,
};
use crate::dtype::{DType, Element, Float, Scalar};
use crate::error::{Error, Result, error};
use crate::random::Source;
use crate::tensor::{AnyTensor, AsTensor, TensorMut, TensorRef};

/// A distribution with parameters of type `P` and draws of type `S`.
///
/// `sample`, `prob`, `log_prob` and their relatives are in [`DistributionExt`](crate::DistributionExt),
/// which every implementor has, `dyn Distribution<P, S>` too. To write your own, implement
/// [`RawDistribution`] and then this trait, which needs no methods.
pub trait Distribution<P: Float = f64, S: Element = P>: RawDistribution {
    /// The dtype of the draws.
    fn dtype(&self) -> DType {
        S::DTYPE
    }

    /// The dtype of the float parameters, and of probabilities and moments.
    fn param_dtype(&self) -> DType {
        P::DTYPE
    }
}

/// What a distribution does, on tensors of any dtype.
///
/// The callers of the `write_` methods have checked the shapes, and put the distribution's name in
/// front of any error. [`TensorMut::map`] and [`Source::map`] do the broadcasting, the casts and
/// the threads:
///
/// ```
/// use rand::RngExt;
/// use variate::prelude::*;
/// use variate::{Result, Source, Support, TensorMut, TensorRef};
///
/// /// The density 2x on [0, 1].
/// struct Ramp;
///
/// impl RawDistribution for Ramp {
///     fn name(&self) -> &str { "ramp" }
///     fn batch_shape(&self) -> &[usize] { &[] }
///     fn support(&self) -> Support { Support::UNIT_INTERVAL }
///
///     fn write_sample(&self, source: Source, out: TensorMut) -> Result<()> {
///         source.map([], out, |rng, []| rng.random::<f64>().sqrt())
///     }
///
///     fn write_log_prob(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
///         out.map([x], |[x]| if x < 0.0 || x > 1.0 { f64::NEG_INFINITY } else { (2.0 * x).ln() })
///     }
/// }
///
/// impl Distribution<f32> for Ramp {}
///
/// assert_eq!(Ramp.sample(&mut Stream::new(1), [4])?.shape(), [4]);
/// assert_eq!(Ramp.log_prob_one(0.5)?, 0.0);
/// # Ok::<(), variate::Error>(())
/// ```
pub trait RawDistribution: Send + Sync + AsRaw {
    /// The name of the family, in snake case.
    fn name(&self) -> &str;

    /// The shape that the parameters broadcast to: one distribution for each element.
    fn batch_shape(&self) -> &[usize];

    /// The shape of one draw from one distribution: empty for a scalar family.
    fn event_shape(&self) -> &[usize] {
        &[]
    }

    /// The set that draws lie in.
    fn support(&self) -> Support;

    /// The parameters.
    fn params(&self) -> Params<'_> {
        Params::default()
    }

    /// Replaces the named parameters. After an error, all are as they were.
    fn replace_params(&mut self, _values: &[(&str, TensorRef<'_>)]) -> Result<()> {
        Err(unsupported("replacing parameters"))
    }

    /// Fills `out` with independent draws. Batch + event broadcasts to its shape.
    fn write_sample(&self, source: Source, out: TensorMut<'_>) -> Result<()>;

    /// Fills `out` with the log density or log mass of `value`.
    fn write_log_prob(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()>;

    /// Fills `out` with the density or mass of `value`.
    fn write_prob(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        defaults::write_prob(&self, value, out)
    }

    /// The sum of the log densities of `value`.
    fn sum_log_prob(&self, value: &TensorRef<'_>) -> Result<f64> {
        defaults::sum_log_prob(&self, value)
    }

    /// Fills `out`, in the broadcast of `value` and batch + event, with 1 for each number that is scored
    /// by a mass of its own, and else with 0. By default the support decides, and for one that is
    /// [`Mixed`](Support::Mixed), the jumps of the cdf.
    fn write_has_mass(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        defaults::write_has_mass(&self, value, out)
    }

    /// Draws of this whole shape and dtype, and as f64 their log densities before they were rounded.
    fn sample_and_score(
        &self,
        source: Source,
        shape: &[usize],
        dtype: DType,
    ) -> Result<[AnyTensor; 2]> {
        super::precise::sample_and_score(self.as_raw(), source, shape, dtype)
    }

    /// Fills `out`, to whose shape batch + event broadcasts, with the lower or the upper end of the
    /// support. By default that is a fixed bound of [`support`](Self::support), or else a quantile.
    fn write_end(&self, upper: bool, out: TensorMut<'_>) -> Result<()> {
        defaults::write_end(&self, upper, out)
    }

    /// One draw from a batch of one scalar distribution, to be stored as `dtype`.
    fn draw_one(&self, rng: &mut dyn Rng, _dtype: DType) -> Result<f64> {
        let mut draw = [0.0];
        self.write_sample(Source::from_rng(rng), TensorMut::flat(&mut draw, self.batch_shape()))?;
        Ok(draw[0])
    }

    /// The log density of `value`, of `dtype`, under a batch of one scalar distribution.
    fn score_one(&self, value: Scalar, _dtype: DType) -> Result<f64> {
        let (value, mut score) = (value.to_f64(), [0.0]);
        self.write_log_prob(&value.as_tensor(), TensorMut::flat(&mut score, self.batch_shape()))?;
        Ok(score[0])
    }

    /// Fills `out` with a tail probability or quantile at `value`. See [`Tails`](crate::Tails).
    fn write_tail(&self, op: TailOp, _value: &TensorRef<'_>, _out: TensorMut<'_>) -> Result<()> {
        Err(unsupported(op.name()))
    }

    /// Fills `out` with the log probability of `low < X <= high`. By default it comes from the log
    /// tails, and for a narrow interval from the density.
    fn write_log_prob_between(
        &self,
        low: &TensorRef<'_>,
        high: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        defaults::write_between(&self, low, high, out)
    }

    /// Fills `out` with a summary. See [`MomentsExt`](crate::MomentsExt) for its shape.
    fn write_moment(&self, moment: Moment, _out: TensorMut<'_>) -> Result<()> {
        Err(unsupported(moment.name()))
    }

    /// Writes the derivatives that are asked for, and gives the weighted sum of the quantity. See
    /// [`Gradients`](crate::Gradients) and [`GradientRequest::map`].
    fn write_gradient(&self, request: GradientRequest<'_, '_>) -> Result<f64> {
        Err(request.quantity().unsupported())
    }

    /// Whether its draws have derivatives in its parameters.
    #[doc(alias("has_rsample"))]
    fn is_reparameterized(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn structure(&self) -> Structure<'_> {
        Structure::default()
    }
}

/// Erases the type of any distribution, a `dyn` one too.
pub trait AsRaw {
    #[doc(hidden)]
    fn as_raw(&self) -> &dyn RawDistribution;
}

impl<D: RawDistribution> AsRaw for D {
    fn as_raw(&self) -> &dyn RawDistribution {
        self
    }
}

pub(crate) fn unsupported(what: &str) -> Error {
    error!(Unsupported, "{what} is not supported")
}

/// The methods of [`RawDistribution`] that only read, forwarded to `$inner`.
macro_rules! forward_raw {
    ($this:ident => $inner:expr) => {
        $crate::distribution::forward_raw!(@ $this, $inner;
            name() -> &str;
            batch_shape() -> &[usize];
            event_shape() -> &[usize];
            support() -> $crate::Support;
            params() -> $crate::Params<'_>;
            write_sample(source: $crate::Source, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            write_log_prob(x: &$crate::TensorRef<'_>, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            write_prob(x: &$crate::TensorRef<'_>, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            write_has_mass(x: &$crate::TensorRef<'_>, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            sum_log_prob(x: &$crate::TensorRef<'_>) -> $crate::Result<f64>;
            sample_and_score(source: $crate::Source, shape: &[usize], dtype: $crate::DType) -> $crate::Result<[$crate::AnyTensor; 2]>;
            write_end(upper: bool, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            write_gradient(request: $crate::GradientRequest<'_, '_>) -> $crate::Result<f64>;
            is_reparameterized() -> bool;
            structure() -> $crate::distribution::Structure<'_>;
            draw_one(rng: &mut dyn rand::Rng, dtype: $crate::DType) -> $crate::Result<f64>;
            score_one(x: $crate::Scalar, dtype: $crate::DType) -> $crate::Result<f64>;
            write_tail(op: $crate::TailOp, x: &$crate::TensorRef<'_>, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            write_log_prob_between(low: &$crate::TensorRef<'_>, high: &$crate::TensorRef<'_>, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            write_moment(moment: $crate::Moment, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
        );
    };
    (mut $this:ident => $inner:expr) => {
        $crate::distribution::forward_raw!($this => $inner);
        fn replace_params(&mut self, values: &[(&str, $crate::TensorRef<'_>)]) -> $crate::Result<()> {
            let $this = self;
            $inner.replace_params(values)
        }
    };
    (@ $this:ident, $inner:expr; $($method:ident($($name:ident: $rust:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        fn $method(&self, $($name: $rust),*) -> $result {
            let $this = self;
            $inner.$method($($name),*)
        }
    )*};
}
pub(crate) use forward_raw;

impl<D: RawDistribution + ?Sized> RawDistribution for Box<D> {
    forward_raw!(mut this => (**this));
}

macro_rules! pointers {
    ($($pointer:ty),*; $($shared:ty),*) => {
        $(impl<D: RawDistribution + ?Sized> RawDistribution for $shared {
            forward_raw!(this => (**this));
        })*
        $(impl<P: Float, S: Element, D: Distribution<P, S> + ?Sized> Distribution<P, S> for $pointer {
            fn dtype(&self) -> DType { (**self).dtype() }
            fn param_dtype(&self) -> DType { (**self).param_dtype() }
        }
        impl<P: Float, S: Element, Q: Float, D: Tails<P, S, Q> + ?Sized> Tails<P, S, Q> for $pointer {}
        impl<P: Float, S: Element, D: Moments<P, S> + ?Sized> Moments<P, S> for $pointer {}
        impl<P: Float, S: Element, D: Gradients<P, S> + ?Sized> Gradients<P, S> for $pointer {})*
    };
}

pointers!(Box<D>, &D, std::sync::Arc<D>; &D, std::sync::Arc<D>);
