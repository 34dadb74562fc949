"""Every table of this package by name."""

from .divergences import divergence_lines
from .vectors import vector_lines
from .wrappers import wrapper_lines

MODEL_TABLES = {
    "vectors": vector_lines,
    "divergences": divergence_lines,
    "wrappers": wrapper_lines,
}
