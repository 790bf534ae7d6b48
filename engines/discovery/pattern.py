"""Patterns: the edges that all equivalent DAGs share, given the knowledge, are directed and the rest are not."""

from typing import NamedTuple

import numpy as np

from whyboard.engines.common.kernel import kernel
from whyboard.engines.discovery.partial import Problem


class Pattern(NamedTuple):
    arcs: np.ndarray  # [a, b]: a → b, or with [b, a] an undirected edge
    adjacent: np.ndarray  # row v lists v's first `degree[v]` neighbours
    degree: np.ndarray
    order: np.ndarray  # causes first, in one of its DAGs
    place: np.ndarray  # of each variable in the order


def neighbour_lists(joined: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    a, b = np.divmod(np.flatnonzero(joined), len(joined))
    degree = np.bincount(a, minlength=len(joined))
    adjacent = np.empty(joined.shape, np.int64)
    adjacent[a, np.arange(len(a)) - (np.cumsum(degree) - degree)[a]] = b
    return adjacent, degree


def pattern_of(problem: Problem, dag: np.ndarray, order: np.ndarray) -> Pattern:
    pattern = Pattern(dag.copy(), *neighbour_lists(dag | dag.T), order, np.argsort(order))
    complete(pattern, problem.may_cause, problem.must_cause)
    return pattern


@kernel
def complete(pattern: Pattern, may_cause: np.ndarray, must_cause: np.ndarray) -> None:
    """Rewrite `arcs` from the neighbours and the order: colliders, knowledge, then Meek's (1995) four rules."""
    arcs, adjacent, degree, order, place = pattern
    for a in range(len(order)):
        for i in range(degree[a]):
            arcs[a, adjacent[a, i]] = True
    for b in range(len(order)):
        for i in range(degree[b]):
            a = adjacent[b, i]
            if place[a] > place[b]:
                continue
            fixed = must_cause[b, a] or not may_cause[a, b]
            for j in range(degree[b]):
                c = adjacent[b, j]
                if place[c] < place[b] and c != a and not (arcs[a, c] or arcs[c, a]):
                    fixed = True
                    break
            arcs[b, a] = not fixed
    changed = True
    while changed:
        changed = False
        for b in order:
            for i in range(degree[b]):
                a = adjacent[b, i]
                if place[a] > place[b] or not arcs[b, a]:
                    continue
                fixed = False
                for j in range(degree[a]):
                    c = adjacent[a, j]
                    if c == b:
                        continue
                    apart, into_b = not (arcs[c, b] or arcs[b, c]), arcs[c, b] and not arcs[b, c]
                    fixed = (apart and not arcs[a, c]) or (into_b and not arcs[c, a])
                    if into_b and not fixed:
                        for other in range(degree[a]):
                            d = adjacent[a, other]
                            if d in (b, c) or not (arcs[a, d] and arcs[d, a]) or arcs[b, d] or arcs[c, d]:
                                continue
                            # Rule 3: d → b, and d is apart from c. Rule 4: d → c, and d is apart from b.
                            fixed |= (arcs[d, b] and arcs[c, a] and not arcs[d, c]) or (
                                arcs[d, c] and not arcs[d, b]
                            )
                    if fixed:
                        arcs[b, a], changed = False, True
                        break


@kernel
def extend(pattern: Pattern) -> bool:
    """Set the order to that of a DAG with these arcs and no new collider, if one exists (Dor and Tarsi 1992)."""
    arcs, adjacent, degree, order, place = pattern
    count = len(order)
    children, waiting, found = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
    state = np.empty(count, np.int64)
    idle, queued, removed = 0, 1, 2
    top = 0
    for v in range(count):
        children[v], state[v] = 0, idle
        for i in range(degree[v]):
            children[v] += not arcs[adjacent[v, i], v]
        if children[v] == 0:
            waiting[top], state[v] = v, queued
            top += 1
    while top:
        top -= 1
        v = waiting[top]
        sink = True
        for i in range(degree[v]):
            a = adjacent[v, i]
            if state[a] != removed and arcs[v, a]:
                for j in range(degree[v]):
                    b = adjacent[v, j]
                    sink &= state[b] == removed or a == b or arcs[a, b] or arcs[b, a]
        state[v] = removed if sink else idle
        if not sink:
            continue
        count -= 1
        found[count] = v
        for i in range(degree[v]):
            a = adjacent[v, i]
            children[a] -= not arcs[v, a]
            if state[a] == idle and children[a] == 0:
                waiting[top], state[a] = a, queued
                top += 1
    if count:
        return False
    for i in range(len(order)):
        order[i], place[found[i]] = found[i], i
    return True
