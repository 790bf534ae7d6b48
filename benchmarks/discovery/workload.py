"""Random linear models, and the accuracy of a graph against the true one. The tests use these too."""

import numpy as np

from whyboard.engines.discovery.graph import ARROW, NONE, Found, edges_of_arcs
from whyboard.engines.discovery.knowledge import Knowledge, causes_first, descendants
from whyboard.engines.discovery.partial import pose
from whyboard.engines.discovery.pattern import pattern_of
from whyboard.engines.discovery.sample import Sample, moments, standardised
from whyboard.engines.discovery.search import Method, search
from whyboard.engines.discovery.simulate import random_weights, simulate

ROWS = 1_000


def workload(variables: int, degree: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Standardised rows, and the true DAG."""
    rng = np.random.default_rng([seed, variables])
    weights = random_weights(variables, degree, rng)
    return standardised(simulate(weights, ROWS, rng)), weights != 0


def one_search(rows: np.ndarray, algorithm: str = "boss") -> np.ndarray:
    sample = Sample.of(rows)
    found = search(moments(sample), sample.start, Knowledge.none(sample.wave), Method(algorithm))
    return found.marks(rows.shape[1])


def accuracy(marks: np.ndarray, dag: np.ndarray) -> np.ndarray:
    """Precision and recall of adjacencies, and then of arrowheads, against the DAG's equivalence class."""
    blank = Sample.of_covariance(np.eye(len(dag)), ROWS)
    problem = pose(moments(blank), blank.start, Knowledge.none(blank.wave), 1)
    true = Found(edges_of_arcs(pattern_of(problem, dag, causes_first(descendants(dag))).arcs)).marks(len(dag))
    pairs = (marks != NONE, true != NONE), (marks == ARROW, true == ARROW)
    return np.array(
        [(found & known).sum() / max(each.sum(), 1) for found, known in pairs for each in (found, known)]
    )
