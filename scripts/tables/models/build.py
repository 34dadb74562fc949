"""Turns a spec into the array of laws in its batch."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from mpmath import mp

from ..law import Law
from ..laws import FAMILIES
from .arrays import Array, broadcast, exact, flat
from .laws import composite, copulas, definite, elliptical, scalar, simplex, spherical, tallies
from .laws.joint import Joint
from .laws.transforms import TRANSFORMS
from .specs import Spec, Tree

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
    "von_mises_fisher": spherical.VonMisesFisher,
    "lkj": definite.Lkj,
    "gaussian_copula": copulas.GaussianCopula,
    "student_t_copula": copulas.StudentCopula,
    "clayton_copula": copulas.Clayton,
    "gumbel_copula": copulas.Gumbel,
    "frank_copula": copulas.Frank,
    "uniform_sphere": spherical.uniform_sphere,
    "uniform_orthogonal": spherical.UniformOrthogonal,
    "zero_sum_normal": elliptical.ZeroSumNormal,
    "multivariate_hypergeometric": tallies.MultivariateHypergeometric,
    "logistic_normal": simplex.LogisticNormal,
    "matrix_student_t": elliptical.MatrixStudent,
    "normal_inverse_gamma": elliptical.NormalInverseGamma,
}
WRAPPERS: dict[str, Callable[..., Law]] = {
    "truncated": scalar.Truncated,
    "censored": scalar.Censored,
    "zero_inflated": scalar.zero_inflated,
    "hurdle": scalar.hurdle,
}
SYMMETRIC = ("correlation", "covariance", "precision", "scale_matrix")
VECTORS = ("concentration", "counts", "diagonal", "loc", "logits", "probs")


def _own_axes(family: str, name: str) -> int:
    if name in (*SYMMETRIC, "factor") or name.endswith("cholesky"):
        return 2
    if family in ("matrix_normal", "matrix_student_t"):
        return 2 * (name == "loc")
    if family == "normal_inverse_gamma":
        return 0
    if family in ("von_mises_fisher", "lkj", "lkj_cholesky"):
        return int(name == "loc")
    if family in JOINTS:
        return int(name in VECTORS)
    return int(
        name in ("cutpoints", "values") or family in ("categorical", "mixture", "poisson_binomial")
    )


def batched(make: Callable[..., object], spec: Spec) -> Array:
    """Calls `make` with the parameters of each element of the batch."""
    arrays = {name: exact(x).grouped(_own_axes(spec.name, name)) for name, x in spec.items}
    return broadcast(lambda *values: make(**dict(zip(arrays, values))), *arrays.values())


def _part(spec: Spec, *without: str) -> Array:
    """The wrapper's own parameters, as a dict for each element of their batch."""
    return batched(dict, Spec(spec.name, tuple(x for x in spec.items if x[0] not in without)))


def _components(components: Tree) -> Array:
    if isinstance(components, Spec):
        return build(components).grouped(1)
    return broadcast(lambda *laws: list(laws), *map(build, components))


def _mixture(components: list[Any], weights: dict[str, Any]) -> Law | Joint:
    make = composite.JointMixture if isinstance(components[0], Joint) else scalar.Mixture
    return make(tallies.log_weights(**weights), components)


def _transformed(base: Any, transform: Any) -> Law | Joint:
    make = composite.JointTransformed if isinstance(base, Joint) else scalar.Transformed
    return make(base, transform)


@lru_cache(maxsize=2048)
def _build(spec: Spec, _precision: int) -> Array:
    name, params = spec.name, spec.params
    if name == "mixture":
        return broadcast(_mixture, _components(params["components"]), _part(spec, "components"))
    if name == "joined":
        return broadcast(composite.Joined, *map(build, (params["copula"], *params["marginals"])))
    if "base" not in params:
        return batched(JOINTS.get(name) or FAMILIES[name], spec)
    laws = build(params["base"])
    if name == "independent":
        groups = laws.grouped(params["axes"])
        shape = laws.shape[len(groups.shape) :]
        return broadcast(lambda parts: composite.Independent(flat(parts), shape), groups)
    if name == "transformed":
        for step in flat(params["transform"]):
            laws = broadcast(_transformed, laws, batched(TRANSFORMS[step.name], step))
        return laws
    return broadcast(lambda law, own: WRAPPERS[name](law, **own), laws, _part(spec, "base"))


def build(spec: Spec) -> Array:
    return _build(spec, mp.prec)
