"""The SciPy side of `cargo bench --bench sweep`, which starts it.

It says "ready" or "missing". To a line with an operation and a spec, it answers with a time in
nanoseconds an element, or "none". Slow operations are timed on fewer elements.
"""

import importlib
import json
import math
import sys
import time
from typing import Any

LEN = 32_768
TURN_NS = 20_000_000
METHODS = {"cdf": "cdf", "sf": "sf", "quantile": "ppf", "isf": "isf"}


def frozen(st: Any, family: str, params: dict[str, Any]) -> Any:
    """SciPy's distribution for the parameters of a constructor `new`, if it has one."""
    laws = {
        "bernoulli": lambda probs: st.bernoulli(probs),
        "beta": lambda alpha, beta: st.beta(alpha, beta),
        "beta_binomial": lambda total_count, alpha, beta: st.betabinom(total_count, alpha, beta),
        "binomial": lambda total_count, probs: st.binom(total_count, probs),
        "categorical": lambda probs: st.rv_discrete(values=(range(len(probs)), probs)),
        "cauchy": st.cauchy,
        "chi": st.chi,
        "chi_squared": st.chi2,
        "discrete_uniform": lambda low, high: st.randint(low, high + 1),
        "exponential": lambda rate: st.expon(scale=1 / rate),
        "fisher_f": lambda df1, df2: st.f(df1, df2),
        "folded_normal": lambda loc, scale: st.foldnorm(loc / scale, scale=scale),
        "frechet": lambda concentration, scale: st.invweibull(concentration, scale=scale),
        "gamma": lambda concentration, rate: st.gamma(concentration, scale=1 / rate),
        "generalized_extreme_value": lambda loc, scale, tail: st.genextreme(-tail, loc, scale),
        "generalized_pareto": lambda loc, scale, tail: st.genpareto(tail, loc, scale),
        "geometric": lambda probs: st.geom(probs, loc=-1),
        "gumbel": st.gumbel_r,
        "half_cauchy": st.halfcauchy,
        "half_normal": st.halfnorm,
        "hypergeometric": lambda population, successes, draws: st.hypergeom(
            population, successes, draws
        ),
        "inverse_gamma": lambda concentration, scale: st.invgamma(concentration, scale=scale),
        "inverse_gaussian": lambda mean, concentration: st.invgauss(
            mean / concentration, scale=concentration
        ),
        "laplace": st.laplace,
        "levy": st.levy,
        "log_logistic": lambda concentration, scale: st.fisk(concentration, scale=scale),
        "log_normal": lambda loc, scale: st.lognorm(scale, scale=math.exp(loc)),
        "logistic": st.logistic,
        "logit_normal": lambda loc, scale: st.johnsonsb(-loc / scale, 1 / scale),
        "negative_binomial": lambda successes, probs: st.nbinom(successes, probs),
        "normal": st.norm,
        "pareto": lambda concentration, scale: st.pareto(concentration, scale=scale),
        "poisson": lambda rate: st.poisson(rate),
        "rayleigh": st.rayleigh,
        "skew_normal": lambda loc, scale, skew: st.skewnorm(skew, loc, scale),
        "student_t": st.t,
        "triangular": lambda low, mode, high: st.triang(
            (mode - low) / (high - low), low, high - low
        ),
        "truncated_normal": lambda loc, scale, low, high: st.truncnorm(
            (low - loc) / scale, (high - loc) / scale, loc, scale
        ),
        "uniform": lambda low, high: st.uniform(low, high - low),
        "von_mises": lambda loc, concentration: st.vonmises(concentration, loc),
        "weibull": lambda concentration, scale: st.weibull_min(concentration, scale=scale),
        "zipf": lambda count, exponent: st.zipfian(exponent, count),
    }
    return laws[family](**params) if family in laws else None


def turn(method: Any, points: Any) -> float:
    size, best = 64, float("inf")
    while True:
        first = time.perf_counter_ns()
        method(points[:size])
        took = time.perf_counter_ns() - first
        best = min(best, took / size)
        if size >= LEN or took > TURN_NS:
            return best
        size *= 8


def main(path: str) -> None:
    try:
        np, st = importlib.import_module("numpy"), importlib.import_module("scipy.stats")
    except ImportError:
        print("missing")
        return
    print("ready", flush=True)
    for line in sys.stdin:
        op, _, text = line.partition(" ")
        spec = json.loads(text)
        law = frozen(st, spec["family"], spec["params"])
        print(turn(getattr(law, METHODS[op]), np.fromfile(path)) if law else "none", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
