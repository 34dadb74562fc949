"""The normal and Student laws of vectors and matrices."""

from mpmath import mp

from ...numerics.matrices import Matrix, Vector, dot, gram, inverse, log_det, lower, solve
from ...numerics.reals import HALF, INF, ZERO, Real, decades, log1p
from ..arrays import Shape, flat
from .joint import ROUNDING, Joint, factor_of


class Elliptical(Joint):
    def __init__(self, loc: Vector, factor: Matrix, event: Shape = ()) -> None:
        self.loc, self.factor, self.size = loc, factor, len(loc)
        self.event, self.log_det = event or (len(loc),), log_det(factor)

    def square_distance(self, x: Vector | Matrix) -> Real:
        offset = [a - b for a, b in zip(flat(x), self.loc, strict=True)]
        return mp.fsum(solve(self.factor, offset), squared=True)

    def mean(self, i: int) -> Real:
        return self.loc[i]

    def covariance(self, i: int, j: int) -> Real:
        return dot(self.factor[i], self.factor[j])


class Normal(Elliptical):
    def log_prob(self, x: Vector | Matrix) -> Real:
        return -(self.square_distance(x) + self.log_det + self.size * mp.log(2 * mp.pi)) / 2

    def entropy(self) -> Real:
        return (self.log_det + self.size * mp.log(2 * mp.pi * mp.e)) / 2


class Student(Elliptical):
    def __init__(
        self,
        df: Real,
        loc: Vector,
        scale_matrix: Matrix | None = None,
        cholesky: Matrix | None = None,
    ) -> None:
        super().__init__(loc, factor_of(scale_matrix, cholesky))
        self.df, self.power = df, (df + self.size) / 2
        self.log_norm = (self.log_det + self.size * mp.log(df * mp.pi)) / 2
        self.log_norm += mp.loggamma(df / 2) - mp.loggamma(self.power)

    def log_prob(self, x: Vector | Matrix) -> Real:
        return -self.power * log1p(self.square_distance(x) / self.df) - self.log_norm

    def mean(self, i: int) -> Real:
        return self.loc[i] if self.df > 1 else None

    def covariance(self, i: int, j: int) -> Real:
        return super().covariance(i, j) * self.df / (self.df - 2) if self.df > 2 else None

    def entropy(self) -> Real:
        return self.log_norm + self.power * (mp.digamma(self.power) - mp.digamma(self.df / 2))


def multivariate_normal(
    loc: Vector,
    covariance: Matrix | None = None,
    cholesky: Matrix | None = None,
    precision: Matrix | None = None,
) -> Normal:
    if precision:
        covariance = inverse(factor_of(precision))
    return Normal(loc, factor_of(covariance, cholesky))


def low_rank_multivariate_normal(loc: Vector, factor: Matrix, diagonal: Vector) -> Normal:
    covariance = gram(factor)
    for i, x in enumerate(diagonal):
        covariance[i][i] += x
    return Normal(loc, factor_of(covariance))


def matrix_normal(loc: Matrix, row_cholesky: Matrix, column_cholesky: Matrix) -> Normal:
    rows, columns = lower(row_cholesky), lower(column_cholesky)
    kronecker = [[a * b for a in u for b in v] for u in rows for v in columns]
    return Normal(flat(loc), kronecker, (len(rows), len(columns)))


class MatrixStudent(Joint):
    """As in Gupta and Nagar, Matrix Variate Distributions, chapter 4."""

    def __init__(
        self, df: Real, loc: Matrix, row_cholesky: Matrix, column_cholesky: Matrix
    ) -> None:
        self.df, self.normal = df, matrix_normal(loc, row_cholesky, column_cholesky)
        self.event = rows, columns = len(loc), len(loc[0])
        self.power = (df + rows + columns - 1) / 2
        self.shapes = [(self.power - HALF * i, (df + rows - 1 - i) / 2) for i in range(rows)]
        self.log_norm = (self.normal.log_det + rows * columns * mp.log(mp.pi)) / 2
        self.log_norm -= mp.fsum(mp.loggamma(a) - mp.loggamma(b) for a, b in self.shapes)

    def log_prob(self, x: Matrix) -> Real:
        z = solve(self.normal.factor, [a - b for a, b in zip(flat(x), self.normal.loc)])
        with mp.extradps(2 * decades(1 + max(map(abs, z)))):
            spread = gram([z[i : i + self.event[1]] for i in range(0, len(z), self.event[1])])
            for i, row in enumerate(spread):
                row[i] += 1
            return -self.power * log_det(factor_of(spread)) - self.log_norm

    def mean(self, i: int) -> Real:
        return self.normal.mean(i) if self.df > 1 else None

    def covariance(self, i: int, j: int) -> Real:
        return self.normal.covariance(i, j) / (self.df - 2) if self.df > 2 else None

    def entropy(self) -> Real:
        gaps = mp.fsum(mp.digamma(a) - mp.digamma(b) for a, b in self.shapes)
        return self.log_norm + self.power * gaps


class ZeroSumNormal(Joint):
    constrained = True

    def __init__(self, dimension: Real, scale: Real) -> None:
        self.size, self.scale, self.event = dimension, scale, (int(dimension),)
        self.log_norm = (dimension - 1) * mp.log(2 * mp.pi * scale**2) / 2

    def log_prob(self, x: Vector) -> Real:
        """Centred, so that a one-ulp change moves the point along the hyperplane."""
        if abs(total := mp.fsum(x)) > ROUNDING * max(self.scale, *map(abs, x)):
            return -INF
        square = mp.fdot(x, x) - total**2 / self.size
        return -square / (2 * self.scale**2) - self.log_norm

    def mean(self, i: int) -> Real:
        return ZERO

    def covariance(self, i: int, j: int) -> Real:
        return self.scale**2 * ((i == j) - 1 / self.size)

    def entropy(self) -> Real:
        return self.log_norm + (self.size - 1) / 2


class NormalInverseGamma(Joint):
    event = (2,)

    def __init__(self, loc: Real, weight: Real, concentration: Real, scale: Real) -> None:
        self.loc, self.weight, self.a, self.b = loc, weight, concentration, scale
        self.log_norm = mp.log(2 * mp.pi / weight) / 2 + mp.loggamma(concentration)
        self.log_norm -= concentration * mp.log(scale)

    def log_prob(self, x: Vector) -> Real:
        mean, variance = x
        if variance <= 0:
            return -INF
        exponent = (self.b + self.weight * (mean - self.loc) ** 2 / 2) / variance
        return -exponent - (self.a + 1.5) * mp.log(variance) - self.log_norm

    def mean(self, i: int) -> Real:
        if self.a <= HALF * (i + 1):
            return None
        return self.b / (self.a - 1) if i else self.loc

    def covariance(self, i: int, j: int) -> Real:
        if self.a <= 1 + HALF * (i + j):
            return None
        if i != j:
            return ZERO
        return self.mean(1) ** 2 / (self.a - 2) if i else self.mean(1) / self.weight

    def entropy(self) -> Real:
        mean_log = mp.log(self.b) - mp.digamma(self.a)
        return self.log_norm + (self.a + 1.5) * mean_log + self.a + HALF
