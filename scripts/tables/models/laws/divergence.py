"""KL(p || q) in closed form, for two laws of one family."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from mpmath import mp

from ...laws.shared import log_chances
from ...numerics.matrices import trace_ratio
from ...numerics.reals import HALF, INF, ONE, ZERO, Real, exp, times
from .definite import Lkj, LkjCholesky, Wishart
from .elliptical import Normal
from .simplex import Dirichlet
from .tallies import Multinomial, log_weights

Params: TypeAlias = dict[str, Any]
Pair: TypeAlias = tuple[Real, Real]


def _normal(p: Pair, q: Pair) -> Real:
    (m, s), (n, t) = p, q
    return mp.log(t / s) + (s * s + (m - n) ** 2) / (2 * t * t) - HALF


def _gamma(p: Pair, q: Pair) -> Real:
    (a, r), (b, s) = p, q
    shapes = (a - b) * mp.digamma(a) - mp.loggamma(a) + mp.loggamma(b)
    return shapes + b * mp.log(r / s) + a * (s - r) / r


def _laplace(p: Pair, q: Pair) -> Real:
    (m, s), (n, t) = p, q
    return mp.log(t / s) + (abs(m - n) + s * exp(-abs(m - n) / s)) / t - 1


def _cauchy(p: Pair, q: Pair) -> Real:
    (m, s), (n, t) = p, q
    return mp.log(((s + t) ** 2 + (m - n) ** 2) / (4 * s * t))


def _gumbel(p: Pair, q: Pair) -> Real:
    (m, s), (n, t) = p, q
    shift, ratio = (m - n) / t, s / t
    return mp.euler * (ratio - 1) - mp.log(ratio) + shift + exp(mp.loggamma(1 + ratio) - shift) - 1


def _pareto(p: Pair, q: Pair) -> Real:
    (a, s), (b, t) = p, q
    return INF if s < t else b * mp.log(s / t) + mp.log(a / b) + b / a - 1


def _uniform(p: Pair, q: Pair) -> Real:
    (a, b), (c, d) = p, q
    return mp.log((d - c) / (b - a)) if c <= a and b <= d else INF


def _inverse_gaussian(p: Pair, q: Pair) -> Real:
    (m, a), (n, b) = p, q
    return (mp.log(a / b) + b / a - 1 + b * (m - n) ** 2 / (m * n * n)) / 2


def _von_mises(p: Pair, q: Pair) -> Real:
    (m, a), (n, b) = p, q
    length = mp.besseli(1, a) / mp.besseli(0, a)
    return mp.log(mp.besseli(0, b) / mp.besseli(0, a)) + length * (a - b * mp.cos(m - n))


def _poisson(log_a: Real, log_b: Real) -> Real:
    return times(exp(log_a), log_a - log_b) - exp(log_a) + exp(log_b)


def _categorical(p: Sequence[Real], q: Sequence[Real]) -> Real:
    """From log masses."""
    return mp.fsum(exp(a) * (a - b) for a, b in zip(p, q, strict=True) if a > -INF)


def _chances(p: Params) -> Pair:
    logits = p.get("logits")
    if "mean" in p or "log_mean" in p:
        logits = mp.log(p["successes"]) - (mp.log(p["mean"]) if "mean" in p else p["log_mean"])
    return log_chances(p.get("probs"), logits)


def _trials(p: Params, q: Params) -> Real:
    """The expected number of trials times the divergence of one."""
    return times(p.get("total_count", ONE), _categorical(_chances(p), _chances(q)))


def _waiting(p: Params, q: Params) -> Real:
    return p.get("successes", ONE) * exp(-_chances(p)[0]) * _trials(p, q)


def _through(
    formula: Callable[[Any, Any], Real], reduce: Callable[[Params], Any]
) -> Callable[[Params, Params], Real]:
    """A divergence is unchanged by a bijection, so many families share a formula."""
    return lambda p, q: formula(reduce(p), reduce(q))


def _loc_scale(p: Params) -> Pair:
    return p.get("loc", ZERO), p.get("scale") or exp(p["log_scale"])


def _dirichlet(p: Dirichlet, q: Dirichlet) -> Real:
    return q.log_norm - p.log_norm + mp.fdot([a - b for a, b in zip(p.a, q.a)], p.mean_logs())


def _joint_normal(p: Normal, q: Normal) -> Real:
    spread = trace_ratio(p.factor, q.factor) - p.size + q.log_det - p.log_det
    return (spread + q.square_distance(p.loc)) / 2


def _multinomial(p: Multinomial, q: Multinomial) -> Real:
    return times(p.count, _categorical(p.logs, q.logs))


def _by_entropies(p: Wishart | Lkj | LkjCholesky, q: Any) -> Real:
    return p.cross_entropy(q) - p.entropy()


# These take the parameters of the two laws.
SCALAR: dict[str, Callable[[Params, Params], Real]] = {
    "normal": _through(_normal, _loc_scale),
    "log_normal": _through(_normal, _loc_scale),
    "logit_normal": _through(_normal, _loc_scale),
    "half_normal": _through(_normal, _loc_scale),
    "rayleigh": _through(_gamma, lambda p: (ONE, p["scale"] ** -2)),
    "exponential": _through(_gamma, lambda p: (ONE, p["rate"])),
    "gamma": _through(_gamma, lambda p: (p["concentration"], p.get("rate") or 1 / p["scale"])),
    "chi_squared": _through(_gamma, lambda p: (p["df"] / 2, ONE)),
    "chi": _through(_gamma, lambda p: (p["df"] / 2, ONE)),
    "inverse_gamma": _through(_gamma, lambda p: (p["concentration"], p["scale"])),
    "beta": _through(_dirichlet, lambda p: Dirichlet([p["alpha"], p["beta"]])),
    "laplace": _through(_laplace, _loc_scale),
    "cauchy": _through(_cauchy, _loc_scale),
    "half_cauchy": _through(_cauchy, _loc_scale),
    "gumbel": _through(_gumbel, _loc_scale),
    "weibull": _through(_gumbel, lambda p: (-mp.log(p["scale"]), 1 / p["concentration"])),
    "frechet": _through(_gumbel, lambda p: (mp.log(p["scale"]), 1 / p["concentration"])),
    "pareto": _through(_pareto, lambda p: (p["concentration"], p["scale"])),
    "uniform": _through(_uniform, lambda p: (p["low"], p["high"])),
    "inverse_gaussian": _through(_inverse_gaussian, lambda p: (p["mean"], p["concentration"])),
    "von_mises": _through(_von_mises, lambda p: (p["loc"], p["concentration"])),
    "bernoulli": _trials,
    "binomial": _trials,
    "poisson": _through(_poisson, lambda p: mp.log(p["rate"]) if "rate" in p else p["log_rate"]),
    "geometric": _waiting,
    "negative_binomial": _waiting,
    "discrete_uniform": _through(_uniform, lambda p: (p["low"], p["high"] + 1)),
    "categorical": _through(_categorical, lambda p: log_weights(**p)),
}

# These take the two laws.
JOINT: dict[str, Callable[[Any, Any], Real]] = {
    "one_hot_categorical": _multinomial,
    "multinomial": _multinomial,
    "dirichlet": _dirichlet,
    "multivariate_normal": _joint_normal,
    "low_rank_multivariate_normal": _joint_normal,
    "matrix_normal": _joint_normal,
    "logistic_normal": lambda p, q: _joint_normal(p.normal, q.normal),
    "wishart": _by_entropies,
    "inverse_wishart": _by_entropies,
    "lkj_cholesky": _by_entropies,
    "lkj": _by_entropies,
}
