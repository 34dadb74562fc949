"""Sums of a smooth mass function over ranges of integers of any length.

The range is halved until a block is short enough to add term by term, or smooth enough for
Gregory's formula (an integral plus differences at the ends). Blocks are taken largest first
and kept, so that many sums over one law share most of their work.
"""

import heapq
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache

from mpmath import mp

from .quadrature import nodes
from .reals import ZERO, Precision, Real, exp

SHORT = 64


@cache
def _end_weights(order: int) -> list[Fraction]:
    """What Gregory's formula adds to the integral, as weights on the terms at one end."""
    series = [Fraction(1)]  # of x / log(1 + x)
    for n in range(1, order + 2):
        products = (series[n - j] * Fraction((-1) ** j, j + 1) for j in range(1, n + 1))
        series.append(-sum(products, Fraction()))
    return [
        sum(
            (series[n + 1] * (-1) ** (n - j) * math.comb(n, j) for n in range(j, order + 1)),
            Fraction(),
        )
        for j in range(order + 1)
    ]


class Series:
    """Terms on low..high that rise to `peak` and fall again, or are largest at the ends.

    `log_term` must be analytic away from the ends, and `ratio(k)` is term k + 1 over term k.
    """

    def __init__(
        self,
        log_term: Callable[[Real], Real],
        ratio: Callable[[Real], Real],
        low: int,
        high: int,
        peak: int,
    ) -> None:
        self.log_term, self.ratio = log_term, ratio
        self.low, self.high, self.peak = low, high, peak
        self.terms: dict[int, Real] = {}
        self.smooth = cache(self._smooth)
        self.block_total = cache(self._block_total)

    def term(self, k: int) -> Real:
        if k not in self.terms:
            if self.terms.get(k - 1):
                self.terms[k] = self.terms[k - 1] * self.ratio(mp.mpf(k - 1))
            elif self.terms.get(k + 1):
                self.terms[k] = self.terms[k + 1] / self.ratio(mp.mpf(k))
            else:
                self.terms[k] = exp(self.log_term(mp.mpf(k)))
        return self.terms[k]

    def _smooth(self, a: int, b: int) -> bool:
        length = b - a
        if min(a - self.low, self.high - b) < max(length, 256):
            return False
        first, last = (mp.log(self.ratio(mp.mpf(k))) for k in (a, b))
        steepest = max(abs(first), abs(last))
        return bool(steepest < 0.04 and steepest * length < 20 and abs(first - last) * length < 8)

    def _weighted(self, a: int, b: int) -> list[tuple[Real, Real, Real]]:
        """(position, term, weight) of a rule for the sum over one block."""
        if b - a < SHORT:
            return [(k, self.term(k), 1) for k in range(a, b + 1)]
        rule = [(x, exp(self.log_term(x)), w) for x, w in nodes(mp.mpf(a), mp.mpf(b), 24)]
        for j, fraction in enumerate(_end_weights(18 + Precision.extra // 10)):
            weight = mp.mpf(fraction.numerator) / fraction.denominator
            rule += [(k, self.term(k), weight) for k in (a + j, b - j)]
        return rule

    def _block_total(self, a: int, b: int) -> Real:
        return mp.fdot((term, weight) for _, term, weight in self._weighted(a, b))

    def _blocks(self, first: int, last: int) -> Iterator[tuple[Real, int, int]]:
        """Blocks that cover first..last, each with a bound on its sum, largest bound first."""
        heap: list[tuple[Real, int, int]] = []

        def push(a: int, b: int) -> None:
            start, end = max(a, first), min(b, last)
            if start <= end:
                top = max(map(self.term, (start, end, min(max(self.peak, start), end))))
                heapq.heappush(heap, (-top * (end - start + 1), a, b))

        push(self.low, self.high)
        while heap:
            bound, a, b = heapq.heappop(heap)
            if b - a < SHORT or self.smooth(a, b):
                yield -bound, max(a, first), min(b, last)
            else:
                push(a, (a + b) // 2)
                push((a + b) // 2 + 1, b)

    def total(self, first: int, last: int) -> Real:
        total, negligible = ZERO, mp.mpf(10) ** -(26 + Precision.extra // 4)
        for bound, a, b in self._blocks(first, last):
            if bound <= total * negligible:
                break
            total += self.block_total(a, b)
        return total

    def entropy(self) -> Real:
        # The peak goes apart: its mass may be too close to 1 to recover its logarithm.
        total = -self.term(self.peak) * self.log_term(mp.mpf(self.peak))
        for first, last in ((self.low, self.peak - 1), (self.peak + 1, self.high)):
            for bound, a, b in self._blocks(first, last):
                if bound <= total * 1e-28:
                    break
                total -= mp.fsum(w * p * mp.log(p) for _, p, w in self._weighted(a, b) if p)
        return total
