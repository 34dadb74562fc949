"""Laws on a short list of atoms."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.gaussian import log_mass
from ..numerics.reals import (
    INF,
    ZERO,
    Real,
    Tails,
    exp,
    from_smaller,
    log1mexp,
    log_sum,
    softplus,
)
from .shared import denoised, from_powers, log_chances


class Atoms(Law):
    def __init__(self, log_weights: Iterable[tuple[Real, Real]], discrete: bool = True) -> None:
        weights = {mp.mpf(x): weight for x, weight in log_weights}
        top = max(weights.values())
        total = log_sum(weight - top for weight in weights.values())
        self.discrete = discrete
        self.places = sorted(weights)
        self.masses = {x: (weights[x] - top) - total for x in self.places if weights[x] > -INF}
        self.low, self.high = min(self.masses), max(self.masses)

    def _log_prob(self, x: Real) -> Real:
        return self.masses.get(x, -INF)

    def _log_mass(self, a: Real, b: Real) -> Real:
        return log_sum(mass for x, mass in self.masses.items() if a < x <= b)

    def tails(self, x: Real) -> Tails:
        return from_smaller(self._log_mass(-INF, x), self._log_mass(x, INF))

    def log_between(self, a: Real, b: Real) -> Real:
        outside = log_sum([self._log_mass(-INF, a), self._log_mass(b, INF)])
        return from_smaller(self._log_mass(a, b), outside)[0]

    def moments(self) -> Moments:
        origin = self.mode()
        terms = [(x - origin, exp(mass)) for x, mass in self.masses.items()]
        moments = from_powers([mp.fsum(p * d**n for d, p in terms) for n in range(1, 5)], origin)
        moments.mean = denoised(moments.mean, origin, 60)
        return moments

    def mode(self) -> Real:
        top = max(self.masses.values())
        return min(x for x, mass in self.masses.items() if top - mass < 1e-60)

    def entropy(self) -> Real:
        return -mp.fsum(exp(mass) * mass for mass in self.masses.values())


def delta(loc: Real) -> Law:
    return Atoms([(loc, ZERO)], discrete=False)


def point(count: Real) -> Law:
    """What a family of counts degenerates to."""
    return Atoms([(count, ZERO)])


def empirical(values: Sequence[Real]) -> Law:
    return Atoms(((x, mp.log(n)) for x, n in Counter(values).items()), discrete=False)


def bernoulli(probs: Real = None, logits: Real = None) -> Law:
    return Atoms(zip((1, 0), log_chances(probs, logits)))


def categorical(probs: Sequence[Real] = (), logits: Sequence[Real] = ()) -> Law:
    return Atoms(enumerate(logits or map(mp.log, probs)))


def ordered_logistic(loc: Real, cutpoints: Sequence[Real]) -> Law:
    cuts = list(pairwise([-INF, *cutpoints, INF]))
    require(all(a < b for a, b in cuts))
    return Atoms(
        enumerate(log1mexp(a - b) - softplus(loc - b) - softplus(a - loc) for a, b in cuts)
    )


def ordered_probit(loc: Real, cutpoints: Sequence[Real]) -> Law:
    cuts = list(pairwise([-INF, *cutpoints, INF]))
    require(all(a < b for a, b in cuts))
    return Atoms(enumerate(log_mass(a - loc, b - loc, b - a) for a, b in cuts))
