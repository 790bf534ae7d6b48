"""Conditional independence for FCI: Fisher's z for two columns, Bartlett's chi-square for blocks.

A round tries every set of one size on the graph as it stood before the round (Colombo and Maathuis 2014) and
keeps, for each pair, the set with the highest p-value. Neither depends on the order of the variables.
"""

from typing import NamedTuple

import numpy as np

from whyboard.engines.common.kernel import kernel
from whyboard.engines.discovery.partial import Problem, Stack, gather, push, wilks

# For one variable in one round.
MOST_TESTS = 5e6
MOST_WIDER_SETS = 10_000


class Separations(NamedTuple):
    statistic: np.ndarray  # [a, b]: of the set that separates them; infinite if none does
    size: np.ndarray
    members: np.ndarray  # a x b x depth
    critical: np.ndarray  # by degrees of freedom
    suggestive: np.ndarray  # likewise, at a looser level
    later: np.ndarray  # [a, b]: a is known to come after b
    skipped: np.ndarray  # per variable: a round was too large for it


@kernel
def statistic(share: float, rows: float, one: int, other: int) -> float:
    """Chi-square with `one * other` degrees of freedom. `rows` is net of the conditioning columns."""
    if one * other == 1:
        return max(rows - 3, 0.0) * np.arctanh(np.sqrt(max(1 - share, 0.0))) ** 2
    return -max(rows - 1 - (one + other + 1) / 2, 0.0) * np.log(share)


@kernel
def separate(
    problem: Problem,
    found: Separations,
    stack: Stack,
    joined: np.ndarray,
    beyond: np.ndarray,
    widening: bool,
    size: int,
    turns: np.ndarray,
) -> None:
    """Test the edges of each of `turns` given every set of `size` of its neighbours.

    When `widening`, the sets also draw on the variables that `beyond` names for it, and hold at least one.
    """
    start, time, count = problem.start, problem.time, len(problem.time)
    block, begins = np.empty((start[-1], start[-1])), np.empty(count + 1, np.int64)
    near, targets = np.empty(count, np.int64), np.empty(count, np.int64)
    for x in turns:
        for wave in range(time[x], len(problem.size)):
            # First x, then its neighbours, then the rest. With nothing given, the whole matrix will do as it is.
            near[0], listed, tested = x, np.int64(size > 0), np.int64(0)
            for v in range(count):
                if size == 0 or (joined[x, v] and time[v] <= wave):
                    fixed = problem.must_cause[x, v] or problem.must_cause[v, x] or (size == 0 and v < x)
                    if joined[x, v] and max(time[x], time[v]) == wave and not fixed:
                        targets[tested] = listed
                        tested += 1
                    near[listed] = v
                    listed += 1
            inner = listed
            for v in range(count * widening):
                if beyond[x, v] and time[v] <= wave:
                    near[listed] = v
                    listed += 1
            if tested == 0 or listed < size + 1 + (size > 0) or (widening and listed == inner):
                continue
            sets = 1.0
            for i in range(size):
                sets *= (listed - 1 - i) / (i + 1)
            if sets * inner > MOST_TESTS or (widening and sets > MOST_WIDER_SETS):
                found.skipped[x] = True
                continue
            matrix, offsets, own = problem.correlation[wave], start, x
            if size:
                gather(matrix, start, near, listed, block, begins)
                matrix, offsets, own = block, begins, 0
            rows, lowest = problem.size[wave], inner if widening else 1
            _walk_sets(
                matrix, offsets, near[:listed], inner, lowest, own, targets[:tested], size, rows, found, stack
            )


@kernel
def _walk_sets(
    matrix: np.ndarray,
    start: np.ndarray,
    near: np.ndarray,
    inner: int,
    lowest: int,
    own: int,
    targets: np.ndarray,
    size: int,
    rows: float,
    found: Separations,
    stack: Stack,
) -> None:
    """Depth first over the sets of `size` of `near` whose last member is at `lowest` or beyond.

    Members are pushed last first, so a push needs only the columns before it, and the final one only the `inner`.
    """
    chosen, heights = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    x, width, left = near[own], start[inner], stack.left
    best, critical, later = found.statistic, found.critical, found.later
    depth, option, heights[0] = 0, len(near) - 1, 0
    while depth >= 0:
        k = heights[depth]
        if depth < size and option >= (size - depth if depth else max(size, lowest)):
            final = depth == size - 1 and start[option + 1] - start[option] == 1
            needed = width if final else max(width, start[option + 1])
            heights[depth + 1] = push(matrix, start[option], start[option + 1], stack, k, needed)
            chosen[depth] = option
            depth, option = depth + 1, option - 1
            continue
        if depth == size:
            after = push(matrix, start[own], start[own + 1], stack, k, width)
            # Fisher's z squared is at least (n - k - 3) r^2, which settles most tests without a logarithm.
            clearly = 1 - critical[1] / max(rows - k - 3, 1e-9)
            for target in targets:
                first, last = start[target], start[target + 1]
                freedom = (last - first) * (after - k)
                if freedom == 1 and left[after, first] < clearly * left[k, first]:
                    continue
                y, usable = near[target], True
                for i in range(size):
                    usable &= chosen[i] != target and not (
                        later[near[chosen[i]], x] and later[near[chosen[i]], y]
                    )
                if not usable:
                    continue
                value = statistic(
                    wilks(matrix, first, last, stack, k, after), rows - k, last - first, after - k
                )
                if value < min(critical[freedom], best[x, y]):
                    best[x, y] = best[y, x] = value
                    found.size[x, y] = found.size[y, x] = size
                    for i in range(size):
                        found.members[x, y, i] = found.members[y, x, i] = near[chosen[i]]
        depth -= 1
        option = chosen[max(depth, 0)] - 1


@kernel
def collides(problem: Problem, found: Separations, stack: Stack, a: int, c: int, middle: int) -> bool:
    """Whether `middle` is outside the set that separates a and c, and adding it makes them look dependent.

    The second part changes nothing for exact tests. It stops a weak chain from passing for a collider.
    """
    size = found.size[a, c]
    family, width = np.empty(size + 3, np.int64), np.int64(0)
    for i in range(size):
        family[i] = found.members[a, c, i]
        if family[i] == middle:
            return False
    if found.later[middle, a] and found.later[middle, c]:
        return True
    family[size], family[size + 1], family[size + 2] = middle, a, c
    for v in family:
        width += problem.start[v + 1] - problem.start[v]
    block, begins = np.empty((width, width)), np.empty(size + 4, np.int64)
    wave = max(problem.time[a], problem.time[c])
    gather(problem.correlation[wave], problem.start, family, size + 3, block, begins)
    before, after = begins[size + 1], begins[size + 2]
    push(block, begins[0], after, stack, begins[0], width)
    share = wilks(block, after, width, stack, before, after)
    value = statistic(share, problem.size[wave] - before, after - before, width - after)
    return value > found.suggestive[(after - before) * (width - after)]
