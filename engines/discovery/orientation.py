"""Zhang's (2008) complete orientation rules for a PAG without selection: R0 to R4, and R8 to R10.

`marks[a, b]` is the mark at b's end. A rule writes into `wanted`, and all its wishes are granted at once, so
the order of the variables cannot matter. Only circles change, and an arrowhead wins over a tail.
"""

from typing import NamedTuple

import numpy as np

from whyboard.engines.common.kernel import kernel
from whyboard.engines.discovery.graph import ARROW, CIRCLE, NONE, TAIL
from whyboard.engines.discovery.partial import Problem, Stack
from whyboard.engines.discovery.separation import Separations, collides


class Pag(NamedTuple):
    marks: np.ndarray
    wanted: np.ndarray
    adjacent: np.ndarray
    degree: np.ndarray


@kernel
def grant(pag: Pag) -> bool:
    marks, wanted, adjacent, degree = pag
    changed = False
    for a in range(len(degree)):
        for i in range(degree[a]):
            b = adjacent[a, i]
            if marks[a, b] == CIRCLE and wanted[a, b] != NONE:
                marks[a, b], changed = wanted[a, b], True
    return changed


@kernel
def colliders(pag: Pag, problem: Problem, found: Separations, stack: Stack) -> None:
    """R0."""
    marks, wanted, adjacent, degree = pag
    for b in range(len(degree)):
        for i in range(degree[b]):
            for j in range(i):
                a, c = adjacent[b, i], adjacent[b, j]
                if marks[a, c] == NONE and collides(problem, found, stack, a, c, b):
                    wanted[a, b] = wanted[c, b] = ARROW


@kernel
def local_rules(pag: Pag) -> None:
    """R1, R2, R3 and R8, for the circle at b on each edge between b and c."""
    marks, wanted, adjacent, degree = pag
    for b in range(len(degree)):
        for i in range(degree[b]):
            c = adjacent[b, i]
            for j in range(degree[b] * (marks[c, b] == CIRCLE)):
                a = adjacent[b, j]
                if a == c:
                    continue
                if marks[a, b] == ARROW and marks[a, c] == NONE:
                    wanted[c, b], wanted[b, c] = max(wanted[c, b], TAIL), ARROW
                if (
                    marks[c, a] == ARROW
                    and marks[a, b] == ARROW
                    and (marks[a, c] == TAIL or marks[b, a] == TAIL)
                ):
                    wanted[c, b] = ARROW
                if marks[a, b] == ARROW and marks[a, c] == CIRCLE:
                    for other in range(j):
                        d = adjacent[b, other]
                        if marks[d, b] == ARROW and marks[d, c] == CIRCLE and marks[a, d] == NONE:
                            wanted[c, b] = ARROW
                if marks[b, c] == ARROW and marks[a, b] == TAIL and marks[c, a] == TAIL:
                    wanted[c, b] = max(wanted[c, b], TAIL)


@kernel
def discriminating_paths(pag: Pag, problem: Problem, found: Separations, stack: Stack) -> None:
    """R4: search back from b over colliders that are parents of c, to a variable that is apart from c."""
    marks, wanted, adjacent, degree = pag
    count = len(degree)
    visited, waiting, visit = np.zeros(count, np.int64), np.empty(count, np.int64), 0
    for b in range(count):
        for i in range(degree[b]):
            c = adjacent[b, i]
            for j in range(degree[b] * (marks[c, b] == CIRCLE)):
                a = adjacent[b, j]
                if marks[b, a] != ARROW or marks[c, a] != TAIL:
                    continue
                visit += 1
                visited[a] = visited[b] = visited[c] = visit
                waiting[0], top = a, 1
                while top:
                    top -= 1
                    v = waiting[top]
                    for step in range(degree[v]):
                        u = adjacent[v, step]
                        if visited[u] == visit or marks[u, v] != ARROW:
                            continue
                        if marks[u, c] == NONE:
                            wanted[c, b], wanted[b, c] = max(wanted[c, b], TAIL), ARROW
                            if collides(problem, found, stack, u, c, b):
                                wanted[a, b] = wanted[c, b] = ARROW
                        elif marks[c, u] == TAIL and marks[v, u] == ARROW:
                            waiting[top], visited[u] = u, visit
                            top += 1


@kernel
def uncovered_paths(pag: Pag) -> None:
    """R9 and R10: a o→ c becomes a → c if two neighbours of a that are apart both lead on to c.

    One of them is a child of a, and an uncovered, potentially directed walk from a child is directed.
    """
    marks, wanted, adjacent, degree = pag
    count, arcs, most = len(degree), 1, 0
    for a in range(count):
        arcs, most = arcs + degree[a], max(most, degree[a])
    walked, reached, visit = np.zeros(count * most, np.int64), np.zeros(count, np.int64), 0
    waiting, leads = np.empty(arcs, np.int64), np.zeros(most * most, np.int64)
    for a in range(count):
        open_edges = False
        for j in range(degree[a]):
            open_edges |= marks[adjacent[a, j], a] == CIRCLE and marks[a, adjacent[a, j]] == ARROW
        for i in range(degree[a] * open_edges):
            if marks[adjacent[a, i], a] == ARROW:
                continue
            visit += 1
            waiting[0], walked[a * most + i], top = a * most + i, visit, 1
            while top:
                top -= 1
                u = waiting[top] // most
                v = adjacent[u, waiting[top] % most]
                reached[v] = visit
                for step in range(degree[v]):
                    w, arc = adjacent[v, step], v * most + step
                    if w != u and marks[u, w] == NONE and marks[w, v] != ARROW and walked[arc] != visit:
                        waiting[top], walked[arc] = arc, visit
                        top += 1
            for j in range(degree[a]):
                c = adjacent[a, j]
                arrives = reached[c] == visit
                for step in range(degree[c]):
                    arrives |= reached[adjacent[c, step]] == visit and marks[c, adjacent[c, step]] == TAIL
                if arrives and marks[a, c] == ARROW:
                    leads[i * most + j] = a + 1
                    for other in range(i):
                        if (
                            leads[other * most + j] == a + 1
                            and marks[adjacent[a, i], adjacent[a, other]] == NONE
                        ):
                            wanted[c, a] = max(wanted[c, a], TAIL)


@kernel
def possible_separators(pag: Pag) -> np.ndarray:
    """[x, v]: v is no neighbour of x, but a walk over colliders and triangles leads there (Possible-D-Sep)."""
    marks, _, adjacent, degree = pag
    count, arcs, most = len(degree), 1, 0
    for a in range(count):
        arcs, most = arcs + degree[a], max(most, degree[a])
    walked, waiting = np.zeros(count * most, np.int64), np.empty(arcs, np.int64)
    beyond = np.zeros((count, count), np.bool_)
    for x in range(count):
        top = degree[x]
        for i in range(top):
            waiting[i] = x * most + i
        while top:
            top -= 1
            u = waiting[top] // most
            v = adjacent[u, waiting[top] % most]
            beyond[x, v] = marks[x, v] == NONE
            for step in range(degree[v]):
                w, arc = adjacent[v, step], v * most + step
                passes = marks[u, w] != NONE or (marks[u, v] == ARROW and marks[w, v] == ARROW)
                if passes and w != u and w != x and walked[arc] != x + 1:
                    waiting[top], walked[arc] = arc, x + 1
                    top += 1
    return beyond
