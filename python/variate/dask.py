"""Lazy draws and scores, as Dask arrays.

A draw equals that of `Distribution.sample` under any chunking and on any number of workers. A
constructor that is given Dask arrays returns a `Lazy`, which every function here takes.
"""

import math
import uuid
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks
from dask.highlevelgraph import HighLevelGraph

from . import _native
from ._arrays import as_array, as_shape
from ._lazy import UNKNOWN_LENGTHS, Batch, Lazy, Shape
from ._native import Distribution, Stream

__all__ = [
    "Lazy",
    "cdf",
    "isf",
    "log_cdf",
    "log_prob",
    "log_sf",
    "prob",
    "quantile",
    "sample",
    "sf",
]

Model = Distribution | Lazy
Chunks = tuple[Shape, ...]


def _cut(batch: Batch, chunks: Any, shape: Shape, lead: int, dtype: Any) -> Chunks:
    """Chunks in which a task can work: it has all of any axis after the rows."""
    free = lead + batch.is_cut
    if isinstance(chunks, str):
        chunks = [chunks if all(shape) else -1] * free + [-1] * (len(shape) - free)
        if batch.chunks:
            chunks[lead] = batch.chunks
    own = normalize_chunks(tuple(chunks), shape, dtype=dtype)
    return (*own[:free], *((length,) for length in shape[free:]))


def _pieces(batch: Batch, name: str, chunks: Chunks, lead: int) -> tuple[dict[Any, Any], list[Any]]:
    """The tasks that build each piece, and the arrays that they read."""
    arrays, pieces = batch.pieces(chunks[lead] if batch.is_cut else (1,))
    tasks = {(f"piece-{name}", i): (build, *keys) for i, (build, keys) in enumerate(pieces)}
    return tasks, arrays


def _array(name: str, tasks: dict[Any, Any], inputs: list[Any], chunks: Chunks, dtype: Any) -> Any:
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=inputs)
    return da.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), dtype))


def _draw(
    stream: Stream,
    shape: Shape,
    ranges: list[range],
    first_row: int,
    piece: Distribution,
    outline: bytes | None,
) -> Any:
    """The draws at some `ranges` of the sample axes, in runs of neighbouring positions."""
    lengths = [len(own) for own in ranges]
    out = np.empty((*lengths, *piece.batch_shape, *piece.event_shape), piece.dtype)
    # The ranges after the last partial one are whole, so each run covers them.
    axis = max((i for i in range(len(shape)) if lengths[i] < shape[i]), default=0)
    count, run = math.prod(shape), math.prod(lengths[axis:])
    for index in np.ndindex(*lengths[:axis]) if out.size else []:
        corner = [
            own.start + i for own, i in zip(ranges, [*index, *[0] * len(shape)], strict=False)
        ]
        start = sum(i * math.prod(shape[k + 1 :]) for k, i in enumerate(corner))
        own = out[(*index, ...)].reshape(run, *out.shape[len(shape) :])
        # A task may be run again, so it leaves its stream as it was.
        copy = stream._copy()
        if outline is None:
            piece.sample_range(copy, count, start, start + run, out=own)
        else:
            own[...] = _native.sample_rows(
                outline, piece, first_row, copy, count, (start, start + run)
            )
    return out


def sample(d: Model, stream: Stream, shape: Any = None, chunks: Any = "auto") -> da.Array:
    """What `d.sample(stream, shape)` would give. The stream takes its call now.

    `chunks` are Dask's, over `shape` + batch + event.
    """
    if not isinstance(stream, Stream):
        raise TypeError(f"expected a `variate.Stream`, not {type(stream).__name__}")
    shape = () if shape is None else as_shape(shape)
    batch, name = Batch(d), f"sample-{uuid.uuid4().hex}"
    stream, dtype, lead = stream._take(), batch.template.dtype, len(shape)
    whole = (*shape, *batch.shape, *batch.template.event_shape)
    wanted = None if isinstance(chunks, str) else normalize_chunks(chunks, whole, dtype=dtype)
    own = _cut(batch, chunks if wanted is None else wanted, whole, lead, dtype)
    tasks, inputs = _pieces(batch, name, own, lead)
    outline = f"outline-{name}" if len(tasks) > 1 else None
    if outline:
        parts = {(f"part-{name}", key[1]): (_native.outline, key) for key in tasks}
        tasks.update(parts)
        tasks[outline] = (_native.merge_outlines, list(parts))
    ends = [np.cumsum([0, *lengths]).tolist() for lengths in own]
    for block in np.ndindex(*map(len, own)):
        ranges = [range(*ends[axis][i : i + 2]) for axis, i in enumerate(block)]
        row, first = (block[lead], ranges[lead].start) if batch.is_cut else (0, 0)
        task = partial(_draw, stream, shape, ranges[:lead], first)
        tasks[name, *block] = (task, (f"piece-{name}", row), outline)
    draws = _array(name, tasks, inputs, own, dtype)
    result: da.Array = draws if wanted is None else draws.rechunk(wanted)
    return result


def _score(method: str, piece: Distribution, x: Any) -> Any:
    return np.asarray(getattr(piece, method)(x))


def _scored(method: str, d: Model, x: Any) -> da.Array:
    batch, name = Batch(d), f"{method}-{uuid.uuid4().hex}"
    x = x if isinstance(x, da.Array) else da.from_array(as_array(x))
    if np.isnan(x.shape).any():
        raise ValueError(UNKNOWN_LENGTHS)
    template, event = batch.template, batch.template.event_shape
    whole = np.broadcast_shapes(x.shape, (*batch.shape, *event))
    if whole[len(whole) - len(event) :] != event:
        raise ValueError(f"an event of shape {event} cannot be stretched to {whole}")
    dtype = _score(method, template, np.empty((0, *template.batch_shape, *event))).dtype
    lead = len(whole) - len(event) - len(batch.shape)
    x = da.broadcast_to(x, whole)
    chunks = list(x.chunks)
    if batch.chunks:
        chunks[lead] = batch.chunks
    # Only along the rows, and along an axis that the whole batch shares, do the values keep chunks.
    for axis, length in enumerate((*batch.shape, *[0] * len(event)), lead):
        if length != 1 and not (axis == lead and batch.is_cut):
            chunks[axis] = (whole[axis],)
    own = tuple(chunks)
    x = x.rechunk(own)
    tasks, inputs = _pieces(batch, name, own, lead)
    rank = len(whole) - len(event)
    for block in np.ndindex(*map(len, own)):
        piece = (f"piece-{name}", block[lead] if batch.is_cut else 0)
        tasks[name, *block[:rank]] = (partial(_score, method), piece, (x.name, *block))
    result: da.Array = _array(name, tasks, [*inputs, x], own[:rank], dtype)
    return result


def log_prob(d: Model, x: Any) -> da.Array:
    """What `d.log_prob(x)` would give, where `x` may be a Dask array."""
    return _scored("log_prob", d, x)


def prob(d: Model, x: Any) -> da.Array:
    """What `d.prob(x)` would give, where `x` may be a Dask array."""
    return _scored("prob", d, x)


def cdf(d: Model, x: Any) -> da.Array:
    """What `d.cdf(x)` would give, where `x` may be a Dask array."""
    return _scored("cdf", d, x)


def sf(d: Model, x: Any) -> da.Array:
    """What `d.sf(x)` would give, where `x` may be a Dask array."""
    return _scored("sf", d, x)


def log_cdf(d: Model, x: Any) -> da.Array:
    """What `d.log_cdf(x)` would give, where `x` may be a Dask array."""
    return _scored("log_cdf", d, x)


def log_sf(d: Model, x: Any) -> da.Array:
    """What `d.log_sf(x)` would give, where `x` may be a Dask array."""
    return _scored("log_sf", d, x)


def quantile(d: Model, x: Any) -> da.Array:
    """What `d.quantile(x)` would give, where `x` may be a Dask array."""
    return _scored("quantile", d, x)


def isf(d: Model, x: Any) -> da.Array:
    """What `d.isf(x)` would give, where `x` may be a Dask array."""
    return _scored("isf", d, x)
