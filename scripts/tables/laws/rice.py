"""The Rice law: the root of a noncentral chi-squared variable with two degrees of freedom."""

from mpmath import mp

from ..law import Law, Moments
from ..numerics.mixtures import log_noncentral_gamma_kernel, noncentral_gamma_tails
from ..numerics.reals import HALF, INF, ONE, ZERO, Real, Tails
from .numeric import Numeric
from .shared import from_raw, scaled


class Rice(Numeric):
    low = ZERO

    def __init__(self, distance: Real) -> None:
        self.rate, self.centre = distance**2 / 2, mp.hypot(1, distance)

    def _log_prob(self, x: Real) -> Real:
        return log_noncentral_gamma_kernel(ONE, self.rate, x * x / 2) - mp.log(x / 2) if x else -INF

    def _tails(self, x: Real) -> Tails:
        return noncentral_gamma_tails(ONE, self.rate, x * x / 2)

    def moments(self) -> Moments:
        def raw(n: int) -> Real:
            half = n * HALF
            return 2**half * mp.gamma(1 + half) * mp.hyp1f1(-half, 1, -self.rate)

        return from_raw(raw)


def rice(distance: Real, scale: Real) -> Law:
    return scaled(Rice(distance / scale), scale)
