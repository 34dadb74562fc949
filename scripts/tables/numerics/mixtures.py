"""Gamma and beta laws whose first shape is raised by a Poisson count.

Short sums run by recurrences that only add, in `decimal` for speed. The terms of a long sum are
a smooth hump, of which a few dozen samples give the total.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext

from mpmath import mp

from .incomplete import beta_tails, gamma_tails, log_beta_kernel, log_gamma_kernel, to_decimal
from .inversion import inverted_tails
from .reals import ZERO, Real, Tails, decades, exp, from_lower, from_upper, times
from .trapezoid import depth, log_strided

LONG = 3000  # the index of the largest term, past which a recurrence is the slower way
LONG_TAIL = 40_000  # the same where each sample is a continued fraction


def log_poisson(j: Real, rate: Real) -> Real:
    return times(j, mp.log(rate)) - rate - mp.loggamma(j + 1)


def room_for(size: Real) -> AbstractContextManager[None]:
    """More digits, so that logarithms of this size keep those after the point."""
    manager: AbstractContextManager[None] = mp.extradps(40 * (decades(1 + abs(size)) // 40))
    return manager


def tails_from(log_tail: Callable[[bool], Real], upper: bool) -> Tails:
    """Both tails from the one that is guessed to be smaller, or else from the other."""
    tail = log_tail(upper)
    if tail > -0.01:
        upper = not upper
        tail = log_tail(upper)
    return from_upper(tail) if upper else from_lower(tail)


def _log(x: Decimal) -> Real:
    shift = x.adjusted()
    numerator, denominator = x.scaleb(-shift).as_integer_ratio()
    return mp.log(mp.mpf(numerator) / denominator) + shift * mp.ln10


@dataclass
class Mixture:
    """At one point, the laws of shape `shape + j` with Poisson weights, for j from `first`.

    The cdf falls by kernel(a) / a from shape a to a + 1, and the kernel grows by the factor
    `gain / a + slope`.
    """

    shape: Real
    rate: Real
    log_kernel: Callable[[Real], Real]
    tails: Callable[[Real], Tails]
    gain: Real
    slope: Real = ZERO
    first: Real = ZERO

    def peak(self) -> Real:
        """About where the weighted kernel is largest."""
        linear = self.shape - self.rate * self.slope
        constant = self.rate * (self.gain + self.slope * self.shape)
        root = mp.sqrt(linear**2 + 4 * constant)
        return 2 * constant / (root + linear) if linear > 0 else (root - linear) / 2

    def _width(self, j: Real) -> Real:
        a = self.shape + j
        return 1 / mp.sqrt(1 / j + self.gain / (a * (self.gain + self.slope * a)))

    def _start(self, peak: Real, below: bool) -> Real:
        """An index beside the peak from which on, outward, the terms are negligible."""
        reach = mp.sqrt(2 * depth() * (peak + 1))
        return self.first + mp.floor(max(peak - reach, 0) if below else peak + reach + depth() / 2)

    def _recur(self, start: Real, upward: bool, step: Real = None) -> Real:
        """log of the sum over its term at `start`.

        The terms are kernels, or tails if `step` is kernel / shape over the tail at `start`.
        """
        with localcontext(prec=mp.dps, Emax=MAX_EMAX, Emin=MIN_EMIN):
            inputs = (start, self.first, self.shape, self.rate, self.gain, self.slope)
            j, first, shape, rate, gain, slope = map(to_decimal, inputs)
            term = total = Decimal(1)
            change, negligible = to_decimal(step or ZERO), Decimal(10) ** -int(depth() / 2)
            while term > negligible * total and (upward or j > first + Decimal("0.5")):
                if upward:
                    a = shape + j
                    j += 1
                    weight, growth = rate / j, gain + slope * a
                    if step is None:
                        term *= weight * growth / a
                    else:
                        term, change = weight * (term + change), change * weight * growth / (a + 1)
                else:
                    weight = j / rate
                    j -= 1
                    a = shape + j
                    change *= weight * (a + 1) / (gain + slope * a)
                    term = weight * term + change
                total += term
            return _log(total)

    def log_kernels(self) -> Real:
        def log_term(j: Real) -> Real:
            return log_poisson(j, self.rate) + self.log_kernel(self.shape + j)

        peak = self.peak()
        if peak > LONG:
            return log_strided(log_term, peak, self._width(peak))
        start = self._start(peak, True)
        return log_term(start) + self._recur(start, True)

    def log_tail(self, upper: bool) -> Real:
        def log_term(j: Real) -> Real:
            return log_poisson(j, self.rate) + self.tails(self.shape + j)[upper]

        if not self.rate:
            return log_term(self.first)
        peak = max(self.peak(), self.rate) if upper else min(self.peak(), self.rate)
        if peak > LONG_TAIL:
            return log_strided(log_term, peak, self._width(peak))
        start = self._start(peak, upper)
        a = self.shape + start
        tail = self.tails(a)[upper]
        step = exp(self.log_kernel(a) - tail) / a
        return log_poisson(start, self.rate) + tail + self._recur(start, upper, step)


def _gammas(shape: Real, rate: Real, x: Real) -> Mixture:
    return Mixture(shape, rate, lambda a: log_gamma_kernel(a, x), lambda a: gamma_tails(a, x), x)


def log_noncentral_gamma_kernel(shape: Real, rate: Real, x: Real) -> Real:
    """log of x times the density."""
    with room_for(x + shape):
        return _gammas(shape, rate, x).log_kernels()


def noncentral_gamma_tails(shape: Real, rate: Real, x: Real) -> Tails:
    with room_for(x + shape):
        mixture = _gammas(shape, rate, x)
        if mixture.peak() <= LONG:
            return tails_from(mixture.log_tail, x > shape + rate)
        rest = rate / mixture.peak()
        return inverted_tails(
            lambda s: s * (rate / (1 - s) - x) - shape * mp.log(1 - s),
            1 - rest,
            (2 * rate / rest + shape) / rest**2,
        )


def betas(alpha: Real, beta: Real, rate: Real, x: Real, y: Real, first: Real = ZERO) -> Mixture:
    """y = 1 - x is given, since either may be tiny."""
    return Mixture(
        alpha,
        rate,
        lambda a: log_beta_kernel(a, beta, x, y),
        lambda a: beta_tails(a, beta, x, y),
        x * beta,
        x,
        first,
    )


def poisson_rule(rate: Real) -> list[tuple[Real, Real]]:
    """(count, weight) pairs for the expectation of a smooth function of a Poisson count."""
    reach = mp.sqrt(2 * depth() * rate)
    stride = max(1, int(mp.sqrt(rate) / 4))
    counts = range(int(max(rate - reach, 0)), int(rate + reach + depth() / 2), stride)
    weights = [exp(log_poisson(mp.mpf(j), rate)) for j in counts]
    total = mp.fsum(weights)
    return [(mp.mpf(j), weight / total) for j, weight in zip(counts, weights)]
