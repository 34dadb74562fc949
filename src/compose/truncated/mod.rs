//! A distribution given that it lies between two bounds.

mod gradient;
mod unrounded;

use super::expectation;
use super::limits::{self, Limits, just_below};
use super::toolkit::*;
use crate::api::inversion::{by_side, if_supported, invert, invert_noisy, level, pull_draws};
use crate::drivers::draws::noise;
use crate::drivers::elementwise::element::finish;

use crate::random::Noise;
use crate::special::{Tail, TailMass};

wrapper! {
    /// A scalar distribution given that it lies from `low` to `high`, both included.
    ///
    /// All is computed from the logs of the base's tails, so the mass that is kept may be far below
    /// the least float. A draw inverts the cdf, and never rejects. Moments are integrals or sums.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let far = Truncated::above(Weibull::new(2.0, 1.0)?, 26.0)?;
    /// assert!(far.sample(&mut Stream::new(1), 100)?.iter().all(|x| (26.0..26.5).contains(x)));
    /// assert_eq!(Truncated::new(Poisson::new(3.0)?, 1, 5)?.prob_one(0)?, 0.0);
    /// # Ok::<(), variate::Error>(())
    /// ```
    Truncated(Window) with base
}

limits::constructors! {
    Truncated:
    /// Between two bounds, which broadcast with the batch and may be infinite. Bounds without any
    /// mass between them are an error.
    new(low: V, high: W) => [low, high];
    /// Keeps `low` and above.
    above(low: V) => [low, None];
    /// Keeps `high` and below.
    below(high: W) => [None, high];
}

/// Each in the batch shape.
pub(crate) struct Window {
    /// The ends of what is left of the support.
    low: Dense,
    high: Dense,
    /// What is kept is above `before`, up to the upper limit.
    before: Dense,
    limits: Limits,
    /// Whether the lower limit itself is left out.
    is_open: bool,
    /// The logs of the base's mass there, below, and above.
    ln_kept: Dense,
    ln_below: Dense,
    ln_above: Dense,
}

/// The most that rounding in the base's tail may move the level of a draw.
const ROUGH: f64 = 1e-12;
/// Every result is a difference of logs of this size, which beyond it keeps under four digits.
const LEAST_LN_KEPT: f64 = -1e12;

impl Window {
    /// The logs of the shares of the kept mass up to `low` and above `high`.
    fn outside(&self, base: &dyn RawDistribution, low: &Dense, high: &Dense) -> Result<[Dense; 2]> {
        let share = |from: &Dense, to: &Dense| {
            let kept = self.ln_kept.spread(low.shape())?;
            Ok::<_, crate::Error>(
                base.inner_intervals(&from.tensor(), &to.tensor())?.mapped(|i, log| log - kept[i]),
            )
        };
        Ok([
            share(&self.before, &self.confine(low)?)?,
            share(&self.confine(high)?, &self.limits.high)?,
        ])
    }

    fn confine(&self, x: &Dense) -> Result<Dense> {
        let (before, last) = (self.before.spread(x.shape())?, self.limits.high.spread(x.shape())?);
        Dense::from_fn(x.shape(), |i| x[i].clamp(before[i], last[i]))
    }

    /// Finds the logs of masses near 1 again, from the mass outside their intervals.
    fn refine(
        &self,
        base: &dyn RawDistribution,
        logs: Dense,
        low: &Dense,
        high: &Dense,
    ) -> Result<Dense> {
        if !logs.iter().any(|&log| log > -0.5) {
            return Ok(logs);
        }
        let [below, above] =
            self.outside(base, &low.only(|i| logs[i] > -0.5)?, &high.only(|i| logs[i] > -0.5)?)?;
        Ok(logs.mapped(
            |i, log| if log > -0.5 { ln_1p(0.0 - exp(below[i]) - exp(above[i])) } else { log },
        ))
    }

    /// The base's quantiles at the same points as these levels, or NaN; and whether each is rough.
    fn guess(
        &self,
        base: &dyn RawDistribution,
        op: TailOp,
        levels: &Dense,
    ) -> Result<(Dense, Vec<bool>)> {
        let shape = levels.shape();
        let (kept, below, above) = (
            self.ln_kept.spread(shape)?,
            self.ln_below.spread(shape)?,
            self.ln_above.spread(shape)?,
        );
        let mut upper = try_reserved(levels.len())?;
        let tails = Dense::from_fn(shape, |i| {
            let level: TailMass = level(op, levels[i]);
            let sides = [
                ln_add_exp(below[i], kept[i] + level.ln_lower()),
                ln_add_exp(above[i], kept[i] + level.flipped().ln_lower()),
            ];
            upper.push(sides[1] < sides[0]);
            if levels[i].is_nan() { f64::NAN } else { sides[usize::from(upper[i])].min(0.0) }
        })?;
        let guesses = by_side(&tails, &|i| upper[i], &|upper, logs| {
            if_supported(base.tails(TailOp::of(true, upper, true), logs), shape)
        })?;
        let (low, high) = (self.low.spread(shape)?, self.high.spread(shape)?);
        let is_rough = |i: usize| {
            guesses[i].is_nan() || ln(f64::EPSILON * (1.0 - tails[i]) / ROUGH) + tails[i] > kept[i]
        };
        let rough = (0..tails.len()).map(|i| !levels[i].is_nan() && is_rough(i)).try_vec()?;
        Ok((guesses.mapped(|i, x| x.clamp(low[i], high[i])), rough))
    }

    /// Quantiles whose levels are right within [`ROUGH`], which is enough to draw.
    fn near_quantiles(
        &self,
        whole: &dyn RawDistribution,
        base: &dyn RawDistribution,
        op: TailOp,
        levels: &Dense,
    ) -> Result<Dense> {
        let (guesses, rough) = self.guess(base, op, levels)?;
        if !rough.contains(&true) {
            return Ok(guesses);
        }
        let (wanted, kept) = (levels.only(|i| rough[i])?, self.ln_kept.spread(levels.shape())?);
        let found = invert_noisy(whole, op, &wanted, &guesses, &|i| -f64::EPSILON * kept[i])?;
        Ok(guesses.mapped(|i, guess| if rough[i] { found[i] } else { guess }))
    }

    /// The quantiles of uniform noise, whose sign tells the tail.
    fn draws(
        &self,
        whole: &dyn RawDistribution,
        base: &dyn RawDistribution,
        u: &Dense,
    ) -> Result<Dense> {
        let draws = by_side(&u.map(|_, u| u.abs())?, &|i| u[i] < 0.0, &|upper, levels| {
            self.near_quantiles(whole, base, TailOp::of(true, upper, false), &Dense::of(levels)?)
        })?;
        Ok(if self.is_open {
            draws.mapped(|_, x| x.clamp(0f64.next_up(), f64::INFINITY))
        } else {
            draws
        })
    }

    /// Whether each value is between the limits.
    fn keeps(&self, x: &Dense) -> Result<impl Fn(usize) -> bool> {
        let (low, high) = (self.low.spread(x.shape())?, self.high.spread(x.shape())?);
        Ok(move |i: usize| !(x[i] < low[i] || x[i] > high[i] || self.is_open && x[i] == 0.0))
    }

    /// The base given that it is above 0.
    pub(super) fn positive(base: &dyn RawDistribution) -> Result<Self> {
        let is_open = !base.support().is_discrete();
        let own = &mut limits::own([Some(f64::from(!is_open).into()), None], DType::F64);
        Self::within(base, Limits::new(base, own, true)?, is_open)
    }

    fn within(base: &dyn RawDistribution, limits: Limits, is_open: bool) -> Result<Self> {
        let Limits { low, high: last, .. } = &limits;
        let before = if is_open { low.try_clone()? } else { just_below(base, low)? };
        let ln_kept = base.intervals(&before.tensor(), &last.tensor())?;
        if let Some(i) = ln_kept.iter().position(|log| !(LEAST_LN_KEPT..).contains(log)) {
            let place = if low.shape().is_empty() {
                String::new()
            } else {
                format!(" at batch index {:?}", unravel(i, low.shape()))
            };
            let amount = if ln_kept[i].is_finite() { "too little" } else { "no" };
            return Err(error!(
                Parameter,
                "the base has {amount} mass from {} to {}{place}", low[i], last[i]
            ));
        }
        let (ln_below, ln_above) = (
            base.tails(TailOp::LogCdf, &before.tensor())?,
            base.tails(TailOp::LogSf, &last.tensor())?,
        );
        let ([first, end], whole) = (base.ends(low.shape())?, base.support().is_discrete());
        let low = first.mapped(|i, first| first.max(if whole { low[i].ceil() } else { low[i] }));
        let high =
            end.mapped(|i, end| end.min(if whole { last[i].floor() } else { last[i] }).max(low[i]));
        Ok(Self { low, high, before, limits, is_open, ln_kept, ln_below, ln_above })
    }
}

impl Core for Window {
    const NAME: &'static str = "truncated";
    type Setting = ();

    fn new(parts: &Parts<'_>, own: &mut Own, (): &()) -> Result<Self> {
        Self::within(parts.base(), Limits::new(parts.base(), own, true)?, false)
    }

    fn shapes(&self) -> (&[usize], &[usize]) {
        (self.low.shape(), &[])
    }

    fn support(&self) -> Support {
        self.limits.support
    }

    fn sample(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        out: TensorMut<'_>,
    ) -> Result<()> {
        out.fill_slabs(0, self.low.shape(), 8, &|slab| {
            self.draws(
                whole,
                parts.base(),
                &noise(Noise::Uniform, source.of_events(1, slab.start), &slab.shape)?,
            )
        })
    }

    fn log_prob(&self, parts: &Parts<'_>, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        out.fill_slabs(0, self.low.shape(), 1, &|slab| {
            let (base, x) = (parts.base(), self.limits.snap(slab.read(value, &[])?)?);
            let (keeps, kept) = (self.keeps(&x)?, self.ln_kept.spread(&slab.shape)?);
            let scores = base
                .scores(&x.tensor())?
                .mapped(|i, score| if keeps(i) { score - kept[i] } else { f64::NEG_INFINITY });
            if base.support().is_atomic() {
                self.refine(base, scores, &just_below(base, &x)?, &x)
            } else {
                Ok(scores)
            }
        })
    }

    fn has_mass(&self, parts: &Parts<'_>, x: Dense) -> Result<Dense> {
        let x = self.limits.snap(x)?;
        let keeps = self.keeps(&x)?;
        Ok(parts.base().masses(&x.tensor())?.mapped(|i, own| if keeps(i) { own } else { 0.0 }))
    }

    fn end(&self, _: &Parts<'_>, upper: bool, out: TensorMut<'_>) -> Result<()> {
        out.map([&if upper { &self.high } else { &self.low }.tensor()], |[end]| end)
    }

    fn tail(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        op: TailOp,
        values: Dense,
    ) -> Result<Dense> {
        if op.is_inverse() {
            return invert(whole, op, &values, &self.guess(parts.base(), op, &values)?.0);
        }
        let values = self.limits.snap(values)?;
        let [below, above] = self.outside(parts.base(), &values, &values)?;
        Ok(below.mapped(|i, below| {
            let tail = if below <= above[i] {
                Tail::lower(1.0, below)
            } else {
                Tail::upper(1.0, above[i])
            };
            finish(
                op,
                if self.limits.support.is_atomic() { tail.with_ties_settled() } else { tail },
            )
        }))
    }

    fn between(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        [low, high]: [Dense; 2],
        accuracy: Accuracy,
    ) -> Result<Dense> {
        let (kept, low, high) =
            (self.ln_kept.spread(low.shape())?, self.limits.snap(low)?, self.limits.snap(high)?);
        let logs = parts
            .base()
            .inner_intervals(&self.confine(&low)?.tensor(), &self.confine(&high)?.tensor())?
            .mapped(|i, log| log - kept[i]);
        match accuracy {
            Accuracy::OfLog => self.refine(parts.base(), logs, &low, &high),
            Accuracy::OfMass => Ok(logs),
        }
    }

    fn pull_intervals(
        &self,
        parts: &Parts<'_>,
        at: Between<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Option<[Dense; 2]>> {
        self.pull_between(parts.base(), at, &mut sums).map(Some)
    }

    fn moment(&self, whole: &dyn RawDistribution, _: &Parts<'_>, moment: Moment) -> Result<Dense> {
        expectation::moment(whole, moment)
    }

    fn gradient(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        slab: &Slab<'_>,
        at: Pulled<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Dense> {
        match at.of {
            Quantity::Draw => {
                let by_value = pull_draws(whole, at, &mut |at| {
                    self.pull(parts.base(), slab, at, sums.of(0..sums.params.len()))
                })?;
                let has_nan = |own: &Dense| own.iter().any(|x| x.is_nan());
                let is_finite = at.values.iter().chain(&**at.weights).all(|x| x.is_finite());
                match is_finite && sums.params.iter().flatten().any(has_nan) {
                    true => Err(error!(
                        Value,
                        "the terms of a draw's derivative are beyond the range of f64"
                    )),
                    false => Ok(by_value),
                }
            }
            _ => self.pull(parts.base(), slab, at, sums),
        }
    }
}
