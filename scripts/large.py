"""The Python side of `cargo bench --bench large`, which starts it, on one thread.

It says "ready" or "missing", and answers each row with a time in nanoseconds.
"""

import functools
import importlib
import os
import sys
import time
from collections.abc import Callable
from typing import Any

ROWS = 1000


def best(work: Callable[[], object]) -> int:
    def once() -> int:
        start = time.perf_counter_ns()
        work()
        return time.perf_counter_ns() - start

    return min(once() for _ in range(3))


def vectors(np: Any, linalg: Any, work: str, d: int) -> int:
    rng, factor = np.random.Generator(np.random.SFC64(1)), np.linalg.cholesky(0.5 + 0.5 * np.eye(d))

    def draw() -> Any:
        return 1 + rng.standard_normal((ROWS, d)) @ factor.T

    x = draw()

    def score() -> Any:
        z = linalg.solve_triangular(factor, (x - 1).T, lower=True, check_finite=False)
        return -0.5 * np.einsum("ij,ij->j", z, z)

    return best(draw if work == "draws" else score)


def mixture(learn: Any, x: Any, log_likelihood: float) -> int:
    """At the loosest tolerance that comes near a log-likelihood."""
    for digits in range(3, 14):
        model = learn.GaussianMixture(2, tol=10.0**-digits, max_iter=10_000, random_state=1)
        if model.fit(x).score(x) * len(x) > log_likelihood - 0.01:
            break
    return best(functools.partial(model.fit, x))


def main(path: str) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    try:
        np, linalg, learn = map(
            importlib.import_module, ["numpy", "scipy.linalg", "sklearn.mixture"]
        )
    except ImportError:
        print("missing")
        return
    print("ready", flush=True)
    for line in sys.stdin:
        work, number = line.split()
        if work == "em":
            print(mixture(learn, np.fromfile(path)[:, None], float(number)), flush=True)
        else:
            print(vectors(np, linalg, work, int(number)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
