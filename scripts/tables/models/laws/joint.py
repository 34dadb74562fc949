"""What a vector or matrix distribution provides to the tables."""

from ...law import InvalidParameters
from ...numerics.matrices import Matrix, Vector, cholesky, lower
from ...numerics.reals import Real
from ..arrays import Shape

# Listed points meet a constraint to rounding, in either dtype, or miss it by far more than this.
ROUNDING = 1e-5


class Joint:
    """Moments are over the flattened event. One that diverges or is undefined is None."""

    discrete = False
    constrained = False  # values lie on a surface, so they have no gradient
    symmetric = False  # values are symmetric matrices
    event: Shape
    ops: tuple[str, ...] = ("mean", "variance", "covariance", "entropy")

    def log_prob(self, x: Vector | Matrix) -> Real:
        raise NotImplementedError

    def mean(self, i: int) -> Real:
        raise NotImplementedError

    def covariance(self, i: int, j: int) -> Real:
        raise NotImplementedError

    def entropy(self) -> Real:
        raise NotImplementedError


def factor_of(matrix: Matrix | None, factor: Matrix | None = None) -> Matrix:
    """The Cholesky factor, from whichever of the two is given."""
    factor = cholesky(matrix) if matrix else factor
    if factor is None:
        raise InvalidParameters
    return lower(factor)
