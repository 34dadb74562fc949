"""Hurwitz's zeta function. mpmath's own keeps only absolute accuracy where the sum is tiny."""

from itertools import count

from mpmath import mp

from .reals import ZERO, Real


def hurwitz_zeta(s: Real, q: Real) -> Real:
    """The sum of (q + k)^-s, for s > 1: the first terms, then Euler and Maclaurin's formula."""
    total = ZERO
    while q < s / 2 + mp.dps:
        term = q**-s
        total, q = total + term, q + 1
        if term * (1 + q / (s - 1)) < total * mp.eps:
            return total
    term = q**-s
    total += term * (q / (s - 1) + 0.5)
    term *= s / (2 * q)
    for n in count(2, 2):
        change = term * mp.bernoulli(n)
        total += change
        if abs(change) < total * mp.eps:
            break
        term *= (s + n - 1) * (s + n) / ((n + 1) * (n + 2) * q * q)
    return total
