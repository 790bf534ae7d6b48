"""Sums of basis functions over each event's history.

They are computed from the event stream whenever they are needed: a pass is cheap, and storing them for
all causes would take some 500 bytes an event. Event `i` is excited by the events `first[i]:last[i]`.
"""

from typing import NamedTuple

import numpy as np

from whyboard.engines.common.kernel import kernel


class Stream(NamedTuple):
    time: np.ndarray
    type: np.ndarray
    first: np.ndarray
    last: np.ndarray
    table: np.ndarray  # the functions' values; a lag's row is sqrt(lag x scale)
    scale: float


@kernel
def histories(time: np.ndarray, offsets: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """The strictly earlier events within reach, so that equal times never excite each other."""
    first, last = np.empty(len(time), np.int32), np.empty(len(time), np.int32)
    for s in range(len(offsets) - 1):
        oldest = newest = offsets[s]
        for i in range(offsets[s], offsets[s + 1]):
            while time[i] - time[oldest] > reach:
                oldest += 1
            while time[newest] < time[i]:
                newest += 1
            first[i], last[i] = oldest, newest
    return first, last


@kernel
def lag_moments(time: np.ndarray, first: np.ndarray, last: np.ndarray) -> tuple[float, float, float]:
    count = total = squares = 0.0
    for i in range(len(time)):
        for j in range(first[i], last[i]):
            lag = time[i] - time[j]
            count, total, squares = count + 1, total + lag, squares + lag * lag
    return count, total, squares


@kernel(inline=True)
def _table_position(lag: float, scale: float) -> tuple[np.uint64, np.float32]:
    position = np.sqrt(lag * scale)
    step = np.uint64(position)
    return step, np.float32(position - step)


@kernel(reorder=True)
def weighted_sums(stream: Stream, rows: np.ndarray, weights: np.ndarray, types: int) -> np.ndarray:
    """For every cause and function, the sum over `rows` of weight x excitation."""
    time, type_, first, last, table, scale = stream
    sums = np.zeros((types, table.shape[1]))
    for n, i in enumerate(rows):
        for j in range(np.uint64(first[i]), np.uint64(last[i])):
            k, part = _table_position(time[i] - time[j], scale)
            cause, above = np.uint64(type_[j]), weights[n] * part
            below = weights[n] - above
            for z in range(table.shape[1]):
                sums[cause, z] += below * table[k, z] + above * table[k + np.uint64(1), z]
    return sums


@kernel(reorder=True)
def columns(stream: Stream, rows: np.ndarray, slot: np.ndarray, causes: int) -> np.ndarray:
    """Excitation as (cause, function) by row, for the causes whose `slot` is not negative."""
    time, type_, first, last, table, scale = stream
    size = table.shape[1]
    out = np.zeros((causes * size, len(rows)), np.float32)
    for n, i in enumerate(rows):
        for j in range(np.uint64(first[i]), np.uint64(last[i])):
            place = slot[np.uint64(type_[j])]
            if place >= 0:
                k, part = _table_position(time[i] - time[j], scale)
                for z in range(size):
                    value = table[k, z] + part * (table[k + np.uint64(1), z] - table[k, z])
                    out[np.uint64(place * size + z), n] += value
    return out
