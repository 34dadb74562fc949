//! Batch axes as event axes.

use super::toolkit::*;

wrapper! {
    /// A batch of distributions as one distribution of a vector or matrix: its last batch axes become
    /// the event, so `log_prob` sums over them.
    ///
    /// The number of axes is ZhuSuan's `group_ndims` and PyTorch's `reinterpreted_batch_ndims`.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let points = Independent::new(Normal::new([[0.0, 1.0, 2.0]; 5], 1.0)?, 1)?;
    /// assert_eq!((points.batch_shape(), points.event_shape()), (&[5][..], &[3][..]));
    /// # Ok::<(), variate::Error>(())
    /// ```
    Independent(Grouping) with base
}

impl<P: Float, S: Element, D: Moments<P, S>> Moments<P, S> for Independent<D> {}

impl<D: RawDistribution> Independent<D> {
    /// Makes the last `axes` batch axes of `base` part of the event.
    pub fn new<P: Float, S: Element>(base: D, axes: usize) -> Result<Self>
    where
        D: Distribution<P, S>,
    {
        Self::of(base, AnyTensor::from(axes as u64), P::DTYPE)
    }

    pub(crate) fn of(base: D, axes: AnyTensor, dtype: DType) -> Result<Self> {
        Wrapper::new(vec![base], Own::new([("axes", axes)], dtype), ()).map(Self)
    }
}

pub(crate) struct Grouping {
    batch: Shape,
    event: Shape,
    axes: usize,
    support: Support,
}

impl Core for Grouping {
    const NAME: &'static str = "independent";
    const KEEPS_PERIOD: bool = true;
    type Setting = ();

    fn new(parts: &Parts<'_>, own: &mut Own, (): &()) -> Result<Self> {
        let (base, given) = (parts.base(), own.values[0].stored.as_tensor()?);
        if !given.dtype().is_integer() {
            return Err(error!(Dtype, "`axes` must have an integer dtype, not {}", given.dtype()));
        }
        let batch = base.batch_shape();
        let axes = (0..=batch.len())
            .find(|&axes| given.shape().is_empty() && given.at(0).to_f64() == axes as f64);
        let Some(axes) = axes else {
            let (rank, given) = (batch.len(), &own.values[0].stored);
            return Err(error!(
                Parameter,
                "`axes` must be one number from 0 to {rank}, the rank of the batch shape {batch:?}, but is {given}"
            ));
        };
        own.values[0].stored = AnyTensor::from(axes as i64).into();
        let (batch, grouped) = batch.split_at(batch.len() - axes);
        Ok(Self {
            batch: batch.into(),
            event: join(grouped, base.event_shape()),
            axes,
            support: base.support(),
        })
    }

    fn shapes(&self) -> (&[usize], &[usize]) {
        (&self.batch, &self.event)
    }

    fn support(&self) -> Support {
        self.support
    }

    fn parts(&self) -> (&'static str, bool, usize) {
        ("base", false, self.axes)
    }

    fn sample(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        out: TensorMut<'_>,
    ) -> Result<()> {
        parts.base().write_sample(source, out)
    }

    fn log_prob(&self, parts: &Parts<'_>, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        out.fill_slabs(0, &self.batch, self.event.iter().product(), &|slab| {
            parts.base().scores(&slab.read(value, &self.event)?.tensor())?.joint(self.axes)
        })
    }

    fn has_mass(&self, parts: &Parts<'_>, x: Dense) -> Result<Dense> {
        let (scores, size) = (
            parts.base().scores(&x.tensor())?.joint(self.axes)?,
            self.event.iter().product::<usize>(),
        );
        Ok(parts
            .base()
            .masses(&x.tensor())?
            .mapped(|k, own| if scores[k / size] > f64::NEG_INFINITY { own } else { 0.0 }))
    }

    fn sample_and_score(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        shape: &[usize],
        dtype: DType,
    ) -> Result<[AnyTensor; 2]> {
        let [draws, scores] = parts.base().sample_and_score(source, shape, dtype)?;
        Ok([
            draws,
            AnyTensor::copied(&Dense::of(&scores.as_tensor()?)?.joint(self.axes)?.tensor())?,
        ])
    }

    fn end(&self, parts: &Parts<'_>, upper: bool, out: TensorMut<'_>) -> Result<()> {
        parts.base().write_end(upper, out)
    }

    fn tail(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        op: TailOp,
        values: Dense,
    ) -> Result<Dense> {
        parts.base().tails(op, &values.tensor())
    }

    fn between(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        [low, high]: [Dense; 2],
        accuracy: Accuracy,
    ) -> Result<Dense> {
        accuracy.intervals(parts.base(), &low.tensor(), &high.tensor())
    }

    fn moment(&self, _: &dyn RawDistribution, parts: &Parts<'_>, moment: Moment) -> Result<Dense> {
        let own = parts.base().summary(moment)?;
        let (size, block) = (self.event.iter().product::<usize>(), parts.base().event_size());
        match moment {
            Moment::Entropy => own.summed(self.axes),
            Moment::Covariance => {
                Dense::from_fn(&join(&self.batch, &join(&self.event, &self.event)), |k| {
                    let (row, column) = (k / size, k % size);
                    if row % size / block == column / block {
                        own[row * block + column % block]
                    } else {
                        0.0
                    }
                })
            }
            _ => Ok(own),
        }
    }

    fn gradient(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        _: &Slab<'_>,
        at: Pulled<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Dense> {
        let weights = if at.of == Quantity::Draw {
            at.weights.try_clone()?
        } else {
            at.weights.repeated(&self.event[..self.axes])?
        };
        sums.pull(parts.base(), self.axes, Pulled { weights: &weights, ..at })
    }

    fn is_reparameterized(&self, parts: &Parts<'_>) -> bool {
        parts.base().is_reparameterized()
    }
}

impl Unrounded for Grouping {
    fn precise_scores(&self, parts: &Parts<'_>, x: &Points) -> Result<Dense> {
        parts.base().precise_scores(x)?.joint(self.axes)
    }

    fn precise_tails(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        upper: bool,
        x: &Points,
    ) -> Result<Dense> {
        parts.base().precise_tails(upper, x)
    }

    fn precise_draws(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        shape: &[usize],
    ) -> Result<Points> {
        parts.base().precise_draws(source, shape)
    }

    fn landmarks(&self, parts: &Parts<'_>, with_centres: bool) -> Result<Vec<Landmarks>> {
        let group = self.event[..self.axes].iter().product::<usize>();
        Ok(parts
            .base()
            .landmarks(with_centres)?
            .into_iter()
            .map(|own| own.gathered(&self.batch, group))
            .collect())
    }

    fn integrals(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        query: &Query<'_>,
    ) -> Result<Vec<Total>> {
        super::expectation::integrals(parts.base(), query)
    }

    fn drawn_score_gradient(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        weights: &Dense,
        mut sums: Sums<'_>,
    ) -> Result<()> {
        let weights = weights.repeated(&self.event[..self.axes])?;
        sums.of_part(parts.base(), self.axes, |sums| {
            parts.base().drawn_score_gradient(source, &weights, sums)
        })
    }

    /// A product moves only if just one of its factors is 0.
    fn vanishing_gradient(
        &self,
        parts: &Parts<'_>,
        at: Vanishing<'_>,
        mut sums: Sums<'_>,
    ) -> Result<()> {
        let (base, grouped) = (parts.base(), &self.event[..self.axes]);
        let (scores, size) = (base.scores(&at.values.tensor())?, grouped.iter().product::<usize>());
        let zeros =
            scores.map(|_, score| f64::from(score == f64::NEG_INFINITY))?.summed(self.axes)?;
        let others = scores
            .map(|_, score| if score == f64::NEG_INFINITY { 0.0 } else { score })?
            .summed(self.axes)?;
        let weights = &scores.map(|k, score| {
            if score == f64::NEG_INFINITY && zeros[k / size] == 1.0 {
                at.weights[k / size]
            } else {
                0.0
            }
        })?;
        let ln_factors = &others.mapped(|i, others| others + at.ln_factors[i]).repeated(grouped)?;
        sums.of_part(base, self.axes, |sums| {
            base.vanishing_gradient(Vanishing { weights, ln_factors, ..at }, sums)
        })
    }
}
