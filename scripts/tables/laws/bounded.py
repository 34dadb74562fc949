"""Laws with an elementary density on an interval."""

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.reals import HALF, ONE, ZERO, Real, Tails, from_smaller
from .shared import from_raw, log_chances


class Uniform(Law):
    def __init__(self, low: Real, high: Real) -> None:
        require(low < high)
        self.low, self.high, self.span = low, high, high - low
        self.centre, self.width = (low + high) / 2, self.span / 4

    def _log_prob(self, x: Real) -> Real:
        return -mp.log(self.span)

    def _tails(self, x: Real) -> Tails:
        return from_smaller(mp.log((x - self.low) / self.span), mp.log((self.high - x) / self.span))

    def moments(self) -> Moments:
        return Moments(self.centre, self.span**2 / 12, ZERO, mp.mpf(-6) / 5)

    def mode(self) -> Real:
        return self.centre

    def entropy(self) -> Real:
        return mp.log(self.span)


class Triangular(Law):
    def __init__(self, low: Real, mode: Real, high: Real) -> None:
        require(low <= mode <= high and low < high)
        self.low, self.peak, self.high, self.span = low, mode, high, high - low
        self.centre, self.width = (low + mode + high) / 3, self.span / 5

    def _log_prob(self, x: Real) -> Real:
        end = self.low if x < self.peak else self.high
        height = ONE if x == self.peak else (x - end) / (self.peak - end)
        return mp.log(2 * height / self.span)

    def _tails(self, x: Real) -> Tails:
        near, far = (self.low, self.high) if x < self.peak else (self.high, self.low)
        side, inside, gap = abs(self.peak - near), abs(x - near), abs(self.peak - x)
        if not side:
            near, far, side, inside = far, near, self.span, self.span
        own = inside**2 / side
        rest = abs(far - self.peak) + gap * (inside + side) / side
        lower, upper = (own, rest) if near == self.low else (rest, own)
        return from_smaller(mp.log(lower / self.span), mp.log(upper / self.span))

    def moments(self) -> Moments:
        left, right = self.peak - self.low, self.high - self.peak
        square = left**2 + left * right + right**2
        third = (right - left) * (2 * left + right) * (left + 2 * right)
        skewness = mp.sqrt(2) * third / (5 * square**1.5)
        return Moments(self.centre, square / 18, skewness, mp.mpf(-3) / 5)

    def mode(self) -> Real:
        return self.peak

    def entropy(self) -> Real:
        return HALF + mp.log(self.span / 2)


class Tilted(Law):
    """A density proportional to exp(slope x) on [0, 1], for a nonzero slope."""

    low, high = ZERO, ONE

    def __init__(self, slope: Real) -> None:
        self.slope, self.width = slope, 1 / (2 + abs(slope))
        self.centre = self.width if slope < 0 else 1 - self.width

    def _log_area(self, start: Real, length: Real) -> Real:
        # Taken from the end where the density is largest, so that no large terms cancel.
        rate = abs(self.slope)
        distance = start if self.slope < 0 else 1 - start - length
        return mp.log(-mp.expm1(-rate * length) / rate) - rate * distance

    def _log_prob(self, x: Real) -> Real:
        return self.slope * (x - self.mode()) - self._log_area(ZERO, ONE)

    def _tails(self, x: Real) -> Tails:
        total = self._log_area(ZERO, ONE)
        return from_smaller(self._log_area(ZERO, x) - total, self._log_area(x, 1 - x) - total)

    def moments(self) -> Moments:
        def raw(n: int) -> Real:
            return 1 / -mp.expm1(-self.slope) - n * raw(n - 1) / self.slope if n else ONE

        return from_raw(raw)

    def mode(self) -> Real:
        return ZERO if self.slope < 0 else ONE

    def entropy(self) -> Real:
        with mp.workdps(3 * mp.dps):
            return -self._log_prob(self.moments().mean)


def continuous_bernoulli(probs: Real = None, logits: Real = None) -> Law:
    log_p, log_q = log_chances(probs, logits)
    require(mp.isfinite(log_p - log_q))
    return Tilted(log_p - log_q) if log_p != log_q else Uniform(ZERO, ONE)
