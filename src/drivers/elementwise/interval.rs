//! The probability of an interval: a difference of tails, or where that would cancel, an integral.

use crate::api::operations::Summary;
use crate::drivers::elementwise::element::Element;
use crate::simd::Fma;
use crate::simd::scalar::{exp, ln, ln_1p};
use crate::special::logs::of::{ln_1m_exp, ln_add_exp, times_exp};
use crate::special::quadrature::{integrate_noisy, ln_sum_monotone};
use crate::special::saddle::ln_ratio;

/// An interval with less than this share of the tail that it is in counts as narrow.
const NARROW: f64 = 0.01;

/// The log of the integral of `exp(log)` from 0 to 1, starting from this many panels.
fn ln_mean(log: &dyn Fn(f64) -> f64, panels: u32) -> f64 {
    // A node that rounds onto a pole stands for next to nothing.
    let finite = |t: f64| Some(log(t)).filter(|log| log.is_finite()).unwrap_or(f64::NEG_INFINITY);
    let edge = |i: u32| f64::from(i) / f64::from(panels);
    match (0..=2 * panels).map(|i| finite(0.5 * edge(i))).fold(f64::NEG_INFINITY, f64::max) {
        // So far out, differences of logs are noise, and the greatest has all the digits.
        top @ ..-1e14 => top,
        top => {
            top + ln(integrate_noisy(
                &|t| exp((finite(t) - top).min(600.0)),
                (0..panels).map(|i| (edge(i), edge(i + 1))),
                2.0 * f64::EPSILON * top.abs(),
            ))
        }
    }
}

impl Element<'_> {
    /// `ln P(low < X <= high)`.
    pub(crate) fn ln_between(&self, low: f64, high: f64) -> f64 {
        let (near, far) = (self.tail(low), self.tail(high));
        let outside = near.value(false) + far.value(true);
        if outside < 0.5 || outside.is_nan() {
            return ln_1p(-outside);
        }
        if self.is_atom(self.ends.0) && low < self.ends.0 {
            return far.ln(false);
        }
        // Within the smaller of the tails that hold the interval.
        let upper = near.ln(true) < far.ln(false);
        let (whole, excluded) =
            if upper { (near.ln(true), far.ln(true)) } else { (far.ln(false), near.ln(false)) };
        let (gap, noise) = (excluded - whole, 4e-16 * (1.0 - whole));
        // Far out the logs are coarse, and a truncated law takes their difference.
        let narrow = (3e12 * noise).clamp(NARROW, 1.0).max(30.0 * noise);
        if whole == f64::NEG_INFINITY || gap < -narrow {
            return whole + ln_1m_exp(gap.min(-f64::MIN_POSITIVE));
        } else if self.family.support.is_discrete() {
            return self.ln_sum(low.floor().max(self.ends.0 - 1.0), high.floor().min(self.ends.1));
        }
        let (low, high) = (low.max(self.ends.0).max(f64::MIN), high.min(self.ends.1).min(f64::MAX));
        if low >= high || !self.is_continuous() {
            return f64::NEG_INFINITY;
        }
        // Floats about 0 resolve a spike at the location. This near it, the shift costs no digits.
        if let Some((centred, loc)) = self.centred()
            && let (from, to) = (low - loc, high - loc)
            && from.abs().min(to.abs()) <= (high - low).max(0.5 * loc.abs())
            && from.is_finite()
            && to.is_finite()
        {
            return centred.ln_between(from, to);
        }
        let logs = [low, low.midpoint(high), high].map(|x| self.log_prob(x));
        let variation = (logs[0] - logs[1]).abs() + (logs[2] - logs[1]).abs();
        // Across a few floats, nodes cannot be placed, and the tails may still be the better way.
        let roughness = variation * (f64::EPSILON * low.abs().max(high.abs()) / (high - low));
        match roughness * roughness * -gap > noise && roughness.is_finite() {
            true => whole + ln_1m_exp(gap),
            false if variation < 1.0 => self.ln_plain_integral(low, high),
            // Far from 0 a long integral's nodes round coarsely, which costs more than this does.
            false if gap < -0.1 * NARROW && whole > -5.0 => whole + ln_1m_exp(gap),
            // A spike narrower than the floats' spacing would count for all the nodes that round onto it,
            // so the tails, within their error, cap the integral.
            false => {
                self.ln_long_integral(low, high).min(whole + ln(gap.abs() + 1e4 * noise).min(0.0))
            }
        }
    }

    /// Over the counts above `before`, up to `last`.
    fn ln_sum(&self, before: f64, last: f64) -> f64 {
        let log = |k, offset| (self.family.smooth_log_prob)(&self.params, k, offset);
        match before + 1.0 - before {
            1.0 => ln_sum_monotone(&log, before + 1.0, last),
            // Past the floats' integers, by offsets alone.
            _ => ln_sum_monotone(&|k, offset| log(before, k + offset), 1.0, last - before),
        }
    }

    fn ln_plain_integral(&self, low: f64, high: f64) -> f64 {
        let width = (high - low).min(f64::MAX);
        // Each node is rounded, so its density is carried along the chord to where it belongs.
        let rise = Some(self.log_prob(high) - self.log_prob(low))
            .filter(|rise| rise.abs() < 1.0)
            .unwrap_or(0.0);
        let log = |t: f64| {
            let node = width.fma(t, low);
            self.log_prob(node) + rise * (t - (node - low) / width)
        };
        ln(width) + ln_mean(&log, 1)
    }

    /// A narrow interval on which the density varies much spans many octaves, beside a pole or in
    /// a very heavy tail. So each piece is integrated in the log of its distance from the nearest
    /// end or mode.
    fn ln_long_integral(&self, low: f64, high: f64) -> f64 {
        let mode = (self.family.moment)(&self.params, Summary::Mode).unwrap_or(low);
        let mut cuts = vec![low, high];
        let between = [
            mode,
            self.ends.0.midpoint(mode),
            self.ends.1.midpoint(mode),
            self.ends.0.midpoint(self.ends.1),
        ];
        cuts.extend(between.into_iter().filter(|cut| low < *cut && *cut < high));
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        let piece = |a: f64, b: f64| {
            let distance = |anchor: &f64| (a - anchor).abs().min((b - anchor).abs());
            let anchors = [self.ends.0, self.ends.1, mode].into_iter();
            let anchor = anchors.min_by(|p, q| distance(p).total_cmp(&distance(q))).unwrap_or(mode);
            let is_pole = !self.log_prob(anchor).is_finite();
            let near = distance(&anchor).max(f64::from_bits(1));
            let span = ln_ratio((a - anchor).abs().max((b - anchor).abs()), near);
            if !(1.0..f64::INFINITY).contains(&span) {
                return self.ln_plain_integral(a, b);
            }
            let log = |t: f64| {
                let node =
                    anchor + times_exp(near, t * span) * if b <= anchor { -1.0 } else { 1.0 };
                // Beside a pole, the Jacobian at the rounded node cancels most of that rounding.
                self.log_prob(node)
                    + if is_pole { ln((node - anchor).abs()) } else { ln(near) + t * span }
            };
            ln(span) + ln_mean(&log, 1 + (span / 20.0) as u32)
        };
        cuts.windows(2).map(|pair| piece(pair[0], pair[1])).fold(f64::NEG_INFINITY, ln_add_exp)
    }
}
