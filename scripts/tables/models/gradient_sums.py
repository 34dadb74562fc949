"""Builds the lines of derivatives of a sum over points, for vector laws and wrappers."""

from collections.abc import Callable, Iterator
from typing import Any

from mpmath import mp

from ..law import InvalidParameters, Law
from ..numerics.reals import NAN, ZERO, Real
from ..wants import Want
from .build import SYMMETRIC, build
from .differences import derivatives, differencing, name_of
from .points import at_point, listed_points
from .results import moment_bound, wants
from .rows import Row, listed_rows
from .specs import Path, Tree, floats, printed

OPS: dict[str, Callable[[Any, Real], Real]] = {
    "log_prob_grad_sum": lambda law, x: law.log_prob(x),
    "log_cdf_grad_sum": lambda law, x: law.tails(x)[0],
    "log_sf_grad_sum": lambda law, x: law.tails(x)[1],
}


def _each(op: Callable[[Any, Real], Any], inputs: Tree) -> list[Any]:
    return [value for x in inputs[1] for value in at_point(op, inputs[0], x)]


def _regions(inputs: Tree) -> list[bool]:
    return _each(lambda law, x: law.region(x) if isinstance(law, Law) else [], inputs)


def _check(row: Row, op: str, points: tuple[Tree, ...]) -> dict[str, object]:
    law, inputs = build(row.spec).items[0], (row.spec, points)
    regions = _regions(inputs)
    paths = [path for path, _ in floats(inputs)]
    if getattr(law, "constrained", False):
        paths = [path for path in paths if name_of(path) != "x"]

    def total(moved: Tree) -> list[Real]:
        return [mp.fsum(_each(OPS[op], moved)) if _regions(moved) == regions else NAN]

    def entry(moved: Tree, path: Path) -> Real:
        """The laws read the lower triangle of a symmetric matrix or of a factor."""
        name = name_of(path).rpartition(".")[2]
        symmetric = name in SYMMETRIC or (name == "x" and getattr(law, "symmetric", False))
        if not symmetric and not name.endswith("cholesky"):
            return derivatives(total, moved, path)[0]
        i, j = map(int, path[-2:])
        if i < j:
            return entry(moved, (*path[:-2], j, i)) if symmetric else ZERO
        return derivatives(total, moved, path)[0] / (2 if symmetric and i != j else 1)

    def gradient(moved: Tree) -> list[Real]:
        if _regions(moved) != regions:
            raise InvalidParameters
        return [entry(moved, path) for path in paths]

    want: dict[str, list[Want]] = {}
    for path, result in zip(paths, wants(gradient, inputs, row.dtype, moment_bound)):
        want.setdefault(name_of(path), []).append(result)
    return {"op": op, "x": printed(points), "want": want}


def _checks(row: Row) -> Iterator[dict[str, object]]:
    scalar = isinstance(build(row.spec).items[0], Law)
    for op in list(OPS) if scalar else ["log_prob_grad_sum"]:
        logs = {x: at_point(OPS[op], row.spec, x) for x in listed_points(row)}
        yield _check(row, op, tuple(x for x in logs if all(map(mp.isfinite, logs[x]))))


def _lines(table: str) -> Iterator[dict[str, object]]:
    for row in listed_rows(table):
        with differencing(row.spec):
            line = row.line(list(_checks(row)))
        yield line


def vector_gradient_lines() -> Iterator[dict[str, object]]:
    return _lines("vector_gradients")


def wrapper_gradient_lines() -> Iterator[dict[str, object]]:
    return _lines("wrapper_gradients")
