"""The Python side of `cargo bench --bench tasks`, which starts it, on one thread.

It says "ready" or "missing", and answers each row with a time in nanoseconds.
"""

import importlib
import os
import sys
import timeit
from collections.abc import Callable
from typing import Any

Rows = dict[str, Callable[[], object]]
LEN = 100_000


def scipy_rows(np: Any, stats: Any, linalg: Any) -> Rows:
    rng = np.random.Generator(np.random.SFC64(1))
    x, a, gamma = rng.standard_normal(LEN), rng.uniform(0.5, 3, LEN), stats.gamma(2.5)
    events, equal = rng.standard_normal((10_000, 10)), 0.5 + 0.5 * np.eye(10)
    factor, cuts = np.linalg.cholesky(equal), np.linspace(0, 1, 201)

    def box(d: int) -> Any:
        # Its tolerance is three standard errors, and ours one, relative to about a third.
        normal = stats.multivariate_normal(cov=equal[:d, :d], abseps=1e-5)
        return normal.cdf(np.full(d, 2.0), lower_limit=np.full(d, -1.0))

    def distances() -> Any:
        return np.linalg.norm(linalg.solve_triangular(factor, events.T, lower=True), axis=0)

    return {
        "Kolmogorov-Smirnov, 10^5 rows": lambda: stats.ks_1samp(x, stats.norm.cdf),
        "Kolmogorov-Smirnov, 100 rows": lambda: stats.ks_1samp(x[:100], stats.norm.cdf),
        "two samples of 10^4": lambda: stats.ks_2samp(x[:10_000], x[10_000:20_000]),
        "two samples of 7,000 and 9,000": lambda: stats.ks_2samp(x[:7000], x[7000:16_000]),
        "Anderson-Darling, 10^5 rows": lambda: stats.anderson(x, method="interpolate"),
        "chi-squared, 10^5 rows": lambda: stats.chisquare(np.histogram(x, stats.norm.ppf(cuts))[0]),
        "bootstrap, 999 of 100 rows": lambda: stats.goodness_of_fit(
            stats.norm, x[:100], n_mc_samples=999
        ),
        "Q-Q points, 10^5 rows": lambda: stats.probplot(x, fit=False),
        "expectation": lambda: gamma.expect(np.sqrt),
        "expected shortfall": lambda: gamma.expect(lb=gamma.ppf(0.99), conditional=True),
        "hazard, 10^5": lambda: np.exp(gamma.logpdf(a) - gamma.logsf(a)),
        "central interval, 10^5": lambda: gamma.interval(a / 3.1),
        "Mahalanobis, 10^4 of 10": distances,
        "box in 2 dimensions": lambda: box(2),
        "box in 10 dimensions": lambda: box(10),
        "gamma by inversion, 10^5": lambda: gamma.ppf(rng.random(LEN)),
        "Sobol points, 2^16 of 16": lambda: stats.qmc.Sobol(16).random(2**16),
        "normal Sobol points, 2^16 of 16": lambda: stats.qmc.MultivariateNormalQMC(
            np.zeros(16)
        ).random(2**16),
    }


def torch_rows(torch: Any) -> Rows:
    torch.set_num_threads(1)
    all_of = torch.distributions
    all_of.Distribution.set_default_validate_args(False)
    params = [(0.5 + 2.5 * torch.rand(LEN, dtype=torch.float64)).requires_grad_() for _ in range(4)]
    rows = [torch.randn(1000, 100, dtype=torch.float64, requires_grad=True) for _ in range(2)]
    logits, plain = 3 * torch.randn(128_000), torch.no_grad()

    def kl(p: Any, q: Any) -> Any:
        return all_of.kl_divergence(p(*params[:2]), q(*params[2:]))

    def of_classes() -> Any:
        return all_of.kl_divergence(*(all_of.Categorical(logits=own) for own in rows))

    def slopes(values: Any, inputs: list[Any]) -> Any:
        return torch.autograd.grad(values.sum(), inputs)

    def draw(own: Any, count: int = 1) -> Any:
        return torch.multinomial(own.softmax(0), count)

    def nucleus() -> Any:
        masses, classes = logits.softmax(0).sort(descending=True)
        return classes[torch.multinomial(masses * (masses.cumsum(0) - masses < 0.9), 1)]

    normal, gamma = all_of.Normal, all_of.Gamma
    return {
        "KL, 10^5 normals": plain(lambda: kl(normal, normal)),
        "KL, 10^5 gammas": plain(lambda: kl(gamma, gamma)),
        "KL, 10^5 normals to Laplaces": plain(lambda: kl(normal, all_of.Laplace)),
        "KL, 1,000 of 100 classes": plain(of_classes),
        "KL gradient, 10^5 normals": lambda: slopes(kl(normal, normal), params),
        "KL gradient, 10^5 gammas": lambda: slopes(kl(gamma, gamma), params),
        "KL gradient, 1,000 of 100 classes": lambda: slopes(of_classes(), rows),
        "entropy gradient, 10^5 gammas": lambda: slopes(gamma(*params[:2]).entropy(), params[:2]),
        "entropy gradient, 1,000 of 100 classes": lambda: slopes(
            all_of.Categorical(logits=rows[0]).entropy(), rows[:1]
        ),
        "128,000 logits": lambda: draw(logits),
        "128,000 logits, top 50": lambda: draw(logits.topk(50).values),
        "128,000 logits, top 0.9": nucleus,
        "128,000 logits, 10 different": lambda: draw(logits, 10),
    }


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    try:
        *scipy, torch = map(
            importlib.import_module, ["numpy", "scipy.stats", "scipy.linalg", "torch"]
        )
    except ImportError:
        print("missing")
        return
    rows = scipy_rows(*scipy) | torch_rows(torch)
    print("ready", flush=True)
    for line in sys.stdin:
        print(1e9 * min(timeit.repeat(rows[line.strip()], number=1, repeat=7)), flush=True)


if __name__ == "__main__":
    main()
