"""A class for every family and wrapper of the Rust crate."""

from ._classes import DISTRIBUTIONS

globals().update({cls.__name__: cls for cls in DISTRIBUTIONS.values()})
__all__ = sorted(cls.__name__ for cls in DISTRIBUTIONS.values())  # noqa: PLE0605
