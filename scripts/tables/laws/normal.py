"""The normal law."""

from mpmath import mp

from ..law import Law, Moments
from ..numerics import gaussian
from ..numerics.reals import ONE, ZERO, Real, Tails
from .shared import Affine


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


def normal(loc: Real, scale: Real = None, log_scale: Real = None) -> Law:
    return Affine(StandardNormal(), loc, scale or mp.exp(log_scale))
