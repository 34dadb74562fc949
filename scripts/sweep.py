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

TURN_NS = 20_000_000
METHODS = {"cdf": "cdf", "sf": "sf", "quantile": "ppf", "isf": "isf"}


def frozen(st: Any, family: str, params: dict[str, Any]) -> Any:
    """SciPy's distribution for the parameters of a constructor `new`, if it has one."""
    laws = {
        "asymmetric_laplace": lambda loc, scale, asymmetry: st.laplace_asymmetric(
            asymmetry, loc, scale
        ),
        "bernoulli": lambda probs: st.bernoulli(probs),
        "beta": lambda alpha, beta: st.beta(alpha, beta),
        "beta_binomial": lambda total_count, alpha, beta: st.betabinom(total_count, alpha, beta),
        "beta_negative_binomial": lambda successes, alpha, beta: st.betanbinom(
            successes, alpha, beta
        ),
        "beta_prime": lambda alpha, beta, scale: st.betaprime(alpha, beta, scale=scale),
        "binomial": lambda total_count, probs: st.binom(total_count, probs),
        "birnbaum_saunders": lambda spread, scale: st.fatiguelife(spread, scale=scale),
        "burr": lambda concentration, power, scale: st.burr12(concentration, power, scale=scale),
        "categorical": lambda probs: st.rv_discrete(values=(range(len(probs)), probs)),
        "cauchy": st.cauchy,
        "chi": st.chi,
        "chi_squared": st.chi2,
        "dagum": lambda concentration, power, scale: st.burr(concentration, power, scale=scale),
        "discrete_laplace": lambda loc, rate: st.dlaplace(rate, loc),
        "discrete_uniform": lambda low, high: st.randint(low, high + 1),
        "exp_gamma": lambda concentration, rate: st.loggamma(concentration, -math.log(rate)),
        "exp_modified_normal": lambda loc, scale, rate: st.exponnorm(
            1 / (scale * rate), loc, scale
        ),
        "exponential": lambda rate: st.expon(scale=1 / rate),
        "fisher_f": lambda df1, df2: st.f(df1, df2),
        "fisher_noncentral_hypergeometric": lambda population, successes, draws, odds: (
            st.nchypergeom_fisher(population, successes, draws, odds)
        ),
        "folded_normal": lambda loc, scale: st.foldnorm(loc / scale, scale=scale),
        "frechet": lambda concentration, scale: st.invweibull(concentration, scale=scale),
        "gamma": lambda concentration, rate: st.gamma(concentration, scale=1 / rate),
        "generalized_extreme_value": lambda loc, scale, tail: st.genextreme(-tail, loc, scale),
        "generalized_gamma": lambda concentration, power, scale: st.gengamma(
            concentration, power, scale=scale
        ),
        "generalized_hyperbolic": lambda loc, scale, index, steepness, skew: st.genhyperbolic(
            index, steepness, skew, loc, scale
        ),
        "generalized_inverse_gaussian": lambda index, concentration, scale: st.geninvgauss(
            index, concentration, scale=scale
        ),
        "generalized_normal": lambda loc, scale, power: st.gennorm(power, loc, scale),
        "generalized_pareto": lambda loc, scale, tail: st.genpareto(tail, loc, scale),
        "geometric": lambda probs: st.geom(probs, loc=-1),
        "gompertz": lambda concentration, rate: st.gompertz(concentration, scale=1 / rate),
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
        "irwin_hall": lambda count: st.irwinhall(count),
        "johnson_sb": lambda low, high, shift, concentration: st.johnsonsb(
            shift, concentration, low, high - low
        ),
        "johnson_su": lambda loc, scale, shift, concentration: st.johnsonsu(
            shift, concentration, loc, scale
        ),
        "jones_faddy_t": lambda alpha, beta, loc, scale: st.jf_skew_t(alpha, beta, loc, scale),
        "kolmogorov": st.kstwobign,
        "kolmogorov_smirnov": lambda count: st.kstwo(count),
        "kolmogorov_smirnov_one_sided": lambda count: st.ksone(count),
        "laplace": st.laplace,
        "levy": st.levy,
        "log_logistic": lambda concentration, scale: st.fisk(concentration, scale=scale),
        "log_normal": lambda loc, scale: st.lognorm(scale, scale=math.exp(loc)),
        "log_series": lambda probs: st.logser(probs),
        "log_uniform": lambda low, high: st.loguniform(low, high),
        "logistic": st.logistic,
        "logit_normal": lambda loc, scale: st.johnsonsb(-loc / scale, 1 / scale),
        "moyal": st.moyal,
        "nakagami": lambda concentration, spread: st.nakagami(
            concentration, scale=math.sqrt(spread)
        ),
        "negative_binomial": lambda successes, probs: st.nbinom(successes, probs),
        "noncentral_chi_squared": lambda df, noncentrality: st.ncx2(df, noncentrality),
        "noncentral_f": lambda df1, df2, noncentrality: st.ncf(df1, df2, noncentrality),
        "noncentral_t": lambda df, noncentrality: st.nct(df, noncentrality),
        "normal": st.norm,
        "normal_inverse_gaussian": lambda loc, scale, steepness, skew: st.norminvgauss(
            steepness, skew, loc, scale
        ),
        "pareto": lambda concentration, scale: st.pareto(concentration, scale=scale),
        "poisson": lambda rate: st.poisson(rate),
        "poisson_binomial": lambda probs: st.poisson_binom(probs),
        "rayleigh": st.rayleigh,
        "rice": lambda distance, scale: st.rice(distance / scale, scale=scale),
        "skellam": lambda rate1, rate2: st.skellam(rate1, rate2),
        "skew_normal": lambda loc, scale, skew: st.skewnorm(skew, loc, scale),
        "stable": lambda stability, skew, loc, scale: st.levy_stable(
            stability, skew, loc - skew * scale * math.tan(math.pi * stability / 2), scale
        ),
        "student_t": st.t,
        "studentized_range": lambda groups, df: st.studentized_range(groups, df),
        "triangular": lambda low, mode, high: st.triang(
            (mode - low) / (high - low), low, high - low
        ),
        "truncated_normal": lambda loc, scale, low, high: st.truncnorm(
            (low - loc) / scale, (high - loc) / scale, loc, scale
        ),
        "uniform": lambda low, high: st.uniform(low, high - low),
        "von_mises": lambda loc, concentration: st.vonmises(concentration, loc),
        "wallenius_noncentral_hypergeometric": lambda population, successes, draws, odds: (
            st.nchypergeom_wallenius(population, successes, draws, odds)
        ),
        "weibull": lambda concentration, scale: st.weibull_min(concentration, scale=scale),
        "wrapped_cauchy": lambda loc, resultant: st.wrapcauchy(resultant, loc),
        "yule_simon": lambda concentration: st.yulesimon(concentration),
        "zeta": lambda exponent: st.zipf(exponent),
        "zipf": lambda count, exponent: st.zipfian(exponent, count),
    }
    return laws[family](**params) if family in laws else None


def turn(method: Any, points: Any) -> float:
    size, best = 8, float("inf")
    while True:
        first = time.perf_counter_ns()
        method(points[:size])
        took = time.perf_counter_ns() - first
        best = min(best, took / size)
        if size >= len(points) or took > TURN_NS:
            return best
        size = min(8 * size, len(points))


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
        name = METHODS.get(op, "logpmf" if hasattr(getattr(law, "dist", law), "pmf") else "logpdf")
        print(turn(getattr(law, name), np.fromfile(path)) if law else "none", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
