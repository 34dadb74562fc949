"""Fits by maximum likelihood."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._native import CensoredData, Distribution
from ._results import Fitted

Data = ArrayLike | CensoredData
Spec = str | Mapping[str, Any]


class FitOptions(TypedDict, total=False):
    """The keywords of every fit."""

    weights: ArrayLike
    """How often each row counts."""
    missing: ArrayLike
    """True for each value that is to be left out."""
    fixed: Mapping[str, ArrayLike]
    """Parameters that are held."""
    by: str | Sequence[str]
    """A name that selects the parameterisation, such as "scale"."""
    share: str | Sequence[str]
    """Parameters that the components of a mixture have in common."""
    best_point: bool
    """Gives the best point found where there is no maximum, instead of an error."""
    param_dtype: DTypeLike


@dataclass
class Options:
    """The same, with their defaults, as the native module reads them."""

    weights: Any = None
    missing: Any = None
    fixed: Mapping[str, ArrayLike] = field(default_factory=dict)
    by: str | Sequence[str] = ()
    share: str | Sequence[str] = ()
    best_point: bool = False
    param_dtype: Any = None

    def __post_init__(self) -> None:
        self.fixed = dict(self.fixed)
        self.by, self.share = (
            [own] if isinstance(own, str) else own for own in (self.by, self.share)
        )


def spec_text(spec: Spec) -> str:
    """JSON, in which a spec writes a number that is not finite as a string."""

    def plain(value: Any) -> Any:
        if isinstance(value, Distribution):
            return json.loads(value.to_json())
        if isinstance(value, Mapping):
            return {key: plain(own) for key, own in value.items()}
        if isinstance(value, (np.ndarray, np.generic)):
            return plain(value.tolist())
        if isinstance(value, (list, tuple)):
            return [plain(own) for own in value]
        return str(value) if isinstance(value, float) and not np.isfinite(value) else value

    if isinstance(spec, str) and spec.lstrip().startswith("{"):
        return spec.lstrip()
    return json.dumps({"family": spec} if isinstance(spec, str) else plain(spec))


class Family(Distribution):
    """A distribution that is not made of others."""

    __slots__ = ()
    _name: str

    @classmethod
    def fit(cls, data: Data, **options: Unpack[FitOptions]) -> Fitted:
        """The maximum of the likelihood of the rows of `data`; each column is fitted apart.

        The keywords are `weights`, `missing`, `fixed`, `by`, `best_point` and `param_dtype`.
        """
        return _native.fit(cls._name, None, data, Options(**options))

    @classmethod
    def fit_mixture(cls, data: Data, components: int, **options: Unpack[FitOptions]) -> Fitted:
        """Like `fit`, for a mixture of this many members, which may `share` parameters."""
        if components < 1:
            raise ValueError(f"a mixture needs a component, not {components}")
        return _native.fit(cls._name, components, data, Options(**options))


def fit_spec(spec: Spec, data: Data, **options: Unpack[FitOptions]) -> Fitted:
    """Fits the parameters that a spec leaves out, and holds those that it gives.

    >>> spec = {"family": "truncated", "params": {"base": {"family": "poisson"}, "low": 1}}
    >>> round(float(fit_spec(spec, [1, 1, 2, 3, 5, 1, 2]).log_likelihood), 4)
    -10.4835
    """
    return _native.fit(spec_text(spec), None, data, Options(**options))


def censored_data(steps: list[tuple[str, Any, Any]]) -> CensoredData:
    """From a pickle: the constructor with its two arguments, and any entry."""
    (name, first, second), *entries = steps
    data: CensoredData = getattr(CensoredData, name)(first, second)
    for _, entry, _ in entries:
        data = data.with_entry(entry)
    return data
