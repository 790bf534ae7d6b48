"""How the raw sequences bear on an edge A -> B."""

from dataclasses import dataclass

import numpy as np

from whyboard.engines.common.kernel import kernel
from whyboard.engines.hawkes.events import SLACK, Events

NEITHER, FOLLOWED, NOT_FOLLOWED, EFFECT_ONLY = range(4)
SHIFTS = 32
GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Flow:
    """Sequences that share a band and the same other causes make one path."""

    band: np.ndarray  # of each sequence
    others: np.ndarray  # the other causes, earliest first
    lead: np.ndarray  # the mean time by which each precedes the effect; NaN if it never does
    path_band: np.ndarray
    path_count: np.ndarray
    path_has: np.ndarray  # paths by other causes


@kernel
def _bands(
    time: np.ndarray, sequence: np.ndarray, causes: np.ndarray, effects: np.ndarray, window: float, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Also the time of the event that settles each sequence's band."""
    band, anchor = np.zeros(count, np.int8), np.zeros(count)
    for i in causes[::-1]:
        band[sequence[i]], anchor[sequence[i]] = NOT_FOLLOWED, time[i]
    passed = 0
    for i in effects:
        s = sequence[i]
        while passed < len(causes) and (sequence[causes[passed]], time[causes[passed]]) < (s, time[i]):
            passed += 1
        if band[s] == FOLLOWED:
            continue
        if passed and sequence[causes[passed - 1]] == s and time[i] - time[causes[passed - 1]] <= window:
            band[s], anchor[s] = FOLLOWED, time[i]
        elif band[s] == NEITHER:
            band[s], anchor[s] = EFFECT_ONLY, time[i]
    return band, anchor


def _anchored_bands(events: Events, cause: int, effect: int, window: float) -> tuple[np.ndarray, np.ndarray]:
    causes, effects = events.by_type[cause], events.by_type[effect]
    return _bands(events.time, events.sequence, causes, effects, window * SLACK, events.sequences)


def sequence_bands(events: Events, cause: int, effect: int, window: float) -> np.ndarray:
    """Each sequence's band. The first match wins: A then B within the window; A; B."""
    return _anchored_bands(events, cause, effect, window)[0]


@kernel
def _any_follows(
    a: np.ndarray, b: np.ndarray, shift: float, period: float, window: float, loop: bool
) -> bool:
    """Whether some B, shifted round the period, follows an A. In a loop, no event follows its own image."""
    passed, previous = 0, 0.0
    for j in range(len(b)):
        time = b[j] + shift - (period if b[j] + shift >= period else 0.0)
        passed, previous = 0 if time < previous else passed, time
        while passed < len(a) and a[passed] < time:
            passed += 1
        latest = passed - 2 if loop and passed - 1 == j else passed - 1
        if latest >= 0 and time - a[latest] <= window:
            return True
    return False


@kernel
def _chance(
    a: np.ndarray,
    b: np.ndarray,
    a_offsets: np.ndarray,
    b_offsets: np.ndarray,
    period: np.ndarray,
    window: float,
    whole_steps: bool,
    loop: bool,
) -> float:
    hits = 0
    for s in range(len(period)):
        causes, effects = a[a_offsets[s] : a_offsets[s + 1]], b[b_offsets[s] : b_offsets[s + 1]]
        for k in range(SHIFTS if len(causes) and len(effects) else 0):
            # Evenly spaced, from a phase that differs between sequences, so that errors cancel.
            shift = (k + (s + 1) * GOLDEN % 1) / SHIFTS * period[s]
            hits += _any_follows(
                causes, effects, np.floor(shift) if whole_steps else shift, period[s], window, loop
            )
    return hits / SHIFTS


def followed_by_chance(events: Events, cause: int, effect: int, window: float, step: float) -> float:
    """The sequences expected in "A then B" if B is shifted circularly within each, by whole steps of a grid."""
    rows = events.by_type[cause], events.by_type[effect]
    a, b, period = events.time[rows[0]], events.time[rows[1]], events.length
    if step:
        a, b, period = (np.floor(times / step + 1e-4) for times in (a, b, period + step))
    offsets = (np.searchsorted(each, events.offsets) for each in rows)
    return _chance(a, b, *offsets, period, window * SLACK / (step or 1), step > 0, cause == effect)


def trace_flow(events: Events, cause: int, effect: int, others: np.ndarray, window: float) -> Flow:
    """Another cause counts within the window before the B that settles the band, or else after the first A."""
    band, anchor = _anchored_bands(events, cause, effect, window)
    lags = np.full((len(others), events.sequences), np.inf)
    for nearest, other in zip(lags, others):
        rows = events.by_type[other]
        owner = events.sequence[rows]
        lag = (anchor[owner] - events.time[rows]) * np.where(band[owner] == NOT_FOLLOWED, -1, 1)
        near = (lag > 0) & (lag <= window * SLACK) & (band[owner] != NEITHER)
        np.minimum.at(nearest, owner[near], lag[near])
    before_effect = np.isfinite(lags) & (band != NOT_FOLLOWED)
    with np.errstate(invalid="ignore"):
        lead = lags.sum(axis=1, where=before_effect) / before_effect.sum(axis=1)
    order = np.argsort(-lead, kind="stable")
    has, shown = np.isfinite(lags[order][:, band != NEITHER]), band[band != NEITHER]
    # In Gray code order, neighbouring paths differ little, so the commonest causes form unbroken blocks.
    rank, parity = shown.astype(np.int64), np.zeros(len(shown), bool)
    for present in has[np.argsort(-has.sum(axis=1), kind="stable")]:
        parity ^= ~present
        rank = 2 * rank + parity
    _, first, counts = np.unique(rank, return_index=True, return_counts=True)
    return Flow(band, others[order], lead[order], shown[first], counts, has[:, first].T)
