//! Spreading work over threads. Results never depend on how it is spread.

use std::ops::Range;
use std::sync::OnceLock;

use super::Part;
use crate::error::Result;

/// The elements in one thread's turn at cheap work, and in one partial sum.
pub(crate) const TASK: usize = 1 << 15;

/// The threads to use for `len` elements of about `cost` nanoseconds each. Small calls do not
/// even start rayon's pool.
pub(super) fn threads(len: usize, cost: usize) -> usize {
    let worthwhile = len.saturating_mul(cost) >= 4 * TASK && len > 2 * crate::simd::BLOCK;
    match worthwhile {
        #[cfg(feature = "rayon")]
        true if has_pool() => rayon::current_num_threads(),
        _ => 1,
    }
}

/// Starts rayon's global pool if no pool is at hand. Left to itself, rayon would panic where the system
/// refuses it a thread, and hang in the child of a `fork`, which lacks the pool's threads; then all work stays on the caller's.
#[cfg(feature = "rayon")]
fn has_pool() -> bool {
    static OWNER: std::sync::LazyLock<Option<u32>> = std::sync::LazyLock::new(|| {
        // Only the system's refusal has a source. The other error says that the pool runs already.
        let failure = rayon::ThreadPoolBuilder::new().build_global().err();
        failure
            .is_none_or(|error| std::error::Error::source(&error).is_none())
            .then(std::process::id)
    });
    // On a target without threads, rayon has a pool of the calling thread.
    cfg!(target_family = "wasm")
        || rayon::current_thread_index().is_some()
        || *OWNER == Some(std::process::id())
}

/// Has `job` write all of `part`, cut at multiples of `grain`. Of several errors, gives the one at
/// the first position.
#[cfg_attr(not(feature = "rayon"), expect(unused_variables))]
pub(super) fn split(
    part: Part<'_>,
    grain: usize,
    cost: usize,
    job: &(dyn Fn(Part<'_>) -> Result<()> + Sync),
) -> Result<()> {
    #[cfg(feature = "rayon")]
    fn halve(
        part: Part<'_>,
        [grain, most]: [usize; 2],
        job: &(dyn Fn(Part<'_>) -> Result<()> + Sync),
    ) -> Result<()> {
        let len = part.range().len();
        if len <= most {
            return job(part);
        }
        let (first, second) = part.split_at((len / 2).next_multiple_of(grain));
        let (first, second) =
            rayon::join(|| halve(first, [grain, most], job), || halve(second, [grain, most], job));
        first.and(second)
    }
    let len = part.range().len();
    match threads(len, cost) {
        #[cfg(feature = "rayon")]
        threads @ 2.. => {
            halve(part, [grain, (len / threads / 8).max(TASK / cost).max(2 * grain)], job)
        }
        _ => job(part),
    }
}

/// Adds up `job` over `range`, cut at multiples of `grain`, pairwise along a tree that depends on
/// those two alone.
pub(crate) fn sum(
    range: Range<usize>,
    grain: usize,
    job: &(dyn Fn(Range<usize>) -> Result<f64> + Sync),
) -> Result<f64> {
    reduce(range, [grain, 1], (), &|(), _| ((), ()), &|range, ()| job(range), &|a, b| a + b)
}

/// Like [`sum`], for any result and for elements of about `cost` nanoseconds. `cut` splits what a job
/// writes to after so many elements.
pub(crate) fn reduce<S: Send, R: Send>(
    range: Range<usize>,
    [grain, cost]: [usize; 2],
    state: S,
    cut: &(dyn Fn(S, usize) -> (S, S) + Sync),
    job: &(dyn Fn(Range<usize>, S) -> Result<R> + Sync),
    join: &(dyn Fn(R, R) -> R + Sync),
) -> Result<R> {
    let task = (TASK / cost).max(1).next_multiple_of(grain);
    if range.len() <= task {
        return job(range, state);
    }
    super::interrupt::check()?;
    let middle = range.start + (range.len() / 2).next_multiple_of(task);
    let (head, rest) = cut(state, middle - range.start);
    let half = |range, state| reduce(range, [grain, cost], state, cut, job, join);
    let (first, second) = (|| half(range.start..middle, head), || half(middle..range.end, rest));
    let (first, second) = match threads(range.len(), cost) {
        #[cfg(feature = "rayon")]
        2.. => rayon::join(first, second),
        _ => (first(), second()),
    };
    Ok(join(first?, second?))
}

/// A cell's value, built on first use.
pub(crate) trait Memo<T> {
    /// Threads that race may each build it. `get_or_init` would make them wait instead, and hang:
    /// while `build` waits on rayon, its thread may take up a job that needs this very cell.
    fn get_or_build(&self, build: impl FnOnce() -> T) -> &T;

    /// An error, such as lack of memory, is not kept, so a later call tries again.
    fn get_or_try(&self, build: impl FnOnce() -> Result<T>) -> Result<&T>;
}

impl<T> Memo<T> for OnceLock<T> {
    #[inline]
    #[expect(clippy::disallowed_methods)]
    fn get_or_build(&self, build: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| {
            let value = build();
            self.get_or_init(|| value)
        })
    }

    #[inline]
    fn get_or_try(&self, build: impl FnOnce() -> Result<T>) -> Result<&T> {
        self.get().map_or_else(|| build().map(|value| self.get_or_build(|| value)), Ok)
    }
}
