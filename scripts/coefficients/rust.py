"""Prints numbers as Rust constants."""

from collections.abc import Iterable

from .fit import Fit, Real


def numbers(values: Iterable[Real]) -> str:
    return "[" + ", ".join(repr(float(value)) for value in values) + "]"


def array(name: str, doc: str, values: list[Real]) -> str:
    return f"/// {doc}\npub(crate) const {name}: [f64; {len(values)}] = {numbers(values)};\n"


def fitted(name: str, doc: str, result: Fit) -> str:
    """A polynomial as one array, a ratio as a pair of arrays."""
    doc = f"{doc} Relative error {float(result.error):.1e}."
    top, bottom = result.numerator, result.denominator
    if len(bottom) == 1:
        return array(name, doc, top)
    return (
        f"/// {doc}\npub(crate) const {name}: ([f64; {len(top)}], [f64; {len(bottom)}]) = "
        f"({numbers(top)}, {numbers(bottom)});\n"
    )
