"""Found edges against a reference graph, in the classes of Shen and others (2020).

An edge is correct if the reference has the same arrow, and semi-correct if the reference joins the pair and
no mark contradicts it. Anything else is incorrect, a ↔ too. With several visits, an edge stands for the pair of
its measurements: edges from a measurement to itself are not scored, and of the edges that stand for one pair,
an incorrect one outweighs a correct one, which outweighs a semi-correct one.
"""

from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from whyboard.engines.discovery import sem
from whyboard.engines.discovery.graph import ARROW, TAIL
from whyboard.engines.discovery.knowledge import Knowledge, descendants
from whyboard.engines.discovery.partial import Problem
from whyboard.engines.discovery.search import Resampled

UNSCORED, SEMI_CORRECT, CORRECT, INCORRECT = range(4)
MOST_ADDITIONS = 5
MOST_DELETIONS = 300  # of each size


@dataclass(frozen=True)
class Reference:
    arcs: np.ndarray  # [cause, effect], over measurements
    measurement: np.ndarray  # of each variable

    @property
    def size(self) -> int:
        return int(np.triu(self.arcs | self.arcs.T).sum())

    def verdicts(self, edges: np.ndarray, knowledge: Knowledge) -> np.ndarray:
        a, b = self.measurement[edges[:, :2]].T
        at_a, at_b = edges[:, 2:].T
        forward, backward = self.arcs[a, b] & (at_a != ARROW), self.arcs[b, a] & (at_b != ARROW)
        directed = ((at_a == TAIL) & (at_b == ARROW)) | ((at_a == ARROW) & (at_b == TAIL))
        verdict = np.where(forward | backward, np.where(directed, CORRECT, SEMI_CORRECT), INCORRECT)
        return np.where((a == b) | knowledge.associated(*edges[:, :2].T), UNSCORED, verdict)

    def indirect(self, edges: np.ndarray) -> np.ndarray:
        """Edges that the reference lacks, but that agree with one of its directed paths."""
        a, b = self.measurement[edges[:, :2]].T
        paths = descendants(self.arcs) & ~(self.arcs | self.arcs.T)
        return (a != b) & ((paths[a, b] & (edges[:, 2] != ARROW)) | (paths[b, a] & (edges[:, 3] != ARROW)))

    def merged(self, graphs: Resampled, knowledge: Knowledge) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each pair of measurements that a graph joins: the graph, the pair as a < b, and the verdict."""
        verdict, count = self.verdicts(graphs.edges, knowledge), len(self.arcs)
        a, b = np.sort(self.measurement[graphs.edges[:, :2]], axis=1).T
        keys, member = np.unique((graphs.resample * count + a) * count + b, return_inverse=True)
        worst = np.zeros(len(keys), int)
        np.maximum.at(worst, member, verdict)
        graph, pair = np.divmod(keys[worst != UNSCORED], count**2)
        return graph, np.column_stack(np.divmod(pair, count)), worst[worst != UNSCORED]

    def score(self, graphs: Resampled, knowledge: Knowledge) -> dict[str, float]:
        """Means over the graphs. An empty graph has no precision."""
        graph, _, verdict = self.merged(graphs, knowledge)
        counts = np.bincount(4 * graph + verdict, minlength=4 * graphs.count).reshape(-1, 4)
        right, reported = counts[:, CORRECT] + counts[:, SEMI_CORRECT], counts.sum(axis=1)
        precision = right[reported > 0] / reported[reported > 0]
        return {
            "correct": counts[:, CORRECT].mean(),
            "semi_correct": counts[:, SEMI_CORRECT].mean(),
            "incorrect": counts[:, INCORRECT].mean(),
            "precision": precision.mean() if len(precision) else np.nan,
            "recall": right.mean() / self.size if self.size else np.nan,
        }


def deletions(dag: np.ndarray, rng: np.random.Generator) -> list[tuple[tuple[int, int], ...]]:
    """Each edge and each pair of edges, or a random `MOST_DELETIONS` of either."""
    edges = [(a, b) for a, b in np.argwhere(dag).tolist()]
    chosen = []
    for size in (1, 2):
        options = list(combinations(edges, size))
        chosen += [options[i] for i in np.sort(rng.permutation(len(options))[:MOST_DELETIONS])]
    return chosen


def additions_to_recover(deleted: tuple[tuple[int, int], ...], problem: Problem, dag: np.ndarray) -> int:
    """After how many additions the SEM search has put these arrows back; 0 if five do not."""
    missing, damaged = set(deleted), dag.copy()
    for edge in deleted:
        damaged[edge] = False
    for step, (cause, effect, _) in enumerate(islice(sem.additions(problem, damaged), MOST_ADDITIONS), 1):
        missing.discard((cause, effect))
        if not missing:
            return step
    return 0
