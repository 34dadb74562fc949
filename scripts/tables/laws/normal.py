"""The normal law, folded, truncated or skewed, and its first-passage time."""

from functools import cache

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics import gaussian
from ..numerics.quadrature import integrate, ladder
from ..numerics.reals import (
    INF,
    ONE,
    ZERO,
    Real,
    Tails,
    decades,
    exp,
    from_lower,
    from_smaller,
    from_upper,
    log_add,
    log_sub,
    softplus,
    swapped,
)
from ..numerics.roots import last_positive
from .shared import Affine, from_raw, scaled

SPAN = 14  # standard deviations that hold all but 1e-44 of the mass


class StandardNormal(Law):
    def _log_prob(self, x: Real) -> Real:
        return gaussian.log_density(x)

    def _tails(self, x: Real) -> Tails:
        return gaussian.tails(x)

    def moments(self) -> Moments:
        return Moments(ZERO, ONE, ZERO, ZERO)

    def mode(self) -> Real:
        return ZERO

    def entropy(self) -> Real:
        return mp.log(2 * mp.pi * mp.e) / 2


def _entropy(law: Law, cuts: list[Real]) -> Real:
    return -integrate(lambda x: [(log := law.log_prob(x)) * exp(log)], cuts)[0]


class Folded(Law):
    """|shift + Z|."""

    low = ZERO

    def __init__(self, shift: Real) -> None:
        self.shift, self.centre = shift, max(shift, ONE)

    def _log_prob(self, x: Real) -> Real:
        return gaussian.log_density(x - self.shift) + softplus(-2 * self.shift * x)

    def _tails(self, x: Real) -> Tails:
        m = self.shift
        if x > self.centre:
            return from_upper(log_add(gaussian.log_sf(x - m), gaussian.log_sf(x + m)))
        return from_lower(gaussian.log_mass(m - x, m + x, 2 * x))

    def moments(self) -> Moments:
        def raw(n: int) -> Real:
            m = self.shift
            sign, height = mp.erf(m / mp.sqrt(2)), 2 * exp(gaussian.log_density(m))
            third = (m**3 + 3 * m) * sign + (m**2 + 2) * height
            return [m * sign + height, m**2 + 1, third, m**4 + 6 * m**2 + 3][n - 1]

        return from_raw(raw)

    def mode(self) -> Real:
        m = self.shift
        return last_positive(lambda x: m * mp.tanh(m * x) - x, ZERO, m) if m > 1 else ZERO

    def entropy(self) -> Real:
        return _entropy(self, ladder(self.shift, 2, max(self.shift - SPAN, 0), self.shift + SPAN))


class TruncatedNormal(Law):
    def __init__(self, loc: Real, scale: Real, low: Real, high: Real) -> None:
        require(low < high)
        self.loc, self.scale, self.low, self.high = loc, scale, low, high
        self.log_total = self._log_mass(low, high)
        peak = self.mode()
        self.width = min(scale / (1 + abs(self._z(peak))), (high - low) / 2)
        self.centre = min(max(peak, low + self.width), high - self.width)

    def _z(self, x: Real) -> Real:
        return (x - self.loc) / self.scale

    def _log_mass(self, a: Real, b: Real) -> Real:
        return gaussian.log_mass(self._z(a), self._z(b), (b - a) / self.scale)

    def _log_prob(self, x: Real) -> Real:
        return gaussian.log_density(self._z(x)) - self.log_total - mp.log(self.scale)

    def _tails(self, x: Real) -> Tails:
        below, above = self._log_mass(self.low, x), self._log_mass(x, self.high)
        return from_smaller(below - self.log_total, above - self.log_total)

    def _raw(self, n: int) -> Real:
        """E Z^n, by parts."""
        if n <= 0:
            return ONE
        log_total, moment = self._log_mass(self.low, self.high), (n - 1) * self._raw(n - 2)
        ends = ((self._z(self.low), 1), (self._z(self.high), -1))
        return moment + mp.fsum(
            sign * z ** (n - 1) * exp(gaussian.log_density(z) - log_total)
            for z, sign in ends
            if mp.isfinite(z)
        )

    def moments(self) -> Moments:
        m = from_raw(self._raw)
        mean, variance = self.loc + self.scale * m.mean, self.scale**2 * m.variance
        return Moments(mean, variance, m.skewness, m.kurtosis)

    def mode(self) -> Real:
        return min(max(self.loc, self.low), self.high)

    def entropy(self) -> Real:
        with mp.workdps(3 * mp.dps):
            return self.log_total + mp.log(self.scale) + (mp.log(2 * mp.pi) + self._raw(2)) / 2


class Skewed(Law):
    def __init__(self, skew: Real) -> None:
        self.skew = skew
        self.centre = skew / (2 + 2 * abs(skew))

    def _log_prob(self, x: Real) -> Real:
        return mp.ln2 + gaussian.log_density(x) + gaussian.log_sf(-self.skew * x)

    def _tails(self, x: Real) -> Tails:
        # With a positive skew, neither tail needs a subtraction that cancels.
        z = x if self.skew > 0 else -x
        rest = mp.ln2 + gaussian.log_owens_rest(abs(z), abs(self.skew))
        tails = from_lower(rest)
        if z > 0:
            below = log_add(mp.log(mp.erf(z / mp.sqrt(2))), rest)
            tails = from_smaller(below, log_sub(mp.ln2 + gaussian.log_sf(z), rest))
        return tails if self.skew > 0 else swapped(tails)

    def moments(self) -> Moments:
        mean = self.skew * mp.sqrt(2 / (mp.pi * (1 + self.skew**2)))
        variance = 1 - mean**2
        ratio = mean / mp.sqrt(variance)
        return Moments(mean, variance, (4 - mp.pi) / 2 * ratio**3, 2 * (mp.pi - 3) * ratio**4)

    def mode(self) -> Real:
        return mp.sign(self.skew) * _skewed_mode(abs(self.skew))

    def entropy(self) -> Real:
        return _skewed_entropy(abs(self.skew))


@cache
def _skewed_mode(skew: Real) -> Real:
    def slope(z: Real) -> Real:
        return skew * exp(gaussian.log_density(skew * z) - gaussian.log_sf(-skew * z)) - z

    return last_positive(slope, ZERO, ONE)


@cache
def _skewed_entropy(skew: Real) -> Real:
    width = 1 / mp.hypot(1, skew)
    return _entropy(Skewed(skew), ladder(ZERO, width, -SPAN * width, SPAN))


class InverseGaussian(Law):
    """With mean 1."""

    low = ZERO

    def __init__(self, shape: Real) -> None:
        self.shape, self.centre = shape, min(shape, ONE)
        self.width = min(self.centre, 1 / mp.sqrt(shape))

    def _log_prob(self, x: Real) -> Real:
        if not x:
            return -INF
        return mp.log(self.shape / (2 * mp.pi * x**3)) / 2 - self.shape * (x - 1) ** 2 / (2 * x)

    def _tails(self, x: Real) -> Tails:
        # The two terms of the upper tail agree to about as many digits as x has.
        with mp.extradps(20 * (decades(1 + x) // 20)):
            root = mp.sqrt(self.shape / (2 * x))
            a, b = root * abs(x - 1), root * (x + 1)
            if x < 1:
                return from_lower(mp.log((gaussian.erfcx(a) + gaussian.erfcx(b)) / 2) - a * a)
            return from_upper(mp.log((gaussian.erfcx(a) - gaussian.erfcx(b)) / 2) - a * a)

    def moments(self) -> Moments:
        return Moments(ONE, 1 / self.shape, 3 / mp.sqrt(self.shape), 15 / self.shape)

    def mode(self) -> Real:
        ratio = 1.5 / self.shape
        return 1 / (mp.hypot(1, ratio) + ratio)

    def entropy(self) -> Real:
        mean_log = -mp.exp(2 * self.shape) * mp.e1(2 * self.shape)
        return (mp.log(2 * mp.pi * mp.e / self.shape) + 3 * mean_log) / 2


def normal(loc: Real, scale: Real = None, log_scale: Real = None) -> Law:
    return Affine(StandardNormal(), loc, scale or mp.exp(log_scale))


def folded_normal(loc: Real, scale: Real) -> Law:
    return scaled(Folded(abs(loc) / scale), scale)


def skew_normal(loc: Real, scale: Real, skew: Real) -> Law:
    return Affine(Skewed(skew) if skew else StandardNormal(), loc, scale)


def inverse_gaussian(mean: Real, concentration: Real) -> Law:
    return scaled(InverseGaussian(concentration / mean), mean)
