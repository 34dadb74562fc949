"""An exponential variable added to a normal one, or taken from another exponential one."""

from mpmath import mp

from ..law import Law, Moments
from ..numerics import gaussian
from ..numerics.reals import (
    ONE,
    ZERO,
    Real,
    Tails,
    decades,
    from_lower,
    from_upper,
    log1p,
    log_add,
    log_sub,
)
from .numeric import Numeric
from .shared import Affine


class NormalPlusExponential(Numeric):
    def __init__(self, rate: Real) -> None:
        self.rate, self.centre = rate, min(1 / rate, ONE)

    def _log_gap(self, x: Real) -> Real:
        """log of the density over the rate, which is how far the cdf lies below the normal one."""
        rate = self.rate
        if x > rate:
            return rate * (rate / 2 - x) + gaussian.log_sf(rate - x)
        return mp.log(gaussian.erfcx((rate - x) / mp.sqrt(2)) / 2) - x * x / 2

    def _log_prob(self, x: Real) -> Real:
        return mp.log(self.rate) + self._log_gap(x)

    def _tails(self, x: Real) -> Tails:
        if x > 1 / self.rate:
            return from_upper(log_add(gaussian.log_sf(x), self._log_gap(x)))
        # The logarithms are of the order of x^2, and differ by about rate / |x|.
        with mp.extradps(60 * (decades(1 + min(x, 0) ** 2) // 40)):
            return from_lower(log_sub(gaussian.log_sf(-x), self._log_gap(x)))

    def moments(self) -> Moments:
        share = 1 / (1 + self.rate**2)
        return Moments(1 / self.rate, 1 + self.rate**-2, 2 * share**1.5, 6 * share**2)


class AsymmetricLaplace(Law):
    """Falls at the rate `asymmetry` above 0, and at its reciprocal below."""

    def __init__(self, asymmetry: Real) -> None:
        self.kappa, self.width = asymmetry, min(asymmetry, 1 / asymmetry)
        self.log_norm = mp.log(asymmetry + 1 / asymmetry)

    def _log_prob(self, x: Real) -> Real:
        return min(-x * self.kappa, x / self.kappa) - self.log_norm

    def _tails(self, x: Real) -> Tails:
        if x > 0:
            return from_upper(-x * self.kappa - log1p(self.kappa**2))
        return from_lower(x / self.kappa - log1p(self.kappa**-2))

    def moments(self) -> Moments:
        mean, variance, third, fourth = (
            mp.factorial(n - 1) * (self.kappa**-n + (-self.kappa) ** n) for n in range(1, 5)
        )
        return Moments(mean, variance, third / variance**1.5, fourth / variance**2)

    def mode(self) -> Real:
        return ZERO

    def entropy(self) -> Real:
        return 1 + self.log_norm


def exp_modified_normal(loc: Real, scale: Real, rate: Real) -> Law:
    return Affine(NormalPlusExponential(scale * rate), loc, scale)


def asymmetric_laplace(loc: Real, scale: Real, asymmetry: Real) -> Law:
    return Affine(AsymmetricLaplace(asymmetry), loc, scale)
