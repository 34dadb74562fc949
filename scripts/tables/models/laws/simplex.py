"""Laws on the simplex and on its logarithm."""

from mpmath import mp

from ...numerics.matrices import Matrix, Vector
from ...numerics.reals import INF, Real, log_sum, times
from .elliptical import multivariate_normal
from .joint import ROUNDING, Joint


def log_multi_beta(a: Vector) -> Real:
    return mp.fsum(map(mp.loggamma, a)) - mp.loggamma(mp.fsum(a))


def _simplex_logs(x: Vector) -> Vector | None:
    """Normalised first, so that a one-ulp change moves the point along the simplex."""
    total = mp.fsum(x)
    return None if min(x) < 0 or abs(total - 1) > ROUNDING else [mp.log(y / total) for y in x]


class Dirichlet(Joint):
    constrained = True

    def __init__(self, concentration: Vector) -> None:
        self.a, self.total, self.event = (
            concentration,
            mp.fsum(concentration),
            (len(concentration),),
        )
        self.log_norm = log_multi_beta(concentration)

    def log_prob(self, x: Vector) -> Real:
        if (logs := _simplex_logs(x)) is None:
            return -INF
        return mp.fsum(times(a - 1, log) for a, log in zip(self.a, logs)) - self.log_norm

    def mean(self, i: int) -> Real:
        return self.a[i] / self.total

    def covariance(self, i: int, j: int) -> Real:
        return self.mean(i) * ((i == j) - self.mean(j)) / (self.total + 1)

    def mean_logs(self) -> Vector:
        return [mp.digamma(a) - mp.digamma(self.total) for a in self.a]

    def entropy(self) -> Real:
        return self.log_norm - mp.fdot([a - 1 for a in self.a], self.mean_logs())


class ExpConcrete(Joint):
    constrained, ops = True, ()

    def __init__(self, temperature: Real, logits: Vector) -> None:
        self.temperature, self.logits, self.event = temperature, logits, (len(logits),)

    def log_prob(self, x: Vector) -> Real:
        if abs(log_sum(x)) > ROUNDING:
            return -INF
        size, scores = len(x), [a - self.temperature * y for a, y in zip(self.logits, x)]
        constant = mp.loggamma(size) + (size - 1) * mp.log(self.temperature)
        return constant + mp.fsum(scores) - size * log_sum(scores)


class Concrete(ExpConcrete):
    def log_prob(self, x: Vector) -> Real:
        logs = _simplex_logs(x)
        return -INF if logs is None else super().log_prob(logs) - mp.fsum(logs)


class LogisticNormal(Joint):
    constrained, ops = True, ()

    def __init__(self, loc: Vector, **matrix: Matrix) -> None:
        self.normal, self.event = multivariate_normal(loc, **matrix), (len(loc) + 1,)

    def log_prob(self, x: Vector) -> Real:
        if (logs := _simplex_logs(x)) is None or not min(x):
            return -INF
        return self.normal.log_prob([log - logs[-1] for log in logs[:-1]]) - mp.fsum(logs)
