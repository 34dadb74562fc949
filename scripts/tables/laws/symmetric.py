"""Laws that are symmetric about their location, and the half-Cauchy law."""

from functools import cache

from mpmath import mp

from ..law import Law, Moments
from ..numerics.quadrature import gauss, integrate, ladder
from ..numerics.reals import (
    INF,
    NAN,
    ONE,
    ZERO,
    Real,
    Tails,
    from_lower,
    from_smaller,
    from_upper,
    log1p,
    softplus,
)
from .shared import Affine, scaled


class Symmetric(Law):
    def _log_sf(self, x: Real) -> Real:
        """For x >= 0."""
        raise NotImplementedError

    def _tails(self, x: Real) -> Tails:
        return from_upper(self._log_sf(x)) if x > 0 else from_lower(self._log_sf(-x))

    def mode(self) -> Real:
        return ZERO


class Cauchy(Symmetric):
    def _log_prob(self, x: Real) -> Real:
        return -mp.log(mp.pi) - log1p(x * x)

    def _log_sf(self, x: Real) -> Real:
        return mp.log(mp.atan2(1, x) / mp.pi)

    def moments(self) -> Moments:
        return Moments(NAN, NAN)

    def entropy(self) -> Real:
        return mp.log(4 * mp.pi)


class HalfCauchy(Law):
    low, centre = ZERO, ONE

    def _log_prob(self, x: Real) -> Real:
        return mp.log(2 / mp.pi) - log1p(x * x)

    def _tails(self, x: Real) -> Tails:
        return from_smaller(mp.log(2 * mp.atan(x) / mp.pi), mp.log(2 * mp.atan(1 / x) / mp.pi))

    def moments(self) -> Moments:
        return Moments(INF, INF)

    def mode(self) -> Real:
        return ZERO

    def entropy(self) -> Real:
        return mp.log(2 * mp.pi)


class Laplace(Symmetric):
    def _log_prob(self, x: Real) -> Real:
        return -abs(x) - mp.ln2

    def _log_sf(self, x: Real) -> Real:
        return -x - mp.ln2

    def moments(self) -> Moments:
        return Moments(ZERO, mp.mpf(2), ZERO, mp.mpf(3))

    def entropy(self) -> Real:
        return 1 + mp.ln2


class Logistic(Symmetric):
    def _log_prob(self, x: Real) -> Real:
        return -abs(x) - 2 * softplus(-abs(x))

    def _log_sf(self, x: Real) -> Real:
        return -softplus(x)

    def moments(self) -> Moments:
        return Moments(ZERO, mp.pi**2 / 3, ZERO, mp.mpf(6) / 5)

    def entropy(self) -> Real:
        return mp.mpf(2)


class VonMises(Symmetric):
    def __init__(self, concentration: Real) -> None:
        self.low, self.high = -mp.pi, +mp.pi
        self.kappa, self.width = concentration, 1 / mp.sqrt(1 + concentration)
        self.log_norm = mp.log(2 * mp.pi * mp.besseli(0, concentration))

    def log_prob(self, x: Real) -> Real:
        return self.kappa * mp.cos(x) - self.log_norm if mp.isfinite(x) else NAN

    def reach(self, x: Real) -> Real:
        """Where the density has fallen from that at x by exp(-90), or else pi."""
        return mp.acos(max(mp.cos(x) - 90 / self.kappa, -1)) if self.kappa else self.high

    def _log_sf(self, x: Real) -> Real:
        top = mp.cos(x)
        area = gauss(lambda t: mp.exp(self.kappa * (mp.cos(t) - top)), x, self.reach(x), 64)
        return self.log_prob(x) + mp.log(area)

    def moments(self) -> Moments:
        return _von_mises_moments(self.kappa)

    def entropy(self) -> Real:
        return self.log_norm - self.kappa * mp.besseli(1, self.kappa) / mp.besseli(0, self.kappa)


@cache
def _von_mises_moments(concentration: Real) -> Moments:
    law = VonMises(concentration)

    def powers(x: Real) -> list[Real]:
        weighted = 2 * x * x * mp.exp(law.log_prob(x))
        return [weighted, weighted * x * x]

    second, fourth = integrate(powers, ladder(ZERO, law.width, ZERO, law.reach(ZERO)))
    return Moments(ZERO, second, ZERO, fourth / second**2 - 3)


def cauchy(loc: Real, scale: Real) -> Law:
    return Affine(Cauchy(), loc, scale)


def half_cauchy(scale: Real) -> Law:
    return scaled(HalfCauchy(), scale)


def laplace(loc: Real, scale: Real) -> Law:
    return Affine(Laplace(), loc, scale)


def logistic(loc: Real, scale: Real) -> Law:
    return Affine(Logistic(), loc, scale)


def von_mises(loc: Real, concentration: Real) -> Law:
    return Affine(VonMises(concentration), loc, ONE)
