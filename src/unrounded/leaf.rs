//! Scores and tails of unrounded points under a distribution that is not made of others.

use crate::api::operations::TailOp;
use crate::api::raw::RawDistribution;
use crate::define::link::Link;
use crate::drivers::elementwise::table::numbers;
use crate::drivers::instance::Instance;
use crate::error::{ErrorKind, Result};
use crate::simd::scalar::{ln, ln_1p};
use crate::special::{Precise, Wide};
use crate::tensor::Dense;
use crate::tensor::shape::join;
use crate::unrounded::points::Points;

/// Within this relative distance of an end, a link is more accurate than the floats on either side.
pub(crate) const NEAR_END: f64 = 1e-6;

/// A built-in family, or a distribution of the user's.
pub(crate) struct Leaf<'a> {
    pub(crate) original: &'a dyn RawDistribution,
    /// The same law about 0, where floats are dense, if it has a location; else the original.
    pub(crate) centred: &'a dyn RawDistribution,
    pub(crate) location: Option<&'a Dense>,
}

/// The link of each position, in a family that has them.
pub(crate) struct Links<'a> {
    instance: &'a Instance,
    params: Vec<Dense>,
}

impl Links<'_> {
    /// The link at a position, if a float is too coarse for `x` there.
    pub(crate) fn needed(&self, i: usize, x: Precise, nearness: f64) -> Option<Link> {
        self.at(i).filter(|link| link.is_needed(x, nearness))
    }

    pub(crate) fn at(&self, i: usize) -> Option<Link> {
        let params = numbers(self.params.len(), |j| self.params[j][i]);
        (self.instance.elementwise()?.link)(&params)
    }
}

/// The ends of a support in a shape, which are infinite if the distribution cannot tell.
pub(crate) fn ends_in(d: &dyn RawDistribution, shape: &[usize]) -> Result<[Dense; 2]> {
    match d.ends(&join(d.batch_shape(), d.event_shape())) {
        Ok([low, high]) => Ok([low.spread(shape)?, high.spread(shape)?]),
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            let end = |end: f64| Dense::from_fn(shape, |_| end);
            Ok([end(f64::NEG_INFINITY)?, end(f64::INFINITY)?])
        }
        Err(error) => Err(error),
    }
}

/// Whether a value is well within the range of floats, and not close to either end of its support.
fn is_clear(x: f64, low: f64, high: f64) -> bool {
    (1e-200..1e200).contains(&x.abs()) && (x - low).min(high - x) > 2e-3 * x.abs()
}

/// A point within the support, by the nearer finite end, or else by 0.
#[derive(Clone, Copy)]
struct Beside {
    end: f64,
    gap: Wide,
}

impl Beside {
    /// `None` for a point outside the ends.
    fn new(x: Precise, low: f64, high: f64) -> Option<Self> {
        let by = |end: f64| end.is_finite().then(|| Self { end, gap: x.gap_from(end) });
        match (by(low), by(high)) {
            (Some(low), _) if low.gap.sign() < 0.0 => None,
            (_, Some(high)) if high.gap.sign() > 0.0 => None,
            (Some(low), Some(high)) => {
                Some(if low.gap.value <= -high.gap.value { low } else { high })
            }
            (low, high) => low.or(high).or_else(|| by(0.0)),
        }
    }

    /// Whether the point is between the end and the next float, or beyond the last one.
    fn is_beyond_floats(self) -> bool {
        self.gap.is_out_of_range()
            || !self.gap.is_zero() && self.gap.value.abs() < f64::EPSILON * self.end.abs()
    }

    /// One of three floats on the way there, at equal steps in the log of the gap.
    fn probe(self, index: usize) -> f64 {
        let gap = match self.end {
            _ if self.gap.value.is_infinite() => [1e300, 1e250, 1e200][index],
            0.0 => [1e-300, 1e-250, 1e-200][index],
            end => f64::EPSILON * end.abs() * [1.0, 32.0, 1024.0][index],
        };
        self.end + gap.copysign(self.gap.value)
    }

    /// The score from those at the probes, if they show that the density is a power of the gap.
    fn extrapolate(self, scores: [f64; 3]) -> f64 {
        let logs = [0, 1, 2].map(|index| ln((self.probe(index) - self.end).abs()));
        let slope = |i: usize, j: usize| (scores[j] - scores[i]) / (logs[j] - logs[i]);
        match slope(0, 2) {
            _ if scores[0] == f64::NEG_INFINITY => scores[0],
            power if (slope(0, 1) - power).abs() <= 1e-10 * (1.0 + power.abs()) => {
                scores[0] + power * (self.gap.ln() - logs[0])
            }
            _ => f64::NAN,
        }
    }
}

impl<'a> Leaf<'a> {
    pub(crate) fn new(original: &'a dyn RawDistribution) -> Result<Self> {
        Ok(match original.structure().instance().map(Instance::centred).transpose()?.flatten() {
            Some((location, centred)) => Self { original, centred, location: Some(location) },
            None => Self { original, centred: original, location: None },
        })
    }

    pub(crate) fn links(&self, shape: &[usize]) -> Result<Option<Links<'a>>> {
        let instance = self.centred.structure().instance();
        let Some(instance) = instance.filter(|instance| instance.has_link()) else {
            return Ok(None);
        };
        let params = instance
            .tensors()
            .iter()
            .map(|param| Dense::broadcast(param, shape))
            .collect::<Result<_>>()?;
        Ok(Some(Links { instance, params }))
    }

    /// The points less the location, and the ends of the support there.
    pub(crate) fn centre(&self, x: &Points) -> Result<(Option<Points>, [Dense; 2])> {
        let ends = ends_in(self.centred, x.shape())?;
        let Some(location) = self.location else { return Ok((None, ends)) };
        let location = location.spread(x.shape())?;
        let mut centred = x.map(|i, x| x.shifted(-location[i]))?;
        if ends.iter().any(|end| end.iter().any(|end| end.is_finite())) {
            // An end is rounded anew when it is shifted, and the point beside it must follow.
            for (own, shifted) in ends_in(self.original, x.shape())?.iter().zip(&ends) {
                let is_at_end =
                    |i: usize| x[i].anchor == own[i] && x[i].shift == 0.0 && own[i] != location[i];
                centred = centred.mapped(|i, point| match is_at_end(i) {
                    true => Precise::beside(shifted[i], point.offset),
                    false => point,
                });
            }
        }
        Ok((Some(centred), ends))
    }

    /// The log densities; with `per_log`, those of the log of each point's offset.
    pub(crate) fn scores(&self, x: &Points, per_log: bool) -> Result<Dense> {
        if !self.original.event_shape().is_empty() {
            return self.event_scores(x);
        }
        let (d, (centred, [low, high])) = (self.centred, self.centre(x)?);
        let (x, is_atomic) = (centred.as_ref().unwrap_or(x), d.support().is_atomic());
        let is_periodic = d.nesting().is_periodic;
        let beside = |i: usize| match is_periodic || is_atomic {
            true => Beside::new(x[i], f64::NEG_INFINITY, f64::INFINITY),
            false => Beside::new(x[i], low[i], high[i]),
        };
        let values = Dense::from_fn(x.shape(), |i| match x[i].value() {
            value if is_periodic || is_atomic => value,
            value => value.clamp(low[i], high[i]),
        })?;
        let mut scores = self.between_floats(x, &values, &beside)?;
        let (links, mut unresolved) = (self.links(x.shape())?, values.only(|_| false)?);
        for (i, score) in scores.iter_mut().enumerate().filter(|pair| !values[pair.0].is_nan()) {
            let jacobian = if per_log { x[i].offset.ln() } else { 0.0 };
            if !is_atomic && is_clear(values[i], low[i], high[i]) {
                *score += jacobian;
                continue;
            }
            let Some(place) = beside(i).filter(|_| !is_atomic || x[i].is_exact() || per_log) else {
                *score = f64::NEG_INFINITY;
                continue;
            };
            let is_close =
                place.gap.value.abs() < 1e-3 * place.end.abs() || place.is_beyond_floats();
            match links
                .as_ref()
                .filter(|_| is_close)
                .and_then(|links| links.needed(i, x[i], NEAR_END))
            {
                Some(link) => *score = link.score(x[i], jacobian),
                None if place.is_beyond_floats() && (!score.is_finite() || place.end == 0.0) => {
                    unresolved[i] = jacobian;
                    *score += jacobian;
                }
                None => *score += jacobian,
            }
        }
        if unresolved.iter().all(|jacobian| jacobian.is_nan()) {
            return Ok(scores);
        }
        let place = |i: usize| beside(i).filter(|_| !unresolved[i].is_nan());
        let at = |point: &dyn Fn(Beside) -> f64| {
            d.scores(&Dense::from_fn(x.shape(), |i| place(i).map_or(f64::NAN, point))?.tensor())
        };
        let at_end =
            at(&|place| if place.gap.value.is_finite() { place.end } else { f64::INFINITY })?;
        let probes = [at(&|own| own.probe(0))?, at(&|own| own.probe(1))?, at(&|own| own.probe(2))?];
        Ok(scores.mapped(|i, score| match place(i) {
            Some(place) if !at_end[i].is_finite() => {
                place.extrapolate(probes.each_ref().map(|scores| scores[i])) + unresolved[i]
            }
            _ => score,
        }))
    }

    /// The scores of the rounded `values`. Where the rounding is not small beside a point's offset, its
    /// score is interpolated towards the next float: near an end, in the log of the gap.
    fn between_floats(
        &self,
        x: &Points,
        values: &Dense,
        beside: &dyn Fn(usize) -> Option<Beside>,
    ) -> Result<Dense> {
        let scores = self.centred.scores(&values.tensor())?;
        let others = values.map(|i, value| match x[i].rest() {
            rest if rest.abs() <= 1e-14 * x[i].offset.value.abs() || rest.is_nan() => f64::NAN,
            ..0.0 => value.next_down(),
            _ => value.next_up(),
        })?;
        if others.iter().all(|other| other.is_nan()) {
            return Ok(scores);
        }
        let rises = self.centred.scores(&others.tensor())?.mapped(|i, other| other - scores[i]);
        Ok(scores.mapped(|i, score| {
            let (rest, step) = (x[i].rest(), others[i] - values[i]);
            let share = match beside(i).map_or(0.0, |place| values[i] - place.end) {
                _ if !rises[i].is_finite() => return score,
                gap if gap.abs() < NEAR_END * values[i].abs()
                    && step / gap > -1.0
                    && gap != 0.0 =>
                {
                    ln_1p(rest / gap) / ln_1p(step / gap)
                }
                _ => rest / step,
            };
            score + share * rises[i]
        }))
    }

    pub(crate) fn tails(&self, upper: bool, x: &Points) -> Result<Dense> {
        let (centred, [low, high]) = self.centre(x)?;
        let x = centred.as_ref().unwrap_or(x);
        let plain = self.centred.tails(TailOp::of(false, upper, true), &x.values()?.tensor())?;
        let Some(links) = self.links(x.shape())? else { return Ok(plain) };
        Ok(plain.mapped(|i, plain| {
            let link = Beside::new(x[i], low[i], high[i]).and(links.needed(i, x[i], NEAR_END));
            link.map_or(plain, |link| link.tail(x[i]).ln(upper))
        }))
    }
}
