"""Laws of positive definite matrices, and of correlation matrices and their factors."""

from mpmath import mp

from ...law import require
from ...numerics import matrices
from ...numerics.matrices import Matrix, gram, log_det, trace_ratio
from ...numerics.reals import HALF, INF, ONE, ZERO, Real, log_beta, times
from .joint import ROUNDING, Joint, factor_of


def _factor_of_point(x: Matrix) -> Matrix | None:
    pairs = ((x[i][j], x[j][i]) for i in range(len(x)) for j in range(i))
    uneven = any(abs(a - b) > ROUNDING * max(abs(a), abs(b), 1) for a, b in pairs)
    return None if uneven else matrices.cholesky(x)


class Wishart(Joint):
    symmetric = True
    sign = 1  # of the power of the matrix that is Wishart

    def __init__(
        self, df: Real, scale_matrix: Matrix | None = None, cholesky: Matrix | None = None
    ) -> None:
        self.df, self.factor = df, factor_of(scale_matrix, cholesky)
        self.size = d = len(self.factor)
        require(df > d - 1)
        self.event, self.scale, self.log_det = (d, d), gram(self.factor), log_det(self.factor)
        self.halves = [(df - i) / 2 for i in range(d)]
        log_gamma = d * (d - 1) * mp.log(mp.pi) / 4 + mp.fsum(map(mp.loggamma, self.halves))
        self.log_norm = df * (d * mp.ln2 + self.sign * self.log_det) / 2 + log_gamma
        self.power = (self.sign * df - d - 1) / 2  # of the determinant

    def trace(self, factor: Matrix) -> Real:
        """The trace in the exponent, at the matrix with this factor."""
        return trace_ratio(*(factor, self.factor)[:: self.sign])

    def log_prob(self, x: Matrix) -> Real:
        if (factor := _factor_of_point(x)) is None:
            return -INF
        return self.power * log_det(factor) - self.trace(factor) / 2 - self.log_norm

    def mean(self, i: int) -> Real:
        return self.df * self.scale[i // self.size][i % self.size]

    def _crossed(self, i: int, j: int) -> Real:
        s, (a, b), (c, d) = self.scale, divmod(i, self.size), divmod(j, self.size)
        return s[a][c] * s[b][d] + s[a][d] * s[b][c]

    def covariance(self, i: int, j: int) -> Real:
        return self.df * self._crossed(i, j)

    def cross_entropy(self, other: "Wishart") -> Real:
        spread = self.size * mp.ln2 + mp.fsum(map(mp.digamma, self.halves))
        mean_log_det = self.log_det + self.sign * spread
        return other.log_norm - other.power * mean_log_det + self.df * other.trace(self.factor) / 2

    def entropy(self) -> Real:
        return self.cross_entropy(self)


class InverseWishart(Wishart):
    sign = -1

    def mean(self, i: int) -> Real:
        excess = self.df - self.size - 1
        return self.scale[i // self.size][i % self.size] / excess if excess > 0 else None

    def covariance(self, i: int, j: int) -> Real:
        excess = self.df - self.size - 1
        if excess <= 2:
            return None
        top = 2 * self.mean(i) * self.mean(j) + self._crossed(i, j) / excess
        return top / ((excess + 1) * (excess - 2))


class LkjCholesky(Joint):
    """Rows are independent: row i has a uniform direction, and L_ii^2 ~ Beta(b_i, i / 2)."""

    constrained = True

    def __init__(self, dimension: Real, concentration: Real) -> None:
        self.size = d = int(dimension)
        self.event = (d, d)
        self.shapes = {i: concentration + HALF * (d - 1 - i) for i in range(1, d)}
        self.log_norm = mp.fsum(
            i * mp.log(mp.pi) / 2 + mp.loggamma(b) - mp.loggamma(b + HALF * i)
            for i, b in self.shapes.items()
        )

    def log_prob(self, x: Matrix) -> Real:
        for i, row in enumerate(x):
            if row[i] < 0 or any(row[i + 1 :]) or abs(mp.fdot(row, row) - 1) > ROUNDING:
                return -INF
        logs = (times(2 * b - 2, mp.log(x[i][i])) for i, b in self.shapes.items())
        return mp.fsum(logs) - self.log_norm

    def mean(self, i: int) -> Real:
        row, column = divmod(i, self.size)
        if row != column or not row:
            return ZERO if i else ONE
        b = self.shapes[row]
        return mp.exp(log_beta(b + HALF, HALF * row) - log_beta(b, HALF * row))

    def covariance(self, i: int, j: int) -> Real:
        row, column = divmod(i, self.size)
        if i != j or column > row or not row:
            return ZERO
        b = self.shapes[row]
        return (b if row == column else HALF) / (b + HALF * row) - self.mean(i) ** 2

    def cross_entropy(self, other: "LkjCholesky") -> Real:
        return other.log_norm - mp.fsum(
            (other.shapes[i] - 1) * (mp.digamma(b) - mp.digamma(b + HALF * i))
            for i, b in self.shapes.items()
        )

    def entropy(self) -> Real:
        return self.cross_entropy(self)


class Lkj(Joint):
    """The correlation matrix itself. Its entries are uncorrelated, and each is a scaled beta."""

    constrained = True

    def __init__(self, dimension: Real, concentration: Real) -> None:
        self.factor = LkjCholesky(dimension, concentration)
        self.size, self.event, self.power = self.factor.size, self.factor.event, concentration - 1

    def log_prob(self, x: Matrix) -> Real:
        factor = _factor_of_point(x)
        if factor is None or any(abs(row[i] - 1) > ROUNDING for i, row in enumerate(x)):
            return -INF
        # Scaled to a unit diagonal, so that a one-ulp change stays among correlation matrices.
        diagonal = mp.fprod(row[i] for i, row in enumerate(x))
        return self.power * (log_det(factor) - mp.log(diagonal)) - self.factor.log_norm

    def mean(self, i: int) -> Real:
        return ZERO if i % (self.size + 1) else ONE

    def covariance(self, i: int, j: int) -> Real:
        entry, other = ({*divmod(n, self.size)} for n in (i, j))
        return 1 / (2 * self.power + self.size + 1) if entry == other and len(entry) > 1 else ZERO

    def cross_entropy(self, other: "Lkj") -> Real:
        logs = (mp.digamma(b) - mp.digamma(b + HALF * i) for i, b in self.factor.shapes.items())
        return other.factor.log_norm - other.power * mp.fsum(logs)

    def entropy(self) -> Real:
        return self.cross_entropy(self)
