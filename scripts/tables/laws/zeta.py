"""The zeta law: masses proportional to a power of every count from 1."""

import math

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.hurwitz import hurwitz_zeta
from ..numerics.reals import INF, ONE, Real, Tails, from_upper, log1p
from .shared import from_powers

TWO: Real = mp.mpf(2)  # sums start here, since the first term would swamp the rest


class Zeta(Law):
    discrete, low, centre = True, ONE, ONE

    def __init__(self, exponent: Real) -> None:
        require(exponent > 1)
        self.exponent, self.log_norm = exponent, log1p(hurwitz_zeta(exponent, TWO))

    def _log_prob(self, x: Real) -> Real:
        return -self.exponent * mp.log(x) - self.log_norm

    def _tails(self, x: Real) -> Tails:
        return from_upper(mp.log(hurwitz_zeta(self.exponent, x + 1)) - self.log_norm)

    def log_between(self, a: Real, b: Real) -> Real:
        # Far out, one mass may lie below the last digit of the tails.
        return self.log_prob(b) if b == a + 1 else super().log_between(a, b)

    def moments(self) -> Moments:
        def power(n: int) -> Real:
            if self.exponent <= n + 1:
                return INF
            sums = (
                (-1) ** (n - j) * math.comb(n, j) * hurwitz_zeta(self.exponent - j, TWO)
                for j in range(n + 1)
            )
            return mp.fsum(sums) / mp.exp(self.log_norm)

        return from_powers([power(n) for n in range(1, 5)], ONE)

    def mode(self) -> Real:
        return ONE

    def entropy(self) -> Real:
        slope = mp.diff(lambda s: Zeta(s).log_norm, self.exponent)
        return self.log_norm - self.exponent * slope
