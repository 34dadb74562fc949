//! Where the random words of each position lie.

use super::chacha::{Key, TILE};
use super::kinds::Generator;
use super::xoshiro::{self, CHUNK};
use crate::simd::BLOCK;

const _: () = assert!(BLOCK == 512, "the fast generator's values depend on it");

/// Where one column of noise lives under a call's key. Planes 0 and 1 of a path hold the high and
/// low words of every position; later planes hold retries, a block for each position. For the fast
/// generator, plane 0 holds its seeds.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub key: Key,
    pub generator: Generator,
    pub path: u64,
}

impl Address {
    pub(super) fn nonce(self, plane: u16) -> u64 {
        self.path << 16 | u64::from(plane)
    }

    /// Writes at least the first `needed` 32-bit words of one block of a plane.
    pub(super) fn words(self, plane: u16, block: usize, needed: usize, out: &mut [u32; BLOCK]) {
        if self.generator == Generator::Fast && plane == 0 {
            let out = &mut out[..needed.next_multiple_of(CHUNK / 4)];
            xoshiro::fill(self.key, self.nonce(0), block, bytemuck::cast_slice_mut(out));
            return out.iter_mut().for_each(|word| *word = u32::from_le(*word));
        }
        for tile in 0..needed.div_ceil(TILE) {
            let index = (block * (BLOCK / TILE) + tile) as u64;
            self.key.tile(self.nonce(plane), index, &mut out.as_chunks_mut().0[tile]);
        }
    }
}

/// Fills `out` with the numbers of the positions from `start` on. `write` takes the index of a tile of `N`
/// positions, and writes at least so many of its first numbers.
pub(super) fn by_tiles<T: Copy + Default, const N: usize>(
    start: usize,
    out: &mut [T],
    write: &dyn Fn(usize, usize, &mut [T; N]),
) {
    let (head, rest) = out.split_at_mut(out.len().min(N - start % N));
    let pieces = [(start % N, head)].into_iter().chain(rest.chunks_mut(N).map(|piece| (0, piece)));
    for (tile, (skip, piece)) in (start / N..).zip(pieces) {
        let needed = skip + piece.len();
        match <&mut [T; N]>::try_from(&mut *piece) {
            Ok(whole) => write(tile, N, whole),
            Err(_) => {
                let mut whole = [T::default(); N];
                write(tile, needed, &mut whole);
                piece.copy_from_slice(&whole[skip..needed]);
            }
        }
    }
}
