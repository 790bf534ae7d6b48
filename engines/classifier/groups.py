"""Items that share an explanation, and how each group's true labels differ from all other items'.

With a and b the positives and negatives inside a group, and c and d those outside, the odds ratio is ad / bc
and its interval exp(ln OR +- 1.96 sqrt(1/a + 1/b + 1/c + 1/d)). Where a cell is zero, all four get a half.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import gammaln

from whyboard.engines.classifier.items import UNFLIPPABLE, Explanations, Items
from whyboard.engines.classifier.outcomes import FN, FP, TN, TP, ratio
from whyboard.engines.common.false_discovery import q_values
from whyboard.engines.common.kernel import kernel

KINDS = ("explained", "unflippable", "not found")
EXPLAINED = 0


@dataclass(frozen=True)
class Grouping:
    """Pairs of an item and its group. A tag is a feature with its value or its side of the baseline."""

    item: np.ndarray
    group: np.ndarray
    tags: list[tuple[int, ...]]  # by group: its explanation, or else its strongest supporting feature
    kind: np.ndarray
    prediction: np.ndarray

    def tally(self, outcome: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
        """Groups by outcomes, among the items of a mask."""
        pairs = slice(None) if chosen is None else chosen[self.item]
        cell = self.group[pairs] * 4 + outcome[self.item[pairs]]
        return np.bincount(cell, minlength=4 * len(self.tags)).reshape(-1, 4)


def _telling(items: Items, found: Explanations) -> tuple[np.ndarray, np.ndarray]:
    """The entries that key the items, and each item's kind."""
    telling = found.removed.copy()
    supported = ~found.explained & (found.support >= 0)
    telling[items.offsets[:-1][supported] + found.support[supported]] = True
    return telling, np.maximum(found.status - UNFLIPPABLE + 1, EXPLAINED)


def by_explanation(items: Items, tag: np.ndarray, found: Explanations, predicted: np.ndarray) -> Grouping:
    telling, kind = _telling(items, found)
    # A sum of random 64-bit numbers identifies a set: two of a million differ but for a chance of 1e-8.
    marks = np.random.default_rng(0).integers(2**64, size=tag.max(initial=0) + 1, dtype=np.uint64)
    key = (2 * kind + predicted).astype(np.uint64)
    np.add.at(key, items.item[telling], marks[tag[telling]])
    _, first, group = np.unique(key, return_index=True, return_inverse=True)
    entries = items.entries(first)
    ends = np.append(0, np.cumsum(telling[entries]))[np.append(0, np.cumsum(items.sizes[first]))].tolist()
    listed = tag[entries[telling[entries]]].tolist()
    tags = [tuple(listed[start:end]) for start, end in pairwise(ends)]
    return Grouping(np.arange(len(items)), group, tags, kind[first], predicted[first])


def by_feature(items: Items, tag: np.ndarray, found: Explanations, predicted: np.ndarray) -> Grouping:
    """An item counts under each feature of its explanation."""
    telling, kind = _telling(items, found)
    item = items.item[telling]
    keys, group = np.unique(6 * tag[telling] + 2 * kind[item] + predicted[item], return_inverse=True)
    return Grouping(item, group, [(each,) for each in (keys // 6).tolist()], keys % 6 // 2, keys % 2 == 1)


def odds_ratios(counts: np.ndarray, totals: np.ndarray) -> dict[str, np.ndarray]:
    """`counts` is groups by outcomes, and `totals` the outcomes of all items."""
    a, b = counts[:, TP] + counts[:, FN], counts[:, FP] + counts[:, TN]
    positives, negatives = int(totals[TP] + totals[FN]), int(totals[FP] + totals[TN])
    cells = np.array([a, b, positives - a, negatives - b], float)
    cells += 0.5 * (cells == 0).any(axis=0)
    odds, spread = (
        cells[0] * cells[3] / (cells[1] * cells[2]),
        np.exp(1.96 * np.sqrt((1 / cells).sum(axis=0))),
    )
    p = _fisher(a, a + b, positives, negatives, gammaln(np.arange(positives + negatives + 1) + 1.0))
    return {"odds_ratio": odds, "low": odds / spread, "high": odds * spread, "q_value": q_values(p)}


def excess_errors(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Errors less those expected of as many items with the same prediction."""
    excess = np.zeros(len(counts))
    for right, wrong in ((TP, FP), (TN, FN)):
        rate = np.nan_to_num(ratio(totals[wrong], totals[wrong] + totals[right]))
        excess += counts[:, wrong] - rate * (counts[:, wrong] + counts[:, right])
    return excess


@kernel
def _fisher(
    observed: np.ndarray, sizes: np.ndarray, positives: int, negatives: int, log_factorial: np.ndarray
) -> np.ndarray:
    """Fisher's two-sided test for each group: the chance of a table no more likely than the one observed."""

    def log_ways(whole: int, part: int) -> float:
        return log_factorial[whole] - log_factorial[part] - log_factorial[whole - part]

    p = np.zeros(len(sizes))
    for group in range(len(sizes)):
        size = sizes[group]
        seen = log_ways(positives, observed[group]) + log_ways(negatives, size - observed[group])
        for a in range(max(size - negatives, 0), min(size, positives) + 1):
            ways = log_ways(positives, a) + log_ways(negatives, size - a)
            if ways <= seen + 1e-7:
                p[group] += np.exp(ways - log_ways(positives + negatives, size))
        p[group] = min(p[group], 1.0)
    return p
