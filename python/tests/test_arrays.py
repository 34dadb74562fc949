"""Dtypes, layouts and errors."""

import pickle

import numpy as np
import pandas as pd
import pytest
import variate
from variate import Gamma, Normal, Poisson, Stream


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_python_number_takes_the_arrays_dtype(dtype):
    for d in [Gamma(np.array([2, 3.5], dtype), rate=1), Gamma([[2], [3]], scale=dtype(2))]:
        x = d.sample(Stream(1), 3)
        assert d.param_dtype == x.dtype == d.log_prob(x).dtype == d.mean().dtype == dtype
    counts = variate.Binomial([3, 4], dtype(0.5))
    assert counts.sample(Stream(1)).dtype == np.int32
    assert counts.with_dtype("uint8").sample(Stream(1)).dtype == np.uint8
    assert type(Normal(dtype(0), 1).log_prob(1)) is dtype


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "gamma", lambda: Gamma(np.int32([2]), rate=1.0)),
        (TypeError, "gamma", lambda: Gamma(np.int64(2), rate=1.0)),
        (TypeError, "normal", lambda: Normal(np.float32(0), np.float64(1))),
        (TypeError, "normal", lambda: Normal(True, 1)),
        (TypeError, "poisson", lambda: Poisson([1, np.int64(2)])),
        (TypeError, "without a batch", lambda: list(Normal(0, 1))),
        (TypeError, "binomial", lambda: variate.Binomial(2.5, 0.5)),
        (TypeError, "real numbers", lambda: Normal("0", 1)),
        (TypeError, "real numbers", lambda: Normal(0, 1).cdf([1j])),
        (TypeError, "real numbers", lambda: Normal(0, 1).cdf([1, None])),
        (TypeError, "twice", lambda: Normal(0, 1, loc=2)),
        (TypeError, "by position", lambda: Normal(0, 1, 2)),
        (TypeError, "distributions", lambda: variate.Truncated(3, low=1)),
        (TypeError, "a transform", lambda: variate.Transformed(Normal(0, 1), np.exp)),
        (TypeError, "cdf", lambda: variate.Dirichlet([1, 2]).cdf([0.5, 0.5])),
        (TypeError, "integer", lambda: Normal(0, 1).sample(Stream(1), 2.5)),
        (TypeError, "i8", lambda: Poisson(1e4).with_dtype(np.int8).sample(Stream(1))),
        (TypeError, "f32", lambda: Normal(0, 1).cdf([1.0], out=np.float32([0]))),
        (ValueError, r"rate\[1\] = -2", lambda: Gamma(2, [1, -2])),
        (ValueError, "did you mean `scale`", lambda: Normal(0, sigma=1)),
        (ValueError, "broadcast", lambda: Normal([0, 1], 1).cdf([1, 2, 3])),
        (ValueError, "1.5", lambda: Normal(0, 1).quantile(1.5)),
        (ValueError, "lengths", lambda: Normal(0, 1).sample(Stream(1), -1)),
        (ValueError, "axes", lambda: Normal(0, 1).cdf(np.zeros([1] * 40))),
        (ValueError, "masked", lambda: Normal(0, 1).cdf(np.ma.array([1, 2], mask=[0, 1]))),
        (ValueError, "range of a float", lambda: Normal(0, 1).cdf(10**400)),
        (ValueError, "seed", lambda: Stream(-1)),
        (ValueError, "shape", lambda: Normal(0, 1).sample(Stream(1), 3, out=np.empty(4))),
        (ValueError, "writeable", lambda: Normal(0, 1).cdf(1, out=np.broadcast_to(0.0, ()))),
        (ValueError, "unknown family", lambda: variate.from_json('{"family": "gama"}')),
        (ValueError, "pickle", lambda: variate._native.distribution_from_bytes(b"\x01\x02")),
        (MemoryError, "cannot allocate", lambda: Normal(0, 1).sample(Stream(1), 2**58)),
    ],
)
def test_an_errors_kind_picks_the_exception(error, words, call):
    with pytest.raises(error, match=words):
        call()


def test_any_layout_and_container_gives_the_same():
    d, x = Normal(0.5, 2), np.arange(6.0)
    record = np.zeros(6, [("flag", "u1"), ("x", "f8")])
    record["x"] = x
    alike = [
        x.tolist(), range(6), x.astype(int), x.astype("u1"), x.astype(">f8"), record["x"],
        np.repeat(x, 2)[::2], x[::-1].copy()[::-1], np.ma.array(x), x.astype(object),
        pd.Series(x), pd.Series(range(6), dtype="Int64"), pd.DataFrame({"a": x, "b": 1})["a"],
    ]  # fmt: skip
    for own in alike:
        np.testing.assert_array_equal(d.log_prob(own), d.log_prob(x))
    assert Normal(pd.Series(x), 1) == Normal(x, 1)
    assert np.isnan(d.cdf(pd.Series([None, 1.0], dtype="Float64"))[0])


def test_results_go_into_out_in_any_layout():
    d = Normal([0.0, 5.0], 2)
    want = d.sample(Stream(1), 5)
    for out in [np.empty((5, 2)), np.empty((2, 5)).T, np.empty((10, 4))[::-2, ::2]]:
        assert d.sample(Stream(1), out=out) is out
        np.testing.assert_array_equal(out, want)
        np.testing.assert_array_equal(d.cdf(out, out=out), d.cdf(want))
    both = np.stack([want, want], -1)
    np.testing.assert_array_equal(d.prob(both[..., 0], out=both[..., 1]), d.prob(want))
    np.testing.assert_array_equal(
        d.sample_range(Stream(1), 5, 2, 4, out=np.empty((2, 2))), want[2:4]
    )
    assert d.mean(out=np.empty(2)).tolist() == [0, 5]


def test_large_arrays_are_not_copied():
    # This one would take 8 TB.
    with pytest.raises(ValueError, match="broadcast"):
        Normal([0, 1], 1).log_prob_sum(np.broadcast_to(0.0, (10**12,)))


def test_a_stream_pickles_at_its_place():
    d = Normal(0, 1)
    for stream in [Stream(3), Stream.fast(3).split("prices"), Stream(np.uint8(3)).split(2)]:
        first = d.sample(stream, 4)
        copy = pickle.loads(pickle.dumps(stream))
        assert copy == stream and copy.calls == 1
        assert d.sample(copy, 4).tolist() == d.sample(stream, 4).tolist() != first.tolist()
        stream.calls = 0
        assert d.sample(stream, 4).tolist() == first.tolist()
