"""Laws of unit vectors and of orthogonal matrices."""

from functools import cached_property

from mpmath import mp

from ...law import require
from ...numerics.matrices import Matrix, Vector
from ...numerics.reals import HALF, INF, ONE, ZERO, Real
from .joint import ROUNDING, Joint


def _direction(x: Vector) -> Vector | None:
    """Normalised, so that a one-ulp change moves the vector along the sphere."""
    length = mp.sqrt(mp.fdot(x, x))
    return None if abs(length - 1) > ROUNDING else [y / length for y in x]


class VonMisesFisher(Joint):
    constrained = True

    def __init__(self, loc: Vector, concentration: Real) -> None:
        require(concentration >= 0)
        self.loc, self.kappa = _direction(loc) or [], concentration
        self.size, self.event = len(loc), (len(loc),)
        half = HALF * self.size
        self.series = mp.hyp0f1(half, concentration**2 / 4)
        self.log_norm = mp.log(2 * mp.pi**half * self.series) - mp.loggamma(half)

    @cached_property
    def across(self) -> Real:
        """The variance in a direction across `loc`, which is the mean's length over kappa."""
        return mp.hyp0f1(HALF * self.size + 1, self.kappa**2 / 4) / (self.size * self.series)

    def log_prob(self, x: Vector) -> Real:
        if (direction := _direction(x)) is None:
            return -INF
        return self.kappa * mp.fdot(self.loc, direction) - self.log_norm

    def mean(self, i: int) -> Real:
        return self.kappa * self.across * self.loc[i]

    def covariance(self, i: int, j: int) -> Real:
        if not self.kappa:
            return self.across * (i == j)
        excess = 1 - self.size * self.across - (self.kappa * self.across) ** 2
        return self.across * (i == j) + excess * self.loc[i] * self.loc[j]

    def entropy(self) -> Real:
        return self.log_norm - self.kappa**2 * self.across


def uniform_sphere(dimension: Real) -> VonMisesFisher:
    return VonMisesFisher([ONE] + [ZERO] * (int(dimension) - 1), ZERO)


class UniformOrthogonal(Joint):
    """The density is against Haar's probability measure."""

    constrained = True

    def __init__(self, dimension: Real) -> None:
        self.size = int(dimension)
        self.event = (self.size, self.size)

    def log_prob(self, x: Matrix) -> Real:
        gaps = (mp.fdot(u, v) - (i == j) for i, u in enumerate(x) for j, v in enumerate(x))
        return -INF if max(map(abs, gaps)) > ROUNDING else ZERO

    def mean(self, i: int) -> Real:
        return ZERO

    def covariance(self, i: int, j: int) -> Real:
        return ONE / self.size if i == j else ZERO

    def entropy(self) -> Real:
        return ZERO
