"""The working precision, and arithmetic on logarithms that keeps relative accuracy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from mpmath import mp

Real: TypeAlias = Any  # mpmath has no type stubs
Tails: TypeAlias = tuple[Real, Real]  # log cdf, log sf

INF: Real = mp.inf
NAN: Real = mp.nan
ZERO: Real = mp.mpf(0)
ONE: Real = mp.mpf(1)
HALF: Real = mp.mpf(0.5)


class Precision:
    """`extra` tightens the working precision, every tolerance and every quadrature rule."""

    extra = 0

    @classmethod
    def digits(cls, lost: int = 0) -> int:
        # Few distinct precisions, because mpmath caches coefficients for each.
        return 80 + cls.extra + 20 * -(-lost // 20)

    @classmethod
    @contextmanager
    def tightened(cls, digits: int) -> Iterator[None]:
        """For a difference that cancels this many digits of sums with a tolerance."""
        cls.extra += 3 * digits
        try:
            with mp.extradps(digits):
                yield
        finally:
            cls.extra -= 3 * digits


def decades(x: Real) -> int:
    """About |log10 |x||; 0 for zero and infinities."""
    return int(abs(mp.mag(x)) * 0.302) if x and mp.isfinite(x) else 0


def exp(x: Real) -> Real:
    """exp that saturates far outside the float range, where mpmath would run out of memory."""
    if x < -1e40:
        return ZERO
    return INF if x > 1e40 else mp.exp(x)


def log1p(x: Real) -> Real:
    if not x or mp.mag(x) < -mp.prec:
        return x
    return mp.log(mp.fadd(1, x, prec=2 * mp.prec))


def log1mexp(x: Real) -> Real:
    """log(1 - exp(x)) for x <= 0."""
    if x < -0.5:
        return log1p(-exp(x))
    return mp.log(-mp.expm1(x)) if x < 0 else -INF


def softplus(x: Real) -> Real:
    return x + log1p(exp(-x)) if x > 0 else log1p(exp(x))


def sigmoid(x: Real) -> Real:
    return 1 / (1 + exp(-x))


def log_add(a: Real, b: Real) -> Real:
    a, b = max(a, b), min(a, b)
    return a if b == -INF else a + log1p(exp(b - a))


def log_sub(a: Real, b: Real) -> Real:
    return a if b == -INF else a + log1mexp(b - a)


def log_sum(terms: Iterable[Real]) -> Real:
    total = -INF
    for term in sorted(terms):
        total = log_add(total, term)
    return total


def times(factor: Real, log: Real) -> Real:
    """A product in which 0 x log 0 = 0."""
    return factor * log if factor else ZERO


def log_beta(a: Real, b: Real) -> Real:
    with mp.extradps(20 * (decades(a + b) // 20)):
        return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def log_choose(n: Real, k: Real) -> Real:
    # Exactly 0 at the ends, where a log mass can be as small as 1e-300.
    return ZERO if k in (0, n) else -mp.log(n + 1) - log_beta(k + 1, n - k + 1)


def from_lower(log_cdf: Real) -> Tails:
    return log_cdf, log1mexp(log_cdf)


def from_upper(log_sf: Real) -> Tails:
    return log1mexp(log_sf), log_sf


def from_smaller(log_cdf: Real, log_sf: Real) -> Tails:
    """Both tails, from two that are each accurate only while small."""
    return from_lower(log_cdf) if log_cdf < log_sf else from_upper(log_sf)


def from_hazard(log_hazard: Real) -> Tails:
    """The tails of sf = exp(-hazard)."""
    hazard = exp(log_hazard)
    return (log_hazard if log_hazard < -mp.prec else log1mexp(-hazard)), -hazard


def swapped(tails: Tails) -> Tails:
    return tails[1], tails[0]
