"""Turns a spec into the array of laws in its batch."""

from collections.abc import Callable
from functools import lru_cache

from mpmath import mp

from ..laws import FAMILIES
from .arrays import Array, broadcast, exact
from .laws import definite, elliptical, simplex, tallies
from .laws.joint import Joint
from .specs import Spec

JOINTS: dict[str, Callable[..., Joint]] = {
    "multivariate_normal": elliptical.multivariate_normal,
    "low_rank_multivariate_normal": elliptical.low_rank_multivariate_normal,
    "multivariate_student_t": elliptical.Student,
    "matrix_normal": elliptical.matrix_normal,
    "dirichlet": simplex.Dirichlet,
    "multinomial": tallies.Multinomial,
    "unnormalized_multinomial": tallies.Bag,
    "dirichlet_multinomial": tallies.DirichletMultinomial,
    "one_hot_categorical": tallies.Multinomial,
    "concrete": simplex.Concrete,
    "exp_concrete": simplex.ExpConcrete,
    "wishart": definite.Wishart,
    "inverse_wishart": definite.InverseWishart,
    "lkj_cholesky": definite.LkjCholesky,
}
SYMMETRIC = ("covariance", "precision", "scale_matrix")


def _own_axes(family: str, name: str) -> int:
    if name in (*SYMMETRIC, "factor") or name.endswith("cholesky") or family == "matrix_normal":
        return 2
    if family in JOINTS:
        return int(name not in ("df", "total_count", "temperature") and family != "lkj_cholesky")
    return int(name in ("cutpoints", "values") or family in ("categorical", "mixture"))


def batched(make: Callable[..., object], spec: Spec) -> Array:
    """Calls `make` with the parameters of each element of the batch."""
    arrays = {name: exact(x).grouped(_own_axes(spec.name, name)) for name, x in spec.items}
    return broadcast(lambda *values: make(**dict(zip(arrays, values))), *arrays.values())


@lru_cache(maxsize=2048)
def _build(spec: Spec, _precision: int) -> Array:
    return batched(JOINTS.get(spec.name) or FAMILIES[spec.name], spec)


def build(spec: Spec) -> Array:
    return _build(spec, mp.prec)
