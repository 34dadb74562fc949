//! `sample_one` of the families' own types, which need not take the route of a family by name.

use serde_json::{Value, json};
use variate::half::{bf16, f16};
use variate::prelude::*;
use variate::{Element, FamilyInfo, Float};

use crate::pins::*;

fn ones<P: Float, S: Element>(d: Option<impl Distribution<P, S>>) -> Option<String> {
    let (d, stream) = (d?, &mut Stream::new(10));
    Some(digest((0..40).map(|_| d.sample_one(stream).map(|draw| draw.to_f64().into()))))
}

macro_rules! by_type {
    ($spec:ident: $($name:literal $type:ident $([$draw:ty])?),*) => {
        match $spec["family"].as_str().unwrap() {
            $($name => [
                ones(serde_json::from_value::<$type<f64 $(, $draw)?>>($spec.clone()).ok()),
                ones(serde_json::from_value::<$type<f32 $(, $draw)?>>($spec.clone()).ok()),
                ones(serde_json::from_value::<$type<f16 $(, $draw)?>>($spec.clone()).ok()),
                ones(serde_json::from_value::<$type<bf16 $(, $draw)?>>($spec.clone()).ok()),
            ],)*
            other => panic!("{other} has no type in this list"),
        }
    };
}

fn pin(spec: &Value) -> Value {
    let draws = by_type!(spec:
        "beta_prime" BetaPrime, "birnbaum_saunders" BirnbaumSaunders, "burr" Burr,
        "dagum" Dagum, "exp_gamma" ExpGamma, "gompertz" Gompertz,
        "half_student_t" HalfStudentT, "johnson_su" JohnsonSu, "jones_faddy_t" JonesFaddyT,
        "log_uniform" LogUniform, "moyal" Moyal, "nakagami" Nakagami,
        "pert" Pert, "ordered_probit" OrderedProbit[f64],
        "beta" Beta, "bin_concrete" BinConcrete, "cauchy" Cauchy, "chi" Chi,
        "chi_squared" ChiSquared, "continuous_bernoulli" ContinuousBernoulli, "delta" Delta,
        "empirical" Empirical, "exponential" Exponential, "fisher_f" FisherF,
        "folded_normal" FoldedNormal, "frechet" Frechet, "gamma" Gamma,
        "generalized_extreme_value" GeneralizedExtremeValue, "generalized_pareto" GeneralizedPareto,
        "gumbel" Gumbel, "half_cauchy" HalfCauchy, "half_normal" HalfNormal,
        "inverse_gamma" InverseGamma, "inverse_gaussian" InverseGaussian, "kumaraswamy" Kumaraswamy,
        "laplace" Laplace, "levy" Levy, "log_logistic" LogLogistic, "log_normal" LogNormal,
        "logistic" Logistic, "logit_normal" LogitNormal, "normal" Normal, "pareto" Pareto,
        "rayleigh" Rayleigh, "skew_normal" SkewNormal, "student_t" StudentT,
        "triangular" Triangular, "truncated_normal" TruncatedNormal, "uniform" Uniform,
        "von_mises" VonMises, "weibull" Weibull, "bernoulli" Bernoulli[f64],
        "beta_binomial" BetaBinomial[f64], "binomial" Binomial[f64], "categorical" Categorical[f64],
        "discrete_uniform" DiscreteUniform[f64], "geometric" Geometric[f64],
        "hypergeometric" Hypergeometric[f64], "negative_binomial" NegativeBinomial[f64],
        "ordered_logistic" OrderedLogistic[f64], "poisson" Poisson[f64], "zipf" Zipf[f64],
        "noncentral_beta" NoncentralBeta, "noncentral_chi_squared" NoncentralChiSquared,
        "noncentral_f" NoncentralF, "noncentral_t" NoncentralT, "rice" Rice,
        "exp_modified_normal" ExpModifiedNormal, "kolmogorov" Kolmogorov,
        "generalized_normal" GeneralizedNormal, "asymmetric_laplace" AsymmetricLaplace,
        "generalized_gamma" GeneralizedGamma, "normal_inverse_gaussian" NormalInverseGaussian, "studentized_range" StudentizedRange,
        "johnson_sb" JohnsonSb, "sinh_arcsinh" SinhArcsinh,
        "wrapped_cauchy" WrappedCauchy, "generalized_inverse_gaussian" GeneralizedInverseGaussian,
        "generalized_hyperbolic" GeneralizedHyperbolic, "skew_student_t" SkewStudentT,
        "wiener_first_passage" WienerFirstPassage, "polya_gamma" PolyaGamma,
        "irwin_hall" IrwinHall, "kolmogorov_smirnov_one_sided" KolmogorovSmirnovOneSided,
        "kolmogorov_smirnov" KolmogorovSmirnov, "stable" Stable,
        "log_series" LogSeries[f64], "yule_simon" YuleSimon[f64],
        "discrete_weibull" DiscreteWeibull[f64], "discrete_laplace" DiscreteLaplace[f64],
        "beta_negative_binomial" BetaNegativeBinomial[f64], "conway_maxwell_poisson" ConwayMaxwellPoisson[f64],
        "poisson_binomial" PoissonBinomial[f64], "signed_rank" SignedRank[f64],
        "mann_whitney" MannWhitney[f64], "fisher_noncentral_hypergeometric" FisherNoncentralHypergeometric[f64],
        "wallenius_noncentral_hypergeometric" WalleniusNoncentralHypergeometric[f64],
        "skellam" Skellam[f64], "zeta" Zeta[f64], "tweedie" Tweedie
    );
    json!({"spec": spec, "draws": draws})
}

#[test]
fn every_type_keeps_its_single_draws() {
    let is_scalar = |spec: &Value| {
        FamilyInfo::find(spec["family"].as_str().unwrap()).is_ok_and(|own| own.event_rank() == 0)
    };
    check("typed", specs().into_iter().filter(is_scalar), pin, |line, found| line == found);
}
