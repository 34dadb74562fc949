"""The normal-inverse Gaussian law."""

from functools import cache

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.bessel import log_bessel_k
from ..numerics.mixtures import room_for
from ..numerics.reals import ONE, Real, Tails, exp, from_lower, from_upper
from ..numerics.trapezoid import over_line
from .numeric import Numeric
from .shared import Affine


class NormalInverseGaussian(Numeric):
    def __init__(self, steepness: Real, skew: Real) -> None:
        require(abs(skew) < steepness)
        self.alpha, self.beta = steepness, skew
        self.gamma = mp.sqrt(steepness**2 - skew**2)
        # These follow the mode, from which the mean of a heavy tail lies far away.
        self.centre = skew / (self.gamma + 2)
        self.width = mp.hypot(1, self.centre) / mp.sqrt(1 + self.gamma)

    def _log_prob(self, x: Real) -> Real:
        radius = mp.hypot(1, x)
        bessel = log_bessel_k(ONE, self.alpha * radius)
        return mp.log(self.alpha / (mp.pi * radius)) + bessel + self.gamma + self.beta * x

    def _tails(self, x: Real) -> Tails:
        """Inverts the moment generating function along its path of steepest descent.

        With skew + s = steepness sin(w), that path is w = atan(x) + i t. The pole at s = 0 lies at
        the real angle `pole`, and the side on which the path passes it decides the tail.
        """
        with room_for(x * x):
            angle, pole = mp.atan(x), mp.asin(self.beta / self.alpha)
            if angle == pole:
                return from_lower(-mp.ln2)
            radius, lean = mp.hypot(1, x), self.beta / self.alpha
            rate, rise = self.alpha * radius, x / radius - lean
            near, far = mp.sin((angle - pole) / 2) ** 2, mp.cos((angle + pole) / 2) ** 2

            @cache
            def term(t: Real) -> list[Real]:
                half = mp.sinh(t / 2) ** 2
                return [
                    exp(-2 * rate * half)
                    * (rise - 2 * half * lean)
                    / ((half + near) * (half + far))
                ]

            width = min(1 / mp.sqrt(rate), 2 * mp.sqrt(min(near, far))) / 2
            area = over_line(lambda t: term(abs(t)), 0, width)[0] / (8 * mp.pi * radius)
            tail = self.gamma + self.beta * x - rate + mp.log(abs(area))
            return from_upper(tail) if angle > pole else from_lower(tail)

    def moments(self) -> Moments:
        lean, gamma = self.beta / self.alpha, self.gamma
        skewness, kurtosis = 3 * lean / mp.sqrt(gamma), 3 * (1 + 4 * lean**2) / gamma
        return Moments(self.beta / gamma, self.alpha**2 / gamma**3, skewness, kurtosis)

    def mode(self) -> Real:
        return super().mode() if self.beta else self.centre


def normal_inverse_gaussian(loc: Real, scale: Real, steepness: Real, skew: Real) -> Law:
    return Affine(NormalInverseGaussian(steepness, skew), loc, scale)
