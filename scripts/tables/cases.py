"""A parameter set, and the reader of the tables of them in `sets/`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from .floats import F32, F64, Dtype

Value: TypeAlias = int | float | list[float]

DTYPES = {"f64": [F64], "f32": [F32], "both": [F64, F32]}


@dataclass
class Case:
    family: str
    dtype: Dtype
    params: dict[str, Value]  # an int is an integer parameter
    extra_points: list[float] = field(default_factory=list)


def _value(name: str, text: str, dtype: Dtype) -> Value:
    if name.startswith("#"):
        return int(float(text))
    if text.startswith("["):
        return [dtype.round(float(item)) for item in text.strip("[]").split(",")]
    return dtype.round(float(text))


def listed_cases(pattern: str = "sets/*.txt") -> list[Case]:
    """Every set in the matching files; the README gives the format."""
    cases = []
    for path in sorted(Path(__file__).parent.glob(pattern)):
        families: list[str] = []
        names: list[str] = []
        for line in path.read_text().splitlines():
            line = line.partition("//")[0].strip()
            if ":" in line:
                families, names = (part.split() for part in line.split(":"))
            elif line:
                row, _, extra = line.partition("@")
                kind, *texts = row.split()
                for dtype in DTYPES[kind]:
                    pairs = zip(names, texts, strict=True)
                    params = {name.lstrip("#"): _value(name, text, dtype) for name, text in pairs}
                    points = [float(x) for x in extra.split()]
                    cases += [Case(family, dtype, params, points) for family in families]
    return cases
