"""Linear models: the smallest set is the shortest prefix of the sorted contributions that crosses the cut."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whyboard.engines.classifier.encoded import Changes
from whyboard.engines.classifier.items import MINIMUM, MOST_WAYS, TIE, UNFLIPPABLE, Explanations, Items
from whyboard.engines.common.kernel import kernel


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray
    batch: ClassVar[int] = 16_384  # items a task

    def search(
        self, items: Items, changes: Changes, sign: np.ndarray, need: np.ndarray, found: Explanations
    ) -> np.ndarray:
        """Fill `found` with sets that bring `sign` times the sum up to `need`. Returns each item's own sum."""
        item = np.repeat(np.arange(len(items)), np.diff(changes.offsets))
        effect = self.weights[changes.column] * (changes.value - changes.baseline[changes.column])
        contribution = np.bincount(items.offsets[item] + changes.place, effect, len(items.feature))
        own = self.weights @ changes.baseline + np.bincount(item, effect, len(items))
        gain = -sign[items.item] * contribution
        order = np.lexsort((-np.round(gain / TIE), items.item))
        outputs = found.removed, found.status, found.support, found.ways
        _shortest_prefixes(items.offsets, order, gain[order], need - sign * own, *outputs)
        return own


@kernel
def _shortest_prefixes(
    offsets: np.ndarray,
    order: np.ndarray,
    gain: np.ndarray,
    gap: np.ndarray,
    removed: np.ndarray,
    status: np.ndarray,
    support: np.ndarray,
    ways: np.ndarray,
) -> None:
    for item in range(len(gap)):
        start, length = offsets[item], offsets[item + 1] - offsets[item]
        status[item] = UNFLIPPABLE
        if length and gain[start] > TIE:
            support[item] = order[start] - start
        sums = np.zeros(length + 1)
        for place in range(length):
            sums[place + 1] = sums[place] + gain[start + place]
        for size in range(1, length + 1):
            if sums[size] >= gap[item]:
                status[item], ways[item] = MINIMUM, _count_sets(sums, size, gap[item])
                for place in range(size):
                    removed[order[start + place]] = True
                break


@kernel
def _count_sets(sums: np.ndarray, size: int, gap: float) -> int:
    """The sets of `size` gains that reach `gap`, given the running sums of the gains in descending order."""
    chosen, total = np.zeros(size, np.int64), np.zeros(size)
    count = depth = 0
    while depth >= 0 and count < MOST_WAYS:
        place = chosen[depth]
        end = place + size - depth
        if end >= len(sums) or total[depth] + sums[end] - sums[place] < gap:
            depth -= 1
            chosen[depth] += 1
        elif depth == size - 1:
            count += 1
            chosen[depth] += 1
        else:
            depth += 1
            chosen[depth], total[depth] = place + 1, total[depth - 1] + sums[place + 1] - sums[place]
    return max(count, 1)
