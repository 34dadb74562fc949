"""The Python half of `cargo bench --bench python`. It is given a length, and Rust's seconds."""

import sys
import time
import timeit
from collections.abc import Callable

import variate
import variate.dask
from distributed import Client, LocalCluster
from scipy import stats


def best(work: Callable[[], object], calls: int, rounds: int) -> float:
    return min(timeit.repeat(work, number=calls, repeat=rounds)) / calls


def on_workers(count: int) -> float:
    """The seconds for the sum of 2^30 gamma draws, on workers of one thread each."""
    options = {"threads_per_worker": 1, "dashboard_address": None, "env": {"RAYON_NUM_THREADS": 1}}
    with LocalCluster(n_workers=count, **options) as cluster, Client(cluster):
        for length in [2**25, 2**30]:
            start = time.perf_counter()
            draws = variate.dask.sample(variate.Gamma(2.5, 1), variate.Stream(1), length, 2**23)
            draws.sum().compute()
        return time.perf_counter() - start


def main() -> None:
    length, rust = int(sys.argv[1]), map(float, sys.argv[2:])
    normal, gamma, stream = variate.Normal(0.5, 2), variate.Gamma(2.5, 1), variate.Stream(1)
    x, peer = gamma.sample(stream, length), stats.norm(0.5, 2)
    bulk = {
        "normal draws": lambda: normal.sample(stream, length),
        "gamma draws": lambda: gamma.sample(stream, length),
        "normal `log_prob`": lambda: normal.log_prob(x),
        "gamma cdf": lambda: gamma.cdf(x),
    }
    print("| 2^20 values | ms | over Rust's time |\n|---|---|---|")
    for (name, work), other in zip(bulk.items(), rust, strict=True):
        own = best(work, 1, 100)
        print(f"| {name} | {own * 1e3:.2f} | {own / other:.2f} |")
    small = {
        "`log_prob`": (lambda: normal.log_prob(0.3), lambda: peer.logpdf(0.3)),
        "`cdf`": (lambda: normal.cdf(0.3), lambda: peer.cdf(0.3)),
        "`quantile`": (lambda: normal.quantile(0.3), lambda: peer.ppf(0.3)),
        "`mean`": (normal.mean, peer.mean),
        "`sample`": (lambda: normal.sample(stream), peer.rvs),
        "the constructor": (lambda: variate.Normal(0.5, 2), lambda: stats.norm(0.5, 2)),
    }
    print("\n| on one number, under a normal | µs | SciPy |\n|---|---|---|")
    for name, ways in small.items():
        print(
            f"| {name} | {best(ways[0], 2000, 9) * 1e6:.2f} | {best(ways[1], 100, 9) * 1e6:.0f} |"
        )
    one, two = on_workers(1), on_workers(2)
    print(f"\nOne worker takes {one:.1f} s and two {two:.1f} s: {one / two / 2:.0%} of twice one.")


if __name__ == "__main__":
    main()
