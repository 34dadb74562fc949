//! Constant-time draws from a table of weights (Walker, 1977; Vose, 1991), in integers.

use std::hint::select_unpredictable;

use super::Source;
use super::chacha::{TILE, Tile};
use super::noise::{Address, tiles};
use crate::error::Result;
use crate::simd::{Native, vectorized};
use crate::tensor::TryVec;

/// The 2^64 values of two words, cut into equal buckets. A bucket stands for its own index below
/// its cut, and for its alias from there on.
#[derive(Clone, Debug)]
pub(crate) struct Alias {
    /// For each bucket: the high word of its cut, less the bits that name the bucket and moved up by as
    /// many, and below that its alias.
    entries: Vec<u32>,
    /// The low word of each cut.
    lows: Vec<u32>,
    by_byte: Option<[u32; 256]>,
    bits: u32,
}

impl Alias {
    /// The most weights that a table takes: f32 holds each index.
    pub(crate) const MAX_LEN: usize = 1 << 24;

    /// Weights are finite and not negative, and some are positive.
    pub(crate) fn new(weights: &[f64]) -> Result<Self> {
        let len = weights.len().next_power_of_two().max(2);
        let (bits, whole) = (len.ilog2(), 1i128 << 64);
        let (total, room) = (weights.iter().sum::<f64>(), whole >> bits);
        let mass = |i: usize| weights.get(i).map_or(0, |w| (w / total * whole as f64) as i128);
        let mut masses = (0..len).map(mass).try_vec()?;
        // The heaviest takes up the rounding, so that the masses fill the buckets exactly.
        let heaviest = (0..len).max_by_key(|&i| masses[i]).unwrap_or(0);
        masses[heaviest] += whole - masses.iter().sum::<i128>();

        let (mut entries, mut lows) = ((0..len as u32).try_vec()?, (0..len).map(|_| 0).try_vec()?);
        // Each donor that becomes light takes the place of one that was just removed.
        let mut light = (0..len).filter(|&i| masses[i] < room).try_vec()?;
        let mut heavy = (0..len).filter(|&i| masses[i] >= room).try_vec()?;
        while let (Some(own), Some(&donor)) = (light.pop(), heavy.last()) {
            (entries[own], lows[own]) =
                (((masses[own] >> 32) as u32) << bits | donor as u32, masses[own] as u32);
            masses[donor] -= room - masses[own];
            if masses[donor] < room {
                light.extend(heavy.pop());
            }
        }
        let by_byte = (bits <= 8).then(|| std::array::from_fn(|byte| entries[byte >> (8 - bits)]));
        Ok(Self { entries, lows, by_byte, bits })
    }

    pub(crate) fn words(&self) -> Vec<u32> {
        [&self.entries[..], &self.lows].concat()
    }

    /// The index that two random words stand for.
    fn index(&self, high: u32, low: u32) -> u32 {
        let (own, mask) = (high >> (32 - self.bits), (1 << self.bits) - 1);
        let (entry, cut) = (self.entries[own as usize], self.lows[own as usize]);
        if (high << self.bits, low) < (entry & !mask, cut) { own } else { entry & mask }
    }

    /// The one scalar step of a draw. A short table is spread over a byte, which needs no bounds check.
    #[inline(never)]
    fn look_up(&self, words: &Tile, found: &mut Tile) {
        let pairs = found.iter_mut().zip(words);
        match &self.by_byte {
            Some(entries) => pairs.for_each(|(slot, word)| *slot = entries[(word >> 24) as usize]),
            None => pairs
                .for_each(|(slot, word)| *slot = self.entries[(word >> (32 - self.bits)) as usize]),
        }
    }

    /// Writes `first` plus a drawn index for each position of the output from `start` on.
    pub(crate) fn fill<T: Native>(&self, source: Source, start: usize, first: T, out: &mut [T]) {
        let (address, mut high, bits) =
            (Address { key: source.key, path: 1 }, [0; TILE], self.bits);
        let mut found = [0; TILE];
        for (tile, skip, piece) in tiles(source.offset + start, out) {
            address.words(0, tile, &mut high);
            self.look_up(&high, &mut found);
            let (words, entries) = (&high[skip..], &found[skip..]);
            let tied = vectorized(
                piece,
                #[inline(always)]
                move |piece| {
                    let (mask, mut tied) = ((1 << bits) - 1, 0u32);
                    for ((slot, &word), &entry) in piece.iter_mut().zip(words).zip(entries) {
                        let index = select_unpredictable(
                            word << bits < entry & !mask,
                            word >> (32 - bits),
                            entry & mask,
                        );
                        *slot = first + T::from_i32(index.cast_signed());
                        tied |= u32::from(word << bits == entry & !mask);
                    }
                    tied != 0
                },
            );
            // The low words matter only on a tie, so they are rarely computed.
            if tied {
                let mut low = [0; TILE];
                address.words(1, tile, &mut low);
                for (slot, i) in piece.iter_mut().zip(skip..) {
                    *slot = first + T::from_i32(self.index(high[i], low[i]).cast_signed());
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Alias;

    #[test]
    fn buckets_share_out_the_weights() {
        let weights = [0.3, 0.0, 1e-15, 0.2, 0.5 - 1e-15];
        let table = Alias::new(&weights).unwrap();
        let mut masses = [0u128; 8];
        for (own, (&entry, &low)) in table.entries.iter().zip(&table.lows).enumerate() {
            let below = u128::from(entry >> 3) << 32 | u128::from(low);
            masses[own] += below;
            masses[entry as usize % 8] += (1 << 61) - below;
        }
        for (mass, weight) in masses.into_iter().zip(weights.into_iter().chain([0.0; 3])) {
            let share = mass as f64 / u64::MAX as f64;
            assert!((share - weight).abs() <= 1e-15 * weight + 1e-19, "{share} for {weight}");
        }
        assert!([0, u32::MAX].iter().all(|&word| weights[table.index(word, word) as usize] > 0.0));
    }
}
