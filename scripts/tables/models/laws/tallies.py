"""Laws of vectors of counts."""

from collections.abc import Sequence

from mpmath import mp

from ...law import require
from ...numerics.matrices import Vector
from ...numerics.reals import INF, ONE, ZERO, Real, exp, log_choose, log_sum, times
from .joint import Joint
from .simplex import Dirichlet, log_multi_beta


def log_weights(probs: Sequence[Real] = (), logits: Sequence[Real] = ()) -> Vector:
    require(all(p >= 0 for p in probs))
    logs = logits or [mp.log(p) for p in probs]
    top = max(logs)
    total = log_sum(x - top for x in logs)
    return [x - top - total for x in logs]


def _are_counts(x: Vector) -> bool:
    return all(k >= 0 and k == mp.floor(k) for k in x)


def _log_ways(count: Real, x: Vector) -> Real:
    if not _are_counts(x) or mp.fsum(x) != count:
        return -INF
    return mp.loggamma(count + 1) - mp.fsum(mp.loggamma(k + 1) for k in x)


def _mean_log_factorial(count: Real, log_p: Real) -> Real:
    """E log X!, for a binomial X."""
    p, q = exp(log_p), -mp.expm1(log_p)
    if not p or not q:
        return mp.loggamma(count * p + 1)
    spread = mp.sqrt(count * p * q)
    # The terms of a wide law are so smooth that a few in each deviation give the sum to 1e-130.
    stride, reach = max(int(spread / 4), 1) if spread > 30 else 1, 20 * spread + 100
    first, last = int(max(count * p - reach, 0)), int(min(count * p + reach, count))
    log_q = mp.log(q)
    return stride * mp.fsum(
        exp(log_choose(count, mp.mpf(k)) + k * log_p + (count - k) * log_q) * mp.loggamma(k + 1)
        for k in range(first, last + 1, stride)
    )


class Bag(Joint):
    """The unnormalized multinomial."""

    discrete, ops = True, ()

    def __init__(self, probs: Sequence[Real] = (), logits: Sequence[Real] = ()) -> None:
        self.logs = log_weights(probs, logits)
        self.event = (len(self.logs),)

    def log_prob(self, x: Vector) -> Real:
        return mp.fsum(map(times, x, self.logs)) if _are_counts(x) else -INF


class Multinomial(Joint):
    discrete = True

    def __init__(self, total_count: Real = ONE, **weights: Vector) -> None:
        self.count, self.bag = total_count, Bag(**weights)
        self.logs, self.event = self.bag.logs, self.bag.event

    def log_prob(self, x: Vector) -> Real:
        return _log_ways(self.count, x) + self.bag.log_prob(x)

    def mean(self, i: int) -> Real:
        return self.count * exp(self.logs[i])

    def covariance(self, i: int, j: int) -> Real:
        return -self.mean(i) * (mp.expm1 if i == j else exp)(self.logs[j])

    def entropy(self) -> Real:
        if not self.count:
            return ZERO
        factorials = mp.fsum(_mean_log_factorial(self.count, log) for log in self.logs)
        single = -mp.fsum(times(exp(log), log) for log in self.logs)
        return factorials - mp.loggamma(self.count + 1) + self.count * single


class DirichletMultinomial(Joint):
    discrete, ops = True, ("mean", "variance", "covariance")

    def __init__(self, total_count: Real, concentration: Vector) -> None:
        self.count, self.prior = total_count, Dirichlet(concentration)
        self.event = self.prior.event

    def log_prob(self, x: Vector) -> Real:
        if (ways := _log_ways(self.count, x)) == -INF:
            return ways
        return ways + (
            log_multi_beta([a + k for a, k in zip(self.prior.a, x)]) - self.prior.log_norm
        )

    def mean(self, i: int) -> Real:
        return self.count * self.prior.mean(i)

    def covariance(self, i: int, j: int) -> Real:
        return self.count * (self.count + self.prior.total) * self.prior.covariance(i, j)


class MultivariateHypergeometric(Joint):
    discrete, ops = True, ("mean", "variance", "covariance")

    def __init__(self, counts: Vector, draws: Real) -> None:
        self.counts, self.draws, self.total = counts, draws, mp.fsum(counts)
        self.event = (len(counts),)

    def log_prob(self, x: Vector) -> Real:
        pairs = list(zip(self.counts, x, strict=True))
        if not _are_counts(x) or mp.fsum(x) != self.draws or any(k > n for n, k in pairs):
            return -INF
        ways = mp.fprod(mp.binomial(n, k) for n, k in pairs)
        return mp.log(ways / mp.binomial(self.total, self.draws))

    def mean(self, i: int) -> Real:
        return self.draws * self.counts[i] / self.total

    def covariance(self, i: int, j: int) -> Real:
        left = (self.total - self.draws) / max(self.total - 1, 1)
        return left * self.mean(i) * ((i == j) - self.counts[j] / self.total)
