"""Arbitrary-precision building blocks that mpmath lacks, or stalls on at huge arguments."""
