"""How often each pair was joined over the resamples, and by which marks."""

from dataclasses import dataclass

import numpy as np

from whyboard.engines.discovery.graph import ARROW, CIRCLE, TAIL
from whyboard.engines.discovery.search import Resampled

# The marks at a and at b. Of two that are equally frequent the earlier is reported, as it claims less.
KINDS = np.array(
    [
        (CIRCLE, CIRCLE),
        (TAIL, TAIL),
        (CIRCLE, ARROW),
        (ARROW, CIRCLE),
        (ARROW, ARROW),
        (TAIL, ARROW),
        (ARROW, TAIL),
    ]
)


@dataclass(frozen=True)
class Tally:
    edges: np.ndarray  # every pair that was ever joined, with its commonest marks, as in `Found.edges`
    shares: np.ndarray  # pair x kind
    frequency: np.ndarray


def tally(resampled: Resampled, variables: int) -> Tally:
    a, b, at_a, at_b = resampled.edges.T
    kind_of = np.zeros((4, 4), int)
    kind_of[tuple(KINDS.T)] = np.arange(len(KINDS))
    pairs, pair = np.unique(a * variables + b, return_inverse=True)
    cells = np.bincount(pair * len(KINDS) + kind_of[at_a, at_b], minlength=len(pairs) * len(KINDS))
    counts = cells.reshape(-1, len(KINDS))
    edges = np.column_stack([*np.divmod(pairs, variables), KINDS[counts.argmax(axis=1)]])
    return Tally(edges, counts / resampled.count, counts.sum(axis=1) / resampled.count)
