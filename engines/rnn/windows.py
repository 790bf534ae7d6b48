"""Windows on timestamps. They are row numbers into one table, so overlapping ones share their memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

# Months differ in length and loggers drift, so a step may be off by this share.
JITTER = 0.2
# The distance given to rows that are no whole number of steps apart: nothing reaches across it.
FAR = 1 << 24
BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Windows:
    inputs: np.ndarray  # rows x features, as the model gets them
    ends: np.ndarray  # each window's newest row
    steps: int

    def __len__(self) -> int:
        return len(self.ends)

    def rows(self) -> np.ndarray:
        """Windows x steps, oldest step first."""
        return self.ends[:, None] + np.arange(1 - self.steps, 1)

    def array(self) -> np.ndarray:
        """A copy: windows x steps x features."""
        return self.inputs[self.rows()]

    def take(self, cases: np.ndarray | slice | list[int]) -> "Windows":
        return replace(self, ends=self.ends[cases])

    def batches(self) -> Iterator[tuple[slice, np.ndarray]]:
        size = int(np.clip(BATCH_CELLS // (self.steps * self.inputs.shape[1]), 8, 512))
        for first in range(0, len(self), size):
            cases = slice(first, min(first + size, len(self)))
            yield cases, self.take(cases).array()


def evenly(total: int, most: int) -> np.ndarray:
    """At most `most` of `total` positions, evenly spread."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(int)


def ticks_of(times: np.ndarray) -> tuple[np.ndarray, float]:
    """Ascending distinct times as counts of their usual step, and that step."""
    gaps = np.diff(times)
    if not len(gaps):
        return np.zeros(len(times), np.int64), 1.0
    ordered = np.sort(gaps)
    alike = np.searchsorted(ordered, ordered * (1 + JITTER), "right") - np.searchsorted(ordered, ordered)
    first = int(alike.argmax())
    step = float(np.median(ordered[first : first + alike[first]]))
    steps = np.minimum(gaps / step, FAR)
    whole = (np.abs(steps - steps.round()) <= JITTER) & (steps > 0.5)
    return np.r_[0, np.where(whole, steps.round(), FAR).astype(np.int64).cumsum()], step


def fill_forward(values: np.ndarray, ticks: np.ndarray, most: int) -> tuple[np.ndarray, int]:
    """Give each missing cell its column's last value, if that is at most `most` steps old. Also their count."""
    holed = np.flatnonzero(np.isnan(values).any(axis=0) & (most > 0))
    filled, count = values.copy() if len(holed) else values, 0
    for column in holed:
        missing = np.isnan(values[:, column])
        last = np.maximum.accumulate(np.where(missing, -1, np.arange(len(values))))
        near = missing & (last >= 0) & (ticks - ticks[last] <= most)
        filled[near, column] = values[last[near], column]
        count += int(near.sum())
    return filled, count


def unbroken_ends(ticks: np.ndarray, steps: int) -> np.ndarray:
    """The rows that end `steps` consecutive steps."""
    ends = np.arange(steps - 1, len(ticks))
    return ends[ticks[ends] - ticks[ends - steps + 1] == steps - 1]


def touching(marked: np.ndarray, ends: np.ndarray, steps: int) -> np.ndarray:
    """Which windows hold a marked row."""
    before = np.r_[0, marked.cumsum()]
    return before[ends + 1] > before[ends + 1 - steps]


def later_values(values: np.ndarray, ticks: np.ndarray, ends: np.ndarray, horizon: int) -> np.ndarray:
    """The value `horizon` steps after each end, or NaN where there is no such row."""
    rows = np.minimum(np.searchsorted(ticks, ticks[ends] + horizon), len(ticks) - 1)
    return np.where(ticks[rows] == ticks[ends] + horizon, values[rows], np.nan)
