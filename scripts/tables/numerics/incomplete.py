"""Log tails of the incomplete gamma and beta functions, for any parameters.

A continued fraction needs few terms, except within a few standard deviations of the centre of
a law with large parameters. There it is evaluated at `REACH` deviations and quadrature adds the
rest. The fractions run in `decimal`, which is several times faster than mpmath at plain arithmetic.
"""

from collections.abc import Callable
from decimal import Decimal, localcontext
from functools import lru_cache

from mpmath import mp

from .quadrature import gauss
from .reals import (
    Precision,
    Real,
    Tails,
    decades,
    from_lower,
    from_upper,
    log1p,
    log_add,
    log_beta,
    swapped,
)

LARGE = 2000
REACH = 4
TINY = Decimal("1e-2000")  # stands for a convergent that is exactly 0

Term = tuple[Decimal, Decimal]


def to_decimal(x: Real) -> Decimal:
    if mp.mag(x) < -100_000:
        return Decimal(0)
    return Decimal(int(x.man)) * Decimal(2) ** int(x.exp)


def _log_fraction(first: Decimal, term: Callable[[int], Term], least: Decimal) -> Real:
    """log(first + a1 / (b1 + a2 / (b2 + ...))), by Lentz's method."""
    # The complement of the result is as small as the least parameter.
    tolerance = Decimal(10) ** -(44 + Precision.extra) * min(least, Decimal(1))
    value, c, d, settled = first, first, Decimal(0), False
    for n in range(1, 200_000):
        a, b = term(n)
        c, d = b + a / c or TINY, 1 / (b + a * d or TINY)
        change = c * d
        value *= change
        small = abs(change - 1) < tolerance
        if small and settled:
            numerator, denominator = value.as_integer_ratio()
            return mp.log(mp.mpf(numerator) / denominator)
        settled = small
    raise ArithmeticError("a continued fraction did not converge")


def log_gamma_kernel(a: Real, x: Real) -> Real:
    """log(x^a exp(-x) / Gamma(a))."""
    with mp.extradps(20 * (decades(a + 1) // 20)):
        return a * mp.log(x) - x - mp.loggamma(a)


@lru_cache(maxsize=64)
def _gamma_tail(shape: Real, point: Real, upper: bool) -> Real:
    with localcontext(prec=mp.dps + decades(shape)):
        a, x = to_decimal(shape), to_decimal(point)

        def lower_term(n: int) -> Term:
            return (-(a + n // 2) * x if n % 2 else n // 2 * x), a + n

        if upper:
            fraction = _log_fraction(x + 1 - a, lambda n: (n * (a - n), x + 2 * n + 1 - a), a)
        else:
            fraction = _log_fraction(a, lower_term, a)
    return log_gamma_kernel(shape, point) - fraction


def gamma_tails(a: Real, x: Real) -> Tails:
    """log P(a, x) and log Q(a, x), for positive x."""
    upper = x > a + 4
    reach = REACH * mp.sqrt(a)
    if a > LARGE and abs(x - a) < reach:
        anchor = a + reach if upper else a - reach
        area = gauss(lambda t: mp.exp((a - 1) * mp.log(t / x) + (x - t)), x, anchor, 32)
        tail = log_add(_gamma_tail(a, anchor, upper), log_gamma_kernel(a, x) + mp.log(area / x))
    else:
        tail = _gamma_tail(a, x, upper)
    return from_upper(tail) if upper else from_lower(tail)


def log_beta_kernel(a: Real, b: Real, x: Real, y: Real) -> Real:
    """log(x^a y^b / B(a, b)), where y = 1 - x."""
    if y < x:
        return log_beta_kernel(b, a, y, x)
    return a * mp.log(x) + b * log1p(-x) - log_beta(a, b)


@lru_cache(maxsize=64)
def _beta_tail(alpha: Real, beta: Real, point: Real, rest: Real) -> Real:
    with localcontext(prec=mp.dps + decades(alpha + beta)):
        a, b = to_decimal(alpha), to_decimal(beta)
        x = to_decimal(point) if point < rest else 1 - to_decimal(rest)

        def term(n: int) -> Term:
            m = n // 2
            return (-(a + m) * (a + b + m) * x if n % 2 else m * (b - m) * x), a + n

        fraction = _log_fraction(a, term, min(a, b))
    return log_beta_kernel(alpha, beta, point, rest) - fraction


def beta_tails(a: Real, b: Real, x: Real, y: Real) -> Tails:
    """log I_x(a, b) and its complement; y = 1 - x is given, since either may be tiny."""
    if y < x:
        return swapped(beta_tails(b, a, y, x))
    upper = x * (b + 1) > y * (a + 1)
    mean = a / (a + b)
    reach = REACH * mp.sqrt(a * b / (a + b) ** 3)
    near = min(a, b) > LARGE and abs(x - mean) < reach
    at, rest = x, y
    if near:
        at = mean + reach if upper else mean - reach
        rest = 1 - at
    tail = _beta_tail(b, a, rest, at) if upper else _beta_tail(a, b, at, rest)
    if near:
        area = gauss(
            lambda t: mp.exp((a - 1) * mp.log(t / x) + (b - 1) * log1p((x - t) / y)), x, at, 32
        )
        tail = log_add(tail, log_beta_kernel(a, b, x, y) + mp.log(area / (x * y)))
    return from_upper(tail) if upper else from_lower(tail)
