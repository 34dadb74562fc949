//! The seeded source of all draws.

use std::convert::Infallible;

use rand::{SeedableRng, TryRng};
use rand_chacha::ChaCha8Rng;

use super::Source;
use super::chacha::Key;
use super::kinds::Generator;

// ChaCha nonces under the stream's own key. The scalar sequence has 0.
const CALLS: u64 = 1;
const CHILDREN: u64 = 2;
const NAMES: u64 = 3;

/// A seeded stream of random numbers, the same on every CPU and any number of threads.
///
/// Each bulk call, such as `sample`, takes one call number, whatever its size. Scalar draws
/// (`sample_one` and rand's [`Rng`](rand::Rng)) read a separate sequence, which is that of
/// `ChaCha8Rng` with the same seed. Neither kind moves the other.
///
/// ```
/// use variate::prelude::*;
///
/// let normal = Normal::new(0.0, 1.0)?;
/// let long = normal.sample(&mut Stream::new(7), [1000])?;
/// let shard = normal.sample_range(&mut Stream::new(7), [1000], 600..700)?;
/// assert_eq!(shard[0], long[600]);
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stream {
    key: Key,
    generator: Generator,
    calls: u64,
    scalars: ChaCha8Rng,
}

impl Stream {
    /// The stream of a seed.
    pub fn new(seed: u64) -> Self {
        Self::seed_from_u64(seed)
    }

    /// A stream with the same promises, whose bulk calls make their uniform, normal and exponential
    /// noise up to twice as fast, from xoshiro256++. Its children are fast too. Its bulk draws are not
    /// those of [`new`](Self::new), though its scalar draws are, and a GPU does not take it.
    pub fn fast(seed: u64) -> Self {
        Self { generator: Generator::Fast, ..Self::new(seed) }
    }

    fn child(&self, key: Key) -> Self {
        Self { generator: self.generator, ..Self::from_seed(key.to_bytes()) }
    }

    /// The child stream with this index or name, independent of its parent and of its siblings.
    /// It depends on the parent's seed alone, not on what the parent has drawn.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let tests = Stream::new(7);
    /// let prices = LogNormal::new(3.0, 0.5)?.sample(&mut tests.split("prices"), 100)?;
    /// assert_ne!(tests.split("prices"), tests.split("visits"));
    /// # Ok::<(), variate::Error>(())
    /// ```
    pub fn split(&self, label: impl Label) -> Self {
        label.child_of(self)
    }

    /// The number of bulk calls so far, which is also the number of the next.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// Makes the next bulk call that with this number, to skip ahead or to repeat one.
    pub fn set_calls(&mut self, calls: u64) {
        self.calls = calls;
    }

    /// Takes the next call number, and gives the randomness of that call.
    pub fn next_call(&mut self) -> Source {
        let source = self.peek_call();
        self.calls = self.calls.wrapping_add(1);
        source
    }

    /// The randomness of the next call, which it does not take.
    pub(crate) fn peek_call(&self) -> Source {
        Source::new(self.key.derive(CALLS, self.calls), self.generator)
    }
}

/// What tells the children of a stream apart. No user can name it.
#[diagnostic::on_unimplemented(
    message = "a stream is split by a `u64` or a string, not by `{Self}`"
)]
pub trait Label {
    fn child_of(self, parent: &Stream) -> Stream;
}

impl Label for u64 {
    fn child_of(self, parent: &Stream) -> Stream {
        parent.child(parent.key.derive(CHILDREN, self))
    }
}

impl<T: AsRef<str> + ?Sized> Label for &T {
    /// Each byte keys the next, so two names collide no sooner than two keys do.
    fn child_of(self, parent: &Stream) -> Stream {
        let steps = self.as_ref().bytes().map(u64::from).chain([256]);
        parent.child(steps.fold(parent.key, |key, step| key.derive(NAMES, step)))
    }
}

impl Label for String {
    fn child_of(self, parent: &Stream) -> Stream {
        parent.split(&self)
    }
}

impl SeedableRng for Stream {
    type Seed = [u8; 32];

    fn from_seed(seed: [u8; 32]) -> Self {
        let (key, scalars) = (Key::from_bytes(seed), ChaCha8Rng::from_seed(seed));
        Self { key, generator: Generator::ChaCha, calls: 0, scalars }
    }
}

impl TryRng for Stream {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.scalars.try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.scalars.try_next_u64()
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.scalars.try_fill_bytes(bytes)
    }
}

/// A stream as it is saved.
#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(rename = "Stream", deny_unknown_fields)]
struct Saved {
    /// 1 for [`Stream::new`], and 2 for [`Stream::fast`].
    version: u32,
    seed: [u8; 32],
    calls: u64,
    /// The 32-bit words of the scalar sequence that have been used.
    words: u64,
}

#[cfg(feature = "serde")]
impl serde::Serialize for Stream {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let words = self.scalars.get_word_pos() as u64;
        let version = if self.generator == Generator::Fast { 2 } else { 1 };
        Saved { version, seed: self.key.to_bytes(), calls: self.calls, words }.serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Stream {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { version, seed, calls, words } = Saved::deserialize(deserializer)?;
        let generator = match version {
            1 => Generator::ChaCha,
            2 => Generator::Fast,
            _ => {
                return Err(serde::de::Error::custom(format!(
                    "the stream has version {version}, but this release reads versions 1 and 2"
                )));
            }
        };
        let mut stream = Self { calls, generator, ..Self::from_seed(seed) };
        stream.scalars.set_word_pos(words.into());
        Ok(stream)
    }
}
