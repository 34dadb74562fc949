"""Builds the lines of KL divergences."""

from collections.abc import Iterator

from mpmath import mp

from ..law import Law
from ..numerics.reals import ZERO, Real, exp, times
from .arrays import broadcast
from .build import batched, build
from .laws.divergence import JOINT, SCALAR
from .results import moment_bound, wants
from .rows import Row, listed_rows
from .specs import Spec, floats, replaced, working_digits

GAPS = {"f64": (1e-4, 1e-8, 1e-12), "f32": (1e-2, 1e-4)}
# Uneven, so that weights do not merely rescale; chosen by i + j, so that symmetry is kept.
PATTERN = (1, -0.5, 0.75, -1.25, 0.25)


def _divergences(pair: tuple[Spec, Spec]) -> list[Real]:
    family = pair[0].name
    if family in JOINT:
        values = broadcast(JOINT[family], *map(build, pair)).items
    else:
        values = broadcast(SCALAR[family], *(batched(dict, spec) for spec in pair)).items
    # Equal laws leave only rounding.
    return [ZERO if pair[0] == pair[1] or abs(x) < 1e15 * mp.eps else x for x in values]


def _by_definition(p: Law, q: Law) -> Real:
    def term(x: Real) -> Real:
        return times(exp(log := p.log_prob(x)), log - q.log_prob(x))

    if p.discrete:
        return mp.fsum(term(mp.mpf(k)) for k in range(int(p.low), int(min(p.high, 1000)) + 1))
    inner = (law.centre + n * law.width for law in (p, q) for n in (-4, -1, 0, 1, 4))
    return mp.quad(term, sorted({p.low, p.high, *filter(p.contains, inner)}))


def _verify(spec: Spec, other: Spec) -> None:
    with mp.workdps(30):
        direct = _by_definition(build(spec).items[0], build(other).items[0])
        if not abs(direct / _divergences((spec, other))[0] - 1) < 1e-15:
            raise ArithmeticError(f"the divergence of {spec.name} disagrees with its definition")


def _neighbours(row: Row) -> Iterator[Spec]:
    """Laws that differ slightly from the row's, in one parameter and then in all."""
    leaves = list(floats(row.spec))
    names = list(dict.fromkeys(path[0] for path, _ in leaves))
    if row.spec.name == "negative_binomial":
        names.remove("successes")
    for gap in GAPS[row.dtype.name]:
        for chosen in [[name] for name in names] + [names] * (len(names) > 1):
            other = row.spec
            for (name, *index), x in leaves:
                if name in chosen:
                    turn = PATTERN[(names.index(name) + sum(map(int, index))) % len(PATTERN)]
                    other = replaced(other, (name, *index), row.dtype.round(x * (1 + turn * gap)))
            yield other


def _check(row: Row, other: Spec, slack: bool) -> dict[str, object]:
    pair = (row.spec, other)
    with mp.workdps(working_digits(pair) + 40):
        if slack:
            want = wants(_divergences, pair, row.dtype, moment_bound)
        else:
            want = [row.dtype.output(x) for x in _divergences(pair)]
    return {"op": "kl_divergence", "other": row.printed(other), "want": want}


def divergence_lines() -> Iterator[dict[str, object]]:
    unverified = set(SCALAR)
    for row in listed_rows("divergences"):
        if row.spec.name in unverified:
            unverified.remove(row.spec.name)
            _verify(row.spec, row.extras[0])
        checks = [_check(row, other, True) for other in row.extras if other != "near"]
        if "near" in row.extras:
            checks += [_check(row, other, False) for other in (row.spec, *_neighbours(row))]
        yield row.line(checks)
