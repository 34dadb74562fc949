"""The gamma law and its powers."""

from mpmath import mp

from ..law import Law, Moments
from ..numerics.incomplete import gamma_tails, log_gamma_kernel
from ..numerics.reals import HALF, INF, ONE, ZERO, Real, Tails, swapped, times
from .shared import Affine, from_raw, scaled


class GammaPower(Law):
    """G^(1 / power), for a gamma variable G of unit scale."""

    low = ZERO

    def __init__(self, shape: Real, power: Real = 1) -> None:
        self.shape, self.power = shape, power
        self.centre = max(shape, ONE) ** (ONE / power)
        self.width = self.centre / mp.sqrt(max(shape, ONE))

    def _log_prob(self, x: Real) -> Real:
        a, c = self.shape, self.power
        if x:
            return log_gamma_kernel(a, x**c) + mp.log(abs(c) / x)
        return -INF if c < 0 else times(a * c - 1, -INF) + mp.log(c) - mp.loggamma(a)

    def _tails(self, x: Real) -> Tails:
        tails = gamma_tails(self.shape, x**self.power)
        return tails if self.power > 0 else swapped(tails)

    def moments(self) -> Moments:
        def raw(n: int) -> Real:
            moved = self.shape + mp.mpf(n) / self.power
            return mp.exp(mp.loggamma(moved) - mp.loggamma(self.shape)) if moved > 0 else INF

        return from_raw(raw)

    def mode(self) -> Real:
        return max(self.shape - ONE / self.power, ZERO) ** (ONE / self.power)

    def entropy(self) -> Real:
        a, c = self.shape, self.power
        return a + mp.loggamma(a) + (ONE / c - a) * mp.digamma(a) - mp.log(abs(c))


def gamma(
    concentration: Real = None,
    rate: Real = None,
    scale: Real = None,
    mean: Real = None,
    std_dev: Real = None,
) -> Law:
    if mean is not None:
        concentration, scale = (mean / std_dev) ** 2, std_dev**2 / mean
    return scaled(GammaPower(concentration), scale or 1 / rate)


def inverse_gamma(concentration: Real, scale: Real) -> Law:
    return scaled(GammaPower(concentration, -1), scale)


def chi_squared(df: Real) -> Law:
    return scaled(GammaPower(df / 2), mp.mpf(2))


def chi(df: Real) -> Law:
    return scaled(GammaPower(df / 2, 2), mp.sqrt(2))


def nakagami(concentration: Real, spread: Real) -> Law:
    return scaled(GammaPower(concentration, 2), mp.sqrt(spread / concentration))


def half_normal(scale: Real) -> Law:
    return scaled(chi(ONE), scale)


def levy(loc: Real, scale: Real) -> Law:
    return Affine(GammaPower(HALF, -1), loc, scale / 2)
