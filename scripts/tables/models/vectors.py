"""Builds the lines of vector and matrix laws."""

import math
from collections.abc import Iterator
from functools import partial

from mpmath import mp

from ..numerics.reals import Real
from .arrays import flat
from .build import build
from .laws.copulas import Archimedean
from .laws.joint import Joint
from .points import listed_points, point_check
from .results import density_bound, moment_bound, tail_bound, wants
from .rows import Row, listed_rows
from .specs import Spec, working_digits

LARGEST_COVARIANCE = 100  # entries for one law; a 5 x 5 matrix would have 625


def _moment(op: str, law: Joint) -> list[Real]:
    axis = range(math.prod(law.event))
    if op == "mean":
        return [law.mean(i) for i in axis]
    if op == "variance":
        return [law.covariance(i, i) for i in axis]
    if op == "covariance":
        return [law.covariance(i, j) for i in axis for j in axis]
    return [law.entropy()]


def _moments(op: str, spec: Spec) -> list[Real]:
    return flat([_moment(op, law) for law in build(spec).items])


def joint_checks(row: Row) -> list[dict[str, object]]:
    law = build(row.spec).items[0]
    bound = tail_bound if law.discrete else density_bound
    checks = [point_check(row, "log_prob", listed_points(row), lambda d, x: d.log_prob(x), bound)]
    if isinstance(law, Archimedean):
        inside = tuple(x for x in listed_points(row) if all(0 < u < 1 for u in flat(x)))
        checks.append(point_check(row, "cdf", inside, lambda d, x: d.cdf(x), tail_bound))
    for op in law.ops:
        if op != "covariance" or math.prod(law.event) ** 2 <= LARGEST_COVARIANCE:
            want = wants(partial(_moments, op), row.spec, row.dtype, moment_bound)
            if any(x is not None for x in want):
                checks.append({"op": op, "want": want})
    return checks


def vector_lines() -> Iterator[dict[str, object]]:
    for row in listed_rows("vectors"):
        with mp.workdps(working_digits(row.spec) + 20):
            yield row.line(joint_checks(row))
