"""Evaluates a batch of laws at points."""

from collections.abc import Callable
from typing import Any

from ..numerics.reals import Real
from .arrays import broadcast, exact, flat, shape_of
from .build import build
from .results import Bound, wants
from .rows import Row, whole
from .specs import Spec, Tree, printed


def event_axes(law: Any) -> int:
    return len(getattr(law, "event", ()))


def padded(spec: Spec, point: Tree) -> Tree:
    """With every batch axis, so that a list of points broadcasts along a new leading axis."""
    laws = build(spec)
    while len(shape_of(point)) < len(laws.shape) + event_axes(laws.items[0]):
        point = (point,)
    return point


def listed_points(row: Row) -> tuple[Tree, ...]:
    discrete = build(row.spec).items[0].discrete
    return tuple(padded(row.spec, whole(x) if discrete else x) for x in row.extras)


def at_point(op: Callable[..., Real], spec: Spec, point: Tree) -> list[Real]:
    laws = build(spec)
    return flat(broadcast(op, laws, exact(point).grouped(event_axes(laws.items[0]))).items)


def point_check(
    row: Row, name: str, points: tuple[Tree, ...], op: Callable[..., Real], bound: Bound
) -> dict[str, object]:
    want = [
        result
        for x in points
        for result in wants(lambda inputs: at_point(op, *inputs), (row.spec, x), row.dtype, bound)
    ]
    return {"op": name, "x": printed(points), "want": want}
