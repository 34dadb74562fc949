"""The reader of `sets/*.txt`, whose rows are Python expressions."""

import ast
import math
import operator
import re
from dataclasses import dataclass
from pathlib import Path

from ..cases import DTYPES
from ..floats import Dtype
from .arrays import flat
from .specs import PLAIN_TRANSFORMS, Spec, Tree, printed

INTEGERS = {"total_count", "count", "dimension", "axes"}
ALL_INTEGERS = {"hypergeometric", "multivariate_hypergeometric", "discrete_uniform"}
COUNTS = ALL_INTEGERS | {"bernoulli", "binomial", "poisson", "geometric", "negative_binomial"}
COUNTS |= {"beta_binomial", "zipf", "categorical", "ordered_logistic", "ordered_probit"}
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


@dataclass
class Row:
    dtype: Dtype
    spec: Spec
    extras: tuple[Tree, ...]  # what follows the @

    def line(self, checks: list[dict[str, object]]) -> dict[str, object]:
        return {"spec": self.printed(self.spec), "checks": checks}

    def printed(self, spec: Spec) -> dict[str, object]:
        return {**printed(spec), "dtype": self.dtype.name}


def _logs(tree: Tree) -> Tree:
    return tuple(map(_logs, tree)) if isinstance(tree, tuple) else math.log(tree)


def _unit_rows(*rows: tuple[float, ...]) -> Tree:
    """The correlation factor with these entries below its diagonal."""
    return tuple(
        (*row, math.sqrt(1 - math.fsum(x * x for x in row)), *[0.0] * (len(rows) - len(row)))
        for row in ((), *rows)
    )


def _unit(size: float, *leading: float) -> Tree:
    """The unit vector of this size along these first entries."""
    length = math.hypot(*leading)
    return (*(x / length for x in leading), *[0.0] * (int(size) - len(leading)))


def _evaluate(node: ast.expr, names: dict[str, Tree]) -> Tree:
    match node:
        case ast.Constant(value=int() | float() as value):
            return float(value)
        case ast.Name(id=name):
            return names[name]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return tuple(_evaluate(item, names) for item in items)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_evaluate(operand, names)
        case ast.BinOp(left=left, op=op, right=right):
            return OPERATORS[type(op)](_evaluate(left, names), _evaluate(right, names))
        case ast.Call(func=ast.Name(id=name), args=args) if args:
            return names[name](*(_evaluate(arg, names) for arg in args))
        case ast.Call(func=ast.Name(id=name), keywords=keywords):
            return Spec(name, tuple((str(k.arg), _evaluate(k.value, names)) for k in keywords))
    raise ValueError(f"cannot read {ast.unparse(node)}")


def whole(tree: Tree) -> Tree:
    """With ints for whole numbers, so that they are not varied."""
    if isinstance(tree, tuple):
        return tuple(map(whole, tree))
    return int(tree) if float(tree).is_integer() else tree


def is_count(spec: Spec) -> bool:
    inner = spec.params.get("base") or spec.params.get("components")
    return is_count(flat(inner)[0]) if inner else spec.name in COUNTS


def _is_integer(spec: Spec, name: str) -> bool:
    """The bounds of a count are not varied either, since every move would be a jump."""
    bounds_count = name in ("low", "high") and is_count(spec)
    return name in INTEGERS or spec.name in ALL_INTEGERS or bounds_count


def rounded(tree: Tree, dtype: Dtype) -> Tree:
    if isinstance(tree, Spec):
        items = (
            (name, whole(value) if _is_integer(tree, name) else rounded(value, dtype))
            for name, value in tree.items
        )
        return Spec(tree.name, tuple(items))
    if isinstance(tree, tuple):
        return tuple(rounded(child, dtype) for child in tree)
    return tree if isinstance(tree, str) else dtype.round(tree)


def listed_rows(table: str) -> list[Row]:
    names: dict[str, Tree] = {name: Spec(name) for name in PLAIN_TRANSFORMS}
    names |= {"inf": math.inf, "near": "near", "log": _logs, "unit": _unit, "unit_rows": _unit_rows}

    def read(text: str) -> Tree:
        return _evaluate(ast.parse(text.strip(), mode="eval").body, names)

    text = (Path(__file__).parent / "sets" / f"{table}.txt").read_text()
    rows = []
    for line in re.sub(r"\n +", " ", re.sub(r"//.*", "", text)).splitlines():
        kind, _, rest = line.strip().partition(" ")
        if rest.startswith("="):
            names[kind] = read(rest[1:])
        elif kind:
            spec, _, extras = rest.partition("@")
            for dtype in DTYPES[kind]:
                rows.append(Row(dtype, *rounded((read(spec), read(f"[{extras}]")), dtype)))
    return rows
