"""The trapezoid rule on the real line, whose error for an analytic hump falls geometrically."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import count

from mpmath import mp

from .reals import ONE, Precision, Real, exp

STRAIGHT = 4  # widths from the centre within which the nodes are about evenly spaced


def depth() -> float:
    """A sum ends where its terms have fallen by exp(-depth)."""
    return 74.0 + Precision.extra


def log_strided(log_term: Callable[[Real], Real], peak: Real, width: Real) -> Real:
    """log of the integral, or of the sum at unit steps, of a hump that is nearly Gaussian."""
    step = 4 * width / mp.sqrt(depth())
    top, total, negligible = log_term(peak), ONE, mp.exp(-depth())
    for sign in (1, -1):
        for n in count(1):
            term = exp(log_term(peak + sign * n * step) - top)
            total += term
            if term < negligible * total:
                break
    return top + mp.log(total * step)


@cache
def _node(t: float, _precision: int) -> tuple[Real, Real]:
    return STRAIGHT * mp.sinh(mp.mpf(t) / STRAIGHT), mp.cosh(mp.mpf(t) / STRAIGHT)


def over_line(
    f: Callable[[Real], Sequence[Real]], centre: Real, width: Real, agreement: float = 1e-13
) -> list[Real]:
    """The integral of each component of f. The nodes spread out, so slow tails cost little."""

    def values(t: float) -> list[Real]:
        offset, weight = _node(t, mp.prec)
        return [y * weight for y in f(centre + width * offset)]

    rows, ends = [values(0)], []
    tops, negligible = [abs(y) for y in rows[0]], mp.exp(-depth())
    for sign in (-1, 1):
        for n in count(1):
            rows.append(values(sign * n))
            tops = [max(top, abs(y)) for top, y in zip(tops, rows[-1])]
            if all(abs(y) <= negligible * top for top, y in zip(tops, rows[-1])):
                ends.append(sign * n)
                break
    totals = [mp.fsum(column) for column in zip(*rows)]
    agreement *= 10 ** -(Precision.extra / 20)
    for level in range(1, 12):
        odd = range((ends[0] << level) + 1, ends[1] << level, 2)
        columns = zip(*(values(n / 2**level) for n in odd))
        rough = totals
        totals = [total / 2 + mp.fsum(column) / 2**level for total, column in zip(rough, columns)]
        # Halving the step doubles the digits, so the result has about twice those that agree.
        if all(abs(x - y) <= agreement * top for x, y, top in zip(rough, totals, tops)):
            return [total * width for total in totals]
    raise ArithmeticError("the trapezoid rule did not converge")


def log_hump(
    log_f: Callable[[Real], Real], centre: Real, width: Real, agreement: float = 1e-13
) -> Real:
    """log of the integral of exp(log_f), which is largest near the centre."""
    top = log_f(centre)
    return top + mp.log(over_line(lambda u: [exp(log_f(u) - top)], centre, width, agreement)[0])
