"""Writes `tests/tables/pairs.jsonl`: divergences and entropies across families, by quadrature.

Each line has the value, and its derivative as the parameters of `p` and then `q` move at the rates
1, 2, 3 and 4. A pair whose integral does not settle, because it diverges, is left out.
"""

import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mpmath import inf, mp, mpf
from mpmath import log as ln
from mpmath import loggamma as lg

Law = tuple[str, dict[str, float]]
LOGS: dict[str, Callable[..., Any]] = {
    "normal": lambda x, m, s: -(((x - m) / s) ** 2) / 2 - ln(s) - ln(2 * mp.pi) / 2,
    "laplace": lambda x, m, s: -abs(x - m) / s - ln(2 * s),
    "logistic": lambda x, m, s: -2 * ln(2 * mp.cosh((x - m) / s / 2)) - ln(s),
    "gumbel": lambda x, m, s: (m - x) / s - mp.exp(min((m - x) / s, 10**4)) - ln(s),
    "student_t": lambda x, n, m, s: (
        lg((n + 1) / 2) - lg(n / 2) - ln(s * s * n * mp.pi) / 2 - (n + 1) / 2 * ln(1 + ((x - m) / s) ** 2 / n)
    ),
    "uniform": lambda x, a, b: -ln(b - a),
    "exponential": lambda x, r: ln(r) - r * x,
    "gamma": lambda x, a, r: a * ln(r * x) - r * x - lg(a) - ln(x),
    "chi": lambda x, n: (n - 1) * ln(x) - x * x / 2 - (n / 2 - 1) * ln(2) - lg(n / 2),
    "chi_squared": lambda x, n: LOGS["gamma"](x, n / 2, mpf(0.5)),
    "half_normal": lambda x, s: LOGS["normal"](x, 0, s) + ln(2),
    "inverse_gamma": lambda x, a, s: LOGS["gamma"](1 / x, a, s) - 2 * ln(x),
    "nakagami": lambda x, a, w: LOGS["gamma"](x * x, a, a / w) + ln(2 * x),
    "rayleigh": lambda x, s: ln(x / s / s) - (x / s) ** 2 / 2,
    "weibull": lambda x, k, s: ln(k / x) + k * ln(x / s) - (x / s) ** k,
    "frechet": lambda x, k, s: ln(k / x) - k * ln(x / s) - (x / s) ** -k,
    "log_normal": lambda x, m, s: LOGS["normal"](ln(x), m, s) - ln(x),
    "pareto": lambda x, k, s: ln(k / x) - k * ln(x / s),
    "beta": lambda x, a, b: (a - 1) * ln(x) + (b - 1) * ln(1 - x) + lg(a + b) - lg(a) - lg(b),
    "inverse_gaussian": lambda x, m, a: ln(a / 2 / mp.pi / x**3) / 2 - a * (x / m - 1) ** 2 / 2 / x,
}  # fmt: skip
LAWS: list[Law] = [
    ("normal", {"loc": 0.5, "scale": 1.25}),
    ("laplace", {"loc": 0.375, "scale": 0.75}),
    ("logistic", {"loc": -1, "scale": 0.5}),
    ("gumbel", {"loc": 0.25, "scale": 2}),
    ("student_t", {"df": 9, "loc": 1, "scale": 1.5}),
    ("uniform", {"low": 0.125, "high": 0.75}),
    ("exponential", {"rate": 1.5}),
    ("gamma", {"concentration": 7.5, "rate": 3}),
    ("chi", {"df": 8}),
    ("chi_squared", {"df": 15}),
    ("half_normal", {"scale": 2}),
    ("inverse_gamma", {"concentration": 6, "scale": 5}),
    ("nakagami", {"concentration": 4, "spread": 2}),
    ("rayleigh", {"scale": 1.5}),
    ("weibull", {"concentration": 1.5, "scale": 2}),
    ("frechet", {"concentration": 5, "scale": 1}),
    ("log_normal", {"loc": 0.25, "scale": 0.5}),
    ("pareto", {"concentration": 6, "scale": 0.0625}),
    ("beta", {"alpha": 7, "beta": 2.5}),
    ("inverse_gaussian", {"mean": 2, "concentration": 5}),
]


def ends(name: str, params: list[Any]) -> list[Any]:
    if name in [law[0] for law in LAWS[:5]]:
        return [-inf, inf]
    special = {"uniform": params, "pareto": [params[-1], inf], "beta": [0, 1]}
    return special.get(name, [0, inf])


def integral(laws: tuple[Law, ...], shift: Any) -> Any:
    rates = itertools.count(1)
    sides = [(name, [x + shift * next(rates) for x in own.values()]) for name, own in laws]
    (low, high), (least, most) = ends(*sides[0]), ends(*sides[-1])
    if low < least or high > most:
        return inf

    def term(x: Any) -> Any:
        logs = [LOGS[name](x, *params) for name, params in sides]
        gap = logs[0] - logs[1] if len(logs) == 2 else -logs[0]
        return mp.exp(logs[0]) * gap if logs[0] > -1000 and mp.isfinite(gap) else 0

    cuts = [-30, -4, 1, 5, 40] + [params[0] for name, params in sides if name == "laplace"]
    points = [low, *sorted(x for x in cuts if low < x < high), high]
    value, error = mp.quad(term, points, error=True, maxdegree=7)
    return value if error < 1e-21 and value < 1e6 else None


def main() -> None:
    mp.dps, step, lines = 26, mpf(1e-8), []
    for laws in [*((law,) for law in LAWS), *itertools.permutations(LAWS, 2)]:
        value = integral(laws, mpf(0))
        near = [integral(laws, shift) for shift in (step, -step) if value not in (None, inf)]
        if value is not None and None not in near:
            specs = [{"family": name, "params": params} for name, params in laws]
            line = {"specs": specs, "value": float(value) if near else "inf"}
            if near and inf not in near:
                line["slope"] = float((near[0] - near[1]) / (2 * step))
            lines.append(json.dumps(line, separators=(",", ":")) + "\n")
    (Path(__file__).parents[1] / "tests/tables/pairs.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
