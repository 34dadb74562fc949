//! A distribution whose values beyond two bounds are recorded as those bounds.

use super::expectation;
use super::limits::{self, Limits, just_below};
use super::toolkit::*;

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

pub(crate) struct Clamp {
    limits: Limits,
    /// The logs of the masses at the two bounds, in the batch shape.
    ln_masses: [Dense; 2],
    support: Support,
}

/// The bounds and the logs of their masses, in one shape.
struct Ends {
    bounds: [Dense; 2],
    ln_masses: [Dense; 2],
}

/// Where a value is.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    Inside,
    /// At the lower bound, 0, or the upper, 1. A bound at the end of a density has no mass, and is inside.
    Bound(usize),
}

impl Ends {
    /// From the signs of a value less each bound.
    fn place_by(&self, i: usize, sign: impl Fn(f64) -> f64) -> Place {
        let signs = [0, 1].map(|end| sign(self.bounds[end][i]));
        let bound =
            (0..2).find(|&end| signs[end] == 0.0 && self.ln_masses[end][i] > f64::NEG_INFINITY);
        if signs[0] < 0.0 || signs[1] > 0.0 {
            Place::Outside
        } else {
            bound.map_or(Place::Inside, Place::Bound)
        }
    }

    fn place(&self, i: usize, x: f64) -> Place {
        self.place_by(i, |bound| if x == bound { 0.0 } else { x - bound })
    }

    fn score(&self, i: usize, place: Place, inside: f64) -> f64 {
        match place {
            Place::Outside => f64::NEG_INFINITY,
            Place::Inside => inside,
            Place::Bound(end) => self.ln_masses[end][i],
        }
    }
}

impl Clamp {
    fn ends(&self, shape: &[usize]) -> Result<Ends> {
        let ln_masses = [self.ln_masses[0].spread(shape)?, self.ln_masses[1].spread(shape)?];
        Ok(Ends { bounds: self.limits.spread(shape)?, ln_masses })
    }

    fn clamp(&self, x: Dense) -> Result<Dense> {
        let [low, high] = self.limits.spread(x.shape())?;
        Ok(x.mapped(|i, x| x.clamp(low[i], high[i])))
    }

    /// The points at which the base has the same tails.
    fn release(&self, x: Dense) -> Result<Dense> {
        let [low, high] = self.limits.spread(x.shape())?;
        Ok(self.limits.snap(x)?.mapped(|i, x| {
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
        let (base, limits) = (parts.base(), Limits::new(parts.base(), own, false)?);
        let Limits { low, high, support, .. } = &limits;
        if let Some(bound) =
            low.iter().chain(&**high).find(|x| support.is_discrete() && x.floor() != **x)
        {
            return Err(error!(
                Parameter,
                "the bounds of a count must be whole, but one is {bound}"
            ));
        }
        let mut below_high = just_below(base, high)?;
        if matches!(support, Support::Mixed(..)) {
            // The density within one float of a bound is no mass.
            let masses = base.masses(&high.tensor())?;
            below_high =
                below_high.mapped(|i, below| if masses[i] > 0.0 { below } else { high[i] });
        }
        let ln_masses = [
            base.tails(TailOp::LogCdf, &low.tensor())?,
            base.tails(TailOp::LogSf, &below_high.tensor())?,
        ];
        let support = match support {
            Support::Interval(..) => Support::Mixed(Bound::LEAST, Bound::GREATEST),
            other => other.between(Bound::LEAST, Bound::GREATEST),
        };
        Ok(Self { limits, ln_masses, support })
    }

    fn shapes(&self) -> (&[usize], &[usize]) {
        (self.limits.low.shape(), &[])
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
        out.fill_slabs(0, self.limits.low.shape(), 1, &|slab| {
            self.clamp(parts.base().draws(source.of_events(1, slab.start), 0, &slab.shape)?)
        })
    }

    fn log_prob(&self, parts: &Parts<'_>, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        out.fill_slabs(0, self.limits.low.shape(), 1, &|slab| {
            let (x, ends) = (self.limits.snap(slab.read(value, &[])?)?, self.ends(&slab.shape)?);
            Ok(parts
                .base()
                .scores(&x.tensor())?
                .mapped(|i, score| ends.score(i, ends.place(i, x[i]), score)))
        })
    }

    fn has_mass(&self, parts: &Parts<'_>, x: Dense) -> Result<Dense> {
        let (ends, x) = (self.ends(x.shape())?, self.limits.snap(x)?);
        Ok(parts.base().masses(&x.tensor())?.mapped(|i, inside| match ends.place(i, x[i]) {
            Place::Inside => inside,
            place => f64::from(place != Place::Outside),
        }))
    }

    fn end(&self, parts: &Parts<'_>, upper: bool, out: TensorMut<'_>) -> Result<()> {
        let ends =
            Dense::collect(self.limits.low.shape(), |out| parts.base().write_end(upper, out))?;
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
        [low, high]: [Dense; 2],
        accuracy: Accuracy,
    ) -> Result<Dense> {
        accuracy.intervals(
            parts.base(),
            &self.release(low)?.tensor(),
            &self.release(high)?.tensor(),
        )
    }

    fn pull_intervals(
        &self,
        parts: &Parts<'_>,
        at: Between<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Option<[Dense; 2]>> {
        let [low, high] = at.ends.map(|end| self.release(end.try_clone()?));
        let sums = sums.of(0..parts.base().float_count());
        pull_inner(parts.base(), sums, Between { ends: [&low?, &high?], ..at }).map(Some)
    }

    fn moment(&self, whole: &dyn RawDistribution, _: &Parts<'_>, moment: Moment) -> Result<Dense> {
        expectation::moment(whole, moment)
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
        let (base, count) = (parts.base(), parts.base().float_count());
        if at.of != Quantity::LogProb {
            return sums.of(0..count).pull(
                base,
                0,
                Pulled { values: &self.release(at.values.try_clone()?)?, ..at },
            );
        }
        let (x, ends) = (self.limits.snap(at.values.try_clone()?)?, self.ends(&slab.shape)?);
        let mut pull = |place, of, values: &Dense| {
            let weights = &at
                .weights
                .map(|i, weight| if ends.place(i, x[i]) == place { weight } else { 0.0 })?;
            sums.of(0..count).pull(base, 0, Pulled { of, values, weights })
        };
        let by_bounds = [
            pull(Place::Bound(0), Quantity::LogCdf, &ends.bounds[0])?,
            pull(Place::Bound(1), Quantity::LogSf, &just_below(base, &ends.bounds[1])?)?,
        ];
        let by_value = pull(Place::Inside, Quantity::LogProb, &x)?;
        self.limits.add(&mut sums, count, by_bounds).map(|()| by_value)
    }
}

impl Unrounded for Clamp {
    fn precise_scores(&self, parts: &Parts<'_>, x: &Points) -> Result<Dense> {
        let ends = self.ends(x.shape())?;
        Ok(parts.base().precise_scores(x)?.mapped(|i, score| {
            match ends.place_by(i, |bound| x[i].gap_from(bound).sign()) {
                Place::Bound(_) if !x[i].is_exact() => score,
                place => ends.score(i, place, score),
            }
        }))
    }

    fn precise_tails(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        upper: bool,
        x: &Points,
    ) -> Result<Dense> {
        let [low, high] = self.limits.spread(x.shape())?;
        let released = x.map(|i, x| match x {
            _ if x.value().is_nan() => x,
            _ if x.gap_from(low[i]).sign() < 0.0 => Precise::exact(f64::NEG_INFINITY),
            _ if x.gap_from(high[i]).sign() >= 0.0 => Precise::exact(f64::INFINITY),
            _ => x,
        })?;
        parts.base().precise_tails(upper, &released)
    }

    fn precise_draws(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        shape: &[usize],
    ) -> Result<Points> {
        let [low, high] = self.limits.spread(shape)?;
        Ok(parts.base().precise_draws(source.part(0, 1)?, shape)?.mapped(|i, x| match x {
            _ if x.gap_from(low[i]).sign() < 0.0 => Precise::exact(low[i]),
            _ if x.gap_from(high[i]).sign() > 0.0 => Precise::exact(high[i]),
            _ => x,
        }))
    }

    fn landmarks(&self, parts: &Parts<'_>, with_centres: bool) -> Result<Vec<Landmarks>> {
        self.limits.landmarks(parts.base(), with_centres)
    }

    fn integrals(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        query: &Query<'_>,
    ) -> Result<Vec<Total>> {
        if query.is_entropy {
            return expectation::integrate(whole, query);
        }
        let (mut totals, ends) =
            (self.limits.integrals(parts.base(), query, [true; 2])?, self.ends(query.shape())?);
        for (bounds, ln_masses) in ends.bounds.iter().zip(&ends.ln_masses) {
            let values = (query.integrand)(Points::exact(bounds)?)?;
            for (i, total) in totals.iter_mut().enumerate() {
                if query.range[0][i].gap_from(bounds[i]).sign() <= 0.0
                    && query.range[1][i].gap_from(bounds[i]).sign() >= 0.0
                {
                    *total = total.plus(Total::of_atom(values[i], ln_masses[i]));
                }
            }
        }
        Ok(totals)
    }

    fn vanishing_gradient(
        &self,
        parts: &Parts<'_>,
        at: Vanishing<'_>,
        mut sums: Sums<'_>,
    ) -> Result<()> {
        let (base, x) = (parts.base(), self.limits.snap(at.values.try_clone()?)?);
        let ([low, high], mut sums) =
            (self.limits.spread(x.shape())?, sums.of(0..base.float_count()));
        let only = |is_own: &dyn Fn(usize) -> bool| {
            at.weights.map(|i, weight| if is_own(i) { weight } else { 0.0 })
        };
        Vanishing { values: &low, weights: &only(&|i| x[i] == low[i] && !at.is_density)?, ..at }
            .pull_tail(base, false, &mut sums)?;
        let values = &just_below(base, &high)?;
        Vanishing { values, weights: &only(&|i| x[i] == high[i] && !at.is_density)?, ..at }
            .pull_tail(base, true, &mut sums)?;
        base.vanishing_gradient(
            Vanishing { weights: &only(&|i| low[i] < x[i] && x[i] < high[i])?, ..at },
            sums,
        )
    }
}
