//! A distribution pushed through a transform.

mod ends;
mod gradient;
mod moments;
mod unrounded;

use std::sync::Arc;

pub(crate) use unrounded::Shared;

use super::toolkit::*;
use super::transforms::Transform;
use crate::api::inversion::{by_side, level};
use crate::api::params::Params;
use crate::api::raw::Part;
use crate::tensor::shape::split_event;
use crate::unrounded::drawn::precise_quantiles;

wrapper! {
    /// The distribution of a [`Transform`] of a continuous variable.
    ///
    /// A transform of vectors takes the last batch axes of a scalar base as its event. A transform of
    /// numbers is monotone, so over a scalar base it keeps the tails and quantiles; the moments are
    /// then integrals.
    ///
    /// ```
    /// use variate::{prelude::*, transforms::Tanh};
    ///
    /// let policy = Transformed::new(Normal::new(0.0f32, 20.0)?, Tanh)?;
    /// let (actions, scores) = policy.sample_and_log_prob(&mut Stream::new(1), 100)?;
    /// assert!(actions.iter().any(|&a| a == 1.0) && scores.iter().all(|s| s.is_finite()));
    /// # Ok::<(), variate::Error>(())
    /// ```
    #[doc(alias("TransformedDistribution"))]
    Transformed(Push) with base
}

impl<P: Float, D: Tails<P>> Tails<P> for Transformed<D> {}
impl<P: Float, D: Tails<P>> Moments<P> for Transformed<D> {}

impl<D: RawDistribution> Transformed<D> {
    /// The parameters of a built-in transform are rounded to those of the base.
    pub fn new<P: Float>(base: D, transform: impl Transform + 'static) -> Result<Self>
    where
        D: Distribution<P>,
    {
        Self::of(base, Arc::new(transform), P::DTYPE)
    }

    pub(crate) fn of(base: D, transform: Arc<dyn Transform>, dtype: DType) -> Result<Self> {
        let transform = super::transforms::with_dtype(transform, dtype)
            .map_err(|error| error.within(Push::NAME))?;
        Wrapper::new(vec![base], Own::new([], dtype), transform).map(Self)
    }

    /// The transform.
    pub fn transform(&self) -> &dyn Transform {
        &*self.0.setting
    }
}

pub(crate) struct Push {
    transform: Arc<dyn Transform>,
    batch: Shape,
    event: Shape,
    /// The event before the transform, and how many of its axes are batch axes of the base.
    input: Shape,
    absorbed: usize,
    /// For a transform of numbers: the base's two ends and their images, in batch + event.
    ends: Option<[Dense; 2]>,
    images: Option<[Dense; 2]>,
    /// Likewise, 1 where it falls and else 0. Both images may have rounded to one number.
    falls: Option<Dense>,
    support: Support,
    dtype: DType,
}

/// The one number that all are, or else a formula.
fn bound(mut ends: impl Iterator<Item = f64>, other: Bound) -> Bound {
    ends.next().filter(|&first| ends.all(|end| end == first)).map_or(other, Bound::Fixed)
}

impl Push {
    /// The axes of the event that the transform does not take as one.
    fn spare_axes(&self) -> usize {
        self.input.len() - self.transform.ranks().0
    }

    /// The log density of the image of `x`, given the base's of `x`.
    fn corrected(&self, scores: Dense, x: &Dense) -> Result<Dense> {
        let volumes = self.transform.log_jacobians(x)?.summed(self.spare_axes())?;
        Ok(scores.joint(self.absorbed)?.mapped(|i, score| score - volumes[i]))
    }

    fn score_before(&self, base: &dyn RawDistribution, x: &Dense) -> Result<Dense> {
        self.corrected(base.scores(&x.tensor())?, x)
    }

    /// The scores of the images `y` of `x`, with those settled in which two infinities have met.
    fn mended(
        &self,
        base: &dyn RawDistribution,
        scores: Dense,
        x: &Dense,
        y: &Dense,
    ) -> Result<Dense> {
        if !scores.iter().any(|score| score.is_nan()) {
            return Ok(scores);
        }
        let (limits, size) = (self.limits(base, x)?, self.event.iter().product::<usize>());
        Ok(scores.mapped(|i, score| match &y[i * size..][..size] {
            y if !score.is_nan() || y.iter().any(|y| y.is_nan()) => score,
            y if y.iter().any(|y| y.is_infinite()) => f64::NEG_INFINITY,
            _ => limits[i],
        }))
    }

    /// The limit of the log density where the base's and the Jacobian are both infinite, from its
    /// trend towards there.
    fn limits(&self, base: &dyn RawDistribution, x: &Dense) -> Result<Dense> {
        let near = |far: f64, small: f64| {
            let moved = x.map(|_, x| {
                if x.is_infinite() {
                    far.copysign(x)
                } else if x == 0.0 {
                    small
                } else {
                    x
                }
            })?;
            self.score_before(base, &moved)
        };
        let (close, closer, closest) =
            (near(50.0, 1e-20)?, near(1e100, 1e-150)?, near(2e100, 1e-300)?);
        Ok(close.mapped(|i, close| match closest[i] - closer[i] {
            trend if trend.abs() < 1e-9 => close,
            trend => (trend * f64::INFINITY).max(f64::NEG_INFINITY),
        }))
    }

    /// The base's source, given that of the whole.
    fn source_of_base(&self, source: Source, start: usize) -> Result<Source> {
        source.of_events(self.event.iter().product(), start).part(0, self.input.iter().product())
    }

    /// The shape of the base's values, given that of the whole's.
    fn shape_of_base(&self, shape: &[usize]) -> Shape {
        join(&shape[..shape.len() - self.event.len()], &self.input)
    }
}

impl Core for Push {
    const NAME: &'static str = "transformed";
    type Setting = Arc<dyn Transform>;

    fn new(parts: &Parts<'_>, own: &mut Own, transform: &Self::Setting) -> Result<Self> {
        let (base, (rank, out_rank)) = (parts.base(), transform.ranks());
        if !matches!(base.support(), Support::Interval(..) | Support::Ordered) {
            return Err(error!(
                Parameter,
                "the base must have a density on an interval, but the support of {} is {}",
                base.name(),
                base.support()
            ));
        }
        if let Some((name, value)) = transform
            .params()
            .iter()
            .find(|param| param.1.dtype().is_floating() && param.1.dtype() != own.dtype)
        {
            return Err(error!(
                Dtype,
                "float parameters share one dtype, here {}, but `transform.{name}` is {}",
                own.dtype,
                value.dtype()
            ));
        }
        let (item, input_rank) =
            (join(base.batch_shape(), base.event_shape()), rank.max(base.event_shape().len()));
        let image = transform.forward_shape(&item)?;
        let (batch, event) = split_event(&image, input_rank - rank + out_rank)?;
        let item = transform.inverse_shape(&image)?;
        let input = Shape::from_slice(split_event(&item, input_rank)?.1);
        if !input.ends_with(base.event_shape()) {
            return Err(error!(
                Shape,
                "the transform's parameters would stretch the event {:?} to {input:?}",
                base.event_shape()
            ));
        }
        let image_of = |end: &Dense| {
            // A formula may be NaN at infinity itself.
            let (plain, finite) = (
                transform.images(end)?,
                transform.images(&end.map(|_, x| x.clamp(-1e150, 1e150))?)?,
            );
            let image = plain.mapped(|i, y| if y.is_nan() { finite[i] } else { y });
            match image.iter().position(|y| y.is_nan()) {
                Some(i) => Err(error!(
                    Parameter,
                    "{} is not defined at {}, an end of the support of {}",
                    transform.name(),
                    end[i],
                    base.name()
                )),
                None => Ok(image),
            }
        };
        let ends = (rank + out_rank == 0).then(|| base.ends(&item)).transpose()?;
        let images = ends
            .as_ref()
            .map(|[low, high]| Ok::<_, crate::Error>([image_of(low)?, image_of(high)?]))
            .transpose()?;
        let falls = ends
            .as_ref()
            .zip(images.as_ref())
            .map(|(ends, images)| Self::find_falls(&**transform, ends, images))
            .transpose()?;
        let support = match &images {
            Some([first, last]) => {
                let ends = |pick: fn(f64, f64) -> f64| {
                    first.iter().zip(&**last).map(move |(&a, &b)| pick(a, b))
                };
                Support::Interval(
                    bound(ends(f64::min), Bound::LEAST),
                    bound(ends(f64::max), Bound::GREATEST),
                )
            }
            None => transform.support(),
        };
        let absorbed = input_rank - base.event_shape().len();
        Ok(Self {
            transform: transform.clone(),
            batch: batch.into(),
            event: event.into(),
            input,
            absorbed,
            ends,
            images,
            falls,
            support,
            dtype: own.dtype,
        })
    }

    fn shapes(&self) -> (&[usize], &[usize]) {
        (&self.batch, &self.event)
    }

    fn support(&self) -> Support {
        self.support
    }

    fn parts(&self) -> (&'static str, bool, usize) {
        ("base", false, self.absorbed)
    }

    fn setting<'a>(
        &self,
        transform: &'a Self::Setting,
    ) -> Option<(&'static str, Part<'a>, Params<'a>)> {
        let mut params = transform.params().absorbing(self.spare_axes());
        params
            .0
            .iter_mut()
            .filter(|param| param.role == Role::Shape)
            .for_each(|param| param.role = Role::OfTransform);
        Some(("transform", Part::Other(transform), params))
    }

    fn reset(transform: &Self::Setting, values: &[(&str, TensorRef<'_>)]) -> Result<Self::Setting> {
        transform.with_params(values)
    }

    fn sample(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        out: TensorMut<'_>,
    ) -> Result<()> {
        out.fill_slabs(self.event.len(), &self.batch, 1, &|slab| {
            let (source, shape) =
                (self.source_of_base(source, slab.start)?, join(&slab.shape, &self.input));
            self.transform
                .images(&Dense::collect(&shape, |out| parts.base().write_sample(source, out))?)
        })
    }

    fn sample_and_score(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        shape: &[usize],
        dtype: DType,
    ) -> Result<[AnyTensor; 2]> {
        let (base, source) = (parts.base(), self.source_of_base(source, 0)?);
        let [x, scores] = base.sample_and_score(source, &self.shape_of_base(shape), DType::F64)?;
        let x = Dense::of(&x.as_tensor()?)?;
        let mut volumes = self.transform.log_jacobians(&x)?;
        if !self.coarse_places(&x)?.is_empty() {
            let own =
                self.transform.precise_log_jacobians(&base.precise_draws(source, x.shape())?)?;
            volumes = volumes.mapped(|i, plain| if own[i].is_finite() { own[i] } else { plain });
        }
        let (y, volumes) = (self.transform.images(&x)?, volumes.summed(self.spare_axes())?);
        let scores = Dense::of(&scores.as_tensor()?)?
            .joint(self.absorbed)?
            .mapped(|i, score| score - volumes[i]);
        let scores = self.mended(base, scores, &x, &y)?;
        Ok([AnyTensor::rounded(&y.tensor(), dtype)?, AnyTensor::copied(&scores.tensor())?])
    }

    fn log_prob(&self, parts: &Parts<'_>, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        let size: usize = self.event.iter().product();
        out.fill_slabs(0, &self.batch, size, &|slab| {
            let mut y = slab.read(value, &self.event)?;
            let x = self.preimages(&mut y)?;
            let mut scores =
                self.mended(parts.base(), self.score_before(parts.base(), &x)?, &x, &y)?;
            let places = self.coarse_preimages(&x, &y)?;
            if !places.is_empty() {
                let own = self.precise_scores(parts, &Points::exact(&y)?)?;
                places
                    .iter()
                    .map(|k| k / size)
                    .filter(|&i| !own[i].is_nan() && own[i] != f64::NEG_INFINITY)
                    .for_each(|i| scores[i] = own[i]);
            }
            Ok(scores)
        })
    }

    fn has_mass(&self, _: &Parts<'_>, x: Dense) -> Result<Dense> {
        Dense::zeros(x.shape())
    }

    fn end(&self, _: &Parts<'_>, upper: bool, out: TensorMut<'_>) -> Result<()> {
        if let (None, Bound::Fixed(low), Bound::Fixed(high)) =
            (&self.images, self.support.bounds().0, self.support.bounds().1)
        {
            return out.map([], |[]| if upper { high } else { low });
        }
        let [first, last] = self.images_in(out.shape())?;
        out.assign(
            &first.mapped(|i, first| if upper { first.max(last[i]) } else { first.min(last[i]) }),
        )
    }

    fn tail(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        op: TailOp,
        values: Dense,
    ) -> Result<Dense> {
        let (base, falls) = (parts.base(), self.falls(values.shape())?);
        let of_base = |values: &Dense| {
            by_side(values, &|i| falls(i) != op.is_upper(), &|upper, values| {
                base.tails(TailOp::of(op.is_inverse(), upper, op.is_log()), values)
            })
        };
        if !op.is_inverse() {
            let x = self.pulled_back(&values)?;
            let (mut tails, places) = (of_base(&x)?, self.coarse_preimages(&x, &values)?);
            if !places.is_empty() {
                let logs =
                    self.precise_tails(whole, parts, op.is_upper(), &Points::exact(&values)?)?;
                // A preimage of exactly 0 keeps its plain tail, unless it has underflowed to that.
                let is_same = |i: usize| {
                    let precise = if op.is_log() { logs[i] } else { exp(logs[i]) };
                    (precise / tails[i] - 1.0).abs() <= 1e-14
                };
                let is_other = |i: &usize| x[*i] != 0.0 || !is_same(*i);
                let places =
                    places.into_iter().filter(|&i| !logs[i].is_nan()).filter(is_other).try_vec()?;
                places
                    .into_iter()
                    .for_each(|i| tails[i] = if op.is_log() { logs[i] } else { exp(logs[i]) });
            }
            return Ok(tails);
        }
        let (x, [first, last]) = (of_base(&values)?, self.images_in(values.shape())?);
        let (mut y, mut places) = (self.transform.images(&x)?, self.coarse_places(&x)?);
        let level =
            |i: usize| if falls(i) { level(op, values[i]).flipped() } else { level(op, values[i]) };
        places.retain(|&i| level(i).ln_mass > f64::NEG_INFINITY);
        if !places.is_empty() {
            let points = precise_quantiles(base, &level, &x)?;
            let own = self.transform.precise_images(&points)?;
            places
                .into_iter()
                .filter(|&i| points[i].gap_from(x[i]).ln() > -1e300)
                .for_each(|i| y[i] = own[i].value());
        }
        Ok(y.mapped(|i, y| match x[i] {
            f64::NEG_INFINITY if y.is_nan() => first[i],
            f64::INFINITY if y.is_nan() => last[i],
            _ => y,
        }))
    }

    fn between(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        [low, high]: [Dense; 2],
        accuracy: Accuracy,
    ) -> Result<Dense> {
        let preimage = self.preimage_of_intervals([&low, &high])?;
        let [from, to] = preimage.in_order()?;
        let logs = accuracy.intervals(parts.base(), &from.tensor(), &to.tensor())?;
        if !preimage.is_short.contains(&true) {
            return Ok(logs);
        }
        let direct = Dense::collect(logs.shape(), |out| {
            whole.default_between(
                &low.only(|i| preimage.is_short[i])?.tensor(),
                &high.tensor(),
                out,
            )
        })?;
        Ok(logs.mapped(|i, log| if preimage.is_short[i] { direct[i] } else { log }))
    }

    fn pull_intervals(
        &self,
        parts: &Parts<'_>,
        at: Between<'_>,
        sums: Sums<'_>,
    ) -> Result<Option<[Dense; 2]>> {
        self.pull_between(parts.base(), at, sums)
    }

    fn moment(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        moment: Moment,
    ) -> Result<Dense> {
        self.closed_moment(parts.base(), moment)?
            .map_or_else(|| super::expectation::moment(whole, moment), Ok)
    }

    fn gradient(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        slab: &Slab<'_>,
        at: Pulled<'_>,
        sums: Sums<'_>,
    ) -> Result<Dense> {
        self.pull(parts.base(), &slab.shape, at, sums)
    }

    fn is_reparameterized(&self, parts: &Parts<'_>) -> bool {
        parts.base().is_reparameterized()
    }
}
