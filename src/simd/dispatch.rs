//! Run-time choice of instruction set. This is the crate's only `unsafe` code.

#![allow(unsafe_code)]

use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// An instruction set that the kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Level {
    /// What every CPU of the target has: scalar code on x86, NEON on aarch64.
    Baseline = 1,
    /// AVX2 with fused multiply-add.
    Avx2,
    /// AVX-512 F, DQ, BW and VL.
    Avx512,
}

/// The level in use, or 0 before detection. Never above what `Level::detect` found.
static CURRENT: AtomicU8 = AtomicU8::new(0);

impl Level {
    /// The level in use.
    #[inline]
    pub fn current() -> Self {
        match CURRENT.load(Relaxed) {
            1 => Self::Baseline,
            2 => Self::Avx2,
            3 => Self::Avx512,
            _ => Self::Avx512.activate(),
        }
    }

    /// The levels that this CPU has, from the lowest up. An unoptimised build has only the baseline.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Baseline, Self::Avx2, Self::Avx512].into_iter().filter(|l| *l <= Self::detect())
    }

    /// Uses this level in the whole process, or the best that the CPU has if it lacks this one.
    /// Returns the level now in use. Only speed changes, never a result.
    #[cold]
    pub fn activate(self) -> Self {
        let level = self.min(Self::detect());
        CURRENT.store(level as u8, Relaxed);
        level
    }

    fn detect() -> Self {
        #[cfg(x86_levels)]
        {
            use std::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") {
                let wide = has!("avx512f") && has!("avx512dq") && has!("avx512bw");
                return if wide && has!("avx512vl") { Self::Avx512 } else { Self::Avx2 };
            }
        }
        Self::Baseline
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        })
    }
}

/// Runs `body`, a loop for the compiler to vectorise, at the current level.
///
/// `body` must be `#[inline(always)]`, or it is compiled for the baseline alone. What it writes
/// goes through `out`: as an argument, the compiler knows that it overlaps no input.
#[inline(always)]
pub(crate) fn vectorized<O: ?Sized, R>(out: &mut O, body: impl FnOnce(&mut O) -> R) -> R {
    #[cfg(x86_levels)]
    match Level::current() {
        // SAFETY: the current level is never above the detected one.
        Level::Avx512 => return unsafe { avx512(out, body) },
        // SAFETY: likewise.
        Level::Avx2 => return unsafe { avx2(out, body) },
        Level::Baseline => {}
    }
    baseline(out, body)
}

/// Whether a loop with fused multiply-adds is vectorised at the current level. On the baseline of x86 it is not.
#[inline]
pub(crate) fn has_vectors() -> bool {
    !cfg!(target_arch = "x86_64") || cfg!(x86_levels) && Level::current() > Level::Baseline
}

/// Like [`vectorized`], for a caller that has seen [`has_vectors`] hold. So it is not compiled for the baseline of x86.
#[inline(always)]
pub(crate) fn on_vectors<O: ?Sized, R>(out: &mut O, body: impl FnOnce(&mut O) -> R) -> R {
    #[cfg(x86_levels)]
    match Level::current() {
        // SAFETY: the current level is never above the detected one.
        Level::Avx512 => return unsafe { avx512(out, body) },
        // SAFETY: likewise. Another thread may have lowered the level since the caller looked.
        level if level == Level::Avx2 || Level::detect() >= Level::Avx2 => {
            return unsafe { avx2(out, body) };
        }
        _ => {}
    }
    if const { cfg!(target_arch = "x86_64") } {
        unreachable!("the CPU has vectors")
    } else {
        baseline(out, body)
    }
}

/// Runs scalar code with `mul_add` as one instruction, where the CPU has it, instead of a call.
#[inline(always)]
pub(crate) fn with_fma<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(x86_levels)]
    if Level::current() >= Level::Avx2 {
        // SAFETY: the current level is never above the detected one.
        return unsafe {
            avx2(
                &mut (),
                #[inline(always)]
                |()| body(),
            )
        };
    }
    baseline(
        &mut (),
        #[inline(always)]
        |()| body(),
    )
}

// On x86 this is rarely used, and `cold` saves the time to vectorise it.
#[cfg_attr(x86_levels, cold)]
#[inline(never)]
fn baseline<O: ?Sized, R>(out: &mut O, body: impl FnOnce(&mut O) -> R) -> R {
    body(out)
}

#[cfg(x86_levels)]
#[target_feature(enable = "avx2,fma")]
fn avx2<O: ?Sized, R>(out: &mut O, body: impl FnOnce(&mut O) -> R) -> R {
    body(out)
}

#[cfg(x86_levels)]
#[target_feature(enable = "avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")]
fn avx512<O: ?Sized, R>(out: &mut O, body: impl FnOnce(&mut O) -> R) -> R {
    body(out)
}
