//! A fused multiply-add that does not rely on the platform's `fma`, which MinGW misrounds.

/// Whether `mul_add` is a call into the platform's library, outside a function that is compiled for a
/// level. An unoptimised build has no such function.
const IS_A_CALL: bool =
    cfg!(all(any(target_arch = "x86", target_arch = "x86_64"), not(target_feature = "fma")));

pub(crate) trait Fma: Sized {
    /// `self * a + b`, rounded once, for scalar code.
    fn fma(self, a: Self, b: Self) -> Self;

    /// A fused multiply-add within [`vectorized`](super::vectorized) or [`with_fma`](super::with_fma), where it is one
    /// instruction.
    fn fma_at_level(self, a: Self, b: Self) -> Self;
}

macro_rules! fma {
    ($($float:ident $name:ident),*) => {$(
        #[expect(clippy::disallowed_methods)]
        impl Fma for $float {
            #[inline(always)]
            fn fma(self, a: Self, b: Self) -> Self {
                if IS_A_CALL { libm::$name(self, a, b) } else { self.mul_add(a, b) }
            }

            #[inline(always)]
            fn fma_at_level(self, a: Self, b: Self) -> Self {
                if cfg!(x86_levels) { self.mul_add(a, b) } else { self.fma(a, b) }
            }
        }

        /// The kernels of the baseline level still call this symbol, and the linker takes ours first.
        #[cfg(all(x86_levels, windows, target_env = "gnu"))]
        #[expect(unsafe_code)]
        #[unsafe(no_mangle)]
        extern "C" fn $name(x: $float, a: $float, b: $float) -> $float {
            libm::$name(x, a, b)
        }
    )*};
}

fma!(f32 fmaf, f64 fma);
