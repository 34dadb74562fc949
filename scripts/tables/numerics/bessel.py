"""Logarithms of the modified Bessel functions. mpmath's own give up at large orders."""

from mpmath import mp

from .mixtures import log_noncentral_gamma_kernel, room_for
from .reals import INF, Real, times
from .trapezoid import log_strided


def log_bessel_i(order: Real, x: Real) -> Real:
    if not x:
        return times(order, -INF)
    # The power series is that of a noncentral gamma density.
    with room_for(x + order):
        return log_noncentral_gamma_kernel(order + 1, x / 2, x / 2) + x - mp.log(x / 2)


def log_bessel_k(order: Real, x: Real) -> Real:
    if not x:
        return INF
    with room_for(x + abs(order)):
        peak = mp.asinh(order / x)
        # The step stays short for small x, where the hump is a plateau with steep sides.
        width = 1 / mp.sqrt(mp.hypot(order, x) + 16)
        return log_strided(lambda t: order * t - x * mp.cosh(t), peak, width) - mp.ln2
