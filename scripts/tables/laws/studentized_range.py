"""The range R of normal draws over S, where S^2 is chi-squared over its degrees of freedom."""

from collections.abc import Callable
from functools import cache, cached_property

from mpmath import mp

from ..law import Moments
from ..numerics import gaussian
from ..numerics.chebyshev import Interpolant
from ..numerics.incomplete import log_gamma_kernel
from ..numerics.mixtures import tails_from
from ..numerics.reals import HALF, INF, ONE, ZERO, Real, Tails, exp, log1p
from ..numerics.trapezoid import log_hump, over_line
from .numeric import Numeric
from .shared import from_raw

FAR = 32  # past this range, two pairs of draws so far apart are 1e-37 times as likely as one


class Range:
    """The law of R. It is interpolated, since each value is an integral and S needs hundreds."""

    def __init__(self, groups: int) -> None:
        self.groups, self.pairs = groups, groups * (groups - 1)
        self.smooth = Interpolant(self._smooth_parts, FAR, 1e-21)

    def _smooth_parts(self, w: Real) -> list[Real]:
        """The logs of the density, cdf and sf, without their leading terms at 0 and infinity."""
        k, root = self.groups, mp.sqrt(2)
        upper = mp.ncdf(w / 2) ** k > HALF
        small = cache(lambda x: mp.erfc(x / root) / 2)

        def above(x: Real) -> Real:
            return small(x) if x > 0 else 1 - small(-x)

        def terms(middle: Real) -> list[Real]:
            """At the midpoint of the least and the greatest draw."""
            least, beyond = middle - w / 2, above(middle + w / 2)
            inside = above(abs(middle) - w / 2) - above(abs(middle) + w / 2)
            power = inside ** (k - 2)
            tail = power * inside
            if upper:
                tail *= mp.expm1((k - 1) * log1p(beyond / inside))
            return [mp.exp(-middle * middle) * power, mp.exp(-least * least / 2) * tail]

        # Many groups give the terms a faint but steep edge, on which the digits do not double.
        density, tail = over_line(terms, ZERO, HALF, agreement=1e-15 if k < 50 else 1e-21)
        tail *= k / mp.sqrt(2 * mp.pi)
        cdf, sf = (1 - tail, tail) if upper else (tail, 1 - tail)
        return [
            mp.log(density * self.pairs / (2 * mp.pi) / w ** (k - 2)),
            mp.log(cdf / w ** (k - 1)),
            mp.log(sf) + w * w / 4,
        ]

    def log_prob(self, w: Real, log_w: Real) -> Real:
        if w >= FAR:
            return mp.log(self.pairs / (2 * mp.sqrt(mp.pi))) - w * w / 4
        return self.smooth(w, 0) + (self.groups - 2) * log_w - w * w / 4

    def log_cdf(self, w: Real, log_w: Real) -> Real:
        return self.smooth(w, 1) + (self.groups - 1) * log_w if w < FAR else ZERO

    def log_sf(self, w: Real, _log_w: Real) -> Real:
        if w >= FAR:
            return mp.log(self.pairs) + gaussian.log_sf(w / mp.sqrt(2))
        return self.smooth(w, 2) - w * w / 4

    @cached_property
    def powers(self) -> list[Real]:
        """E R^n, for n from 0 to 4."""

        def terms(u: Real) -> list[Real]:
            w = mp.exp(u)
            mass = exp(self.log_prob(w, u) + u)
            return [mass * w**n for n in range(5)]

        return over_line(terms, ONE, HALF / 2)


_range = cache(Range)


def _summit(f: Callable[[Real], Real], u: Real) -> tuple[Real, Real]:
    """About where a concave f is largest, and the width of exp(f) there."""
    step = mp.ldexp(1, -12)
    for _ in range(200):
        below, at, above = f(u - step), f(u), f(u + step)
        curvature = max((2 * at - below - above) / step**2, ONE)
        move = (above - below) / (2 * step * curvature)
        u += min(max(move, -HALF), HALF)
        if move * move * curvature < 0.25:
            return u, 1 / mp.sqrt(curvature)
        step = min(step, 1 / mp.sqrt(curvature))
    raise ArithmeticError("no summit found")


class StudentizedRange(Numeric):
    low = ZERO

    def __init__(self, groups: Real, df: Real) -> None:
        self.groups, self.df, self.range = groups, df, _range(int(groups))
        self.log_norm = mp.ln2 + log_gamma_kernel(df / 2, df / 2)
        self.centre = 2 * mp.sqrt(mp.log(groups))
        self.width = self.centre * mp.sqrt(1 / (4 + 2 * groups**0.5) + 1 / (2 * max(df, ONE)))

    def _log_mean(self, x: Real, log_given: Callable[[Real, Real], Real], power: int) -> Real:
        """log E S^power exp(log_given(x S))."""
        df, log_x = self.df, mp.log(x)

        def log_term(u: Real) -> Real:
            s = mp.exp(u)
            return (df + power) * u - df * (s * s - 1) / 2 + log_given(x * s, log_x + u)

        start = mp.log((df + self.groups - 1) / (df + x * x / 2)) / 2
        return self.log_norm + log_hump(log_term, *_summit(log_term, start))

    def _log_prob(self, x: Real) -> Real:
        if x:
            return self._log_mean(x, self.range.log_prob, 1)
        return mp.log(self._scale_power(1) / mp.sqrt(mp.pi)) if self.groups == 2 else -INF

    def _tails(self, x: Real) -> Tails:
        def log_tail(upper: bool) -> Real:
            return self._log_mean(x, self.range.log_sf if upper else self.range.log_cdf, 0)

        return tails_from(log_tail, x > self.centre)

    def _scale_power(self, n: int) -> Real:
        """E S^n."""
        half = self.df / 2
        if half + n * HALF <= 0:
            return INF
        return mp.exp(mp.loggamma(half + n * HALF) - mp.loggamma(half) - n * mp.log(half) / 2)

    def moments(self) -> Moments:
        powers = self.range.powers
        return from_raw(lambda n: powers[n] / powers[0] * self._scale_power(-n))

    def mode(self) -> Real:
        return super().mode() if self.groups > 2 else ZERO
