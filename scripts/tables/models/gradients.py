"""Builds the lines of element-wise derivatives of the scalar families."""

from collections.abc import Iterator
from functools import cache

from mpmath import mp

from ..cases import listed_cases
from ..floats import F64
from ..law import Law
from ..numerics.reals import ZERO, Real, exp
from ..probes import Probes
from ..quantiles import quantile
from ..wants import Want
from .build import build
from .differences import derivatives, differencing, name_of
from .results import moment_bound, wants
from .rows import Row
from .specs import Path, Spec, Tree, floats, printed

OPS = ("log_prob_grad", "log_cdf_grad", "log_sf_grad", "draw_grad")


def _logs(inputs: Tree) -> list[Real]:
    law, x = build(inputs[0]).items[0], mp.mpf(inputs[1])
    return [law.log_prob(x), *law.tails(x)]


def _gradients(inputs: Tree) -> list[Real]:
    """For each float input, a result for each of `OPS`."""
    log_prob, *tails = _logs(inputs)
    upper = tails[1] < tails[0]
    reach = exp(tails[upper] - log_prob) * (1 if upper else -1)
    results = []
    for path, _ in floats(inputs):
        slopes = derivatives(_logs, inputs, path)
        own = slopes[1 + upper]
        results += [*slopes, None if own is None else own * reach]
    if inputs[1] in build(inputs[0]).items[0].jumps:
        # An atom stays where it is, and nothing is smooth in the point there.
        results[len(OPS) - 1 :: len(OPS)] = [ZERO] * (len(results) // len(OPS))
        results[-len(OPS) :] = [None] * len(OPS)
    return results


def _points(row: Row, law: Law) -> list[float]:
    probes = Probes(law, row.dtype, cache(lambda level: quantile(law, level)))
    far = 1e-60 if row.dtype is F64 else 1e-15
    levels = ((far, False), (0.03, False), (0.42, False), (0.09, True), (far, True))
    xs = {probes.at(mp.log(p), upper) for p, upper in levels} | set(row.extras)
    if len(xs) < 4:  # the quantiles crowd at the ends
        xs |= {probes.near(law.centre + n * law.width) for n in (-0.4, 0.3, 3)}
    if law.discrete:
        return sorted(int(x) for x in xs if x <= 2**53 and law.log_prob(mp.mpf(x)) > -mp.inf)
    kinks = [row.spec.params.get(name) for name in ("loc", "mode")]
    inside = {x for x in xs if law.low < x < law.high and x not in kinks}
    return sorted(inside | {*map(float, law.jumps)})


def _checks(row: Row) -> list[dict[str, object]]:
    law = build(row.spec).items[0]
    points = _points(row, law)
    tables: list[dict[str, list[Want]]] = [{} for _ in OPS]
    for x in points:
        paths: list[Path] = [path for path, _ in floats((row.spec, x))]
        results = iter(wants(_gradients, (row.spec, x), row.dtype, moment_bound))
        for path in paths:
            for table in tables:
                table.setdefault(name_of(path), []).append(next(results))
    tables[-1].pop("x", None)
    ops = OPS[:-1] if law.discrete or law.has_gap else OPS
    return [{"op": op, "x": printed(tuple(points)), "want": t} for op, t in zip(ops, tables)]


def gradient_lines() -> Iterator[dict[str, object]]:
    for row in _listed_rows():
        with differencing(row.spec):
            line = row.line(_checks(row))
        yield line


def _listed_rows() -> Iterator[Row]:
    for case in listed_cases("models/sets/gradients.txt"):
        items = ((name, tuple(x) if isinstance(x, list) else x) for name, x in case.params.items())
        points = tuple(map(case.dtype.round, case.extra_points))
        yield Row(case.dtype, Spec(case.family, tuple(items)), points)
