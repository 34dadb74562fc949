"""Times that Brownian motion takes: to either of two boundaries, and the Polya-Gamma law."""

from itertools import count

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics import gaussian
from ..numerics.reals import INF, ONE, ZERO, Real, Tails, exp, from_lower, from_smaller, from_upper
from ..numerics.roots import last_positive
from ..numerics.trapezoid import over_line
from .numeric import Numeric
from .shared import from_powers, scaled

SHORT = 0.1  # below this time the images converge faster than the eigenfunctions


class Boundary:
    """One of two boundaries a unit apart, at this distance, with this drift away from it."""

    def __init__(self, distance: Real, drift: Real) -> None:
        self.w, self.m = distance, drift
        self.mass = self.transform(ZERO)

    def transform(self, s: Real) -> Real:
        rate, rest = mp.sqrt(-(self.m**2) - 2 * s), 1 - self.w
        return mp.re(exp(-self.m * self.w) * rest * mp.sinc(rate * rest) / mp.sinc(rate))

    def _modes(self, u: Real, integrated: bool) -> Real:
        total = ZERO
        for k in count(1):
            rate = (self.m**2 + (k * mp.pi) ** 2) / 2
            total += k * mp.sinpi(k * self.w) * mp.exp(-rate * u) / (rate if integrated else 1)
            if (k * k - 1) * u * 5 > mp.prec:
                return mp.pi * mp.exp(-self.m * self.w) * total
        raise AssertionError

    def density(self, u: Real) -> Real:
        if u > SHORT:
            return self._modes(u, False)
        images = mp.fsum((y := self.w + 2 * k) * mp.exp(-y * y / (2 * u)) for k in range(-4, 5))
        return images * mp.exp(-self.m * self.w - self.m**2 * u / 2) / mp.sqrt(2 * mp.pi * u**3)

    def split(self, u: Real) -> tuple[Real, Real]:
        """The chances of a passage here before and after a time."""
        if u > SHORT:
            return self.mass - (after := self._modes(u, True)), after
        before, m = ZERO, self.m
        for y in (self.w + 2 * k for k in range(-4, 5)) if u > 0 else ():
            for sign in (1, -1):
                log_tail = gaussian.log_sf((abs(y) + sign * m * u) / mp.sqrt(u))
                before += mp.sign(y) * mp.exp(m * (sign * abs(y) - self.w) + log_tail)
        return before, self.mass - before


class Wiener(Law):
    has_gap = True

    def __init__(self, boundary: Real, delay: Real, bias: Real, drift: Real) -> None:
        require(0 < bias < 1 and delay >= 0)
        self.unit, self.delay, pull = boundary**2, delay, drift * boundary
        self.sides = {-1: Boundary(bias, pull), 1: Boundary(1 - bias, -pull)}
        self.width = self.unit / (4 + abs(pull))
        self.centre = (delay + self.width) * (1 if self.sides[1].mass > 0.5 else -1)

    def _log_prob(self, x: Real) -> Real:
        u = (abs(x) - self.delay) / self.unit
        return mp.log(self.sides[int(mp.sign(x))].density(u) / self.unit) if u > 0 else -INF

    def _tails(self, x: Real) -> Tails:
        side = 1 if x > 0 else -1
        before, after = self.sides[side].split((abs(x) - self.delay) / self.unit)
        logs = mp.log(before + self.sides[-side].mass), mp.log(after)
        return from_smaller(*logs[::side])

    def moments(self) -> Moments:
        def raw(n: int) -> Real:
            def part(side: int) -> Real:
                own = self.sides[side]
                return mp.diff(
                    lambda s: mp.exp(side * s * self.delay) * own.transform(-side * s * self.unit),
                    0,
                    n,
                )

            return part(1) + part(-1)

        return from_powers(
            [raw(n) if n % 2 == 0 or not self._is_even() else ZERO for n in range(1, 5)]
        )

    def _is_even(self) -> bool:
        return bool(self.sides[1].w == 0.5 and not self.sides[1].m)

    def mode(self) -> Real:
        def peak(side: int) -> Real:
            own, step = self.sides[side], 1 + mp.mpf(10) ** -30
            u = last_positive(lambda u: own.density(u * step) - own.density(u / step), ZERO, ONE)
            return side * (self.delay + self.unit * u)

        return max((peak(-1), peak(1)), key=self.log_prob)

    def entropy(self) -> Real:
        def term(t: Real) -> list[Real]:
            u = mp.exp(t)
            densities = [own.density(u) for own in self.sides.values()] if -60 < t < 8 else []
            return [-u * mp.fsum(f * mp.log(f) for f in densities), u * mp.fsum(densities)]

        return over_line(term, mp.log(self.width / self.unit), ONE / 2)[0] + mp.log(self.unit)


class Jacobi(Numeric):
    """Four times a Polya-Gamma variable, by inversion of its Laplace transform along a parabola."""

    low = ZERO

    def __init__(self, concentration: Real, half_tilt: Real) -> None:
        self.b, self.z = concentration, abs(half_tilt)
        self.cumulants = [
            mp.re(mp.diff(lambda s: self._log_transform(mp.sqrt(self.z**2 - 2 * s)), 0, n))
            for n in range(1, 5)
        ]
        self.centre, self.width = self.cumulants[0], mp.sqrt(self.cumulants[1])
        self.known: dict[Real, tuple[Real, Tails]] = {}

    def _log_transform(self, w: Real) -> Real:
        return self.b * (self.z - w + mp.log((1 + mp.exp(-2 * self.z)) / (1 + mp.exp(-2 * w))))

    def _inverted(self, x: Real) -> tuple[Real, Tails]:
        if x in self.known:
            return self.known[x]
        quarter, pole = mp.pi**2 / 4, mp.sqrt(self.z**2 + mp.pi**2 / 4)

        def pull(a: Real) -> Real:
            return self.b * mp.re(mp.tanh(w := mp.sqrt(a * a - quarter)) / w) - x

        with mp.workdps(15):
            a = (
                mp.exp(
                    mp.findroot(
                        lambda t: mp.sign(pull(mp.exp(t))),
                        (-15, 15 - min(0, mp.log(x))),
                        solver="bisect",
                        verify=False,
                        maxsteps=40,
                    )
                )
                if x < 1e9
                else mp.sqrt(2 * self.b / x)
            )
        width = 1 / mp.sqrt(x)
        a = max(a, width)
        if abs(a - pole) < width / 2:
            a = pole + width / 2

        def log_term(v: Real) -> Real:
            return x * (v * v - pole**2) / 2 + self._log_transform(mp.sqrt(v * v - quarter))

        top = mp.re(log_term(a))

        def terms(u: Real) -> list[Real]:
            v = mp.mpc(a, u)
            term = mp.exp(log_term(v) - top) * v
            return [term.real, (2 * term / (v * v - pole**2)).real]

        if not 1e-9 * self.b < x < 1e9:  # only a search comes so far
            density, tail = ONE, mp.mpf(1 if x < 1 else -1) / 2
        else:
            density, tail = over_line(terms, ZERO, min(width, a) / 2, 1e-11)
        log_tail = top + mp.log(abs(tail) / (2 * mp.pi))
        tails = from_lower(log_tail) if tail > 0 else from_upper(log_tail)
        self.known[x] = top + mp.log(density / (2 * mp.pi)), tails
        return self.known[x]

    tolerance = 1e-17

    def _log_prob(self, x: Real) -> Real:
        return self._inverted(x)[0] if x else -INF

    def _tails(self, x: Real) -> Tails:
        return self._inverted(x)[1]

    def moments(self) -> Moments:
        mean, variance, third, fourth = self.cumulants
        return Moments(mean, variance, third / variance**1.5, fourth / variance**2)


def polya_gamma(concentration: Real, tilt: Real) -> Law:
    return scaled(Jacobi(concentration, tilt / 2), ONE / 4)
