"""A table to a Bayesian network; queries and export."""
