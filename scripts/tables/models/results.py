"""The wants of a function of a tree of inputs, with slack."""

from collections.abc import Callable
from functools import cache, partial
from typing import TypeAlias

from ..floats import Dtype
from ..law import InvalidParameters
from ..numerics.reals import NAN, Real
from ..wants import Want, largest_move, relative, want
from .specs import Tree, floats, replaced

Bound: TypeAlias = Callable[[Real, Dtype], Real]


def density_bound(value: Real, dtype: Dtype) -> Real:
    return dtype.density_bound * max(1, abs(value))


def tail_bound(value: Real, dtype: Dtype) -> Real:
    return relative(value, dtype.tail_bound, dtype)


def moment_bound(value: Real, dtype: Dtype) -> Real:
    return relative(value, dtype.moment_bound, dtype)


def nudges_of(tree: Tree, dtype: Dtype) -> list[list[Tree]]:
    """For each float in the tree, the trees in which it is one ulp larger and smaller."""
    return [[replaced(tree, path, y) for y in dtype.neighbours(x)] for path, x in floats(tree)]


def wants(f: Callable[[Tree], list[Real]], inputs: Tree, dtype: Dtype, bound: Bound) -> list[Want]:
    """The results of f, which gives None for one that is not to be checked."""
    values, nudges = f(inputs), nudges_of(inputs, dtype)

    @cache
    def nudged(side: Tree) -> list[Real]:
        try:
            return f(side)
        except InvalidParameters:
            return [None] * len(values)

    def result(i: int, side: Tree) -> Real:
        return NAN if nudged(side)[i] is None else nudged(side)[i]

    return [
        None
        if value is None
        else want(
            value, largest_move(value, bound(value, dtype), nudges, partial(result, i)), dtype
        )
        for i, value in enumerate(values)
    ]
