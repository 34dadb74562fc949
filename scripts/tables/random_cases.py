"""Random parameter sets, for hunting errors beyond the listed ones."""

import random
from collections.abc import Iterator

from .cases import Case, Value, listed_cases
from .floats import F32, F64, Dtype

LOGARITHMS = ("logits", "log_rate", "log_mean")
LOGARITHMIC_LOC = ("log_normal", "logit_normal", "ordered_logistic", "ordered_probit")
SIGNED = ("loc", "skew", "shift", "index", "low", "values")
# Parameters that have a sign in one family only, with the decades that they reach.
SIGNED_IN = {("noncentral_t", "noncentrality"): 4, ("generalized_gamma", "power"): 6}
# The stated limits of parameters, or less where a true value would take too long.
RANGES = {
    ("conway_maxwell_poisson", "decay"): (0.5, 30),
    ("conway_maxwell_poisson", "log_rate"): (-800, 4),
    ("conway_maxwell_poisson", "rate"): (0, 50),
    ("generalized_hyperbolic", "index"): (-10, 10),
    ("irwin_hall", "count"): (1, 200),
    ("kolmogorov_smirnov", "count"): (1, 40),
    ("kolmogorov_smirnov_one_sided", "count"): (1, 500),
    ("mann_whitney", "count1"): (1, 30),
    ("mann_whitney", "count2"): (1, 30),
    ("polya_gamma", "concentration"): (1 / 64, 100),
    ("polya_gamma", "tilt"): (-100, 100),
    ("signed_rank", "count"): (1, 100),
    ("sinh_arcsinh", "skew"): (-5, 5),
    ("sinh_arcsinh", "tailweight"): (1 / 64, 8),
    ("stable", "skew"): (-1, 1),
    ("stable", "stability"): (0.5, 2),
    ("tweedie", "power"): (1.0625, 1.9375),
    ("wiener_first_passage", "boundary"): (1 / 64, 64),
    ("wiener_first_passage", "drift"): (-64, 64),
}
GROUPS = (2, 3, 4, 7, 12, 30, 100)  # few, since each takes long to prepare


class Draws:
    def __init__(self, source: random.Random, dtype: Dtype, ordinary: bool) -> None:
        self.source, self.dtype, self.ordinary = source, dtype, ordinary

    def positive(self, most: float = 15) -> float:
        """Log-uniform, up to 10^most."""
        low, high = (-1, min(most, 1.5)) if self.ordinary else (-8, most)
        return self.dtype.round(10 ** self.source.uniform(low, high))

    def signed(self, most: float = 15) -> float:
        return self.source.choice((-1, 1)) * self.positive(most)

    def count(self) -> int:
        most = 8 if self.ordinary else 53 if self.dtype is F64 else 24
        return int(2 ** self.source.uniform(0, most))

    def part(self, total: int) -> int:
        part = int(total ** self.source.random())
        return self.source.choice((part, total - part, self.source.randint(0, total)))

    def chance(self) -> float:
        p = self.positive(0) / 2
        return min(self.dtype.round(self.source.choice((p, 1 - p))), self.dtype.step(1, -1))

    def above(self, x: float) -> float:
        return max(self.dtype.round(x + self.positive()), self.dtype.round(x + abs(x) * 1e-6))

    def scalar(self, family: str, name: str) -> float:
        if (family, name) in RANGES:
            return self.dtype.round(self.source.uniform(*RANGES[family, name]))
        if name in ("bias", "resultant"):
            return self.chance()
        if (family, name) == ("log_uniform", "low"):
            return self.positive()
        if (family, name) in SIGNED_IN:
            return self.signed(SIGNED_IN[family, name])
        if family == "zeta":
            return max(self.dtype.round(1 + self.positive(3)), self.dtype.step(1, 1))
        if (family, name) == ("generalized_normal", "power"):
            return max(self.positive(8), self.dtype.round(0.05))
        if name == "log_scale":  # the scale itself stays a float
            return self.signed(0.7 if self.ordinary else 2.8 if self.dtype is F64 else 1.9)
        if name in LOGARITHMS or (name == "loc" and family in LOGARITHMIC_LOC):
            return self.signed(0.7 if self.ordinary else 2.9)
        if name in ("tail", "cutpoints"):
            return self.signed(0.3 if self.ordinary else 2.9)
        if name == "probs" and family != "categorical":
            return self.chance()
        return self.signed() if name in SIGNED else self.positive()

    def params(self, model: Case) -> dict[str, Value]:
        """Parameters with the names and kinds of the model's."""
        if model.family.endswith("hypergeometric"):
            odds = {"odds": self.positive(6)} if "odds" in model.params else {}
            total = self.source.randint(1, 200) if odds else self.count()
            return {
                "population": total,
                "successes": self.part(total),
                "draws": self.part(total),
                **odds,
            }
        if model.family == "beta" and "mean" in model.params:
            mean = self.chance()
            return {
                "mean": mean,
                "std_dev": self.dtype.round(0.99 * self.chance() * (mean * (1 - mean)) ** 0.5),
            }
        if model.family == "discrete_uniform":
            low = self.source.choice((-1, 1)) * (self.count() // 2)
            return {"low": low, "high": low + self.count() // 2}
        if model.family == "studentized_range":
            return {"groups": self.source.choice(GROUPS), "df": max(self.positive(), 0.125)}
        if "steepness" in model.params:
            steepness, lean = self.positive(), self.source.choice((-1, 1)) * self.chance()
            skew = self.dtype.round(steepness * lean * (1 - 1e-6))
            return {
                "loc": self.signed(),
                "scale": self.positive(),
                **{
                    name: self.scalar(model.family, name)
                    for name in ["index"]
                    if name in model.params
                },
                "steepness": steepness,
                "skew": skew,
            }
        params: dict[str, Value] = {}
        last = 0.0
        for name, value in model.params.items():
            if isinstance(value, int):
                limits = RANGES.get((model.family, name))
                params[name] = int(self.source.uniform(*limits)) if limits else self.count()
            elif isinstance(value, list):
                xs = [self.scalar(model.family, name) for _ in range(self.source.randint(1, 8))]
                params[name] = sorted(set(xs)) if name == "cutpoints" else xs
            else:
                ordered = name in ("mode", "high")
                last = self.above(last) if ordered else self.scalar(model.family, name)
                params[name] = last
        return params


def random_cases(family: str, seed: int, count: int) -> Iterator[Case]:
    """Every other set is ordinary, and a quarter are f32."""
    source = random.Random(f"{family} {seed}")
    models = {tuple(case.params): case for case in listed_cases() if case.family == family}
    for index in range(count):
        dtype = F32 if source.random() < 0.25 else F64
        model = source.choice(list(models.values()))
        yield Case(family, dtype, Draws(source, dtype, index % 2 == 0).params(model))
