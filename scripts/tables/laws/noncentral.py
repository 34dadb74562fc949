"""The noncentral chi-squared, beta and F laws. `rate` is half of the noncentrality."""

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.mixtures import (
    betas,
    log_noncentral_gamma_kernel,
    noncentral_gamma_tails,
    poisson_rule,
    tails_from,
)
from ..numerics.reals import INF, ONE, ZERO, Real, Tails, sigmoid
from .beta import Beta, BetaOdds, fisher_f
from .gamma import GammaPower, chi_squared
from .numeric import Numeric
from .shared import from_raw, scaled


def _gamma_power(shape: Real, rate: Real, n: int) -> Real:
    """E G^n, where G is gamma with a Poisson count added to its shape."""
    return mp.fsum(
        mp.binomial(n, k) * rate**k * mp.fprod(shape + j for j in range(k, n)) for k in range(n + 1)
    )


class NoncentralGamma(Numeric):
    low = ZERO

    def __init__(self, shape: Real, rate: Real) -> None:
        self.shape, self.rate = shape, rate
        self.centre = max(shape + rate, ONE)
        self.width = mp.sqrt(self.centre + rate)

    def _log_prob(self, x: Real) -> Real:
        if not x:
            return GammaPower(self.shape).log_prob(x) - self.rate
        return log_noncentral_gamma_kernel(self.shape, self.rate, x) - mp.log(x)

    def _tails(self, x: Real) -> Tails:
        return noncentral_gamma_tails(self.shape, self.rate, x)

    def moments(self) -> Moments:
        return from_raw(lambda n: _gamma_power(self.shape, self.rate, n))

    def mode(self) -> Real:
        return ZERO if (self.shape, self.rate) <= (1, 1) else super().mode()


class NoncentralOdds(Numeric):
    """B / (1 - B), for a noncentral beta variable B."""

    low = ZERO

    def __init__(self, a: Real, b: Real, rate: Real) -> None:
        self.a, self.b, self.rate = a, b, rate
        a, b = max(a + rate, ONE), max(b, ONE)
        self.centre, self.width = a / b, a / b * mp.sqrt((a + rate) / a**2 + 1 / b)

    def _log_prob(self, x: Real) -> Real:
        if not x:
            return BetaOdds(self.a, self.b).log_prob(x) - self.rate
        return betas(self.a, self.b, self.rate, x / (1 + x), 1 / (1 + x)).log_kernels() - mp.log(x)

    def _tails(self, x: Real) -> Tails:
        mixture = betas(self.a, self.b, self.rate, x / (1 + x), 1 / (1 + x))
        return tails_from(mixture.log_tail, x > self.centre)

    def moments(self) -> Moments:
        def raw(n: int) -> Real:
            if self.b <= n:
                return INF
            return _gamma_power(self.a, self.rate, n) / mp.fprod(self.b - 1 - j for j in range(n))

        return from_raw(raw)

    def mode(self) -> Real:
        return ZERO if (self.a, self.rate) <= (1, 1) else super().mode()


class NoncentralBeta(Numeric):
    low, high = ZERO, ONE

    def __init__(self, a: Real, b: Real, rate: Real) -> None:
        self.a, self.b, self.rate, self.odds = a, b, rate, NoncentralOdds(a, b, rate)
        self.centre = self.odds.centre / (1 + self.odds.centre)
        self.width = self.odds.width / (1 + self.odds.centre) ** 2

    def _log_prob(self, x: Real) -> Real:
        if x == 1 and self.b == 1:
            return mp.log(self.a + self.rate)
        if x in (0, 1):
            return Beta(self.a, self.b).log_prob(x) - self.rate
        return self._log_prob_on_line(mp.log(x / (1 - x)))

    def _log_prob_on_line(self, u: Real) -> Real:
        x, y = sigmoid(u), sigmoid(-u)
        return betas(self.a, self.b, self.rate, x, y).log_kernels() - mp.log(x * y)

    def _tails(self, x: Real) -> Tails:
        return self.odds.tails(x / (1 - x))

    def moments(self) -> Moments:
        def given(j: Real, n: int) -> Real:
            return mp.fprod((self.a + j + i) / (self.a + self.b + j + i) for i in range(n))

        # The weights must sum to 1 in all the digits that the central moments cancel.
        with mp.workdps(3 * mp.dps):
            rule = poisson_rule(self.rate)
        return from_raw(lambda n: mp.fdot((weight, given(j, n)) for j, weight in rule))

    def mode(self) -> Real:
        a, b = self.a, self.b
        if a < 1 or b <= 1:
            return ZERO if a < 1 and a <= b else ONE
        return ZERO if a == 1 and self.rate * (b + 1) <= b - 1 else super().mode()


def noncentral_chi_squared(df: Real, noncentrality: Real) -> Law:
    require(noncentrality >= 0)
    if not noncentrality:
        return chi_squared(df)
    return scaled(NoncentralGamma(df / 2, noncentrality / 2), mp.mpf(2))


def noncentral_beta(alpha: Real, beta: Real, noncentrality: Real) -> Law:
    require(noncentrality >= 0)
    return NoncentralBeta(alpha, beta, noncentrality / 2) if noncentrality else Beta(alpha, beta)


def noncentral_f(df1: Real, df2: Real, noncentrality: Real) -> Law:
    require(noncentrality >= 0)
    if not noncentrality:
        return fisher_f(df1, df2)
    return scaled(NoncentralOdds(df1 / 2, df2 / 2, noncentrality / 2), df2 / df1)
