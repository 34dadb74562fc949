"""A root by bisection, for the few places where speed does not matter."""

from collections.abc import Callable

from .reals import Real


def last_positive(f: Callable[[Real], Real], low: Real, high: Real) -> Real:
    """Where f turns from positive to negative."""
    for _ in range(2000):
        middle = (low + high) / 2
        if high - low <= abs(middle) * 1e-45:
            return middle
        low, high = (middle, high) if f(middle) > 0 else (low, middle)
    raise ArithmeticError("no root found")
