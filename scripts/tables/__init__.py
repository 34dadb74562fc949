"""Reference values for the tests, computed with mpmath and independent of the Rust code."""
