//! Conversions to and from the 16-bit floats.
//!
//! They have no branches, so loops over them vectorise, and they give the same bits on every CPU,
//! which `half`'s `from_f64` does not.

use half::f16;

/// Rounds to odd. Rounding the result again, to 22 bits or fewer, equals rounding once.
#[inline(always)]
pub(super) fn f64_to_odd_f32(value: f64) -> f32 {
    let nearest = value as f32;
    let (back, size) = (f64::from(nearest).abs(), value.abs());
    let truncated = nearest.to_bits().wrapping_sub(u32::from(back > size));
    f32::from_bits(truncated | u32::from(back != size))
}

/// The difference of the exponent biases of f32 and f16, in f32's exponent field.
const REBIAS: u32 = (127 - 15) << 23;
const LEAST_NORMAL: f32 = 1.0 / 16384.0;

#[inline(always)]
pub(super) fn f16_to_f32(value: f16) -> f32 {
    let bits = u32::from(value.to_bits());
    let normal = ((bits & 0x7fff) << 13).wrapping_add(REBIAS);
    let subnormal = (f32::from_bits(normal.wrapping_add(1 << 23)) - LEAST_NORMAL).to_bits();
    let size = if bits & 0x7c00 == 0 { subnormal } else { normal };
    let size = if bits & 0x7c00 == 0x7c00 { normal.wrapping_add(REBIAS) } else { size };
    f32::from_bits(size | (bits & 0x8000) << 16)
}

#[inline(always)]
pub(super) fn f32_to_f16(value: f32) -> f16 {
    let size = value.abs();
    let bits = size.to_bits();
    let normal = bits.wrapping_sub(REBIAS).wrapping_add(0xfff + (bits >> 13 & 1)) >> 13;
    // Beside 1/2 an f32 is spaced as the f16 subnormals are, so the addition does the rounding.
    let subnormal = (size + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let half = if size < LEAST_NORMAL { subnormal } else { normal.min(0x7c00) };
    let half = if size.is_nan() { 0x7e00 } else { half };
    f16::from_bits((half | value.to_bits() >> 16 & 0x8000) as u16)
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use crate::dtype::Element;

    #[test]
    fn every_f16_widens_as_half_does() {
        for value in (0..=u16::MAX).map(f16::from_bits) {
            let (got, want) = (super::f16_to_f32(value), value.to_f32());
            assert!(got.to_bits() == want.to_bits() || got.is_nan() && want.is_nan());
        }
    }

    fn rounds_once<T: Element>(from_bits: fn(u16) -> T, infinity: u16) {
        for bits in 0..infinity - 1 {
            let (low, high) = (from_bits(bits), from_bits(bits + 1));
            let tie = (low.to_f64() + high.to_f64()) / 2.0;
            assert_eq!(T::from_f64(tie.next_down()), low);
            assert_eq!(T::from_f64(tie.next_up()), high);
            assert_eq!(T::from_f64(-tie), from_bits(0x8000 | ((bits + 1) & !1)));
        }
        assert_eq!(T::from_f64(1e300), from_bits(infinity));
        assert_eq!(T::from_f64(1e-300), from_bits(0));
        assert!(T::from_f64(f64::NAN).to_f64().is_nan());
    }

    #[test]
    fn every_tie_and_its_neighbours_round_once() {
        rounds_once(f16::from_bits, 0x7c00);
        rounds_once(bf16::from_bits, 0x7f80);
    }
}
