//! The built-in families: one file each, with its parameters, support and formulas.

mod forms;

/// Hands the list of all families to another macro.
macro_rules! with_families {
    ($then:ident) => {
        $then! {
            continuous {
                beta::Beta,
                exponential::Exponential,
                gamma::Gamma,
                normal::Normal,
                uniform::Uniform,
            }
            discrete {
                bernoulli::Bernoulli,
                binomial::Binomial,
                categorical::Categorical,
                poisson::Poisson,
            }
        }
    };
}
#[cfg(feature = "serde")]
pub(crate) use with_families;

macro_rules! declare {
    ($($group:ident { $($file:ident::$type:ident,)* })*) => {
        $(mod $group { $(pub(super) mod $file;)* })*
        $($(pub use $group::$file::$type;)*)*
        /// The forms of each family.
        pub(crate) static ALL: &[&[crate::distribution::Form]] = &[$($($group::$file::FORMS),*),*];
    };
}

with_families!(declare);

/// What a family's file needs.
mod toolkit {
    pub(super) use super::forms::*;
    pub(super) use crate::distribution::{Bound, Family, Relation, Support, family};
    pub(super) use crate::random::{Draws, Noise, Uniform as Signed, lanes};
    pub(super) use crate::simd::scalar::*;
    pub(super) use crate::simd::{Mask, Real};
    pub(super) use crate::special::saddle::*;
    pub(super) use crate::special::{Chance, HALF_LN_TAU, Sum};
    pub(super) use crate::tensor::reduce::Extent;
}
