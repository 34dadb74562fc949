"""Every family by name. Each takes its parameters as keywords."""

from collections.abc import Callable

from ..law import Law
from . import atoms, beta, bounded, counts, extreme, gamma, normal

FAMILIES: dict[str, Callable[..., Law]] = {
    "normal": normal.normal,
    "uniform": bounded.Uniform,
    "exponential": extreme.exponential,
    "gamma": gamma.gamma,
    "beta": beta.Beta,
    "bernoulli": atoms.bernoulli,
    "poisson": counts.poisson,
    "binomial": counts.binomial,
    "categorical": atoms.categorical,
}
