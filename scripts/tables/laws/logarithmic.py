"""Laws that are the log of another variable, or whose log is uniform."""

from functools import cached_property

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.incomplete import gamma_tails
from ..numerics.quadrature import integrate, ladder
from ..numerics.reals import (
    HALF,
    INF,
    ONE,
    ZERO,
    Real,
    Tails,
    exp,
    from_hazard,
    from_lower,
    from_smaller,
    log1p,
    swapped,
)
from .shared import Affine, from_powers, from_raw, scaled


class LogGamma(Law):
    """sign log(G), for a gamma variable G of unit scale."""

    def __init__(self, shape: Real, sign: int) -> None:
        self.shape, self.sign = shape, sign
        self.centre, self.width = sign * mp.log(max(shape, ONE)), 1 / mp.sqrt(max(shape, ONE))

    def _log_prob(self, x: Real) -> Real:
        return self.shape * self.sign * x - exp(self.sign * x) - mp.loggamma(self.shape)

    def _tails(self, x: Real) -> Tails:
        log = self.sign * x
        if log < -2 * mp.prec:
            tails = from_lower(self.shape * log - mp.loggamma(self.shape + 1))
        else:
            tails = (ZERO, -INF) if log > 2000 else gamma_tails(self.shape, exp(log))
        return tails if self.sign > 0 else swapped(tails)

    def moments(self) -> Moments:
        mean, variance, third, fourth = (mp.polygamma(n, self.shape) for n in range(4))
        skewness = self.sign * third / variance**1.5
        return Moments(self.sign * mean, variance, skewness, fourth / variance**2)

    def mode(self) -> Real:
        return self.sign * mp.log(self.shape)

    def entropy(self) -> Real:
        return mp.loggamma(self.shape) + self.shape * (1 - mp.digamma(self.shape))


class Moyal(Affine):
    def __init__(self) -> None:
        super().__init__(LogGamma(HALF, -1), -mp.log(2), ONE)

    def mode(self) -> Real:
        return ZERO


class Gompertz(Law):
    """log(1 + E / concentration), for a standard exponential E."""

    low = ZERO

    def __init__(self, concentration: Real) -> None:
        self.c = concentration
        self.centre, self.width = log1p(1 / concentration), 1 / (1 + concentration)

    def _hazard(self, x: Real) -> Real:
        return INF if x > 1e6 else self.c * mp.expm1(x)

    def _log_prob(self, x: Real) -> Real:
        return mp.log(self.c) + x - self._hazard(x)

    def _tails(self, x: Real) -> Tails:
        return from_hazard(mp.log(self._hazard(x)))

    @cached_property
    def _powers(self) -> list[Real]:
        """Of the distance from the centre, by an integral in the log of E."""

        def terms(v: Real) -> list[Real]:
            distance = log1p(mp.expm1(v) / (1 + self.c))
            return [mp.exp(v - mp.exp(v)) * distance**n for n in range(1, 5)]

        return integrate(terms, ladder(ZERO, 1, -90, 5))

    def moments(self) -> Moments:
        return from_powers(self._powers, self.centre, 26)

    def mode(self) -> Real:
        return max(-mp.log(self.c), ZERO)

    def entropy(self) -> Real:
        return 1 - log1p(self.c) - self._powers[0]


class LogUniform(Law):
    def __init__(self, low: Real, high: Real) -> None:
        require(low < high)
        self.low, self.high, self.span = low, high, mp.log(high / low)
        self.centre = mp.sqrt(low * high)
        self.width = self.centre - low

    def _log_prob(self, x: Real) -> Real:
        return -mp.log(x * self.span)

    def _tails(self, x: Real) -> Tails:
        below, above = mp.log(x / self.low), mp.log(self.high / x)
        return from_smaller(mp.log(below / self.span), mp.log(above / self.span))

    def moments(self) -> Moments:
        return from_raw(lambda n: (self.high**n - self.low**n) / (n * mp.log(self.high / self.low)))

    def mode(self) -> Real:
        return self.low

    def entropy(self) -> Real:
        return mp.log(self.centre * self.span)


def exp_gamma(concentration: Real, rate: Real) -> Law:
    return Affine(LogGamma(concentration, 1), -mp.log(rate), ONE)


def moyal(loc: Real, scale: Real) -> Law:
    return Affine(Moyal(), loc, scale)


def gompertz(concentration: Real, rate: Real) -> Law:
    return scaled(Gompertz(concentration), 1 / rate)
