//! The built-in families: one file each, with its parameters, support and formulas.

mod forms;
mod lattice;
mod squashed;
mod standard;
mod summaries;

/// Hands the list of all families to another macro.
macro_rules! with_families {
    ($then:ident) => {
        $then! {
            continuous {
                beta::Beta,
                bin_concrete::BinConcrete,
                cauchy::Cauchy,
                chi::Chi,
                chi_squared::ChiSquared,
                continuous_bernoulli::ContinuousBernoulli,
                delta::Delta,
                empirical::Empirical,
                exponential::Exponential,
                fisher_f::FisherF,
                folded_normal::FoldedNormal,
                frechet::Frechet,
                gamma::Gamma,
                generalized_extreme_value::GeneralizedExtremeValue,
                generalized_pareto::GeneralizedPareto,
                gumbel::Gumbel,
                half_cauchy::HalfCauchy,
                half_normal::HalfNormal,
                inverse_gamma::InverseGamma,
                inverse_gaussian::InverseGaussian,
                kumaraswamy::Kumaraswamy,
                laplace::Laplace,
                levy::Levy,
                log_logistic::LogLogistic,
                log_normal::LogNormal,
                logistic::Logistic,
                logit_normal::LogitNormal,
                normal::Normal,
                pareto::Pareto,
                rayleigh::Rayleigh,
                skew_normal::SkewNormal,
                student_t::StudentT,
                triangular::Triangular,
                truncated_normal::TruncatedNormal,
                uniform::Uniform,
                von_mises::VonMises,
                weibull::Weibull,
            }
            discrete {
                bernoulli::Bernoulli,
                beta_binomial::BetaBinomial,
                binomial::Binomial,
                categorical::Categorical,
                discrete_uniform::DiscreteUniform,
                geometric::Geometric,
                hypergeometric::Hypergeometric,
                negative_binomial::NegativeBinomial,
                ordered_logistic::OrderedLogistic,
                poisson::Poisson,
                zipf::Zipf,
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
    pub(super) use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI, SQRT_2, TAU};
    pub(super) use std::marker::PhantomData;

    pub(super) use super::forms::*;
    pub(super) use super::summaries::*;
    pub(super) use crate::distribution::Moment::{self, *};
    pub(super) use crate::distribution::{Bound, Closed, Family, Law, Relation, Support, family};
    pub(super) use crate::random::{Draws, Noise, Uniform as Signed, lanes};
    pub(super) use crate::simd::scalar::*;
    pub(super) use crate::simd::{Lane, Mask, Real, unroll};
    pub(super) use crate::special::logs::*;
    pub(super) use crate::special::saddle::*;
    pub(super) use crate::special::{Chance, EULER, HALF_LN_TAU, Level, Sum, Tail, is_negative};
    pub(super) use crate::tensor::reduce::Extent;
}
