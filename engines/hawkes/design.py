"""What the fits of all effects share: the events, the basis and the integral term."""

from dataclasses import dataclass

import numpy as np

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.hawkes import excitation
from whyboard.engines.hawkes.baseline import Exposure, measure_exposure
from whyboard.engines.hawkes.basis import REACH, TABLE_STEPS, Basis, evenly_spaced, log_spaced
from whyboard.engines.hawkes.events import SLACK, Events, default_window, time_step

MOST_PAIRS = 2e10


@dataclass(frozen=True)
class Design:
    events: Events
    window: float
    paper: bool
    basis: Basis
    exposure: Exposure
    stream: excitation.Stream
    rows: tuple[np.ndarray, ...]  # by type, the events that the model explains
    integrals: np.ndarray  # causes by functions, up to the ends of the sequences

    @property
    def step(self) -> float:
        """Of the time grid, in the data's unit; 0 for continuous times."""
        return self.basis.step * self.window

    def explained(self) -> np.ndarray:
        """How many events of each sequence the model explains."""
        return np.bincount(self.events.sequence[np.concatenate(self.rows)], minlength=self.events.sequences)

    def columns(self, rows: np.ndarray, causes: np.ndarray, table: np.ndarray | None = None) -> np.ndarray:
        """Each cause's excitation of the events `rows`, through the basis or another table of functions."""
        slot = np.full(self.events.types, -1)
        slot[causes] = np.arange(len(causes))
        stream = self.stream if table is None else self.stream._replace(table=table)
        return excitation.columns(stream, rows, slot, len(causes))

    def integrals_by_sequence(self, cause: int) -> np.ndarray:
        """Functions by sequences."""
        events, rows = self.events, self.events.by_type[cause]
        remaining = events.remaining(rows) / self.window
        return kernel_integrals(self.basis, remaining, events.sequence[rows], events.sequences).T

    def weighted_sums(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return excitation.weighted_sums(self.stream, rows, weights, self.events.types)


def prepare(
    events: Events, window: float | None = None, *, paper: bool = False, basis: Basis | None = None
) -> Design:
    """Pass another design's `window` and `basis` to make coefficients comparable between the two."""
    if not events.gaps().any():
        raise WhyboardError(
            "No sequence has two events at different times, so nothing can follow anything. "
            "Check the `sequence` and `time` columns, and the cohort."
        )
    window = float(window or default_window(events))
    step = basis.step * window if basis else time_step(events)
    if window * SLACK < step:
        raise WhyboardError(f"`window` is {window:g}, but times are recorded in steps of {step:g}. Widen it.")
    reach = basis.reach if basis else REACH * SLACK
    first, last = excitation.histories(events.time, events.offsets, reach * window)
    if (last - first).sum(dtype=np.int64) > MOST_PAIRS:
        raise WhyboardError(f"More than {MOST_PAIRS:,.0f} pairs of events lie within `window`. Narrow it.")
    if basis is None and paper:
        count, total, squares = excitation.lag_moments(events.time, first, last)
        spread = np.sqrt(max(squares / count - (total / count) ** 2, 0)) / window if count else 1.0
        basis = evenly_spaced(spread, count / events.types**2, step / window)
    basis = basis or log_spaced(step / window)

    explained = ~events.starts_at_event[events.sequence] | (events.time > 0)
    scale = TABLE_STEPS**2 / (reach * window)
    return Design(
        events=events,
        window=window,
        paper=paper,
        basis=basis,
        exposure=measure_exposure(events, explained, window, basis.step * window, constant=paper),
        stream=excitation.Stream(events.time, events.type, first, last, basis.table(), scale),
        rows=tuple(rows[explained[rows]] for rows in events.by_type),
        integrals=kernel_integrals(basis, events.remaining(slice(None)) / window, events.type, events.types),
    )


def kernel_integrals(basis: Basis, remaining: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """Each function's integral over the windows that remain after each event, summed by the event's group."""
    cut_short = np.flatnonzero(remaining < basis.reach)
    sums = np.outer(np.bincount(np.delete(group, cut_short), minlength=groups), basis.masses())
    for part in np.array_split(cut_short, len(cut_short) // 200_000 + 1):
        for z, integral in enumerate(basis.integrals(remaining[part]).T):
            sums[:, z] += np.bincount(group[part], integral, groups)
    return sums
