"""Expectations over a range of any scalar family, by summation or quadrature."""

from collections.abc import Callable
from typing import TypeAlias

from mpmath import mp

from ...law import Law
from ...numerics.matrices import Vector
from ...numerics.quadrature import integrate
from ...numerics.reals import INF, ONE, ZERO, Real, exp

Terms: TypeAlias = Callable[[Real], Vector]

NEGLIGIBLE = 1e-30
CUTS = (1, 2, 4, 8, 16, 32, 64, 96, 128, 192, 256, 512)


def total(parts: list[Vector]) -> Vector:
    return [sum(column, ZERO) for column in zip(*parts)]


def weighted(log_weight: Real, values: Vector) -> Vector:
    weight = exp(log_weight)
    return [weight * x for x in values]


def _sum_outward(law: Law, f: Terms, start: Real, end: Real, step: int) -> list[Vector]:
    parts: list[Vector] = []
    sizes: Vector = []
    k = start
    while step * (end - k) >= 0:
        if (log_mass := law.log_prob(k)) > -INF:
            # The mass itself must be negligible too, since f may pass through zero.
            terms = weighted(log_mass, [ONE, *f(k)])
            parts.append(terms[1:])
            sizes = [max(map(abs, column)) for column in zip(terms, sizes or terms)]
            if len(parts) > 3 and all(abs(x) <= NEGLIGIBLE * s for x, s in zip(terms, sizes)):
                break
        k += step
    return parts


def _integral_outward(law: Law, f: Terms, start: Real, end: Real, width: Real) -> Vector:
    """Over a variable u in which both a power tail and a pole at the end decay exponentially."""
    sign, span = mp.sign(end - start), abs(end - start)
    width = min(width, span)

    def terms(u: Real) -> Vector:
        slope = width * mp.exp(u)
        distance = slope - width
        if span == INF:
            x = start + sign * distance
        else:
            rest = span / (span + distance)
            x, slope = end - sign * span * rest, slope * rest**2
        weight = slope * exp(law.log_prob(x))
        return [weight * value for value in f(x)]

    first = terms(mp.mpf(0.5))
    sizes, reach = [abs(x) for x in first], dict[int, int]()
    results = [ZERO] * len(first)
    for cut in CUTS:
        for i, x in enumerate(terms(mp.mpf(cut))):
            if i not in reach:
                sizes[i] = max(sizes[i], abs(x))
                if abs(x) <= NEGLIGIBLE * sizes[i] < INF:
                    reach[i] = cut
                elif mp.isfinite(x):
                    results[i] = mp.sign(x) * INF  # stands unless the term decays further out
                    if cut == CUTS[-1] and abs(x) < 1e-6 * sizes[i]:
                        raise ArithmeticError("an integral converges too slowly")
        if len(reach) == len(first):
            break

    def convergent(u: Real) -> Vector:
        values = terms(u)
        return [values[i] if u < cut else ZERO for i, cut in reach.items()]

    cuts = [mp.mpf(cut) for cut in (0, *CUTS) if cut <= max(reach.values(), default=0)]
    for i, area in zip(reach, integrate(convergent, cuts, 1e-15)):
        results[i] = area
    return results


def expect(law: Law, f: Terms, low: Real, high: Real) -> list[Vector]:
    """Parts that add up to E[f(X); low <= X <= high]. A divergent one is infinite."""
    low, high = max(low, law.low), min(high, law.high)
    if law.discrete:
        low, high = mp.ceil(low), mp.floor(high)
    if low > high:
        return []
    start, width = min(max(law.centre, low), high), law.width
    if law.discrete:
        start = mp.floor(start)
        return _sum_outward(law, f, start, high, 1) + _sum_outward(law, f, start - 1, low, -1)
    if low == high:
        return [weighted(law.log_prob(low), f(low))] if low in law.jumps else []
    if start != law.centre:
        width = exp(min(law.tails(start)) - law.log_prob(start))
    return [_integral_outward(law, f, start, end, width) for end in (low, high) if end != start]
