# Written by write_stubs.py.
# fmt: off
from collections.abc import Sequence
from typing import Self

from numpy.typing import ArrayLike

from ._fitting import Family
from ._native import Distribution, Transform

__all__ = [
    "AsymmetricLaplace",
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "BetaNegativeBinomial",
    "BetaPrime",
    "BinConcrete",
    "Binomial",
    "BirnbaumSaunders",
    "Burr",
    "Categorical",
    "Cauchy",
    "Censored",
    "Chi",
    "ChiSquared",
    "ClaytonCopula",
    "Concrete",
    "ContinuousBernoulli",
    "ConwayMaxwellPoisson",
    "Dagum",
    "Delta",
    "Dirichlet",
    "DirichletMultinomial",
    "DiscreteLaplace",
    "DiscreteUniform",
    "DiscreteWeibull",
    "Empirical",
    "ExpConcrete",
    "ExpGamma",
    "ExpModifiedNormal",
    "Exponential",
    "FisherF",
    "FisherNoncentralHypergeometric",
    "FoldedNormal",
    "FrankCopula",
    "Frechet",
    "Gamma",
    "GaussianCopula",
    "GeneralizedExtremeValue",
    "GeneralizedGamma",
    "GeneralizedHyperbolic",
    "GeneralizedInverseGaussian",
    "GeneralizedNormal",
    "GeneralizedPareto",
    "Geometric",
    "Gompertz",
    "Gumbel",
    "GumbelCopula",
    "HalfCauchy",
    "HalfNormal",
    "HalfStudentT",
    "Hurdle",
    "Hypergeometric",
    "Independent",
    "InverseGamma",
    "InverseGaussian",
    "InverseWishart",
    "IrwinHall",
    "JohnsonSb",
    "JohnsonSu",
    "Joined",
    "JonesFaddyT",
    "Kolmogorov",
    "KolmogorovSmirnov",
    "KolmogorovSmirnovOneSided",
    "Kumaraswamy",
    "Laplace",
    "Levy",
    "Lkj",
    "LkjCholesky",
    "LogLogistic",
    "LogNormal",
    "LogSeries",
    "LogUniform",
    "Logistic",
    "LogisticNormal",
    "LogitNormal",
    "LowRankMultivariateNormal",
    "MannWhitney",
    "MatrixNormal",
    "MatrixStudentT",
    "Mixture",
    "Moyal",
    "Multinomial",
    "MultivariateHypergeometric",
    "MultivariateNormal",
    "MultivariateStudentT",
    "Nakagami",
    "NegativeBinomial",
    "NoncentralBeta",
    "NoncentralChiSquared",
    "NoncentralF",
    "NoncentralT",
    "Normal",
    "NormalInverseGamma",
    "NormalInverseGaussian",
    "OneHotCategorical",
    "OrderedLogistic",
    "OrderedProbit",
    "Pareto",
    "Pert",
    "Poisson",
    "PoissonBinomial",
    "PolyaGamma",
    "Rayleigh",
    "Rice",
    "SignedRank",
    "SinhArcsinh",
    "Skellam",
    "SkewNormal",
    "SkewStudentT",
    "Stable",
    "StudentT",
    "StudentTCopula",
    "StudentizedRange",
    "Transformed",
    "Triangular",
    "Truncated",
    "TruncatedNormal",
    "Tweedie",
    "Uniform",
    "UniformOrthogonal",
    "UniformSphere",
    "UnnormalizedMultinomial",
    "VonMises",
    "VonMisesFisher",
    "WalleniusNoncentralHypergeometric",
    "Weibull",
    "WienerFirstPassage",
    "Wishart",
    "WrappedCauchy",
    "YuleSimon",
    "ZeroInflated",
    "ZeroSumNormal",
    "Zeta",
    "Zipf",
]

class AsymmetricLaplace(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike, asymmetry: ArrayLike) -> Self: ...

class Beta(Family):
    def __new__(cls, alpha: ArrayLike | None = None, beta: ArrayLike | None = None, *, mean: ArrayLike | None = None, std_dev: ArrayLike | None = None) -> Self: ...

class BetaPrime(Family):
    def __new__(cls, alpha: ArrayLike, beta: ArrayLike, scale: ArrayLike) -> Self: ...

class BinConcrete(Family):
    def __new__(cls, temperature: ArrayLike, logits: ArrayLike) -> Self: ...

class BirnbaumSaunders(Family):
    def __new__(cls, spread: ArrayLike, scale: ArrayLike) -> Self: ...

class Burr(Family):
    def __new__(cls, concentration: ArrayLike, power: ArrayLike, scale: ArrayLike) -> Self: ...

class Cauchy(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike) -> Self: ...

class Chi(Family):
    def __new__(cls, df: ArrayLike) -> Self: ...

class ChiSquared(Family):
    def __new__(cls, df: ArrayLike) -> Self: ...

class ContinuousBernoulli(Family):
    def __new__(cls, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> Self: ...

class Dagum(Family):
    def __new__(cls, concentration: ArrayLike, power: ArrayLike, scale: ArrayLike) -> Self: ...

class Delta(Family):
    def __new__(cls, loc: ArrayLike) -> Self: ...

class Empirical(Family):
    def __new__(cls, values: ArrayLike) -> Self: ...

class ExpGamma(Family):
    def __new__(cls, concentration: ArrayLike, rate: ArrayLike) -> Self: ...

class ExpModifiedNormal(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike, rate: ArrayLike) -> Self: ...

class Exponential(Family):
    def __new__(cls, rate: ArrayLike | None = None, *, scale: ArrayLike | None = None) -> Self: ...

class FisherF(Family):
    def __new__(cls, df1: ArrayLike, df2: ArrayLike) -> Self: ...

class FoldedNormal(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike) -> Self: ...

class Frechet(Family):
    def __new__(cls, concentration: ArrayLike, scale: ArrayLike) -> Self: ...

class Gamma(Family):
    def __new__(cls, concentration: ArrayLike | None = None, rate: ArrayLike | None = None, *, scale: ArrayLike | None = None, mean: ArrayLike | None = None, std_dev: ArrayLike | None = None) -> Self: ...

class GeneralizedExtremeValue(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike, tail: ArrayLike) -> Self: ...

class GeneralizedGamma(Family):
    def __new__(cls, concentration: ArrayLike, power: ArrayLike, scale: ArrayLike) -> Self: ...

class GeneralizedHyperbolic(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike, index: ArrayLike, steepness: ArrayLike, skew: ArrayLike) -> Self: ...

class GeneralizedInverseGaussian(Family):
    def __new__(cls, index: ArrayLike, concentration: ArrayLike, scale: ArrayLike) -> Self: ...

class GeneralizedNormal(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike, power: ArrayLike) -> Self: ...

class GeneralizedPareto(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike, tail: ArrayLike) -> Self: ...

class Gompertz(Family):
    def __new__(cls, concentration: ArrayLike, rate: ArrayLike) -> Self: ...

class Gumbel(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike) -> Self: ...

class HalfCauchy(Family):
    def __new__(cls, scale: ArrayLike) -> Self: ...

class HalfNormal(Family):
    def __new__(cls, scale: ArrayLike) -> Self: ...

class HalfStudentT(Family):
    def __new__(cls, df: ArrayLike, scale: ArrayLike) -> Self: ...

class InverseGamma(Family):
    def __new__(cls, concentration: ArrayLike, scale: ArrayLike) -> Self: ...

class InverseGaussian(Family):
    def __new__(cls, mean: ArrayLike, concentration: ArrayLike) -> Self: ...

class IrwinHall(Family):
    def __new__(cls, count: ArrayLike) -> Self: ...

class JohnsonSb(Family):
    def __new__(cls, low: ArrayLike, high: ArrayLike, shift: ArrayLike, concentration: ArrayLike) -> Self: ...

class JohnsonSu(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike, shift: ArrayLike, concentration: ArrayLike) -> Self: ...

class JonesFaddyT(Family):
    def __new__(cls, alpha: ArrayLike, beta: ArrayLike, loc: ArrayLike, scale: ArrayLike) -> Self: ...

class Kolmogorov(Family):
    def __new__(cls, scale: ArrayLike) -> Self: ...

class KolmogorovSmirnov(Family):
    def __new__(cls, count: ArrayLike) -> Self: ...

class KolmogorovSmirnovOneSided(Family):
    def __new__(cls, count: ArrayLike) -> Self: ...

class Kumaraswamy(Family):
    def __new__(cls, alpha: ArrayLike, beta: ArrayLike) -> Self: ...

class Laplace(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike) -> Self: ...

class Levy(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike) -> Self: ...

class LogLogistic(Family):
    def __new__(cls, concentration: ArrayLike, scale: ArrayLike) -> Self: ...

class LogNormal(Family):
    def __new__(cls, loc: ArrayLike | None = None, scale: ArrayLike | None = None, *, mean: ArrayLike | None = None, std_dev: ArrayLike | None = None) -> Self: ...

class LogUniform(Family):
    def __new__(cls, low: ArrayLike, high: ArrayLike) -> Self: ...

class Logistic(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike) -> Self: ...

class LogitNormal(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike) -> Self: ...

class Moyal(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike) -> Self: ...

class Nakagami(Family):
    def __new__(cls, concentration: ArrayLike, spread: ArrayLike) -> Self: ...

class NoncentralBeta(Family):
    def __new__(cls, alpha: ArrayLike, beta: ArrayLike, noncentrality: ArrayLike) -> Self: ...

class NoncentralChiSquared(Family):
    def __new__(cls, df: ArrayLike, noncentrality: ArrayLike) -> Self: ...

class NoncentralF(Family):
    def __new__(cls, df1: ArrayLike, df2: ArrayLike, noncentrality: ArrayLike) -> Self: ...

class NoncentralT(Family):
    def __new__(cls, df: ArrayLike, noncentrality: ArrayLike) -> Self: ...

class Normal(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike | None = None, *, log_scale: ArrayLike | None = None) -> Self: ...

class NormalInverseGaussian(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike, steepness: ArrayLike, skew: ArrayLike) -> Self: ...

class Pareto(Family):
    def __new__(cls, concentration: ArrayLike, scale: ArrayLike) -> Self: ...

class Pert(Family):
    def __new__(cls, low: ArrayLike, mode: ArrayLike, high: ArrayLike, concentration: ArrayLike) -> Self: ...

class PolyaGamma(Family):
    def __new__(cls, concentration: ArrayLike, tilt: ArrayLike) -> Self: ...

class Rayleigh(Family):
    def __new__(cls, scale: ArrayLike) -> Self: ...

class Rice(Family):
    def __new__(cls, distance: ArrayLike, scale: ArrayLike) -> Self: ...

class SinhArcsinh(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike, skew: ArrayLike, tailweight: ArrayLike) -> Self: ...

class SkewNormal(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike, skew: ArrayLike) -> Self: ...

class SkewStudentT(Family):
    def __new__(cls, df: ArrayLike, loc: ArrayLike, scale: ArrayLike, skew: ArrayLike) -> Self: ...

class Stable(Family):
    def __new__(cls, stability: ArrayLike, skew: ArrayLike, loc: ArrayLike | None = None, scale: ArrayLike | None = None, *, s1_loc: ArrayLike | None = None) -> Self: ...

class StudentT(Family):
    def __new__(cls, df: ArrayLike, loc: ArrayLike, scale: ArrayLike) -> Self: ...

class StudentizedRange(Family):
    def __new__(cls, groups: ArrayLike, df: ArrayLike) -> Self: ...

class Triangular(Family):
    def __new__(cls, low: ArrayLike, mode: ArrayLike, high: ArrayLike) -> Self: ...

class TruncatedNormal(Family):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike, low: ArrayLike, high: ArrayLike) -> Self: ...

class Tweedie(Family):
    def __new__(cls, mean: ArrayLike, dispersion: ArrayLike, power: ArrayLike) -> Self: ...

class Uniform(Family):
    def __new__(cls, low: ArrayLike, high: ArrayLike) -> Self: ...

class VonMises(Family):
    def __new__(cls, loc: ArrayLike, concentration: ArrayLike) -> Self: ...

class Weibull(Family):
    def __new__(cls, concentration: ArrayLike, scale: ArrayLike) -> Self: ...

class WienerFirstPassage(Family):
    def __new__(cls, boundary: ArrayLike, delay: ArrayLike, bias: ArrayLike, drift: ArrayLike) -> Self: ...

class WrappedCauchy(Family):
    def __new__(cls, loc: ArrayLike, resultant: ArrayLike) -> Self: ...

class Bernoulli(Family):
    def __new__(cls, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> Self: ...

class BetaBinomial(Family):
    def __new__(cls, total_count: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> Self: ...

class BetaNegativeBinomial(Family):
    def __new__(cls, successes: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> Self: ...

class Binomial(Family):
    def __new__(cls, total_count: ArrayLike, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> Self: ...

class Categorical(Family):
    def __new__(cls, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> Self: ...

class ConwayMaxwellPoisson(Family):
    def __new__(cls, rate: ArrayLike | None = None, decay: ArrayLike | None = None, *, log_rate: ArrayLike | None = None) -> Self: ...

class DiscreteLaplace(Family):
    def __new__(cls, loc: ArrayLike, rate: ArrayLike) -> Self: ...

class DiscreteUniform(Family):
    def __new__(cls, low: ArrayLike, high: ArrayLike) -> Self: ...

class DiscreteWeibull(Family):
    def __new__(cls, concentration: ArrayLike, scale: ArrayLike) -> Self: ...

class FisherNoncentralHypergeometric(Family):
    def __new__(cls, population: ArrayLike, successes: ArrayLike, draws: ArrayLike, odds: ArrayLike) -> Self: ...

class Geometric(Family):
    def __new__(cls, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> Self: ...

class Hypergeometric(Family):
    def __new__(cls, population: ArrayLike, successes: ArrayLike, draws: ArrayLike) -> Self: ...

class LogSeries(Family):
    def __new__(cls, probs: ArrayLike) -> Self: ...

class MannWhitney(Family):
    def __new__(cls, count1: ArrayLike, count2: ArrayLike) -> Self: ...

class NegativeBinomial(Family):
    def __new__(cls, successes: ArrayLike, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None, mean: ArrayLike | None = None, log_mean: ArrayLike | None = None) -> Self: ...

class OrderedLogistic(Family):
    def __new__(cls, loc: ArrayLike, cutpoints: ArrayLike) -> Self: ...

class OrderedProbit(Family):
    def __new__(cls, loc: ArrayLike, cutpoints: ArrayLike) -> Self: ...

class Poisson(Family):
    def __new__(cls, rate: ArrayLike | None = None, *, log_rate: ArrayLike | None = None) -> Self: ...

class PoissonBinomial(Family):
    def __new__(cls, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> Self: ...

class SignedRank(Family):
    def __new__(cls, count: ArrayLike) -> Self: ...

class Skellam(Family):
    def __new__(cls, rate1: ArrayLike, rate2: ArrayLike) -> Self: ...

class WalleniusNoncentralHypergeometric(Family):
    def __new__(cls, population: ArrayLike, successes: ArrayLike, draws: ArrayLike, odds: ArrayLike) -> Self: ...

class YuleSimon(Family):
    def __new__(cls, concentration: ArrayLike) -> Self: ...

class Zeta(Family):
    def __new__(cls, exponent: ArrayLike) -> Self: ...

class Zipf(Family):
    def __new__(cls, count: ArrayLike, exponent: ArrayLike) -> Self: ...

class ClaytonCopula(Family):
    def __new__(cls, dimension: ArrayLike, dependence: ArrayLike) -> Self: ...

class Concrete(Family):
    def __new__(cls, temperature: ArrayLike, logits: ArrayLike) -> Self: ...

class Dirichlet(Family):
    def __new__(cls, concentration: ArrayLike) -> Self: ...

class DirichletMultinomial(Family):
    def __new__(cls, total_count: ArrayLike, concentration: ArrayLike) -> Self: ...

class ExpConcrete(Family):
    def __new__(cls, temperature: ArrayLike, logits: ArrayLike) -> Self: ...

class FrankCopula(Family):
    def __new__(cls, dimension: ArrayLike, dependence: ArrayLike) -> Self: ...

class GaussianCopula(Family):
    def __new__(cls, correlation: ArrayLike | None = None, *, cholesky: ArrayLike | None = None) -> Self: ...

class GumbelCopula(Family):
    def __new__(cls, dimension: ArrayLike, dependence: ArrayLike) -> Self: ...

class InverseWishart(Family):
    def __new__(cls, df: ArrayLike, scale_matrix: ArrayLike | None = None, *, cholesky: ArrayLike | None = None) -> Self: ...

class Lkj(Family):
    def __new__(cls, dimension: ArrayLike, concentration: ArrayLike) -> Self: ...

class LkjCholesky(Family):
    def __new__(cls, dimension: ArrayLike, concentration: ArrayLike) -> Self: ...

class LogisticNormal(Family):
    def __new__(cls, loc: ArrayLike, covariance: ArrayLike | None = None, *, cholesky: ArrayLike | None = None) -> Self: ...

class LowRankMultivariateNormal(Family):
    def __new__(cls, loc: ArrayLike, factor: ArrayLike, diagonal: ArrayLike) -> Self: ...

class MatrixNormal(Family):
    def __new__(cls, loc: ArrayLike, row_cholesky: ArrayLike, column_cholesky: ArrayLike) -> Self: ...

class MatrixStudentT(Family):
    def __new__(cls, df: ArrayLike, loc: ArrayLike, row_cholesky: ArrayLike, column_cholesky: ArrayLike) -> Self: ...

class Multinomial(Family):
    def __new__(cls, total_count: ArrayLike, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> Self: ...

class MultivariateHypergeometric(Family):
    def __new__(cls, counts: ArrayLike, draws: ArrayLike) -> Self: ...

class MultivariateNormal(Family):
    def __new__(cls, loc: ArrayLike, covariance: ArrayLike | None = None, *, cholesky: ArrayLike | None = None, precision: ArrayLike | None = None) -> Self: ...

class MultivariateStudentT(Family):
    def __new__(cls, df: ArrayLike, loc: ArrayLike, scale_matrix: ArrayLike | None = None, *, cholesky: ArrayLike | None = None) -> Self: ...

class NormalInverseGamma(Family):
    def __new__(cls, loc: ArrayLike, weight: ArrayLike, concentration: ArrayLike, scale: ArrayLike) -> Self: ...

class OneHotCategorical(Family):
    def __new__(cls, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> Self: ...

class StudentTCopula(Family):
    def __new__(cls, df: ArrayLike, correlation: ArrayLike | None = None, *, cholesky: ArrayLike | None = None) -> Self: ...

class UniformOrthogonal(Family):
    def __new__(cls, dimension: ArrayLike) -> Self: ...

class UniformSphere(Family):
    def __new__(cls, dimension: ArrayLike) -> Self: ...

class UnnormalizedMultinomial(Family):
    def __new__(cls, logits: ArrayLike) -> Self: ...

class VonMisesFisher(Family):
    def __new__(cls, loc: ArrayLike, concentration: ArrayLike) -> Self: ...

class Wishart(Family):
    def __new__(cls, df: ArrayLike, scale_matrix: ArrayLike | None = None, *, cholesky: ArrayLike | None = None) -> Self: ...

class ZeroSumNormal(Family):
    def __new__(cls, dimension: ArrayLike, scale: ArrayLike) -> Self: ...

class Censored(Distribution):
    def __new__(cls, base: Distribution, low: ArrayLike | None = None, high: ArrayLike | None = None) -> Self: ...

class Hurdle(Distribution):
    def __new__(cls, base: Distribution, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> Self: ...

class Independent(Distribution):
    def __new__(cls, base: Distribution, axes: ArrayLike) -> Self: ...

class Joined(Distribution):
    def __new__(cls, marginals: Sequence[Distribution], copula: Distribution) -> Self: ...

class Mixture(Distribution):
    def __new__(cls, components: Distribution | Sequence[Distribution], probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> Self: ...

class Transformed(Distribution):
    def __new__(cls, base: Distribution, transform: Transform | Sequence[Transform]) -> Self: ...

class Truncated(Distribution):
    def __new__(cls, base: Distribution, low: ArrayLike | None = None, high: ArrayLike | None = None) -> Self: ...

class ZeroInflated(Distribution):
    def __new__(cls, base: Distribution, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> Self: ...
