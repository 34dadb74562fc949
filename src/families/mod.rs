//! The built-in families: one file each, with its parameters, support and formulas.

mod forms;

/// Declares the families, exports their types, and lists their forms.
macro_rules! families {
    ($($group:ident { $($file:ident::$type:ident),* $(,)? })*) => {
        $(mod $group { $(pub(super) mod $file;)* })*
        $($(pub use $group::$file::$type;)*)*
        pub(crate) static ALL: &[&&[crate::distribution::Form]] = &[$($(&$group::$file::FORMS),*),*];
    };
}

families! {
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
