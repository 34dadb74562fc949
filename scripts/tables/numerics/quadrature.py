"""Gauss-Legendre quadrature, fixed and adaptive."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import pairwise

from mpmath import mp

from .reals import Precision, Real


@cache
def _unit_rule(order: int) -> list[tuple[Real, Real]]:
    rule = []
    with mp.workdps(120):
        for i in range(order):
            x = mp.mpf(math.cos(math.pi * (i + 0.75) / (order + 0.5)))
            for _ in range(7):
                below, value = mp.mpf(1), x
                for n in range(2, order + 1):
                    below, value = value, ((2 * n - 1) * x * value - (n - 1) * below) / n
                slope = order * (x * value - below) / (x * x - 1)
                x -= value / slope
            rule.append(((1 + x) / 2, 1 / ((1 - x * x) * slope**2)))
    return rule


def nodes(a: Real, b: Real, order: int) -> list[tuple[Real, Real]]:
    """(node, weight) pairs for the interval from a to b; the weights are positive."""
    span, length = b - a, abs(b - a)
    return [(a + span * x, length * w) for x, w in _unit_rule(order + Precision.extra // 4)]


def gauss(f: Callable[[Real], Real], a: Real, b: Real, order: int) -> Real:
    return mp.fdot((f(x), w) for x, w in nodes(a, b, order))


def ladder(centre: Real, width: Real, low: Real, high: Real) -> list[Real]:
    """Cuts of [low, high] that spread geometrically from a feature of the given width."""
    cuts = [low, high, centre]
    while width < max(centre - low, high - centre):
        cuts += [centre - width, centre + width]
        width *= 3
    return [cut for cut in cuts if low <= cut <= high]


def integrate(
    f: Callable[[Real], Sequence[Real]], cuts: Iterable[Real], agreement: float = 1e-19
) -> list[Real]:
    """The integral of each component of f. The cuts must bring every narrow feature into view."""

    def panel(a: Real, b: Real, order: int) -> list[Real]:
        xs, weights = zip(*nodes(a, b, order))
        return [mp.fdot(column, weights) for column in zip(*map(f, xs))]

    pending = [(a, b, panel(a, b, 14)) for a, b in pairwise(sorted(set(cuts)))]
    sizes = [mp.fsum(column, absolute=True) for column in zip(*(p[2] for p in pending))]
    done = []
    while pending:
        a, b, rough = pending.pop()
        # The finer rule has twice the order, so about twice the digits that the two agree to.
        fine = panel(a, b, 28)
        if all(abs(x - y) <= agreement * size for x, y, size in zip(rough, fine, sizes)):
            done.append(fine)
            continue
        sizes = [max(size, abs(y)) for size, y in zip(sizes, fine)]
        middle = (a + b) / 2
        pending += [(a, middle, panel(a, middle, 14)), (middle, b, panel(middle, b, 14))]
    return [mp.fsum(column) for column in zip(*done)]
