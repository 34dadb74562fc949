"""Results that have several parts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ._native import Distribution

Array = Any
"""A NumPy array, or a NumPy scalar where the shape is empty."""


@dataclass(frozen=True, eq=False)
class Gradient:
    """Derivatives, in float64. Index it by the name of a parameter."""

    total: float
    """The weighted sum of what was differentiated; 0 for draws."""
    x: Array
    """The derivatives in the value."""
    params: dict[str, Array]

    def __getitem__(self, name: str) -> Array:
        return self.params[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.params)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A maximum of the likelihood."""

    distribution: Distribution
    log_likelihood: Array
    aic: Array
    converged: bool
    """It can be false only under `best_point`."""
    standard_errors: dict[str, Array]
    covariance: Array | None
    """That of the estimates, unless the fit has a closed form that does without it."""


class Ranking(NamedTuple):
    """Fits in order of Akaike's criterion, and why the other families have none."""

    fits: list[Fitted]
    failures: dict[str, str]


class Test(NamedTuple):
    """The outcome of a test of fit."""

    statistic: Array
    p_value: Array


class Ends(NamedTuple):
    """The ends of intervals."""

    low: Array
    high: Array


class QqPoints(NamedTuple):
    """The points of a Q-Q plot."""

    theoretical: Array
    observed: Array


class Estimate(NamedTuple):
    """A mean over draws."""

    value: Array
    standard_error: Array
