"""Distributions whose parameters are Dask arrays, and their pieces."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ._arguments import Plain, is_lazy, is_plain, parts_of, settled
from ._arrays import as_array
from ._classes import class_of
from ._native import Distribution, Transform
from ._registry import PARTS, Entry

Shape = tuple[int, ...]
UNKNOWN_LENGTHS = "a Dask array has unknown lengths: call its `compute_chunk_sizes`"


def _copied(name: str, value: Any) -> Any:
    """So that a later change to the user's array changes no draw."""
    if is_lazy(value):
        return value.copy()
    if name in (*PARTS, "transform"):
        return list(value) if isinstance(value, list) else value
    return copy.deepcopy(value) if is_plain(value) else as_array(value).copy()


class Lazy:
    """What a constructor gives for Dask arrays. The functions of `variate.dask` take it."""

    def __init__(self, entry: Entry, given: dict[str, Any], dtype: Any = None) -> None:
        if set(given) not in map(set, entry.forms):
            # The library words the error before it reads a value.
            part = class_of("normal")(0, 1)
            stand_ins: dict[str, Any] = dict.fromkeys(PARTS, part) | {"transform": []}
            class_of(entry.name)(**{name: stand_ins.get(name, 1) for name in given})
        if any(is_lazy(own) and np.isnan(own.shape).any() for own in given.values()):
            raise ValueError(UNKNOWN_LENGTHS)
        self._entry, self._dtype = entry, dtype
        self._given = {name: _copied(name, own) for name, own in given.items()}
        self._absorbed = int(given.get("axes", 0))
        """The last batch axes of its base that it makes event axes."""
        rank = len(Batch(given["base"]).template.event_shape) if "transform" in given else 0
        for step in parts_of(given.get("transform", [])):
            if not isinstance(step, Transform) or any(map(np.ndim, step.params.values())):
                raise ValueError("beside Dask arrays, a transform must be of single numbers only")
            takes, gives = step._ranks()
            self._absorbed += max(takes - rank, 0)
            rank = max(rank, takes) - takes + gives

    def with_dtype(self, dtype: Any) -> "Lazy":
        """The same distribution of counts, with draws of this dtype."""
        return Lazy(self._entry, self._given, dtype)

    def __repr__(self) -> str:
        return f"<variate {self._entry.name} of Dask arrays>"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a distribution of Dask arrays has no `{name}`; see `variate.dask`")


Visit = Callable[[Any, Shape], Any]


def mapped(d: Any, visit: Visit, absorbed: int = 0) -> Any:
    """A recipe like `d`, with what `visit` makes of each array or whole part and its batch shape.

    Wrappers around `d` have made its last `absorbed` batch axes their own.
    """

    def lead(shape: Shape, rank: int) -> Shape:
        return shape[: max(len(shape) - rank - absorbed, 0)]

    if not isinstance(d, Lazy):
        return visit(d, lead(d.batch_shape, 0))
    entry, own = d._entry, {}
    numbers = settled(entry, d._given)
    for name, value in d._given.items():
        if name in PARTS and isinstance(value, (list, tuple)):
            own[name] = [mapped(part, visit, absorbed) for part in value]
        elif name in PARTS:
            more = int(name == "components") + d._absorbed
            own[name] = mapped(value, visit, absorbed + more)
        elif name in entry.params and name not in ("transform", "axes") and np.ndim(numbers[name]):
            array = numbers[name].view(Plain) if is_plain(value) else numbers[name]
            own[name] = visit(array, lead(array.shape, entry.params[name].rank))
        else:
            own[name] = visit(value, ()) if is_lazy(value) else value
    return Recipe(entry.name, own, d._dtype)


class Slot:
    """Stands for the next block that a task is given."""


class Recipe:
    """A constructor's call, as a task makes it."""

    def __init__(self, name: str, arguments: dict[str, Any], dtype: Any) -> None:
        self.name, self.arguments, self.dtype = name, arguments, dtype


def _filled(recipe: Any, blocks: Iterator[Any]) -> Any:
    if isinstance(recipe, Recipe):
        arguments = {key: _filled(own, blocks) for key, own in recipe.arguments.items()}
        d = class_of(recipe.name)(**arguments)
        return d if recipe.dtype is None else d.with_dtype(recipe.dtype)
    if isinstance(recipe, list):
        return [_filled(own, blocks) for own in recipe]
    return next(blocks) if isinstance(recipe, Slot) else recipe


def built(recipe: Any, first_row: int, *blocks: Any) -> Distribution:
    try:
        piece: Distribution = _filled(recipe, iter(blocks))
    except ValueError as error:
        raise (
            ValueError(f"{error}, counting from row {first_row}") if first_row else error
        ) from None
    return piece


class Batch:
    """A distribution that is cut along its first batch axis, whose elements are its rows."""

    def __init__(self, d: Any) -> None:
        if not isinstance(d, (Distribution, Lazy)):
            raise TypeError(f"expected a distribution, not {type(d).__name__}")
        leaves: list[tuple[Any, Shape]] = []
        mapped(d, lambda value, shape: leaves.append((value, shape)))
        self.whole, self.shape = d, np.broadcast_shapes(*(shape for _, shape in leaves))
        self.is_cut = bool(self.shape) and self.shape[0] > 1
        chunks = [own.chunks[0] for own, shape in leaves if is_lazy(own) and self._has_rows(shape)]
        self.chunks: Shape | None = chunks[0] if chunks else None
        """Those of the rows, if a parameter has some."""
        self.template = built(mapped(d, self._emptied), 0)
        """It has the dtypes and the event shape, and perhaps no rows."""

    def _has_rows(self, shape: Shape) -> bool:
        return self.is_cut and len(shape) == len(self.shape) and shape[0] > 1

    def _shared(self, value: Any, shape: Shape) -> Any:
        """Without its axis of one row, which a piece of one row would take for its own."""
        return value[0] if self.is_cut and len(shape) == len(self.shape) else value

    def _emptied(self, value: Any, shape: Shape) -> Any:
        if not self._has_rows(shape):
            return value.compute() if is_lazy(value) else value
        return np.empty((0, *value.shape[1:]), value.dtype) if is_lazy(value) else value[:0]

    def pieces(self, chunks: Shape) -> tuple[list[Any], list[tuple[Any, list[Any]]]]:
        """Dask arrays, and for each chunk of rows what builds it and the keys of its blocks."""
        arrays: list[Any] = []

        def cut(value: Any, shape: Shape) -> None:
            if is_lazy(value) and self._has_rows(shape):
                arrays.append((value.rechunk((chunks, *[-1] * (value.ndim - 1))), 1))
            elif is_lazy(value):
                arrays.append((self._shared(value, shape).rechunk(-1), 0))

        def piece(index: int, start: int, stop: int) -> tuple[Any, list[Any]]:
            def own(value: Any, shape: Shape) -> Any:
                if is_lazy(value):
                    return Slot()
                return value[start:stop] if self._has_rows(shape) else self._shared(value, shape)

            keys = [(a.name, *[index * step, *[0] * a.ndim][: a.ndim]) for a, step in arrays]
            return partial(built, mapped(self.whole, own), start), keys

        mapped(self.whole, cut)
        ends = np.cumsum([0, *chunks]).tolist()
        return [a for a, _ in arrays], [piece(i, *ends[i : i + 2]) for i in range(len(chunks))]
