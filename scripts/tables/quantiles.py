"""Quantiles of any law, by a bracketed Newton search on log(-log tail).

That function is close to linear, in the coordinate of `Axis`, for light and heavy tails alike.
"""

from dataclasses import dataclass

from mpmath import mp

from .law import Law
from .laws.atoms import Atoms
from .numerics.reals import INF, NAN, ZERO, Real, exp, log1mexp, log1p, sigmoid, softplus

BEYOND = 10**310  # rounds to infinity
PATIENCE = 9  # Newton steps before every other step bisects


@dataclass(frozen=True)
class Level:
    """A value of the log sf if `upper`, else of the log cdf."""

    log_p: Real
    upper: bool

    def smaller(self) -> "Level":
        return Level(log1mexp(self.log_p), not self.upper) if self.log_p > -0.69 else self

    def reached(self, law: Law, x: Real) -> bool:
        tail = law.tails(x)[self.upper]
        return bool(tail <= self.log_p if self.upper else tail >= self.log_p)


class Axis:
    """A map of the open support onto the real line."""

    def __init__(self, law: Law) -> None:
        self.law = law
        self.low, self.high = (law.low - 1, INF) if law.discrete else (law.low, law.high)

    def moved(self, x: Real, step: Real) -> Real:
        """Where a step from x ends, if it is taken along the mapped line."""
        low, high = self.low, self.high
        if low > -INF and high < INF:
            odds = mp.log((x - low) / (high - x)) + step * (1 / (x - low) + 1 / (high - x))
            part = (high - low) * sigmoid(-abs(odds))
            return low + part if odds < 0 else high - part
        if low > -INF or high < INF:
            end = low if low > -INF else high
            return end + (x - end) * exp(step / (x - end))
        z = (x - self.law.centre) / self.law.width
        return self._spread(mp.asinh(z) + step / (self.law.width * mp.hypot(1, z)))

    def _spread(self, u: Real) -> Real:
        return self.law.centre + self.law.width * (exp(u) - exp(-u)) / 2

    def middle(self, a: Real, b: Real) -> Real:
        """Halves the orders of magnitude first, and then the distance."""
        for end, sign in ((self.low, 1), (self.high, -1)):
            near, far = sorted((abs(a - end), abs(b - end)))
            if 0 < 8 * near < far < INF:
                return end + sign * mp.sqrt(near * far)
        u, v = (mp.asinh((x - self.law.centre) / self.law.width) for x in (a, b))
        return self._spread((u + v) / 2) if v - u > 2 else (a + b) / 2


def _newton_step(law: Law, level: Level, x: Real) -> Real:
    tails = law.tails(x)
    own, other = tails[level.upper], tails[not level.upper]
    if not min(own, other) > -(mp.mpf(10) ** (mp.dps - 20)):
        return NAN  # the slope would have no digits left
    height = other if other < -mp.prec else mp.log(-own)
    log_slope = law.log_prob(x) - own
    if law.discrete and log_slope > -50:
        slope = softplus(log_slope) if level.upper else -log1p(-min(exp(log_slope), 1 - mp.eps))
        log_slope = mp.log(slope)
    step = (mp.log(-level.log_p) - height) * exp(height - log_slope)
    return step if level.upper else -step


def _continuous(law: Law, level: Level, x: Real, tolerance: float) -> Real:
    axis = Axis(law)
    # Past these limits a result rounds to the end of the support.
    least, most = (
        end + sign * max(abs(end) * 1e-30, mp.mpf(10) ** -330)
        if mp.isfinite(end)
        else -sign * mp.mpf(BEYOND)
        for end, sign in ((law.low, 1), (law.high, -1))
    )
    a, b = law.low, law.high
    x = min(max(x, least), most)
    for count in range(600):
        a, b = (a, x) if level.reached(law, x) else (x, b)
        if b == least or a == most:
            return law.low if b == least else law.high
        step = _newton_step(law, level, x)
        if abs(law.tails(x)[level.upper] / level.log_p - 1) < 1e-32:
            crosses = x != law.centre and law.low < 0 < law.high
            return ZERO if crosses and abs(x) < 1e-28 * law.width else x
        small = tolerance * min(abs(x), x - law.low, law.high - x)
        # A step can also be small because the law is narrow beside x, however far the level is.
        if abs(step) < small and abs(law.tails(x)[level.upper] / level.log_p - 1) < 1e-3:
            return x + step
        if b - a < small:
            return x
        x = min(max(axis.moved(x, step), least), most) if mp.isfinite(step) else NAN
        if not a < x < b or (count > PATIENCE and count % 2):
            x = least if a == law.low else most if b == law.high else axis.middle(a, b)
    raise ArithmeticError(f"no quantile found for {level}")


def _discrete(law: Law, level: Level) -> Real:
    axis = Axis(law)
    a, b = int(max(law.low, -BEYOND)) - 1, int(min(law.high, BEYOND))
    guess = law.centre
    for count in range(3000):
        if (b - a - 1) * 10**24 <= abs(b):
            return mp.mpf(b)
        if mp.isnan(guess) or not a <= guess <= b + 1 or (count > PATIENCE and count % 2):
            guess = b if b == BEYOND else axis.middle(mp.mpf(a + 1), mp.mpf(b))
        margin = 1 + abs(int(guess)) // 10**25
        k = min(max(int(mp.nint(guess)), a + margin), b - margin)
        a, b = (a, k) if level.reached(law, mp.mpf(k)) else (k, b)
        step = _newton_step(law, level, mp.mpf(k))
        guess = min(axis.moved(mp.mpf(k), step), b + 1) if mp.isfinite(step) else NAN
    raise ArithmeticError(f"no quantile found for {level}")


def quantile(law: Law, level: Level, start: Real = None, tolerance: float = 1e-22) -> Real:
    """The least x at which the level is reached."""
    level = level.smaller()
    if level.log_p == -INF:
        return law.high if level.upper else law.low
    if isinstance(law, Atoms):
        return next(x for x in law.masses if level.reached(law, x))
    if law.discrete:
        return _discrete(law, level)
    for x in law.jumps:
        if level.reached(law, x) and not level.reached(law, law.before(x)):
            return x
    return _continuous(
        law, level, law.centre if start is None else start, max(tolerance, law.tolerance)
    )
