//! The ends of the base's support and their images, beside which a preimage must not be trusted to round well.

use super::Push;
use crate::compose::toolkit::*;
use crate::compose::transforms::Transform;

/// Within this relative distance of an end, a point keeps too few digits of its gap from there.
const BESIDE: f64 = 1e-6;

/// The greatest lower end and the least upper end of some pairs, each in either order.
fn common([first, last]: &[Dense; 2]) -> [f64; 2] {
    let pairs = first.iter().zip(&**last);
    pairs.fold([f64::NEG_INFINITY, f64::INFINITY], |[low, high], (&a, &b)| {
        [low.max(a.min(b)), high.min(a.max(b))]
    })
}

/// Whether all numbers are normal floats, and further than this share of its size from every end.
fn is_clear(x: &Dense, ends: Option<&[Dense; 2]>, margin: f64) -> bool {
    let Some(ends) = ends.filter(|ends| ends[0].len() < x.len()) else {
        return ends.is_none() && x.iter().all(|x| x.is_normal());
    };
    let [low, high] = common(ends);
    let (low, high) =
        (low + margin * low.abs().min(f64::MAX), high - margin * high.abs().min(f64::MAX));
    x.iter().fold(true, |all, &x| all & (low < x) & (x < high) & (x.abs() >= f64::MIN_POSITIVE))
}

/// The preimages of the two ends of some intervals.
pub(super) struct Preimage {
    pub ends: [Dense; 2],
    /// Whether each width is lost in the rounding of its ends, as that of a short or a saturated preimage is.
    pub is_short: Vec<bool>,
}

impl Preimage {
    pub(super) fn is_reversed(&self, i: usize) -> bool {
        self.ends[0][i] > self.ends[1][i]
    }

    /// The lower and the upper ends.
    pub(super) fn in_order(&self) -> Result<[Dense; 2]> {
        let end = |upper: bool| {
            self.ends[0].map(|i, _| self.ends[usize::from(self.is_reversed(i) != upper)][i])
        };
        Ok([end(false)?, end(true)?])
    }
}

impl Push {
    pub(super) fn preimage_of_intervals(&self, [low, high]: [&Dense; 2]) -> Result<Preimage> {
        let (a, b) = (self.pulled_back(low)?, self.pulled_back(high)?);
        let is_close = |i: usize| (a[i] - b[i]).abs() < 1e-3 * a[i].abs().min(b[i].abs());
        let mut is_short = (0..a.len()).map(|i| low[i] != high[i] && is_close(i)).try_vec()?;
        for i in self.coarse_preimages(&a, low)?.into_iter().chain(self.coarse_preimages(&b, high)?)
        {
            is_short[i] = true;
        }
        Ok(Preimage { ends: [a, b], is_short })
    }

    /// 1 where a transform falls from the first of two ends to the second, and else 0.
    pub(super) fn find_falls(
        transform: &dyn Transform,
        ends: &[Dense; 2],
        [first, last]: &[Dense; 2],
    ) -> Result<Dense> {
        let plain = first.map(|i, first| f64::from(first > last[i]))?;
        if first.iter().zip(&**last).all(|(first, last)| first != last) {
            return Ok(plain);
        }
        let unrounded = |end: &Dense| transform.precise_images(&Points::exact(end)?);
        let (from, to) = (unrounded(&ends[0])?, unrounded(&ends[1])?);
        Ok(plain.mapped(|i, plain| {
            if first[i] == last[i] { f64::from(to[i].minus(from[i]).sign() < 0.0) } else { plain }
        }))
    }

    /// The preimages of values. Those from one end's image to the other's lie in the base's support, however
    /// they round, and a value that equals such an image in its dtype stands for that end.
    pub(super) fn preimages(&self, y: &mut Dense) -> Result<Dense> {
        y.origin = y.origin.coarser(self.dtype);
        let x = self.transform.preimages(y)?;
        if is_clear(y, self.images.as_ref(), y.origin.epsilon())
            && is_clear(&x, self.ends.as_ref(), 0.0)
            && y.origin != DType::F16
        {
            return Ok(x);
        }
        let Some([low, high]) = self.ends_in(x.shape())? else { return Ok(x) };
        let [first, last] = self.images_in(x.shape())?;
        let is_rounded = y.origin != DType::F64;
        let is_at = |value: f64, image: f64| {
            value == image || is_rounded && value == y.origin.round(image) && value.is_finite()
        };
        Ok(x.mapped(|i, x| match y[i] {
            y if is_at(y, first[i]) => low[i],
            y if is_at(y, last[i]) => high[i],
            y if (first[i] < y) != (y < last[i]) => x,
            _ => x.clamp(low[i], high[i]),
        }))
    }

    /// The places where rounding may have taken the digits from a point of the base: out of the range of
    /// floats, or beside an end.
    pub(super) fn coarse_places(&self, x: &Dense) -> Result<Vec<usize>> {
        if is_clear(x, self.ends.as_ref(), BESIDE) {
            return Ok(Vec::new());
        }
        let ends = self.ends_in(x.shape())?;
        let is_beside_end = |i: usize| {
            ends.iter().flatten().any(|end| (x[i] - end[i]).abs() < BESIDE * end[i].abs())
        };
        (0..x.len()).filter(|&i| !x[i].is_normal() && !x[i].is_nan() || is_beside_end(i)).try_vec()
    }

    /// The positions at which rounding has spoilt the preimage `x` of a value strictly between the images of the ends.
    pub(super) fn coarse_preimages(&self, x: &Dense, y: &Dense) -> Result<Vec<usize>> {
        let mut places = if self.ends.is_some() { self.coarse_places(x)? } else { Vec::new() };
        if !places.is_empty() {
            let images = self.images_in(y.shape())?;
            let is_above = |i: usize, end: usize| {
                [images[end][i], y.origin.round(images[end][i])]
                    .map(|image| y[i].partial_cmp(&image))
            };
            places.retain(|&i| {
                let (first, last) = (is_above(i, 0), is_above(i, 1));
                first[0] != last[0]
                    && !first
                        .iter()
                        .chain(&last)
                        .any(|order| order.is_none_or(|order| order.is_eq()))
            });
        }
        Ok(places)
    }

    /// Points of the base with the same tails.
    pub(super) fn pulled_back(&self, y: &Dense) -> Result<Dense> {
        let ([first, last], falls) = (self.images_in(y.shape())?, self.falls(y.shape())?);
        let beyond = |i: usize, is_above: bool| {
            if is_above != falls(i) { f64::INFINITY } else { f64::NEG_INFINITY }
        };
        Ok(self.transform.preimages(y)?.mapped(|i, x| match y[i] {
            y if y >= first[i].max(last[i]) => beyond(i, true),
            y if y <= first[i].min(last[i]) => beyond(i, false),
            _ => x,
        }))
    }

    /// For each position, whether the transform falls.
    pub(super) fn falls(&self, shape: &[usize]) -> Result<impl Fn(usize) -> bool + use<>> {
        let falls = self
            .falls
            .as_ref()
            .ok_or_else(|| unsupported("a tail of this transform"))?
            .spread(shape)?;
        Ok(move |i: usize| falls[i] > 0.0)
    }

    pub(super) fn ends_in(&self, shape: &[usize]) -> Result<Option<[Dense; 2]>> {
        self.ends
            .as_ref()
            .map(|[low, high]| Ok([low.spread(shape)?, high.spread(shape)?]))
            .transpose()
    }

    pub(super) fn images_in(&self, shape: &[usize]) -> Result<[Dense; 2]> {
        let [first, last] =
            self.images.as_ref().ok_or_else(|| unsupported("finding the ends of this support"))?;
        Ok([first.spread(shape)?, last.spread(shape)?])
    }
}
