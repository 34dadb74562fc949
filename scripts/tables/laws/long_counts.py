"""Laws of counts without an end, whose tails are closed or are series."""

from functools import cached_property
from itertools import count

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.reals import (
    INF,
    ONE,
    ZERO,
    Real,
    Tails,
    exp,
    from_hazard,
    from_lower,
    from_upper,
    log1mexp,
    log1p,
    log_beta,
)
from ..numerics.summation import Series
from .counts import Counts
from .shared import from_powers
from .summed import Summed, from_factorial


def _long_series(law: Counts, last: Real) -> Series:
    return Series(law._log_prob, law.ratio, int(law.low), int(last), int(law.mode()))


class BetaNegativeBinomial(Summed):
    def __init__(self, successes: Real, alpha: Real, beta: Real) -> None:
        self.r, self.a, self.b = successes, alpha, beta
        self.centre = successes * beta / (alpha + 1)
        self.width = 1 + self.centre * mp.sqrt(1 / successes + 1 / beta + 1 / (alpha + 1))
        self.log_norm = log_beta(alpha, beta)

    def _log_prob(self, x: Real) -> Real:
        ways = -log_beta(self.r, x + 1) - mp.log(self.r + x)
        return ways + log_beta(self.a + self.r, self.b + x) - self.log_norm

    def ratio(self, k: Real) -> Real:
        return (self.r + k) * (self.b + k) / ((k + 1) * (self.a + self.b + self.r + k))

    def series(self) -> Series:
        return _long_series(self, (self.centre + self.width) * 10 ** (6 + 32 / self.a))

    def _log_mass(self, a: Real, b: Real) -> Real:
        return super()._log_mass(a, min(b, self._masses.high))

    def _tails(self, x: Real) -> Tails:
        """Far out, the 3F2 at 1 after Thomae's transformation."""
        r, a, b = self.r, self.a, self.b
        if x < 200 + 4 * (a + b) * (a + r) / (a + 1):
            return super()._tails(x)
        total = term = ONE
        for j in count():
            term *= (a + b + j) * (a + r + j) / ((a + b + r + x + 1 + j) * (a + 1 + j))
            total += term
            if term < mp.eps:
                break
        return from_upper(self._log_prob(x + 1) + mp.log((x + 1) / a * total))

    def log_between(self, a: Real, b: Real) -> Real:
        return Law.log_between(self, a, b)

    def moments(self) -> Moments:
        r, a, b = self.r, self.a, self.b
        return from_factorial(lambda j: (r + j) * (b + j) / (a - 1 - j) if a > j + 1 else INF)

    def mode(self) -> Real:
        return self.last_above((self.r - 1) * (self.b - 1) / (self.a + 1) if self.r > 1 else ZERO)


class YuleSimon(Counts):
    low = centre = ONE

    def __init__(self, concentration: Real) -> None:
        self.rho = concentration

    def _log_prob(self, x: Real) -> Real:
        return mp.log(self.rho) + log_beta(x, self.rho + 1)

    def _tails(self, x: Real) -> Tails:
        return from_upper(mp.log(x) + log_beta(x, self.rho + 1))

    def ratio(self, k: Real) -> Real:
        return k / (k + self.rho + 1)

    def series(self) -> Series:
        return _long_series(self, 10 ** (4 + 30 / self.rho))

    def moments(self) -> Moments:
        rho = self.rho
        less_one = from_factorial(lambda j: (j + 1) ** 2 / (rho - 1 - j) if rho > j + 1 else INF)
        less_one.mean += 1
        return less_one

    def mode(self) -> Real:
        return ONE


class LogSeries(Summed):
    low = centre = ONE

    def __init__(self, probs: Real) -> None:
        require(0 < probs < 1)
        self.p, self.total = probs, -log1p(-probs)
        self.width = 1 / mp.sqrt(1 - probs)

    def _log_prob(self, x: Real) -> Real:
        return x * mp.log(self.p) - mp.log(x * self.total)

    def ratio(self, k: Real) -> Real:
        return self.p * k / (k + 1)

    @cached_property
    def _last(self) -> Real:
        return mp.ceil(20 - 6000 / mp.log(self.p))

    def series(self) -> Series:
        return _long_series(self, self._last)

    def _log_mass(self, a: Real, b: Real) -> Real:
        return super()._log_mass(a, min(b, self._last))

    def moments(self) -> Moments:
        odds = self.p / (1 - self.p)
        return from_factorial(lambda j: odds * j if j else odds / -log1p(-self.p))

    def mode(self) -> Real:
        return ONE


class DiscreteWeibull(Counts):
    def __init__(self, concentration: Real, scale: Real) -> None:
        self.c, self.scale = concentration, scale
        self.centre, self.width = scale, 1 + scale / max(concentration, ONE)

    def _log_prob(self, x: Real) -> Real:
        hazard = (x / self.scale) ** self.c
        rise = hazard * mp.expm1(self.c * log1p(1 / x)) if x else self.scale**-self.c
        return log1mexp(-rise) - hazard

    def _tails(self, x: Real) -> Tails:
        return from_hazard(self.c * mp.log((x + 1) / self.scale))

    def ratio(self, k: Real) -> Real:
        return mp.exp(self._log_prob(k + 1) - self._log_prob(k))

    def _peak(self, order: int) -> Real:
        """About that of the masses times this power of the count."""
        return mp.floor(self.scale * max(1 + (order - 1) / self.c, ZERO) ** (1 / self.c))

    def series(self) -> Series:
        return _long_series(self, 4 + self.scale * (300 + 40 / self.c) ** (1 / self.c))

    def moments(self) -> Moments:
        def raw(n: int) -> Real:
            last, peak = self.series().high, int(self._peak(n))
            terms = Series(
                lambda k: self._log_prob(k) + n * mp.log(k),
                lambda k: self.ratio(k) * (1 + 1 / k) ** n,
                1,
                last,
                max(peak, 1),
            )
            return terms.total(1, last)

        return from_powers([raw(n) for n in range(1, 5)], digits=22)

    def mode(self) -> Real:
        near = [self._peak(0) + step for step in (-1, 0, 1)]
        return max(near, key=self.log_prob)


class DiscreteLaplace(Law):
    discrete = True

    def __init__(self, loc: Real, rate: Real) -> None:
        self.centre, self.rate, self.width = loc, rate, 1 + 1 / rate
        self.log_top = log1mexp(-rate) - log1p(exp(-rate))

    def _log_prob(self, x: Real) -> Real:
        return self.log_top - self.rate * abs(x - self.centre)

    def _tails(self, x: Real) -> Tails:
        k, norm = x - self.centre, log1p(exp(-self.rate))
        return (
            from_lower(k * self.rate - norm) if k < 0 else from_upper(-(k + 1) * self.rate - norm)
        )

    def moments(self) -> Moments:
        variance = 1 / (2 * mp.sinh(self.rate / 2) ** 2)
        return Moments(self.centre, variance, ZERO, 3 + 1 / variance)

    def mode(self) -> Real:
        return self.centre

    def entropy(self) -> Real:
        return self.rate / mp.sinh(self.rate) - self.log_top
