"""How often a year's losses exceed a limit, and by how much, from 10^10 simulated years.

A year's loss is the sum of a log-normal one and a heavy-tailed one that is usually 0. Each chunk
is reduced as soon as it is drawn, so memory stays bounded. The result does not depend on the
cluster.
"""

import argparse
import time
from typing import Any

import dask.array as da
import variate
import variate.dask
from distributed import Client, LocalCluster, progress

CHUNK = 2**22


def excesses(years: int, limit: float) -> Any:
    """The number of years beyond the limit, and the sum of what they exceed it by."""
    stream = variate.Stream.fast(2026)
    ordinary = variate.LogNormal(mean=10.0, std_dev=4.0)
    disasters = variate.GeneralizedPareto(loc=-20.0, scale=4.0, tail=0.3)
    first = variate.dask.sample(ordinary, stream.split("ordinary"), years, chunks=CHUNK)
    second = variate.dask.sample(disasters, stream.split("disasters"), years, chunks=CHUNK)
    beyond = da.maximum(first + da.maximum(second, 0.0) - limit, 0.0)
    return da.stack([da.count_nonzero(beyond), beyond.sum()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=float, default=1e10)
    parser.add_argument("--limit", type=float, default=500.0)
    parser.add_argument("--workers", type=int, default=2, help="of the local cluster")
    parser.add_argument("--scheduler", help="the address of one, in place of a local cluster")
    options = parser.parse_args()
    if not 1 <= options.years <= 1e12 or options.workers < 1:
        parser.error("there must be from 1 to 1e12 years, and a worker")
    years = int(options.years)
    cluster = options.scheduler or LocalCluster(
        n_workers=options.workers, threads_per_worker=1, dashboard_address=None
    )
    with Client(cluster) as client:
        start = time.perf_counter()
        totals = client.compute(excesses(years, options.limit))
        progress(totals)
        count, excess = totals.result()
        seconds = time.perf_counter() - start
    if not options.scheduler:
        cluster.close()
    chance = count / years
    error = (chance * (1 - chance) / years) ** 0.5
    print(f"\nP(loss > {options.limit:g}) = {chance:.4g} ± {error:.1g}, from {count:,.0f} years")
    if count:
        print(f"mean loss in those years: {options.limit + excess / count:.1f}")
    print(f"{years:,} years took {seconds:.1f} s")


if __name__ == "__main__":
    main()
