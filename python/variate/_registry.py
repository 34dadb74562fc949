"""What the Rust crate lists of its families, wrappers and transforms."""

from dataclasses import dataclass

from ._native import registry

PARTS = ("base", "components", "copula", "marginals")


@dataclass(frozen=True)
class Parameter:
    rule: str
    is_integer: bool = False
    rank: int = 0
    """How many of its last axes describe one distribution."""


@dataclass(frozen=True)
class Entry:
    name: str
    summary: str
    forms: tuple[tuple[str, ...], ...]
    """The names of the parameters of each parameterisation."""
    params: dict[str, Parameter]

    @property
    def title(self) -> str:
        """The name of its class, which is that of its Rust type."""
        return self.name.title().replace("_", "")


def _wrapper_parameter(wrapper: str, name: str) -> Parameter:
    rules = {
        "base": "a distribution",
        "components": "a list of distributions, or one whose last batch axis lists them",
        "copula": "a copula",
        "marginals": "a list of scalar distributions",
        "transform": "a transform, or a list of them that are applied in order",
        "axes": "how many of the last batch axes become event axes",
        "low": "the lower bound, if there is one",
        "high": "the upper bound, if there is one",
    }
    weight = "each component" if wrapper == "mixture" else "a zero"
    rule = rules.get(name, f"the {'chance' if name == 'probs' else 'logit'} of {weight}")
    return Parameter(rule, name == "axes", int(wrapper == "mixture" and name not in PARTS))


def _families() -> list[Entry]:
    entries = []
    for name, support, _, forms, relations in registry()["families"]:
        summary = " ".join(
            [
                f"The `{name}` family. Its support is {support}.",
                *(f"Also, {own}." for own in relations),
            ]
        )
        params = {own[0]: Parameter(*own[1:]) for form in forms for own in form}
        entries.append(
            Entry(name, summary, tuple(tuple(own[0] for own in form) for form in forms), params)
        )
    return entries


FAMILIES = _families()
WRAPPERS = [
    Entry(
        name,
        f"The `{name}` wrapper of other distributions.",
        tuple(map(tuple, forms)),
        {own: _wrapper_parameter(name, own) for form in forms for own in form},
    )
    for name, forms in registry()["wrappers"]
]
TRANSFORMS = [
    Entry(
        name,
        f"The `{name}` transform.",
        (tuple(names),),
        dict.fromkeys(names, Parameter("numbers")),
    )
    for name, names in registry()["transforms"]
]
