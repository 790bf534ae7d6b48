"""Tables from cases: counts under a BDeu prior (Heckerman, Geiger and Chickering 1995)."""

import numpy as np


def learn_table(states: np.ndarray, sizes: list[int], smoothing: float) -> tuple[np.ndarray, int]:
    """From cases x (parents, then the variable): the table, and how many of its rows no case fell in.

    `smoothing` imaginary cases are spread evenly over the table. Cases with a missing state are passed over.
    """
    complete = states[(states >= 0).all(axis=1)]
    cells = int(np.prod(sizes))
    counts = np.bincount(np.ravel_multi_index(tuple(complete.T), sizes), minlength=cells).reshape(sizes)
    empty = counts.sum(axis=-1, keepdims=True) == 0
    weights = np.where(empty, 1.0, counts + smoothing / cells)
    return weights / weights.sum(axis=-1, keepdims=True), int(empty.sum())
