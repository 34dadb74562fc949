"""How SciPy's families map to ours."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import families as f
from ._native import Distribution
from .transforms import Affine

Build = Callable[..., Distribution]

# From the shapes, the location and the scale.
PLACED: dict[str, Build] = {
    "cauchy": f.Cauchy,
    "exponnorm": lambda k, loc, s: f.ExpModifiedNormal(loc, s, 1 / (k * s)),
    "genextreme": lambda c, loc, s: f.GeneralizedExtremeValue(loc, s, -c),
    "genhyperbolic": lambda p, a, b, loc, s: f.GeneralizedHyperbolic(loc, s, p, a, b),
    "gennorm": lambda beta, loc, s: f.GeneralizedNormal(loc, s, beta),
    "genpareto": lambda c, loc, s: f.GeneralizedPareto(loc, s, c),
    "gumbel_r": f.Gumbel,
    "jf_skew_t": f.JonesFaddyT,
    "johnsonsb": lambda a, b, loc, s: f.JohnsonSb(loc, loc + s, a, b),
    "johnsonsu": lambda a, b, loc, s: f.JohnsonSu(loc, s, a, b),
    "laplace": f.Laplace,
    "laplace_asymmetric": lambda kappa, loc, s: f.AsymmetricLaplace(loc, s, kappa),
    "levy": f.Levy,
    "logistic": f.Logistic,
    "moyal": f.Moyal,
    "norm": f.Normal,
    "norminvgauss": lambda a, b, loc, s: f.NormalInverseGaussian(loc, s, a, b),
    "skewnorm": lambda a, loc, s: f.SkewNormal(loc, s, a),
    "t": f.StudentT,
    "triang": lambda c, loc, s: f.Triangular(loc, loc + c * s, loc + s),
    "truncnorm": lambda a, b, loc, s: f.TruncatedNormal(loc, s, loc + a * s, loc + b * s),
    "uniform": lambda loc, s: f.Uniform(loc, loc + s),
}
# From the shapes and the scale.
SCALED: dict[str, Build] = {
    "betaprime": f.BetaPrime,
    "burr": f.Dagum,
    "burr12": f.Burr,
    "expon": lambda s: f.Exponential(scale=s),
    "fatiguelife": f.BirnbaumSaunders,
    "fisk": f.LogLogistic,
    "foldnorm": lambda c, s: f.FoldedNormal(c * s, s),
    "gamma": lambda a, s: f.Gamma(a, scale=s),
    "gengamma": f.GeneralizedGamma,
    "geninvgauss": f.GeneralizedInverseGaussian,
    "gompertz": lambda c, s: f.Gompertz(c, 1 / s),
    "halfcauchy": f.HalfCauchy,
    "halfnorm": f.HalfNormal,
    "invgamma": f.InverseGamma,
    "invgauss": lambda mu, s: f.InverseGaussian(mu * s, s),
    "invweibull": f.Frechet,
    "kstwobign": f.Kolmogorov,
    "lognorm": lambda sigma, s: f.LogNormal(np.log(s), sigma),
    "loguniform": lambda a, b, s: f.LogUniform(a * s, b * s),
    "lomax": lambda c, s: f.BetaPrime(1.0, c, s),
    "maxwell": lambda s: f.Nakagami(1.5, 3 * s * s),
    "nakagami": lambda nu, s: f.Nakagami(nu, s * s),
    "pareto": f.Pareto,
    "rayleigh": f.Rayleigh,
    "rice": lambda b, s: f.Rice(b * s, s),
    "weibull_min": f.Weibull,
}
# From the shapes alone.
STANDARD: dict[str, Build] = {
    "beta": f.Beta,
    "chi": f.Chi,
    "chi2": f.ChiSquared,
    "f": f.FisherF,
    "irwinhall": lambda n: f.IrwinHall(_whole(n)),
    "ksone": lambda n: f.KolmogorovSmirnovOneSided(_whole(n)),
    "kstwo": lambda n: f.KolmogorovSmirnov(_whole(n)),
    "loggamma": lambda c: f.ExpGamma(c, 1.0),
    "ncf": f.NoncentralF,
    "nct": f.NoncentralT,
    "ncx2": f.NoncentralChiSquared,
    "studentized_range": lambda k, df: f.StudentizedRange(_whole(k), df),
}
COUNTS: dict[str, Build] = {
    "bernoulli": f.Bernoulli,
    "betabinom": lambda n, a, b: f.BetaBinomial(_whole(n), a, b),
    "betanbinom": f.BetaNegativeBinomial,
    "binom": lambda n, p: f.Binomial(_whole(n), p),
    "dlaplace": lambda a: f.DiscreteLaplace(0, a),
    # A geometric has no memory, so this is the one that counts from 1.
    "geom": lambda p: f.Truncated(f.Geometric(p), low=1),
    "hypergeom": lambda *counts: f.Hypergeometric(*map(_whole, counts)),
    "logser": f.LogSeries,
    "nbinom": f.NegativeBinomial,
    "poisson": f.Poisson,
    "randint": lambda low, high: f.DiscreteUniform(_whole(low), _whole(high) - 1),
    "skellam": f.Skellam,
    "yulesimon": f.YuleSimon,
    "zipf": f.Zeta,
    "zipfian": lambda a, n: f.Zipf(_whole(n), a),
}
VECTORS: dict[str, Build] = {
    "dirichlet_frozen": lambda own: f.Dirichlet(np.asarray(own.alpha, float)),
    "invwishart_frozen": lambda own: f.InverseWishart(float(own.df), own.scale),
    "multinomial_frozen": lambda own: f.Multinomial(own.n, own.p),
    "multivariate_normal_frozen": lambda own: f.MultivariateNormal(own.mean, own.cov),
    "multivariate_t_frozen": lambda own: f.MultivariateStudentT(float(own.df), own.loc, own.shape),
    "wishart_frozen": lambda own: f.Wishart(float(own.df), own.scale),
}


def _whole(value: Any) -> Any:
    if not np.all((value == np.round(value)) & (abs(value) <= 2**53)):
        raise ValueError(f"expected whole numbers, not {value}")
    return value.astype(np.int64)


def from_scipy(frozen: Any) -> Distribution:
    """The distribution of a frozen one of `scipy.stats`, in float64.

    A location or scale that our family lacks becomes an affine transform.
    """
    if vector := VECTORS.get(type(frozen).__name__):
        return vector(frozen)
    if not hasattr(frozen, "dist") or not hasattr(frozen, "kwds"):
        raise TypeError("expected a frozen distribution, such as `scipy.stats.gamma(2.0)`")
    name, names = frozen.dist.name, (frozen.dist.shapes or "").replace(",", " ").split()
    names += ["loc", "scale"]
    given = {"loc": 0, "scale": 1} | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    *shapes, loc, scale = (np.asarray(given[own], np.float64) for own in names)
    # A user's subclass may have any name.
    name = name if type(frozen.dist).__module__.startswith("scipy.") else type(frozen.dist).__name__
    name = {"erlang": "gamma", "reciprocal": "loguniform"}.get(name, name)
    if name in PLACED:
        return PLACED[name](*shapes, loc, scale)
    if name in COUNTS:
        if loc.any():
            raise ValueError(f"a count cannot be shifted, so the `loc` of {name} must be 0")
        return COUNTS[name](*np.broadcast_arrays(loc, *shapes)[1:] if loc.ndim else shapes)
    if name in SCALED:
        base, scale = SCALED[name](*shapes, scale), np.ones(())
    elif name in STANDARD:
        base = STANDARD[name](*shapes)
    else:
        raise TypeError(f"SciPy's `{name}` has no conversion")
    if not np.all(scale > 0):
        raise ValueError(f"`scale` must be positive, not {scale}")
    is_plain = loc.ndim == scale.ndim == 0 and loc == 0 and scale == 1
    return base if is_plain else f.Transformed(base, Affine(loc, scale))
