"""What a distribution provides to the tables."""

from dataclasses import dataclass
from functools import cached_property

from mpmath import mp

from .numerics.reals import INF, NAN, ONE, ZERO, Real, Tails, exp, log1p, log_add, log_sub


class InvalidParameters(ValueError):
    """Raised when a one-ulp change takes a parameter out of its range."""


def require(condition: bool) -> None:
    if not condition:
        raise InvalidParameters


@dataclass
class Moments:
    mean: Real
    variance: Real
    skewness: Real = NAN
    kurtosis: Real = NAN  # excess

    def __post_init__(self) -> None:
        if not 0 < self.variance < INF:
            self.skewness = self.kurtosis = NAN


class Law:
    """One distribution, with exact parameters. Subclasses write the underscored methods."""

    discrete = False
    low: Real = -INF
    high: Real = INF
    # Roughly where the mass is: the quantile search starts there.
    centre: Real = ZERO
    width: Real = ONE
    # If an end of the support is a sum of parameters: the size of its terms.
    end_terms: Real = ZERO
    # The points of positive mass, in a law that has a density elsewhere.
    jumps: tuple[Real, ...] = ()
    # Whether draws jump across a gap in the support, so that they have no derivatives.
    has_gap = False
    # The relative accuracy of its tails, where that is too low for the usual search for a quantile.
    tolerance = 0.0

    def _log_prob(self, x: Real) -> Real:
        """At a finite point of the closed support."""
        raise NotImplementedError

    def _tails(self, x: Real) -> Tails:
        """At a point where neither tail is empty."""
        raise NotImplementedError

    def moments(self) -> Moments:
        raise NotImplementedError

    def mode(self) -> Real:
        raise NotImplementedError

    def entropy(self) -> Real:
        raise NotImplementedError

    def contains(self, x: Real) -> bool:
        return bool(self.low <= x <= self.high)

    def region(self, x: Real) -> list[bool]:
        """Results are smooth in x and in the parameters while this stays the same."""
        return [self.contains(x), *(side for jump in self.jumps for side in (x < jump, x > jump))]

    def before(self, x: Real) -> Real:
        """A point at which the cdf is P(X < x)."""
        if self.discrete:
            return mp.ceil(x) - 1
        return x - (abs(x) or mp.mpf(10) ** -400) * 2**20 * mp.eps if x in self.jumps else x

    def log_prob(self, x: Real) -> Real:
        if not (mp.isfinite(x) and self.contains(x)) or (self.discrete and x != mp.floor(x)):
            return -INF
        return self._log_prob(x)

    @cached_property
    def _known_tails(self) -> dict[Real, Tails]:
        return {}

    def tails(self, x: Real) -> Tails:
        if self.discrete:
            x = mp.floor(x)
        if x >= self.high:
            return ZERO, -INF
        if x < self.low or x == -INF or (x == self.low and not self.discrete):
            return -INF, ZERO
        if x not in self._known_tails:
            self._known_tails[x] = self._tails(x)
        return self._known_tails[x]

    def log_between(self, a: Real, b: Real) -> Real:
        (below, from_a), (to_b, above) = self.tails(a), self.tails(b)
        outside = log_add(below, above)
        if outside < -1:
            return log1p(-exp(outside))
        return log_sub(to_b, below) if to_b < from_a else log_sub(from_a, above)
