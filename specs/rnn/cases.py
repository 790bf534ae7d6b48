"""The windows that are analysed, and an account of those that are not."""

from dataclasses import dataclass

import numpy as np

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.rnn.windows import fill_forward, later_values, touching, unbroken_ends
from whyboard.specs.rnn.series import Series
from whyboard.specs.rnn.timeline import Timeline, pipeline
from whyboard.specs.wording import count

MOST_STEPS = 20_000_000  # windows x steps


@dataclass(frozen=True)
class Cases:
    """A case is one window. They are in order of time."""

    values: np.ndarray  # times x features, with short holes filled
    ends: np.ndarray  # each case's newest time
    steps: int
    horizon: int
    truth: np.ndarray  # NaN unless it was observed
    last: np.ndarray  # the target at the newest step: the forecast of persistence
    filled: int
    dropped: int
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.ends)


@pipeline.stage
def windowed(series: Series, timeline: Timeline, lengths: tuple[int, int], fill: int) -> Cases:
    (steps, horizon), ticks = lengths, timeline.ticks
    unbroken = unbroken_ends(ticks, steps)
    if not len(unbroken):
        longest = np.diff(np.flatnonzero(np.r_[True, np.diff(ticks) != 1, True])).max()
        raise WhyboardError(
            f"No window of {steps:,} steps fits: the longest run without a gap has {count(longest, 'step')}, "
            f"at {timeline.duration(1)} apart. Shorten `window`, or give a column that counts the steps as `time`."
        )
    if len(unbroken) * steps > MOST_STEPS:
        raise WhyboardError(
            f"{len(unbroken):,} windows of {steps:,} steps make {len(unbroken) * steps:,} steps, and the limit is "
            f"{MOST_STEPS:,}. Shorten `window`, or keep a period with `rows`."
        )
    values, filled = fill_forward(series.values, ticks, fill)
    missing = np.isnan(values)
    ends = unbroken[~touching(missing.any(axis=1), unbroken, steps)]
    notes = []
    if filled:
        notes.append(
            f"Filled {count(filled, 'missing value')} with the last one before, at most {count(fill, 'step')} old."
        )
    if spanning := len(ticks) - steps + 1 - len(unbroken):
        notes.append(f"Dropped {count(spanning, 'window')} that would span a gap in time.")
    if holed := len(unbroken) - len(ends):
        costs = {
            series.features[f].name: int(touching(missing[:, f], unbroken, steps).sum())
            for f in np.flatnonzero(missing.any(axis=0))
        }
        worst = max(sorted(costs), key=lambda name: costs[name])
        blame = f"{worst!r} costs the most, {costs[worst]:,}. Leave it out of `features`, or raise `fill`."
        if not len(ends):
            raise WhyboardError(f"Each of the {count(holed, 'window')} has a missing value. {blame}")
        notes.append(f"Dropped {count(holed, 'window')} with values still missing. {blame}")
    truth = later_values(series.target, ticks, ends, horizon)
    last = fill_forward(series.target[:, None], ticks, fill)[0][ends, 0]
    if series.target_name and (unknown := int(np.isnan(truth).sum())):
        notes.append(f"With no known target, and so analysed but not scored: {count(unknown, 'window')}.")
    return Cases(values, ends, steps, horizon, truth, last, filled, spanning + holed, tuple(notes))
