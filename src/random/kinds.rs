//! The kinds of noise, and of the generators that make it.

/// The kinds of raw random number that samplers start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Noise {
    /// A uniform `u` from 64 bits, given as `u` up to 1/2 and as `u - 1` above, so that both ends are resolved
    /// finely. It is never 0. In f32 it is the same as `Coarse`.
    Uniform,
    /// Such a number from 32 bits, and 32 more near either end: enough to compare with a probability.
    Coarse,
    /// A standard normal.
    Normal,
    /// A standard exponential.
    Exponential,
}

/// What makes the noise of a bulk call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Generator {
    ChaCha,
    /// Xoshiro256++ and ziggurats. Keys and retries still come from ChaCha.
    Fast,
}
