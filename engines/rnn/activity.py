"""One layer over all windows: its response to each feature, and a sample of its states to draw."""

from dataclasses import dataclass

import numpy as np

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job
from whyboard.engines.rnn.layers import Recorder
from whyboard.engines.rnn.response import HIGH, LOW, MIDDLE, Groups, quartile_groups, response
from whyboard.engines.rnn.windows import Windows, evenly

# A layer with more states than this is run once for each part of its units.
MOST_BYTES = 450_000_000
DRAWN_SAMPLES = 8_000
BINS = 32
# A thinned run keeps at least so many windows, and each time in at least so many of them.
THINNED_WINDOWS, THINNED_COVER = 8_000, 6


@dataclass(frozen=True)
class Activity:
    response: np.ndarray  # units x features
    backward: np.ndarray  # the units that read a window from its newest step
    sizes: np.ndarray  # (low, middle, high) x features
    quartiles: np.ndarray  # (lower, upper) x features
    edges: np.ndarray  # of the bins of activation
    bins: np.ndarray  # units x drawn samples
    codes: np.ndarray  # (forward, backward) x features x drawn samples
    cases: np.ndarray  # the window of each drawn sample

    def distribution(
        self, units: np.ndarray, feature: int | None = None, cases: np.ndarray | None = None
    ) -> np.ndarray:
        """The share of these units' states in each bin: one row, or three for a feature's groups."""
        bins = self.bins[units]
        if feature is None:
            parts = [(bins if cases is None else bins[:, np.isin(self.cases, cases)]).ravel()]
        else:
            codes = self.codes[self.backward[units].astype(int), feature]
            parts = [bins[codes == code] for code in (LOW, MIDDLE, HIGH)]
        return np.array([np.bincount(part, minlength=BINS) / max(len(part), 1) for part in parts])


def measure_activity(
    recorder: Recorder, windows: Windows, values: np.ndarray, pooled: bool, job: Job, whose: str = "the model"
) -> Activity:
    """Each state is paired with the `values` of its own step. A backward unit's last state is at the oldest."""
    probe = recorder.states(windows.take([0]).array()).numpy()
    units = probe.shape[2]
    backward = (np.arange(units) >= units // 2) & recorder.two_way
    parts = [(np.arange(units), slice(None) if pooled else slice(-1, None))]
    if recorder.two_way and not pooled:
        parts = [(np.flatnonzero(~backward), slice(-1, None)), (np.flatnonzero(backward), slice(1))]
    samples = len(windows) * (windows.steps if pooled else 1)
    drawn = np.sort(np.random.default_rng(0).choice(samples, min(samples, DRAWN_SAMPLES), replace=False))
    at_once = max(MOST_BYTES // (samples * probe.itemsize), 1)
    groups: list[Groups] = []
    responses, kept = [], []
    for members, steps in parts:
        groups.append(quartile_groups(values, windows.rows()[:, steps].ravel()))
        for first in range(0, len(members), at_once):
            some = members[first : first + at_once]
            states = np.empty((len(some), samples), probe.dtype)
            _collect(states, recorder, windows, steps, slice(some[0], some[-1] + 1), job, f"Running {whose}")
            responses.append(response(states, groups[-1], job, f"Measuring the responses of {whose}"))
            kept.append(states[:, drawn])
            del states
    sample = np.vstack(kept)
    low, high = float(sample.min()), float(sample.max())
    edges = np.linspace(low, high if high > low else low + 1, BINS + 1)
    bins = np.clip(np.searchsorted(edges, sample, "right") - 1, 0, BINS - 1).astype(np.uint8)
    codes = np.stack([each.codes[each.rows[drawn]].T for each in (groups[0], groups[-1])])
    cases = drawn // (samples // len(windows))
    return Activity(
        np.vstack(responses), backward, groups[0].sizes, groups[0].quartiles, edges, bins, codes, cases
    )


def thinned(windows: Windows) -> Windows:
    """Fewer windows with nearly the same pooled states, since neighbours share all steps but one."""
    enough = max(THINNED_WINDOWS, len(windows) * THINNED_COVER // windows.steps)
    return windows.take(evenly(len(windows), enough))


def _collect(
    states: np.ndarray, recorder: Recorder, windows: Windows, steps: slice, units: slice, job: Job, label: str
) -> None:
    each = states.shape[1] // len(windows)
    for cases, batch in windows.batches():
        job.progress(label, cases.start / len(windows))
        part = recorder.states(batch)[:, steps, units].flatten(0, 1).T.contiguous().numpy()
        if not np.isfinite(part).all():
            raise WhyboardError(f"The states of the layer {recorder.name!r} are not finite. Check `scaler`.")
        states[:, cases.start * each : cases.stop * each] = part
