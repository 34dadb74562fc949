"""Laws of counts whose tails are sums of masses."""

import math
from collections.abc import Callable
from functools import cached_property

from mpmath import mp

from ..law import Law, Moments
from ..numerics.reals import (
    ONE,
    ZERO,
    Real,
    Tails,
    from_lower,
    from_upper,
    log1p,
    log_beta,
    log_choose,
)
from ..numerics.summation import Series
from .atoms import point
from .counts import Counts
from .shared import from_powers, from_raw

STIRLING = ((1,), (1, 1), (1, 3, 1), (1, 7, 6, 1))  # of the second kind


class Summed(Counts):
    @cached_property
    def _masses(self) -> Series:
        return self.series()

    def _log_mass(self, a: Real, b: Real) -> Real:
        first, last = max(mp.floor(a) + 1, self.low), min(b, self.high)
        return mp.log(self._masses.total(int(first), int(last)))

    def _tails(self, x: Real) -> Tails:
        for upper in (x >= self.centre, x < self.centre):
            tail = self._log_mass(x, self.high) if upper else self._log_mass(self.low - 1, x)
            if tail < -0.1:
                break
        return from_upper(tail) if upper else from_lower(tail)

    def log_between(self, a: Real, b: Real) -> Real:
        mass = self._log_mass(a, b)
        return mass if mass < -0.1 else super().log_between(a, b)

    def entropy(self) -> Real:
        return self._masses.entropy()


def from_factorial(factor: Callable[[int], Real]) -> Moments:
    """E X (X - 1) ... (X - n + 1) is the product of the first n factors."""

    def raw(n: int) -> Real:
        total, product = ZERO, ONE
        for j, ways in enumerate(STIRLING[n - 1]):
            product = product and product * factor(j)
            total += ways * product
        return total

    return from_raw(raw)


class BetaBinomial(Summed):
    def __init__(self, count: Real, a: Real, b: Real) -> None:
        self.high, self.a, self.b, self.log_norm = count, a, b, log_beta(a, b)
        self.centre = count * a / (a + b)
        self.width = 1 + mp.sqrt(self.centre * b / (a + b) * (a + b + count) / (a + b + 1))

    def _log_prob(self, x: Real) -> Real:
        n = self.high
        return log_choose(n, x) + log_beta(x + self.a, n - x + self.b) - self.log_norm

    def ratio(self, k: Real) -> Real:
        rest = self.high - k
        return rest * (k + self.a) / ((k + 1) * (rest - 1 + self.b))

    def moments(self) -> Moments:
        return from_factorial(lambda j: (self.high - j) * (self.a + j) / (self.a + self.b + j))

    def mode(self) -> Real:
        a, b = self.a, self.b
        if a + b <= 2:
            return self.high if a > b else ZERO
        return self.last_above((self.high + 1) * (a - 1) / (a + b - 2))


class Hypergeometric(Summed):
    def __init__(self, population: Real, successes: Real, draws: Real) -> None:
        self.good, self.bad, self.draws = successes, population - successes, draws
        self.low, self.high = max(ZERO, draws - self.bad), min(draws, successes)
        self.log_norm = log_choose(population, draws)
        self.centre = draws * successes / population
        self.width = 1 + mp.sqrt(self.centre * self.bad * (population - draws)) / population

    def _log_prob(self, x: Real) -> Real:
        return log_choose(self.good, x) + log_choose(self.bad, self.draws - x) - self.log_norm

    def ratio(self, k: Real) -> Real:
        return (self.good - k) * (self.draws - k) / ((k + 1) * (self.bad - self.draws + k + 1))

    def moments(self) -> Moments:
        population = self.good + self.bad
        return from_factorial(lambda j: (self.draws - j) * (self.good - j) / (population - j or 1))

    def mode(self) -> Real:
        return self.last_above((self.draws + 1) * (self.good + 1) / (self.good + self.bad + 2))


class Zipf(Summed):
    low = ONE

    def __init__(self, count: Real, exponent: Real) -> None:
        self.high, self.exponent = count, exponent
        self.centre = self.width = count / 3 if exponent < 1 else ONE
        self.rest = self._power_sum(0)
        self.log_norm = log1p(self.rest)

    def _power_sum(self, n: int) -> Real:
        """The sum of k^(n - exponent) from 2; the first term would swamp it."""
        power = n - self.exponent
        series = Series(
            lambda k: power * mp.log(k), lambda k: (1 + 1 / k) ** power, 1, int(self.high), 1
        )
        return series.total(2, int(self.high))

    def _log_prob(self, x: Real) -> Real:
        return -self.exponent * mp.log(x) - self.log_norm

    def ratio(self, k: Real) -> Real:
        return (1 + 1 / k) ** -self.exponent

    def moments(self) -> Moments:
        sums = [self.rest, *map(self._power_sum, range(1, 5))]
        powers = [
            mp.fsum((-1) ** (n - j) * math.comb(n, j) * sums[j] for j in range(n + 1))
            for n in range(1, 5)
        ]
        return from_powers([power / (1 + self.rest) for power in powers], ONE, digits=22)

    def mode(self) -> Real:
        return ONE


def beta_binomial(total_count: Real, alpha: Real, beta: Real) -> Law:
    return BetaBinomial(total_count, alpha, beta) if total_count else point(ZERO)


def hypergeometric(population: Real, successes: Real, draws: Real) -> Law:
    if {successes, draws} & {ZERO, population}:
        return point(min(successes, draws))
    return Hypergeometric(population, successes, draws)


def zipf(count: Real, exponent: Real) -> Law:
    return Zipf(count, exponent) if count > 1 else point(ONE)
