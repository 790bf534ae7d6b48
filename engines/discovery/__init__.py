"""Causal graphs from a table of measurements: GES, BOSS, FCI and modification indices, with resampling."""
