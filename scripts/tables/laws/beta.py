"""The beta law and its transforms."""

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.incomplete import beta_tails, log_beta_kernel
from ..numerics.reals import (
    HALF,
    INF,
    NAN,
    ONE,
    ZERO,
    Real,
    Tails,
    from_hazard,
    from_lower,
    from_upper,
    log1mexp,
    log1p,
    log_beta,
    times,
)
from .shared import Affine, from_raw, scaled


def _end_mode(a: Real, b: Real) -> Real:
    """The mode of a density like x^(a - 1) (1 - x)^(b - 1), where a or b is at most 1."""
    return HALF if a == b == 1 else ZERO if a <= b else ONE


class Beta(Law):
    low, high = ZERO, ONE

    def __init__(self, alpha: Real, beta: Real) -> None:
        self.a, self.b = alpha, beta
        a, b = max(alpha, ONE), max(beta, ONE)
        self.centre, self.width = a / (a + b), mp.sqrt(a * b / (a + b) ** 3)

    def _log_prob(self, x: Real) -> Real:
        a, b = self.a, self.b
        # The log density of Beta(1, 1) is exactly 0.
        norm = -mp.log(a * b) if 1 in (a, b) else log_beta(a, b)
        return times(a - 1, mp.log(x)) + times(b - 1, log1p(-x)) - norm

    def _tails(self, x: Real) -> Tails:
        return beta_tails(self.a, self.b, x, 1 - x)

    def moments(self) -> Moments:
        a, b = self.a, self.b
        return from_raw(lambda n: mp.fprod((a + j) / (a + b + j) for j in range(n)))

    def mode(self) -> Real:
        a, b = self.a, self.b
        return (a - 1) / (a + b - 2) if min(a, b) > 1 else _end_mode(a, b)

    def entropy(self) -> Real:
        a, b, psi = self.a, self.b, mp.digamma
        return log_beta(a, b) - (a - 1) * psi(a) - (b - 1) * psi(b) + (a + b - 2) * psi(a + b)


class Kumaraswamy(Law):
    low, high = ZERO, ONE

    def __init__(self, alpha: Real, beta: Real) -> None:
        self.a, self.b = alpha, beta
        self.centre = (1 + max(beta, ONE)) ** (-1 / max(alpha, ONE))
        self.width = self.centre / (2 + alpha)

    def _log_prob(self, x: Real) -> Real:
        a, b, log = self.a, self.b, mp.log(x)
        return mp.log(a * b) + times(a - 1, log) + times(b - 1, log1mexp(a * log))

    def _tails(self, x: Real) -> Tails:
        log_power = self.a * mp.log(x)
        if log_power < -mp.prec:
            return from_hazard(mp.log(self.b) + log_power)
        return from_upper(self.b * log1mexp(log_power))

    def moments(self) -> Moments:
        return from_raw(lambda n: self.b * mp.exp(log_beta(1 + n / self.a, self.b)))

    def mode(self) -> Real:
        a, b = self.a, self.b
        return ((a - 1) / (a * b - 1)) ** (1 / a) if min(a, b) > 1 else _end_mode(a, b)

    def entropy(self) -> Real:
        a, b = self.a, self.b
        return 1 - 1 / b + (1 - 1 / a) * (mp.digamma(b + 1) + mp.euler) - mp.log(a * b)


class BetaOdds(Law):
    """B / (1 - B), for a beta variable B."""

    low = ZERO

    def __init__(self, a: Real, b: Real) -> None:
        self.a, self.b = a, b
        a, b = max(a, ONE), max(b, ONE)
        self.centre, self.width = a / b, a / b * mp.sqrt(1 / a + 1 / b)

    def _log_prob(self, x: Real) -> Real:
        a, b = self.a, self.b
        if not x:
            return times(a - 1, -INF) + mp.log(b)
        return log_beta_kernel(a, b, x / (1 + x), 1 / (1 + x)) - mp.log(x)

    def _tails(self, x: Real) -> Tails:
        return beta_tails(self.a, self.b, x / (1 + x), 1 / (1 + x))

    def moments(self) -> Moments:
        a, b = self.a, self.b
        return from_raw(
            lambda n: mp.fprod((a + j) / (b - 1 - j) for j in range(n)) if b > n else INF
        )

    def mode(self) -> Real:
        return max(self.a - 1, ZERO) / (self.b + 1)

    def entropy(self) -> Real:
        a, b, psi = self.a, self.b, mp.digamma
        return log_beta(a, b) - (a - 1) * psi(a) - (b + 1) * psi(b) + (a + b) * psi(a + b)


class StudentT(Law):
    def __init__(self, df: Real) -> None:
        self.df, self.width = df, mp.sqrt(min(df, ONE))
        self.log_norm = log_beta(df / 2, HALF) + mp.log(df) / 2

    def _log_prob(self, x: Real) -> Real:
        return -(self.df + 1) / 2 * log1p(x * x / self.df) - self.log_norm

    def _tails(self, x: Real) -> Tails:
        total = self.df + x * x
        both = beta_tails(self.df / 2, HALF, self.df / total, x * x / total)[0] if x else ZERO
        return from_upper(both - mp.ln2) if x > 0 else from_lower(both - mp.ln2)

    def moments(self) -> Moments:
        df = self.df
        if df <= 2:
            return Moments(ZERO, INF) if df > 1 else Moments(NAN, NAN)
        return Moments(
            ZERO, df / (df - 2), ZERO if df > 3 else NAN, 6 / (df - 4) if df > 4 else INF
        )

    def mode(self) -> Real:
        return ZERO

    def entropy(self) -> Real:
        half = (self.df + 1) / 2
        return half * (mp.digamma(half) - mp.digamma(self.df / 2)) + self.log_norm


def fisher_f(df1: Real, df2: Real) -> Law:
    return scaled(BetaOdds(df1 / 2, df2 / 2), df2 / df1)


def student_t(df: Real, loc: Real, scale: Real) -> Law:
    return Affine(StudentT(df), loc, scale)


def beta(alpha: Real = None, beta: Real = None, mean: Real = None, std_dev: Real = None) -> Law:
    if mean is None:
        return Beta(alpha, beta)
    total = mean * (1 - mean) / std_dev**2 - 1
    require(total > 0)
    return Beta(mean * total, (1 - mean) * total)
