"""The modification-index search of structural equation modelling, a control rather than a method of discovery.

It adds the acyclic edge with the highest score test, refits, and never takes an edge back. For i → j,

    index = n (S_ij - S_iP b)^2 / (psi_j Var_model(i | P)),

where P, b and psi_j are j's parents, their coefficients and its residual variance. Blocks sum over whitened columns.
"""

from collections.abc import Callable, Iterator

import numpy as np

from whyboard.engines.common.kernel import kernel
from whyboard.engines.discovery.knowledge import causes_first, descendants
from whyboard.engines.discovery.partial import Problem, Stack, block_given, new_stack, push

TIE = 1e-9


def additions(problem: Problem, dag: np.ndarray) -> Iterator[tuple[int, int, float]]:
    """Each next edge, with its index less its penalty. Of tied edges, the one with the first cause is taken."""
    dag, reach = dag.copy(), descendants(dag)
    dimension = np.diff(problem.start)
    cost = np.outer(dimension, dimension * problem.cost[problem.time])
    while (free := problem.may_cause.T & ~dag & ~reach.T).any():
        worth = np.where(free, modification_indices(problem, dag, reach) - cost, -np.inf)
        best = worth.max()
        cause, effect = divmod(int(np.argmax(worth >= best - TIE * (1 + abs(best)))), len(dag))
        yield cause, effect, float(best)
        above, below = reach[:, cause].copy(), reach[effect].copy()
        above[cause] = below[effect] = dag[cause, effect] = True
        reach[above] |= below


def search(problem: Problem, start: np.ndarray, check: Callable[[], None]) -> np.ndarray:
    dag = start | problem.must_cause.T
    for cause, effect, worth in additions(problem, dag):
        check()
        if worth <= 0:
            break
        dag[cause, effect] = True
    return dag


def modification_indices(problem: Problem, dag: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """[cause, effect], valid for the edges that keep the graph acyclic."""
    implied, indices = np.zeros(problem.correlation.shape[1:]), np.zeros(dag.shape)
    parents, stacks = np.ascontiguousarray(dag.T), (new_stack(problem), new_stack(problem))
    imply(problem, parents, causes_first(reach), stacks[0], implied)
    score_tests(problem, parents, implied, *stacks, indices)
    return indices


@kernel
def _push_parents(
    matrix: np.ndarray, start: np.ndarray, parents: np.ndarray, stack: Stack, columns: np.ndarray
) -> np.int64:
    k = np.int64(0)
    for x in range(len(parents)):
        if parents[x]:
            for column in range(start[x], start[x + 1]):
                columns[k] = column
                k = push(matrix, column, column + 1, stack, k, start[-1])
    return k


@kernel
def imply(
    problem: Problem, parents: np.ndarray, order: np.ndarray, stack: Stack, implied: np.ndarray
) -> None:
    """Fill in the covariance of the fitted model, causes first."""
    start, rows, width = problem.start, stack.rows, problem.start[-1]
    columns, slopes = np.empty(width, np.int64), np.empty(width)
    for y in order:
        matrix = problem.correlation[problem.time[y]]
        k = _push_parents(matrix, start, parents[y], stack, columns)
        for own in range(start[y], start[y + 1]):
            for i in range(k - 1, -1, -1):
                value = rows[i, own]
                for j in range(i + 1, k):
                    value -= rows[i, columns[j]] * slopes[j]
                slopes[i] = value / rows[i, columns[i]] if rows[i, columns[i]] > 0 else 0.0
            for i in range(k):
                for column in range(width):
                    implied[own, column] += slopes[i] * implied[columns[i], column]
            for column in range(width):
                implied[column, own] = implied[own, column]
            for twin in range(start[y], own + 1):
                value = matrix[own, twin]
                for i in range(k):
                    value += slopes[i] * implied[columns[i], twin] - rows[i, own] * rows[i, twin]
                implied[own, twin] = implied[twin, own] = value


@kernel
def score_tests(
    problem: Problem, parents: np.ndarray, implied: np.ndarray, data: Stack, model: Stack, indices: np.ndarray
) -> None:
    start, width = problem.start, problem.start[-1]
    columns, whitened = np.empty(width, np.int64), np.empty(width)
    for column in range(width):
        model.left[0, column] = implied[column, column]
    for y in range(len(parents)):
        matrix, size = problem.correlation[problem.time[y]], problem.size[problem.time[y]]
        k = _push_parents(matrix, start, parents[y], data, columns)
        after = push(matrix, start[y], start[y + 1], data, k, width)
        _push_parents(implied, start, parents[y], model, columns)
        for x in range(len(parents) * (after <= size / 2)):
            factor = block_given(implied, start[x], start[x + 1], model.rows, k)
            for row in range(k, after):
                for i in range(len(factor)):
                    value = data.rows[row, start[x] + i]
                    for j in range(i):
                        value -= factor[i, j] * whitened[j]
                    whitened[i] = value / factor[i, i] if factor[i, i] > 0 else 0.0
                    indices[x, y] += size * whitened[i] ** 2
