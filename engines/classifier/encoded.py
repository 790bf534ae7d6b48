"""Items in the columns that a model's last step sees, as changes to the encoded baseline."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from whyboard.engines.classifier.items import Items

CELLS_AT_ONCE = 8_000_000


@dataclass(frozen=True)
class Changes:
    """A change is one encoded cell of one item that differs from `baseline`. They ascend by item."""

    baseline: np.ndarray
    offsets: np.ndarray
    column: np.ndarray
    value: np.ndarray
    place: np.ndarray  # within the item, of the feature that makes the change
    traced: np.ndarray  # by item: whether all of its changes have such a feature


@dataclass(frozen=True)
class Encoder:
    """`encode` gives a matrix, each of whose columns depends on one feature at most."""

    encode: Callable[[Items], Any]
    absent: float = 0.0  # what a cell means that a sparse matrix does not store

    def changes(self, items: Items) -> Changes:
        encoded = self.encode(items.baseline())
        baseline = self._dense(encoded)[0].astype(float)
        step = len(items) if sparse.issparse(encoded) else max(CELLS_AT_ONCE // len(baseline), 1)
        item, column, value = self._differences(items, baseline, step)
        features = int(items.feature.max(initial=0)) + 1
        owner = self._owners(items, item, column, baseline, step)[column]
        keys, wanted = np.append(items.item * features + items.feature, 2**62), item * features + owner
        entry = np.searchsorted(keys, wanted)
        known = (owner >= 0) & (keys[entry] == wanted)
        traced = np.bincount(item[~known], minlength=len(items)) == 0
        item = item[known]
        offsets = np.searchsorted(item, np.arange(len(items) + 1))
        place = entry[known] - items.offsets[item]
        return Changes(baseline, offsets, column[known], value[known], place, traced)

    def _owners(
        self, items: Items, item: np.ndarray, column: np.ndarray, baseline: np.ndarray, step: int
    ) -> np.ndarray:
        """The feature behind each column: give the features of an item that changes it, one at a time."""
        witnesses = np.unique(item[np.unique(column, return_index=True)[1]])
        entries = items.entries(witnesses)
        alone = items.variants(np.ones(len(items.feature), bool), items.item[entries], entries[:, None])
        probe, changed, _ = self._differences(alone, baseline, step)
        feature, owner = items.feature[entries[probe]], np.full(len(baseline), -1)
        owner[changed] = feature
        owner[changed[owner[changed] != feature]] = -1
        return owner

    def _differences(self, items: Items, baseline: np.ndarray, step: int) -> list[np.ndarray]:
        parts = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
        for start in range(0, len(items), step):
            matrix = self.encode(items.take(np.arange(start, min(start + step, len(items)))))
            columns = np.arange(len(baseline))
            if sparse.issparse(matrix):
                filled, cells = _differ(baseline, self.absent), matrix.tocoo()
                new = ~filled[cells.col] & _differ(cells.data, self.absent)
                parts.append((cells.row[new] + start, cells.col[new], cells.data[new]))
                columns = columns[filled]
                matrix = self._dense(sparse.csr_array(matrix)[:, columns])
            row, place = np.divmod(np.flatnonzero(_differ(matrix, baseline[columns])), max(len(columns), 1))
            parts.append((row + start, columns[place], matrix[row, place]))
        item, column, value = map(np.concatenate, zip(*parts))
        order = np.argsort(item, kind="stable")
        return [item[order], column[order], value[order]]

    def _dense(self, matrix: Any) -> np.ndarray:
        if not sparse.issparse(matrix):
            return matrix
        cells, dense = matrix.tocoo(), np.full(matrix.shape, self.absent)
        dense[cells.row, cells.col] = cells.data
        return dense


def _differ(cells: np.ndarray, other: Any) -> np.ndarray:
    return (
        (cells != other) & ~(np.isnan(cells) & np.isnan(other)) if np.isnan(other).any() else cells != other
    )
