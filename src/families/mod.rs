//! The built-in families: one file each, with its parameters, support and formulas.

#![expect(
    private_interfaces,
    private_bounds,
    missing_debug_implementations,
    reason = "a family's formulas are public only as an associated type, which no user can hold"
)]

mod burrs;
mod compiled;
mod copulas;
mod divergences;
pub(crate) mod factors;
mod forms;
mod gaussian_means;
mod lattice;
pub(crate) mod laws;
mod noncentral;
pub(crate) mod normal_vectors;
mod odds;
mod ordered;
mod peaked;
#[cfg(feature = "more-families")]
mod pieces;
mod products;
mod ranks;
mod relative;
#[cfg(feature = "more-families")]
mod shortcuts;
mod squashed;
mod standard;
mod summaries;
mod toolkit;
pub(crate) mod weights;

pub use copulas::cube::Copula;

/// A family's plot, for its rustdoc. `examples/extras/plots` draws them.
#[cfg(doc)]
macro_rules! plot {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/plots/", $name, ".svg"))
    };
}

/// Hands the list of all families to another macro. `[S]` marks those with a type for their draws, and `if` those
/// that need a feature.
macro_rules! with_families {
    ($then:ident) => {
        $then! {
            continuous {
                asymmetric_laplace::AsymmetricLaplace if "more-families",
                beta::Beta,
                beta_prime::BetaPrime if "more-families",
                bin_concrete::BinConcrete,
                birnbaum_saunders::BirnbaumSaunders if "more-families",
                burr::Burr if "more-families",
                cauchy::Cauchy,
                chi::Chi,
                chi_squared::ChiSquared,
                continuous_bernoulli::ContinuousBernoulli,
                dagum::Dagum if "more-families",
                delta::Delta,
                empirical::Empirical,
                exp_gamma::ExpGamma if "more-families",
                exp_modified_normal::ExpModifiedNormal if "more-families",
                exponential::Exponential,
                fisher_f::FisherF,
                folded_normal::FoldedNormal,
                frechet::Frechet,
                gamma::Gamma,
                generalized_extreme_value::GeneralizedExtremeValue,
                generalized_gamma::GeneralizedGamma if "more-families",
                generalized_hyperbolic::GeneralizedHyperbolic if "more-families",
                generalized_inverse_gaussian::GeneralizedInverseGaussian if "more-families",
                generalized_normal::GeneralizedNormal if "more-families",
                generalized_pareto::GeneralizedPareto,
                gompertz::Gompertz if "more-families",
                gumbel::Gumbel,
                half_cauchy::HalfCauchy,
                half_normal::HalfNormal,
                half_student_t::HalfStudentT if "more-families",
                inverse_gamma::InverseGamma,
                inverse_gaussian::InverseGaussian,
                irwin_hall::IrwinHall if "more-families",
                johnson_sb::JohnsonSb if "more-families",
                johnson_su::JohnsonSu if "more-families",
                jones_faddy_t::JonesFaddyT if "more-families",
                kolmogorov::Kolmogorov if "more-families",
                kolmogorov_smirnov::KolmogorovSmirnov if "more-families",
                kolmogorov_smirnov_one_sided::KolmogorovSmirnovOneSided if "more-families",
                kumaraswamy::Kumaraswamy,
                laplace::Laplace,
                levy::Levy,
                log_logistic::LogLogistic,
                log_normal::LogNormal,
                log_uniform::LogUniform if "more-families",
                logistic::Logistic,
                logit_normal::LogitNormal,
                moyal::Moyal if "more-families",
                nakagami::Nakagami if "more-families",
                noncentral_beta::NoncentralBeta if "more-families",
                noncentral_chi_squared::NoncentralChiSquared if "more-families",
                noncentral_f::NoncentralF if "more-families",
                noncentral_t::NoncentralT if "more-families",
                normal::Normal,
                normal_inverse_gaussian::NormalInverseGaussian if "more-families",
                pareto::Pareto,
                pert::Pert if "more-families",
                polya_gamma::PolyaGamma if "more-families",
                rayleigh::Rayleigh,
                rice::Rice if "more-families",
                sinh_arcsinh::SinhArcsinh if "more-families",
                skew_normal::SkewNormal,
                skew_student_t::SkewStudentT if "more-families",
                stable::Stable if "more-families",
                student_t::StudentT,
                studentized_range::StudentizedRange if "more-families",
                triangular::Triangular,
                truncated_normal::TruncatedNormal,
                tweedie::Tweedie if "more-families",
                uniform::Uniform,
                von_mises::VonMises,
                weibull::Weibull,
                wiener_first_passage::WienerFirstPassage if "more-families",
                wrapped_cauchy::WrappedCauchy if "more-families",
            }
            discrete {
                bernoulli::Bernoulli[S],
                beta_binomial::BetaBinomial[S],
                beta_negative_binomial::BetaNegativeBinomial[S] if "more-families",
                binomial::Binomial[S],
                categorical::Categorical[S],
                conway_maxwell_poisson::ConwayMaxwellPoisson[S] if "more-families",
                discrete_laplace::DiscreteLaplace[S] if "more-families",
                discrete_uniform::DiscreteUniform[S],
                discrete_weibull::DiscreteWeibull[S] if "more-families",
                fisher_noncentral_hypergeometric::FisherNoncentralHypergeometric[S] if "more-families",
                geometric::Geometric[S],
                hypergeometric::Hypergeometric[S],
                log_series::LogSeries[S] if "more-families",
                mann_whitney::MannWhitney[S] if "more-families",
                negative_binomial::NegativeBinomial[S],
                ordered_logistic::OrderedLogistic[S],
                ordered_probit::OrderedProbit[S] if "more-families",
                poisson::Poisson[S],
                poisson_binomial::PoissonBinomial[S] if "more-families",
                signed_rank::SignedRank[S] if "more-families",
                skellam::Skellam[S] if "more-families",
                wallenius_noncentral_hypergeometric::WalleniusNoncentralHypergeometric[S] if "more-families",
                yule_simon::YuleSimon[S] if "more-families",
                zeta::Zeta[S] if "more-families",
                zipf::Zipf[S],
            }
            multivariate {
                clayton_copula::ClaytonCopula if "more-families",
                concrete::Concrete,
                dirichlet::Dirichlet,
                dirichlet_multinomial::DirichletMultinomial[S],
                exp_concrete::ExpConcrete,
                frank_copula::FrankCopula if "more-families",
                gaussian_copula::GaussianCopula if "more-families",
                gumbel_copula::GumbelCopula if "more-families",
                inverse_wishart::InverseWishart,
                lkj::Lkj if "more-families",
                lkj_cholesky::LkjCholesky,
                logistic_normal::LogisticNormal if "more-families",
                low_rank_multivariate_normal::LowRankMultivariateNormal,
                matrix_normal::MatrixNormal,
                matrix_student_t::MatrixStudentT if "more-families",
                multinomial::Multinomial[S],
                multivariate_hypergeometric::MultivariateHypergeometric[S] if "more-families",
                multivariate_normal::MultivariateNormal,
                multivariate_student_t::MultivariateStudentT,
                normal_inverse_gamma::NormalInverseGamma if "more-families",
                one_hot_categorical::OneHotCategorical[S],
                student_t_copula::StudentTCopula if "more-families",
                uniform_orthogonal::UniformOrthogonal if "more-families",
                uniform_sphere::UniformSphere if "more-families",
                unnormalized_multinomial::UnnormalizedMultinomial[S],
                von_mises_fisher::VonMisesFisher if "more-families",
                wishart::Wishart,
                zero_sum_normal::ZeroSumNormal if "more-families",
            }
        }
    };
}
#[cfg(feature = "serde")]
pub(crate) use with_families;

macro_rules! declare {
    ($($group:ident { $($file:ident::$type:ident $([$_draw:ident])? $(if $feature:literal)?,)* })*) => {
        $(pub(crate) mod $group { $($(#[cfg(feature = $feature)])? pub(crate) mod $file;)* })*
        $($($(#[cfg(feature = $feature)])? pub use $group::$file::$type;)*)*
        /// The forms of each family.
        pub(crate) static ALL: &[fn() -> &'static [crate::drivers::instance::Form]] =
            &[$($($(#[cfg(feature = $feature)])? <$type as crate::define::typed::Declared>::forms),*),*];
    };
}

with_families!(declare);
