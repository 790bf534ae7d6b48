"""The rate of an event type when nothing excites it.

The baseline is a non-negative mix of a constant, the activity of the sequence, the type's own daily
rhythm, and activity x rhythm. Without these terms, events that are merely frequent in the same
sequences or at the same hours would seem to cause each other.
"""

from dataclasses import dataclass

import numpy as np

from whyboard.engines.hawkes.events import DAY, Events

HOURS = 24
HOUR = DAY / HOURS


@dataclass(frozen=True)
class Exposure:
    """How long each sequence was watched, in windows."""

    duration: np.ndarray
    # The rate of a sequence's other events, at one of them and between them. None for a constant baseline.
    activity_at: np.ndarray | None = None
    activity_between: np.ndarray | None = None
    # With clock times:
    by_hour: np.ndarray | None = None  # sequences by hour of the day
    begin: np.ndarray | None = None  # seconds after midnight


def measure_exposure(
    events: Events, explained: np.ndarray, window: float, step: float, *, constant: bool
) -> Exposure:
    # On a time grid, a stated start is itself a step on which events can fall.
    duration = (events.length + step * ~events.starts_at_event) / window
    if constant:
        return Exposure(duration)
    counts = np.bincount(events.sequence[explained], minlength=events.sequences)
    # Between events all of them are "other", or this term would take credit from true causes in short
    # sequences. An event that closes its sequence is there by construction, and says nothing of the rate.
    closed = events.time[events.offsets[1:] - 1] >= events.length
    others = np.maximum([counts - 1, counts - closed], 0)
    activity = np.divide(others, duration, out=np.zeros(others.shape), where=duration > 0)
    if events.clock is None or step > HOUR:
        return Exposure(duration, *activity)
    begin = events.clock + step * events.starts_at_event
    by_hour = hours_between(begin, begin + duration * window) / window
    return Exposure(duration, activity[0], activity[1], by_hour, begin)


def hours_between(begin: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Seconds spent in each hour of the day, between two times counted from a midnight."""

    def since_midnight(time: np.ndarray) -> np.ndarray:
        days, rest = np.divmod(time[:, None], DAY)
        return days * HOUR + np.clip(rest - HOUR * np.arange(HOURS), 0, HOUR)

    return since_midnight(end) - since_midnight(begin)


def hour_of(events: Events, rows: np.ndarray) -> np.ndarray:
    assert events.clock is not None
    return ((events.clock[events.sequence[rows]] + events.time[rows]) // HOUR).astype(int) % HOURS


def daily_rhythm(events: Events, exposure: Exposure, rows: np.ndarray) -> np.ndarray | None:
    """The relative rate of these events by hour, shrunk by James and Stein's rule; None if it is flat."""
    if exposure.by_hour is None or not len(rows):
        return None
    expected = exposure.by_hour.sum(axis=0) / exposure.duration.sum() * len(rows)
    seen = np.bincount(hour_of(events, rows), minlength=HOURS)
    ratio = np.divide(seen, expected, out=np.ones(HOURS), where=expected > 0)
    chi_square, freedom = np.sum(expected * (ratio - 1) ** 2), np.count_nonzero(expected) - 1
    return 1 + (1 - freedom / chi_square) * (ratio - 1) if chi_square > max(freedom, 1) else None


def baseline_values(
    events: Events, exposure: Exposure, rows: np.ndarray, rhythm: np.ndarray | None
) -> np.ndarray:
    """Each term's value at the events `rows`."""
    rhythmic = None if rhythm is None else rhythm[hour_of(events, rows)]
    return _terms(exposure.activity_at, events.sequence[rows], np.ones(len(rows)), rhythmic).astype(
        np.float32
    )


def baseline_totals(exposure: Exposure, rhythm: np.ndarray | None) -> np.ndarray:
    """Each term's integral over each sequence."""
    rhythmic = None if rhythm is None else np.einsum("sh,h->s", np.asarray(exposure.by_hour), rhythm)
    return _terms(exposure.activity_between, slice(None), exposure.duration, rhythmic)


def baseline_so_far(
    exposure: Exposure, sequences: np.ndarray, elapsed: np.ndarray, window: float, rhythm: np.ndarray | None
) -> np.ndarray:
    """Each term's integral over the first `elapsed` windows of these sequences."""
    rhythmic = None
    if rhythm is not None and exposure.begin is not None:
        begin = exposure.begin[sequences]
        rhythmic = hours_between(begin, begin + elapsed * window) @ rhythm / window
    return _terms(exposure.activity_between, sequences, elapsed, rhythmic)


def _terms(
    activity: np.ndarray | None, sequences: np.ndarray | slice, flat: np.ndarray, rhythmic: np.ndarray | None
) -> np.ndarray:
    terms = [flat] if rhythmic is None else [flat, rhythmic]
    if activity is not None:
        terms += [term * activity[sequences] for term in terms]
    return np.array(terms)
