"""Probabilities and tests to the next test, or to a whole plan."""
