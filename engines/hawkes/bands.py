"""How the raw sequences bear on an edge A -> B."""

import numpy as np

from whyboard.engines.common.kernel import kernel
from whyboard.engines.hawkes.events import SLACK, Events

NEITHER, FOLLOWED, NOT_FOLLOWED, EFFECT_ONLY = range(4)


@kernel
def _bands(
    time: np.ndarray, sequence: np.ndarray, causes: np.ndarray, effects: np.ndarray, window: float, count: int
) -> np.ndarray:
    band = np.zeros(count, np.int8)
    for i in causes:
        band[sequence[i]] = NOT_FOLLOWED
    passed = 0
    for i in effects:
        s = sequence[i]
        while passed < len(causes) and (sequence[causes[passed]], time[causes[passed]]) < (s, time[i]):
            passed += 1
        if passed and sequence[causes[passed - 1]] == s and time[i] - time[causes[passed - 1]] <= window:
            band[s] = FOLLOWED
        elif band[s] == NEITHER:
            band[s] = EFFECT_ONLY
    return band


def sequence_bands(events: Events, cause: int, effect: int, window: float) -> np.ndarray:
    """Each sequence's band. The first match wins: A then B within the window; A; B."""
    causes, effects = events.by_type[cause], events.by_type[effect]
    return _bands(events.time, events.sequence, causes, effects, window * SLACK, events.sequences)
