"""Laws that bend a normal or a Cauchy variable: Johnson's S_B, the sinh-arcsinh, the wrapped Cauchy."""

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics import gaussian
from ..numerics.quadrature import integrate, ladder
from ..numerics.reals import NAN, ONE, ZERO, Real, Tails, exp, log1p
from ..numerics.trapezoid import over_line
from .linked import LogitNormal
from .numeric import Numeric
from .shared import Affine, from_raw
from .symmetric import Symmetric


class JohnsonSb(Affine):
    """The logit of a point comes from its distances to the two ends, so that neither is lost."""

    def __init__(self, low: Real, high: Real, shift: Real, concentration: Real) -> None:
        require(low < high)
        super().__init__(LogitNormal(-shift / concentration, 1 / concentration), low, high - low)
        self.low, self.high, self.end_terms = low, high, ZERO
        self.shift, self.concentration = shift, concentration

    def _deviate(self, x: Real) -> Real:
        return self.shift + self.concentration * mp.log((x - self.low) / (self.high - x))

    def log_prob(self, x: Real) -> Real:
        if not self.low < x < self.high:
            return -mp.inf
        stretch = self.concentration * self.scale / ((x - self.low) * (self.high - x))
        return gaussian.log_density(self._deviate(x)) + mp.log(stretch)

    def _tails(self, x: Real) -> Tails:
        return gaussian.tails(self._deviate(x))


class SinhArcsinh(Numeric):
    def __init__(self, skew: Real, tailweight: Real) -> None:
        self.skew, self.weight = skew, tailweight
        self.centre = mp.sinh(skew * tailweight)
        self.width = mp.hypot(1, self.centre) * min(tailweight, ONE)

    def _angle(self, x: Real) -> Real:
        return mp.asinh(x) / self.weight - self.skew

    def _log_prob(self, x: Real) -> Real:
        angle = self._angle(x)
        stretch = mp.cosh(angle) / (self.weight * mp.hypot(1, x))
        return gaussian.log_density(mp.sinh(angle)) + mp.log(stretch)

    def _tails(self, x: Real) -> Tails:
        return gaussian.tails(mp.sinh(self._angle(x)))

    def moments(self) -> Moments:
        def power(t: Real) -> Real:
            """The mean of exp(t (asinh(Z) + skew))."""
            both = mp.besselk((t + 1) / 2, 0.25) + mp.besselk((t - 1) / 2, 0.25)
            return mp.exp(0.25 + t * self.skew) * both / mp.sqrt(8 * mp.pi)

        def raw(n: int) -> Real:
            steps = (
                (-1) ** j * mp.binomial(n, j) * power((n - 2 * j) * self.weight)
                for j in range(n + 1)
            )
            return mp.fsum(steps) / 2**n

        return from_raw(raw)

    def mode(self) -> Real:
        return super().mode() if self.skew else ZERO

    def entropy(self) -> Real:
        def term(v: Real) -> list[Real]:
            mass = exp(gaussian.log_density(mp.sinh(v))) * mp.cosh(v)
            return [-mass * self._log_prob(mp.sinh(self.weight * (v + self.skew)))]

        return over_line(term, ZERO, ONE / 4)[0]


def sinh_arcsinh(loc: Real, scale: Real, skew: Real, tailweight: Real) -> Law:
    return Affine(SinhArcsinh(skew, tailweight), loc, scale)


class WrappedCauchy(Symmetric):
    def __init__(self, resultant: Real) -> None:
        require(0 <= resultant < 1)
        self.low, self.high, self.rho, self.width = -mp.pi, +mp.pi, resultant, 1 - resultant

    def log_prob(self, x: Real) -> Real:
        rho = self.rho
        spread = 2 * mp.pi * (1 + rho**2 - 2 * rho * mp.cos(x))
        return mp.log((1 - rho**2) / spread) if mp.isfinite(x) else NAN

    def _log_sf(self, x: Real) -> Real:
        return mp.log(
            mp.atan2((1 - self.rho) * mp.cos(x / 2), (1 + self.rho) * mp.sin(x / 2)) / mp.pi
        )

    def moments(self) -> Moments:
        cuts = ladder(ZERO, self.width, ZERO, self.high)
        second, fourth = integrate(
            lambda x: [2 * x**n * exp(self.log_prob(x)) for n in (2, 4)], cuts
        )
        return Moments(ZERO, second, ZERO, fourth / second**2 - 3)

    def entropy(self) -> Real:
        return mp.log(2 * mp.pi) + log1p(-(self.rho**2))


def wrapped_cauchy(loc: Real, resultant: Real) -> Law:
    return Affine(WrappedCauchy(resultant), loc, ONE)
