//! Cutting one distribution's range into rays, each from a landmark half way to the next.

use crate::compose::toolkit::*;
use crate::special::gaussian::normal_tail_at;

/// The points `origin + unit exp(t)`, for `t` within `span`. The unit has the sign of the direction.
#[derive(Clone, Copy)]
pub(super) struct Ray<'a> {
    pub origin: Precise,
    pub unit: Wide,
    pub span: [f64; 2],
    /// Whether it stands for counts, of which those near the origin are summed instead.
    pub is_tapered: bool,
    /// The logs of further distances at which it may have mass.
    pub ln_widths: &'a [f64],
}

/// From this distance to that, the sum over counts hands them to an integral.
///
/// The share of each moves along a normal cdf. That is so smooth that the integral equals the sum which it
/// replaces, by Poisson's summation formula.
pub(super) const TAPER: [f64; 2] = [40.0, 120.0];

/// The log of the share of a count, at this distance from an origin, that is summed or else integrated.
pub(super) fn ln_share(distance: f64, is_summed: bool) -> f64 {
    if distance > TAPER[1] && !is_summed {
        0.0
    } else {
        normal_tail_at((distance - 80.0) / 4.0).ln(is_summed)
    }
}

impl Ray<'_> {
    pub(super) fn point(&self, t: f64) -> Precise {
        self.origin.with_offset(self.unit.times(Wide::from_log(1.0, t)))
    }

    /// What turns the sampled weight of a point into one for each unit of `t`.
    pub(super) fn ln_factor(&self, t: f64) -> f64 {
        if self.is_tapered {
            self.unit.ln() + t + ln_share(self.unit.value.abs() * exp(t), false)
        } else {
            0.0
        }
    }

    /// The part of it that is within a range, if any.
    pub(super) fn within(mut self, range: [Precise; 2]) -> Option<Self> {
        let [low, high] = range.map(|end| end.minus(self.origin).divided_by(self.unit));
        let (near, far) = if self.unit.sign() > 0.0 { (low, high) } else { (high, low) };
        if near.sign() > 0.0 && near.ln() > -1e300 {
            self.span[0] = self.span[0].max(near.ln());
        }
        self.span[1] = self.span[1].min(far.ln());
        (far.sign() > 0.0 && self.span[0] < self.span[1] && self.span[1] > -1e300).then_some(self)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub point: Precise,
    pub feature: Feature,
    ln_width: f64,
}

/// One distribution's range, less what is outside its support, and the origins in there in rising order.
pub(super) struct Layout {
    pub range: [Precise; 2],
    pub origins: Vec<Origin>,
    /// The logs of its landmarks' widths, roughly, each once. A mixture may have mass at any of them.
    pub ln_widths: Vec<f64>,
}

impl Layout {
    /// For one element of the batch. With `is_thinned`, a centre that is close to another origin is left out.
    pub(super) fn new(
        landmarks: &[Landmarks],
        element: usize,
        range: [Precise; 2],
        is_thinned: bool,
    ) -> Result<Self> {
        let own = landmarks.iter().flat_map(|group| {
            let places = element * group.count()..(element + 1) * group.count();
            places.map(|k| Origin {
                point: group.points[k],
                feature: group.feature,
                ln_width: group.ln_widths[k],
            })
        });
        let own = own.filter(|origin| !origin.point.value().is_nan());
        let outermost = |side: f64| {
            own.clone()
                .map(|origin| origin.point)
                .reduce(|a, b| if b.minus(a).sign() == side { b } else { a })
        };
        let inner = |bound: Precise, side: f64| {
            outermost(side).filter(|end| bound.minus(*end).sign() == side).unwrap_or(bound)
        };
        let range = [inner(range[0], -1.0), inner(range[1], 1.0)];
        let least_width = own
            .clone()
            .map(|origin| origin.ln_width)
            .filter(|width| width.is_finite())
            .fold(f64::NAN, f64::min);
        let bounds =
            range.map(|point| Origin { point, feature: Feature::Bound, ln_width: f64::NAN });

        let mut ln_widths = own
            .clone()
            .map(|origin| 4.0 * (0.25 * origin.ln_width).round())
            .filter(|width| width.is_finite())
            .try_vec()?;
        ln_widths.sort_unstable_by(f64::total_cmp);
        ln_widths.dedup();

        let mut all = Vec::new();
        for origin in own.chain(bounds) {
            let is_inside = origin.point.minus(range[0]).sign() >= 0.0
                && origin.point.minus(range[1]).sign() <= 0.0;
            // A bound that is out of the range of floats is a point on a ray from its own origin.
            let point = origin.point.as_origin().unwrap_or(origin.point.with_offset(Wide::ZERO));
            let ln_width = if origin.ln_width.is_finite() { origin.ln_width } else { least_width };
            if is_inside && point.value().is_finite() {
                try_push(&mut all, Origin { point, ln_width, ..origin })?;
            }
        }
        let key = |origin: &Origin| {
            (origin.point.value(), origin.point.rest(), origin.feature == Feature::Bound)
        };
        all.sort_unstable_by(|a, b| {
            key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal)
        });
        all.dedup_by(|next, kept| {
            let gap = next.point.minus(kept.point);
            let is_spare = |origin: &Origin| {
                is_thinned && origin.feature == Feature::Centre && gap.ln() < origin.ln_width + 1.4
            };
            if !(gap.is_zero() || is_spare(next) || is_spare(kept)) {
                // Neighbours share an anchor, so that a transform keeps the gap between them.
                if next.feature != Feature::End && gap.value < 1e-3 * kept.point.anchor.abs() {
                    next.point = Precise { shift: kept.point.shift + gap.value, ..kept.point };
                }
                return false;
            }
            let ln_width = kept.ln_width.min(next.ln_width);
            *kept = Origin {
                ln_width,
                ..if is_spare(kept) && !is_spare(next) { *next } else { *kept }
            };
            true
        });
        Ok(Self { range, origins: all, ln_widths })
    }

    /// Each origin with each direction, and the distance to the next origin that way.
    pub(super) fn sides(&self) -> impl Iterator<Item = (Origin, f64, Wide)> {
        (0..2 * self.origins.len()).map(|k| {
            let (origin, side) = (self.origins[k / 2], if k % 2 == 0 { -1 } else { 1 });
            let next = (k / 2).checked_add_signed(side).and_then(|next| self.origins.get(next));
            (
                origin,
                side as f64,
                next.map_or(Wide::of(f64::INFINITY), |next| next.point.minus(origin.point).abs()),
            )
        })
    }

    /// The rays of a density.
    pub(super) fn rays(&self) -> impl Iterator<Item = Ray<'_>> {
        self.sides().filter_map(|(origin, side, gap)| {
            let (length, ln_width) = (
                gap.times(Wide::of(0.5)),
                if origin.ln_width.is_nan() { 0.0 } else { origin.ln_width + 1.0 },
            );
            let unit =
                if length.ln() < ln_width + 1.0 { length } else { Wide::from_log(1.0, ln_width) };
            let span = [f64::NEG_INFINITY, length.divided_by(unit).ln()];
            Ray {
                origin: origin.point,
                unit: unit.times(Wide::of(side)),
                span,
                is_tapered: false,
                ln_widths: &self.ln_widths,
            }
            .within(self.range)
        })
    }
}
