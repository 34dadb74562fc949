"""Scalar laws that are made from other scalar laws."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from mpmath import mp

from ...law import Law, Moments, require
from ...laws.atoms import Atoms
from ...laws.shared import denoised, from_powers, log_chances
from ...numerics.matrices import Vector
from ...numerics.reals import (
    HALF,
    INF,
    NAN,
    ONE,
    ZERO,
    Real,
    Tails,
    exp,
    from_smaller,
    log1mexp,
    log_add,
    log_sum,
    swapped,
)
from ...quantiles import Level, quantile
from .expectation import Terms, expect, total, weighted
from .transforms import Monotone

DIGITS = 20  # that the quadrature of moments can vouch for
NEAR_ONE = -0.1  # a log mass above this is taken from its complement


def _parts(law: Law, f: Terms, low: Real = -INF, high: Real = INF) -> list[Vector]:
    return law.parts(f, low, high) if isinstance(law, Wrapper) else expect(law, f, low, high)


def _cuts(law: Law) -> list[Real]:
    """The points at which a density may jump, or have a narrow peak."""
    if isinstance(law, Mixture):
        return [x for _, part in law.kept for x in _cuts(part)]
    if isinstance(law, Transformed):
        return [law.map.forward(x) for x in _cuts(law.base)]
    inner = _cuts(law.base) if isinstance(law, Truncated | Censored) else [law.centre]
    return [law.low, law.high, *filter(law.contains, inner)]


def _entropy_by_density(law: Law) -> Real:
    def logs(x: Real) -> Vector:
        return [law.log_prob(x)]

    ranges = [(-INF, INF)] if law.discrete else pairwise(sorted(set(_cuts(law))))
    return -total([part for low, high in ranges for part in _parts(law, logs, low, high)])[0]


class Wrapper(Law):
    def _log_mass(self, a: Real, b: Real) -> Real:
        """log P(a < X <= b), accurate while it is small."""
        raise NotImplementedError

    def parts(self, f: Terms, low: Real, high: Real) -> list[Vector]:
        """As `expect`."""
        raise NotImplementedError

    def _place(self, centre: Real, width: Real) -> None:
        self.width = min(width, (self.high - self.low) / 4) or ONE
        self.centre = centre
        if not self.low < centre < self.high:
            self.centre = min(max(centre, self.low + self.width), self.high - self.width)

    def log_prob(self, x: Real) -> Real:
        value = super().log_prob(x)
        if self.discrete and value > NEAR_ONE:
            return log1mexp(log_add(self.tails(x - 1)[0], self.tails(x)[1]))
        return value

    def tails(self, x: Real) -> Tails:
        return self._tails(x) if x in self.jumps and x < self.high else super().tails(x)

    def _tails(self, x: Real) -> Tails:
        return from_smaller(self._log_mass(-INF, x), self._log_mass(x, INF))

    def log_between(self, a: Real, b: Real) -> Real:
        if a == -INF or b == INF:
            return self.tails(b)[0] if a == -INF else self.tails(a)[1]
        mass = self._log_mass(a, b) if a < b else -INF
        return mass if mass < NEAR_ONE else super().log_between(a, b)

    @cached_property
    def median(self) -> Real:
        return quantile(self, Level(mp.log(HALF), False), tolerance=1e-6)

    def moments(self) -> Moments:
        def powers(x: Real) -> Vector:
            offset = x - self.median
            square = offset * offset
            return [offset, square, square * offset, square * square]

        sums = total(_parts(self, powers))
        if mp.isnan(sums[0]):
            return Moments(NAN, NAN)
        moments = from_powers(sums, self.median, DIGITS)
        if moments.variance < INF:
            moments.mean = denoised(moments.mean, min(mp.sqrt(moments.variance), 1), DIGITS)
        return moments

    def entropy(self) -> Real:
        return NAN if self.jumps else _entropy_by_density(self)


def _between(law: Law, a: Real, b: Real) -> Real:
    return law.log_between(a, b) if a < b and a < law.high and b >= law.low else -INF


class Truncated(Wrapper):
    def __init__(self, base: Law, low: Real = -INF, high: Real = INF) -> None:
        if base.discrete:
            low, high = mp.ceil(low), mp.floor(high)
        self.base, self.discrete = base, base.discrete
        self.low, self.high = max(low, base.low), min(high, base.high)
        self.jumps = tuple(filter(self.contains, base.jumps))
        self.start = base.before(self.low)
        self.log_total = _between(base, self.start, self.high)
        require(self.log_total > -INF)
        self._place(base.centre, base.width)

    def _log_prob(self, x: Real) -> Real:
        return self.base.log_prob(x) - self.log_total

    def _log_mass(self, a: Real, b: Real) -> Real:
        return _between(self.base, max(a, self.start), min(b, self.high)) - self.log_total

    def parts(self, f: Terms, low: Real, high: Real) -> list[Vector]:
        parts = _parts(self.base, f, max(low, self.low), min(high, self.high))
        return [weighted(-self.log_total, part) for part in parts]


class Censored(Wrapper):
    def __init__(self, base: Law, low: Real = -INF, high: Real = INF) -> None:
        require(low < high)
        self.base, self.discrete = base, base.discrete
        self.low, self.high = max(low, base.low), min(high, base.high)
        masses = {low: base.tails(low)[0], high: base.tails(base.before(high))[1]}
        self.ends = {x: mass for x, mass in masses.items() if mass > -INF}
        if not base.discrete:
            self.jumps = tuple(sorted({*self.ends, *filter(self.contains, base.jumps)}))
        self._place(base.centre, base.width)

    def _log_prob(self, x: Real) -> Real:
        return self.ends[x] if x in self.ends else self.base.log_prob(x)

    def _log_mass(self, a: Real, b: Real) -> Real:
        if a >= self.high or b < self.low:
            return -INF
        return _between(self.base, -INF if a < self.low else a, INF if b >= self.high else b)

    def parts(self, f: Terms, low: Real, high: Real) -> list[Vector]:
        parts = [weighted(mass, f(x)) for x, mass in self.ends.items() if low <= x <= high]
        first = self.low + (self.discrete and self.low in self.ends)
        last = self.high - (self.discrete and self.high in self.ends)
        return parts + _parts(self.base, f, max(low, first), min(high, last))

    def entropy(self) -> Real:
        return NAN


class Mixture(Wrapper):
    def __init__(self, log_weights: Iterable[Real], components: Iterable[Law]) -> None:
        self.all = list(zip(log_weights, components, strict=True))
        self.kept = [(weight, law) for weight, law in self.all if weight > -INF]
        laws = [law for _, law in self.kept]
        self.discrete = laws[0].discrete
        self.low, self.high = min(law.low for law in laws), max(law.high for law in laws)
        self.jumps = tuple(sorted({x for law in laws for x in law.jumps}))
        heaviest = max(self.kept, key=lambda part: part[0])[1]
        self._place(heaviest.centre, heaviest.width)

    def region(self, x: Real) -> list[bool]:
        return [side for _, law in self.kept for side in law.region(x)]

    def _log_prob(self, x: Real) -> Real:
        # Beside a mass, a density counts for nothing.
        logs = [
            w + law.log_prob(x) for w, law in self.kept if (x in law.jumps) == (x in self.jumps)
        ]
        if any(map(mp.isnan, logs)):
            return NAN
        return INF if INF in logs else log_sum(logs)

    def responsibilities(self, x: Real) -> Vector:
        return [exp(w + law.log_prob(x) - self.log_prob(x)) for w, law in self.all]

    def _log_mass(self, a: Real, b: Real) -> Real:
        return log_sum(weight + _between(law, a, b) for weight, law in self.kept)

    def parts(self, f: Terms, low: Real, high: Real) -> list[Vector]:
        return [weighted(w, part) for w, law in self.kept for part in _parts(law, f, low, high)]


class Transformed(Wrapper):
    """Of a base that is not discrete."""

    def __init__(self, base: Law, transform: Monotone) -> None:
        self.base, self.map = base, transform
        self.ends = {transform.forward(x): x for x in (base.low, base.high, *base.jumps)}
        self.low, self.high = min(self.ends), max(self.ends)
        self.jumps = tuple(sorted(map(transform.forward, base.jumps)))
        slope = exp(transform.log_slope(base.centre))
        self._place(transform.forward(base.centre), slope * base.width)

    def _source(self, y: Real) -> Real:
        if y < self.low or y > self.high:
            return INF if (y > self.high) == self.map.rising else -INF
        return self.ends[y] if y in self.ends else self.map.inverse(y)

    def region(self, x: Real) -> list[bool]:
        return [self.contains(x), *self.base.region(self._source(x))]

    def _log_prob(self, x: Real) -> Real:
        if x in self.map.image:
            return NAN  # a limit of 0 / 0, which is not tabulated
        source = self._source(x)
        return self.base.log_prob(source) - (0 if x in self.jumps else self.map.log_slope(source))

    def _tails(self, x: Real) -> Tails:
        if self.map.rising:
            return self.base.tails(self._source(x))
        return swapped(self.base.tails(self.base.before(self._source(x))))

    def _log_mass(self, a: Real, b: Real) -> Real:
        a, b = self._source(a), self._source(b)
        if not self.map.rising:
            a, b = self.base.before(b), self.base.before(a)
        return _between(self.base, a, b)

    def parts(self, f: Terms, low: Real, high: Real) -> list[Vector]:
        if low > high:
            return []
        sources = sorted(map(self._source, (low, high)))
        return _parts(self.base, lambda x: f(self.map.forward(x)), *sources)

    def entropy(self) -> Real:
        return self.base.entropy() + total(_parts(self.base, lambda x: [self.map.log_slope(x)]))[0]


def zero_inflated(base: Law, probs: Real = None, logits: Real = None) -> Law:
    zero = Atoms([(ZERO, ZERO)], base.discrete)
    zero.jumps = () if base.discrete else (ZERO,)
    return Mixture(log_chances(probs, logits), (zero, base))


def hurdle(base: Law, probs: Real = None, logits: Real = None) -> Law:
    return zero_inflated(Truncated(base, ONE if base.discrete else ZERO), probs, logits)
