"""Stable laws, by Zolotarev's integral as Nolan (1997) gives it, and by the series of the tails."""

from itertools import count

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.reals import INF, NAN, ONE, ZERO, Real, Tails, exp, from_smaller, sigmoid, swapped
from ..numerics.trapezoid import over_line
from .shared import Affine


class Stable(Law):
    """In Nolan's parameterisation S0, which is continuous, so that a stability of 1 is a limit."""

    tolerance = 1e-13

    def __init__(self, stability: Real, skew: Real) -> None:
        require(stability <= 2 and abs(skew) <= 1)
        self.stability, self.beta = stability, skew
        self.alpha = stability + (mp.mpf(10) ** -22 if stability == 1 else 0)
        self.shift = skew * mp.sinpi(self.alpha / 2) / mp.cospi(self.alpha / 2)
        if stability < 1 and abs(skew) == 1:
            self.low, self.high = (-self.shift, INF) if skew > 0 else (-INF, -self.shift)
        self.known: dict[Real, tuple[Real, Real, Tails]] = {}

    def _right(self, y: Real, shift: Real) -> tuple[Real, Real, Real]:
        """The density, its slope and the sf, at a distance y above the origin of S1."""
        a = self.alpha
        length, norm = mp.pi / 2 + mp.atan(shift) / a, mp.hypot(1, shift)
        q, is_heavy = norm * y**-a, abs(mp.sin(a * length)) > mp.eps**0.8
        if is_heavy and q < (0.3 if a < 1 else 1e-3):
            sums = [ZERO] * 3
            for k in count(1):
                size = -((-q) ** k) * mp.gamma(a * k) / mp.factorial(k) / mp.pi
                factors = (a * k / y, -a * k * (a * k + 1) / y**2, 1)
                sums = [s + size * mp.sin(k * a * length) * f for s, f in zip(sums, factors)]
                if abs(size) < 1e-45 * abs(sums[2]):
                    return sums[0], sums[1], sums[2]
        rising = 1 if a < 1 else -1

        def log_g(s: Real) -> Real:
            angle, rest = length * sigmoid(rising * s), length * sigmoid(-rising * s)
            ratio = y / norm * mp.sin(rest) / mp.sin(a * angle)
            return a / (a - 1) * mp.log(ratio) + mp.log(
                mp.sin(a * angle + rest) * norm / mp.sin(rest)
            )

        low, high = -mp.mpf(100), mp.mpf(100)
        least = mp.exp(min(log_g(low), 200))
        if least > 1e7:  # only a search comes so far
            return mp.exp(-least), ZERO, mp.exp(-least) if a > 1 else -mp.exp(-least)
        target = mp.log(least + 1)
        ends = [log_g(low), log_g(high)]
        while ends[1] - ends[0] > 1 / (1 + least) or high - low > 1:
            value = log_g(middle := (low + high) / 2)
            low, high = (middle, high) if value < target else (low, middle)
            ends[value >= target] = value
        width = min((high - low) / (ends[1] - ends[0]) / (1 + least), ONE)

        def terms(s: Real) -> list[Real]:
            if abs(s) > 110:
                return [ZERO] * 3
            g, weight = mp.exp(min(log_g(s), 200)), sigmoid(s) * sigmoid(-s)
            fall = exp(least - g) if g - least < 300 else ZERO
            return [weight * g * fall, weight * g * (1 - g) * fall, weight * fall]

        first, second, below = (
            x * length * mp.exp(-least) / mp.pi for x in over_line(terms, low, width, 1e-8)
        )
        factor = a / abs(a - 1) / y
        slope = factor / y * (a / (a - 1) * second - first)
        if a < 1 and length >= mp.pi * (1 - mp.eps**0.8):
            return factor * first, slope, -below
        if a > 1 and below > 1 - 1e-6:

            def lost(s: Real) -> list[Real]:
                share = ZERO if abs(s) > 110 else -mp.expm1(-mp.exp(min(log_g(s), 6)))
                return [share * sigmoid(s) * sigmoid(-s)]

            return (
                factor * first,
                slope,
                (length * (1 - over_line(lost, low, width, 1e-8)[0]) - mp.pi) / mp.pi,
            )
        return factor * first, slope, below if a > 1 else length / mp.pi - below

    def _all(self, x: Real) -> tuple[Real, Real, Tails]:
        if x not in self.known:
            side = 1 if x + self.shift >= 0 else -1
            y = max(abs(x + self.shift), mp.mpf(10) ** -20)
            density, slope, sf = self._right(y, side * self.shift)
            # A negative sf is minus the cdf.
            tails = from_smaller(*map(mp.log, (1 - sf, sf) if sf > 0 else (-sf, 1 + sf)))
            self.known[x] = density, side * slope, tails if side > 0 else swapped(tails)
        return self.known[x]

    def _log_prob(self, x: Real) -> Real:
        return mp.log(self._all(x)[0]) if self.low < x < self.high else -INF

    def _tails(self, x: Real) -> Tails:
        return self._all(x)[2]

    def moments(self) -> Moments:
        if self.stability == 2:
            return Moments(ZERO, 2 * ONE, ZERO, ZERO)
        if self.stability > 1:
            return Moments(-self.shift, INF)
        return Moments(self.beta * INF, INF) if abs(self.beta) == 1 else Moments(NAN, NAN)

    def mode(self) -> Real:
        if not self.shift:
            return ZERO
        ends = (max(-0.95, self.low + 0.05), min(0.95, self.high - 0.05))
        return mp.findroot(
            lambda x: self._all(x)[1], ends, solver="anderson", tol=1e-13, verify=False
        )

    def entropy(self) -> Real:
        # The edge of a half-line is steep.
        nodes = 14 if mp.isinf(self.low) and mp.isinf(self.high) else 56
        centre, step, total = self.mode(), ONE / nodes, ZERO
        reach = int(5 * nodes / self.stability**0.3)
        for n in range(-reach, reach):
            u = 2 * mp.sinh(n * step * 3 / 4)
            log = self.log_prob(centre + mp.sinh(u) / 3)
            total -= (
                exp(log) * log * mp.cosh(u) * mp.cosh(n * step * 3 / 4) / 2 if log > -INF else 0
            )
        return total * step


def stable(stability: Real, skew: Real, scale: Real, loc: Real = None, s1_loc: Real = None) -> Law:
    law = Stable(stability, skew)
    if loc is None:
        loc = s1_loc + scale * (law.shift if stability != 1 else 2 * skew * mp.log(scale) / mp.pi)
    return Affine(law, loc, scale)
