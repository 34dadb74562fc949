//! The randomness of one bulk call.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::address::Address;
use super::chacha::Key;
use super::kinds::Generator;
use crate::error::Result;
use crate::tensor::{TensorMut, TensorRef};

// Nonces that no built-in sampler's address reaches.
const PARTS: u64 = u64::MAX;
const ELEMENTS: u64 = u64::MAX - 1;

/// The randomness of one bulk call, addressed by the position of each element in the whole draw.
/// A distribution of your own gets one in [`write_sample`](crate::RawDistribution::write_sample).
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub(super) key: Key,
    pub(super) generator: Generator,
    pub(crate) offset: usize,
}

impl Source {
    pub(super) fn new(key: Key, generator: Generator) -> Self {
        Self { key, generator, offset: 0 }
    }

    pub(super) fn address(self, path: u64) -> Address {
        Address { key: self.key, generator: self.generator, path }
    }

    pub(crate) fn from_rng(rng: &mut dyn Rng) -> Self {
        let mut seed = [0; 32];
        rng.fill_bytes(&mut seed);
        Self::new(Key::from_bytes(seed), Generator::ChaCha)
    }

    /// The position in the whole draw of the output's first element: 0, except in `sample_range`.
    pub fn offset(&self) -> usize {
        self.offset
    }

    #[cfg(feature = "gpu")]
    pub(crate) fn is_fast(&self) -> bool {
        self.generator == Generator::Fast
    }

    /// An independent source at the same positions, for one part of a compound distribution.
    pub fn split(&self, index: u64) -> Self {
        Self { key: self.key.derive(PARTS, index), ..*self }
    }

    /// The source of some of the events of a draw, each of `size` positions, from the event
    /// `start` of the output on. Its own positions count events.
    pub(crate) fn of_events(self, size: usize, start: usize) -> Self {
        Self { offset: self.offset / size.max(1) + start, ..self }
    }

    /// The source of the output's positions from this one on.
    pub(crate) fn advanced(self, positions: usize) -> Self {
        Self { offset: self.offset + positions, ..self }
    }

    /// The source of one part of a sampler, with `width` positions for each of this one's.
    pub(crate) fn part(self, index: u64, width: usize) -> Result<Self> {
        let offset = crate::tensor::shape::element_count(&[self.offset, width])?;
        Ok(Self { offset, ..self.split(index) })
    }

    /// The generator of the output's element at this row-major position, and of no other.
    pub fn rng(&self, position: usize) -> impl Rng + use<> {
        let mut rng = ChaCha8Rng::from_seed(self.key.derive(ELEMENTS, 0).to_bytes());
        rng.set_stream(self.offset.wrapping_add(position) as u64);
        rng
    }

    /// Writes one `draw` for each element of `out`, given that element's own generator and its
    /// `parameters`. This keeps every promise of [`Stream`](crate::Stream) that `draw` keeps.
    pub fn map<const N: usize>(
        &self,
        parameters: [&TensorRef<'_>; N],
        out: TensorMut<'_>,
        draw: impl Fn(&mut dyn Rng, [f64; N]) -> f64 + Sync,
    ) -> Result<()> {
        out.map_blocks(&parameters, 100, &|start, columns, results| {
            for (i, result) in results.iter_mut().enumerate() {
                *result = draw(&mut self.rng(start + i), std::array::from_fn(|j| columns[j][i]));
            }
            Ok(())
        })
    }
}
