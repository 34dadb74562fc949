"""Powers and logarithms of an exponential variable: the laws of extremes."""

from mpmath import mp

from ..law import Law, Moments
from ..numerics.reals import (
    INF,
    ONE,
    ZERO,
    Real,
    Tails,
    exp,
    from_hazard,
    from_upper,
    log1p,
    swapped,
    times,
)
from .shared import Affine, from_raw, scaled


class ExponentialPower(Law):
    """E^(1 / power): Weibull's law for a positive power, Frechet's for a negative one."""

    low, centre = ZERO, ONE

    def __init__(self, power: Real) -> None:
        self.power, self.width = power, min(ONE, 1 / abs(power))

    def _log_prob(self, x: Real) -> Real:
        c = self.power
        if c < 0 and not x:
            return -INF
        return mp.log(abs(c)) + times(c - 1, mp.log(x)) - exp(c * mp.log(x))

    def _tails(self, x: Real) -> Tails:
        tails = from_hazard(self.power * mp.log(x))
        return tails if self.power > 0 else swapped(tails)

    def moments(self) -> Moments:
        return from_raw(lambda n: mp.gamma(1 + n / self.power) if n / self.power > -1 else INF)

    def mode(self) -> Real:
        return max(1 - 1 / self.power, ZERO) ** (1 / self.power)

    def entropy(self) -> Real:
        return mp.euler * (1 - 1 / self.power) - mp.log(abs(self.power)) + 1


def _reduced(tail: Real, x: Real) -> Real:
    """log(1 + tail x) / tail."""
    if not tail:
        return x
    return (-INF if x == -1 / tail else log1p(tail * x)) / tail


class GeneralizedExtremeValue(Law):
    def __init__(self, tail: Real) -> None:
        self.tail = tail
        if tail > 0:
            self.low = -1 / tail
        elif tail < 0:
            self.high = -1 / tail

    def _log_prob(self, x: Real) -> Real:
        y = _reduced(self.tail, x)
        return -INF if y == -INF else times(1 + self.tail, -y) - exp(-y)

    def _tails(self, x: Real) -> Tails:
        return swapped(from_hazard(-_reduced(self.tail, x)))

    def moments(self) -> Moments:
        tail = self.tail
        if not tail:
            skewness = 12 * mp.sqrt(6) * mp.zeta(3) / mp.pi**3
            return Moments(+mp.euler, mp.pi**2 / 6, skewness, mp.mpf(12) / 5)
        m = from_raw(lambda n: mp.gamma(1 - n * tail) if n * tail < 1 else INF)
        mean, variance = (m.mean - 1) / tail, m.variance / tail**2
        return Moments(mean, variance, mp.sign(tail) * m.skewness, m.kurtosis)

    def mode(self) -> Real:
        if self.tail <= -1:
            return self.high
        return mp.expm1(-self.tail * log1p(self.tail)) / self.tail if self.tail else ZERO

    def entropy(self) -> Real:
        return mp.euler * (1 + self.tail) + 1


class GeneralizedPareto(Law):
    low = ZERO

    def __init__(self, tail: Real) -> None:
        self.tail = tail
        self.centre = self.width = 1 / (2 + abs(tail))
        if tail < 0:
            self.high = -1 / tail

    def _log_prob(self, x: Real) -> Real:
        return times(1 + self.tail, -_reduced(self.tail, x))

    def _tails(self, x: Real) -> Tails:
        return from_upper(-_reduced(self.tail, x))

    def moments(self) -> Moments:
        def raw(n: int) -> Real:
            if n * self.tail >= 1:
                return INF
            return mp.fprod(j / (1 - j * self.tail) for j in range(1, n + 1))

        return from_raw(raw)

    def mode(self) -> Real:
        return ZERO if self.tail > -1 else self.high / 2 if self.tail == -1 else self.high

    def entropy(self) -> Real:
        return 1 + self.tail


class Pareto(Law):
    low = ONE

    def __init__(self, shape: Real) -> None:
        self.shape, self.width = shape, min(ONE, 1 / shape)
        self.centre = 1 + self.width

    def _log_prob(self, x: Real) -> Real:
        return mp.log(self.shape) - (self.shape + 1) * mp.log(x)

    def _tails(self, x: Real) -> Tails:
        return from_upper(-self.shape * mp.log(x))

    def moments(self) -> Moments:
        return from_raw(lambda n: self.shape / (self.shape - n) if self.shape > n else INF)

    def mode(self) -> Real:
        return ONE

    def entropy(self) -> Real:
        return 1 + 1 / self.shape - mp.log(self.shape)


def exponential(rate: Real = None, scale: Real = None) -> Law:
    return scaled(ExponentialPower(ONE), scale or 1 / rate)


def rayleigh(scale: Real) -> Law:
    return scaled(ExponentialPower(mp.mpf(2)), scale * mp.sqrt(2))


def weibull(concentration: Real, scale: Real) -> Law:
    return scaled(ExponentialPower(concentration), scale)


def frechet(concentration: Real, scale: Real) -> Law:
    return scaled(ExponentialPower(-concentration), scale)


def pareto(concentration: Real, scale: Real) -> Law:
    return scaled(Pareto(concentration), scale)


def gumbel(loc: Real, scale: Real) -> Law:
    return generalized_extreme_value(loc, scale, ZERO)


def generalized_extreme_value(loc: Real, scale: Real, tail: Real) -> Law:
    return Affine(GeneralizedExtremeValue(tail), loc, scale)


def generalized_pareto(loc: Real, scale: Real, tail: Real) -> Law:
    return Affine(GeneralizedPareto(tail), loc, scale)
