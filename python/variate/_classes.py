"""A class for each entry of the registry."""

import importlib
from collections.abc import Iterator
from inspect import Parameter, Signature
from typing import Any

import numpy as np

from . import _registry
from ._arguments import bind, is_lazy, parts_of, settled
from ._fitting import Family
from ._native import Distribution, Transform
from ._registry import PARTS, Entry


def signature(entry: Entry) -> Signature:
    """The first parameterisation can be given by position, and the others by name."""
    parameters, default = [], Parameter.empty
    for name in entry.params:
        own: Any = default if all(name in form for form in entry.forms) else None
        kind = Parameter.POSITIONAL_OR_KEYWORD if name in entry.forms[0] else Parameter.KEYWORD_ONLY
        parameters.append(Parameter(name, kind, default=own))
        default = own
    return Signature(parameters)


def docstring(entry: Entry) -> str:
    forms = " or ".join(f"({', '.join(form)})" for form in entry.forms)
    axes = ["", ", along the last axis", ", in the last two axes"]
    lines = [f"{name}: {own.rule}{axes[own.rank]}" for name, own in entry.params.items()]
    return "\n".join([entry.summary, "", f"It takes {forms}.", "", *lines]).strip()


def _class(entry: Entry, base: type, module: str, **methods: Any) -> type:
    members = {
        "__doc__": docstring(entry),
        "__module__": module,
        "__signature__": signature(entry),
        "__slots__": (),
        "_name": entry.name,
    }
    return type(entry.title, (base,), members | methods)


def _members(d: Distribution) -> Iterator[Distribution]:
    if not d.batch_shape:
        raise TypeError("a distribution without a batch has no members to iterate over")
    return (d[row] for row in range(d.batch_shape[0]))


def _are_equal(own: Transform, other: Any) -> bool:
    return type(other) is type(own) and all(
        map(np.array_equal, own.params.values(), other.params.values())
    )


def _distribution(entry: Entry, base: type) -> type:
    def new(cls: type[Distribution], /, *args: Any, **kwargs: Any) -> Any:
        given = bind(entry, args, kwargs)
        parts = [part for name in PARTS if name in given for part in parts_of(given[name])]
        if any(map(is_lazy, given.values())) or any(hasattr(own, "_entry") for own in parts):
            return importlib.import_module("variate.dask").Lazy(entry, given)
        return Distribution.__new__(cls, entry.name, settled(entry, given))

    return _class(entry, base, "variate", __new__=new, __iter__=_members)


def _transform(entry: Entry) -> type:
    names = signature(entry)

    def new(cls: type[Transform], /, *args: Any, **kwargs: Any) -> Any:
        given = names.bind(*args, **kwargs).arguments
        return Transform.__new__(cls, entry.name, list(settled(entry, given).values()))

    return _class(entry, Transform, "variate.transforms", __new__=new, __eq__=_are_equal)


DISTRIBUTIONS = {entry.name: _distribution(entry, Family) for entry in _registry.FAMILIES} | {
    entry.name: _distribution(entry, Distribution) for entry in _registry.WRAPPERS
}
TRANSFORMS = [_transform(entry) for entry in _registry.TRANSFORMS]


def class_of(name: str) -> Any:
    return DISTRIBUTIONS[name]
