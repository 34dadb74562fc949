"""Invertible maps, for `variate.Transformed`."""

from ._classes import TRANSFORMS
from ._native import Transform  # noqa: F401

globals().update({cls.__name__: cls for cls in TRANSFORMS})
