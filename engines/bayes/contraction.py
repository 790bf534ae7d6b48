"""Runs the steps of a plan on many cases. `plan.py` explains tensors and lanes."""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as index  # unsigned, so that compiled loops need no test for negative places

from whyboard.engines.common.kernel import kernel

UNIT, TABLE, INDICATOR, PRODUCT = range(4)
KIND, VARIABLE, START, LANES, ENTRIES, SCOPE_START, SCOPE_END = range(7)
# A product of two numbers above this cannot underflow. A case that meets a smaller one is redone in logarithms.
TINY = 1e-130


class Program(NamedTuple):
    tensors: np.ndarray  # one row each, with the columns above
    scopes: np.ndarray  # every tensor's variables, slowest axis first
    steps: np.ndarray  # rows of: first, second, their product
    outputs: np.ndarray  # the tensor that is P(findings), then one for each query
    lane_places: np.ndarray  # where each output's lanes go in the answer
    sizes: np.ndarray
    fixed: np.ndarray
    room: int  # numbers in all tensors but the tables
    offsets: int


def execute(
    program: Program, entries: np.ndarray, smallest: float, cases: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Posteriors (case, lane, the queries' states end to end), and log P(findings) by case and lane."""
    tensors, scopes, steps, outputs, lane_places, sizes, fixed = program[:7]
    offsets, bounds = np.zeros((program.offsets, 3), np.uint32), np.zeros(2 * len(steps) + 1, np.int64)
    _lay_offsets(tensors, scopes, steps, sizes, fixed, offsets, bounds)
    beliefs = np.zeros((len(cases), lane_places.shape[1], tensors[outputs[1:], ENTRIES].sum()))
    weights, pending, arena = np.zeros(beliefs.shape[:2]), np.ones(len(cases), bool), np.empty(program.room)
    shared = tensors, scopes, steps, outputs, lane_places, sizes, fixed, offsets, bounds, arena, smallest
    if smallest >= TINY:
        _run(*shared, entries, False, cases, pending, beliefs, weights)
    if pending.any():
        with np.errstate(divide="ignore"):
            _run(*shared, np.log(entries), True, cases, pending, beliefs, weights)
    return beliefs, weights


@kernel
def _lay_offsets(
    tensors: np.ndarray,
    scopes: np.ndarray,
    steps: np.ndarray,
    sizes: np.ndarray,
    fixed: np.ndarray,
    offsets: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """For each step, two lists of places in its three tensors: over the first's variables, and over the rest."""
    strides = np.zeros((len(sizes), 3), np.int64)
    for step in range(len(steps)):
        for side in range(3):
            tensor = steps[step, side]
            stride = tensors[tensor, LANES]
            for axis in range(tensors[tensor, SCOPE_END] - 1, tensors[tensor, SCOPE_START] - 1, -1):
                strides[scopes[axis], side] = stride
                stride *= sizes[scopes[axis]]
        for side in range(2):
            tensor, start, count = steps[step, side], bounds[2 * step + side], 1
            for axis in range(tensors[tensor, SCOPE_END] - 1, tensors[tensor, SCOPE_START] - 1, -1):
                variable = scopes[axis]
                if not fixed[variable] and strides[variable, side]:
                    for place in range(start, start + count * (sizes[variable] - 1)):
                        for each in range(3):
                            offsets[place + count, each] = offsets[place, each] + strides[variable, each]
                    count *= sizes[variable]
                for each in range(3):
                    strides[variable, each] = 0
            bounds[2 * step + side + 1] = start + count


@kernel
def _run(
    tensors: np.ndarray,
    scopes: np.ndarray,
    steps: np.ndarray,
    outputs: np.ndarray,
    lane_places: np.ndarray,
    sizes: np.ndarray,
    fixed: np.ndarray,
    offsets: np.ndarray,
    bounds: np.ndarray,
    arena: np.ndarray,
    smallest: float,
    entries: np.ndarray,
    logs: bool,
    cases: np.ndarray,
    pending: np.ndarray,
    beliefs: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Answer the pending cases. A step whose inputs are as in the case before is not run again."""
    zero, one = (-np.inf, 0.0) if logs else (0.0, 1.0)
    count = len(tensors)
    starts, scales = np.zeros(count, np.int64), np.zeros(count)
    changed, floors = np.zeros(count, np.int64), np.ones(count)  # no positive entry is below its floor
    for tensor in range(count):
        floors[tensor] = smallest if tensors[tensor, KIND] == TABLE else 1.0
    arena[0], before = one, -1
    for case in range(len(cases)):
        if not pending[case]:
            continue
        for tensor in range(count):
            start, differs = tensors[tensor, START], before < 0
            if tensors[tensor, KIND] == TABLE:
                stride = 1
                for axis in range(tensors[tensor, SCOPE_END] - 1, tensors[tensor, SCOPE_START] - 1, -1):
                    start += stride * cases[case, scopes[axis]] if fixed[scopes[axis]] else 0
                    stride *= sizes[scopes[axis]]
                differs |= start != starts[tensor]
            elif tensors[tensor, KIND] == INDICATOR:
                variable, lanes = tensors[tensor, VARIABLE], tensors[tensor, LANES]
                seen = cases[case, variable]
                differs |= seen != cases[before, variable]
                for state in range(sizes[variable]):
                    arena[start + state * lanes + lanes - 1] = one
                    arena[start + state * lanes] = one if seen < 0 or seen == state else zero
            starts[tensor], changed[tensor] = start, differs
        before = case
        for step in range(len(steps)):
            first, second, product = steps[step, 0], steps[step, 1], steps[step, 2]
            if changed[first] or changed[second]:
                a = (entries if tensors[first, KIND] == TABLE else arena)[starts[first] :]
                b = (entries if tensors[second, KIND] == TABLE else arena)[starts[second] :]
                c = arena[
                    starts[product] : starts[product] + tensors[product, ENTRIES] * tensors[product, LANES]
                ]
                outer = offsets[bounds[2 * step] : bounds[2 * step + 1]]
                inner = offsets[bounds[2 * step + 1] : bounds[2 * step + 2]]
                _multiply(
                    a, index(tensors[first, LANES]), b, index(tensors[second, LANES]), c, outer, inner, logs
                )
                scale, floor = 0.0, floors[first] * floors[second]
                if not logs and 0 < floor < TINY:
                    scale, floor = _rescale(c)
                changed[product], floors[product] = 1, floor
                scales[product] = scale + scales[first] + scales[second]
        pending[case], slot = False, 0
        for output in range(len(outputs)):
            tensor = outputs[output]
            pending[case] |= floors[tensor] == 0 and not logs
            values, lanes, states = arena[starts[tensor] :], tensors[tensor, LANES], tensors[tensor, ENTRIES]
            for lane in range(lanes):
                place = lane_places[output, lane]
                if output == 0:
                    weights[case, place] = values[lane] if logs else np.log(values[lane]) + scales[tensor]
                    continue
                total = zero
                for state in range(states):
                    value = values[state * lanes + lane]
                    total = np.logaddexp(total, value) if logs else total + value
                for state in range(states):
                    value = values[state * lanes + lane]
                    share = 0.0 if value == zero else np.exp(value - total) if logs else value / total
                    beliefs[case, place, slot + state] = share
            slot += states if output else 0


@kernel(reorder=True)
def _multiply(
    a: np.ndarray,
    a_lanes: int,
    b: np.ndarray,
    b_lanes: int,
    c: np.ndarray,
    outer: np.ndarray,
    inner: np.ndarray,
    logs: bool,
) -> None:
    zero, step = -np.inf if logs else 0.0, index(1)
    for place in range(len(c)):
        c[index(place)] = zero
    for row in range(len(outer)):
        at_a, b_row, c_row = index(outer[row, 0]), index(outer[row, 1]), index(outer[row, 2])
        whole_a, live = a[at_a], index(0)
        while live < a_lanes and a[at_a + live] == zero:
            live += step
        if live == a_lanes:
            continue
        for column in range(len(inner)):
            at_b, at_c = b_row + index(inner[column, 1]), c_row + index(inner[column, 2])
            whole_b = b[at_b]
            if whole_b != zero:
                _add_multiple(c, at_c + live, a, at_a + live, a_lanes - live, whole_b, logs)
            if whole_a != zero:
                _add_multiple(c, at_c + a_lanes, b, at_b + step, b_lanes - step, whole_a, logs)


@kernel(inline=True)
def _add_multiple(
    total: np.ndarray, start: int, values: np.ndarray, first: int, count: int, factor: float, logs: bool
) -> None:
    if logs:
        for lane in range(count):
            total[start + lane] = np.logaddexp(total[start + lane], values[first + lane] + factor)
    else:
        for lane in range(count):
            total[start + lane] += values[first + lane] * factor


@kernel
def _rescale(values: np.ndarray) -> tuple[float, float]:
    """Make the largest entry 1. Gives the logarithm of what it was, and the new floor: 0 if that is tiny."""
    least, most = np.inf, 0.0
    for value in values:
        least, most = min(least, value if value > 0 else np.inf), max(most, value)
    if most == 0:
        return 0.0, 1.0
    factor = 1 / most
    for place in range(len(values)):
        values[index(place)] *= factor
    # A floor well under 1 brings the next rescaling before sums of such tensors could overflow.
    return np.log(most), min(least * factor, 1e-10) if least * factor >= TINY else 0.0
