//! ChaCha8 by counter (Bernstein, 2008), with a 64-bit counter and a 64-bit nonce.

use crate::simd::vectorized;

/// The blocks that are computed side by side.
pub(super) const WIDTH: usize = 16;
/// The words of that many blocks.
pub(super) const TILE: usize = 16 * WIDTH;

/// Sixteen blocks, word by word: word `w` of block `b` is at `16 w + b`. No transposition is
/// needed at any vector width.
pub(super) type Tile = [u32; TILE];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Key(pub(super) [u32; 8]);

#[inline(always)]
fn quarter_round(x: &mut [u32; 16], a: usize, b: usize, c: usize, d: usize) {
    #[inline(always)]
    fn mix(x: &mut [u32; 16], sum: usize, addend: usize, mixed: usize, rotation: u32) {
        x[sum] = x[sum].wrapping_add(x[addend]);
        x[mixed] = (x[mixed] ^ x[sum]).rotate_left(rotation);
    }
    mix(x, a, b, d, 16);
    mix(x, c, d, b, 12);
    mix(x, a, b, d, 8);
    mix(x, c, d, b, 7);
}

#[inline(always)]
fn double_round(x: &mut [u32; 16]) {
    quarter_round(x, 0, 4, 8, 12);
    quarter_round(x, 1, 5, 9, 13);
    quarter_round(x, 2, 6, 10, 14);
    quarter_round(x, 3, 7, 11, 15);
    quarter_round(x, 0, 5, 10, 15);
    quarter_round(x, 1, 6, 11, 12);
    quarter_round(x, 2, 7, 8, 13);
    quarter_round(x, 3, 4, 9, 14);
}

impl Key {
    pub(super) fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(std::array::from_fn(|i| u32::from_le_bytes(bytes.as_chunks().0[i])))
    }

    pub(super) fn to_bytes(self) -> [u8; 32] {
        std::array::from_fn(|i| self.0[i / 4].to_le_bytes()[i % 4])
    }

    #[inline(always)]
    fn block(self, nonce: u64, counter: [u32; 2]) -> [u32; 16] {
        let (k, [low, high]) = (self.0, counter);
        #[rustfmt::skip]
        let start = [
            0x6170_7865, 0x3320_646e, 0x7962_2d32, 0x6b20_6574,
            k[0], k[1], k[2], k[3], k[4], k[5], k[6], k[7],
            low, high, nonce as u32, (nonce >> 32) as u32,
        ];
        let mut x = start;
        // Written out, so that the loop over blocks is the innermost one and vectorises.
        double_round(&mut x);
        double_round(&mut x);
        double_round(&mut x);
        double_round(&mut x);
        for w in 0..16 {
            x[w] = x[w].wrapping_add(start[w]);
        }
        x
    }

    /// A new key: the first half of one block.
    pub(super) fn derive(self, nonce: u64, counter: u64) -> Self {
        let block = self.block(nonce, [counter as u32, (counter >> 32) as u32]);
        Self(std::array::from_fn(|i| block[i]))
    }

    /// The blocks at these counters, word by word.
    #[inline(never)]
    pub(super) fn blocks<const N: usize>(
        self,
        nonce: u64,
        counters: [u64; N],
        out: &mut [[u32; N]; 16],
    ) {
        let (low, high) = (counters.map(|c| c as u32), counters.map(|c| (c >> 32) as u32));
        vectorized(
            out,
            #[inline(always)]
            |out| {
                for b in 0..N {
                    let block = self.block(nonce, [low[b], high[b]]);
                    for w in 0..16 {
                        out[w][b] = block[w];
                    }
                }
            },
        );
    }

    /// The tile of blocks `16 index` to `16 index + 15`.
    pub(super) fn tile(self, nonce: u64, index: u64, out: &mut Tile) {
        let counters = std::array::from_fn(|b| index * WIDTH as u64 + b as u64);
        self.blocks::<WIDTH>(nonce, counters, bytemuck::cast_mut(out));
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn tiles_hold_the_words_of_rand_chacha() {
        let seed = std::array::from_fn(|i| (7 * i + 3) as u8);
        for (nonce, index) in [(0, 0), (5, 1), (u64::MAX - 1, (1 << 28) - 1), (1 << 40, 1 << 50)] {
            let mut oracle = rand_chacha::ChaCha8Rng::from_seed(seed);
            oracle.set_stream(nonce);
            oracle.set_word_pos(u128::from(index) * TILE as u128);
            let mut tile = [0; TILE];
            Key::from_bytes(seed).tile(nonce, index, &mut tile);
            for i in 0..TILE {
                assert_eq!(tile[i % 16 * WIDTH + i / 16], oracle.next_u32());
            }
        }
        assert_eq!(Key::from_bytes(seed).to_bytes(), seed);
    }
}
