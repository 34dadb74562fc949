"""Near-minimax polynomial and rational fits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp

Real = Any
Function = Callable[[Real], Real]
ROUNDS = 12


@dataclass
class Fit:
    """Coefficients from the constant term up, and the worst relative error."""

    numerator: list[Real]
    denominator: list[Real]
    error: Real


def fit(function: Function, low: Real, high: Real, top: int, bottom: int = 0) -> Fit:
    """Fits a ratio of polynomials of degrees `top` and `bottom` on [low, high].

    Each round solves a linear least-squares problem on Chebyshev nodes. Dividing by the last
    denominator (Sanathanan and Koerner) makes its residual the relative error, and weighting
    by the last errors (Lawson) levels that error.
    """
    count = 4 * (top + bottom + 2)
    middle, radius = (mp.mpf(high) + low) / 2, (mp.mpf(high) - low) / 2
    nodes = [middle + radius * mp.cospi(mp.mpf(2 * i + 1) / (2 * count)) for i in range(count)]
    values = [function(x) for x in nodes]
    weights = [mp.mpf(1)] * count
    denominator = [mp.mpf(1)]
    fits = []
    for step in range(ROUNDS):
        rows, targets = [], []
        for x, y, weight in zip(nodes, values, weights, strict=True):
            scale = mp.sqrt(weight) / (y * mp.polyval(denominator[::-1], x))
            rows.append(
                [scale * x**k for k in range(top + 1)]
                + [-scale * y * x**k for k in range(1, bottom + 1)]
            )
            targets.append(scale * y)
        matrix = mp.matrix(rows)
        solution = list(mp.lu_solve(matrix.T * matrix, matrix.T * mp.matrix(targets)))
        numerator, denominator = solution[: top + 1], [mp.mpf(1), *solution[top + 1 :]]
        errors = [
            abs(mp.polyval(numerator[::-1], x) / mp.polyval(denominator[::-1], x) / y - 1)
            for x, y in zip(nodes, values, strict=True)
        ]
        fits.append(Fit(numerator, denominator, max(errors)))
        if step >= 2:
            weights = [w * e / max(errors) for w, e in zip(weights, errors, strict=True)]
    return min(fits, key=lambda candidate: candidate.error)
