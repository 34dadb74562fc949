"""Laws of counts whose tails have a closed form or are incomplete gamma or beta functions."""

from mpmath import mp

from ..law import Law, Moments
from ..numerics.incomplete import beta_tails, gamma_tails
from ..numerics.reals import (
    INF,
    ONE,
    ZERO,
    Real,
    Tails,
    from_smaller,
    from_upper,
    log_beta,
    log_choose,
    swapped,
)
from ..numerics.summation import Series
from .atoms import point
from .shared import log_chances


class Counts(Law):
    """Integers whose `_log_prob` extends smoothly to the reals between them."""

    discrete, low = True, ZERO

    def ratio(self, k: Real) -> Real:
        """The mass at k + 1 over that at k."""
        raise NotImplementedError

    def last_above(self, turn: Real) -> Real:
        """The least mode, if the ratio exceeds 1 just while k + 1 < turn."""
        return min(max(mp.ceil(turn * (1 - mp.mpf(10) ** -50)) - 1, self.low), self.high)

    def series(self) -> Series:
        high = self.high if self.high < INF else 1000 * (self.centre + self.width + 1)
        return Series(self._log_prob, self.ratio, int(self.low), int(high), int(self.mode()))

    def entropy(self) -> Real:
        return self.series().entropy()


class NearlyNormal(Counts):
    def entropy(self) -> Real:
        m = self.moments()
        # Edgeworth's expansion: the next terms are of the order of the square of this one.
        if m.variance > 1e24 and abs(m.skewness) < 1e-11:
            return mp.log(2 * mp.pi * mp.e * m.variance) / 2 - m.skewness**2 / 12
        return super().entropy()


class Poisson(NearlyNormal):
    def __init__(self, rate: Real) -> None:
        self.rate, self.centre, self.width = rate, rate, 1 + mp.sqrt(rate)

    def _log_prob(self, x: Real) -> Real:
        return x * mp.log(self.rate) - self.rate - mp.loggamma(x + 1)

    def ratio(self, k: Real) -> Real:
        return self.rate / (k + 1)

    def _tails(self, x: Real) -> Tails:
        return swapped(gamma_tails(x + 1, self.rate))

    def moments(self) -> Moments:
        return Moments(self.rate, self.rate, 1 / mp.sqrt(self.rate), 1 / self.rate)

    def mode(self) -> Real:
        return self.last_above(self.rate)


class Binomial(NearlyNormal):
    def __init__(self, count: Real, log_p: Real, log_q: Real) -> None:
        self.high, self.log_p, self.log_q = count, log_p, log_q
        self.p, self.q = mp.exp(log_p), mp.exp(log_q)
        self.centre, self.width = count * self.p, 1 + mp.sqrt(count * self.p * self.q)

    def _log_prob(self, x: Real) -> Real:
        return log_choose(self.high, x) + x * self.log_p + (self.high - x) * self.log_q

    def ratio(self, k: Real) -> Real:
        return (self.high - k) * self.p / ((k + 1) * self.q)

    def _tails(self, x: Real) -> Tails:
        return beta_tails(self.high - x, x + 1, self.q, self.p)

    def moments(self) -> Moments:
        p, q = self.p, self.q
        variance = self.high * p * q
        skewness = (q - p) / mp.sqrt(variance)
        return Moments(self.centre, variance, skewness, (1 - 6 * p * q) / variance)

    def mode(self) -> Real:
        return self.last_above((self.high + 1) * self.p)


class NegativeBinomial(NearlyNormal):
    def __init__(self, successes: Real, log_p: Real, log_q: Real) -> None:
        self.r, self.log_p, self.log_q = successes, log_p, log_q
        self.p, self.q = mp.exp(log_p), mp.exp(log_q)
        self.centre = successes * self.q / self.p
        self.width = 1 + mp.sqrt(max(successes, ONE) * self.q) / self.p

    def _log_prob(self, x: Real) -> Real:
        ways = -mp.log(x) - log_beta(self.r, x) if x else ZERO
        return ways + self.r * self.log_p + x * self.log_q

    def ratio(self, k: Real) -> Real:
        return (k + self.r) * self.q / (k + 1)

    def _tails(self, x: Real) -> Tails:
        return beta_tails(self.r, x + 1, self.p, self.q)

    def moments(self) -> Moments:
        p, size = self.p, self.r * self.q
        return Moments(self.centre, size / p**2, (2 - p) / mp.sqrt(size), 6 / self.r + p**2 / size)

    def mode(self) -> Real:
        return self.last_above((self.r - 1) * self.q / self.p)


class Geometric(NegativeBinomial):
    def _log_prob(self, x: Real) -> Real:
        return self.log_p + x * self.log_q

    def _tails(self, x: Real) -> Tails:
        return from_upper((x + 1) * self.log_q)

    def log_between(self, a: Real, b: Real) -> Real:
        first, last = (max(mp.floor(x) + 1, ZERO) for x in (a, b))
        return first * self.log_q + self.tails(last - first - 1)[0]

    def entropy(self) -> Real:
        return -self.log_p - self.centre * self.log_q


class DiscreteUniform(Law):
    discrete = True

    def __init__(self, low: Real, high: Real) -> None:
        self.low, self.high, self.count = low, high, high - low + 1
        self.centre, self.width = (low + high) / 2, self.count / 4

    def _log_prob(self, x: Real) -> Real:
        return -mp.log(self.count)

    def _tails(self, x: Real) -> Tails:
        below, above = x - self.low + 1, self.high - x
        return from_smaller(mp.log(below / self.count), mp.log(above / self.count))

    def moments(self) -> Moments:
        square = self.count**2
        return Moments(self.centre, (square - 1) / 12, ZERO, -6 * (square + 1) / (5 * (square - 1)))

    def mode(self) -> Real:
        return self.low

    def entropy(self) -> Real:
        return mp.log(self.count)


def poisson(rate: Real = None, log_rate: Real = None) -> Law:
    rate = mp.exp(log_rate) if rate is None else rate
    return Poisson(rate) if rate else point(ZERO)


def binomial(total_count: Real, probs: Real = None, logits: Real = None) -> Law:
    log_p, log_q = log_chances(probs, logits)
    if not total_count or -INF in (log_p, log_q):
        return point(ZERO if log_p == -INF else total_count)
    return Binomial(total_count, log_p, log_q)


def geometric(probs: Real = None, logits: Real = None) -> Law:
    log_p, log_q = log_chances(probs, logits)
    return point(ZERO) if log_q == -INF else Geometric(ONE, log_p, log_q)


def negative_binomial(
    successes: Real,
    probs: Real = None,
    logits: Real = None,
    mean: Real = None,
    log_mean: Real = None,
) -> Law:
    if probs is None and logits is None:
        logits = mp.log(successes) - (log_mean if mean is None else mp.log(mean))
    log_p, log_q = log_chances(probs, logits)
    return point(ZERO) if log_q == -INF else NegativeBinomial(successes, log_p, log_q)


def discrete_uniform(low: Real, high: Real) -> Law:
    return DiscreteUniform(low, high) if low < high else point(low)
