//! Ziggurats whose layers lie wholly under the density (McFarland, 2016), so that a draw from a
//! layer needs no test. The slots that are left over stand for the rest of the area.

use std::f64::consts::FRAC_PI_2;
use std::sync::LazyLock;

use super::Alias;
use crate::simd::scalar::{exp, ln};

/// Each has an equal share of the area.
pub(super) const SLOTS: usize = 1024;

pub(super) struct Ziggurat {
    /// The width of each slot's layer, or NaN if it has none.
    pub widths: [f64; SLOTS],
    /// The same, in f32.
    pub narrow_widths: [f32; SLOTS],
    /// Whether the density is `exp(-x²/2)`, or else `exp(-x)`.
    is_normal: bool,
    /// The outer top corner of each layer, and then the peak.
    corners: Vec<(f64, f64)>,
    /// Picks the tail, or the box between a corner and the one before, by its area.
    regions: Alias,
}

pub(super) static NORMAL: LazyLock<Ziggurat> = LazyLock::new(|| Ziggurat::new(true));
pub(super) static EXPONENTIAL: LazyLock<Ziggurat> = LazyLock::new(|| Ziggurat::new(false));

/// A number in (0, 1).
fn unit(bits: u64) -> f64 {
    ((bits >> 11).cast_signed() as f64 + 0.5) * (0.5 * f64::EPSILON)
}

/// The rate of an exponential that lies above the density from `x` on.
fn slope(is_normal: bool, x: f64) -> f64 {
    if is_normal { x } else { 1.0 }
}

impl Ziggurat {
    fn new(is_normal: bool) -> Self {
        let area = if is_normal { FRAC_PI_2.sqrt() } else { 1.0 } / SLOTS as f64;
        let inverse = |y: f64| if is_normal { (-2.0 * ln(y)).sqrt() } else { -ln(y) };
        let (mut corners, mut x, mut floor) = (Vec::new(), 40.0, 0.0);
        // The width at which a layer of that area meets the density is a fixed point, which this nears from above.
        while floor + area / x < 1.0 {
            match inverse(floor + area / x) {
                narrower if narrower < x => x = narrower,
                _ => {
                    floor += area / x;
                    corners.push((x, floor));
                }
            }
        }
        let widths = std::array::from_fn(|i| corners.get(i).map_or(f64::NAN, |corner| corner.0));
        corners.push((0.0, 1.0));
        let tail = corners[0].1 / slope(is_normal, corners[0].0);
        let boxes =
            corners.windows(2).map(|pair| (pair[0].0 - pair[1].0) * (pair[1].1 - pair[0].1));
        let areas: Vec<f64> = [tail].into_iter().chain(boxes).collect();
        let regions = Alias::new(&areas).expect("a few kilobytes can be allocated");
        Self { widths, narrow_widths: widths.map(|x| x as f32), is_normal, corners, regions }
    }

    /// A draw from the area that no layer covers, by rejection from the regions around it.
    pub(super) fn outside_layers(&self, next: &mut impl FnMut() -> u64) -> f64 {
        loop {
            let bits = next();
            let region = self.regions.index((bits >> 32) as u32, bits as u32) as usize;
            let ((inner, top), (across, up)) = (self.corners[region], (unit(next()), unit(next())));
            let (x, y) = match region.checked_sub(1).map(|below| self.corners[below]) {
                Some((outer, floor)) => {
                    (inner + across * (outer - inner), floor + up * (top - floor))
                }
                None => (inner - ln(across) / slope(self.is_normal, inner), up * top * across),
            };
            if y < exp(if self.is_normal { -0.5 * x * x } else { -x }) {
                return x;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::random::Stream;
    use crate::special::gaussian::normal_tail_at;

    fn above(ziggurat: &Ziggurat, x: f64) -> f64 {
        if ziggurat.is_normal { 2.0 * normal_tail_at(x).value(true) } else { exp(-x) }
    }

    /// The mass beyond `x` that lies in no layer.
    fn left_over(ziggurat: &Ziggurat, x: f64) -> f64 {
        let layers = ziggurat.widths.iter().filter(|width| **width > x);
        above(ziggurat, x) - layers.map(|width| (1.0 - x / width) / SLOTS as f64).sum::<f64>()
    }

    #[test]
    fn each_layer_touches_the_density_and_few_slots_are_left() {
        for ziggurat in [&*NORMAL, &*EXPONENTIAL] {
            for &(x, y) in &ziggurat.corners {
                let density = exp(if ziggurat.is_normal { -0.5 * x * x } else { -x });
                assert!((y / density - 1.0).abs() < 1e-14, "{x}");
            }
            assert!((1..=6).contains(&ziggurat.widths.iter().filter(|x| x.is_nan()).count()));
        }
    }

    /// These draws are one in 250 of all, so this test is as keen as one on 500 million of those.
    #[test]
    fn the_rest_of_the_area_has_its_shape() {
        for ziggurat in [&*NORMAL, &*EXPONENTIAL] {
            let (mut stream, count) = (Stream::new(1), 2_000_000);
            let draws: Vec<_> =
                (0..count).map(|_| ziggurat.outside_layers(&mut || stream.next_u64())).collect();
            let edge = ziggurat.widths[0];
            for share in [0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9, 0.97, 1.0, 1.03, 1.1, 1.25, 1.4] {
                let (x, n) = (share * edge, f64::from(count));
                let p = left_over(ziggurat, x) / left_over(ziggurat, 0.0);
                let beyond = draws.iter().filter(|&&draw| draw > x).count() as f64;
                assert!((beyond - n * p).abs() < 5.0 * (n * p * (1.0 - p)).sqrt(), "{x}");
            }
        }
    }
}
