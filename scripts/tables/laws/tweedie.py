"""The Tweedie law with a power between 1 and 2: the sum of a Poisson count of gamma variables."""

from collections.abc import Callable
from functools import cache
from itertools import count

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.incomplete import gamma_tails, log_gamma_kernel
from ..numerics.inversion import inverted_tails
from ..numerics.mixtures import log_poisson, room_for, tails_from
from ..numerics.reals import INF, NAN, ONE, ZERO, Real, Tails, exp, from_lower, log_add, log_sub
from ..numerics.trapezoid import depth, log_strided


class Tweedie(Law):
    low, jumps = ZERO, (ZERO,)

    def __init__(self, mean: Real, dispersion: Real, power: Real) -> None:
        require(1 < power < 2)
        self.rate = mean ** (2 - power) / (dispersion * (2 - power))
        self.shape = (2 - power) / (power - 1)
        self.scale = dispersion * (power - 1) * mean ** (power - 1)
        self.centre = max(mean, self.scale * max(self.shape, ONE))
        self.width = mp.sqrt(self.centre * self.scale * (1 + self.shape))
        self.log_positive = cache(self._log_positive)

    def _peak(self, y: Real) -> Real:
        """About the count that adds most to the density at y scales."""
        return (self.rate * (y / self.shape) ** self.shape) ** (1 / (1 + self.shape))

    def _smooth(self, peak: Real) -> bool:
        """Whether the terms are so wide a hump that their sum is their integral."""
        return bool(peak > 2 * depth() and peak / (1 + self.shape) > depth() / 16)

    def _log_sum(self, log_given: Callable[[Real], Real], peak: Real) -> Real:
        """Over the counts from 1, of a function of the total shape."""

        def log_term(j: Real) -> Real:
            return log_poisson(j, self.rate) + log_given(j * self.shape)

        if self._smooth(peak):
            return log_strided(log_term, peak, mp.sqrt(peak / (1 + self.shape)))
        start = max(int(peak), 1)
        top, total, negligible = log_term(mp.mpf(start)), ONE, mp.exp(-depth())
        for counts in (count(start + 1), range(start - 1, 0, -1)):
            for j in counts:
                term = exp(log_term(mp.mpf(j)) - top)
                total += term
                if term < negligible * total:
                    break
        return top + mp.log(total)

    def _log_prob(self, x: Real) -> Real:
        if not x:
            return -self.rate
        y = x / self.scale
        with room_for(y):
            return self._log_sum(lambda a: log_gamma_kernel(a, y), self._peak(y)) - mp.log(x)

    def _log_positive(self, x: Real, upper: bool) -> Real:
        """log P(X > x), or else log P(0 < X <= x)."""
        y = x / self.scale
        peak = (max if upper else min)(self._peak(y), self.rate)
        return self._log_sum(lambda a: gamma_tails(a, y)[upper], peak)

    def tails(self, x: Real) -> Tails:
        return super().tails(x) if x else from_lower(-self.rate)

    def _tails(self, x: Real) -> Tails:
        def log_tail(upper: bool) -> Real:
            return log_add(self.log_positive(x, upper), -INF if upper else -self.rate)

        y, rate, shape = x / self.scale, self.rate, self.shape
        with room_for(y):
            peak = self._peak(y)
            if not (self._smooth(peak / 2) and peak * shape > 1000):
                return tails_from(log_tail, y > rate * shape or rate < 0.5)
            rest = peak * shape / y
            return inverted_tails(
                lambda s: rate * ((1 - s) ** -shape - 1) - s * y,
                1 - rest,
                y * (1 + shape) / rest,
            )

    def log_between(self, a: Real, b: Real) -> Real:
        # Where the atom is most of the cdf, the difference leaves it out.
        mostly_atom = a >= 0 and self.tails(b)[0] < 1 - self.rate
        if mostly_atom and self.log_positive(b, False) < self.tails(a)[1]:
            return log_sub(self.log_positive(b, False), self.log_positive(a, False) if a else -INF)
        return super().log_between(a, b)

    def moments(self) -> Moments:
        mean, variance, third, fourth = (
            self.rate * self.scale**n * mp.rf(self.shape, n) for n in range(1, 5)
        )
        return Moments(mean, variance, third / variance**1.5, fourth / variance**2)

    def mode(self) -> Real:
        """A point with a mass outweighs any density."""
        return ZERO

    def entropy(self) -> Real:
        return NAN
