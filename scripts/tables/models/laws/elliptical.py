"""The normal and Student laws of vectors and matrices."""

from mpmath import mp

from ...numerics.matrices import Matrix, Vector, dot, gram, inverse, log_det, lower, solve
from ...numerics.reals import Real, log1p
from ..arrays import Shape, flat
from .joint import Joint, factor_of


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
