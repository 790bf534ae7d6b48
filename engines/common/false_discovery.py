"""Holding false discoveries down when many tests are made."""

import numpy as np

LEVEL = 0.05


def q_values(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjusted p-values. NaN stands for no test, and stays NaN."""
    tested = np.flatnonzero(~np.isnan(p))
    descending = tested[np.argsort(-p[tested], kind="stable")]
    q = np.full(len(p), np.nan)
    q[descending] = np.minimum.accumulate(p[descending] * len(tested) / np.arange(len(tested), 0, -1))
    return q
