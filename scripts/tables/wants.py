"""A true value with the slack that the conditioning of its inputs allows."""

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_CEILING, Context
from typing import TypeAlias, TypeVar

from mpmath import mp

from .floats import Dtype, Number, number, to_float
from .numerics.reals import ZERO, Real

Want: TypeAlias = Number | list[Number] | None
T = TypeVar("T")


def largest_move(
    value: Real, bound: Real, nudges: Iterable[Sequence[T]], evaluate: Callable[[T], Real]
) -> Real:
    """The largest smooth move of `value`, or 0 if that is within `bound`.

    Each nudge holds the two one-ulp changes of one input. `evaluate` gives NaN for a change that
    crosses an edge.
    """
    largest = ZERO
    if not mp.isfinite(value):
        return largest
    for sides in nudges:
        moves = []
        for side in sides:
            moves.append(abs(evaluate(side) - value))
            if moves[0] < bound / 4:  # a smooth move is about as large on the other side
                break
        if moves and all(map(mp.isfinite, moves)):
            largest = max(largest, *moves)
    return largest if largest > bound else ZERO


def relative(value: Real, bound: float, dtype: Dtype) -> Real:
    return max(abs(value) * bound, dtype.smallest_normal)


def want(value: Real, move: Real, dtype: Dtype) -> Want:
    printed, slack = dtype.output(value), to_float(4 * move)
    if not slack or isinstance(printed, str):
        return printed
    slack = float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(repr(slack)))
    return [printed, number(slack)] if math.isfinite(slack) else None
