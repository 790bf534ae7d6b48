"""Granger causality in event logs, by a multivariate Hawkes process."""
