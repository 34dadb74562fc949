"""Laws that are a hyperbolic function of a normal variable."""

from collections.abc import Callable

from mpmath import mp

from ..law import Law, Moments
from ..numerics import gaussian
from ..numerics.quadrature import integrate, ladder
from ..numerics.reals import INF, ONE, ZERO, Real, Tails, exp, log1p
from ..numerics.roots import last_positive
from .shared import Affine, from_raw, scaled

NORMAL_SPAN = 13


def _log_cosh(x: Real) -> Real:
    return abs(x) + log1p(exp(-2 * abs(x))) - mp.ln2


def _normal_entropy_plus(f: Callable[[Real], Real], bend: Real, width: Real) -> Real:
    """The normal's entropy plus the mean of f, which bends over this width."""
    cuts = ladder(ZERO, 2, -NORMAL_SPAN, NORMAL_SPAN)
    cuts += ladder(bend, min(width, 2), -NORMAL_SPAN, NORMAL_SPAN)
    (total,) = integrate(lambda z: [exp(gaussian.log_density(z)) * (1 + f(z))], cuts)
    return total - 1 + mp.log(2 * mp.pi * mp.e) / 2


class SinhNormal(Law):
    """sinh((Z - shift) / concentration)."""

    def __init__(self, shift: Real, concentration: Real) -> None:
        self.shift, self.c = shift, concentration
        self.centre = mp.sinh(-shift / concentration)
        self.width = mp.hypot(1, self.centre) / max(concentration, ONE)

    def _log_prob(self, x: Real) -> Real:
        z = self.shift + self.c * mp.asinh(x)
        return gaussian.log_density(z) + mp.log(self.c) - log1p(x * x) / 2

    def _tails(self, x: Real) -> Tails:
        return gaussian.tails(self.shift + self.c * mp.asinh(x))

    def moments(self) -> Moments:
        def power(t: int) -> Real:
            return mp.exp((t / self.c) ** 2 / 2 - t * self.shift / self.c)

        def raw(n: int) -> Real:
            terms = ((-1) ** j * mp.binomial(n, j) * power(n - 2 * j) for j in range(n + 1))
            return mp.fsum(terms) / 2**n

        return from_raw(raw)

    def mode(self) -> Real:
        c, size = self.c, abs(self.shift)
        if not size:
            return ZERO
        peak = last_positive(lambda w: c * (size - c * w) - mp.tanh(w), ZERO, size / c)
        return -mp.sign(self.shift) * mp.sinh(peak)

    def entropy(self) -> Real:
        c, shift = self.c, self.shift
        return _normal_entropy_plus(lambda z: _log_cosh((z - shift) / c), shift, c) - mp.log(c)


class Fatigue(Law):
    """exp(2 asinh(spread Z / 2))."""

    low, centre = ZERO, ONE

    def __init__(self, spread: Real) -> None:
        self.spread, self.width = spread, min(spread, ONE)

    def _deviate(self, x: Real) -> Real:
        return (x - 1) / mp.sqrt(x) / self.spread

    def _log_prob(self, x: Real) -> Real:
        if not x:
            return -INF
        return gaussian.log_density(self._deviate(x)) + mp.log((x + 1) / (2 * self.spread * x**1.5))

    def _tails(self, x: Real) -> Tails:
        return gaussian.tails(self._deviate(x))

    def moments(self) -> Moments:
        # X and 1/X have one law, so E X^n is the mean of Chebyshev's T_n(1 + spread^2 Z^2 / 2).
        def raw(n: int) -> Real:
            ways = [mp.binomial(n + k, 2 * k) * n / (n + k) for k in range(n + 1)]
            return mp.fsum(
                w * self.spread ** (2 * k) * mp.fac2(2 * k - 1) for k, w in enumerate(ways)
            )

        return from_raw(raw)

    def mode(self) -> Real:
        square = self.spread**2
        return last_positive(lambda x: (1 - x) * (1 + x) ** 2 - square * x * (x + 3), ZERO, ONE)

    def entropy(self) -> Real:
        a = self.spread
        return _normal_entropy_plus(lambda z: -log1p((a * z / 2) ** 2) / 2, ZERO, 1 / a) + mp.log(a)


def johnson_su(loc: Real, scale: Real, shift: Real, concentration: Real) -> Law:
    return Affine(SinhNormal(shift, concentration), loc, scale)


def birnbaum_saunders(spread: Real, scale: Real) -> Law:
    return scaled(Fatigue(spread), scale)
