//! A distribution pushed through a transform.

use std::sync::Arc;

use super::expectation;
use super::inversion::by_side;
use super::toolkit::*;
use super::transforms::Transform;
use crate::distribution::{Params, Part, defaults};
use crate::tensor::shape::split_event;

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
        Wrapper::new(vec![base], Own { values: Vec::new(), dtype }, transform).map(Self)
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
    /// For a transform of numbers: the images of the base's two ends, in batch + event.
    images: Option<[Dense; 2]>,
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
            let moved = x.clone().mapped(|_, x| {
                if x.is_infinite() {
                    far.copysign(x)
                } else if x == 0.0 {
                    small
                } else {
                    x
                }
            });
            self.score_before(base, &moved)
        };
        let (close, closer, closest) =
            (near(50.0, 1e-20)?, near(1e100, 1e-150)?, near(2e100, 1e-300)?);
        Ok(close.mapped(|i, close| match closest[i] - closer[i] {
            trend if trend.abs() < 1e-9 => close,
            trend => (trend * f64::INFINITY).max(f64::NEG_INFINITY),
        }))
    }

    /// Points of the base with the same tails, and for each whether the two are swapped.
    fn pulled_back(&self, y: Dense) -> Result<(Dense, Vec<bool>)> {
        let [first, last] = self.images_in(y.shape())?;
        let x = self.transform.preimages(&y)?.mapped(|i, x| match y[i] {
            y if y <= first[i].min(last[i]) => f64::INFINITY.copysign(first[i] - last[i]),
            y if y >= first[i].max(last[i]) => f64::INFINITY.copysign(last[i] - first[i]),
            _ => x,
        });
        Ok((x, first.iter().zip(&*last).map(|(first, last)| first > last).collect()))
    }

    fn images_in(&self, shape: &[usize]) -> Result<[Dense; 2]> {
        let [first, last] =
            self.images.as_ref().ok_or_else(|| unsupported("finding the ends of this support"))?;
        Ok([first.spread(shape)?, last.spread(shape)?])
    }

    fn draws(&self, base: &dyn RawDistribution, source: Source, slab: &Slab<'_>) -> Result<Dense> {
        let source = source
            .of_events(self.event.iter().product(), slab.start)
            .part(0, self.input.iter().product())?;
        Dense::collect(&join(&slab.shape, &self.input), |out| base.write_sample(source, out))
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
                transform.images(&end.clone().mapped(|_, x| x.clamp(-1e150, 1e150)))?,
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
        let images = (rank + out_rank == 0)
            .then(|| {
                base.ends(&item).and_then(|[low, high]| Ok([image_of(&low)?, image_of(&high)?]))
            })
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
            images,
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
        Some(("transform", Part::Other(transform), transform.params().absorbing(self.spare_axes())))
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
            self.transform.images(&self.draws(parts.base(), source, slab)?)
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
        let source = source
            .of_events(self.event.iter().product(), 0)
            .part(0, self.input.iter().product())?;
        let [x, scores] = parts.base().sample_and_score(
            source,
            &join(split_event(shape, self.event.len())?.0, &self.input),
            DType::F64,
        )?;
        let x = Dense::of(&x.as_tensor()?)?;
        let scores = self.corrected(Dense::of(&scores.as_tensor()?)?, &x)?;
        let y = self.transform.images(&x)?;
        let scores = self.mended(parts.base(), scores, &x, &y)?;
        Ok([AnyTensor::rounded(&y.tensor(), dtype)?, AnyTensor::copied(&scores.tensor())?])
    }

    fn log_prob(&self, parts: &Parts<'_>, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        let size: usize = self.event.iter().product();
        out.fill_slabs(0, &self.batch, size, &|slab| {
            let mut y = slab.read(value, &self.event)?;
            y.origin = y.origin.coarser(self.dtype);
            let x = self.transform.preimages(&y)?;
            self.mended(parts.base(), self.score_before(parts.base(), &x)?, &x, &y)
        })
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
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        op: TailOp,
        values: Dense,
    ) -> Result<Dense> {
        let of_base = |upper, values: &TensorRef<'_>| {
            parts.base().tails(TailOp::of(op.is_inverse(), upper, op.is_log()), values)
        };
        if !op.is_inverse() {
            let (x, swapped) = self.pulled_back(values)?;
            return by_side(&x, &|i| swapped[i] != op.is_upper(), &of_base);
        }
        let [first, last] = self.images_in(values.shape())?;
        let x = by_side(&values, &|i| (first[i] > last[i]) != op.is_upper(), &of_base)?;
        Ok(self.transform.images(&x)?.mapped(|i, y| match x[i] {
            f64::NEG_INFINITY if y.is_nan() => first[i],
            f64::INFINITY if y.is_nan() => last[i],
            _ => y,
        }))
    }

    fn between(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        low: Dense,
        high: Dense,
    ) -> Result<Dense> {
        let (a, b) = (self.pulled_back(low.clone())?.0, self.pulled_back(high.clone())?.0);
        let end = |upper: bool| {
            Dense::from_fn(a.shape(), |i| if (a[i] > b[i]) == upper { a[i] } else { b[i] })
        };
        let logs = parts.base().intervals(&end(false)?.tensor(), &end(true)?.tensor())?;
        // The width of a short preimage is lost in the rounding of its ends.
        let is_short = |i: usize| (a[i] - b[i]).abs() < 1e-3 * a[i].abs().min(b[i].abs());
        if !(0..logs.len()).any(is_short) {
            return Ok(logs);
        }
        let direct = Dense::collect(a.shape(), |out| {
            defaults::write_between(whole, &low.only(is_short)?.tensor(), &high.tensor(), out)
        })?;
        Ok(logs.mapped(|i, log| if is_short(i) { direct[i] } else { log }))
    }

    fn moment(&self, whole: &dyn RawDistribution, _: &Parts<'_>, moment: Moment) -> Result<Dense> {
        expectation::moment(whole, moment, &|op, levels| whole.tails(op, &levels.tensor()))
    }

    fn gradient(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        slab: &Slab<'_>,
        at: Pulled<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Dense> {
        let (base, transform, count) = (parts.base(), &self.transform, parts.base().float_count());
        let (is_draw, size) =
            (at.of == Quantity::Draw, self.input.iter().product::<usize>().max(1));
        let mut y = at.values.clone();
        y.origin = y.origin.coarser(self.dtype);
        let x = transform.preimages(&y)?;
        // Outside the image, or saturated, a value has no derivatives, and must not spoil the sums.
        let is_lost: Vec<_> = x.chunks(size).map(|x| !x.iter().all(|x| x.is_finite())).collect();
        let each = at.weights.len() / is_lost.len().max(1);
        let weights = at
            .weights
            .clone()
            .mapped(|i, weight| if is_lost[i / each] && !weight.is_nan() { 0.0 } else { weight });
        let x = x.mapped(|i, x| if is_lost[i / size] { 1.0 } else { x });
        let volume =
            if at.of == Quantity::LogProb { weights.clone() } else { Dense::zeros(&slab.shape)? };
        let (volume, still) =
            (volume.repeated(&self.input[..self.spare_axes()])?, Dense::zeros(y.shape())?);

        let mut own = Sums { by_value: true, ..sums.of(0..count) };
        let mut pull =
            |of, weights: &Dense| own.pull(base, self.absorbed, Pulled { of, values: &x, weights });
        let (upstream, sign) = if is_draw {
            pull(at.of, &transform.gradients(None, [&x, &weights, &volume])?)?;
            (weights, 1.0)
        } else {
            let by_x = if at.of == Quantity::LogProb {
                let by_volume = transform.gradients(None, [&x, &still, &volume])?;
                pull(at.of, &weights.repeated(&self.input[..self.absorbed])?)?
                    .mapped(|i, slope| slope - by_volume[i])
            } else {
                let [first, last] = self.images_in(&slab.shape)?;
                let side = |upper| {
                    Dense::from_fn(&slab.shape, |i| {
                        if ((first[i] > last[i]) != (at.of == Quantity::LogSf)) == upper {
                            weights[i]
                        } else {
                            0.0
                        }
                    })
                };
                let upper = pull(Quantity::LogSf, &side(true)?)?;
                pull(Quantity::LogCdf, &side(false)?)?.mapped(|i, lower| lower + upper[i])
            };
            // At a fixed image, a parameter moves the preimage against its own effect.
            (transform.inverse_gradients(&x, &by_x)?, -1.0)
        };
        for (place, (param, sum)) in
            transform.params().floats().zip(&mut sums.params[count..]).enumerate()
        {
            if let Some(sum) = sum {
                super::transforms::add_reduced(
                    &transform
                        .gradients(Some(place), [&x, &upstream, &volume])?
                        .mapped(|_, slope| sign * slope),
                    param,
                    self.spare_axes(),
                    sum,
                );
            }
        }
        Ok(if is_draw { still } else { upstream })
    }

    fn is_reparameterized(&self, parts: &Parts<'_>) -> bool {
        parts.base().is_reparameterized()
    }
}
