"""Random parameter sets, for hunting errors beyond the listed ones."""

import random
from collections.abc import Iterator

from .cases import Case, Value, listed_cases
from .floats import F32, F64, Dtype

LOGARITHMS = ("logits", "log_rate", "log_mean")
LOGARITHMIC_LOC = ("log_normal", "logit_normal", "ordered_logistic")
SIGNED = ("loc", "skew", "low", "values")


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
        if model.family == "hypergeometric":
            total = self.count()
            return {"population": total, "successes": self.part(total), "draws": self.part(total)}
        if model.family == "discrete_uniform":
            low = self.source.choice((-1, 1)) * (self.count() // 2)
            return {"low": low, "high": low + self.count() // 2}
        params: dict[str, Value] = {}
        last = 0.0
        for name, value in model.params.items():
            if isinstance(value, int):
                params[name] = self.count()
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
