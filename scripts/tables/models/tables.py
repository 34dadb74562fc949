"""Every table of this package by name."""

from .divergences import divergence_lines
from .gradient_sums import vector_gradient_lines, wrapper_gradient_lines
from .gradients import gradient_lines
from .nests import nest_lines
from .own_families import own_family_lines
from .vectors import vector_lines
from .wrappers import wrapper_lines

MODEL_TABLES = {
    "vectors": vector_lines,
    "divergences": divergence_lines,
    "wrappers": wrapper_lines,
    "nests": nest_lines,
    "own_families": own_family_lines,
    "gradients": gradient_lines,
    "vector_gradients": vector_gradient_lines,
    "wrapper_gradients": wrapper_gradient_lines,
}
