"""Event sequences as flat arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

DAY = 86_400.0
# Lags that are equal on paper must compare equal whatever the time unit.
SLACK = 1 + 1e-9


@dataclass(frozen=True)
class Events:
    """Events ordered by sequence, time and type. Times count from the start of their own sequence."""

    time: np.ndarray
    type: np.ndarray
    offsets: np.ndarray  # sequence s holds the events offsets[s]:offsets[s + 1]
    length: np.ndarray  # of each sequence's observed interval
    # True where the first event defines the start. It is then given, and not itself explained.
    starts_at_event: np.ndarray
    types: int
    clock: np.ndarray | None = None  # seconds after midnight at each start, for clock times

    @property
    def sequences(self) -> int:
        return len(self.length)

    @cached_property
    def sequence(self) -> np.ndarray:
        return np.repeat(np.arange(self.sequences, dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.type, minlength=self.types)

    @cached_property
    def by_type(self) -> list[np.ndarray]:
        """The positions of each type's events, in order."""
        # NumPy sorts 16-bit keys by radix, in linear time.
        return np.split(np.argsort(self.type.astype(np.int16), kind="stable"), np.cumsum(self.counts)[:-1])

    def remaining(self, rows: np.ndarray | slice) -> np.ndarray:
        """The time from these events to the ends of their sequences."""
        return self.length[self.sequence[rows]] - self.time[rows]

    def gaps(self) -> np.ndarray:
        """The time between neighbouring events of a sequence; zero for ties."""
        return np.diff(self.time)[np.diff(self.sequence) == 0]

    def select(self, sequences: np.ndarray, types: np.ndarray | None = None) -> tuple["Events", np.ndarray]:
        """The events of some sequences and types, given as masks; also the mask of the events kept."""
        types = np.ones(self.types, bool) if types is None else types
        kept = sequences[self.sequence] & types[self.type]
        if sequences.all() and types.all():
            return self, kept
        sizes = np.bincount(self.sequence[kept], minlength=self.sequences)[sequences]
        return Events(
            time=self.time[kept],
            type=(np.cumsum(types, dtype=np.int32) - 1)[self.type[kept]],
            offsets=np.concatenate([[0], np.cumsum(sizes)]),
            length=self.length[sequences],
            starts_at_event=self.starts_at_event[sequences],
            types=int(types.sum()),
            clock=None if self.clock is None else self.clock[sequences],
        ), kept


def arrange(
    sequence: np.ndarray,
    time: np.ndarray,
    type_: np.ndarray,
    types: int,
    start: np.ndarray,
    end: np.ndarray,
    *,
    ticks: int = 1,
    clock: np.ndarray | None = None,
) -> tuple[Events, np.ndarray]:
    """Sort events given in any order; also return where each came from.

    `start` and `end` hold a value per sequence, NaN for its own first or last event. All times are
    divided by `ticks` after the start is subtracted, so whole ticks stay exact. `clock` is the time of
    day of each event, in seconds.
    """
    order = _sorted_order(sequence, time, type_)
    sequence, time = sequence[order], time[order]
    offsets = np.searchsorted(sequence, np.arange(len(start) + 1))
    occupied = np.diff(offsets) > 0
    first, last = np.full((2, len(start)), np.nan)
    first[occupied], last[occupied] = time[offsets[:-1][occupied]], time[offsets[1:][occupied] - 1]
    own_start = np.isnan(start)
    start = np.where(own_start, first, start)
    length = np.nan_to_num(np.where(np.isnan(end), last, end) - start) / ticks
    clock_at_start = None
    if clock is not None:
        clock_at_start = start / ticks
        clock_at_start[occupied] = clock[order[offsets[:-1][occupied]]] - (first - start)[occupied] / ticks
        clock_at_start = np.nan_to_num(clock_at_start) % DAY
    since_start = (time - start[sequence]) / ticks
    sorted_types = type_[order].astype(np.int32)
    return Events(since_start, sorted_types, offsets, length, own_start, types, clock_at_start), order


def _sorted_order(sequence: np.ndarray, time: np.ndarray, type_: np.ndarray) -> np.ndarray:
    # Most logs are in time order already, which a stable sort by sequence keeps.
    order = np.argsort(sequence, kind="stable")
    gap, same = np.diff(time[order]), np.diff(sequence[order]) == 0
    if np.any(same & ((gap < 0) | ((gap == 0) & (np.diff(type_[order]) < 0)))):
        return np.lexsort((type_, time, sequence))
    return order


def default_window(events: Events) -> float:
    """30 times the median positive gap between neighbouring events; NaN if there is none."""
    gaps = events.gaps()
    return 30 * float(np.median(gaps[gaps > 0])) if gaps.any() else float("nan")


def time_step(events: Events) -> float:
    """The grid on which times are recorded, such as a day for dates; 0 if they are continuous."""
    gaps = events.gaps()
    gaps = gaps[gaps > 0]
    # A few gaps can be multiples of the smallest by chance.
    if len(gaps) < 10:
        return 0.0
    step = float(gaps.min())
    multiples = gaps / step
    return step if multiples.max() < 1e9 and np.abs(multiples - multiples.round()).max() < 1e-4 else 0.0
