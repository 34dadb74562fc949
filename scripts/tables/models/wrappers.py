"""Builds the lines of laws that wrap other laws."""

from collections.abc import Iterator, Sequence

from mpmath import mp

from ..families import Line
from ..floats import F64
from ..law import InvalidParameters
from ..probes import Probes
from ..wants import Want
from .build import build
from .laws.joint import Joint
from .points import at_point, listed_points, padded, point_check
from .results import nudges_of, tail_bound
from .rows import Row, listed_rows, whole
from .specs import Tree, printed, working_digits
from .vectors import joint_checks

POINT_OPS = ("log_prob", "prob", "cdf", "sf", "log_cdf", "log_sf")
MOMENTS = ("mean", "variance", "std_dev", "skewness", "kurtosis", "median", "entropy")

Check = dict[str, object]


def lines_of(row: Row) -> list[Line]:
    """One for each element of the batch."""
    nudged = []
    for sides in nudges_of(row.spec, row.dtype):
        try:
            nudged.append([build(side).items for side in sides])
        except InvalidParameters:
            continue
    return [
        Line(law, [[laws[i] for laws in sides] for sides in nudged], row.dtype)
        for i, law in enumerate(build(row.spec).items)
    ]


def _column(row: Row, xs: Sequence[float]) -> Tree:
    return tuple(padded(row.spec, x) for x in xs)


def checks_of(ops: Sequence[str], x: Tree, results: list[list[Want]]) -> list[Check]:
    """From rows of a scalar table, which begin with their inputs."""
    columns = list(zip(*results))[-len(ops) :]
    return [{"op": op, "x": printed(x), "want": list(want)} for op, want in zip(ops, columns)]


def _responsibilities(row: Row, points: tuple[Tree, ...]) -> list[Check]:
    if row.spec.name != "mixture":
        return []
    logs = (at_point(lambda law, x: law.log_prob(x), row.spec, x) for x in points)
    # Deeper in a tail, the rounding of the log densities decides the result.
    likely = tuple(x for x, values in zip(points, logs) if all(abs(y) < 1000 for y in values))
    return [
        point_check(row, "responsibilities", likely, lambda d, x: d.responsibilities(x), tail_bound)
    ]


def _scalar_checks(row: Row) -> list[Check]:
    lines, dtype = lines_of(row), row.dtype
    law = lines[0].law
    probes = Probes(law, dtype, lines[0].solve)
    deep = 1e-300 if dtype is F64 else 1e-37
    levels = [dtype.round(p) for p in (0, deep, 1e-20, 0.01, 0.37, 0.83, 0.999999, 1)]
    pairs = probes.intervals()
    probes.depths = [mp.log(p) for p in levels[1:5]]
    xs = [
        x
        for x in probes.points([*row.extras, *law.jumps])
        if not any(mp.isnan(line.law.log_prob(mp.mpf(x))) for line in lines)
    ]
    checks = checks_of(POINT_OPS, _column(row, xs), [line.point(x) for x in xs for line in lines])
    for ops, ps, is_log in (
        (("quantile", "isf"), levels, False),
        (("quantile_from_log", "isf_from_log"), probes.log_levels, True),
    ):
        checks += checks_of(ops, _column(row, ps), [d.level(p, is_log) for p in ps for d in lines])
    if pairs:
        ends = tuple(_column(row, side) for side in zip(*pairs))
        masses = [line.between(a, b) for a, b in pairs for line in lines]
        checks += checks_of(["log_prob_between"], ends, masses)
    moments = [line.moments(with_mode=False) for line in lines]
    for op in MOMENTS:
        if op != "entropy" or moments[0][op] != "nan":
            checks.append({"op": op, "want": [each[op] for each in moments]})
    return checks + _responsibilities(row, _column(row, whole(tuple(xs)) if law.discrete else xs))


def wrapper_lines() -> Iterator[dict[str, object]]:
    for row in listed_rows("wrappers"):
        with mp.workdps(working_digits(row.spec)):
            if isinstance(build(row.spec).items[0], Joint):
                yield row.line(joint_checks(row) + _responsibilities(row, listed_points(row)))
            else:
                yield row.line(_scalar_checks(row))
