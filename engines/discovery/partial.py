"""The one primitive of every search: a stack of Cholesky rows across all columns.

Conditioning on a variable pushes a row for each of its columns. `rows[k]` is the k-th of them, and `left[k]`
holds every column's variance given the first k. Going back to a smaller k pops. After P and then Y have been
pushed, the share of X that Y leaves unexplained given P is Wilks' lambda, 1 - r^2 for single columns, and

    score(Y | P + X) - score(Y | P) = -n ln(lambda) - penalty dim(X) dim(Y) ln(n).

With indicator blocks this is the degenerate Gaussian score of Andrews, Ramsey and Cooper (2019).
"""

from typing import NamedTuple

import numpy as np

from whyboard.engines.common.kernel import kernel
from whyboard.engines.discovery.knowledge import Knowledge
from whyboard.engines.discovery.sample import Moments

TINY = 1e-10  # a column with less variance left is determined, and tells nothing more


class Problem(NamedTuple):
    correlation: np.ndarray  # a variable is explained in the matrix of its `time`
    size: np.ndarray  # the rows behind each matrix
    start: np.ndarray
    time: np.ndarray
    may_cause: np.ndarray  # [effect, cause]
    must_cause: np.ndarray
    cost: np.ndarray  # of one coefficient, in each matrix


class Stack(NamedTuple):
    rows: np.ndarray
    left: np.ndarray


def pose(
    moments: Moments, start: np.ndarray, knowledge: Knowledge, penalty: float, surcharge: float = 0.0
) -> Problem:
    masks = np.ascontiguousarray(knowledge.searchable().T), np.ascontiguousarray(knowledge.required.T)
    cost = penalty * np.log(moments.rows) + surcharge
    return Problem(moments.correlation, moments.rows, start, knowledge.time, *masks, cost)


def new_stack(problem: Problem) -> Stack:
    columns = problem.start[-1]
    stack = Stack(np.empty((columns + 1, columns)), np.empty((columns + 2, columns)))
    stack.left[0] = 1
    return stack


@kernel(reorder=True)
def push(matrix: np.ndarray, first: int, last: int, stack: Stack, k: int, width: int) -> int:
    """Condition the first `width` columns on those from `first` up to `last`, and return the new height."""
    rows, left = stack
    for column in range(first, last):
        scale = 1 / np.sqrt(left[k, column]) if left[k, column] > TINY else 0.0
        for j in range(width):
            rows[k, j] = matrix[column, j] * scale
        for below in range(k):
            weight = rows[below, column] * scale
            for j in range(width):
                rows[k, j] -= weight * rows[below, j]
        for j in range(width):
            left[k + 1, j] = left[k, j] - rows[k, j] * rows[k, j]
        k += 1
    return k


@kernel
def block_given(matrix: np.ndarray, first: int, last: int, rows: np.ndarray, k: int) -> np.ndarray:
    """The lower Cholesky factor of a block's covariance given k rows; zero in a column that is determined."""
    size = last - first
    factor = np.empty((size, size))
    for j in range(size):
        for i in range(j, size):
            value = matrix[first + i, first + j]
            for below in range(k):
                value -= rows[below, first + i] * rows[below, first + j]
            for earlier in range(j):
                value -= factor[i, earlier] * factor[j, earlier]
            if i == j:
                factor[j, j] = np.sqrt(value) if value > TINY else 0.0
            else:
                factor[i, j] = value / factor[j, j] if factor[j, j] > 0 else 0.0
    return factor


@kernel
def block_wilks(
    matrix: np.ndarray, first: int, last: int, rows: np.ndarray, before: int, after: int
) -> float:
    whole, rest = (
        block_given(matrix, first, last, rows, before),
        block_given(matrix, first, last, rows, after),
    )
    share = 1.0
    for j in range(last - first):
        if whole[j, j] > 0:
            share *= max((rest[j, j] / whole[j, j]) ** 2, TINY)
    return share


@kernel(inline=True)
def single_wilks(before: float, after: float) -> float:
    return max(after / before, TINY) if before > TINY else 1.0


@kernel
def wilks(matrix: np.ndarray, first: int, last: int, stack: Stack, before: int, after: int) -> float:
    """The share of a block that the rows from `before` up to `after` leave unexplained."""
    if last - first == 1:
        return single_wilks(stack.left[before, first], stack.left[after, first])
    return block_wilks(matrix, first, last, stack.rows, before, after)


@kernel
def gain(share: float, size: float, cost: float, freedom: int) -> float:
    return -size * np.log(share) - cost * freedom


@kernel
def improving(problem: Problem, y: int, stack: Stack, k: int, causes: np.ndarray, gains: np.ndarray) -> int:
    """List the variables that raise y's score beyond the k rows on the stack, and count them."""
    start, left, may_cause = problem.start, stack.left, problem.may_cause
    matrix, size = problem.correlation[problem.time[y]], problem.size[problem.time[y]]
    after = push(matrix, start[y], start[y + 1], stack, k, start[-1])
    # With as many parents as half the rows, a resample would fit anything.
    if after > size / 2:
        return 0
    cost = problem.cost[problem.time[y]]
    enough = np.exp(-cost * (after - k) / size)
    found = 0
    for x in range(len(start) - 1):
        first, last = start[x], start[x + 1]
        if (last - first == 1 and left[after, first] >= enough * left[k, first]) or not may_cause[y, x]:
            continue
        share = wilks(matrix, first, last, stack, k, after)
        gains[found] = gain(share, size, cost, (last - first) * (after - k))
        causes[found] = x
        found += gains[found] > 0
    return found


@kernel
def gather(
    matrix: np.ndarray,
    start: np.ndarray,
    variables: np.ndarray,
    count: int,
    into: np.ndarray,
    begins: np.ndarray,
) -> int:
    """Copy the block of the first `count` variables, write where each begins in it, and return its width."""
    begins[0] = 0
    for i in range(count):
        begins[i + 1] = begins[i] + start[variables[i] + 1] - start[variables[i]]
    width = begins[count]
    for i in range(count):
        for row in range(begins[i], begins[i + 1]):
            source = start[variables[i]] + row - begins[i]
            if width == count:
                for j in range(count):
                    into[row, j] = matrix[source, start[variables[j]]]
                continue
            for j in range(count):
                for column in range(begins[j], begins[j + 1]):
                    into[row, column] = matrix[source, start[variables[j]] + column - begins[j]]
    return width
