//! A distribution whose values beyond two bounds are recorded as those bounds.

use super::toolkit::*;
use super::{expectation, limits};

wrapper! {
    /// A scalar variable clamped to `low..=high`, as an instrument with a limited range records it.
    ///
    /// Each bound has the mass of all that lies beyond it, and there `log_prob` is the log of that
    /// mass. Where each row has a limit of its own, [`CensoredData`](crate::CensoredData) is simpler.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let tobit = Censored::left(Normal::new(0.0, 1.0)?, 0.0)?;
    /// assert_eq!(tobit.prob_one(0.0)?, 0.5);
    /// # Ok::<(), variate::Error>(())
    /// ```
    #[doc(alias("Tobit", "Clamped"))]
    Censored(Clamp) with base
}

limits::constructors! {
    Censored:
    /// At two bounds, which broadcast with the batch and may be infinite. Those of a count are whole.
    new(low: V, high: W) => [low, high];
    /// Records anything below `low` as `low`.
    left(low: V) => [low, None];
    /// Records anything above `high` as `high`.
    right(high: W) => [None, high];
}

/// Each in the batch shape.
pub(crate) struct Clamp {
    low: Dense,
    high: Dense,
    /// The logs of the masses at the two.
    ln_masses: [Dense; 2],
    support: Support,
    floats: [bool; 2],
}

impl Clamp {
    fn bounds(&self, shape: &[usize]) -> Result<(Dense, Dense)> {
        Ok((self.low.spread(shape)?, self.high.spread(shape)?))
    }

    fn clamp(&self, x: Dense) -> Result<Dense> {
        let (low, high) = self.bounds(x.shape())?;
        Ok(x.mapped(|i, x| x.clamp(low[i], high[i])))
    }

    /// The points at which the base has the same tails.
    fn release(&self, x: Dense) -> Result<Dense> {
        let (low, high) = self.bounds(x.shape())?;
        Ok(x.mapped(|i, x| {
            if x < low[i] {
                f64::NEG_INFINITY
            } else if x >= high[i] {
                f64::INFINITY
            } else {
                x
            }
        }))
    }
}

impl Core for Clamp {
    const NAME: &'static str = "censored";
    type Setting = ();

    fn new(parts: &Parts<'_>, own: &mut Own, (): &()) -> Result<Self> {
        let base = parts.base();
        let ([low, high], support) = limits::check(base, own, false)?;
        if let Some(bound) =
            low.iter().chain(&*high).find(|x| support.is_discrete() && x.floor() != **x)
        {
            return Err(error!(
                Parameter,
                "the bounds of a count must be whole, but one is {bound}"
            ));
        }
        let below_high = high.clone().mapped(|_, high| limits::just_below(support, high));
        let ln_masses = [
            base.tails(TailOp::LogCdf, &low.tensor())?,
            base.tails(TailOp::LogSf, &below_high.tensor())?,
        ];
        let support = match support {
            Support::Interval(..) => Support::Mixed(Bound::LEAST, Bound::GREATEST),
            other => other.between(Bound::LEAST, Bound::GREATEST),
        };
        Ok(Self { low, high, ln_masses, support, floats: limits::floats(own) })
    }

    fn shapes(&self) -> (&[usize], &[usize]) {
        (self.low.shape(), &[])
    }

    fn support(&self) -> Support {
        self.support
    }

    fn sample(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        out: TensorMut<'_>,
    ) -> Result<()> {
        out.fill_slabs(0, self.low.shape(), 1, &|slab| {
            self.clamp(parts.base().draws(source.of_events(1, slab.start), 0, &slab.shape)?)
        })
    }

    fn log_prob(&self, parts: &Parts<'_>, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        out.fill_slabs(0, self.low.shape(), 1, &|slab| {
            let (x, (low, high)) = (slab.read(value, &[])?, self.bounds(&slab.shape)?);
            let (first, last) =
                (self.ln_masses[0].spread(&slab.shape)?, self.ln_masses[1].spread(&slab.shape)?);
            Ok(parts.base().scores(&x.tensor())?.mapped(|i, score| match x[i] {
                x if x < low[i] || x > high[i] => f64::NEG_INFINITY,
                // A bound at the end of a density has no mass, and keeps the density's limit.
                x if x == low[i] && first[i] > f64::NEG_INFINITY => first[i],
                x if x == high[i] && last[i] > f64::NEG_INFINITY => last[i],
                _ => score,
            }))
        })
    }

    fn end(&self, parts: &Parts<'_>, upper: bool, out: TensorMut<'_>) -> Result<()> {
        let ends = Dense::collect(self.low.shape(), |out| parts.base().write_end(upper, out))?;
        out.map([&self.clamp(ends)?.tensor()], |[end]| end)
    }

    fn tail(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        op: TailOp,
        values: Dense,
    ) -> Result<Dense> {
        match op.is_inverse() {
            true => self.clamp(parts.base().tails(op, &values.tensor())?),
            false => parts.base().tails(op, &self.release(values)?.tensor()),
        }
    }

    fn between(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        low: Dense,
        high: Dense,
    ) -> Result<Dense> {
        parts.base().intervals(&self.release(low)?.tensor(), &self.release(high)?.tensor())
    }

    fn moment(&self, whole: &dyn RawDistribution, _: &Parts<'_>, moment: Moment) -> Result<Dense> {
        expectation::moment(whole, moment, &|op, levels| whole.tails(op, &levels.tensor()))
    }

    /// A value at a bound moves with it, and that derivative goes to the bound.
    fn gradient(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        slab: &Slab<'_>,
        at: Pulled<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Dense> {
        let (base, count, (low, high)) =
            (parts.base(), parts.base().float_count(), self.bounds(&slab.shape)?);
        if at.of != Quantity::LogProb {
            return sums.of(0..count).pull(
                base,
                0,
                Pulled { values: &self.release(at.values.clone())?, ..at },
            );
        }
        let masses =
            [self.ln_masses[0].spread(&slab.shape)?, self.ln_masses[1].spread(&slab.shape)?];
        let end = |i: usize| {
            [&low, &high]
                .into_iter()
                .zip(&masses)
                .position(|(bound, mass)| at.values[i] == bound[i] && mass[i] > f64::NEG_INFINITY)
        };
        let mut pull = |own: Option<usize>, of, values: &Dense| {
            let weights =
                &Dense::from_fn(&slab.shape, |i| if end(i) == own { at.weights[i] } else { 0.0 })?;
            sums.of(0..count).pull(base, 0, Pulled { of, values, weights })
        };
        let below_high = high.clone().mapped(|_, high| limits::just_below(base.support(), high));
        let (by_bounds, by_value) = (
            [pull(Some(0), Quantity::LogCdf, &low)?, pull(Some(1), Quantity::LogSf, &below_high)?],
            pull(None, Quantity::LogProb, at.values)?,
        );
        limits::add(&mut sums, count, self.floats, by_bounds).map(|()| by_value)
    }
}
