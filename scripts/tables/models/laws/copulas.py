"""Copulas: laws on the unit cube whose elements are uniform."""

from functools import lru_cache

from mpmath import mp

from ...law import require
from ...numerics import gaussian
from ...numerics.incomplete import beta_tails, log_beta_kernel
from ...numerics.matrices import Matrix, Vector, lower
from ...numerics.reals import HALF, INF, ONE, ZERO, Real, exp, log1p, sigmoid
from .elliptical import Normal, Student
from .joint import Joint, factor_of

QUADRATURE_DIGITS = 40  # a covariance near independence loses a dozen


class Copula(Joint):
    def log_density(self, u: Vector) -> Real:
        raise NotImplementedError

    def pair_covariance(self, i: int, j: int) -> Real:
        raise NotImplementedError

    def log_prob(self, x: Vector) -> Real:
        return self.log_density(x) if all(0 < u < 1 for u in x) else -INF

    def mean(self, i: int) -> Real:
        return HALF

    def covariance(self, i: int, j: int) -> Real:
        return ONE / 12 if i == j else self.pair_covariance(i, j)


def _unit_factor(correlation: Matrix | None, cholesky: Matrix | None) -> Matrix:
    """No change of an entry moves the diagonal of the correlation matrix."""
    if correlation:
        rows = enumerate(correlation)
        return factor_of([[*row[:i], ONE, *row[i + 1 :]] for i, row in rows])
    return [[x / mp.norm(row) for x in row] for row in lower(cholesky or [])]


@lru_cache(maxsize=4096)
def _normal_score(u: Real, _precision: int) -> Real:
    """The size of the quantile, by Newton's method on the log of the tail, which is concave."""
    level = mp.log(min(u, 1 - u))
    z = mp.sqrt(-2 * level)
    while u != HALF:
        tail = gaussian.log_sf(z)
        z += (step := (tail - level) * exp(tail - gaussian.log_density(z)))
        if abs(step) < 1e-40:
            return z
    return ZERO


@lru_cache(maxsize=4096)
def _student_score(df: Real, u: Real, _precision: int) -> Real:
    """The size of the quantile. Newton's method, on the logit of both tails against its log."""
    if u == HALF:
        return ZERO
    both = 2 * min(u, 1 - u)
    s = mp.log(_normal_score(u, mp.prec) ** 2 / df)
    for _ in range(500):
        x, y = sigmoid(-s), sigmoid(s)
        outside, inside = beta_tails(df / 2, HALF, x, y)
        slope = exp(log_beta_kernel(df / 2, HALF, x, y) - outside - inside)
        s += (step := (outside - inside - mp.log(both / (1 - both))) / slope)
        if abs(step) < 1e-30:
            return mp.sqrt(df * exp(s))
    raise ArithmeticError("Student's quantile was not found")


class GaussianCopula(Copula):
    def __init__(self, correlation: Matrix | None = None, cholesky: Matrix | None = None) -> None:
        factor = _unit_factor(correlation, cholesky)
        self.vector = Normal([ZERO] * len(factor), factor)
        self.event = self.vector.event

    def log_density(self, u: Vector) -> Real:
        z = [mp.sign(x - HALF) * _normal_score(x, mp.prec) for x in u]
        return self.vector.log_prob(z) - mp.fsum(map(gaussian.log_density, z))

    def pair_covariance(self, i: int, j: int) -> Real:
        return mp.asin(self.vector.covariance(i, j) / 2) / (2 * mp.pi)

    def entropy(self) -> Real:
        return self.vector.log_det / 2


@lru_cache(maxsize=256)
def _student_covariance(df: Real, rho: Real) -> Real:
    """Given three gammas it is an orthant's chance. The rule runs over the logs of two ratios."""
    with mp.workdps(30):
        a, step = df / 2, 0.3 / mp.sqrt(1 + df / 4)
        reach = int((36 / a + 14 / mp.sqrt(a)) / step)
        ratios = [mp.exp(k * step) for k in range(-reach, reach + 1)]
        roots = [mp.sqrt(r / (1 + r)) for r in ratios]
        terms = [
            ((1 + (i != j)) * (r * s / (1 + r + s) ** 3) ** a, rho * roots[i] * roots[j])
            for i, r in enumerate(ratios)
            for j, s in enumerate(ratios[: i + 1])
        ]
        total = mp.fsum(weight for weight, _ in terms)
        return mp.fsum(weight * mp.asin(sine) for weight, sine in terms) / (2 * mp.pi * total)


class StudentCopula(Copula):
    def __init__(
        self, df: Real, correlation: Matrix | None = None, cholesky: Matrix | None = None
    ) -> None:
        self.df, self.factor = df, _unit_factor(correlation, cholesky)
        self.vector = Student(df, [ZERO] * len(self.factor), cholesky=self.factor)
        self.element, self.event = Student(df, [ZERO], [[ONE]]), self.vector.event

    def log_density(self, u: Vector) -> Real:
        z = [mp.sign(x - HALF) * _student_score(self.df, x, mp.prec) for x in u]
        return self.vector.log_prob(z) - mp.fsum(self.element.log_prob([x]) for x in z)

    def pair_covariance(self, i: int, j: int) -> Real:
        """Only where the rule is short."""
        if self.df < 4 or {i, j} != {0, 1}:
            return None
        return _student_covariance(self.df, self.factor[1][0])

    def entropy(self) -> Real:
        return self.vector.entropy() - len(self.factor) * self.element.entropy()


class Archimedean(Copula):
    ops: tuple[str, ...] = ("mean", "variance", "covariance")

    def __init__(self, dimension: Real, dependence: Real) -> None:
        self.size, self.theta = int(dimension), dependence
        self.event = (self.size,)
        require(dependence >= self.least())

    def least(self) -> Real:
        raise NotImplementedError

    def cdf(self, u: Vector) -> Real:
        raise NotImplementedError


@lru_cache(maxsize=256)
def _clayton_covariance(theta: Real) -> Real:
    """The integral of the cdf, less 1/4. Over one of its two variables it is hypergeometric."""
    with mp.workdps(QUADRATURE_DIGITS):
        if abs(theta) < 1e-7:  # the next term is below 1e-14 of the first
            return theta / 16 - theta**2 / 32
        b = 1 / abs(theta)
        if theta < 0:
            area = mp.quad(lambda y: y ** (2 * b) * mp.hyp2f1(1 - b, 1, b + 2, y), [0, HALF, 1])
            return b * b / (b + 1) * area - ONE / 4

        def ray(t: Real) -> Real:
            power = t**theta
            return t * (1 + power) ** -b * mp.hyp2f1(b, 3 * b, 1 + 3 * b, power / (1 + power))

        return 2 * mp.quad(ray, [0, exp(-30 * b), exp(-3 * b), 1]) / 3 - ONE / 4


class Clayton(Archimedean):
    ops = Joint.ops

    def least(self) -> Real:
        return -ONE if self.size == 2 else ZERO

    def _base(self, u: Vector) -> Real:
        return mp.fsum(x**-self.theta for x in u) - self.size + 1

    def cdf(self, u: Vector) -> Real:
        return max(self._base(u), ZERO) ** (-1 / self.theta) if self.theta else mp.fprod(u)

    def log_density(self, u: Vector) -> Real:
        if not self.theta:
            return ZERO
        if (base := self._base(u)) <= 0:
            return -INF
        terms = (log1p(k * self.theta) - (self.theta + 1) * mp.log(x) for k, x in enumerate(u))
        return mp.fsum(terms) - (self.size + 1 / self.theta) * mp.log(base)

    def pair_covariance(self, i: int, j: int) -> Real:
        return _clayton_covariance(self.theta)

    def entropy(self) -> Real:
        steps = [1 + k * self.theta for k in range(self.size)]
        power = 1 + self.size * self.theta
        return mp.fsum(power / x - mp.log(x) - 1 - self.theta for x in steps)


@lru_cache(maxsize=256)
def _gumbel_covariance(theta: Real) -> Real:
    """From Pickands' function, as for any copula of extreme values."""
    with mp.workdps(QUADRATURE_DIGITS):
        cuts = [0, *(HALF / (1 + n / theta) for n in (30, 3)), HALF]
        area = mp.quad(lambda t: (1 + (t**theta + (1 - t) ** theta) ** (1 / theta)) ** -2, cuts)
        return 2 * area - ONE / 4


class Gumbel(Archimedean):
    def least(self) -> Real:
        return ONE

    def _total(self, u: Vector) -> Real:
        return mp.fsum((-mp.log(x)) ** self.theta for x in u)

    def cdf(self, u: Vector) -> Real:
        return exp(-(self._total(u) ** (1 / self.theta)))

    def log_density(self, u: Vector) -> Real:
        """By the Stirling numbers of Hofert, Mächler and McNeil (2012), whose terms alternate."""
        with mp.extradps(20 * self.size):
            d, theta, total = self.size, self.theta, self._total(u)
            root = total ** (1 / theta)
            polynomial = mp.fsum(
                (-1) ** (d - k) * root**k * theta**-j * mp.stirling1(d, j) * mp.stirling2(j, k)
                for k in range(1, d + 1)
                for j in range(k, d + 1)
            )
            slopes = mp.fprod(theta * (-mp.log(x)) ** (theta - 1) / x for x in u)
            return mp.log(polynomial * slopes / total**d) - root

    def pair_covariance(self, i: int, j: int) -> Real:
        return ZERO if self.theta == 1 else _gumbel_covariance(self.theta)


@lru_cache(maxsize=256)
def _frank_covariance(theta: Real) -> Real:
    """From the first two Debye functions."""
    with mp.workdps(QUADRATURE_DIGITS + 10):
        cuts = [0, *(1 / (1 + theta / n) for n in (3, 100)), 1]
        return ONE / 12 - mp.quad(lambda s: (1 - 2 * s) * s / mp.expm1(theta * s), cuts)


class Frank(Archimedean):
    def least(self) -> Real:
        return -INF if self.size == 2 else ZERO

    def _argument(self, u: Vector) -> Real:
        """Within exp(-dependence) of 1 at the worst, so the callers add digits."""
        product = mp.fprod(mp.expm1(-self.theta * x) for x in u)
        return -product / mp.expm1(-self.theta) ** (self.size - 1)

    def cdf(self, u: Vector) -> Real:
        with mp.extradps(int(abs(self.theta) / 2)):
            return -mp.log1p(-self._argument(u)) / self.theta if self.theta else mp.fprod(u)

    def log_density(self, u: Vector) -> Real:
        if not self.theta:
            return ZERO
        with mp.extradps(int(abs(self.theta) / 2)):
            z, d = self._argument(u), self.size
            polylog = mp.fsum(
                mp.factorial(k - 1) * mp.stirling2(d, k) * (z / (1 - z)) ** k
                for k in range(1, d + 1)
            )
            slopes = mp.fprod(self.theta / mp.expm1(self.theta * x) for x in u)
            return mp.log(polylog * slopes / self.theta)

    def pair_covariance(self, i: int, j: int) -> Real:
        return mp.sign(self.theta) * _frank_covariance(abs(self.theta)) if self.theta else ZERO
