"""A constructor's arguments: their names, and the dtypes that Python's own numbers take."""

from typing import Any

import numpy as np

from ._arrays import as_array
from ._native import Distribution
from ._registry import PARTS, Entry


def bind(entry: Entry, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """By name, without those that are None. The library judges the names."""
    names = entry.forms[0]
    if len(args) > len(names):
        raise TypeError(f"{entry.name}: takes {len(names)} arguments by position, not {len(args)}")
    if twice := kwargs.keys() & names[: len(args)]:
        raise TypeError(f"{entry.name}: `{twice.pop()}` was given twice")
    given = dict(zip(names, args, strict=False), **kwargs)
    return {name: value for name, value in given.items() if value is not None}


def parts_of(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


def is_lazy(value: Any) -> bool:
    return hasattr(value, "__dask_graph__") and hasattr(value, "chunks")


class Plain(np.ndarray[Any, Any]):
    """Python's numbers as an array, which can be sliced and still has no dtype of its own."""


def is_plain(value: Any) -> bool:
    """Whether it is made of Python's numbers, which have no dtype of their own."""
    if not isinstance(value, (list, tuple)):
        return type(value) in (int, float, range, Plain)
    return set(map(type, value)) <= {int, float} or all(map(is_plain, value))


def settled(entry: Entry, given: dict[str, Any]) -> dict[str, Any]:
    """With Python's numbers as floats where those are due, of the dtype of the arrays and parts."""
    arguments, plain, dtypes = dict(given), [], []
    for name, value in given.items():
        if name in PARTS:
            dtypes += [own.param_dtype for own in parts_of(value) if isinstance(own, Distribution)]
        elif name in entry.params and name != "transform":
            try:
                arguments[name] = value if is_lazy(value) else as_array(value)
            except TypeError as error:
                raise TypeError(f"{entry.name}: for `{name}`, {error}") from None
            if entry.params[name].is_integer:
                if not arguments[name].size:
                    arguments[name] = np.zeros(arguments[name].shape, int)
            elif is_plain(value):
                plain.append(name)
            elif arguments[name].dtype.kind == "f":
                dtypes.append(arguments[name].dtype)
    common = dtypes[0] if dtypes else np.float64
    for name in plain:
        # A wrapper rounds a bound itself, and keeps that of a count exact.
        is_bound = "base" in given and name in ("low", "high")
        with np.errstate(over="ignore"):
            arguments[name] = arguments[name].astype(np.float64 if is_bound else common, copy=False)
    return arguments
