"""What a search returns: a mark at each end of each edge."""

from dataclasses import dataclass

import numpy as np

NONE, TAIL, ARROW, CIRCLE = range(4)


@dataclass(frozen=True)
class Found:
    edges: np.ndarray  # rows of (a, b, the mark at a, the mark at b), with a < b
    order: np.ndarray | None = None  # causes first, in a DAG that the graph stands for
    cut: int = 0  # edges for which FCI left larger conditioning sets untried

    def marks(self, variables: int) -> np.ndarray:
        """[a, b]: the mark at b's end of the edge between a and b."""
        a, b, at_a, at_b = self.edges.T
        marks = np.zeros((variables, variables), np.int8)
        marks[a, b], marks[b, a] = at_b, at_a
        return marks


def edges_of_marks(marks: np.ndarray) -> np.ndarray:
    a, b = _pairs(marks != NONE)
    return np.column_stack([a, b, marks[b, a], marks[a, b]])


def edges_of_arcs(arcs: np.ndarray) -> np.ndarray:
    """`arcs[a, b]` stands for a → b, and with `arcs[b, a]` for an undirected edge."""
    a, b = _pairs(arcs | arcs.T)
    return np.column_stack([a, b, np.where(arcs[a, b], TAIL, ARROW), np.where(arcs[b, a], TAIL, ARROW)])


def _pairs(joined: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    a, b = np.divmod(np.flatnonzero(joined), len(joined))
    return a[a < b], b[a < b]
