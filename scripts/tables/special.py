"""The table of special functions."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import product

from mpmath import mp

from .floats import F64, shortened
from .law import Law
from .laws.beta import Beta
from .laws.gamma import GammaPower
from .laws.noncentral import noncentral_chi_squared
from .laws.normal import StandardNormal
from .numerics import gaussian
from .numerics.bessel import log_bessel_i, log_bessel_k
from .numerics.hurwitz import hurwitz_zeta
from .numerics.reals import HALF, NAN, ZERO, Precision, Real, exp, log_beta, softplus
from .numerics.roots import last_positive
from .probes import Probes
from .quantiles import Level, quantile
from .wants import Want, largest_move, relative, want

BOUND = 1e-13

Inputs = Sequence[float]


def _grid(low: float, high: float, count: int) -> list[float]:
    return [shortened(low + (high - low) * (i + 0.37) / count, 5) for i in range(count)]


def _powers(low: float, high: float, count: int) -> list[float]:
    """Spread evenly between 10^low and 10^high."""
    return [shortened(float(mp.power(10, x)), 3) for x in _grid(low, high, count)]


def _signed(xs: list[float]) -> list[float]:
    return [*xs, *(-x for x in xs)]


def _single(xs: Iterable[float]) -> list[Inputs]:
    return [(x,) for x in sorted(set(xs))]


def _trigamma(x: Real) -> Real:
    return mp.psi(1, x) if x > 0 else (mp.pi / mp.sinpi(x)) ** 2 - mp.psi(1, 1 - x)


def _erfc(x: Real) -> Real:
    return 2 * exp(gaussian.log_sf(x * mp.sqrt(2)))


def _inverse(law: Law, p: Real, upper: bool) -> Real:
    return quantile(law, Level(mp.log(p), upper)) if 0 <= p <= 1 else NAN


def _erf_inv(y: Real) -> Real:
    return mp.sign(y) * _inverse(GammaPower(HALF, 2), abs(y), False)


def _erfc_inv(y: Real) -> Real:
    return _inverse(StandardNormal(), y / 2, True) / mp.sqrt(2)


def _erfcx_inv(y: Real) -> Real:
    low, high = (ZERO, 1 / y) if y < 1 else (-mp.sqrt(mp.log(y)), ZERO)
    return last_positive(lambda x: gaussian.erfcx(x) - y, low, high)


def _bessel(order: int) -> Callable[[Real], Real]:
    return lambda x: mp.sign(x) ** order * mp.besseli(order, abs(x)) * mp.exp(-abs(x))


def _incomplete(
    name: str, family: Callable[..., Law], shapes: list[Inputs]
) -> Iterator[tuple[str, Callable[..., Real], list[Inputs]]]:
    """The six functions of one regularised integral."""
    make = cache(family)
    points: list[Inputs] = []
    for shape in shapes:
        law = make(*map(mp.mpf, shape))
        probes = Probes(law, F64, partial(quantile, law))
        depths = [(-2000, False), (-90, False), (-5, False), (-0.8, False)]
        depths += [(-2, True), (-20, True), (-680, True)]
        xs = {probes.at(mp.mpf(depth), upper) for depth, upper in depths}
        points += [(*shape, x) for x in sorted(xs | {probes.near(law.centre)})]
    points += [(*shapes[0], 0.0), (*shapes[0], float(make(*map(mp.mpf, shapes[0])).high))]
    levels: list[Inputs] = [
        (*s, p) for s in shapes for p in (1e-300, 1e-25, 1e-4, 0.2, 0.5, 0.93, 0.999999)
    ]
    levels += [(*shapes[0], 0.0), (*shapes[0], 1.0)]

    def side(letter: str, upper: bool) -> Iterator[tuple[str, Callable[..., Real], list[Inputs]]]:
        def log_tail(*args: Real) -> Real:
            law = make(*args[:-1])
            return law.tails(args[-1])[upper] if law.contains(args[-1]) else NAN

        yield f"{name}_{letter}", lambda *args: exp(log_tail(*args)), points
        yield f"ln_{name}_{letter}", log_tail, points
        yield f"{name}_{letter}_inv", lambda *a: _inverse(make(*a[:-1]), a[-1], upper), levels

    yield from side("p", False)
    yield from side("q", True)


GAMMA_SHAPES = [2.5, 1e-300, 1e-15, 1e-8, 1e-3, 0.1, 0.5, 0.99, 1, 1.5, 6, 9.9, 15, 24, 50, 99.5]
GAMMA_SHAPES += [300, 1500, 1e4, 1e6, 1e9, 1e12, 1e15, 1e20]
BETA_SHAPES: list[Inputs] = [(2, 3.5), (0.5, 0.5), (1, 1), (0.7, 0.2), (1, 40), (8, 0.5), (30, 45)]
BETA_SHAPES += [(200, 2), (0.1, 500), (150, 900), (1e-8, 1e-8), (1e-8, 2.5), (20, 1e-3)]
BETA_SHAPES += [(1e-3, 1e6), (1e15, 1e-8), (2, 1e15), (1e8, 0.5), (60, 1e9), (3e3, 5e3), (1e5, 1e5)]
BETA_SHAPES += [(1e4, 1e12), (3e8, 1e8), (1e15, 4e14), (1e-100, 3)]


def _marcum_q(order: Real, a: Real, b: Real) -> Real:
    return exp(noncentral_chi_squared(2 * order, a * a).tails(b * b)[1])


def _of_real_order() -> Iterator[tuple[str, Callable[..., Real], list[Inputs]]]:
    def briefly(function: Callable[..., Real]) -> Callable[..., Real]:
        """These sums are long, and none of them cancels."""
        return lambda *args: mp.workdps(Precision.digits())(function)(*args)

    orders = [0, 1e-8, 0.3, 0.5, 1, 2.5, 7, 19.6, 35, 49, 51, 199, 1500, 1e6, 1e15]
    xs = [1e-100, 1e-8, 0.02, 0.7, 1.9, 2.1, 6, 17, 34, 49, 51, 240, 800, 1e4, 1e7, 1e16, 1e300]
    pairs: list[Inputs] = [*product(orders, xs), (0, 0), (2.5, 0), (1, 1e-300), (40, 5e-324)]
    yield "ln_bessel_i", log_bessel_i, pairs
    yield "ln_bessel_k", briefly(log_bessel_k), [*pairs, *product((-0.3, -4, -60.5), xs[1::3])]
    triples: list[Inputs] = [(1, 2, 0), (1, 0, 0)]
    for order, a in product((1e-3, 0.5, 1, 3.7, 60, 1e4), (0, 1e-5, 0.8, 5, 30, 200, 1e6)):
        centre = math.sqrt(2 * order + a * a)
        bs = (centre + offset for offset in (-4, -0.7, 0.1, 2, 9, 25))
        triples += [(order, a, round(b, 3)) for b in bs if b > 0]
    yield "marcum_q", briefly(_marcum_q), triples
    powers = [1 + 1e-12, 1.001, 1.3, 2, 2.5, 4, 7.5, 15, 40, 120, 900, 1e6]
    starts = [1e-100, 1e-6, 0.25, 0.999, 1, 1.5, 2, 6.3, 11, 30, 250, 1e4, 1e9, 1e16, 1e200]
    yield "hurwitz_zeta", briefly(hurwitz_zeta), list(product(powers, starts))


def _functions() -> Iterator[tuple[str, Callable[..., Real], list[Inputs]]]:
    sizes = [1e-300, 1e-8, 0.01, 0.5, 1, 1.0001, 2, 3.7, 9.5, 16, 150, 1e4, 1e8, 1e15, 1e100, 1e300]
    yield "ln_beta", log_beta, [(a, b) for a, b in product(sizes, sizes) if a <= b or b == 3.7]
    wide = _powers(-300, -8, 6) + _powers(-8, 0, 14) + _powers(1, 16, 16) + _powers(16, 308, 6)
    negative = _grid(-12, 0, 22) + [-x for x in _powers(-100, -1, 5)]
    negative += [-0.5, -0.504083, -1.00000001, -2.999999999999, -100.25, -1e6 - 0.3, -1e15 - 0.5]
    zero = [1.4616321449683622, 1.4616321, 1.4616, 1.46, 1.5, 1, 2]
    psi = _single(wide + negative + zero + _grid(0, 20, 40))
    yield "digamma", mp.digamma, psi
    yield "trigamma", _trigamma, psi
    small = _signed(_powers(-300, -8, 4) + _powers(-8, 0, 10))
    errors = [0.0, math.inf, -math.inf, *small, *_grid(-7, 7, 70), *_grid(7, 28, 24)]
    errors += _powers(1.5, 10, 8) + _powers(10, 308, 5) + [-30.0, -1e300]
    yield "erf", mp.erf, _single(errors)
    yield "erfc", _erfc, _single(errors)
    finite = [x for x in errors if math.isfinite(x)]
    yield "erfcx", gaussian.erfcx, _single(finite + _grid(-27, -7, 12))
    tiny = [5e-324, *_powers(-308, -20, 20), *_powers(-20, -1, 24)]
    near_one = [1 - x for x in _powers(-15.9, -1, 14)]
    chances = [0.0, 0.5, 1.0, *tiny, *_grid(0, 1, 40), *near_one]
    yield "erf_inv", _erf_inv, _single(chances + [-p for p in chances[::5]] + [-1.0])
    yield "erfc_inv", _erfc_inv, _single(chances + [2 - p for p in chances[::3]])
    ratios = [p for p in chances[::2] if p > 1e-307] + _grid(1, 5, 12) + _powers(1, 308, 14)
    yield "erfcx_inv", _erfcx_inv, _single(ratios + [2 - p for p in near_one[::2]])
    scores = _single(_signed(errors[::2]) + _grid(-39, -7, 24) + _grid(28, 39, 6))
    yield "normal_cdf", lambda z: exp(gaussian.log_sf(-z)), scores
    yield "normal_log_cdf", lambda z: gaussian.log_sf(-z), scores
    middle = [0.5 + x for x in _signed(_powers(-15, -1, 6))]
    yield (
        "normal_quantile",
        lambda p: _inverse(StandardNormal(), p, False),
        _single(chances + middle),
    )
    yield from _incomplete("gamma", GammaPower, [(a,) for a in GAMMA_SHAPES])
    yield from _incomplete("beta", Beta, BETA_SHAPES)
    arguments = _single([0.0, -0.3, -5.0, -100.0, *wide, *_grid(0, 40, 60), *_grid(40, 800, 8)])
    yield "bessel_i0e", _bessel(0), arguments
    yield "bessel_i1e", _bessel(1), arguments
    heights = [0, 1e-8, 0.06, 0.4, -1, 1.7, 2.5, 3.5, 5, 8, 14, 25, 37]
    slopes = [0, 1e-200, 1e-8, 0.02, 0.15, -0.5, 0.9, 0.99999, 1, 1.3, 4, -30, 1e4, 1e15]
    yield "owens_t", gaussian.owens_t, list(product(heights, slopes))
    sums = [0.0, *small, *_grid(-45, 45, 50), *_signed(_grid(45, 760, 10) + [1e4, 1e308])]
    yield "softplus", softplus, _single(sums)
    yield from _of_real_order()


def _row(function: Callable[..., Real], inputs: Inputs) -> list[Want]:
    def evaluate(xs: Inputs) -> Real:
        return function(*map(mp.mpf, xs))

    value = evaluate(inputs)
    nudges = [
        [(*inputs[:i], y, *inputs[i + 1 :]) for y in F64.neighbours(x)]
        for i, x in enumerate(inputs)
    ]
    move = largest_move(value, relative(value, BOUND, F64), nudges, evaluate)
    return [*map(F64.input, inputs), want(value, move, F64)]


def special_lines() -> Iterator[dict[str, object]]:
    with mp.workdps(Precision.digits(300)):  # shapes go down to 1e-300
        for name, function, inputs in _functions():
            yield {"function": name, "rows": [_row(function, xs) for xs in inputs]}
