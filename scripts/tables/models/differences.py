"""Derivatives by central differences, at a precision that leaves no visible error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mpmath import mp

from ..law import InvalidParameters
from ..numerics.reals import ZERO, Precision, Real, decades
from .specs import Path, Tree, floats, replaced, working_digits

GUARD = 40  # digits; the laws' own tolerances are too loose for a difference


@contextmanager
def differencing(tree: Tree) -> Iterator[None]:
    """Sets the precision for derivatives of the laws in this tree."""
    Precision.extra += GUARD
    try:
        with mp.workdps(working_digits(tree)):
            yield
    finally:
        Precision.extra -= GUARD


def _differences(f: Callable[[Tree], list[Real]], above: Tree, below: Tree) -> list[Real]:
    """None where f is not finite, and 0 where rounding could hide the difference."""
    noise = mp.mpf(10) ** GUARD * mp.eps
    return [
        None if not mp.isfinite(a - b) else a - b if abs(a - b) > noise * abs(a) else ZERO
        for a, b in zip(f(above), f(below), strict=True)
    ]


def derivatives(f: Callable[[Tree], list[Real]], inputs: Tree, path: Path) -> list[Real]:
    """Of each result of f, by the float at `path`. None where there is no derivative."""
    leaves = dict(floats(inputs))
    x = mp.mpf(leaves[path])
    if not mp.isfinite(x):
        return _differences(f, inputs, inputs)
    # A zero has no size of its own, and may be an end of the support with a point close to it.
    size = abs(x) or min(1, *(abs(y) or 1 for y in leaves.values()))
    step = mp.ldexp(size, -40 - Precision.extra)
    sides = [replaced(inputs, path, x + sign * step) for sign in (1, -1)]
    try:
        changes = _differences(f, *sides)
    except InvalidParameters:  # at the least valid value, the derivative is that from above
        sides[1], step = inputs, step / 2
        changes = _differences(f, *sides)
    if ZERO in changes:  # resolve anything that a float can hold
        with mp.extradps(360 + 100 * (decades(size) // 100)):
            changes = _differences(f, *sides)
    return [None if change is None else change / (2 * step) for change in changes]


def name_of(path: Path) -> str:
    """The dotted name of a leaf of the pair (spec, x), without its index."""
    if path[0] == 1:
        return "x"
    last = max(i for i, key in enumerate(path) if isinstance(key, str))
    return ".".join(map(str, path[1 : last + 1]))
