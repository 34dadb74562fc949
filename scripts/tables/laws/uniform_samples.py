"""Statistics of a sample of uniforms, whose densities are polynomials in pieces."""

import math
from functools import cache, cached_property
from itertools import pairwise
from operator import mul

from mpmath import mp

from ..law import Law, Moments
from ..numerics.quadrature import ladder, nodes
from ..numerics.reals import (
    HALF,
    INF,
    ONE,
    ZERO,
    Real,
    Tails,
    from_lower,
    from_smaller,
    from_upper,
    swapped,
)
from .shared import from_powers


class Pieces(Law):
    """Its density is smooth between the multiples of `piece`."""

    piece: Real

    def density(self, x: Real) -> Real:
        raise NotImplementedError

    def _log_prob(self, x: Real) -> Real:
        return mp.log(self.density(x))

    @cached_property
    def _rule(self) -> list[tuple[Real, Real, Real]]:
        """Nodes, each with its mass and its density."""
        first, last = (
            max(self.low, self.centre - 10 * self.width),
            min(self.high, self.centre + 14 * self.width),
        )
        cuts = [k * self.piece for k in range(int(first / self.piece), int(last / self.piece) + 1)]
        cuts = [max(cut, self.low) for cut in cuts] + [last]
        if self.high - self.low < 24 * self.piece:  # the log of the density is singular at an end
            for end in (self.low, self.high):
                cuts += ladder(end, self.piece * 1e-12, self.low, self.high)
        rule = [node for a, b in pairwise(sorted(set(cuts))) for node in nodes(a, b, 14)]
        return [(x, weight * (f := self.density(x)), f) for x, weight in rule]

    def moments(self) -> Moments:
        powers = [
            mp.fsum(mass * (x - self.centre) ** n for x, mass, _ in self._rule) for n in range(1, 5)
        ]
        return from_powers(powers, self.centre, 15)

    def entropy(self) -> Real:
        return -mp.fsum(mass * mp.log(f) for _, mass, f in self._rule if f > 0)

    def mode(self) -> Real:
        """By golden sections about the highest node."""
        best = max(self._rule, key=lambda node: node[2])[0]
        low, high = max(best - self.piece / 4, self.low), min(best + self.piece / 4, self.high)
        while high - low > 1e-17 * high:
            a, b = high - (high - low) / mp.phi, low + (high - low) / mp.phi
            low, high = (low, b) if self.density(a) >= self.density(b) else (a, high)
        return low


class IrwinHall(Pieces):
    low, piece = ZERO, ONE

    def __init__(self, count: Real) -> None:
        self.high, self.n = count, int(count)
        self.centre, self.width = count / 2, mp.sqrt(count / 12)

    def _sum(self, x: Real, power: int) -> Real:
        with mp.extradps(self.n // 3):
            terms = ((-1) ** k * math.comb(self.n, k) * (x - k) ** power for k in range(int(x) + 1))
            return mp.fsum(terms) / mp.factorial(power)

    def density(self, x: Real) -> Real:
        return self._sum(min(x, self.high - x), self.n - 1)

    def _tails(self, x: Real) -> Tails:
        tails = from_lower(mp.log(self._sum(min(x, self.high - x), self.n)))
        return swapped(tails) if x > self.centre else tails

    def moments(self) -> Moments:
        return Moments(self.centre, self.high / 12, ZERO, -6 / (5 * self.high))

    def mode(self) -> Real:
        return self.centre


class Smirnov(Pieces):
    """The sum of Birnbaum and Tingey (1951). The density is continuous from the left."""

    low, high = ZERO, ONE

    def __init__(self, count: Real) -> None:
        self.n, self.piece = int(count), 1 / count
        self.centre, self.width = HALF / mp.sqrt(count), HALF / mp.sqrt(count)

    def sums(self, x: Real) -> tuple[Real, Real]:
        """The sf and the density."""
        n, sf, density = self.n, ZERO, ZERO
        for j in range(int(n * (1 - x)) + 1):
            p = x + mp.mpf(j) / n
            q, term = 1 - p, math.comb(n, j) * p ** (j - 2) * (1 - p) ** (n - j - 1)
            sf += term * x * p * q
            density += term * ((n - j) * x * p - q * (p + (j - 1) * x))
        return sf, density

    def density(self, x: Real) -> Real:
        n = self.n
        return (1 + n * x) * (1 + x) ** (n - 2) if n * x <= 1 else self.sums(x)[1]

    def _tails(self, x: Real) -> Tails:
        if self.n * x <= 1:
            return from_lower(mp.log(x * (1 + x) ** (self.n - 1)))
        return from_upper(mp.log(self.sums(x)[0]))

    def mode(self) -> Real:
        return HALF if self.n == 1 else max((self.piece, super().mode()), key=self.density)


@cache
def _durbin(n: int, x: Real, bits: int) -> Real:
    """The two-sided cdf, as an element of a power of Durbin's matrix, in fixed point."""
    k = int(mp.ceil(n * x))
    m, h = 2 * k - 1, k - n * x
    rows = []
    for i in range(m):
        row = []
        for j in range(min(i + 2, m)):
            order = i - j + 1
            top = (
                1
                - (j == 0) * h**order
                - (i == m - 1) * h**order
                + (order == m) * max(2 * h - 1, 0) ** m
            )
            row.append(int(mp.ldexp(top, bits)) // math.factorial(order))
        rows.append(row)
    # The matrix is symmetric about its other diagonal, so half of the steps are enough.
    earlier = vector = [int(i == k - 1) << bits for i in range(m)]
    for _ in range((n + 1) // 2):
        earlier, vector = vector, [sum(map(mul, row, vector)) >> bits for row in rows]
    total = sum(map(mul, reversed(earlier if n % 2 else vector), vector))
    return mp.ldexp(total, -2 * bits) * mp.factorial(n) / mp.mpf(n) ** n


class TwoSided(Pieces):
    high = ONE

    def __init__(self, count: Real) -> None:
        self.n, self.one_sided = int(count), Smirnov(count)
        self.low = self.piece = HALF / count
        self.centre, self.width = 0.8 / mp.sqrt(count), 0.3 / mp.sqrt(count)

    def _is_far(self, x: Real) -> bool:
        """Whether both sides cannot be crossed, or hardly."""
        return bool(x >= 0.5 or self.n * x * x > 9)

    def _cdf(self, x: Real) -> Real:
        if self.n * x <= 1:
            return mp.factorial(self.n) * (2 * x - 2 * self.low) ** self.n
        return _durbin(self.n, x, mp.prec + self.n)

    def density(self, x: Real) -> Real:
        if self._is_far(x):
            return 2 * self.one_sided.density(x)
        step = (x - self.low) * mp.mpf(10) ** (-mp.dps // 2)
        return (self._cdf(x) - self._cdf(x - step)) / step if step else ZERO

    def _log_prob(self, x: Real) -> Real:
        return super()._log_prob(x) if x > self.low or self.n == 1 else -INF

    def _tails(self, x: Real) -> Tails:
        if self._is_far(x):
            return from_upper(mp.ln2 + self.one_sided.tails(x)[1])
        cdf = self._cdf(x)
        return from_smaller(mp.log(cdf), mp.log(1 - cdf))

    def mode(self) -> Real:
        return mp.mpf(0.75) if self.n == 1 else super().mode()
