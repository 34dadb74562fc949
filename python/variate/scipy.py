"""Distributions with SciPy's method names, and from SciPy's own. It does not import SciPy."""

import secrets
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import as_shape
from ._from_scipy import from_scipy
from ._native import Distribution, Stream, central_interval
from ._results import Array

__all__ = ["View", "from_scipy"]


def _stream(state: Any) -> Stream:
    if isinstance(state, Stream):
        return state
    if isinstance(state, (np.random.Generator, np.random.RandomState)):
        return Stream(int.from_bytes(state.bytes(8), "little"))
    return Stream(secrets.randbits(64) if state is None else state)


class View:
    """A distribution in place of a frozen one of `scipy.stats`.

    A probability outside 0 to 1 is an error, where SciPy gives NaN.
    """

    def __init__(self, distribution: Distribution) -> None:
        self.distribution = distribution

    def __repr__(self) -> str:
        return f"View({self.distribution!r})"

    def rvs(self, size: Any = None, random_state: Any = None) -> Array:
        """Draws. As in SciPy, `size` includes the batch shape.

        `random_state` is a seed, a `Stream` or one of NumPy's generators. Without it, the system
        gives a seed.
        """
        d = self.distribution
        shape = d.batch_shape if size is None else as_shape(size)
        if np.broadcast_shapes(shape, d.batch_shape) != shape:
            raise ValueError(f"the batch shape {d.batch_shape} does not broadcast to {shape}")
        batch = (1,) * (len(shape) - len(d.batch_shape)) + d.batch_shape
        # The axes that the batch lacks are drawn in front, and then moved to their places.
        stretched = [axis for axis, length in enumerate(batch) if length == 1]
        lengths = [shape[axis] for axis in stretched]
        draws = np.asarray(d.sample(_stream(random_state), lengths))
        draws = draws.reshape([*lengths, *(n for n in batch if n != 1), *d.event_shape])
        return np.moveaxis(draws, range(len(stretched)), stretched)[()]

    def pdf(self, x: ArrayLike) -> Array:
        """The density, or the mass."""
        return self.distribution.prob(x)

    def logpdf(self, x: ArrayLike) -> Array:
        """The log of `pdf`."""
        return self.distribution.log_prob(x)

    pmf = pdf
    logpmf = logpdf

    def cdf(self, x: ArrayLike) -> Array:
        """`P(X <= x)`."""
        return self.distribution.cdf(x)

    def logcdf(self, x: ArrayLike) -> Array:
        """The log of `cdf`."""
        return self.distribution.log_cdf(x)

    def sf(self, x: ArrayLike) -> Array:
        """`P(X > x)`."""
        return self.distribution.sf(x)

    def logsf(self, x: ArrayLike) -> Array:
        """The log of `sf`."""
        return self.distribution.log_sf(x)

    def ppf(self, q: ArrayLike) -> Array:
        """The inverse of `cdf`."""
        return self.distribution.quantile(q)

    def isf(self, q: ArrayLike) -> Array:
        """The inverse of `sf`."""
        return self.distribution.isf(q)

    def mean(self) -> Array:
        """The mean."""
        return self.distribution.mean()

    def median(self) -> Array:
        """The quantile at 1/2."""
        return self.distribution.median()

    def var(self) -> Array:
        """The variance."""
        return self.distribution.variance()

    def std(self) -> Array:
        """The standard deviation."""
        return self.distribution.std_dev()

    def entropy(self) -> Array:
        """The entropy, in nats."""
        return self.distribution.entropy()

    def stats(self, moments: str = "mv") -> Array:
        """Those of the mean, variance, skewness and excess kurtosis whose initials are given."""
        d = self.distribution
        known = {"m": d.mean, "v": d.variance, "s": d.skewness, "k": d.kurtosis}
        found = tuple(moment() for initial, moment in known.items() if initial in moments)
        return found[0] if len(found) == 1 else found

    def support(self) -> tuple[Array, Array]:
        """The ends of the support."""
        return self.ppf(0.0), self.ppf(1.0)

    def interval(self, confidence: ArrayLike) -> tuple[Array, Array]:
        """The interval of this mass that leaves out equal tails."""
        return central_interval(self.distribution, confidence)
