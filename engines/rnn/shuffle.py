"""Does the forecast really move? Give each window some features of another window, and look."""

from collections.abc import Sequence

import numpy as np

from whyboard.engines.common.job import Job
from whyboard.engines.rnn.network import Network
from whyboard.engines.rnn.windows import Windows


def shuffled_forecasts(
    network: Network, windows: Windows, sets: Sequence[np.ndarray], seed: int, job: Job
) -> np.ndarray:
    """Sets x windows. A set's features move together, with all their steps."""
    donors = windows.take(np.random.default_rng(seed).permutation(len(windows)))
    forecasts = np.empty((len(sets), len(windows)))
    for cases, batch in windows.batches():
        other = donors.take(cases).array()
        for place, features in enumerate(sets):
            job.progress("Shuffling features", cases.start / len(windows))
            mixed = batch.copy()
            mixed[:, :, features] = other[:, :, features]
            forecasts[place, cases] = network.forecast(mixed)
    return forecasts
