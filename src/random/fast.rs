//! The noise of [`Stream::fast`](crate::Stream::fast): one word of xoshiro256++ for each number.

use super::chacha::Key;
use super::kinds::Noise;
use super::layers::{EXPONENTIAL, NORMAL, SLOTS, Ziggurat};
use super::xoshiro::{self, CHUNK, Spare};
use crate::simd::{BLOCK, Native, vectorized};

/// A number nearer to 0 than this has too few digits from one word, and is drawn again within that
/// range, over which its density is flat. It is for f64, and for f32.
const SMALL: [f64; 2] = [1.0 / (1u64 << 20) as f64, 1.0 / (1 << 14) as f64];
/// The same for a uniform number in f32, whose word has no bits for a layer.
const SMALL_UNIFORM: f64 = 1.0 / (1 << 20) as f64;

/// The numbers that are searched together for one that needs more words.
const GROUP: usize = 32;

/// Writes at least the first `needed` numbers of a block. The words are made in `out`, and replaced.
pub(super) fn block<T: Native>(
    key: Key,
    nonce: u64,
    kind: Noise,
    block: usize,
    needed: usize,
    out: &mut [T; BLOCK],
) {
    let out = &mut out[..needed.next_multiple_of(CHUNK / size_of::<T>())];
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(out);
    let mut spare = xoshiro::fill(key, nonce, block, bytes);
    let ziggurat = match kind {
        Noise::Normal => Some(&*NORMAL),
        Noise::Exponential => Some(&*EXPONENTIAL),
        Noise::Uniform | Noise::Coarse if T::IS_F32 => None,
        Noise::Uniform | Noise::Coarse => return uniforms(bytes.as_chunks_mut().0),
    };
    let (is_signed, small) = (kind != Noise::Exponential, SMALL[usize::from(T::IS_F32)]);
    let (mut groups, small) = match ziggurat {
        None => (narrow_uniforms(bytes.as_chunks_mut().0), SMALL_UNIFORM),
        Some(own) if T::IS_F32 => {
            (in_narrow_layers(own, is_signed, bytes.as_chunks_mut().0), small)
        }
        Some(own) => (in_layers(own, is_signed, bytes.as_chunks_mut().0), small),
    };
    // The spare words go to the positions in order, so a part of a block has the numbers of the whole.
    while groups != 0 {
        let group = &mut out[GROUP * groups.trailing_zeros() as usize..][..GROUP];
        for x in group.iter_mut().filter(|x| !is_settled(x.abs(), T::from_f64(small))) {
            *x = T::from_f64(match ziggurat.filter(|_| x.is_nan()) {
                Some(own) => {
                    let (size, sign) =
                        (own.outside_layers(&mut || spare.next()), spare.next() >> 63);
                    f64::from_bits(size.to_bits() | ((sign & u64::from(is_signed)) << 63))
                }
                None => near_zero::<T>(small, is_signed, &mut spare),
            });
        }
        groups &= groups - 1;
    }
}

/// Whether a number is neither small, nor the NaN of a slot without a layer.
#[inline(always)]
fn is_settled<T: PartialOrd>(size: T, small: T) -> bool {
    size >= small
}

/// Replaces each word by a number, and gives a bit for each group in which one is not settled.
#[inline(always)]
fn by_groups<const N: usize>(
    words: &mut [[u8; N]],
    number: impl Fn([u8; N]) -> ([u8; N], bool),
) -> u32 {
    vectorized(
        words,
        #[inline(always)]
        move |words| {
            let mut groups = 0;
            for (i, group) in words.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
                let mut are_settled = true;
                for slot in group {
                    let is_settled;
                    (*slot, is_settled) = number(*slot);
                    are_settled &= is_settled;
                }
                groups |= u32::from(!are_settled) << i;
            }
            groups
        },
    )
}

/// A uniform number within `reach` of 0, which is a power of two. It is an odd multiple of 2^-65, or for f32 of
/// 2^-56, as the least of ChaCha's are.
fn near_zero<T: Native>(reach: f64, is_signed: bool, spare: &mut Spare) -> f64 {
    let (bits, step) = (spare.next(), if T::IS_F32 { 512.0 } else { 1.0 } / (1u128 << 65) as f64);
    let size = (bits & ((reach / step) as u64 - 1) | 1) as f64 * step;
    if is_signed && bits >> 63 == 1 { -size } else { size }
}

/// Each half of a word is set into the mantissa of a power of two, since AVX2 converts no 64-bit integer.
#[inline(never)]
fn uniforms(words: &mut [[u8; 8]]) {
    const HIGH: f64 = (1 << 20) as f64;
    const LOW: f64 = 1.0 / (1 << 12) as f64;
    vectorized(
        words,
        #[inline(always)]
        |words| {
            for slot in words {
                let word = u64::from_le_bytes(*slot);
                let high = f64::from_bits(word >> 32 ^ (HIGH.to_bits() | 1 << 31)) - (HIGH + 0.5);
                let low = f64::from_bits(word & 0xffff_ffff | LOW.to_bits()) - LOW.next_down();
                *slot = (high + low).to_ne_bytes();
            }
        },
    );
}

#[inline(never)]
fn narrow_uniforms(words: &mut [[u8; 4]]) -> u32 {
    const STEP: f32 = 1.0 / (1u64 << 32) as f32;
    by_groups(
        words,
        #[inline(always)]
        |word| {
            let u = (i32::from_le_bytes(word) as f32 + 0.5) * STEP;
            (u.to_ne_bytes(), is_settled(u.abs(), SMALL_UNIFORM as f32))
        },
    )
}

/// The low bits of a word pick a slot, and the high ones a point across its layer.
#[inline(never)]
fn in_layers(ziggurat: &Ziggurat, is_signed: bool, words: &mut [[u8; 8]]) -> u32 {
    let (exponent, shift) = if is_signed { (2f64.to_bits(), 3.0) } else { (1f64.to_bits(), 1.0) };
    by_groups(
        words,
        #[inline(always)]
        move |word| {
            let word = u64::from_le_bytes(word);
            let x = ziggurat.widths[word as usize % SLOTS]
                * (f64::from_bits(word >> 12 | exponent) - shift);
            (x.to_ne_bytes(), is_settled(x.abs(), SMALL[0]))
        },
    )
}

/// Like [`in_layers`]. The point is the middle of one of 2^22 steps.
#[inline(never)]
fn in_narrow_layers(ziggurat: &Ziggurat, is_signed: bool, words: &mut [[u8; 4]]) -> u32 {
    let (sign, step) = if is_signed { (1 << 22, 2.0) } else { (0, 1.0) };
    let step = step / (1 << 23) as f32;
    by_groups(
        words,
        #[inline(always)]
        move |word| {
            let word = u32::from_le_bytes(word);
            let across = ((word >> 9 | 1).cast_signed() - sign) as f32 * step;
            let x = ziggurat.narrow_widths[word as usize % SLOTS] * across;
            (x.to_ne_bytes(), is_settled(x.abs(), SMALL[1] as f32))
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extreme_words_stay_inside_the_open_interval() {
        let mut words = [0, u64::MAX, 1 << 63, u64::MAX >> 1].map(u64::to_le_bytes);
        uniforms(&mut words);
        let least = 1.0 / (1u128 << 65) as f64;
        assert_eq!(words.map(f64::from_ne_bytes), [least, -least, -0.5, 0.5]);
    }

    /// Of numbers near 0, a share of a half must be in the nearer half of each range, down to a size
    /// that one word of f32 cannot reach.
    #[test]
    fn small_numbers_are_spread_evenly() {
        for kind in [Noise::Uniform, Noise::Normal, Noise::Exponential] {
            let (mut out, mut small) = ([0f32; BLOCK], Vec::new());
            for index in 0..200_000 {
                block(Key([1; 8]), 1 << 16, kind, index, BLOCK, &mut out);
                small.extend(out.iter().map(|x| x.abs()).filter(|x| *x < 1e-3));
            }
            let below = |x: f32| small.iter().filter(|own| **own < x).count() as f64;
            for x in (0..12).map(|i| 1e-3 / (1 << i) as f32) {
                assert!(
                    (below(x / 2.0) - below(x) / 2.0).abs() < 2.5 * below(x).sqrt(),
                    "{kind:?} at {x}"
                );
            }
            let is_fine = |x: &f32| (x * (1u64 << 40) as f32).fract() != 0.0;
            assert!(below(f32::MIN_POSITIVE) == 0.0 && small.iter().any(is_fine), "{kind:?}");
        }
    }
}
