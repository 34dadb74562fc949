"""Writes the library's coefficient files: `python3 -m scripts.coefficients [layer...]`."""

import subprocess
import sys
from pathlib import Path

import mpmath as mp

from . import elementary, special

LAYERS = {"simd": elementary.constants, "special": special.constants}
HEADER = """//! Written by `python3 -m scripts.coefficients`, which holds each recipe.
//! Polynomials run from the constant term up; a pair is a numerator and a denominator.

#![allow(clippy::approx_constant)]

"""


def main() -> None:
    mp.mp.dps = 150
    for layer in sys.argv[1:] or LAYERS:
        path = Path(__file__).parents[2] / "src" / layer / "coefficients.rs"
        path.write_text(HEADER + "\n".join(LAYERS[layer]()))
        subprocess.run(["rustfmt", str(path)], check=True)


main()
