"""Real powers of a gamma variable, with or without a random sign."""

from mpmath import mp

from ..law import Law, Moments
from ..numerics.incomplete import log_gamma_kernel
from ..numerics.reals import ONE, ZERO, Real, Tails, from_upper, swapped
from .gamma import GammaPower
from .shared import Affine, from_raw, scaled
from .symmetric import Symmetric


class GeneralizedGamma(GammaPower):
    def __init__(self, shape: Real, power: Real) -> None:
        super().__init__(shape, power)
        self.width /= max(abs(power), ONE)

    def _tails(self, x: Real) -> Tails:
        y = x**self.power
        if mp.mag(y) < 10_000:
            return super()._tails(x)
        # The continued fraction would overflow, and its first term is exact to every digit.
        tails = from_upper(log_gamma_kernel(self.shape, y) - mp.log(y))
        return tails if self.power > 0 else swapped(tails)


class GeneralizedNormal(Symmetric):
    def __init__(self, power: Real) -> None:
        self.power, self.size = power, GeneralizedGamma(1 / power, power)
        self.width = self.size.centre

    def _log_prob(self, x: Real) -> Real:
        return -(abs(x) ** self.power) - mp.loggamma(1 + 1 / self.power) - mp.ln2

    def _log_sf(self, x: Real) -> Real:
        return self.size.tails(x)[1] - mp.ln2

    def moments(self) -> Moments:
        a = 1 / self.power
        return from_raw(lambda n: ZERO if n % 2 else mp.gamma((n + 1) * a) / mp.gamma(a))

    def entropy(self) -> Real:
        return 1 / self.power - self._log_prob(ZERO)


def generalized_normal(loc: Real, scale: Real, power: Real) -> Law:
    return Affine(GeneralizedNormal(power), loc, scale)


def generalized_gamma(concentration: Real, power: Real, scale: Real) -> Law:
    return scaled(GeneralizedGamma(concentration, power), scale)
