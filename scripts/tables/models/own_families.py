"""Families that the tests define from outside the crate. Each value is an integral or a sum."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import mpmath as mp

LogDensity = Callable[..., Any]


def own_gompertz(x: Any, concentration: Any, rate: Any) -> Any:
    return mp.log(concentration * rate) + rate * x - concentration * mp.expm1(rate * x)


def own_pert(x: Any, low: Any, mode: Any, high: Any, concentration: Any) -> Any:
    width = high - low
    a, b = concentration * (mode - low) / width, concentration * (high - mode) / width
    powers = a * mp.log((x - low) / width) + b * mp.log((high - x) / width)
    return powers - mp.log(width * mp.beta(a + 1, b + 1))


def own_nakagami(x: Any, concentration: Any, spread: Any) -> Any:
    y = concentration * x * x / spread
    return mp.log(2 / x) + concentration * mp.log(y) - y - mp.loggamma(concentration)


def own_generalized_hyperbolic(
    x: Any, loc: Any, scale: Any, index: Any, steepness: Any, skew: Any
) -> Any:
    z, root = (x - loc) / scale, mp.sqrt(steepness**2 - skew**2)
    length = mp.sqrt(1 + z * z)
    shape = mp.besselk(index - 0.5, steepness * length) * (length / steepness) ** (index - 0.5)
    total = mp.sqrt(2 * mp.pi) * mp.besselk(index, root) * scale / root**index
    return mp.log(shape / total) + skew * z


@cache
def conway_maxwell_total(rate: Any, decay: Any, _digits: int) -> Any:
    return mp.fsum(rate**k / mp.factorial(k) ** decay for k in range(1000))


def own_conway_maxwell_poisson(k: Any, rate: Any, decay: Any) -> Any:
    total = conway_maxwell_total(rate, decay, mp.mp.dps)
    return k * mp.log(rate) - decay * mp.loggamma(k + 1) - mp.log(total)


@dataclass(frozen=True)
class Case:
    """`cuts` run from one end of the mass to the other, through the points that are tabulated."""

    log: LogDensity
    params: dict[str, float]
    cuts: list[float]
    is_count: bool = False


CASES = [
    Case(own_gompertz, {"concentration": 0.01, "rate": 0.1}, [0, 1e-9, 20, 45, 60, 80, 110]),
    Case(own_gompertz, {"concentration": 30.0, "rate": 2e6}, [0, 1e-12, 1e-8, 1e-7, 1e-6, 2e-6]),
    Case(
        own_pert,
        {"low": 1.0, "mode": 2.0, "high": 6.0, "concentration": 4.0},
        [1, 1.001, 2, 4, 5.99, 6],
    ),
    Case(own_nakagami, {"concentration": 0.7, "spread": 3.0}, [0, 1e-8, 1, 3, 12, 40]),
    Case(own_nakagami, {"concentration": 400.0, "spread": 1.0}, [0, 0.8, 0.98, 1.02, 1.2, 2]),
    Case(
        own_generalized_hyperbolic,
        {"loc": 3.0, "scale": 2.0, "index": 1.25, "steepness": 1.5, "skew": -0.5},
        [-400, -40, 0, 3, 6, 40, 200],
    ),
    Case(
        own_conway_maxwell_poisson, {"rate": 4.0, "decay": 0.5}, [0, 1, 10, 16, 30, 90, 999], True
    ),
    Case(own_conway_maxwell_poisson, {"rate": 0.5, "decay": 2.5}, [0, 1, 2, 8, 999], True),
]


def line(case: Case) -> dict[str, object]:
    params, points = [mp.mpf(value) for value in case.params.values()], case.cuts[1:-1]

    @cache
    def log(x: Any) -> Any:
        return case.log(x, *params)

    def piece(i: int, factor: Callable[[Any], Any]) -> Any:
        low, high = case.cuts[i], case.cuts[i + 1]
        if case.is_count:
            counts = range(int(low) + (i > 0), int(high) + 1)
            return mp.fsum(factor(k) * mp.exp(log(k)) for k in counts)

        # The rule's tolerance is absolute, so the integrand is scaled to about 1.
        def term(share: Any) -> Any:
            x = low + (mp.mpf(high) - low) * share
            return factor(x) * mp.exp(log(x)) if low < x < high else 0

        unit = max(abs(term(mp.mpf(share))) for share in (1e-6, 0.3, 0.7, 1 - 1e-6))
        scaled = mp.quad(lambda share: term(share) / unit, mp.linspace(0, 1, 5))
        return scaled * unit * (mp.mpf(high) - low)

    def mean(factor: Callable[[Any], Any]) -> Any:
        return mp.fsum(piece(i, factor) for i in range(len(points) + 1))

    def central(centre: Any, order: int) -> Any:
        return mean(lambda x: (x - centre) ** order)

    def slope(x: float, place: int) -> Any:
        def moved(value: Any) -> Any:
            return case.log(mp.mpf(x), *params[:place], value, *params[place + 1 :])

        return mp.diff(moved, params[place])

    masses = [piece(i, lambda _: 1) for i in range(len(points) + 1)]
    assert abs(mp.fsum(masses) - 1) < 1e-20, case
    centre = mean(lambda x: x)
    second, third, fourth = (central(centre, order) for order in (2, 3, 4))
    values = {
        "log_prob": [log(mp.mpf(x)) for x in points],
        "cdf": [mp.fsum(masses[: i + 1]) for i in range(len(points))],
        "sf": [mp.fsum(masses[i + 1 :]) for i in range(len(points))],
        "mean": [centre],
        "variance": [second],
        "skewness": [third / second**1.5],
        "kurtosis": [fourth / second**2 - 3],
        "entropy": [mean(lambda x: -log(x))],
    }
    slopes = {name: [slope(x, place) for x in points] for place, name in enumerate(case.params)}
    return {
        "spec": {"family": case.log.__name__, "params": case.params},
        "x": points,
        "values": {name: [float(value) for value in own] for name, own in values.items()},
        "gradient": {name: [float(value) for value in own] for name, own in slopes.items()},
    }


def own_family_lines() -> Iterator[dict[str, object]]:
    with mp.workdps(30):
        yield from map(line, CASES)
