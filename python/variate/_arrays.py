"""The arguments that the native module cannot borrow as they are."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_AXES = 32


def as_array(value: Any) -> NDArray[Any]:
    """A plain array of real numbers, aligned and in native byte order."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise ValueError("a masked array has masked elements: fill them, or drop them")
    array = np.asarray(value)
    if array.dtype == object and all(isinstance(x, (int, float, np.number)) for x in array.flat):
        try:
            array = array.astype(np.float64)
        except OverflowError:
            raise ValueError("an integer is beyond the range of a float") from None
    if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
        raise TypeError(f"expected real numbers of at most 64 bits, not {array.dtype}")
    if array.ndim > MAX_AXES:
        raise ValueError(f"an array has at most {MAX_AXES} axes, not {array.ndim}")
    return np.require(array, array.dtype.newbyteorder("="), "A")


def apart_from(value: Any, out: Any) -> NDArray[Any]:
    """The value, copied if it is of the same memory as `out`."""

    def owner(array: Any) -> Any:
        while isinstance(array, np.ndarray) and array.base is not None:
            array = array.base
        return array

    array = as_array(value)
    is_shared = owner(array) is owner(out) or np.may_share_memory(array, out)
    return array.copy() if is_shared else array


def as_shape(shape: Any) -> tuple[int, ...]:
    """From a length, or a sequence of them."""
    lengths = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    if not all(0 <= length < 2**63 for length in lengths):
        raise ValueError(f"lengths must be from 0 to 2**63 - 1, not {shape}")
    return lengths
