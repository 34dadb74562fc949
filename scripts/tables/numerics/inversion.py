"""Tails of a nearly normal law, by inverting its moment generating function at the saddle."""

from collections.abc import Callable
from itertools import count

from mpmath import mp

from .reals import Real, Tails, from_lower, from_upper
from .trapezoid import depth


def inverted_tails(exponent: Callable[[Real], Real], saddle: Real, curvature: Real) -> Tails:
    """`exponent(s)` is log E exp(s (X - x)), least at `saddle` with that second derivative."""
    width, upper = 1 / mp.sqrt(curvature), saddle > 0
    # The path is vertical, and keeps clear of the pole at 0 so that the step can be long.
    start = max(abs(saddle), width * mp.sqrt(depth() / 3)) * (1 if upper else -1)
    step = mp.pi * width / mp.sqrt(2 * depth())
    top, total = exponent(start), 1 / (2 * start)
    for n in count(1):
        s = mp.mpc(start, n * step)
        fall = exponent(s) - top
        total += (mp.exp(fall) / s).real
        if fall.real < -depth() * 1.2:
            break
    tail = top + mp.log(abs(total) * step / mp.pi)
    return from_upper(tail) if upper else from_lower(tail)
