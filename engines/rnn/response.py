"""How far a unit's activations differ between the low, middle and high values of a feature.

    R[u, f] = the largest, over pairs of non-empty groups a and b, of sup_v |F_a(v) - F_b(v)|

F is the empirical distribution of unit u in a group: this is the two-sample Kolmogorov-Smirnov distance.
Each unit is sorted once. Group counts are summed in blocks for all features together, and since F only
rises, the ends of a block bound the distance within it. Only blocks that could hold the maximum are walked.
"""

from dataclasses import dataclass

import numpy as np

from whyboard.engines.common.job import Job
from whyboard.engines.common.kernel import kernel

# One byte counts the low group in its lower half and the high group in its upper half, for 15 samples.
MIDDLE, LOW, HIGH, ABSENT = 0, 1, 16, 17
RUN = 15
SAMPLES_PER_TASK = 2_000_000


@dataclass(frozen=True)
class Groups:
    codes: np.ndarray  # rows x features: LOW, MIDDLE, HIGH or ABSENT
    rows: np.ndarray  # each sample's row; overlapping windows share rows
    sizes: np.ndarray  # (low, middle, high) x features
    quartiles: np.ndarray  # (lower, upper) x features


def quartile_groups(values: np.ndarray, rows: np.ndarray) -> Groups:
    """Split the samples `values[rows]` by value. One equal to a quartile is in the middle, and NaN in no group."""
    weight = np.bincount(rows, minlength=len(values))
    codes = np.empty(values.shape, np.uint8)
    sizes, quartiles = np.zeros((3, values.shape[1]), np.int64), np.full((2, values.shape[1]), np.nan)
    for feature in range(values.shape[1]):
        column = np.ascontiguousarray(values[:, feature], float)
        absent = np.isnan(column)
        order = np.argsort(column)[: len(column) - absent.sum()]
        reached = weight[order].cumsum()
        if total := int(reached[-1:].sum()):
            places = np.array([0.25, 0.75]) * (total - 1)
            below, above = (
                column[order[np.searchsorted(reached, rank, "right")]]
                for rank in (places // 1, -(-places // 1))
            )
            quartiles[:, feature] = below + (above - below) * (places % 1)
        low, high = column < quartiles[0, feature], column > quartiles[1, feature]
        codes[:, feature] = (low | absent).view(np.uint8) + (high | absent).view(np.uint8) * np.uint8(HIGH)
        sizes[0, feature], sizes[2, feature] = weight @ low, weight @ high
        sizes[1, feature] = total - sizes[0, feature] - sizes[2, feature]
    return Groups(codes, rows.astype(np.uint32), sizes, quartiles)


def response(states: np.ndarray, groups: Groups, job: Job, label: str = "Measuring responses") -> np.ndarray:
    """Units x features, from finite states that are units x samples. NaN with fewer than two groups."""
    absent = groups.codes == ABSENT
    holed = np.flatnonzero(absent.any(axis=0))
    # A missing value counts as both low and high; a further column counts those, to take them out again.
    codes = np.ascontiguousarray(np.hstack([groups.codes, absent[:, holed].view(np.uint8)]))
    shares = np.where(groups.sizes > 0, 1 / np.maximum(groups.sizes, 1), np.nan)
    size = int(np.clip(SAMPLES_PER_TASK // max(states.shape[1], 1), 1, 16))
    tasks = [states[first : first + size] for first in range(0, len(states), size)]
    by_feature = np.ascontiguousarray(groups.codes.T)
    parts = job.map(_respond, tasks, groups.rows, codes, by_feature, holed, shares, label=label)
    return np.where((groups.sizes > 0).sum(axis=0) >= 2, np.minimum(np.vstack(parts), 1), np.nan)


def _respond(states: np.ndarray, rows: np.ndarray, *tables: np.ndarray) -> np.ndarray:
    # Longer blocks are cheaper to bound but dearer to walk; the two costs balance at the cube root.
    block = RUN * int(np.clip(round(len(rows) ** (1 / 3) / 10), 1, 255 // RUN))
    return np.array([_sweep(*_sorted(unit, rows), *tables, block) for unit in states])


def _sorted(unit: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The samples' rows by rising activation, and whether each sample is the last of its ties."""
    if unit.dtype == np.float32:  # Sorting keys that carry their row is several times faster than argsort.
        bits = (unit + np.float32(0)).view(np.int32)
        keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) << 32 | rows
        keys.sort()
        values, ordered = keys >> 32, keys.astype(np.uint32)
    else:
        order = np.argsort(unit)
        values, ordered = unit[order], rows[order]
    return ordered, np.append(values[1:] != values[:-1], True)


@kernel(inline=True)
def _larger(best: float, other: float) -> float:
    """An empty group's share is NaN, which never wins."""
    return other if other > best else best


@kernel(inline=True)
def _distance(best: float, low: float, middle: float, high: float) -> float:
    return _larger(_larger(_larger(best, abs(low - middle)), abs(high - middle)), abs(low - high))


@kernel
def _block_counts(
    rows: np.ndarray, codes: np.ndarray, holed: np.ndarray, features: int, block: int
) -> np.ndarray:
    """Blocks x (low, middle, high) x features."""
    width = codes.shape[1]
    counts = np.empty(((len(rows) + block - 1) // block, 3, features), np.uint8)
    packed, lows, highs = np.empty(width, np.uint8), np.empty(width, np.uint8), np.empty(width, np.uint8)
    for number in range(len(counts)):
        start, stop = number * block, min((number + 1) * block, len(rows))
        for f in range(width):
            lows[f] = highs[f] = 0
        for first in range(start, stop, RUN):
            last = min(first + RUN, stop)
            for f in range(width):
                packed[f] = 0
            fives = first + (last - first) // 5 * 5
            for i in range(first, fives, 5):  # Five rows at once, so that their cache misses overlap.
                a, b, c, d, e = rows[i], rows[i + 1], rows[i + 2], rows[i + 3], rows[i + 4]
                for f in range(width):
                    packed[f] += codes[a, f] + codes[b, f] + codes[c, f] + codes[d, f] + codes[e, f]
            for i in range(fives, last):
                a = rows[i]
                for f in range(width):
                    packed[f] += codes[a, f]
            for f in range(width):
                lows[f] += packed[f] & 15
                highs[f] += packed[f] >> 4
        for f in range(features):
            counts[number, 0, f] = lows[f]
            counts[number, 1, f] = stop - start - lows[f] - highs[f]
            counts[number, 2, f] = highs[f]
        for place in range(len(holed)):
            f, absent = holed[place], lows[features + place]
            counts[number, 0, f] -= absent
            counts[number, 1, f] += absent
            counts[number, 2, f] -= absent
    return counts


@kernel
def _advance(seen: np.ndarray, counts: np.ndarray) -> None:
    for group in range(3):
        for f in range(seen.shape[1]):
            seen[group, f] += counts[group, f]


@kernel
def _bound_block(bound: np.ndarray, seen: np.ndarray, counts: np.ndarray, shares: np.ndarray) -> None:
    """No distance within a block exceeds one group's end less another's start."""
    for f in range(len(bound)):
        low, middle, high = seen[0, f] * shares[0, f], seen[1, f] * shares[1, f], seen[2, f] * shares[2, f]
        low_end = low + counts[0, f] * shares[0, f]
        middle_end = middle + counts[1, f] * shares[1, f]
        high_end = high + counts[2, f] * shares[2, f]
        most = _larger(_larger(0.0, low_end - middle), low_end - high)
        most = _larger(_larger(most, middle_end - low), middle_end - high)
        bound[f] = _larger(_larger(most, high_end - low), high_end - middle)


@kernel
def _sweep(
    rows: np.ndarray,
    ends_ties: np.ndarray,
    codes: np.ndarray,
    by_feature: np.ndarray,
    holed: np.ndarray,
    shares: np.ndarray,
    block: int,
) -> np.ndarray:
    features = shares.shape[1]
    counts = _block_counts(rows, codes, holed, features, block)
    best, bound, seen = np.zeros(features), np.empty(features), np.zeros((3, features))
    for number in range(len(counts)):
        _advance(seen, counts[number])
        if ends_ties[min((number + 1) * block, len(rows)) - 1]:
            for f in range(features):
                best[f] = _distance(
                    best[f], seen[0, f] * shares[0, f], seen[1, f] * shares[1, f], seen[2, f] * shares[2, f]
                )
    seen[:] = 0
    for number in range(len(counts)):
        start, stop = number * block, min((number + 1) * block, len(rows))
        inside, readable = rows[start:stop], ends_ties[start:stop]
        if readable.any():
            _bound_block(bound, seen, counts[number], shares)
            for f in range(features):
                if bound[f] > best[f]:
                    low, middle, high, most = int(seen[0, f]), int(seen[1, f]), int(seen[2, f]), best[f]
                    for i in range(len(inside)):
                        code = by_feature[f, inside[i]]
                        low += code == LOW
                        middle += code == MIDDLE
                        high += code == HIGH
                        if readable[i]:
                            here = _distance(
                                0.0, low * shares[0, f], middle * shares[1, f], high * shares[2, f]
                            )
                            most = _larger(most, here)
                    best[f] = most
        _advance(seen, counts[number])
    return best
