"""Lazy draws and scores, on Dask's own scheduler and on worker processes."""

import os
import signal
import subprocess
import sys
import time

import dask
import dask.array as da
import numpy as np
import pytest
import variate
import variate.dask
from conftest import ROOT
from distributed import Client, LocalCluster, wait
from variate import Normal, Poisson, Stream

RATES = np.float32([2, 9e6, 40, 0.5, 7, 300, 3])
# Each takes what makes an array a parameter.
MODELS = {
    "vector transform": lambda a: variate.Transformed(
        Normal(a(np.outer(RATES, [1, 2, 3]) % 2), 1), variate.transforms.StickBreaking()
    ),
    "wide counts": lambda a: Poisson(a(RATES * 1e4)).with_dtype(np.int64),
    "shared": lambda a: variate.Gamma(2, 1),
    "one row": lambda a: Poisson(a(RATES[:1])),
    "a large rate": lambda a: Poisson(a(RATES)),
    "two axes": lambda a: variate.Binomial(
        a(np.arange(7)[:, None] * 9000), a(np.float32([[0.2, 0.7]]))
    ),
    "classes": lambda a: variate.Categorical(a(np.outer(RATES, [1, 2, 3]) + 5)),
    "vectors": lambda a: variate.MultivariateNormal(
        a(np.outer(RATES, [1.0, 2.0])), a(np.eye(2) + 0.5)
    ),
    "mixture": lambda a: variate.Mixture(
        [Poisson(a(RATES)), Poisson(np.float32([4]))], a(np.float32(np.c_[RATES, RATES[::-1]]))
    ),
    "batched mixture": lambda a: variate.Mixture(Normal(a(np.c_[RATES, -RATES]), 1), [1, 2]),
    "nest": lambda a: variate.Independent(
        variate.ZeroInflated(Poisson(a(np.c_[RATES, RATES])), 0.3), 1
    ),
    "transform": lambda a: variate.Transformed(
        variate.Truncated(Normal(0, 1), low=a(-RATES)), variate.transforms.Exp()
    ),
}


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("shape", [(), (5,), (3, 4)])
def test_any_chunking_gives_the_same(model, shape):
    d = model(np.asarray)
    want = d.sample(Stream(10), shape)
    for rows, chunks in [(None, "auto"), (None, 2), (1, "auto"), (3, 1)]:
        lazy, stream = (
            model(lambda own, rows=rows: da.from_array(own, rows) if rows else own),
            Stream(10),
        )
        x = variate.dask.sample(lazy, stream, shape, chunks=chunks)
        assert (x.shape, x.dtype, stream.calls) == (want.shape, want.dtype, 1)
        assert chunks == "auto" or max(map(max, x.chunks), default=1) <= chunks
        got, scores = dask.compute(x, variate.dask.log_prob(lazy, x), scheduler="sync")
        np.testing.assert_array_equal(got, want)
        np.testing.assert_array_equal(scores, d.log_prob(want))


def test_values_broadcast_and_errors_are_early():
    lazy = Normal(da.arange(6.0, chunks=4)[:, None], [1, 2])
    d = Normal(np.arange(6.0)[:, None], [1, 2])
    for x in [0.5, da.linspace(0, 1, 3, chunks=2)[:, None, None]]:
        np.testing.assert_array_equal(variate.dask.quantile(lazy, x), d.quantile(np.asarray(x)))
    assert variate.dask.sample(d, Stream(1), 0).compute().shape == (0, 6, 2)
    assert variate.dask.sample(d, Stream(1), 10**10).npartitions < 10**5
    with pytest.raises(TypeError, match="poisson"):
        variate.dask.sample(Poisson(da.arange(5)), Stream(1))
    with pytest.raises(AttributeError, match="variate.dask"):
        lazy.mean()


def test_a_lazy_distribution_keeps_its_parameters_and_the_values_chunks():
    scale = np.ones(5)
    x = variate.dask.sample(Normal(da.zeros(5, chunks=2), scale), Stream(1))
    scale[:] = 9
    np.testing.assert_array_equal(x.compute(), Normal(np.zeros(5), 1).sample(Stream(1)))
    values = da.ones((10**9, 5), chunks=(10**6, 5))
    assert variate.dask.log_prob(Normal(np.zeros((1, 5)), 1), values).chunksize == (10**6, 5)
    assert variate.dask.sample(Poisson(np.zeros(0)), Stream(1), 3).compute().shape == (3, 0)
    with pytest.raises(ValueError, match=r"rate\[1\] = -4, counting from row 2"):
        variate.dask.sample(Poisson(da.from_array([1, 2, 3, -4.0], 2)), Stream(1)).compute()
    with pytest.raises(ValueError, match="did you mean `concentration`"):
        variate.Gamma(shape=values, rate=1)


def slowly(block):
    time.sleep(0.1)
    return block


def test_workers_give_the_same_and_one_may_be_killed():
    d, lazy = Poisson(np.tile(RATES, 4)), Poisson(da.from_array(np.tile(RATES, 4), 5))
    want = d.sample(Stream(10), 60)
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster) as client:
        x = variate.dask.sample(lazy, Stream(10), 60, chunks=(9, 5))
        np.testing.assert_array_equal(x.compute(), want)
        cluster.scale(2)
        client.wait_for_workers(2)
        held = x.map_blocks(slowly, dtype=x.dtype).persist()
        wait(client.futures_of(held), return_when="FIRST_COMPLETED")
        victim = max(client.has_what().items(), key=lambda own: len(own[1]))[0]
        os.kill(client.run(os.getpid)[victim], signal.SIGKILL)
        np.testing.assert_array_equal(held.compute(), want)

        example = [
            sys.executable,
            ROOT / "python/examples/tail_risk.py",
            "--years=2e5",
            "--limit=30",
        ]
        lines = [
            subprocess.check_output([*example, *more], text=True).splitlines()[-3:-1]
            for more in [["--scheduler", cluster.scheduler_address], ["--workers=1"]]
        ]
        assert lines[0] == lines[1] and lines[0][0].startswith("P(loss > 30) = 0.0")
