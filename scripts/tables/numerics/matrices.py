"""Small dense matrices as lists of rows. mpmath's own take tiny pivots for zero."""

from typing import TypeAlias

from mpmath import mp

from .reals import ONE, ZERO, Real

Vector: TypeAlias = list[Real]
Matrix: TypeAlias = list[list[Real]]


def transposed(a: Matrix) -> Matrix:
    return [list(column) for column in zip(*a)]


def dot(u: Vector, v: Vector) -> Real:
    """0 where the terms cancel but for rounding, as a factor's do at a zero of its matrix."""
    terms = [a * b for a, b in zip(u, v, strict=True)]
    total = mp.fsum(terms)
    return total if abs(total) > 2**20 * mp.eps * max(map(abs, terms)) else ZERO


def gram(a: Matrix) -> Matrix:
    """a a^T."""
    return [[dot(u, v) for v in a] for u in a]


def lower(a: Matrix) -> Matrix:
    return [[x if j <= i else ZERO for j, x in enumerate(row)] for i, row in enumerate(a)]


def cholesky(a: Matrix) -> Matrix | None:
    """Reads the lower triangle; None unless the matrix is positive definite."""
    factor = [[ZERO] * len(a) for _ in a]
    for i, row in enumerate(factor):
        for j in range(i + 1):
            rest = a[i][j] - mp.fdot(row[:j], factor[j][:j])
            if i == j and rest <= 0:
                return None
            row[j] = mp.sqrt(rest) if i == j else rest / factor[j][j]
    return factor


def solve(factor: Matrix, b: Vector) -> Vector:
    """Forward substitution."""
    x: Vector = []
    for i, row in enumerate(factor):
        x.append((b[i] - mp.fdot(row[:i], x)) / row[i])
    return x


def inverse(factor: Matrix) -> Matrix:
    """Of factor factor^T."""
    axis = range(len(factor))
    return gram([solve(factor, [ONE if i == j else ZERO for i in axis]) for j in axis])


def log_det(factor: Matrix) -> Real:
    """Of factor factor^T."""
    return 2 * mp.log(mp.fprod(row[i] for i, row in enumerate(factor)))


def trace_ratio(top: Matrix, bottom: Matrix) -> Real:
    """tr(B^-1 T), from the factors of T and B."""
    return mp.fsum((x for column in transposed(top) for x in solve(bottom, column)), squared=True)
