"""Writes the type stubs of the generated classes, from the package that is installed."""

from pathlib import Path

from variate import _classes, _registry, families

HEAD = """# Written by write_stubs.py.
# fmt: off
"""
IMPORTS = {
    "families": """from collections.abc import Sequence
from typing import Self

from numpy.typing import ArrayLike

from ._fitting import Family
from ._native import Distribution, Transform
""",
    "transforms": """from typing import Self

from numpy.typing import ArrayLike

from ._native import Transform as Transform
""",
}
TYPES = {
    "base": "Distribution",
    "copula": "Distribution",
    "components": "Distribution | Sequence[Distribution]",
    "marginals": "Sequence[Distribution]",
    "transform": "Transform | Sequence[Transform]",
}


def declaration(entry: _registry.Entry, base: str) -> str:
    words = ["cls"]
    for name, own in _classes.signature(entry).parameters.items():
        if own.kind == own.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        optional = " | None = None" if own.default is None else ""
        words.append(f"{name}: {TYPES.get(name, 'ArrayLike')}{optional}")
    return f"\nclass {entry.title}({base}):\n    def __new__({', '.join(words)}) -> Self: ...\n"


def exports(module: str) -> str:
    names = "".join(f'    "{name}",\n' for name in families.__all__)
    return f"\n__all__ = [\n{names}]\n" if module == "families" else ""


def stubs() -> dict[Path, str]:
    classes = {
        "families": [(entry, "Family") for entry in _registry.FAMILIES]
        + [(entry, "Distribution") for entry in _registry.WRAPPERS],
        "transforms": [(entry, "Transform") for entry in _registry.TRANSFORMS],
    }
    folder = Path(__file__).parent / "variate"
    return {
        folder / f"{name}.pyi": HEAD
        + IMPORTS[name]
        + exports(name)
        + "".join(declaration(*own) for own in listed)
        for name, listed in classes.items()
    }


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text)
