"""Vector laws that are made from other laws."""

import math
from typing import Any

from mpmath import mp

from ...numerics.matrices import Vector
from ...numerics.reals import INF, ZERO, Real, exp, log_sum, sigmoid
from ..arrays import Array, Shape, flat
from .copulas import Copula
from .joint import Joint
from .transforms import Monotone, VectorMap


class Independent(Joint):
    ops = ("mean", "variance", "entropy")

    def __init__(self, parts: list[Any], shape: Shape) -> None:
        self.parts, self.discrete = parts, parts[0].discrete
        self.inner: Shape = getattr(parts[0], "event", ())
        self.constrained = getattr(parts[0], "constrained", False)
        self.event, self.size = (*shape, *self.inner), math.prod(self.inner)

    def log_prob(self, x: Any) -> Real:
        values = Array(self.event, flat(x)).grouped(len(self.inner)).items
        return mp.fsum(law.log_prob(y) for law, y in zip(self.parts, values, strict=True))

    def mean(self, i: int) -> Real:
        law = self.parts[i // self.size]
        return law.mean(i % self.size) if self.inner else law.moments().mean

    def covariance(self, i: int, j: int) -> Real:
        law = self.parts[i // self.size]
        if i // self.size != j // self.size:
            return ZERO
        return (
            law.covariance(i % self.size, j % self.size) if self.inner else law.moments().variance
        )

    def entropy(self) -> Real:
        return mp.fsum(law.entropy() for law in self.parts)


class Joined(Joint):
    """A copula with continuous marginals."""

    ops: tuple[str, ...] = ("mean", "variance")

    def __init__(self, copula: Copula, *marginals: Any) -> None:
        self.copula, self.apart = copula, Independent(list(marginals), copula.event)
        self.event = copula.event
        if "entropy" in copula.ops:
            self.ops += ("entropy",)

    def log_prob(self, x: Vector) -> Real:
        if (apart := self.apart.log_prob(x)) == -INF:
            return apart
        with mp.extradps(200):  # for uniforms next to 1
            tails = [law.tails(y) for law, y in zip(self.apart.parts, x, strict=True)]
            return apart + self.copula.log_density([sigmoid(a - b) for a, b in tails])

    def mean(self, i: int) -> Real:
        return self.apart.mean(i)

    def covariance(self, i: int, j: int) -> Real:
        return self.apart.covariance(i, i) if i == j else None

    def entropy(self) -> Real:
        return self.apart.entropy() + self.copula.entropy()


class JointMixture(Joint):
    def __init__(self, log_weights: Vector, components: list[Joint]) -> None:
        self.all = list(zip(log_weights, components, strict=True))
        first = components[0]
        self.event, self.discrete, self.constrained = first.event, first.discrete, first.constrained
        self.ops = tuple(op for op in first.ops if op != "entropy")

    def log_prob(self, x: Any) -> Real:
        return log_sum(weight + law.log_prob(x) for weight, law in self.all)

    def responsibilities(self, x: Any) -> Vector:
        return [exp(weight + law.log_prob(x) - self.log_prob(x)) for weight, law in self.all]

    def mean(self, i: int) -> Real:
        return mp.fsum(exp(weight) * law.mean(i) for weight, law in self.all)

    def covariance(self, i: int, j: int) -> Real:
        a, b = self.mean(i), self.mean(j)
        return mp.fsum(
            exp(weight) * (law.covariance(i, j) + (law.mean(i) - a) * (law.mean(j) - b))
            for weight, law in self.all
        )


class JointTransformed(Joint):
    ops = ()

    def __init__(self, base: Joint, transform: Monotone | VectorMap) -> None:
        self.base, self.map = base, transform
        self.event, self.constrained = transform.event(base.event), transform.constrained

    def log_prob(self, x: Any) -> Real:
        preimage = self.map.preimage(x)
        return -INF if preimage is None else self.base.log_prob(preimage[0]) - preimage[1]
