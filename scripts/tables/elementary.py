"""The table of elementary functions, as double-doubles, so that errors show in ulps."""

import math
import random
from collections.abc import Callable, Iterator

from mpmath import mp

from .floats import F32, F64, Dtype, Number, number, shortened, to_float
from .numerics.reals import Precision, Real, exp


class Arguments:
    """Draws through mpmath, whose results do not depend on the platform."""

    def __init__(self, dtype: Dtype, seed: str) -> None:
        self.dtype, self.random = dtype, random.Random(seed)
        self.bits, self.top = (53, 1024) if dtype is F64 else (24, 128)
        self.bottom = 3 - self.top - self.bits  # the exponent of the least subnormal
        self.least, self.most = 2.0**self.bottom, dtype.step(math.inf, -1)

    def linear(self, low: Real, high: Real, count: int) -> list[Real]:
        return [low + (high - low) * mp.mpf(self.random.random()) for _ in range(count)]

    def powers(self, low: float, high: float, count: int) -> list[Real]:
        """Log-uniform between 2^low and 2^high."""
        return [2**x for x in self.linear(low, high, count)]

    def signed(self, xs: list[Real]) -> list[Real]:
        return [x if self.random.random() < 0.5 else -x for x in xs]

    def around(self, *xs: Real) -> list[Real]:
        return [self.dtype.step(self.dtype.round(x), n) for x in xs for n in (-1, 0, 1)]

    def close_to(self, x: Real, count: int) -> list[Real]:
        return self.around(x) + [x + d for d in self.signed(self.powers(-self.bits, -1, count))]

    def whole_range(self, count: int) -> list[Real]:
        subnormal = self.powers(self.bottom, 2 - self.top, 8)
        edges = [self.least, self.most, *self.around(self.dtype.smallest_normal)]
        return edges + subnormal + self.powers(self.bottom, self.top, count)


def _ln(a: Arguments) -> list[Real]:
    ordinary = a.linear(0.5, 2, 70) + a.powers(-10, 10, 50)
    return a.whole_range(55) + ordinary + a.close_to(1, 45) + a.around(0.5, 2, 0.5**0.5, 2**0.5)


def _log1p(a: Arguments) -> list[Real]:
    small = a.signed(a.powers(-a.bits - 4, 0, 60) + a.powers(a.bottom, -a.bits, 10))
    near_pole = [-1, *(x - 1 for x in a.powers(-a.bits, -1, 25))]
    ordinary = a.linear(-1, 2, 75) + a.powers(0, a.bits + 4, 30) + a.around(-0.5, 1, 2**0.5 - 1)
    return [0, *a.whole_range(25), *small, *near_pole, *ordinary]


def _exp(a: Arguments) -> list[Real]:
    over, normal, under = mp.log(a.most), mp.log(a.dtype.smallest_normal), mp.log(a.least)
    edges = a.around(over, normal, under, under - mp.ln2, -a.bits * mp.ln2, a.bits * mp.ln2)
    edges += [0, a.least, a.most, -a.most, 2 * over, 2 * under, *a.around(mp.ln2 / 2, -mp.ln2 / 2)]
    small = a.signed(a.powers(-a.bits - 4, 0, 40) + a.powers(a.bottom, -a.bits, 6))
    wide = a.linear(under, over, 50) + a.linear(under, normal, 12) + a.linear(over - 1, over, 5)
    return edges + small + wide + a.linear(-2, 2, 60) + a.linear(-40, 40, 45)


def _closest_to_axes(a: Arguments, exponent: int) -> Real:
    """A float m 2^exponent unusually close to a multiple of pi / 2, by continued fractions."""
    with mp.workprec(1400):
        rest, before, m = mp.frac(mp.ldexp(2, exponent) / mp.pi), 0, 1
        while (following := int(1 / rest) * m + before) < 2**a.bits:
            rest, before, m = mp.frac(1 / rest), m, following
        return mp.ldexp(m, exponent)


def _circular(a: Arguments) -> list[Real]:
    turns = [*range(1, 13), *map(mp.nint, a.powers(4, a.bits, 28))]
    zeros = a.signed([n * mp.pi / 2 for n in turns]) + a.around(mp.pi / 4, mp.pi / 2, mp.pi)
    exponents = a.linear(4 - a.bits, 0, 12) + a.linear(0, a.top - a.bits, 12)
    hard = [_closest_to_axes(a, int(e)) for e in exponents]
    wide = a.signed(a.whole_range(30) + a.powers(3, a.bits + 10, 40) + a.powers(-30, 0, 20))
    return [0, *zeros, *hard, *wide, *a.linear(-7, 7, 75)]


def _ln_gamma(a: Arguments) -> list[Real]:
    overflow = a.most / mp.log(a.most)
    for _ in range(30):
        overflow = a.most / (mp.log(overflow) - 1)
    ordinary = a.linear(0, 3, 55) + a.linear(3, 20, 40) + a.powers(-20, 30, 40)
    edges = [*range(3, 13), 0.5, 1.5, *a.around(overflow)]
    return a.whole_range(25) + ordinary + a.close_to(1, 30) + a.close_to(2, 30) + edges


def _atan(a: Arguments) -> list[Real]:
    edges = a.around(1, 2**0.5 - 1, 2**0.5 + 1, 0.5, 2)
    return [0, *a.signed(a.whole_range(40) + a.powers(-30, 30, 80) + edges), *a.linear(-4, 4, 100)]


FUNCTIONS: dict[str, tuple[Callable[[Real], Real], Callable[[Arguments], list[Real]]]] = {
    "ln": (mp.log, _ln),
    "log1p": (mp.log1p, _log1p),
    "exp": (exp, _exp),
    "expm1": (lambda x: mp.expm1(x) if abs(x) < 1e4 else exp(x) - 1, _exp),
    "sin": (mp.sin, _circular),
    "cos": (mp.cos, _circular),
    "ln_gamma": (mp.loggamma, _ln_gamma),
    "atan": (mp.atan, _atan),
}


def _row(function: Callable[[Real], Real], x: float, dtype: Dtype) -> list[Number]:
    value = function(mp.mpf(x))
    if not math.isfinite(dtype.round(value)):
        return [dtype.input(x), dtype.output(value), 0]
    high = to_float(value)
    return [dtype.input(x), number(high), number(shortened(to_float(value - high), 3))]


def elementary_lines() -> Iterator[dict[str, object]]:
    for name, (function, arguments) in FUNCTIONS.items():
        for dtype in (F64, F32):
            # The low part of f(x) = x + x^2 / 2 + ... lies hundreds of digits down.
            with mp.workdps(Precision.digits(300)):
                xs = sorted({dtype.round(x) for x in arguments(Arguments(dtype, name))})
                rows = [_row(function, x, dtype) for x in xs]
            yield {"function": name, "dtype": dtype.name, "rows": rows}
