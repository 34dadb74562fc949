"""Builds the lines of seeded random nests of wrappers."""

import math
import random
from collections.abc import Iterator

from mpmath import mp

from ..families import Line
from ..floats import F64
from ..law import InvalidParameters, Law
from ..laws.shared import from_powers
from ..numerics.matrices import Vector
from ..numerics.reals import INF, Real
from .build import build
from .laws.expectation import total
from .laws.scalar import DIGITS, Wrapper
from .rows import Row
from .specs import Spec, Tree
from .wrappers import POINT_OPS, Check, checks_of, lines_of

COUNT = 120
# A pole at an end that is not 0 is followed to within 1e-111 of it.
WORKING_DIGITS = 130
MAKE_MASSES = ["censored", "zero_inflated", "hurdle"]


def _spec(name: str, **params: Tree) -> Spec:
    return Spec(name, tuple(params.items()))


def _short(x: Real, digits: int = 3) -> float:
    return float(f"{float(x):.{digits}g}")


class _Chooser(random.Random):
    def size(self, low: float, high: float) -> float:
        return _short(math.exp(self.uniform(math.log(low), math.log(high))))

    def shift(self) -> float:
        return self.choice([0.0, _short(self.uniform(-3, 3)), _short(self.uniform(-30, 30))])

    def density(self) -> Spec:
        loc, scale, a, b = self.shift(), self.size(0.05, 20), self.size(0.4, 8), self.size(0.4, 8)
        return self.choice(
            [
                _spec("normal", loc=loc, scale=scale),
                _spec("normal", loc=loc, scale=scale),
                _spec("logistic", loc=loc, scale=scale),
                _spec("laplace", loc=loc, scale=scale),
                _spec("gumbel", loc=loc, scale=scale),
                _spec(
                    "student_t", df=self.choice([0.7, 1.5, 2.5, 5.0, 30.0]), loc=loc, scale=scale
                ),
                _spec("gamma", concentration=a, rate=scale),
                _spec("weibull", concentration=a, scale=scale),
                _spec("log_normal", loc=_short(loc / 10), scale=self.size(0.1, 3)),
                _spec("pareto", concentration=self.choice([0.5, 1.5, 2.5, 6.0]), scale=scale),
                _spec("beta", alpha=a, beta=b),
                _spec("kumaraswamy", alpha=a, beta=b),
                _spec("uniform", low=loc, high=loc + scale),
            ]
        )

    def count(self) -> Spec:
        return self.choice(
            [
                _spec("poisson", rate=self.size(0.01, 3000)),
                _spec("geometric", probs=self.size(0.01, 0.9)),
                _spec("binomial", total_count=self.randint(2, 900), probs=self.size(0.01, 0.9)),
                _spec("negative_binomial", successes=self.size(0.3, 9), mean=self.size(0.5, 40)),
            ]
        )

    def point(self, law: Law, digits: int = 3) -> Tree:
        x = law.centre + law.width * self.choice([1, 1, 4]) * self.uniform(-1.5, 1.5)
        return int(mp.floor(x)) if law.discrete else _short(x, digits)

    def transform(self, law: Law) -> Spec:
        scale = self.choice([-1, 1]) * self.size(0.01, 100)
        options = [_spec("affine", loc=self.shift(), scale=scale)] * 2
        options += [Spec(name) for name in ("softplus", "sigmoid", "tanh")]
        # Elsewhere a moment may diverge too slowly for the reference quadrature to see.
        options += [Spec("exp")] * 2 * (law.high < 50)
        options += [_spec("power", exponent=self.choice([-0.3, 0.4, 2.2]))] * 2 * (law.low >= 0)
        return self.choice(options)

    def nest(self, depth: int, is_count: bool, may_have_masses: bool) -> Spec:
        if depth == 0:
            return self.count() if is_count else self.density()
        kinds = ["truncated", "mixture"] + ["transformed"] * 2 * (not is_count)
        kinds += MAKE_MASSES * (is_count or may_have_masses)
        kind = self.choice(kinds)
        base = self.nest(
            depth - 1, is_count, may_have_masses and kind not in ("transformed", "hurdle")
        )
        law = build(base).items[0]
        if kind == "transformed":
            return _spec(kind, base=base, transform=self.transform(law))
        if kind == "mixture":
            other = self.nest(self.randrange(depth), is_count, may_have_masses)
            return _spec(kind, probs=(1.0, self.size(0.01, 100)), components=(base, other))
        if kind in ("zero_inflated", "hurdle"):
            return _spec(kind, base=base, probs=self.size(0.01, 0.9))
        low, high = sorted(self.point(law) for _ in range(2))
        bounds = self.choice([{"low": low}, {"high": high}, {"low": low, "high": high}])
        if low == high or high <= law.low or low >= law.high:
            raise InvalidParameters
        return _spec(kind, base=base, **bounds)


def _moments(law: Wrapper, has_entropy: bool) -> list[Check]:
    def about(centre: Real) -> Vector:
        return total(law.parts(lambda x: [(x - centre) ** k for k in (1, 2, 3, 4)], -INF, INF))

    centre, sums = law.centre, about(law.centre)
    if mp.isfinite(sums[0]) and sums[0] ** 2 > 0.99 * sums[1]:
        centre += sums[0]
        sums = about(centre)
    if mp.isnan(sums[0]):
        return [{"op": "mean", "want": ["nan"]}]
    moments = from_powers(sums, centre, DIGITS)
    wants = {"mean": moments.mean, "variance": moments.variance}
    if mp.isfinite(moments.kurtosis):
        wants |= {"skewness": moments.skewness, "kurtosis": moments.kurtosis}
    if has_entropy and mp.isfinite(entropy := law.entropy()):
        wants["entropy"] = entropy
    return [{"op": op, "want": [F64.output(want)]} for op, want in wants.items()]


def _point_checks(chooser: _Chooser, line: Line) -> list[Check]:
    law = line.law
    xs = [chooser.point(law, 6) for _ in range(3)] + [float(x) for x in law.jumps]
    # A value that equals a rounded end scores as that end.
    ends = [float(end) for end in (law.low, law.high) if float(end) != end]
    xs = [x for x in xs if x not in ends and not mp.isnan(law.log_prob(mp.mpf(x)))]
    levels = [1e-9, _short(chooser.random())]
    checks = checks_of(POINT_OPS, tuple(xs), [line.point(x) for x in xs]) if xs else []
    return checks + checks_of(
        ("quantile", "isf"), tuple(levels), [line.level(p, False) for p in levels]
    )


def nest_line(seed: int) -> dict[str, object] | None:
    """None where the nest is invalid, or beyond the reference."""
    chooser = _Chooser(seed)
    with mp.workdps(WORKING_DIGITS):
        try:
            row = Row(F64, chooser.nest(chooser.randint(1, 3), chooser.random() < 0.2, True), ())
            line = lines_of(row)[0]
            assert isinstance(line.law, Wrapper)
            has_masses = any(kind in repr(row.spec) for kind in MAKE_MASSES)
            moments = _moments(line.law, line.law.discrete or not has_masses)
            return row.line(moments + _point_checks(chooser, line))
        except (InvalidParameters, ArithmeticError):
            return None


def nest_lines() -> Iterator[dict[str, object]]:
    return filter(None, map(nest_line, range(COUNT)))
