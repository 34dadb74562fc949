"""The two float formats: rounding, neighbours, error bounds and JSON form."""

import math
import struct
from dataclasses import dataclass
from typing import TypeAlias

from .numerics.reals import Real

Number: TypeAlias = int | float | str


def to_float(x: Real) -> float:
    try:
        return float(x) + 0.0  # no negative zero
    except OverflowError:
        return math.inf if x > 0 else -math.inf


def number(x: float) -> Number:
    """The JSON form of an f64."""
    if not math.isfinite(x):
        return str(x)
    return int(x) if x == int(x) and abs(x) <= 2**53 else x


def shortened(x: float, digits: int) -> float:
    return float(f"{x:.{digits - 1}e}")


@dataclass(frozen=True)
class Dtype:
    name: str
    smallest_normal: float
    far: float  # a round number near the end of the range
    density_bound: float
    tail_bound: float
    moment_bound: float

    def round(self, x: Real) -> float:
        value = to_float(x)
        if self.name == "f64":
            return value
        try:
            return float(struct.unpack("<f", struct.pack("<f", value))[0]) + 0.0
        except OverflowError:
            return math.copysign(math.inf, value)

    def step(self, x: float, ulps: int) -> float:
        """The float that lies `ulps` further from zero than the nonzero x."""
        real, integer = ("<d", "<q") if self.name == "f64" else ("<f", "<i")
        bits = struct.unpack(integer, struct.pack(real, abs(x)))[0]
        return math.copysign(struct.unpack(real, struct.pack(integer, bits + ulps))[0], x)

    def neighbours(self, x: float) -> list[float]:
        """One ulp out, then one in; none for zero, whose ulp moves nothing, or an infinity."""
        return [self.step(x, 1), self.step(x, -1)] if x and math.isfinite(x) else []

    def input(self, x: float) -> Number:
        """The shortest number that rounds to x."""
        if self.name == "f64" or not math.isfinite(x):
            return number(x)
        return number(next(y for n in range(1, 10) if self.round(y := shortened(x, n)) == x))

    def output(self, x: Real) -> Number:
        rounded = self.round(x)
        if self.name == "f64" or not rounded or not math.isfinite(rounded):
            return number(rounded)
        return number(shortened(to_float(x), 10))


F64 = Dtype("f64", 2.0**-1022, 1e300, 1e-13, 1e-12, 1e-11)
F32 = Dtype("f32", 2.0**-126, 1e37, 1e-5, 1e-5, 2e-5)
