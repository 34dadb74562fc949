"""Every table of this package by name."""

from .divergences import divergence_lines
from .vectors import vector_lines

MODEL_TABLES = {
    "vectors": vector_lines,
    "divergences": divergence_lines,
}
