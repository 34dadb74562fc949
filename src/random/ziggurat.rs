//! One normal at a time, by the ziggurat of Marsaglia and Tsang (2000), with the layer and the value
//! from separate bits (Doornik, 2005).

use std::sync::LazyLock;

use rand::Rng;

use crate::simd::scalar::{exp, ln};

const LAYERS: usize = 256;
/// Where the tail starts, and the area of each layer under `exp(-x²/2)`.
const EDGE: f64 = 3.654_152_885_361_009;
const AREA: f64 = 4.928_673_233_974_655e-3;

fn height(x: f64) -> f64 {
    exp(-0.5 * x * x)
}

/// The width of each layer, from the base up, and the height of its floor.
static STEPS: LazyLock<[(f64, f64); LAYERS + 1]> = LazyLock::new(|| {
    let mut steps = [(0.0, 1.0); LAYERS + 1];
    (steps[0], steps[1]) = ((AREA / height(EDGE), 0.0), (EDGE, height(EDGE)));
    for i in 2..LAYERS {
        let floor = steps[i - 1].1 + AREA / steps[i - 1].0;
        steps[i] = ((-2.0 * ln(floor)).sqrt(), floor);
    }
    steps
});

/// The top 52 bits, as a number in (0, 1).
#[inline(always)]
fn unit(bits: u64) -> f64 {
    ((bits >> 12).cast_signed() as f64 + 0.5) * f64::EPSILON
}

#[inline(always)]
pub(super) fn normal(rng: &mut dyn Rng) -> f64 {
    let (bits, steps) = (rng.next_u64(), &*STEPS);
    let layer = bits as usize % LAYERS;
    let x = unit(bits) * steps[layer].0;
    if x < steps[layer + 1].0 { x.copysign(sign(bits)) } else { outside_core(rng, bits) }
}

#[inline(always)]
fn sign(bits: u64) -> f64 {
    f64::from_bits(bits >> 8 << 63)
}

/// Goes on from bits whose point may be above the density.
#[cold]
fn outside_core(rng: &mut dyn Rng, mut bits: u64) -> f64 {
    loop {
        let layer = bits as usize % LAYERS;
        let ((width, floor), (inner, ceiling)) = (STEPS[layer], STEPS[layer + 1]);
        let x = unit(bits) * width;
        if x < inner || layer > 0 && floor + unit(rng.next_u64()) * (ceiling - floor) < height(x) {
            return x.copysign(sign(bits));
        } else if layer == 0 {
            return tail(rng).copysign(sign(bits));
        }
        bits = rng.next_u64();
    }
}

#[cold]
fn tail(rng: &mut dyn Rng) -> f64 {
    loop {
        let excess = -ln(unit(rng.next_u64())) / EDGE;
        if -2.0 * ln(unit(rng.next_u64())) > excess * excess {
            return EDGE + excess;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;
    use crate::special::gaussian::normal_tail_at;

    #[test]
    fn the_top_layer_has_the_area_of_the_others() {
        let (width, floor) = STEPS[LAYERS - 1];
        assert!((width * (1.0 - floor) / AREA - 1.0).abs() < 1e-11);
    }

    #[test]
    fn the_tail_and_the_wedges_have_their_mass() {
        let (mut stream, count) = (Stream::new(1), 4_000_000);
        let draws: Vec<_> = (0..count).map(|_| normal(&mut stream)).collect();
        for edge in [-4.2, -3.8, -3.0, -1.0, 0.0, 0.1, 2.0, 3.7, 4.0] {
            let (p, n) = (normal_tail_at(edge).value(false), f64::from(count));
            let below = draws.iter().filter(|&&x| x < edge).count() as f64;
            assert!((below - n * p).abs() < 5.0 * (n * p * (1.0 - p)).sqrt(), "{edge}");
        }
    }
}
