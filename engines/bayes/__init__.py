"""Exact inference in discrete Bayesian networks, and its explanation (Kyrimi and others 2020)."""
