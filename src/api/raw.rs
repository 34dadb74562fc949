//! The traits that a distribution implements.

use std::any::Any;

use crate::api::gradient::request::{Between, Sums, Vanishing};
use crate::tensor::Dense;
use crate::unrounded::landmarks::Landmarks;
use crate::unrounded::points::Points;
use crate::unrounded::query::{Query, Total};
use rand::Rng;

use crate::api::gradient::request::GradientRequest;
use crate::api::operations::{Moment, TailOp};
use crate::api::params::Params;
use crate::api::support::Support;
use crate::dtype::{DType, Element, Float, Scalar};
use crate::error::{Result, unsupported};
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
        self.as_raw().default_prob(value, out)
    }

    /// The sum of the log densities of `value`.
    fn sum_log_prob(&self, value: &TensorRef<'_>) -> Result<f64> {
        self.as_raw().default_sum_log_prob(value)
    }

    /// Fills `out`, in the broadcast of `value` and batch + event, with 1 for each number that is scored
    /// by a mass of its own, and else with 0. By default the support decides, and for one that is
    /// [`Mixed`](Support::Mixed), the jumps of the cdf.
    fn write_has_mass(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        self.as_raw().default_has_mass(value, out)
    }

    /// Draws of this whole shape and dtype, and as f64 their log densities before they were rounded.
    fn sample_and_score(
        &self,
        source: Source,
        shape: &[usize],
        dtype: DType,
    ) -> Result<[AnyTensor; 2]> {
        self.as_raw().default_sample_and_score(source, shape, dtype)
    }

    /// Fills `out`, to whose shape batch + event broadcasts, with the lower or the upper end of the
    /// support. By default that is a fixed bound of [`support`](Self::support), or else a quantile.
    fn write_end(&self, upper: bool, out: TensorMut<'_>) -> Result<()> {
        self.as_raw().default_end(upper, out)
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
        self.as_raw().default_between(low, high, out)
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

/// What a distribution is made of, for specs, divergences and fast paths.
///
/// Only this crate can make or read one, so a user's type never passes for a built-in.
#[derive(Default)]
#[expect(missing_debug_implementations, reason = "no user can name it")]
pub struct Structure<'a>(pub(crate) Option<Kind<'a>>);

pub(crate) enum Kind<'a> {
    /// An instance of a family.
    Family(&'a dyn Any),
    /// The parts of a wrapper, by name; what it has worked out from them; and the wrapper itself.
    Wrapper(Vec<(&'static str, Part<'a>)>, &'a dyn Any, &'a dyn Composite),
}

pub(crate) enum Part<'a> {
    One(&'a dyn RawDistribution),
    Many(Vec<&'a dyn RawDistribution>),
    /// A part that is no distribution, of a type from a higher layer.
    Other(&'a dyn Any),
}

impl<'a> Structure<'a> {
    pub(crate) fn composite(&self) -> Option<&'a dyn Composite> {
        if let Some(Kind::Wrapper(.., whole)) = self.0 { Some(whole) } else { None }
    }

    /// The one distribution that a wrapper is made from.
    pub(crate) fn base(&self) -> Option<&'a dyn RawDistribution> {
        let Some(Kind::Wrapper(parts, ..)) = &self.0 else { return None };
        if let Some((_, Part::One(base))) = parts.first() { Some(*base) } else { None }
    }
}

/// How many wrappers a distribution is nested in, and how many distributions it is made of.
#[derive(Clone, Copy, Default)]
pub(crate) struct Nesting {
    pub depth: usize,
    pub parts: usize,
    /// Whether its density repeats outside its support, as a von Mises's does.
    pub is_periodic: bool,
    /// Whether a part has point masses, or a weight of 0. Either may put mass where there is none.
    pub may_gain_tails: bool,
}

/// What a built-in wrapper does beyond [`RawDistribution`]. The methods of the same names on
/// `dyn RawDistribution` describe these.
pub(crate) trait Composite {
    fn nesting(&self) -> Nesting;

    fn on_line(&self) -> Option<Box<dyn RawDistribution + '_>>;

    fn inner_intervals(&self, low: Dense, high: Dense) -> Result<Dense>;

    /// `None`, with nothing added, if the derivatives must come from its tails.
    fn pull_intervals(&self, at: Between<'_>, sums: Sums<'_>) -> Result<Option<[Dense; 2]>>;

    /// Calls `visit` with the own axes and all axes of each float parameter. This is `params` without the cost of names.
    fn float_ranks(&self, absorbed: usize, visit: &mut dyn FnMut(usize, usize));

    fn precise_scores(&self, x: &Points) -> Result<Dense>;

    fn precise_tails(&self, upper: bool, x: &Points) -> Result<Dense>;

    fn precise_draws(&self, source: Source, shape: &[usize]) -> Result<Points>;

    fn landmarks(&self, with_centres: bool) -> Result<Vec<Landmarks>>;

    /// The integrals of a query, from those of its parts.
    fn integrals(&self, query: &Query<'_>) -> Result<Vec<Total>>;

    fn drawn_score_gradient(&self, source: Source, weights: &Dense, sums: Sums<'_>) -> Result<()>;

    fn vanishing_gradient(&self, at: Vanishing<'_>, sums: Sums<'_>) -> Result<()>;
}
