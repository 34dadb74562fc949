"""Laws that are a function of a beta variable's odds, and PERT."""

from mpmath import mp

from ..law import Law, Moments, require
from ..numerics.incomplete import beta_tails
from ..numerics.reals import (
    HALF,
    INF,
    NAN,
    ONE,
    ZERO,
    Real,
    Tails,
    from_hazard,
    log_beta,
    sigmoid,
    softplus,
    swapped,
    times,
)
from .beta import Beta, BetaOdds
from .shared import Affine, from_raw, scaled


class Logit:
    """The logit of a beta variable."""

    def __init__(self, a: Real, b: Real) -> None:
        self.a, self.b = a, b

    def log_prob(self, w: Real) -> Real:
        return -self.a * softplus(-w) - self.b * softplus(w) - log_beta(self.a, self.b)

    def tails(self, w: Real) -> Tails:
        if self.a == 1:
            return from_hazard(mp.log(self.b) + (w if w < -mp.prec else mp.log(softplus(w))))
        if self.b == 1:
            return swapped(Logit(self.b, self.a).tails(-w))
        return beta_tails(self.a, self.b, sigmoid(w), sigmoid(-w))

    def odds_moment(self, t: Real) -> Real:
        if not -self.a < t < self.b:
            return INF
        return mp.exp(log_beta(self.a + t, self.b - t) - log_beta(self.a, self.b))

    def mean_logs(self) -> tuple[Real, Real]:
        """Of the beta variable and of its complement."""
        total = mp.digamma(self.a + self.b)
        return mp.digamma(self.a) - total, mp.digamma(self.b) - total

    def entropy(self) -> Real:
        log_p, log_q = self.mean_logs()
        return log_beta(self.a, self.b) - self.a * log_p - self.b * log_q


class OddsPower(Law):
    """The odds of a beta variable, to the power 1 / power."""

    low = ZERO

    def __init__(self, a: Real, b: Real, power: Real) -> None:
        self.logit, self.a, self.b, self.power = Logit(a, b), a, b, power
        self.centre = (max(a, ONE) / max(b, ONE)) ** (1 / max(power, ONE))
        self.width = self.centre / max(power, ONE)

    def _log_prob(self, x: Real) -> Real:
        if not x:
            limit = mp.log(self.power) - log_beta(self.a, self.b)
            return times(self.a * self.power - 1, -INF) + limit
        return self.logit.log_prob(self.power * mp.log(x)) + mp.log(self.power / x)

    def _tails(self, x: Real) -> Tails:
        return self.logit.tails(self.power * mp.log(x))

    def moments(self) -> Moments:
        return from_raw(lambda n: self.logit.odds_moment(n / self.power))

    def mode(self) -> Real:
        step = 1 / self.power
        return (max(self.a - step, ZERO) / (self.b + step)) ** step

    def entropy(self) -> Real:
        log_p, log_q = self.logit.mean_logs()
        return self.logit.entropy() + (log_p - log_q) / self.power - mp.log(self.power)


class JonesFaddy(Law):
    """sqrt(a + b) sinh(W / 2), where W is the logit of a beta variable."""

    def __init__(self, a: Real, b: Real) -> None:
        self.logit, self.a, self.b, self.root = Logit(a, b), a, b, mp.sqrt(a + b)
        self.centre = self.mode()
        self.width = mp.hypot(self.root, self.centre) * mp.sqrt(1 / (a + 1) + 1 / (b + 1)) / 2

    def _log_prob(self, x: Real) -> Real:
        w = 2 * mp.asinh(x / self.root)
        return self.logit.log_prob(w) + mp.log(2 / mp.hypot(self.root, x))

    def _tails(self, x: Real) -> Tails:
        return self.logit.tails(2 * mp.asinh(x / self.root))

    def moments(self) -> Moments:
        def raw(n: int) -> Real:
            powers = [self.logit.odds_moment(HALF * n - j) for j in range(n + 1)]
            total = mp.fsum((-1) ** j * mp.binomial(n, j) * powers[j] for j in range(n + 1))
            return total * (self.root / 2) ** n

        least, most = sorted((self.a, self.b))
        if least <= 1:
            with mp.workdps(3 * mp.dps):
                return Moments(raw(1), INF if most > HALF else NAN)
        if least <= 1.5:
            finite = from_raw(lambda n: raw(n) if n < 3 else ZERO)
            return Moments(finite.mean, finite.variance, raw(3), INF)
        found = from_raw(raw)
        mean = ZERO if self.a == self.b else found.mean
        return Moments(mean, found.variance, found.skewness, found.kurtosis)

    def mode(self) -> Real:
        return (self.a - self.b) * self.root / mp.sqrt((2 * self.a + 1) * (2 * self.b + 1))

    def entropy(self) -> Real:
        return self.logit.entropy() + mp.log(self.root / 4) - sum(self.logit.mean_logs()) / 2


class Pert(Affine):
    def __init__(self, low: Real, mode: Real, high: Real, concentration: Real) -> None:
        require(low <= mode <= high and low < high)
        share, self.peak = (mode - low) / (high - low), mode
        beta = Beta(1 + concentration * share, 1 + concentration * (1 - share))
        super().__init__(beta, low, high - low)

    def mode(self) -> Real:
        return self.peak


def beta_prime(alpha: Real, beta: Real, scale: Real) -> Law:
    return scaled(BetaOdds(alpha, beta), scale)


def burr(concentration: Real, power: Real, scale: Real) -> Law:
    return scaled(OddsPower(ONE, power, concentration), scale)


def dagum(concentration: Real, power: Real, scale: Real) -> Law:
    return scaled(OddsPower(power, ONE, concentration), scale)


def half_student_t(df: Real, scale: Real) -> Law:
    return scaled(OddsPower(HALF, df / 2, mp.mpf(2)), scale * mp.sqrt(df))


def jones_faddy_t(alpha: Real, beta: Real, loc: Real, scale: Real) -> Law:
    return Affine(JonesFaddy(alpha, beta), loc, scale)
