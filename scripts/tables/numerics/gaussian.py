"""Integrals of the normal density that keep relative accuracy in any tail."""

from mpmath import mp

from .quadrature import gauss
from .reals import INF, Real, Tails, exp, from_lower, from_upper, log1p, log_sub


def log_density(z: Real) -> Real:
    return -(z * z + mp.log(2 * mp.pi)) / 2


def erfcx(x: Real) -> Real:
    if x < 0 or x * x < mp.prec:
        return exp(x * x) * mp.erfc(x)
    total, term, n, square = mp.mpf(1), mp.mpf(1), 1, 2 * x * x
    while abs(term) > mp.eps:
        term *= -n / square
        total += term
        n += 2
    return total / (x * mp.sqrt(mp.pi))


def log_sf(z: Real) -> Real:
    if z < 0:
        return log1p(-exp(log_sf(-z)))
    if z > 100:
        return -INF if z == INF else mp.log(erfcx(z / mp.sqrt(2)) / 2) - z * z / 2
    return mp.log(mp.erfc(z / mp.sqrt(2)) / 2)


def tails(z: Real) -> Tails:
    return from_upper(log_sf(z)) if z > 0 else from_lower(log_sf(-z))


def log_mass(a: Real, b: Real, width: Real) -> Real:
    """log P(a < Z < b); the width b - a is given, since it may lie below a's last digit."""
    if width * (1 + abs(a)) < mp.sqrt(mp.eps):
        return log_density(a + width / 2) + mp.log(width)
    if a < 0 and b <= -a:
        a, b = -b, -a
    return log_sub(log_sf(a), log_sf(b))


def _owens_t_near(h: Real, a: Real) -> Real:
    """Owen's T for a <= 1 and h a <= 4."""
    rate = -h * h / 2
    return exp(rate) * gauss(lambda t: mp.exp(rate * t * t) / (1 + t * t), 0, a, 36) / (2 * mp.pi)


def log_owens_rest(h: Real, a: Real) -> Real:
    """log(T(h, inf) - T(h, a)), for h, a >= 0."""
    if h * a > 4:
        rate = -h * h / 2
        # The offset from a at which the integrand has fallen by exp(-90).
        end = -90 / rate / (a + mp.sqrt(a * a - 90 / rate))
        area = gauss(lambda s: mp.exp(rate * s * (2 * a + s)) / (1 + (a + s) ** 2), 0, end, 56)
        return rate * (1 + a * a) + mp.log(area / (2 * mp.pi))
    if a <= 1:
        rate = -h * h / 2
        area = gauss(lambda t: mp.exp(rate * t * t) / (1 + t * t), 0, a, 36)
        return rate + mp.log(erfcx(h / mp.sqrt(2)) / 4 - area / (2 * mp.pi))
    return mp.log(_owens_t_near(a * h, 1 / a) - exp(log_sf(a * h)) * mp.erf(h / mp.sqrt(2)) / 2)


def owens_t(h: Real, a: Real) -> Real:
    h, size = abs(h), abs(a)
    if size <= 1 and h * size <= 4:
        return mp.sign(a) * _owens_t_near(h, size)
    return mp.sign(a) * (exp(log_sf(h)) / 2 - exp(log_owens_rest(h, size)))
