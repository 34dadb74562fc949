"""The noncentral t law: (Z + shift) / S, where S^2 is chi-squared over its degrees of freedom."""

from collections.abc import Callable

from mpmath import mp

from ..law import Law, Moments
from ..numerics import gaussian
from ..numerics.incomplete import log_gamma_kernel
from ..numerics.mixtures import Mixture, betas, tails_from
from ..numerics.reals import (
    HALF,
    INF,
    NAN,
    ZERO,
    Precision,
    Real,
    Tails,
    from_lower,
    log_sub,
    log_sum,
    swapped,
)
from ..numerics.trapezoid import log_hump
from .beta import StudentT
from .numeric import Numeric
from .shared import from_raw

MOST_LOST = 120  # digits that may cancel between two sums before an integral is cheaper


class NoncentralT(Numeric):
    """On the side of the shift, sums of beta laws. On the other they cancel, so S is integrated."""

    def __init__(self, df: Real, shift: Real) -> None:
        self.df, self.shift, self.size = df, shift, abs(shift)
        self.centre, self.width = shift, mp.sqrt(1 + shift**2 / (2 * df + 2))
        if df < 1:
            self.centre, self.width = self.centre * mp.sqrt(df), self.width * mp.sqrt(df)

    def _halves(self, x: Real) -> list[Mixture]:
        """The terms of whole and of half-integer index."""
        total, rate = self.df + x * x, self.shift**2 / 2
        ratios = x * x / total, self.df / total
        return [betas(HALF, self.df / 2, rate, *ratios, first) for first in (ZERO, HALF)]

    def _lost(self, x: Real) -> Real:
        """About how many digits cancel between the halves, on the side away from the shift."""
        z = abs(x) * self.size / mp.sqrt(self.df + x * x)
        return z * mp.sqrt(self.df + 1) + z * z / 4

    def _log_far_side(self, x: Real, log_given: Callable[[Real], Real], power: int) -> Real:
        """log E S^power exp(log_given(|x| S + |shift|))."""
        df, linear, square = self.df, abs(x) * self.size, self.df + x * x
        peak = 2 * (df + 1) / (linear + mp.sqrt(linear**2 + 4 * square * (df + 1)))

        def log_term(u: Real) -> Real:
            s = mp.exp(u)
            return (df + power) * u - df * (s * s - 1) / 2 + log_given(abs(x) * s + self.size)

        width = 1 / mp.sqrt(2 * square * peak**2 + linear * peak)
        return mp.ln2 + log_gamma_kernel(df / 2, df / 2) + log_hump(log_term, mp.log(peak), width)

    def _log_prob(self, x: Real) -> Real:
        if not x:
            return StudentT(self.df).log_prob(x) - self.shift**2 / 2
        if x * self.shift > 0:
            return log_sum(half.log_kernels() for half in self._halves(x)) - mp.log(abs(x))
        if (lost := self._lost(x)) > MOST_LOST:
            return self._log_far_side(x, lambda z: -z * z / 2, 1) + gaussian.log_density(ZERO)
        with Precision.tightened(20 * int(mp.ceil(lost / 20))):
            return log_sub(*(half.log_kernels() for half in self._halves(x))) - mp.log(abs(x))

    def _tails(self, x: Real) -> Tails:
        def log_tail(outer: bool) -> Real:
            tail = log_sum(half.log_tail(outer) for half in self._halves(x)) - mp.ln2
            return tail if outer else log_sum([tail, gaussian.log_sf(self.size)])

        if not x:
            return gaussian.tails(-self.shift)
        if x * self.shift > 0:
            tails = tails_from(log_tail, abs(x) > self.size)
        elif self._lost(x) < 1 and self.size < 1:
            # A difference across a shift of 0 needs more digits than the integral has.
            tails = from_lower(log_sub(*(half.log_tail(True) for half in self._halves(x))) - mp.ln2)
        else:
            tails = from_lower(self._log_far_side(x, gaussian.log_sf, 0))
        return tails if self.shift > 0 else swapped(tails)

    def moments(self) -> Moments:
        def raw(n: int) -> Real:
            if self.df <= n:
                return INF
            half, d = self.df / 2, self.shift
            normal = [d, d**2 + 1, d**3 + 3 * d, d**4 + 6 * d**2 + 3][n - 1]
            return normal * mp.exp(
                n * mp.log(half) / 2 + mp.loggamma(half - HALF * n) - mp.loggamma(half)
            )

        if self.df <= 1:
            return Moments(NAN, NAN)
        m = from_raw(raw)
        # Both tails are heavy, so an odd moment that does not converge is undefined.
        return Moments(m.mean, m.variance, m.skewness if self.df > 3 else NAN, m.kurtosis)


def noncentral_t(df: Real, noncentrality: Real) -> Law:
    return NoncentralT(df, noncentrality) if noncentrality else StudentT(df)
