"""Laws of counts whose masses are found one by one, exactly or by a recursion."""

from collections.abc import Sequence
from itertools import accumulate, count

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.reals import INF, ONE, ZERO, Real, Tails, exp, from_smaller, log1p, log_choose
from .shared import from_powers, log_chances


class Listed(Law):
    """Weights of the counts from `first` on. An endless law lists all that can matter."""

    discrete = True

    def __init__(self, weights: Sequence[Real], first: int = 0, endless: bool = False) -> None:
        kept = [k for k, weight in enumerate(weights) if weight]
        total = mp.fsum(weights)
        self.masses = [mp.mpf(weight) / total for weight in weights[kept[0] : kept[-1] + 1]]
        self.low = mp.mpf(first + kept[0])
        self.high = INF if endless else mp.mpf(first + kept[-1])
        self.below = list(accumulate(self.masses))
        self.above = list(accumulate(reversed(self.masses), initial=ZERO))[-2::-1]
        top = max(self.masses)
        self.peak = next(
            k for k, mass in enumerate(self.masses) if mass > top * (ONE - mp.eps**0.8)
        )
        self.centre, self.width = self.low + self.peak, 1 / top

    def _log_prob(self, x: Real) -> Real:
        k = int(x - self.low)
        if k >= len(self.masses):
            return -INF
        others = self.above[k] + (self.below[k - 1] if k else 0)
        return log1p(-others) if others < 0.5 else mp.log(self.masses[k])

    def _tails(self, x: Real) -> Tails:
        k = min(int(x - self.low), len(self.masses) - 1)
        return from_smaller(mp.log(self.below[k]), mp.log(self.above[k]))

    def moments(self) -> Moments:
        terms = [(k - self.peak, mass) for k, mass in enumerate(self.masses)]
        powers = [mp.fsum(mass * gap**n for gap, mass in terms) for n in range(1, 5)]
        return from_powers(powers, self.centre)

    def mode(self) -> Real:
        return self.centre

    def entropy(self) -> Real:
        return -mp.fsum(p * self._log_prob(self.low + k) for k, p in enumerate(self.masses))


def poisson_binomial(probs: Sequence[Real] = (), logits: Sequence[Real] = ()) -> Law:
    masses = [ONE]
    for logs in [log_chances(p, None) for p in probs] + [log_chances(None, x) for x in logits]:
        p, q = map(exp, logs)
        masses = [q * own + p * fewer for own, fewer in zip([*masses, 0], [0, *masses])]
    return Listed(masses)


def signed_rank(count: Real) -> Law:
    ways = [1]
    for rank in range(1, int(count) + 1):
        ways = [a + b for a, b in zip(ways + [0] * rank, [0] * rank + ways)]
    return Listed(ways)


def mann_whitney(count1: Real, count2: Real) -> Law:
    """By whether the greatest value is from the first sample."""
    row = [[1] for _ in range(int(count2) + 1)]
    for m in range(1, int(count1) + 1):
        for n in range(1, len(row)):
            row[n] = [a + b for a, b in zip([0] * n + row[n], row[n - 1] + [0] * m)]
    return Listed(row[-1])


def fisher_noncentral_hypergeometric(
    population: Real, successes: Real, draws: Real, odds: Real
) -> Law:
    failures = population - successes
    first, last = int(max(0, draws - failures)), int(min(successes, draws))
    weights = [exp(log_choose(successes, first) + log_choose(failures, draws - first))]
    for k in range(first, last):
        ratio = (successes - k) * (draws - k) / ((k + 1) * (failures - draws + k + 1))
        weights.append(weights[-1] * ratio * odds)
    return Listed(weights, first)


def wallenius_noncentral_hypergeometric(
    population: Real, successes: Real, draws: Real, odds: Real
) -> Law:
    """Follows the urn, draw by draw."""
    masses = [ONE]
    for drawn in range(int(draws)):
        later = [ZERO] * (drawn + 2)
        for k, mass in enumerate(masses):
            if mass:
                good, bad = odds * (successes - k), population - successes - (drawn - k)
                later[k] += mass * bad / (good + bad)
                later[k + 1] += mass * good / (good + bad)
        masses = later
    return Listed(masses)


def conway_maxwell_poisson(decay: Real, rate: Real = None, log_rate: Real = None) -> Law:
    rate = exp(log_rate) if rate is None else rate
    require(rate > 0)
    weights, least = [ONE], mp.exp(-2400)
    top = ONE
    for k in count(1):
        weights.append(weights[-1] * rate / mp.mpf(k) ** decay)
        top = max(top, weights[-1])
        if k > 4 and weights[-3] < top * least:
            break
    return Listed(weights, endless=True)
