//! The built-in families: one file each, with its parameters, support and formulas.

#![expect(
    private_interfaces,
    private_bounds,
    missing_debug_implementations,
    reason = "a family's formulas are public only as an associated type, which no user can hold"
)]

mod compiled;
mod divergences;
pub(crate) mod factors;
mod forms;
mod lattice;
mod relative;
mod squashed;
mod standard;
mod summaries;
mod toolkit;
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
#[cfg(feature = "serde")]
pub(crate) use with_families;

macro_rules! declare {
    ($($group:ident { $($file:ident::$type:ident $([$_draw:ident])?,)* })*) => {
        $(pub(crate) mod $group { $(pub(crate) mod $file;)* })*
        $($(pub use $group::$file::$type;)*)*
        /// The forms of each family.
        pub(crate) static ALL: &[fn() -> &'static [crate::drivers::instance::Form]] =
            &[$($(<$type as crate::define::typed::Declared>::forms),*),*];
    };
}

with_families!(declare);
