"""The difference of two Poisson counts."""

from itertools import count

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.mixtures import log_noncentral_gamma_kernel, noncentral_gamma_tails
from ..numerics.reals import INF, ZERO, Real, Tails, exp, swapped
from .atoms import point


class Skellam(Law):
    """Given the other count, either count has gamma tails, so these are noncentral gamma's."""

    discrete = True

    def __init__(self, rate1: Real, rate2: Real) -> None:
        self.rates = rate1, rate2
        self.low, self.high = -INF if rate2 else ZERO, INF if rate1 else ZERO
        self.centre, self.width = rate1 - rate2, 1 + mp.sqrt(rate1 + rate2)

    def _log_prob(self, x: Real) -> Real:
        own, other = self.rates if x >= 0 and self.rates[0] else self.rates[::-1]
        return log_noncentral_gamma_kernel(abs(x) + 1, other, own) - mp.log(own)

    def _tails(self, x: Real) -> Tails:
        rate1, rate2 = self.rates
        if x < 0:
            return noncentral_gamma_tails(-x, rate1, rate2)
        return swapped(noncentral_gamma_tails(x + 1, rate2, rate1))

    def moments(self) -> Moments:
        variance = mp.fsum(self.rates)
        return Moments(self.centre, variance, self.centre / variance**1.5, 1 / variance)

    def mode(self) -> Real:
        logs = {k: self.log_prob(k) for k in (mp.floor(self.centre) + n for n in range(-1, 3))}
        return next(k for k, log in logs.items() if log > max(logs.values()) - 1e-30)

    def entropy(self) -> Real:
        # The masses of a wide law are so smooth that evenly spaced samples give their sum.
        stride, mode, total = max(1, int(self.width / 3)), self.mode(), ZERO
        for first, step in ((0, stride), (-stride, -stride)):
            for n in count(first, step):
                log = self.log_prob(mode + n)
                term = -log * exp(log) if log > -INF else ZERO
                total += term
                if term <= total * 1e-28:
                    break
        return total * stride


def skellam(rate1: Real, rate2: Real) -> Law:
    require(min(rate1, rate2) >= 0)
    return Skellam(rate1, rate2) if rate1 or rate2 else point(ZERO)
