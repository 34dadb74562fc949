"""The generalised inverse Gaussian, and normals over a random scale: the hyperbolic laws and the skew t."""

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics import gaussian
from ..numerics.bessel import log_bessel_k
from ..numerics.reals import (
    INF,
    NAN,
    ONE,
    ZERO,
    Real,
    Tails,
    exp,
    from_lower,
    from_upper,
    log1p,
    log_add,
    log_sub,
    swapped,
)
from ..numerics.trapezoid import log_hump
from .beta import StudentT
from .numeric import Numeric
from .shared import Affine, from_powers, scaled


class InverseGaussians(Numeric):
    low = ZERO

    def __init__(self, index: Real, concentration: Real) -> None:
        self.p, self.omega = index, concentration
        self.log_k = log_bessel_k(index, concentration)
        self.centre = mp.exp(mp.asinh(index / concentration))
        self.width = self.centre / mp.sqrt(1 + mp.hypot(index, concentration))

    def log_of_log(self, t: Real) -> Real:
        return self.p * t - self.omega * mp.cosh(t) - mp.ln2 - self.log_k

    def _log_prob(self, x: Real) -> Real:
        return self.log_of_log(mp.log(x)) - mp.log(x) if x else -INF

    def _tails(self, x: Real) -> Tails:
        t, side = mp.log(x), 1 if x > self.centre else -1
        pull, bend = self.p - self.omega * mp.sinh(t), self.omega * mp.cosh(t)
        reach = 1 / (1 + abs(pull) + mp.sqrt(bend))
        if bend > 1e20:  # only a search comes so far
            tail = self.log_of_log(t) + mp.log(reach)
        else:
            tail = log_hump(lambda u: self.log_of_log(t + side * exp(u)) + u, mp.log(reach), ONE)
        return from_upper(tail) if side > 0 else from_lower(tail)

    def raw(self, n: int) -> Real:
        return exp(log_bessel_k(self.p + n, self.omega) - self.log_k)

    def moments(self) -> Moments:
        return from_powers([self.raw(n) for n in range(1, 5)], digits=20)

    def mode(self) -> Real:
        return mp.exp(mp.asinh((self.p - 1) / self.omega))


def generalized_inverse_gaussian(index: Real, concentration: Real, scale: Real) -> Law:
    return scaled(InverseGaussians(index, concentration), scale)


class Hyperbolic(Numeric):
    def __init__(self, index: Real, steepness: Real, skew: Real) -> None:
        require(abs(skew) < steepness)
        self.p, self.alpha, self.beta = index, steepness, skew
        self.gamma = mp.sqrt(steepness**2 - skew**2)
        self.mixer = InverseGaussians(index, self.gamma)
        variance = self.mixer.centre / self.gamma
        self.centre = skew * variance
        self.width = mp.hypot(mp.sqrt(variance), skew * self.mixer.width / self.gamma)

    def _log_prob(self, x: Real) -> Real:
        order, radius = self.p - 0.5, mp.hypot(1, x)
        norm = self.p * mp.log(self.gamma) - self.mixer.log_k - mp.log(2 * mp.pi) / 2
        power = order * mp.log(radius / self.alpha)
        return norm + power + log_bessel_k(order, self.alpha * radius) + self.beta * x

    def _tails(self, x: Real) -> Tails:
        """The mean of a normal tail over the variance."""
        side, radius = 1 if x > self.centre else -1, mp.hypot(1, x)

        def term(t: Real) -> Real:
            variance = mp.exp(t) / self.gamma
            z = side * (x - self.beta * variance) / mp.sqrt(variance)
            own = self.mixer.log_of_log(t)
            return own + gaussian.log_sf(z)

        product = self.alpha * radius
        centre = mp.log(self.gamma * radius / self.alpha) + mp.asinh(self.p / product)
        if product > 1e8 * self.alpha:  # only a search comes so far
            tail = self._log_prob(x) - mp.log(self.alpha - side * self.beta)
        else:
            tail = log_hump(term, centre, 1 / mp.sqrt(1 + mp.hypot(self.p, product)), 1e-9)
        return from_upper(tail) if side > 0 else from_lower(tail)

    tolerance = 1e-15

    def moments(self) -> Moments:
        w1, w2, w3, w4 = (self.mixer.raw(n) / self.gamma**n for n in range(1, 5))
        b = self.beta
        powers = [
            b * w1,
            w1 + b**2 * w2,
            3 * b * w2 + b**3 * w3,
            3 * w2 + 6 * b**2 * w3 + b**4 * w4,
        ]
        return from_powers(powers, digits=20)

    def mode(self) -> Real:
        return super().mode() if self.beta else ZERO


def generalized_hyperbolic(loc: Real, scale: Real, index: Real, steepness: Real, skew: Real) -> Law:
    return Affine(Hyperbolic(index, steepness, skew), loc, scale)


class SkewStudent(Numeric):
    def __init__(self, df: Real, skew: Real) -> None:
        self.df, self.skew, self.plain, self.next = df, skew, StudentT(df), StudentT(df + 1)
        self.centre, self.width = mp.tanh(skew) / 4, 1 / mp.sqrt(1 + abs(skew))

    def _log_prob(self, x: Real) -> Real:
        lean = self.skew * x * mp.sqrt((self.df + 1) / (self.df + x * x))
        return mp.ln2 + self.plain.log_prob(x) + self.next.tails(lean)[0]

    def _tails(self, x: Real) -> Tails:
        """The law is a wedge of a round bivariate t, over whose angle the tails are integrals."""
        slope = abs(self.skew)

        def term(v: Real) -> Real:
            square = 1 + (slope + mp.exp(v)) ** 2
            return v - mp.log(square) - self.df / 2 * log1p(x * x * square / self.df)

        share = x * x * self.df / (self.df + x * x * (1 + slope**2))
        reach = 1 / (share * slope + mp.sqrt(share) + 1 / mp.hypot(1, slope))
        light = log_hump(term, mp.log(reach), ONE) - mp.log(mp.pi)
        if x * self.skew <= 0 and (self.skew or x <= 0):
            tails = from_lower(light)
        else:
            both = mp.ln2 + self.plain.tails(abs(x))[1]
            tails = log_add(log_sub(ZERO, both), light), log_sub(both, light)
            tails = from_upper(tails[1]) if tails[1] < -1 else from_lower(tails[0])
        return swapped(tails) if self.skew < 0 else tails

    def moments(self) -> Moments:
        df, delta = self.df, self.skew / mp.hypot(1, self.skew)
        if df <= 1:
            return Moments(NAN, NAN)
        mean = delta * mp.sqrt(2 / mp.pi)
        tops = [mean, ONE, mean * (3 - delta**2), 3]
        powers = [
            top * (df / 2) ** (n / 2) * mp.gammaprod([(df - n) / 2], [df / 2]) if df > n else INF
            for n, top in enumerate(tops, 1)
        ]
        moments = from_powers(powers)
        moments.skewness = moments.skewness if df > 3 else NAN
        return moments

    def mode(self) -> Real:
        return super().mode() if self.skew else ZERO


def skew_student_t(df: Real, loc: Real, scale: Real, skew: Real) -> Law:
    return Affine(SkewStudent(df, skew), loc, scale)
