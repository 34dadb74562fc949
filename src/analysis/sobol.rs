//! Sobol's points, with a random linear scramble and a digital shift (Matoušek, 1998).

use rand::Rng;

use crate::error::{Result, error};
use crate::random::Source;
use crate::tensor::TryVec;

/// The primitive polynomials and first direction numbers of Joe and Kuo (2008), under the terms in `sobol.LICENSE`.
/// `scripts/sobol_table.py` describes the layout.
static TABLE: &[u8] = include_bytes!("sobol.bin");
const RECORD: usize = 22;
const MAX_DIMENSIONS: usize = 21_201;

/// The first `count` direction numbers of a dimension, as binary fractions.
fn directions(dimension: usize, count: usize) -> [u64; 64] {
    let record = &TABLE[dimension * RECORD..][..RECORD];
    let mut place = 0;
    let mut read = |bits: usize| {
        place += bits;
        (place - bits..place)
            .fold(0, |number, k| number << 1 | u64::from(record[k / 8] >> (7 - k % 8) & 1))
    };
    let (polynomial, mut numbers) = (read(19), [0; 64]);
    let degree = polynomial.ilog2() as usize;
    for j in 0..count {
        numbers[j] = match degree {
            0 => 1 << (63 - j),
            _ if j < degree => (read(j) << 1 | 1) << (63 - j),
            _ => (1..=degree)
                .filter(|back| polynomial >> (degree - back) & 1 == 1)
                .fold(numbers[j - degree] >> degree, |sum, back| sum ^ numbers[j - back]),
        };
    }
    numbers
}

/// Some dimensions of one scramble of the sequence, in the order of Gray's code.
pub(super) struct Sobol {
    /// For each dimension, its shift and then its scrambled direction numbers.
    words: Vec<u64>,
    stride: usize,
}

impl Sobol {
    /// For `count` dimensions from the `first` on, and for the points up to `end`.
    pub(super) fn new(source: Source, first: usize, count: usize, end: usize) -> Result<Self> {
        if first.saturating_add(count) > MAX_DIMENSIONS {
            return Err(error!(
                Shape,
                "Sobol points have at most {MAX_DIMENSIONS} dimensions, not {first} + {count}"
            ));
        }
        let bits = end.max(1).ilog2() as usize + 1;
        let scrambled = |dimension: usize| {
            let (mut rng, numbers) = (source.rng(dimension), directions(dimension, bits));
            let mut words = [0; 65];
            words[0] = rng.next_u64();
            // Each digit changes itself, and a random choice of those after it.
            for digit in 0..bits {
                let column = (rng.next_u64() | 1 << 63) >> digit;
                (digit..bits)
                    .for_each(|j| words[j + 1] ^= column * (numbers[j] >> (63 - digit) & 1));
            }
            words.into_iter().take(bits + 1)
        };
        Ok(Self { words: (first..first + count).flat_map(scrambled).try_vec()?, stride: bits + 1 })
    }

    /// Writes one dimension of the points from `start` on: each as `u` below 1/2, and as `u - 1` above.
    pub(super) fn fill<'a>(
        &self,
        dimension: usize,
        start: usize,
        out: impl Iterator<Item = &'a mut f64>,
    ) {
        let (shift, numbers) = self.words[dimension * self.stride..][..self.stride].split_at(1);
        let digits =
            numbers.iter().enumerate().filter(|pair| (start ^ start >> 1) >> pair.0 & 1 == 1);
        let mut word = digits.fold(shift[0], |word, pair| word ^ pair.1);
        for (slot, point) in out.zip(start..) {
            *slot = (word.cast_signed() as f64 + 0.5) / u64::MAX as f64;
            word ^= numbers[point.trailing_ones() as usize];
        }
    }
}
