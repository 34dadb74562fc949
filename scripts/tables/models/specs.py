"""A description of a distribution, as a tree whose float leaves can be replaced one by one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..families import digits
from ..floats import number

Tree: TypeAlias = Any  # a Spec, a number or a tuple of trees; an int is never varied
Path: TypeAlias = tuple[str | int, ...]

PLAIN_TRANSFORMS = (
    "exp",
    "softplus",
    "sigmoid",
    "tanh",
    "stick_breaking",
    "ordered",
    "correlation_cholesky",
)


@dataclass(frozen=True)
class Spec:
    """A family or a transform, with its parameters."""

    name: str
    items: tuple[tuple[str, Tree], ...] = ()

    @property
    def params(self) -> dict[str, Tree]:
        return dict(self.items)


def floats(tree: Tree, path: Path = ()) -> Iterator[tuple[Path, float]]:
    if isinstance(tree, float):
        yield path, tree
    elif isinstance(tree, Spec | tuple):
        for key, child in tree.items if isinstance(tree, Spec) else enumerate(tree):
            yield from floats(child, (*path, key))


def replaced(tree: Tree, path: Path, leaf: Tree) -> Tree:
    if not path:
        return leaf

    def child(key: str | int, old: Tree) -> Tree:
        return replaced(old, path[1:], leaf) if key == path[0] else old

    if isinstance(tree, Spec):
        return Spec(tree.name, tuple((key, child(key, old)) for key, old in tree.items))
    return tuple(child(i, old) for i, old in enumerate(tree))


def working_digits(tree: Tree) -> int:
    """By the rule of the scalar tables, which reads the names of the parameters."""
    needs = (
        digits({next((key for key in reversed(path) if isinstance(key, str)), "x"): x})
        for path, x in floats(tree)
    )
    return max(needs, default=digits({}))


def printed(tree: Tree) -> Any:
    if isinstance(tree, tuple):
        return [printed(child) for child in tree]
    if not isinstance(tree, Spec):
        return tree if isinstance(tree, int) else number(tree)
    if tree.name in PLAIN_TRANSFORMS:
        return tree.name
    params = {key: printed(child) for key, child in tree.items}
    return {
        "transform" if tree.name in ("affine", "power") else "family": tree.name,
        "params": params,
    }
