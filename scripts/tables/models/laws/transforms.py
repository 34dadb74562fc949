"""Bijections, of numbers and of vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from mpmath import mp

from ...numerics.matrices import Matrix, Vector
from ...numerics.reals import INF, ONE, ZERO, Real, exp, log1mexp, log1p, sigmoid, softplus
from ..arrays import Shape
from .joint import ROUNDING

Preimage = tuple[Vector, Real] | None  # x and log |det dy/dx|; None outside the image


@dataclass
class Monotone:
    forward: Callable[[Real], Real]
    inverse: Callable[[Real], Real]
    log_slope: Callable[[Real], Real]  # at x
    image: tuple[Real, Real]
    rising: bool = True
    constrained = False

    def event(self, base: Shape) -> Shape:
        return base

    def preimage(self, y: Vector) -> Preimage:
        if not all(self.image[0] < value < self.image[1] for value in y):
            return None
        x = [self.inverse(value) for value in y]
        return x, mp.fsum(map(self.log_slope, x))


@dataclass
class VectorMap:
    preimage: Callable[[Vector], Preimage]
    event: Callable[[Shape], Shape]
    constrained: bool


def _log_sigmoid_slope(x: Real) -> Real:
    return -softplus(x) - softplus(-x)


def _affine(loc: Real, scale: Real) -> Monotone:
    log = mp.log(abs(scale))
    return Monotone(
        lambda x: loc + scale * x,
        lambda y: (y - loc) / scale,
        lambda _: log,
        (-INF, INF),
        scale > 0,
    )


def _power(exponent: Real) -> Monotone:
    return Monotone(
        lambda x: exp(exponent * mp.log(x)),
        lambda y: exp(mp.log(y) / exponent),
        lambda x: mp.log(abs(exponent)) + (exponent - 1) * mp.log(x),
        (ZERO, INF),
        exponent > 0,
    )


def _unbreak(y: Vector) -> Preimage:
    if min(y) <= 0 or abs(mp.fsum(y) - 1) > ROUNDING:
        return None
    x = [mp.log(y[k] / mp.fsum(y[k + 1 :]) * (len(y) - 1 - k)) for k in range(len(y) - 1)]
    return x, mp.log(mp.fprod(y))


def _unorder(y: Vector) -> Preimage:
    if any(a >= b for a, b in pairwise(y)):
        return None
    logs = [mp.log(b - a) for a, b in pairwise(y)]
    return [y[0], *logs], mp.fsum(logs)


def _uncorrelate(y: Matrix) -> Preimage:
    x, log_det = [], ZERO
    for i, row in enumerate(y):
        if row[i] <= 0 or any(row[i + 1 :]) or abs(mp.fdot(row, row) - 1) > ROUNDING:
            return None
        for j in range(i):
            rest, after = (mp.fsum(row[k:], squared=True) for k in (j, j + 1))
            x.append(mp.asinh(row[j] / mp.sqrt(after)))  # atanh(row[j] / sqrt(rest))
            log_det += mp.log(after / mp.sqrt(rest))
    return x, log_det


def _square(base: Shape) -> Shape:
    size = int(mp.sqrt(2 * base[0])) + 1
    return size, size


TRANSFORMS: dict[str, Callable[..., Monotone | VectorMap]] = {
    "affine": _affine,
    "power": _power,
    "exp": lambda: Monotone(exp, mp.log, lambda x: x, (ZERO, INF)),
    "softplus": lambda: Monotone(
        softplus, lambda y: y + log1mexp(-y), lambda x: -softplus(-x), (ZERO, INF)
    ),
    "sigmoid": lambda: Monotone(
        sigmoid, lambda y: mp.log(y) - log1p(-y), _log_sigmoid_slope, (ZERO, ONE)
    ),
    "tanh": lambda: Monotone(
        mp.tanh, mp.atanh, lambda x: 2 * mp.ln2 + _log_sigmoid_slope(2 * x), (-ONE, ONE)
    ),
    "stick_breaking": lambda: VectorMap(_unbreak, lambda base: (base[0] + 1,), True),
    "ordered": lambda: VectorMap(_unorder, lambda base: base, False),
    "correlation_cholesky": lambda: VectorMap(_uncorrelate, _square, True),
}
