"""Piecewise Chebyshev interpolation, for a costly smooth function that is needed very often."""

from collections.abc import Callable, Sequence
from functools import cache

from mpmath import mp

from .reals import Precision, Real

ORDER = 32
BITS = 280  # the polynomials are summed in integers, which is far faster than mpmath


class Interpolant:
    """Of each component of f on [0, end), to an absolute error. Panels are fitted on demand."""

    def __init__(self, f: Callable[[Real], Sequence[Real]], end: int, error: float) -> None:
        self.f, self.end, self.error = f, end, error
        self.digits = Precision.digits() // 2
        self.panel = cache(self._panel)

    def _panel(self, level: int, index: int) -> list[list[int]] | None:
        """The coefficients on one of 2^level equal parts, or None if that must be halved."""
        with mp.workdps(self.digits):
            turns = [(j + mp.mpf(0.5)) / ORDER for j in range(ORDER)]
            xs = (mp.ldexp(2 * index + 1 + mp.cospi(t), -level - 1) * self.end for t in turns)
            waves = [[mp.cospi(n * t) * 2 / ORDER for t in turns] for n in range(ORDER)]
            series = [[mp.fdot(ys, wave) for wave in waves] for ys in zip(*map(self.f, xs))]
            if any(abs(c) > self.error for terms in series for c in terms[-2:]):
                return None
            return [[int(mp.ldexp(c, BITS)) for c in terms] for terms in series]

    def __call__(self, x: Real, component: int) -> Real:
        place = int(mp.ldexp(x, BITS)) // self.end
        for level in range(2, 12):
            if series := self.panel(level, place >> (BITS - level)):
                t = 2 * ((place << level) % (1 << BITS)) - (1 << BITS)
                last = before = 0
                for c in series[component][:0:-1]:
                    last, before = c + (t * last >> (BITS - 1)) - before, last
                return mp.ldexp(series[component][0] // 2 + (t * last >> BITS) - before, -BITS)
        raise ArithmeticError("the function is not smooth enough to interpolate")
