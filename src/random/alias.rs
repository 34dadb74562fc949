//! Constant-time draws from a table of weights (Walker, 1977; Vose, 1991), in integers.

use std::hint::select_unpredictable;

use super::Source;
use super::address::by_tiles;
use crate::error::Result;
use crate::simd::{BLOCK, vectorized};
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
    pub(super) fn index(&self, high: u32, low: u32) -> u32 {
        let (own, mask) = (high >> (32 - self.bits), (1 << self.bits) - 1);
        let (entry, cut) = (self.entries[own as usize], self.lows[own as usize]);
        if (high << self.bits, low) < (entry & !mask, cut) { own } else { entry & mask }
    }

    /// Replaces each high word by `first` plus its index, as the bits of an f32. This gives whether one was
    /// tied with its cut, which leaves that index in doubt.
    #[inline(always)]
    fn look_up(&self, words: &mut [u32], first: f32, entry_of: impl Fn(u32) -> u32) -> bool {
        let bits = self.bits;
        vectorized(
            words,
            #[inline(always)]
            move |words| {
                let (mask, mut tied) = ((1 << bits) - 1, 0u32);
                for slot in words {
                    let (word, entry) = (*slot, entry_of(*slot));
                    let index = select_unpredictable(
                        word << bits < entry & !mask,
                        word >> (32 - bits),
                        entry & mask,
                    );
                    *slot = (first + index.cast_signed() as f32).to_bits();
                    tied |= u32::from(word << bits == entry & !mask);
                }
                tied != 0
            },
        )
    }

    /// Writes `first` plus a drawn index for each position of the output from `start` on.
    pub(crate) fn fill(&self, source: Source, start: usize, first: f32, out: &mut [f32]) {
        let address = source.address(1);
        by_tiles::<f32, BLOCK>(source.offset + start, out, &|block, needed, out| {
            let words: &mut [u32; BLOCK] = bytemuck::cast_mut(out);
            address.words(0, block, needed, words);
            let (words, last) = (&mut words[..needed], self.entries.len() - 1);
            let is_tied = match &self.by_byte {
                // A short table is spread over a byte, which needs no bounds check.
                Some(entries) => self.look_up(
                    words,
                    first,
                    #[inline(always)]
                    |word| entries[(word >> 24) as usize],
                ),
                None => {
                    let (entries, shift) = (&self.entries[..=last], 32 - self.bits);
                    self.look_up(
                        words,
                        first,
                        #[inline(always)]
                        move |word| entries[((word >> shift) as usize).min(last)],
                    )
                }
            };
            // The low words matter only on a tie, so they are rarely computed.
            if is_tied {
                let mut planes = [[0; BLOCK]; 2];
                (0..)
                    .zip(&mut planes)
                    .for_each(|(plane, words)| address.words(plane, block, needed, words));
                for (i, slot) in out[..needed].iter_mut().enumerate() {
                    *slot = first + self.index(planes[0][i], planes[1][i]) as f32;
                }
            }
        });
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
