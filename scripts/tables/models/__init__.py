"""The tables in `tests/tables/models`: vector laws, wrappers, divergences and gradients."""
