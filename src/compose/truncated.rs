//! A distribution given that it lies between two bounds.

use std::cell::Cell;

use super::inversion::{by_side, if_supported, invert, invert_within, level, pull_draws};
use super::toolkit::*;
use super::{expectation, limits};
use crate::distribution::element::finish;
use crate::distribution::gradient::intervals::pull_between;
use crate::distribution::sampling::noise;
use crate::random::Noise;
use crate::special::{Level, Tail};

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
    /// What is kept is above `before`, up to `last`.
    before: Dense,
    last: Dense,
    /// The logs of the base's mass there, below, and above.
    ln_kept: Dense,
    ln_below: Dense,
    ln_above: Dense,
    support: Support,
    floats: [bool; 2],
}

/// The most that rounding in the base's tail may move the level of a draw.
const ROUGH: f64 = 1e-12;
/// Every result is a difference of logs of this size, which beyond it keeps under four digits.
const LEAST_LN_KEPT: f64 = -1e12;
/// The tails that one element's moment may take. It is an integral of searches, whose tails may be
/// integrals too, so their own limits would multiply to hours.
const MAX_TAILS: usize = 100_000;

impl Window {
    /// The logs of the shares of the kept mass up to `low` and above `high`.
    fn outside(&self, base: &dyn RawDistribution, low: &Dense, high: &Dense) -> Result<[Dense; 2]> {
        let share = |from: &Dense, to: &Dense| {
            let kept = self.ln_kept.spread(low.shape())?;
            Ok::<_, crate::Error>(
                base.intervals(&from.tensor(), &to.tensor())?.mapped(|i, log| log - kept[i]),
            )
        };
        Ok([share(&self.before, &self.confine(low)?)?, share(&self.confine(high)?, &self.last)?])
    }

    fn confine(&self, x: &Dense) -> Result<Dense> {
        let (before, last) = (self.before.spread(x.shape())?, self.last.spread(x.shape())?);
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
        let mut upper = Vec::with_capacity(levels.len());
        let tails = Dense::from_fn(shape, |i| {
            let level: Level = level(op, levels[i]);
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
        let rough = (0..tails.len()).map(|i| !levels[i].is_nan() && is_rough(i)).collect();
        Ok((guesses.mapped(|i, x| x.clamp(low[i], high[i])), rough))
    }

    /// Quantiles whose levels are right within [`ROUGH`], which is enough to draw or integrate.
    fn near_quantiles(
        &self,
        whole: &dyn RawDistribution,
        base: &dyn RawDistribution,
        op: TailOp,
        levels: &Dense,
        allowance: &Cell<usize>,
    ) -> Result<Dense> {
        let (guesses, rough) = self.guess(base, op, levels)?;
        if !rough.contains(&true) {
            return Ok(guesses);
        }
        let (wanted, kept) = (levels.only(|i| rough[i])?, self.ln_kept.spread(levels.shape())?);
        let found =
            invert_within(whole, op, &wanted, &guesses, allowance, &|i| -f64::EPSILON * kept[i])?;
        Ok(guesses.mapped(|i, guess| if rough[i] { found[i] } else { guess }))
    }
}

impl Core for Window {
    const NAME: &'static str = "truncated";
    type Setting = ();

    fn new(parts: &Parts<'_>, own: &mut Own, (): &()) -> Result<Self> {
        let base = parts.base();
        let ([low, last], support) = limits::check(base, own, true)?;
        let before = low.clone().mapped(|_, low| limits::just_below(support, low));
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
        let ([first, end], whole) = (base.ends(low.shape())?, support.is_discrete());
        let low = first.mapped(|i, first| first.max(if whole { low[i].ceil() } else { low[i] }));
        let high =
            end.mapped(|i, end| end.min(if whole { last[i].floor() } else { last[i] }).max(low[i]));
        Ok(Self {
            low,
            high,
            before,
            last,
            ln_kept,
            ln_below,
            ln_above,
            support,
            floats: limits::floats(own),
        })
    }

    fn shapes(&self) -> (&[usize], &[usize]) {
        (self.low.shape(), &[])
    }

    fn support(&self) -> Support {
        self.support
    }

    fn sample(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        out: TensorMut<'_>,
    ) -> Result<()> {
        out.fill_slabs(0, self.low.shape(), 8, &|slab| {
            let u = noise(Noise::Uniform, source.of_events(1, slab.start), &slab.shape)?;
            let sizes = u.clone().mapped(|_, u| u.abs());
            by_side(&sizes, &|i| u[i] < 0.0, &|upper, levels| {
                self.near_quantiles(
                    whole,
                    parts.base(),
                    TailOp::of(true, upper, false),
                    &Dense::of(levels)?,
                    &Cell::new(usize::MAX),
                )
            })
        })
    }

    fn log_prob(&self, parts: &Parts<'_>, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        out.fill_slabs(0, self.low.shape(), 1, &|slab| {
            let (x, shape) = (slab.read(value, &[])?, &slab.shape);
            let (low, high, kept) =
                (self.low.spread(shape)?, self.high.spread(shape)?, self.ln_kept.spread(shape)?);
            let scores = parts.base().scores(&x.tensor())?.mapped(|i, score| {
                if x[i] < low[i] || x[i] > high[i] { f64::NEG_INFINITY } else { score - kept[i] }
            });
            if !self.support.is_atomic() {
                return Ok(scores);
            }
            self.refine(
                parts.base(),
                scores,
                &x.clone().mapped(|_, x| limits::just_below(self.support, x)),
                &x,
            )
        })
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
        let [below, above] = self.outside(parts.base(), &values, &values)?;
        Ok(below.mapped(|i, below| {
            let tail = if below <= above[i] {
                Tail::lower(1.0, below)
            } else {
                Tail::upper(1.0, above[i])
            };
            finish(op, if self.support.is_atomic() { tail.with_ties_settled() } else { tail })
        }))
    }

    fn between(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        low: Dense,
        high: Dense,
    ) -> Result<Dense> {
        let kept = self.ln_kept.spread(low.shape())?;
        let logs = parts
            .base()
            .intervals(&self.confine(&low)?.tensor(), &self.confine(&high)?.tensor())?;
        self.refine(parts.base(), logs.mapped(|i, log| log - kept[i]), &low, &high)
    }

    fn moment(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        moment: Moment,
    ) -> Result<Dense> {
        let allowance = Cell::new(MAX_TAILS.saturating_mul(self.low.len()));
        let noise = self.ln_kept.clone().mapped(|i, log| {
            let narrowness = self.low[i].abs() / (self.high[i] - self.low[i]);
            f64::EPSILON * log.abs().max(narrowness).min(-LEAST_LN_KEPT)
        });
        expectation::noisy_moment(whole, moment, &noise, &|op, levels| {
            self.near_quantiles(whole, parts.base(), op, levels, &allowance)
        })
    }

    fn gradient(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        slab: &Slab<'_>,
        at: Pulled<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Dense> {
        let (base, Pulled { of, values, weights }, shape) = (parts.base(), at, &slab.shape);
        let (count, mut shares) = (base.float_count(), weights.clone());
        let by_value = match of {
            Quantity::Draw => {
                return pull_draws(whole, at, &mut |at| {
                    self.gradient(whole, parts, slab, at, sums.of(0..sums.params.len()))
                });
            }
            Quantity::LogProb => sums.of(0..count).pull(base, 0, at)?,
            _ => {
                // The larger tail's derivatives are those of the smaller, scaled.
                let ([below, above], x) =
                    (self.outside(base, values, values)?, self.confine(values)?);
                let upper = |i: usize| above[i] < below[i];
                shares = shares.mapped(|i, weight| {
                    if upper(i) == (of == Quantity::LogSf) {
                        weight
                    } else {
                        weighted(weight, -exp(-(above[i] - below[i]).abs()))
                    }
                });
                let from = self
                    .before
                    .spread(shape)?
                    .mapped(|i, before| if upper(i) { x[i] } else { before });
                let to =
                    self.last.spread(shape)?.mapped(|i, last| if upper(i) { last } else { x[i] });
                let [first, second] =
                    pull_between(base, &mut sums.of(0..count), [&from, &to], &shares)?;
                let by_value =
                    Dense::from_fn(shape, |i| if upper(i) { first[i] } else { second[i] })?;
                limits::add(
                    &mut sums,
                    count,
                    self.floats,
                    [
                        first.mapped(|i, slope| if upper(i) { 0.0 } else { slope }),
                        second.mapped(|i, slope| if upper(i) { slope } else { 0.0 }),
                    ],
                )?;
                by_value
            }
        };
        // The kept mass is the same for all the rows of a period.
        let mut totals = Dense::zeros(&slab.period_shape())?;
        totals.absorb(&shares.mapped(|_, share| -share));
        let ends = [&self.before.spread(totals.shape())?, &self.last.spread(totals.shape())?];
        let by_bounds = pull_between(base, &mut sums.of(0..count), ends, &totals)?;
        limits::add(&mut sums, count, self.floats, by_bounds).map(|()| by_value)
    }
}
