"""What is done with a distribution once one has it: tests of fit, risk, and shared random numbers."""

from collections.abc import Iterable
from typing import Literal, Unpack

from numpy.typing import ArrayLike

from . import _native
from ._arrays import as_shape
from ._fitting import Data, Family, FitOptions, Options, Spec, spec_text
from ._native import (
    Stream,
    anderson_darling_test,
    central_interval,
    chi_squared_test,
    cumulative_hazard,
    entropy_grad,
    expected_shortfall,
    hazard,
    kl_divergence_grad,
    kolmogorov_smirnov_test,
    qq_points,
    sample_by_inversion,
    shortest_interval,
    two_sample_kolmogorov_smirnov_test,
)
from ._results import Ends, QqPoints, Ranking, Test

__all__ = [
    "Ends",
    "QqPoints",
    "Ranking",
    "Test",
    "anderson_darling_test",
    "bootstrap_test",
    "central_interval",
    "chi_squared_test",
    "cumulative_hazard",
    "entropy_grad",
    "expected_shortfall",
    "hazard",
    "kl_divergence_grad",
    "kolmogorov_smirnov_test",
    "qq_points",
    "rank_families",
    "sample_by_inversion",
    "shortest_interval",
    "two_sample_kolmogorov_smirnov_test",
]


def bootstrap_test(
    statistic: Literal["kolmogorov_smirnov", "anderson_darling", "chi_squared"],
    model: type[Family] | Spec,
    data: ArrayLike,
    stream: Stream,
    replicates: int = 999,
) -> Test:
    """A test of a family, or of a spec, whose parameters are fitted to the same data."""
    spec = spec_text(model._name if isinstance(model, type) else model)
    return _native.bootstrap_test(statistic, spec, data, stream, as_shape(replicates)[0])


def rank_families(
    data: Data, families: Iterable[type[Family] | str], **options: Unpack[FitOptions]
) -> Ranking:
    """Fits each family, given as a class or by name, to one column. The best comes first."""
    families = [families] if isinstance(families, str) else families
    names = [own if isinstance(own, str) else own._name for own in families]
    return _native.rank_families(names, data, Options(**options))
