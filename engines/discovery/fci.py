"""Fast causal inference (Spirtes, Glymour and Scheines 2000): a graph that allows for hidden common causes.

Knowledge gives marks, never an independence. A forbidden direction puts an arrowhead at its start. A pair that
may have no edge stays in the search as a ↔ if it is dependent, so that it is not taken for separated.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtri

from whyboard.engines.discovery import orientation
from whyboard.engines.discovery.graph import ARROW, CIRCLE, NONE, TAIL, Found, edges_of_marks
from whyboard.engines.discovery.knowledge import Knowledge
from whyboard.engines.discovery.orientation import Pag
from whyboard.engines.discovery.partial import Problem, new_stack
from whyboard.engines.discovery.pattern import neighbour_lists
from whyboard.engines.discovery.separation import Separations, separate

COLLIDER_SLACK = 5  # times alpha: a collider makes its ends only weakly dependent
VARIABLES_BETWEEN_CHECKS = 100


def search(
    problem: Problem, knowledge: Knowledge, alpha: float, depth: int, check: Callable[[], None]
) -> Found:
    count, stack = len(problem.time), new_stack(problem)
    everyone, square = np.arange(count), (count, count)
    freedom = np.arange(np.diff(problem.start).max() ** 2 + 1)
    critical = chdtri(freedom, alpha), chdtri(freedom, min(COLLIDER_SLACK * alpha, 0.5))
    sets = np.zeros(square, np.int64), np.empty((*square, depth), np.int16)
    found = Separations(np.full(square, np.inf), *sets, *critical, knowledge.later(), np.zeros(count, bool))
    np.fill_diagonal(found.statistic, 0)

    def thin(joined: np.ndarray, beyond: np.ndarray, widening: bool) -> tuple[np.ndarray, np.ndarray]:
        """The edges that remain, and the variables with more possible separators than `depth`."""
        for size in range(widening, depth + 2):
            pool = np.count_nonzero(joined | beyond, axis=1)
            busy = (pool > size) & (beyond.any(axis=1) | (not widening))
            if size > depth or not busy.any():
                break
            turns = np.flatnonzero(busy)
            for first in range(0, len(turns), VARIABLES_BETWEEN_CHECKS):
                check()
                some = turns[first : first + VARIABLES_BETWEEN_CHECKS]
                separate(problem, found, stack, joined, beyond, widening, size, some)
            joined = joined & np.isinf(found.statistic)
        return joined, busy

    def with_colliders(joined: np.ndarray) -> Pag:
        pag = Pag(joined * np.int8(CIRCLE), np.zeros(square, np.int8), *neighbour_lists(joined))
        orientation.colliders(pag, problem, found, stack)
        return pag

    joined, crowded = thin(np.isinf(found.statistic), np.zeros(square, bool), False)
    cyclic = _on_cycles(joined)
    pag = with_colliders(cyclic)
    orientation.grant(pag)
    _, far = thin(cyclic, orientation.possible_separators(pag), True)

    joined = np.isinf(found.statistic)
    pag = with_colliders(joined)
    no_cause = ~problem.may_cause | knowledge.associated(everyone[:, None], everyone)
    pag.marks[joined & (no_cause | problem.must_cause.T)] = ARROW
    pag.marks[problem.must_cause] = TAIL
    orientation.grant(pag)
    _apply_rules(pag, problem, found, stack)
    pag.marks[~(problem.may_cause | problem.may_cause.T)] = NONE
    edges = edges_of_marks(pag.marks)
    return Found(edges, cut=int((crowded | far | found.skipped)[edges[:, :2]].any(axis=1).sum()))


def _on_cycles(joined: np.ndarray) -> np.ndarray:
    """Without the trees that hang off the graph: only a variable on a path between two others can part them."""
    a, b = np.divmod(np.flatnonzero(joined), len(joined))
    while (leaf := np.bincount(a, minlength=len(joined)) == 1).any():
        inner = ~(leaf[a] | leaf[b])
        a, b = a[inner], b[inner]
    core = np.zeros_like(joined)
    core[a, b] = True
    return core


def _apply_rules(pag: Pag, problem: Problem, found: Separations, stack: tuple) -> None:
    rules = [
        lambda: orientation.local_rules(pag),
        lambda: orientation.discriminating_paths(pag, problem, found, stack),
        lambda: orientation.uncovered_paths(pag),
    ]
    turn = 0
    while turn < len(rules):
        rules[turn]()
        turn = 0 if orientation.grant(pag) else turn + 1
