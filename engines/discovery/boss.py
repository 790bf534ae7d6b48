"""Best order score search (Andrews and others 2023), started from the order that GES ends with.

Each variable in turn moves to its best place in the order, until none gains. A variable's parents come from
growing and then shrinking among those before it. Growing is cached in a tree per variable, whose branches
are the improving additions, best first. Small graphs are searched again from other orders, on the same trees.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from whyboard.engines.common.kernel import kernel
from whyboard.engines.discovery import ges
from whyboard.engines.discovery.knowledge import descendants
from whyboard.engines.discovery.partial import (
    TINY,
    Problem,
    Stack,
    gain,
    gather,
    improving,
    new_stack,
    push,
    wilks,
)
from whyboard.engines.discovery.pattern import Pattern, pattern_of

LEAST_GAIN = 1e-6
CROWDED = 50  # variables
MOST_RESTARTED = 120  # variables; larger graphs gain little from restarts, and get fewer in proportion
MOST_BRANCHES = 6_000_000  # the trees start afresh when they hold this many
MOVES_BETWEEN_CHECKS = 50
VARIABLE, FIRST, LAST = range(3)
GROWN, SHRUNK = range(2)


class Trees(NamedTuple):
    links: np.ndarray  # per branch: its variable and the range of its own branches; branch v is v's root
    scores: np.ndarray  # per branch: as grown, and after shrinking (NaN until needed)
    used: np.ndarray  # one number: the branches so far
    mentions: np.ndarray  # [y, x]: x is somewhere in y's tree, so that its place can matter to y
    path: np.ndarray  # the parents last grown


def surcharge(variables: int) -> float:
    """What each coefficient costs beyond the penalty, so that chance edges per variable stop growing with the graph.

    An unrelated pair passes a cost c with a probability near exp(-c / 2), and a variable is paired with all others.
    """
    return 2 * np.log(max(variables / CROWDED, 1))


def search(problem: Problem, restarts: int, check: Callable[[], None]) -> Pattern:
    count = len(problem.time)
    branches = max(min(200 * count**2, MOST_BRANCHES), 2 * count * (count + 2))
    tables = np.empty((branches, 3), np.int32), np.empty((branches, 2)), np.array([branches])
    trees = Trees(*tables, np.zeros((count, count), bool), np.empty(count + 1, np.int64))
    stack, scores, dag = new_stack(problem), np.empty(count), np.zeros((count, count), bool)
    first = best = ges.search(problem, check).order
    best_score = -np.inf
    for order in _starts(problem, first, min(restarts, restarts * MOST_RESTARTED // count)):
        place, moved = np.argsort(order), True
        choose_parents(problem, trees, stack, place, scores, dag)
        while moved:
            turns, moved = order.copy(), False
            for at in range(0, count, MOVES_BETWEEN_CHECKS):
                check()
                moved |= relocate(
                    problem, trees, stack, order, place, scores, turns[at : at + MOVES_BETWEEN_CHECKS]
                )
        if scores.sum() > best_score + LEAST_GAIN:
            best, best_score = order, scores.sum()
    dag[:] = False
    choose_parents(problem, trees, stack, np.argsort(best), scores, dag)
    return pattern_of(problem, dag, best)


def _starts(problem: Problem, first: np.ndarray, restarts: int) -> list[np.ndarray]:
    """The first order, its reverse and fixed shuffles of it, each with required causes before their effects."""
    others = [np.random.default_rng(n).permutation(first) if n else first[::-1] for n in range(restarts)]
    ancestors = descendants(problem.must_cause.T).sum(axis=0)
    return [first.copy(), *(order[np.argsort(ancestors[order], kind="stable")] for order in others)]


@kernel
def choose_parents(
    problem: Problem, trees: Trees, stack: Stack, place: np.ndarray, scores: np.ndarray, dag: np.ndarray
) -> None:
    for y in range(len(place)):
        scores[y], grown = _trace(problem, trees, stack, y, place, place[y])
        size = _with_required(problem, trees.path, y, grown)
        _shrink(problem, trees.path, y, grown, size)
        for i in range(size):
            if trees.path[i] >= 0:
                dag[trees.path[i], y] = True


@kernel
def relocate(
    problem: Problem,
    trees: Trees,
    stack: Stack,
    order: np.ndarray,
    place: np.ndarray,
    scores: np.ndarray,
    turns: np.ndarray,
) -> bool:
    """Move each of `turns` to its best place, and say whether any moved."""
    count, moved, mentions, must_cause = len(order), False, trees.mentions, problem.must_cause
    passed = np.empty(count)  # a variable's score once the moving one has passed it
    for v in turns:
        home = place[v]
        best, best_total, best_own = home, LEAST_GAIN, scores[v]
        for step in (-1, 1):
            place[v] = -1 if step < 0 else count
            own, others, at = scores[v], 0.0, home + step
            while 0 <= at < count:
                w = order[at]
                if must_cause[v, w] or must_cause[w, v]:
                    break
                passed[w] = _trace(problem, trees, stack, w, place, at)[0] if mentions[w, v] else scores[w]
                others += passed[w] - scores[w]
                if mentions[v, w]:
                    own = _trace(problem, trees, stack, v, place, at + (step > 0))[0]
                if own - scores[v] + others > best_total + LEAST_GAIN:
                    best, best_total, best_own = at, own - scores[v] + others, own
                at += step
        step = 1 if best > home else -1
        for at in range(home, best, step):
            w = order[at + step]
            order[at], place[w], scores[w] = w, at, passed[w]
        order[best], place[v], scores[v] = v, best, best_own
        moved |= best != home
    return moved


@kernel
def _trace(
    problem: Problem, trees: Trees, stack: Stack, y: int, place: np.ndarray, limit: int
) -> tuple[float, np.int64]:
    """The score of y among the variables placed before `limit`, and how many parents were grown."""
    links, scores, path, count = trees.links, trees.scores, trees.path, len(place)
    if trees.used[0] > len(links) - count * (count + 1):
        trees.used[0] = count
        for root in range(count):
            links[root, FIRST], scores[root, GROWN], scores[root, SHRUNK] = -1, 0.0, np.nan
    branch, depth, pushed, k = y, np.int64(0), np.int64(-1), np.int64(0)
    while True:
        if links[branch, FIRST] < 0:
            k, pushed = _sprout(problem, trees, stack, y, branch, depth, pushed, k), depth
        onward = links[branch, FIRST]
        while onward < links[branch, LAST] and place[links[onward, VARIABLE]] >= limit:
            onward += 1
        if onward == links[branch, LAST]:
            break
        path[depth] = links[onward, VARIABLE]
        branch, depth = onward, depth + 1
    if np.isnan(scores[branch, SHRUNK]):
        scores[branch, SHRUNK] = scores[branch, GROWN]
        if depth > 1:
            size = _with_required(problem, path, y, depth)
            scores[branch, SHRUNK] += _shrink(problem, path, y, depth, size)
            for i in range(depth):
                path[i] = max(path[i], ~path[i])
    return scores[branch, SHRUNK], depth


@kernel
def _with_required(problem: Problem, path: np.ndarray, y: int, size: int) -> int:
    for x in range(len(problem.time)):
        if problem.must_cause[y, x]:
            path[size] = x
            size += 1
    return size


@kernel
def _sprout(
    problem: Problem, trees: Trees, stack: Stack, y: int, branch: int, depth: int, pushed: int, k: int
) -> int:
    """List a branch's own branches. The stack holds the first `pushed` of the path, or nothing if that is -1."""
    links, scores, path, start = trees.links, trees.scores, trees.path, problem.start
    matrix = problem.correlation[problem.time[y]]
    size = _with_required(problem, path, y, depth) if pushed < 0 else depth
    for i in range(max(pushed, 0), size):
        k = push(matrix, start[path[i]], start[path[i] + 1], stack, k, start[-1])
    causes, gains = np.empty(len(start), np.int64), np.empty(len(start))
    first = trees.used[0]
    last = first + improving(problem, y, stack, k, causes, gains)
    links[branch, FIRST], links[branch, LAST], trees.used[0] = first, last, last
    for new in range(first, last):
        links[new, FIRST], scores[new, SHRUNK] = -1, np.nan
        x, score, at = causes[new - first], scores[branch, GROWN] + gains[new - first], new
        while at > first and scores[at - 1, GROWN] < score:
            links[at, VARIABLE], scores[at, GROWN] = links[at - 1, VARIABLE], scores[at - 1, GROWN]
            at -= 1
        links[at, VARIABLE], scores[at, GROWN], trees.mentions[y, x] = x, score, True
    return k


@kernel
def _shrink(problem: Problem, path: np.ndarray, y: int, removable: int, size: int) -> float:
    """Drop parents while that gains, marking each x in `path` as ~x, and return the gain.

    In the inverse of the family's matrix, conditioning on a variable is the same as dropping it.
    """
    start, rows, cost = problem.start, problem.size[problem.time[y]], problem.cost[problem.time[y]]
    path[size], width = y, np.int64(0)
    for i in range(size + 1):
        width += start[path[i] + 1] - start[path[i]]
    inverse, begins = np.empty((width, width)), np.empty(size + 2, np.int64)
    gather(problem.correlation[problem.time[y]], start, path, size + 1, inverse, begins)
    _invert(inverse)
    stack, k, total = Stack(np.empty((width, width)), np.empty((width + 1, width))), np.int64(0), 0.0
    for column in range(width):
        stack.left[0, column] = inverse[column, column]
    while True:
        after = push(inverse, begins[size], width, stack, k, width)
        worst, most = -1, 0.0
        for i in range(removable):
            if path[i] >= 0:
                share = wilks(inverse, begins[i], begins[i + 1], stack, k, after)
                value = -gain(share, rows, cost, (begins[i + 1] - begins[i]) * (after - k))
                if value > most:
                    worst, most = i, value
        if worst < 0:
            return total
        path[worst], total = ~path[worst], total + most
        k = push(inverse, begins[worst], begins[worst + 1], stack, k, width)


@kernel(reorder=True)
def _invert(matrix: np.ndarray) -> None:
    """Gauss-Jordan elimination in place. A determined column is cut loose from the others."""
    size = len(matrix)
    for pivot in range(size):
        scale = 1 / matrix[pivot, pivot] if matrix[pivot, pivot] > TINY else 0.0
        matrix[pivot, pivot] = 1.0
        for j in range(size):
            matrix[pivot, j] *= scale
        for i in range(size):
            if i != pivot:
                weight, matrix[i, pivot] = matrix[i, pivot], 0.0
                for j in range(size):
                    matrix[i, j] -= weight * matrix[pivot, j]
