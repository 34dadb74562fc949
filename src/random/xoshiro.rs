//! Eight of xoshiro256++ side by side (Blackman and Vigna, 2021), seeded anew from ChaCha8 for each
//! block of positions.

use super::chacha::Key;
use crate::simd::vectorized;

const LANES: usize = 8;
/// The bytes that the lanes give at a time: eight words of each.
pub(super) const CHUNK: usize = 8 * LANES * 8;

#[inline(always)]
fn step(s: &mut [u64; 4]) -> u64 {
    let (word, shifted) = (s[0].wrapping_add(s[3]).rotate_left(23).wrapping_add(s[0]), s[1] << 17);
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = s[3].rotate_left(45);
    word
}

/// A ninth generator, for the few numbers of a block that need more bits.
pub(super) struct Spare([u64; 4]);

impl Spare {
    pub(super) fn next(&mut self) -> u64 {
        step(&mut self.0)
    }
}

/// Writes the first words of a block, little-endian, to `out`, which is whole chunks. Word `8 i + l` is
/// the `i`th of lane `l`, whose state is the first half of ChaCha block `8 block + l`.
#[inline(never)]
pub(super) fn fill(key: Key, nonce: u64, block: usize, out: &mut [u8]) -> Spare {
    let mut seeds = [[0; LANES]; 16];
    key.blocks(nonce, std::array::from_fn(|l| block as u64 * LANES as u64 + l as u64), &mut seeds);
    vectorized(
        out,
        #[inline(always)]
        |out| {
            let joined = |i: usize, l: usize| {
                u64::from(seeds[2 * i][l]) | u64::from(seeds[2 * i + 1][l]) << 32
            };
            let mut states = [[0; LANES]; 4];
            for (i, row) in states.iter_mut().enumerate() {
                for (l, state) in row.iter_mut().enumerate() {
                    *state = joined(i, l);
                }
            }
            for rows in out.as_chunks_mut::<8>().0.as_chunks_mut::<LANES>().0.as_chunks_mut::<8>().0
            {
                // The steps are written out, so that the loop over lanes is the innermost one and vectorises.
                for l in 0..LANES {
                    let mut s = [states[0][l], states[1][l], states[2][l], states[3][l]];
                    macro_rules! steps {
                        ($($row:literal)*) => { $(rows[$row][l] = step(&mut s).to_le_bytes();)* };
                    }
                    steps!(0 1 2 3 4 5 6 7);
                    (states[0][l], states[1][l], states[2][l], states[3][l]) = s.into();
                }
            }
            Spare([joined(4, 0), joined(5, 0), joined(6, 0), joined(7, 0)])
        },
    )
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn each_lane_has_the_words_of_rands_xoshiro() {
        let key = Key::from_bytes(std::array::from_fn(|i| (7 * i + 3) as u8));
        for (nonce, block) in [(1 << 16, 0), (5 << 16, 1 << 29), (33 << 16, (1 << 29) - 1)] {
            let mut bytes = [0; 8 * CHUNK];
            fill(key, nonce, block, &mut bytes);
            for l in 0..LANES {
                let seed = key.derive(nonce, (8 * block + l) as u64).to_bytes();
                let mut oracle = Xoshiro256PlusPlus::from_seed(seed);
                for word in bytes.as_chunks().0[l..].iter().step_by(LANES) {
                    assert_eq!(u64::from_le_bytes(*word), oracle.next_u64());
                }
            }
        }
    }
}
