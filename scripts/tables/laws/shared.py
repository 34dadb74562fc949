"""Pieces that several laws are made from."""

from collections.abc import Callable, Sequence

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.reals import INF, ZERO, Real, Tails, log1p, softplus


class Affine(Law):
    """loc + scale X."""

    def __init__(self, base: Law, loc: Real, scale: Real) -> None:
        self.base, self.loc, self.scale = base, loc, scale
        self.low, self.high = loc + scale * base.low, loc + scale * base.high
        self.centre, self.width = loc + scale * base.centre, scale * base.width
        self.tolerance = base.tolerance
        if any(end and mp.isfinite(end) for end in (base.low, base.high)):
            self.end_terms = abs(loc)

    def log_prob(self, x: Real) -> Real:
        return self.base.log_prob((x - self.loc) / self.scale) - mp.log(self.scale)

    def _tails(self, x: Real) -> Tails:
        return self.base.tails((x - self.loc) / self.scale)

    def moments(self) -> Moments:
        m = self.base.moments()
        mean, variance = self.loc + self.scale * m.mean, self.scale**2 * m.variance
        return Moments(mean, variance, m.skewness, m.kurtosis)

    def mode(self) -> Real:
        return self.loc + self.scale * self.base.mode()

    def entropy(self) -> Real:
        return self.base.entropy() + mp.log(self.scale)


def scaled(base: Law, scale: Real) -> Law:
    return Affine(base, ZERO, scale)


def denoised(total: Real, size: Real, digits: int) -> Real:
    """0 for a sum that cancels exactly, as in a symmetric law, but for rounding."""
    return ZERO if abs(total) < abs(size) * mp.mpf(10) ** -digits else total


def from_powers(powers: Sequence[Real], origin: Real = ZERO, digits: int = 60) -> Moments:
    """From E (X - origin)^n for n = 1..4, which are good to `digits` digits."""
    m1, m2, m3, m4 = powers
    if m2 == INF:
        return Moments(origin + m1, INF)
    variance = m2 - m1**2
    if not variance:
        return Moments(origin + m1, ZERO)
    third = INF if m3 == INF else m3 - 3 * m1 * m2 + 2 * m1**3
    fourth = INF if m4 == INF else m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4
    skewness = denoised(third / variance**1.5, 1, digits)
    return Moments(origin + m1, variance, skewness, denoised(fourth / variance**2 - 3, 1, digits))


def from_raw(raw: Callable[[int], Real]) -> Moments:
    """From E X^n. A narrow law cancels four times its parameters' digits here."""
    with mp.workdps(3 * mp.dps):
        return from_powers([raw(n) for n in range(1, 5)])


def log_chances(probs: Real | None, logits: Real | None) -> tuple[Real, Real]:
    """log p and log(1 - p)."""
    if logits is not None:
        return -softplus(-logits), -softplus(logits)
    assert probs is not None
    require(0 <= probs <= 1)
    return mp.log(probs), log1p(-probs)
