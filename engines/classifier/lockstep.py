"""The search for any model: all items advance together, so that the model is called on large batches.

Sets of size 1, 2, 3, ... are tried in full while an item's budget of model rows lasts. After that the
feature that moves the score most towards the threshold is removed until the label flips, also across
plateaus, and features are put back for as long as the flip survives (Tamagnini et al. 2017, "Rivelo").
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from whyboard.engines.classifier.items import (
    IRREDUCIBLE,
    MINIMUM,
    MOST_WAYS,
    TIE,
    UNFLIPPABLE,
    Explanations,
    Items,
    Scorer,
)

ENTRIES_AT_ONCE = 2_000_000
# Past this many removals a greedy step takes several features, or a long text would cost its length squared.
SINGLE_STEPS = 8


def search(items: Items, scores: np.ndarray, scorer: Scorer, threshold: float, budget: int) -> Explanations:
    state = _Search(items, scores, scorer, threshold, Explanations.blank(items))
    tried = state.try_sizes(budget)
    found = state.found
    found.status[~found.explained & (tried >= items.sizes)] = UNFLIPPABLE
    flipped = state.remove_greedily(np.flatnonzero(~found.explained & (tried < items.sizes)))
    state.put_back(flipped)
    size = np.bincount(items.item[found.removed], minlength=len(items))
    found.status[flipped] = np.where(size[flipped] == tried[flipped] + 1, MINIMUM, IRREDUCIBLE)
    return found


@dataclass(frozen=True)
class _Search:
    items: Items
    scores: np.ndarray
    scorer: Scorer
    threshold: float
    found: Explanations

    def try_sizes(self, budget: int) -> np.ndarray:
        """Returns the largest size that was tried in full for each item. Size 1 always is."""
        items, found = self.items, self.found
        tried, (spent, sets) = np.zeros(len(items), int), np.ones((2, len(items)))
        live, size = np.arange(len(items)), 0
        while True:
            size += 1
            sets[live] *= (items.sizes[live] - size + 1) / size
            spent[live] += sets[live]
            live = live[(items.sizes[live] >= size) & ((spent[live].round() <= budget) | (size == 1))]
            if not len(live):
                return tried
            source, toggled = _sets_of_size(items, live, size)
            score, gain, flips = self._try(source, toggled)
            if size == 1:
                best = _best(source, gain)
                best = best[gain[best] > TIE]
                found.support[source[best]] = toggled[best, 0] - items.offsets[source[best]]
            best = np.flatnonzero(flips)[_best(source[flips], gain[flips])]
            found.removed[toggled[best]] = True
            found.status[source[best]], found.flipped_score[source[best]] = MINIMUM, score[best]
            found.ways[:] += np.bincount(source[flips], minlength=len(items)).clip(max=MOST_WAYS)
            tried[live] = size
            live = live[~found.explained[live]]

    def remove_greedily(self, live: np.ndarray) -> np.ndarray:
        """Returns the items that flipped."""
        items, found, started, steps = self.items, self.found, live, 0
        while len(live):
            entries = items.entries(live)
            entries = entries[~found.removed[entries]]
            source = items.item[entries]
            score, gain, flips = self._try(source, entries[:, None])
            best = _best(source, gain + flips)
            found.removed[entries[best]] = True
            done = best[flips[best]]
            found.flipped_score[source[done]] = score[done]
            live = np.setdiff1d(source, source[done])
            steps += 1
            if steps >= SINGLE_STEPS and len(live):
                ranked = np.lexsort((-np.round(gain / TIE), source))
                rank = np.arange(len(ranked)) - np.searchsorted(source, source)
                extra = ranked[(rank <= 1.3 ** min(steps - SINGLE_STEPS, 99)) & np.isin(source, live)]
                found.removed[entries[extra]] = True
                score, _, flips = self._try(live, np.empty((len(live), 0), np.int64))
                found.flipped_score[live[flips]] = score[flips]
                live = live[~flips]
        failed = np.isnan(found.flipped_score[started])
        found.removed[items.entries(started[failed])] = False
        return started[~failed]

    def put_back(self, live: np.ndarray) -> None:
        items, found = self.items, self.found
        while len(live):
            entries = items.entries(live)
            entries = entries[found.removed[entries]]
            source = items.item[entries]
            score, gain, flips = self._try(source, entries[:, None])
            best = np.flatnonzero(flips)[_best(source[flips], gain[flips])]
            live = source[best]
            found.removed[entries[best]], found.flipped_score[live] = False, score[best]

    def _try(self, source: np.ndarray, toggled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each variant's score, its move towards the threshold, and whether its label differs."""
        score = np.empty(len(source))
        step = max(ENTRIES_AT_ONCE // int(self.items.sizes[source].max(initial=1)), 1)
        for start in range(0, len(source), step):
            part = slice(start, start + step)
            score[part] = self.scorer(self.items.variants(self.found.removed, source[part], toggled[part]))
        positive = self.scores[source] >= self.threshold
        gain = np.where(positive, -1, 1) * (score - self.scores[source])
        return score, gain, (score >= self.threshold) != positive


def _sets_of_size(items: Items, live: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    sources, entries = [], []
    for length in np.unique(items.sizes[live]):
        alike = live[items.sizes[live] == length]
        places = np.array(list(combinations(range(length), size)))
        sources.append(np.repeat(alike, len(places)))
        entries.append((items.offsets[alike, None, None] + places).reshape(-1, size))
    return np.concatenate(sources), np.concatenate(entries)


def _best(source: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """For each run of equal sources, the place of its highest gain; the first where several tie."""
    if not len(source):
        return np.empty(0, int)
    starts = np.flatnonzero(np.diff(source, prepend=-1))
    highest = np.repeat(np.maximum.reduceat(gain, starts), np.diff(starts, append=len(source)))
    top = np.flatnonzero(gain >= highest - TIE)
    return top[np.searchsorted(top, starts)]
