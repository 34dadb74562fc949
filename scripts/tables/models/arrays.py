"""Row-major arrays of anything, with NumPy's broadcasting."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mpmath import mp

from .specs import Tree

Shape = tuple[int, ...]


@dataclass
class Array:
    shape: Shape
    items: list[Any]

    def at(self, index: Shape) -> Any:
        """The item that broadcasts to this index, which may have more axes."""
        offset = 0
        for size, i in zip(self.shape, index[len(index) - len(self.shape) :]):
            offset = offset * size + i % size
        return self.items[offset]

    def grouped(self, axes: int) -> "Array":
        """With the last axes moved into the items, which become nested lists."""
        items, outer = self.items, len(self.shape) - axes
        for size in reversed(self.shape[outer:]):
            items = [items[i : i + size] for i in range(0, len(items), size)]
        return Array(self.shape[:outer], items)


def flat(nested: Any) -> list[Any]:
    if isinstance(nested, list | tuple):
        return [leaf for child in nested for leaf in flat(child)]
    return [nested]


def shape_of(tree: Tree) -> Shape:
    return (len(tree), *shape_of(tree[0])) if isinstance(tree, tuple) else ()


def exact(tree: Tree) -> Array:
    array = Array(shape_of(tree), [mp.mpf(x) for x in flat(tree)])
    assert len(array.items) == math.prod(array.shape), f"ragged: {tree}"
    return array


def broadcast(f: Callable[..., Any], *arrays: Array) -> Array:
    axes = list(itertools.zip_longest(*(a.shape[::-1] for a in arrays), fillvalue=1))[::-1]
    assert all(len({1, *sizes}) <= 2 for sizes in axes), f"cannot broadcast {axes}"
    shape = tuple(map(max, axes))
    indices = itertools.product(*map(range, shape))
    return Array(shape, [f(*(a.at(index) for a in arrays)) for index in indices])
