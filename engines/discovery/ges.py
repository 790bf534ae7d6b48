"""Greedy equivalence search (Chickering 2002): add the best edge until none helps, then remove likewise.

A move is a target y, a variable x, and a clique S of y's undirected neighbours that become its parents.
Each target keeps its improving moves until its neighbourhood changes, and only the best move of all is
checked for validity. The pattern always has a DAG that obeys the knowledge, so no result can break it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from whyboard.engines.common.kernel import kernel
from whyboard.engines.discovery.knowledge import causes_first, descendants
from whyboard.engines.discovery.partial import Problem, Stack, gain, improving, new_stack, push, wilks
from whyboard.engines.discovery.pattern import Pattern, complete, extend, pattern_of

MOST_NEIGHBOURS = 62  # that a clique's bit mask can name
MOST_CLIQUES = 1024  # for one target
STEPS_BETWEEN_CHECKS = 200


class Moves(NamedTuple):
    gain: np.ndarray  # target x slot; negated while a move is known to be invalid
    cause: np.ndarray
    clique: np.ndarray
    filled: np.ndarray  # each target's number of moves
    best: np.ndarray  # each target's highest gain
    stale: np.ndarray  # the target must be scored again
    refused: np.ndarray  # the target has negated gains
    scored_arcs: np.ndarray  # the pattern as it was scored


def search(problem: Problem, check: Callable[[], None]) -> Pattern:
    required = np.ascontiguousarray(problem.must_cause.T)
    pattern = pattern_of(problem, required, causes_first(descendants(required)))
    count, stack = len(required), new_stack(problem)
    slots = count, 2 * count + 200
    lists = np.empty(slots), np.empty(slots, np.int64), np.empty(slots, np.int64), np.zeros(count, np.int64)
    moves = Moves(*lists, np.zeros(count), np.ones(count, bool), np.zeros(count, bool), pattern.arcs.copy())
    for forward in (True, False):
        moves.stale[:] = True
        while climb(problem, pattern, moves, stack, forward, STEPS_BETWEEN_CHECKS):
            check()
    return pattern


@kernel
def climb(problem: Problem, pattern: Pattern, moves: Moves, stack: Stack, forward: bool, steps: int) -> bool:
    """Make up to `steps` moves, and say whether there may be more."""
    gains, best = moves.gain, moves.best
    while steps:
        y = np.int64(0)  # a plain 0 would compile its callees twice
        for v in range(len(best)):
            if moves.stale[v]:
                _score_target(problem, pattern, moves, stack, v, forward)
                _rank(moves, v)
            if best[v] > best[y]:
                y = np.int64(v)
        if best[y] <= 0:
            return False
        slot = 0
        while gains[y, slot] != best[y]:
            slot += 1
        x = moves.cause[y, slot]
        if _attempt(problem, pattern, x, y, moves.clique[y, slot], forward):
            _note_changes(pattern, moves, x, y, forward)
            steps -= 1
        else:
            gains[y, slot], moves.refused[y] = -gains[y, slot], True
            _rank(moves, y)
    return True


@kernel
def _rank(moves: Moves, y: int) -> None:
    highest = 0.0
    for slot in range(moves.filled[y]):
        highest = max(highest, moves.gain[y, slot])
    moves.best[y], moves.stale[y] = highest, False


@kernel
def _keep(moves: Moves, y: int, x: int, clique: int, value: float) -> None:
    slot = moves.filled[y]
    if slot < moves.gain.shape[1]:
        moves.filled[y] += 1
    else:
        slot = 0
        for other in range(moves.filled[y]):
            if moves.gain[y, other] < moves.gain[y, slot]:
                slot = other
        if value <= moves.gain[y, slot]:
            return
    moves.gain[y, slot], moves.cause[y, slot], moves.clique[y, slot] = value, x, clique


@kernel
def _score_target(
    problem: Problem, pattern: Pattern, moves: Moves, stack: Stack, y: int, forward: bool
) -> None:
    arcs, adjacent, degree = pattern.arcs, pattern.adjacent, pattern.degree
    start, count, width = problem.start, len(degree), problem.start[-1]
    matrix, size = problem.correlation[problem.time[y]], problem.size[problem.time[y]]
    causes, gains = np.empty(count + 1, np.int64), np.empty(count + 1)
    # `touches[x]` has a bit for each undirected neighbour of y that is adjacent to x.
    touches, neighbours, undirected = np.empty(count, np.int64), np.empty(MOST_NEIGHBOURS, np.int64), 0
    chosen, heights = np.empty(MOST_NEIGHBOURS, np.int64), np.empty(MOST_NEIGHBOURS, np.int64)
    for x in range(count):
        touches[x] = 0
    for i in range(degree[y]):
        a = adjacent[y, i]
        if arcs[a, y] and arcs[y, a] and undirected < MOST_NEIGHBOURS:
            for j in range(degree[a]):
                touches[adjacent[a, j]] |= 1 << undirected
            neighbours[undirected] = a
            undirected += 1
    moves.filled[y], moves.refused[y] = 0, False
    for turn in range(1 if forward else degree[y]):
        leaving = -1 if forward else adjacent[y, turn]
        if not forward and (problem.must_cause[y, leaving] or not arcs[leaving, y]):
            continue
        k = np.int64(0)
        for i in range(degree[y]):
            a = adjacent[y, i]
            if a != leaving and not arcs[y, a]:
                k = push(matrix, start[a], start[a + 1], stack, k, width)
        pool = -1 if forward else touches[leaving]
        clique, depth, bit = np.int64(0), 0, 0
        for _ in range(MOST_CLIQUES):
            if forward:
                for i in range(improving(problem, y, stack, k, causes, gains)):
                    x = causes[i]
                    if not (arcs[x, y] or arcs[y, x] or touches[x] & ~clique):
                        _keep(moves, y, x, clique, gains[i])
            else:
                first, last = start[leaving], start[leaving + 1]
                after = push(matrix, start[y], start[y + 1], stack, k, width)
                share = wilks(matrix, first, last, stack, k, after)
                value = -gain(share, size, problem.cost[problem.time[y]], (last - first) * (after - k))
                if value > 0:
                    _keep(moves, y, leaving, clique, value)
            # On to the next clique, depth first.
            while depth or bit < undirected:
                if bit == undirected:
                    depth -= 1
                    bit, k = chosen[depth], heights[depth]
                    clique ^= 1 << bit
                elif pool >> bit & 1 and not clique & ~touches[neighbours[bit]]:
                    break
                bit += 1
            if bit == undirected:
                break
            chosen[depth], heights[depth] = bit, k
            k = push(matrix, start[neighbours[bit]], start[neighbours[bit] + 1], stack, k, width)
            clique, depth, bit = clique | 1 << bit, depth + 1, bit + 1


@kernel
def _attempt(problem: Problem, pattern: Pattern, x: int, y: int, clique: int, forward: bool) -> bool:
    """Insert or delete x → y, with the clique as y's further parents, if some DAG of the pattern allows it."""
    arcs, adjacent, degree = pattern.arcs, pattern.adjacent, pattern.degree
    joins, seen, waiting = (
        np.empty(len(degree), np.int64),
        np.empty(len(degree), np.bool_),
        np.empty_like(degree),
    )
    for v in range(len(degree)):
        seen[v] = False
    undirected = 0
    for i in range(degree[y]):
        a = adjacent[y, i]
        if arcs[a, y] and arcs[y, a]:
            seen[a] = a == x or (undirected < MOST_NEIGHBOURS and clique >> undirected & 1 == 1)
            joins[undirected] = a if seen[a] else ~a
            undirected += 1
    waiting[0], seen[y], done, top = y, True, 0, int(forward)
    # A semi-directed path from y to x that avoids the clique would close a cycle.
    while done < top:
        a = waiting[done]
        done += 1
        for i in range(degree[a]):
            b = adjacent[a, i]
            if arcs[a, b] and not seen[b]:
                if b == x:
                    return False
                waiting[top], seen[b] = b, True
                top += 1
    for i in range(undirected):
        if joins[i] >= 0:
            arcs[y, joins[i]] = False
        else:
            arcs[~joins[i], y] = False
    if forward:
        adjacent[x, degree[x]], adjacent[y, degree[y]], arcs[x, y] = y, x, True
        degree[x] += 1
        degree[y] += 1
    valid = extend(pattern)
    if valid != forward:
        arcs[x, y] = arcs[y, x] = False
        for a, b in ((x, y), (y, x)):
            degree[a] -= 1
            for i in range(degree[a]):
                if adjacent[a, i] == b:
                    adjacent[a, i] = adjacent[a, degree[a]]
    complete(pattern, problem.may_cause, problem.must_cause)
    return valid


@kernel
def _note_changes(pattern: Pattern, moves: Moves, x: int, y: int, forward: bool) -> None:
    arcs, adjacent, degree, scored = pattern.arcs, pattern.adjacent, pattern.degree, moves.scored_arcs
    stale, gains = moves.stale, moves.gain
    stale[x] = stale[y] = True
    scored[x, y], scored[y, x] = arcs[x, y], arcs[y, x]
    paths_lost = not forward
    for a in range(len(degree)):
        for i in range(degree[a]):
            b = adjacent[a, i]
            if arcs[a, b] != scored[a, b]:
                paths_lost |= scored[a, b]
                scored[a, b] = arcs[a, b]
                stale[a] = stale[b] = True
            elif (a == x or a == y) and arcs[a, b] and arcs[b, a]:  # noqa: SIM109 (a tuple compiles slowly)
                stale[b] = True
    for v in range(len(degree) * paths_lost):
        if moves.refused[v] and not stale[v]:
            for slot in range(moves.filled[v]):
                gains[v, slot] = abs(gains[v, slot])
            moves.refused[v] = False
            _rank(moves, v)
