"""One layer over all windows: its response to each feature, and a sample of its states to draw."""

from collections.abc import Iterator
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile

import numpy as np

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job
from whyboard.engines.rnn.layers import Recorder
from whyboard.engines.rnn.response import HIGH, LOW, MIDDLE, Groups, quartile_groups, response
from whyboard.engines.rnn.windows import Windows, evenly

# Bytes of states. More than the first wait in a temporary file; more than the second take several runs of the model.
HELD_BYTES, MOST_BYTES = 100_000_000, 2_000_000_000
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
    responses: list[np.ndarray] = []
    kept = []
    for members, steps in parts:
        groups.append(quartile_groups(values, windows.rows()[:, steps].ravel()))
        for first in range(0, len(members), at_once):
            some = members[first : first + at_once]
            batches = _batches(
                recorder, windows, steps, slice(some[0], some[-1] + 1), job, f"Running {whose}"
            )
            for states in _by_unit(batches, len(some), samples, probe.dtype):
                done = sum(map(len, responses))
                label = (
                    f"Measuring the responses of {whose}: units {done + 1} to {done + len(states)} of {units}"
                )
                responses.append(response(states, groups[-1], job, label))
                kept.append(states[:, drawn])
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


def _batches(
    recorder: Recorder, windows: Windows, steps: slice, units: slice, job: Job, label: str
) -> Iterator[np.ndarray]:
    """Units x a few samples each."""
    for cases, batch in windows.batches():
        job.progress(label, cases.start / len(windows))
        part = recorder.states(batch)[:, steps, units].flatten(0, 1).T.contiguous().numpy()
        if not np.isfinite(part).all():
            raise WhyboardError(f"The states of the layer {recorder.name!r} are not finite. Check `scaler`.")
        yield part


def _by_unit(
    batches: Iterator[np.ndarray], units: int, samples: int, dtype: np.dtype
) -> Iterator[np.ndarray]:
    """The same states as a few units x all samples each, which is what sorting needs."""
    row, written = samples * dtype.itemsize, 0
    try:
        with SpooledTemporaryFile(HELD_BYTES) as store:
            store.truncate(units * row)
            for batch in batches:
                for unit, states in enumerate(batch):
                    store.seek(unit * row + written)
                    store.write(states.data)
                written += batch[0].nbytes
            store.seek(0)
            # An even number of units, so that neither of two threads is left waiting.
            while content := store.read(2 * max(HELD_BYTES // (4 * row), 1) * row):
                yield np.frombuffer(content, dtype).reshape(-1, samples)
    except OSError as error:
        raise WhyboardError(
            f"The layer's states need {units * row / 1e6:,.0f} MB in the temporary folder: {error.strerror}. "
            'Set TMPDIR to another folder, or states = "last".'
        ) from None
