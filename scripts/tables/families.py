"""Builds one line of a family's table."""

from collections.abc import Callable, Iterator
from functools import cache

from mpmath import mp

from .cases import Case, Value
from .floats import F64, Dtype, Number, number
from .law import InvalidParameters, Law
from .laws import COSTLY, FAMILIES
from .laws.atoms import Atoms
from .numerics.reals import HALF, INF, NAN, ZERO, Precision, Real, decades, exp
from .probes import Probes
from .quantiles import Level, quantile
from .wants import Want, largest_move, relative, want

JUMP = 1e-11  # a level this close to a jump of the cdf, relatively, may fall on either side


def build(family: str, params: dict[str, Value]) -> Law:
    return FAMILIES[family](
        **{
            name: [mp.mpf(x) for x in value] if isinstance(value, list) else mp.mpf(value)
            for name, value in params.items()
        }
    )


def digits(params: dict[str, Value]) -> int:
    """Enough for terms as large as a product of two parameters to cancel."""
    lost = 0
    for name, value in params.items():
        for x in value if isinstance(value, list) else [value]:
            lost = max(lost, min(2 * decades(x), decades(x) + 30))
            if name in ("logits", "log_rate", "log_mean") and abs(x) < 1000:
                lost = max(lost, int(abs(x) / 2.3))
    return Precision.digits(lost)


def _nudged_params(case: Case) -> Iterator[list[dict[str, Value]]]:
    params, neighbours = case.params, case.dtype.neighbours
    for name, value in params.items():
        if isinstance(value, float):
            yield [{**params, name: y} for y in neighbours(value)]
        elif isinstance(value, list):
            for i, x in enumerate(value):
                yield [{**params, name: [*value[:i], y, *value[i + 1 :]]} for y in neighbours(x)]


def _nudged_laws(case: Case) -> Iterator[list[Law]]:
    for sides in () if case.family in COSTLY else _nudged_params(case):
        try:
            yield [build(case.family, params) for params in sides]
        except InvalidParameters:
            continue


class Line:
    """The wants of one law. `nudged` holds the laws one ulp to each side of each parameter."""

    def __init__(self, law: Law, nudged: list[list[Law]], dtype: Dtype) -> None:
        self.law, self.nudged, self.dtype = law, nudged, dtype
        self.atoms = isinstance(law, Atoms)
        self.solve = cache(lambda level: quantile(law, level))

    def _input(self, x: float) -> Number:
        return number(x) if self.law.discrete else self.dtype.input(x)

    def _at(self, op: Callable[..., Real], xs: list[float], density: bool = False) -> Want:
        """The want of op(law, *xs), for points xs."""
        law, dtype = self.law, self.dtype
        exact = [mp.mpf(x) for x in xs]
        value = op(law, *exact)
        nudges = [[(other, exact) for other in sides] for sides in self.nudged]
        if not law.discrete:
            if self.atoms:  # every move is a jump
                return want(value, ZERO, dtype)
            for i, x in enumerate(xs):
                moved = ([*exact[:i], mp.mpf(y), *exact[i + 1 :]] for y in dtype.neighbours(x))
                nudges.append([(law, ys) for ys in moved])

        def evaluate(side: tuple[Law, list[Real]]) -> Real:
            other, ys = side
            crossed = any(law.region(x) != other.region(y) for x, y in zip(exact, ys))
            return NAN if crossed else op(other, *ys)

        bound = relative(value, dtype.tail_bound, dtype)
        if density and not law.discrete:
            bound = dtype.density_bound * max(1, abs(value))
        return want(value, largest_move(value, bound, nudges, evaluate), dtype)

    def point(self, x: float) -> list[Want]:
        log_prob = cache(lambda law, x: law.log_prob(x))
        return [
            self._input(x),
            self._at(log_prob, [x], density=True),
            self._at(lambda law, x: exp(log_prob(law, x)), [x]),
            self._at(lambda law, x: exp(law.tails(x)[0]), [x]),
            self._at(lambda law, x: exp(law.tails(x)[1]), [x]),
            self._at(lambda law, x: law.tails(x)[0], [x]),
            self._at(lambda law, x: law.tails(x)[1], [x]),
        ]

    def between(self, a: float, b: float) -> list[Want]:
        mass = self._at(lambda law, a, b: law.log_between(a, b), [a, b])
        return [self._input(a), self._input(b), mass]

    def _count(self, level: Level, sides: list[Level], window: Real, relative_bound: float) -> Want:
        """The want of a quantile that jumps; `window` is the doubt in the level's logarithm."""
        law, k = self.law, self.solve(level)
        dtype = F64 if law.discrete else self.dtype
        if level.log_p in (0, -INF) or abs(k) > 1e308:
            return dtype.output(k)
        jumps = law.masses if isinstance(law, Atoms) else (k - 1, k)
        doubtful = any(abs(law.tails(x)[level.upper] - level.log_p) <= window for x in jumps)
        if self.atoms:
            return None if doubtful else number(float(k)) if law.discrete else dtype.input(float(k))
        bound, move, small = relative_bound * abs(k), ZERO, level.smaller()
        tail, log_prob = law.tails(k)[small.upper], law.log_prob(k)
        # Where jumps are small, the quantile moves smoothly: this many counts for a unit of tail.
        if abs(tail - small.log_p) < 0.01 and tail - log_prob > 5:
            counts = exp(tail - log_prob)
            nudges = [[(other, level) for other in others] for others in self.nudged]
            nudges.append([(law, side) for side in sides])

            def shift(side: tuple[Law, Level]) -> Real:
                log_p = side[1].smaller().log_p
                return counts * (side[0].tails(k)[small.upper] - tail - (log_p - small.log_p))

            move = largest_move(ZERO, max(bound, 1), nudges, shift)
        if doubtful:
            unresolved = window * exp(level.log_p - log_prob)
            if unresolved < 0.01 and max(bound, move) < 1:
                return None
            if bound < 1 and unresolved >= 0.01:
                move = max(move, mp.ceil(unresolved) / 4)
        return want(k, move, dtype)

    def _quantile(self, level: Level, sides: list[Level], window: Real, bound: float) -> Want:
        if self.law.discrete or self.atoms:
            return self._count(level, sides, window, bound)
        x = self.solve(level)
        if not mp.isfinite(self.dtype.round(x)):
            return self.dtype.output(x)
        nudges = [[(other, level) for other in others] for others in self.nudged]
        nudges.append([] if self.law.tolerance else [(self.law, side) for side in sides])
        move = largest_move(
            x,
            relative(x, bound, self.dtype),
            nudges,
            lambda side: quantile(side[0], side[1], start=x, tolerance=bound / 100),
        )
        return want(x, move, self.dtype)

    def level(self, p: float, is_log: bool) -> list[Want]:
        log = mp.mpf if is_log else mp.log
        others = self.dtype.neighbours(p) if p != 1 else []
        window = JUMP * abs(p) if is_log else JUMP
        row: list[Want] = [self.dtype.input(p)]
        for upper in (False, True):
            sides = [Level(log(other), upper) for other in others]
            row.append(self._quantile(Level(log(p), upper), sides, window, self.dtype.tail_bound))
        return row

    def moments(self, with_mode: bool = True) -> dict[str, Want]:
        dtype, moments = self.dtype, cache(lambda law: law.moments())

        def of(op: Callable[[Law], Real], least: float = 0) -> Want:
            value = op(self.law)
            bound = max(relative(value, dtype.moment_bound, dtype), least)
            return want(value, largest_move(value, bound, self.nudged, op), dtype)

        return {
            "mean": of(lambda law: moments(law).mean),
            "variance": of(lambda law: moments(law).variance),
            "std_dev": of(lambda law: mp.sqrt(moments(law).variance)),
            "skewness": of(lambda law: moments(law).skewness),
            "kurtosis": of(lambda law: moments(law).kurtosis),
            "median": self._quantile(Level(mp.log(HALF), False), [], JUMP, dtype.moment_bound),
            "mode": self._mode() if with_mode else None,
            "entropy": of(lambda law: law.entropy(), INF if self._fixed_masses() else 0),
        }

    def _fixed_masses(self) -> bool:
        return self.atoms and not self.law.discrete

    def _mode(self) -> Want:
        mode = self.law.mode()
        bound = relative(mode, self.dtype.moment_bound, self.dtype)

        def smooth_mode(law: Law) -> Real:
            # A mode jumps between ties; only a large count can move by more than one smoothly.
            other = law.mode()
            ends = (self.law.low, self.law.high)
            jumped = self.atoms or abs(other - mode) > 0.01 * (self.law.high - self.law.low)
            return NAN if jumped or (mode in ends) != (other in (law.low, law.high)) else other

        bound = max(bound, 1) if self.law.discrete else bound
        return want(mode, largest_move(mode, bound, self.nudged, smooth_mode), self.dtype)


def family_line(case: Case) -> dict[str, object]:
    dtype = case.dtype

    def printed(value: Value) -> object:
        if isinstance(value, list):
            return [dtype.input(x) for x in value]
        return value if isinstance(value, int) else dtype.input(value)

    with mp.workdps(digits(case.params)):
        line = Line(build(case.family, case.params), list(_nudged_laws(case)), dtype)
        probes = Probes(line.law, dtype, line.solve)
        return {
            "family": case.family,
            "dtype": dtype.name,
            "params": {name: printed(value) for name, value in case.params.items()},
            "points": [line.point(x) for x in probes.points(case.extra_points)],
            "levels": [line.level(p, is_log=False) for p in probes.levels],
            "log_levels": [line.level(p, is_log=True) for p in probes.log_levels],
            "between": [line.between(a, b) for a, b in probes.intervals()],
            "moments": line.moments(),
        }
