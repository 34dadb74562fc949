"""Kolmogorov's law: the largest distance of a Brownian bridge from zero."""

from mpmath import mp

from ..law import Law, Moments
from ..numerics.reals import HALF, INF, ONE, ZERO, Real, Tails, exp, from_lower, from_upper
from .numeric import Numeric
from .shared import from_raw, scaled

TERMS = range(1, 10)  # on its own side of 1, either series has then fallen by 1e-85


def _lower(x: Real) -> tuple[Real, Real]:
    """log cdf and log density, from the series that is short for small x."""
    rate, squares = (mp.pi / x) ** 2 / 8, [(2 * k - 1) ** 2 for k in TERMS]
    terms = [exp(rate * (1 - square)) for square in squares]
    slope = mp.fdot(terms, [2 * rate * square - 1 for square in squares]) / x
    lead = mp.log(mp.sqrt(2 * mp.pi) / x) - rate
    return lead + mp.log(mp.fsum(terms)), lead + mp.log(slope)


def _upper(x: Real) -> tuple[Real, Real]:
    """log sf and log density, from the series that is short for large x."""
    terms = [(-1) ** (k - 1) * exp(2 * x * x * (1 - k * k)) for k in TERMS]
    slope = 4 * x * mp.fdot(terms, [k * k for k in TERMS])
    lead = mp.ln2 - 2 * x * x
    return lead + mp.log(mp.fsum(terms)), lead + mp.log(slope)


class Kolmogorov(Numeric):
    low, centre, width = ZERO, ONE, ONE / 4

    def _log_prob(self, x: Real) -> Real:
        return (_upper if x > 1 else _lower)(x)[1] if x else -INF

    def _tails(self, x: Real) -> Tails:
        return from_upper(_upper(x)[0]) if x > 1 else from_lower(_lower(x)[0])

    def moments(self) -> Moments:
        return from_raw(lambda n: mp.gamma(1 + n * HALF) * 2 ** (1 - n * HALF) * mp.altzeta(n))


def kolmogorov(scale: Real) -> Law:
    return scaled(Kolmogorov(), scale)
