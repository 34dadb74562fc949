//! The built-in families: one file each, with its parameters, support and formulas.

pub(crate) mod factors;
mod forms;
mod lattice;
mod squashed;
mod standard;
mod summaries;
pub(crate) mod weights;

/// A family's plot, for its rustdoc. `examples/extras/plots` draws them.
#[cfg(doc)]
macro_rules! plot {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/plots/", $name, ".svg"))
    };
}

/// Hands the list of all families to another macro. `[S]` marks those with a type for their draws.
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
                bernoulli::Bernoulli[S],
                beta_binomial::BetaBinomial[S],
                binomial::Binomial[S],
                categorical::Categorical[S],
                discrete_uniform::DiscreteUniform[S],
                geometric::Geometric[S],
                hypergeometric::Hypergeometric[S],
                negative_binomial::NegativeBinomial[S],
                ordered_logistic::OrderedLogistic[S],
                poisson::Poisson[S],
                zipf::Zipf[S],
            }
            multivariate {
                concrete::Concrete,
                dirichlet::Dirichlet,
                dirichlet_multinomial::DirichletMultinomial[S],
                exp_concrete::ExpConcrete,
                inverse_wishart::InverseWishart,
                lkj_cholesky::LkjCholesky,
                low_rank_multivariate_normal::LowRankMultivariateNormal,
                matrix_normal::MatrixNormal,
                multinomial::Multinomial[S],
                multivariate_normal::MultivariateNormal,
                multivariate_student_t::MultivariateStudentT,
                one_hot_categorical::OneHotCategorical[S],
                unnormalized_multinomial::UnnormalizedMultinomial[S],
                wishart::Wishart,
            }
        }
    };
}
pub(crate) use with_families;

macro_rules! declare {
    ($($group:ident { $($file:ident::$type:ident $([$_draw:ident])?,)* })*) => {
        $(mod $group { $(pub(super) mod $file;)* })*
        $($(pub use $group::$file::$type;)*)*
        /// The forms of each family.
        pub(crate) static ALL: &[&[crate::distribution::Form]] = &[$($($group::$file::FORMS),*),*];
    };
}

with_families!(declare);

/// The forms of a built-in family, or none.
pub(crate) fn forms_of(name: &str) -> &'static [crate::distribution::Form] {
    ALL.iter().copied().find(|forms| forms[0].name == name).unwrap_or_default()
}

/// What a family's file needs.
mod toolkit {
    pub(super) use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI, SQRT_2, TAU};
    pub(super) use std::marker::PhantomData;

    pub(super) use super::forms::*;
    pub(super) use super::summaries::*;
    pub(super) use crate::distribution::Summary::{self, *};
    pub(super) use crate::distribution::defaults::{exponentials, logarithms};
    pub(super) use crate::distribution::gradient::{Smooth, weighted};
    pub(super) use crate::distribution::joint::{At, Frame, Given, Joint, Tables, tabulate};
    pub(super) use crate::distribution::precise::{Coordinate, Latent, Link};
    pub(super) use crate::distribution::shortcut::{self, Shortcuts};
    pub(super) use crate::distribution::{Bound, Closed, Family, Law, Relation, Support, family};
    pub(super) use crate::error::Result;
    pub(super) use crate::linalg::{
        Lower, add_outer, below_diagonal, dot, length, scatter_matrix, squared_norms, transposed,
    };
    pub(super) use crate::random::{Draws, Noise, Source, Uniform as Signed, lanes};
    pub(super) use crate::simd::scalar::*;
    pub(super) use crate::simd::{Fma, Lane, Mask, Real, unroll};
    pub(super) use crate::special::digamma::*;
    pub(super) use crate::special::logs::*;
    pub(super) use crate::special::saddle::*;
    pub(super) use crate::special::{
        Chance, Dual, EULER, HALF_LN_TAU, Level, Sum, Tail, Wide, is_negative,
    };
    pub(super) use crate::tensor::reduce::Extent;
    pub(super) use crate::tensor::shape::Shape;
    pub(super) use crate::tensor::{Dense, TryVec};
}
