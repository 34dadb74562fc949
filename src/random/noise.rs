//! Uniform, normal and exponential numbers, by position.

use super::address::{Address, by_tiles};
use super::chacha::{TILE, Tile};
use super::fast;
use super::kinds::{Generator, Noise};
use crate::simd::{BLOCK, Lane, Mask, Native, Real, Twin, vectorized};

/// A uniform `u` on (0, 1), held as `u` up to 1/2 and as `u - 1` above, so that the upper tail is
/// resolved as finely as the lower. It is never 0.
#[derive(Clone, Copy)]
pub(crate) struct Uniform<R>(pub R);

impl<R: Real> Uniform<R> {
    /// `u`, which may round to 1.
    #[inline(always)]
    pub(crate) fn value(self) -> R {
        self.0 + self.0.lt(0.0).pick(1.0, 0.0)
    }

    /// `-ln(u)`: a standard exponential, always positive.
    #[inline(always)]
    pub(crate) fn exponential(self) -> R {
        let u = self.value();
        // What rounding `1 + s` lost, times an estimate of `1/u`.
        let lost = self.0 - (u - self.0.lt(0.0).pick(1.0, 0.0));
        lost.mul_add(u - 2.0, -u.ln_normal())
    }
}

const WORD: f64 = 1.0 / (1u64 << 32) as f64;

/// The [`Uniform`] of two words.
#[inline(always)]
pub(super) fn uniform<T: Native>(high: u32, low: u32) -> Lane<T> {
    let (high, low) = (Lane(T::from_i32(high.cast_signed())), low >> if T::IS_F32 { 9 } else { 1 });
    let step = if T::IS_F32 { 512.0 * WORD } else { 2.0 * WORD };
    // The low part is exact, so it needs no fused multiply-add, which scalar code would have to call.
    (high + (Lane(T::from_i32(low.cast_signed())) * step + step / 2.0)) * WORD
}

/// Whether a word is so near an end of (0, 1) that a coarse uniform takes a second one.
#[inline(always)]
fn is_extreme(high: u32) -> bool {
    high.wrapping_add(1 << 12) < 1 << 13
}

/// Two independent standard normals (Box and Muller, 1958).
#[inline(always)]
pub(super) fn normals<R: Real>(radius: R, angle: R) -> (R, R) {
    let radius = (Uniform(radius).exponential() * 2.0).sqrt();
    let (sin, cos) = (angle * 2.0).sin_cos_pi();
    (radius * cos, radius * sin)
}

impl Address {
    /// Fills `out` with the noise of the positions from `start` on.
    pub(super) fn fill<T: Native>(self, kind: Noise, start: usize, out: &mut [T]) {
        match self.generator {
            Generator::ChaCha => {
                by_tiles(start, out, &|tile, needed, out| self.tile(kind, tile, needed, out))
            }
            Generator::Fast => by_tiles::<T, BLOCK>(start, out, &|block, needed, out| {
                fast::block(self.key, self.nonce(0), kind, block, needed, out);
            }),
        }
    }

    /// Writes at least the first `needed` numbers of a tile.
    fn tile<T: Native>(self, kind: Noise, tile: usize, needed: usize, out: &mut [T; TILE]) {
        let mut high = [0; TILE];
        self.key.tile(self.nonce(0), tile as u64, &mut high);
        let low = |low: &mut Tile| self.key.tile(self.nonce(1), tile as u64, low);
        uniforms(&high, low, T::IS_F32 || kind == Noise::Coarse, out);
        if kind == Noise::Exponential {
            vectorized(
                out,
                #[inline(always)]
                |out| {
                    for i in 0..needed.next_multiple_of(16).min(TILE / 2) {
                        let both =
                            Uniform(Twin(Lane::<T>(out[i]), Lane(out[i + TILE / 2]))).exponential();
                        (out[i], out[i + TILE / 2]) = (both.0.0, both.1.0);
                    }
                },
            );
        } else if kind == Noise::Normal {
            // Each number of the first half is paired with the one at its place in the second.
            const QUARTER: usize = TILE / 4;
            vectorized(
                out,
                #[inline(always)]
                |out| {
                    for i in 0..needed.next_multiple_of(16).min(QUARTER) {
                        let [a, b, c, d] = [i, i + QUARTER, i + 2 * QUARTER, i + 3 * QUARTER];
                        let radius = Twin(Lane::<T>(out[a]), Lane(out[b]));
                        let (first, second) = normals(radius, Twin(Lane(out[c]), Lane(out[d])));
                        (out[a], out[b]) = (first.0.0, first.1.0);
                        (out[c], out[d]) = (second.0.0, second.1.0);
                    }
                },
            );
        }
    }
}

fn uniforms<T: Native>(
    high: &Tile,
    fetch: impl FnOnce(&mut Tile),
    coarse: bool,
    out: &mut [T; TILE],
) {
    let mut extremes = 0;
    if coarse {
        vectorized(
            out,
            #[inline(always)]
            |out| {
                for (slot, &word) in out.iter_mut().zip(high) {
                    *slot = Lane::<T>(T::from_i32(word.cast_signed())).mul_add(WORD, WORD / 2.0).0;
                    extremes |= u32::from(is_extreme(word));
                }
            },
        );
        if extremes == 0 {
            return;
        }
    }
    let mut low = [0; TILE];
    fetch(&mut low);
    if coarse {
        (0..TILE)
            .filter(|&i| is_extreme(high[i]))
            .for_each(|i| out[i] = uniform(high[i], low[i]).0);
    } else {
        vectorized(
            out,
            #[inline(always)]
            |out| {
                for i in 0..TILE {
                    out[i] = uniform(high[i], low[i]).0;
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_words<T: Native>(high: u32, low: u32) -> Lane<T> {
        let mut out = [T::default(); TILE];
        uniforms(&[high; TILE], |words| words.fill(low), T::IS_F32, &mut out);
        Lane(out[0])
    }

    #[test]
    fn extreme_words_stay_inside_the_open_interval() {
        let words = [0, 1, 0x7fff_ffff, 0x8000_0000, u32::MAX - 1, u32::MAX];
        for (high, low) in words.iter().flat_map(|&high| words.map(|low| (high, low))) {
            let (single, double) = (of_words::<f32>(high, low), of_words::<f64>(high, low));
            assert!(
                single.0 != 0.0
                    && single.0.abs() <= 0.5
                    && double.0 != 0.0
                    && double.0.abs() <= 0.5
            );
            assert!((1e-18..40.0).contains(&Uniform(single).exponential().0));
            assert!((1e-20..45.0).contains(&Uniform(double).exponential().0));
        }
    }

    #[test]
    fn rare_events_can_happen_in_f32() {
        assert!(of_words::<f32>(0, 0).0 < 1e-16);
        assert!(normals(of_words::<f32>(0, 0), of_words(0, 0)).0.0 > 8.5);
    }
}
