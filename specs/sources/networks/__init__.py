"""Bayesian networks from files, pgmpy models and tables."""
