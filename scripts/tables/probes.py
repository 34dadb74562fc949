"""Chooses the points, levels and intervals at which a law is tabulated."""

import math
from collections.abc import Callable

from mpmath import mp

from .floats import F64, Dtype, shortened, to_float
from .law import Law
from .laws.atoms import Atoms
from .numerics.reals import Real, exp
from .quantiles import Level


class Probes:
    def __init__(self, law: Law, dtype: Dtype, quantile: Callable[[Level], Real]) -> None:
        self.law, self.dtype, self.quantile = law, dtype, quantile
        wide = dtype is F64
        small = [1e-300, 1e-40, 1e-9, 0.01, 0.3] if wide else [1e-37, 1e-6, 0.01, 0.3]
        # Closer to 1, the jumps of a discrete cdf could not be told apart.
        near_one = 1 - 1e-12 if wide and not law.discrete else 0.999999
        self.levels = [dtype.round(p) for p in (0, *small, 0.8, near_one, 1)]
        self.log_levels = [dtype.round(p) for p in (-1e-30, -0.5, -2000)]
        self.depths = [mp.mpf(-2000), *(mp.log(dtype.round(p)) for p in small)]

    def near(self, x: Real) -> float:
        """A float of few digits with about the tails of x, off the ends of the support."""
        law, dtype = self.law, self.dtype
        x = min(max(x, -dtype.far), dtype.far)
        if law.discrete:
            return dtype.round(mp.floor(x))
        value = dtype.round(x)
        for end, inward in ((law.low, 1), (law.high, -1)):
            # Far enough in that one ulp of a parameter does not move the end past the point.
            size = dtype.round(max(abs(end), law.end_terms))
            margin = 16 * (dtype.step(size, 1) - size) if 0 < size < math.inf else 1 / dtype.far
            if inward * (value - end) < margin:
                return dtype.round(end + inward * margin)
        x = mp.mpf(value)
        room = min(x - law.low, law.high - x, max(abs(x - law.centre), law.width))
        if min(law.tails(x)) > -1e6:
            room = min(room, 10 * exp(min(law.tails(x)) - law.log_prob(x)))
        short = (dtype.round(shortened(value, n)) for n in range(2, 18))
        return next((y for y in short if abs(y - value) <= room / 20), value)

    def at(self, depth: Real, upper: bool) -> float:
        return self.near(self.quantile(Level(depth, upper)))

    def _outside(self) -> float:
        for end, outward in ((self.law.low, -1), (self.law.high, 1)):
            if mp.isfinite(end):
                return self.dtype.round(mp.nint(end + outward * max(1, abs(end) / 8)))
        return -math.inf

    def points(self, extra: list[float]) -> list[float]:
        law, dtype = self.law, self.dtype
        points = {self._outside(), *map(dtype.round, extra)}
        if isinstance(law, Atoms):
            points |= {*map(to_float, law.places), dtype.round(law.high + max(1, abs(law.high)))}
            return sorted(points | {dtype.round(law.low + 0.5)})
        points |= {self.at(depth, upper) for depth in self.depths for upper in (False, True)}
        if len(points) < 10:  # the quantiles crowd at the ends
            around = (law.centre + n * law.width for n in (-0.5, 0, 0.5, 3))
            points |= {self.near(x) for x in around if law.low < x < law.high}
        if law.discrete:
            points |= {dtype.round(k) for k in (law.low + 1, law.high - 1) if mp.isfinite(k)}
        # An end that no float hits exactly would test only how it was rounded.
        points |= {to_float(end) for end in (law.low, law.high) if dtype.round(end) == end}
        return sorted(points)

    def intervals(self) -> list[tuple[float, float]]:
        law, dtype = self.law, self.dtype
        if isinstance(law, Atoms):
            xs = [self._outside(), *map(to_float, law.places)]
            pairs = [(xs[0], xs[1]), (xs[-2], xs[-1]), (xs[0], xs[-2]), (xs[1], xs[-1])]
            return sorted({(a, b) for a, b in pairs if a < b})
        deepest, deep = self.depths[1:3]
        start = self.at(self.depths[-1], False)
        narrow = 1e-9 if dtype is F64 else 1e-4
        gap = 1 if law.discrete else narrow * min(abs(start) or law.width, law.width)
        end = dtype.round(start + gap)
        if end == start and start:
            end = dtype.step(start, 1 if start > 0 else -1)
        pairs = [
            (start, end),
            (self.at(deepest, False), self.at(deep, False)),
            (self.at(deepest, True), self.at(self.depths[0], True)),
            (start, self.at(self.depths[-2], True)),
            (self.at(deep, False), self.at(deep, True)),
        ]
        return sorted({(a, b) for a, b in pairs if a < b})
