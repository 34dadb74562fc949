"""The exponential or the sigmoid of a normal or logistic variable."""

from functools import cached_property

from mpmath import mp

from ..law import Law, Moments
from ..numerics.quadrature import integrate, ladder
from ..numerics.reals import (
    HALF,
    INF,
    ONE,
    ZERO,
    Real,
    Tails,
    exp,
    log1p,
    sigmoid,
    times,
)
from ..numerics.roots import last_positive
from .normal import SPAN, StandardNormal
from .shared import Affine, denoised, from_powers, from_raw, scaled
from .symmetric import Logistic

DIGITS = 26  # that the quadrature of moments can vouch for


class Exponentiated(Law):
    low, centre = ZERO, ONE

    def __init__(self, base: Law, scale: Real) -> None:
        self.inner, self.width = scaled(base, scale), min(scale, ONE)

    def _tails(self, x: Real) -> Tails:
        return self.inner.tails(mp.log(x))

    def _log_prob(self, x: Real) -> Real:
        return self.inner.log_prob(mp.log(x)) - mp.log(x) if x else -INF

    def entropy(self) -> Real:
        return self.inner.entropy()


class LogNormal(Exponentiated):
    def __init__(self, scale: Real) -> None:
        super().__init__(StandardNormal(), scale)
        self.scale = scale

    def moments(self) -> Moments:
        return from_raw(lambda n: mp.exp((n * self.scale) ** 2 / 2))

    def mode(self) -> Real:
        return mp.exp(-(self.scale**2))


class LogLogistic(Exponentiated):
    def __init__(self, shape: Real) -> None:
        super().__init__(Logistic(), 1 / shape)
        self.shape = shape

    def _log_prob(self, x: Real) -> Real:
        return super()._log_prob(x) if x else times(self.shape - 1, -INF)

    def moments(self) -> Moments:
        return from_raw(lambda n: 1 / mp.sinc(n * mp.pi / self.shape) if n < self.shape else INF)

    def mode(self) -> Real:
        return (max(self.shape - 1, ZERO) / (self.shape + 1)) ** (1 / self.shape)


class Squashed(Law):
    """sigmoid(loc + scale Z), for a symmetric Z. Moments are found for -|loc| and reflected."""

    low, high = ZERO, ONE

    def __init__(self, base: Law, loc: Real, scale: Real) -> None:
        self.base, self.loc, self.scale = base, loc, scale
        self.inner = Affine(base, loc, scale)
        self.centre, self.width = sigmoid(loc), min(scale, ONE) * sigmoid(loc) * sigmoid(-loc)

    def _log_prob(self, x: Real) -> Real:
        if x in (0, 1):
            return -INF
        log, log_rest = mp.log(x), log1p(-x)
        return self.inner.log_prob(log - log_rest) - log - log_rest

    def _tails(self, x: Real) -> Tails:
        return self.inner.tails(mp.log(x) - log1p(-x))

    def _cuts(self, turn: Real) -> list[Real]:
        """Cuts for Z, where the sigmoid is 1/2 at Z = turn."""
        raise NotImplementedError

    @cached_property
    def _expectations(self) -> list[Real]:
        """Four powers of the distance from the median, and the log slope of the sigmoid."""
        shift = abs(self.loc)
        origin = sigmoid(-shift)

        def terms(z: Real) -> list[Real]:
            y, weight = self.scale * z - shift, exp(self.base.log_prob(z))
            odds = exp(-abs(y))
            distance = (1 if y > 0 else odds) / (1 + odds) - origin
            powers = [weight * distance**n for n in range(1, 5)]
            return [*powers, -weight * (abs(y) + 2 * log1p(odds))]

        return integrate(terms, self._cuts(shift / self.scale))

    def moments(self) -> Moments:
        m = from_powers(self._expectations[:4], sigmoid(-abs(self.loc)), DIGITS)
        return Moments(1 - m.mean, m.variance, -m.skewness, m.kurtosis) if self.loc > 0 else m

    def entropy(self) -> Real:
        return denoised(self.inner.entropy() + self._expectations[4], 1, DIGITS)


class LogitNormal(Squashed):
    def __init__(self, loc: Real, scale: Real) -> None:
        super().__init__(StandardNormal(), loc, scale)

    def _cuts(self, turn: Real) -> list[Real]:
        # The nth power has its peak at n x scale, unless the sigmoid flattens first.
        high = min(turn, 4 * self.scale) + SPAN
        cuts = ladder(ZERO, 2, -SPAN, high)
        if turn < high:
            cuts += ladder(turn, min(2 / self.scale, 2), -SPAN, high)
        for n in range(1, 5):
            if 2 < n * self.scale < turn:
                cuts += ladder(n * self.scale, 2, -SPAN, high)
        return cuts

    def mode(self) -> Real:
        shift, variance = abs(self.loc), self.scale**2
        if not shift and variance <= 2:
            return HALF
        y = last_positive(lambda y: shift + variance * mp.tanh(y / 2) - y, ZERO, shift + variance)
        return sigmoid(y if self.loc > 0 else -y)


class BinConcrete(Squashed):
    def __init__(self, temperature: Real, logits: Real) -> None:
        super().__init__(Logistic(), logits / temperature, 1 / temperature)
        self.temperature, self.logits = temperature, logits

    def _log_prob(self, x: Real) -> Real:
        if x in (0, 1):
            return times(self.temperature - 1, -INF) + (self.logits if x else -self.logits)
        return super()._log_prob(x)

    def _cuts(self, turn: Real) -> list[Real]:
        low, high = -90, turn + 90
        return ladder(ZERO, 2, low, high) + ladder(turn, min(2 * self.temperature, 2), low, high)

    def mode(self) -> Real:
        t, shift = self.temperature, abs(self.logits)
        if not shift and t >= 1:
            return HALF
        if t <= 1:  # both ends have the same power, so its factor decides
            return ONE if self.logits > 0 else ZERO
        most = (shift + 2 * mp.atanh(1 / t)) / t
        y = last_positive(lambda y: mp.tanh(y / 2) - t * mp.tanh((t * y - shift) / 2), ZERO, most)
        return sigmoid(y if self.logits > 0 else -y)


def log_normal(
    loc: Real = None, scale: Real = None, mean: Real = None, std_dev: Real = None
) -> Law:
    if mean is not None:
        variance = mp.log1p((std_dev / mean) ** 2)
        loc, scale = mp.log(mean) - variance / 2, mp.sqrt(variance)
    return scaled(LogNormal(scale), mp.exp(loc))


def log_logistic(concentration: Real, scale: Real) -> Law:
    return scaled(LogLogistic(concentration), scale)
