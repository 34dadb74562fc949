# Written by write_stubs.py.
# fmt: off
from typing import Self

from numpy.typing import ArrayLike

from ._native import Transform as Transform

class Affine(Transform):
    def __new__(cls, loc: ArrayLike, scale: ArrayLike) -> Self: ...

class CorrelationCholesky(Transform):
    def __new__(cls) -> Self: ...

class Exp(Transform):
    def __new__(cls) -> Self: ...

class Interval(Transform):
    def __new__(cls, low: ArrayLike, high: ArrayLike) -> Self: ...

class LogStickBreaking(Transform):
    def __new__(cls) -> Self: ...

class Ordered(Transform):
    def __new__(cls) -> Self: ...

class PositiveDefinite(Transform):
    def __new__(cls) -> Self: ...

class Power(Transform):
    def __new__(cls, exponent: ArrayLike) -> Self: ...

class Sigmoid(Transform):
    def __new__(cls) -> Self: ...

class Softplus(Transform):
    def __new__(cls) -> Self: ...

class StickBreaking(Transform):
    def __new__(cls) -> Self: ...

class Tanh(Transform):
    def __new__(cls) -> Self: ...

class ZeroSum(Transform):
    def __new__(cls) -> Self: ...
