//! Constant-time draws from a table of weights (Walker, 1977; Vose, 1991), in integers.

use super::Source;
use super::chacha::TILE;
use super::noise::{Address, tiles};
use crate::simd::Native;

/// The 2^64 values of two words, cut into equal buckets. A bucket stands for its own index below
/// its cut, and for its alias from there on.
#[derive(Clone, Debug)]
pub(crate) struct Alias {
    buckets: Vec<Bucket>,
    bits: u32,
}

#[derive(Clone, Copy, Debug)]
struct Bucket {
    /// The high and low words of the cut.
    cut: [u32; 2],
    alias: u32,
}

impl Alias {
    /// The most weights that a table takes: f32 holds each index.
    pub(crate) const MAX_LEN: usize = 1 << 24;

    /// Weights are finite and not negative, and some are positive.
    pub(crate) fn new(weights: &[f64]) -> Self {
        let len = weights.len().next_power_of_two().max(2);
        let (bits, whole) = (len.ilog2(), 1i128 << 64);
        let (total, room) = (weights.iter().sum::<f64>(), whole >> bits);
        let mut masses: Vec<_> =
            weights.iter().map(|w| (w / total * whole as f64) as i128).collect();
        masses.resize(len, 0);
        // The heaviest takes up the rounding, so that the masses fill the buckets exactly.
        let heaviest = (0..len).max_by_key(|&i| masses[i]).unwrap_or(0);
        masses[heaviest] += whole - masses.iter().sum::<i128>();

        let mut buckets: Vec<_> =
            (0..len as u32).map(|alias| Bucket { cut: [0; 2], alias }).collect();
        let (mut light, mut heavy): (Vec<_>, Vec<_>) = (0..len).partition(|&i| masses[i] < room);
        while let (Some(own), Some(&donor)) = (light.pop(), heavy.last()) {
            let cut = own as i128 * room + masses[own];
            buckets[own] = Bucket { cut: [(cut >> 32) as u32, cut as u32], alias: donor as u32 };
            masses[donor] -= room - masses[own];
            if masses[donor] < room {
                light.extend(heavy.pop());
            }
        }
        Self { buckets, bits }
    }

    #[inline(always)]
    fn bucket(&self, high: u32) -> (u32, Bucket) {
        let own = high >> (32 - self.bits);
        (own, self.buckets[own as usize])
    }

    /// The index that 64 random bits stand for.
    pub(crate) fn index(&self, bits: u64) -> u32 {
        let words = [(bits >> 32) as u32, bits as u32];
        let (own, bucket) = self.bucket(words[0]);
        if words < bucket.cut { own } else { bucket.alias }
    }

    /// Writes `first` plus a drawn index for each position of the output from `start` on.
    pub(crate) fn fill<T: Native>(&self, source: Source, start: usize, first: T, out: &mut [T]) {
        let (address, mut high) = (Address { key: source.key, path: 1 }, [0; TILE]);
        for (tile, skip, piece) in tiles(source.offset + start, out) {
            address.words(0, tile, &mut high);
            let mut tied = false;
            for (slot, &word) in piece.iter_mut().zip(&high[skip..]) {
                let (own, bucket) = self.bucket(word);
                let index =
                    std::hint::select_unpredictable(word < bucket.cut[0], own, bucket.alias);
                *slot = first + T::from_i32(index.cast_signed());
                tied |= word == bucket.cut[0];
            }
            // The low words matter only on a tie, so they are rarely computed.
            if tied {
                let mut low = [0; TILE];
                address.words(1, tile, &mut low);
                for (slot, i) in piece.iter_mut().zip(skip..) {
                    let index = self.index(u64::from(high[i]) << 32 | u64::from(low[i]));
                    *slot = first + T::from_i32(index.cast_signed());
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
        let table = Alias::new(&weights);
        let mut masses = [0u128; 8];
        for (own, bucket) in table.buckets.iter().enumerate() {
            let cut = u128::from(bucket.cut[0]) << 32 | u128::from(bucket.cut[1]);
            let below = cut.saturating_sub((own as u128) << 61);
            masses[own] += below;
            masses[bucket.alias as usize] += (1 << 61) - below;
        }
        for (mass, weight) in masses.into_iter().zip(weights.into_iter().chain([0.0; 3])) {
            let share = mass as f64 / u64::MAX as f64;
            assert!((share - weight).abs() <= 1e-15 * weight + 1e-19, "{share} for {weight}");
        }
        assert!([0, u64::MAX].iter().all(|&bits| weights[table.index(bits) as usize] > 0.0));
    }
}
