//! Integrals and sums, in logs, of a positive function of which nothing is known but its values.
//!
//! Each goes outwards from a point, in steps that adapt to the function. Where floats or the function's own digits run
//! out, the rest is that of the power law through the last points.

use super::coefficients::{NODES_12, WEIGHTS_12};
use super::logs::of::ln_add_exp;
use super::saddle::ln_ratio;
use crate::simd::scalar::{exp, ln};

/// A rest whose log is this far below that of the total is dropped.
const NEGLIGIBLE: f64 = 42.0;

/// A panel stands if the logs of the rule on it and on its halves are this close.
const TOLERANCE: f64 = 3e-13;

/// Doubling panels cross the range of floats in about 2,000.
const MAX_PANELS: usize = 20_000;

/// A power law that falls no faster than this has no integral, as far as its estimate can tell.
const LEAST_DECAY: f64 = 1e-6;

/// The log of a function, and the total size of the terms in that log, which bounds its error.
pub(crate) type LogFunction<'a> = &'a dyn Fn(f64) -> (f64, f64);

#[derive(Clone, Copy)]
pub(crate) struct Outward<'a> {
    pub log: LogFunction<'a>,
    /// The point from which a tail to infinity is a power of the distance.
    pub origin: f64,
    /// The log of a factor on the function, from the function's log. Far out, the factor is linear in that log.
    pub ln_weight: Option<&'a dyn Fn(f64) -> f64>,
}

impl<'a> Outward<'a> {
    pub(crate) fn new(log: LogFunction<'a>, origin: f64) -> Self {
        Self { log, origin, ln_weight: None }
    }

    fn weighted(&self, log: f64) -> f64 {
        self.ln_weight.map_or(log, |ln_weight| log + ln_weight(log))
    }

    /// A NaN, or a node that has rounded onto a pole, counts as 0.
    fn at(&self, x: f64) -> (f64, f64) {
        let (log, size) = (self.log)(x);
        Some((self.weighted(log), size))
            .filter(|own| own.0.is_finite())
            .unwrap_or((f64::NEG_INFINITY, 0.0))
    }

    /// The log of Gauss's rule between two points, and the noise that rounding leaves in it.
    pub(crate) fn panel(&self, a: f64, b: f64) -> (f64, f64) {
        let values = NODES_12.map(|node| self.at(a + (b - a) * node));
        let (top, size) = values
            .iter()
            .fold((f64::MIN, 0.0), |best, &own| if own.0 > best.0 { own } else { best });
        let sum: f64 =
            values.iter().zip(WEIGHTS_12).map(|(own, weight)| weight * exp(own.0 - top)).sum();
        // Each node is rounded, which the slope of the log magnifies.
        let slope = (values[0].0 - values[11].0).abs().min(50.0) / (b - a).abs();
        (
            top + ln(sum) + ln((b - a).abs()),
            f64::EPSILON * (size.max(top.abs()) + slope * a.abs().max(b.abs())),
        )
    }

    /// A distance from `x` towards `end` over which the log changes by about 1 at most.
    pub(crate) fn first_width(&self, x: f64, end: f64) -> f64 {
        let (here, room) = (self.at(x).0, (0.5 * end - 0.5 * x).abs().min(1e300));
        let is_gentle = |width: f64| (self.at(x + width.copysign(end - x)).0 - here).abs() <= 1.0;
        let mut width = if x == 0.0 { 1.0 } else { x.abs() }.min(room);
        while width < 0.25 * room && is_gentle(width) {
            width *= 4.0;
        }
        while width > resolution(x) && !is_gentle(width) {
            width *= 0.25;
        }
        width
    }

    /// The integral beyond `x`, away from `other`, of the power of the distance from `anchor` through those two.
    fn power_law(&self, anchor: f64, other: f64, x: f64) -> f64 {
        let plain = Self::new(self.log, self.origin);
        let (here, span) = (plain.at(x).0, ln_ratio((x - anchor).abs(), (other - anchor).abs()));
        match (plain.at(other).0 - here - span) / span.abs() {
            _ if here == f64::NEG_INFINITY => here,
            decay if decay > LEAST_DECAY => {
                // A linear factor takes its mean where the log does.
                let mean_log = here - span.signum() / decay - 1.0;
                here + ln((x - anchor).abs()) - ln(decay) + (self.weighted(mean_log) - mean_log)
            }
            _ => f64::INFINITY,
        }
    }

    /// The log of the integral from `x` on, if no more panels can be laid towards the end of the support.
    fn rest(&self, x: f64, end: f64, least_gap: f64, most_reach: f64) -> Option<f64> {
        if end.is_finite() {
            // The further apart the two points are, the less the rounding of their logs moves the power.
            let other = (4.0 * (x - end).abs()).max(1e-40 * (self.origin - end).abs());
            return ((end - x).abs() <= least_gap)
                .then(|| self.power_law(end, end + other.copysign(x - end), x));
        }
        let (log, size) = self.at(x);
        let is_spent = (x - self.origin).abs() > most_reach
            || size > 1e8 && size > 1e3 * log.abs() && x != self.origin;
        is_spent.then(|| self.power_law(self.origin, self.origin + 0.25 * (x - self.origin), x))
    }

    /// Lays panels from `start` towards `end`, and hands `visit` the far edge and the log integral of each.
    ///
    /// If `end` is that of the support, it stops where the rest is negligible or can be extrapolated. It gives the
    /// log of what it has extrapolated; NaN if it finds no end to the detail.
    pub(crate) fn march(
        &self,
        [start, end]: [f64; 2],
        mut width: f64,
        is_outer: bool,
        visit: &mut dyn FnMut(f64, f64),
    ) -> f64 {
        // Panels are no finer than 1e-305, so they stop well before that, unless the whole law is as small.
        let finest = (1e-20 * (self.origin - end).abs()).clamp(1e-305, 1e-300);
        let least_gap = (1e-100 * (end - start).abs()).max(1e-9 * end.abs()).max(finest);
        let most_reach = (1e100 * width.max((start - self.origin).abs())).min(1e300);
        let (mut x, mut total) = (start, f64::NEG_INFINITY);
        for _ in 0..MAX_PANELS {
            let (room, here) = ((end - x).abs(), self.at(x).0);
            if x == end
                || is_outer
                    && x != start
                    && here + ln(room.min((x - start).abs())) <= total - NEGLIGIBLE
            {
                return f64::NEG_INFINITY;
            } else if let Some(rest) = self.rest(x, end, least_gap, most_reach).filter(|_| is_outer)
            {
                return rest;
            }
            width = width.max(resolution(x)).min(room);
            let next = if width == room { end } else { x + width.copysign(end - x) };
            let (middle, (whole, noise)) = (x.midpoint(next), self.panel(x, next));
            let halves = ln_add_exp(self.panel(x, middle).0, self.panel(middle, next).0);
            let is_accurate = whole == halves || (whole - halves).abs() <= TOLERANCE + 4.0 * noise;
            let is_slight = whole.max(halves).max(here + ln(width)) < total - 1.5 * NEGLIGIBLE;
            if is_accurate
                || is_slight
                || width <= resolution(x).max(1e-30 * room.min((x - start).abs()))
            {
                visit(next, halves);
                (x, total, width) = (next, ln_add_exp(total, halves), 2.0 * width);
            } else {
                // A pole at the end is approached in steps that each leave a quarter of the way.
                width *= if next == end { 0.75 } else { 0.5 };
            }
        }
        f64::NAN
    }

    /// The log of the integral from `start` to the end of the support.
    pub(crate) fn integral(&self, start: f64, end: f64) -> f64 {
        let (width, here) = (self.first_width(start, end), self.at(start).0);
        let inner = start - resolution(start).copysign(end - start);
        if here == f64::NEG_INFINITY {
            return here;
        } else if width <= resolution(start)
            && (end - start).abs() > 1e6 * width
            && self.at(inner).0 > here
        {
            // It falls within a few floats, as an exponential.
            return here - ln(self.at(inner).0 - here) + ln((start - inner).abs());
        }
        let mut total = f64::NEG_INFINITY;
        let rest =
            self.march([start, end], width, true, &mut |_, own| total = ln_add_exp(total, own));
        if rest.is_nan() { rest } else { ln_add_exp(total, rest) }
    }

    /// The log of the sum over the integers from `first` to `last`, in either direction. Once the terms have died away
    /// they must not rise again.
    ///
    /// A long run of terms that change slowly is an integral, with the first correction of Euler and Maclaurin.
    pub(crate) fn sum(&self, first: f64, last: f64) -> f64 {
        /// From this far off, a pole beyond an end no longer troubles the correction.
        const MARGIN: f64 = 256.0;
        let (step, count) = (1f64.copysign(last - first), (last - first).abs() + 1.0);
        let (mut total, mut previous, mut taken) = (f64::NEG_INFINITY, f64::NEG_INFINITY, 0.0);
        while taken < count {
            let term = self.at(first + step * taken).0;
            let is_slow = (term - previous).abs() < 2e-3 || taken >= 256.0 * MARGIN;
            if taken >= 4.0 && term <= previous && term + ln(taken) <= total - NEGLIGIBLE {
                return total;
            } else if taken >= MARGIN && is_slow && count - taken > 4.0 * MARGIN {
                let inner = last - step * MARGIN;
                let head = [(previous, -1.0 / 24.0), (term, 1.0 / 24.0)];
                let (start, end) = (first + step * (taken - 0.5), inner + 0.5 * step);
                let body = self.integral(start, end);
                let corrected = |terms: [(f64, f64); 2]| {
                    terms.map(|(log, weight)| weight * exp(log - body)).iter().sum::<f64>()
                };
                if !body.is_finite() {
                    return if body == f64::NEG_INFINITY { total } else { body };
                } else if last.is_infinite() || self.at(inner).0 + ln(MARGIN) < body - NEGLIGIBLE {
                    return ln_add_exp(total, body + ln(1.0 + corrected(head)));
                }
                let foot = [(self.at(inner).0, 1.0 / 24.0), (self.at(inner + step).0, -1.0 / 24.0)];
                let body = body + ln(1.0 + corrected(head) + corrected(foot));
                return (1..=MARGIN as u32)
                    .map(|k| self.at(inner + step * f64::from(k)).0)
                    .fold(ln_add_exp(total, body), ln_add_exp);
            }
            (total, previous, taken) = (ln_add_exp(total, term), term, taken + 1.0);
        }
        total
    }
}

/// The least width of a panel at `x` whose nodes are distinct floats.
fn resolution(x: f64) -> f64 {
    (256.0 * f64::EPSILON * x.abs()).max(1e-305)
}
