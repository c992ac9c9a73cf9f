"""Faults that take too long for the test suite. `make soak` runs them."""
