"""Writes the reference tables: `python3 -m scripts.tables [names...]`."""

import argparse
import json
import time
from collections.abc import Iterable
from pathlib import Path

from .cases import listed_cases
from .elementary import elementary_lines
from .families import family_line
from .laws import FAMILIES
from .models.tables import MODEL_TABLES
from .numerics.reals import Precision
from .random_cases import random_cases
from .special import special_lines

TABLES = Path(__file__).parents[2] / "tests" / "tables"
FUNCTION_TABLES = {"elementary": elementary_lines, "special": special_lines}


def write(path: Path, lines: Iterable[dict[str, object]]) -> None:
    start = time.process_time()
    text = "".join(json.dumps(x, separators=(",", ":"), allow_nan=False) + "\n" for x in lines)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    print(f"{path.name}: {len(text) // 1000} kB, {time.process_time() - start:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m scripts.tables", description=__doc__)
    parser.add_argument("names", nargs="*", help="tables, or models for that folder; default: all")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: tests/tables")
    parser.add_argument(
        "--extra-digits",
        type=int,
        default=0,
        metavar="N",
        help="work with N more digits, to check the precision",
    )
    parser.add_argument("--random", type=int, metavar="SEED", help="draw the parameter sets")
    parser.add_argument("--count", type=int, default=20, metavar="N", help="random sets a family")
    args = parser.parse_args()
    if args.random is not None and args.out is None:
        parser.error("--random needs --out, so that it leaves tests/tables alone")
    known = [*FUNCTION_TABLES, *FAMILIES, *MODEL_TABLES] if args.random is None else list(FAMILIES)
    names = [x for name in args.names for x in (MODEL_TABLES if name == "models" else [name])]
    if unknown := [name for name in names if name not in known]:
        parser.error(f"unknown tables: {', '.join(unknown)}")
    Precision.extra = args.extra_digits
    out = args.out or TABLES
    for name in names or known:
        if name in MODEL_TABLES:
            write(out / "models" / f"{name}.jsonl", MODEL_TABLES[name]())
            continue
        if name in FUNCTION_TABLES:
            lines = FUNCTION_TABLES[name]()
        elif args.random is not None:
            lines = map(family_line, random_cases(name, args.random, args.count))
        else:
            lines = map(family_line, (case for case in listed_cases() if case.family == name))
        write(out / f"{name}.jsonl", lines)


if __name__ == "__main__":
    main()
