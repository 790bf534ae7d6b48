"""Items as lists of their present features, and what a search finds out about them."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from pandas.util import hash_array

from whyboard.engines.common.kernel import kernel

STATUSES = ("minimum", "irreducible", "unflippable", "not found")
MINIMUM, IRREDUCIBLE, UNFLIPPABLE, NOT_FOUND = range(4)
MOST_WAYS = 100
TIE = 1e-12  # scores closer than this count as equal when choosing between features or sets


@dataclass(frozen=True)
class Items:
    """An entry is one feature of one item that is off its baseline. An item's entries ascend by feature."""

    offsets: np.ndarray
    feature: np.ndarray
    value: np.ndarray  # a number or a category's code; NaN where missing
    text: np.ndarray | None = None  # each item's text, of which only the words with an entry are present

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def item(self) -> np.ndarray:
        """The item of each entry."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def entries(self, chosen: np.ndarray) -> np.ndarray:
        """The entries of some items, item by item."""
        sizes = self.sizes[chosen]
        return np.repeat(self.offsets[chosen] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())

    def take(self, chosen: np.ndarray) -> "Items":
        entries = self.entries(chosen)
        offsets = np.append(0, np.cumsum(self.sizes[chosen]))
        return Items(offsets, self.feature[entries], self.value[entries], self._texts(chosen))

    def without(self, gone: np.ndarray) -> "Items":
        """The same items, less the entries of a mask."""
        kept = np.append(0, np.cumsum(~gone))
        return Items(kept[self.offsets], self.feature[~gone], self.value[~gone], self.text)

    def variants(self, gone: np.ndarray, source: np.ndarray, toggled: np.ndarray) -> "Items":
        """A copy of each `source` item less the `gone` entries, with a row of `toggled` entries switched."""
        offsets, entries = _variant_entries(self.offsets, gone.copy(), source, np.ascontiguousarray(toggled))
        return Items(offsets, self.feature[entries], self.value[entries], self._texts(source))

    def distinct(self, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One of each set of identical items, and which of those each item is a copy of.

        They are ordered by their commonest features, so that neighbours take the same paths through trees.
        """
        rank = np.argsort(np.argsort(-np.bincount(self.feature), kind="stable"))
        likeness = np.bincount(self.item, 0.5 ** rank[self.feature].clip(max=60), len(self))
        content = label.astype(np.uint64) if self.text is None else hash_array(self.text) + label
        named = self.feature.astype(np.uint64) + np.uint64(1)  # from 1, since zero hashes to zero
        np.add.at(content, self.item, hash_array(hash_array(self.value) + named))
        _, first, copy_of = np.unique(content, return_index=True, return_inverse=True)
        order = np.argsort(likeness[first], kind="stable")
        return first[order], np.argsort(order)[copy_of]

    def baseline(self) -> "Items":
        """The one item that has no feature."""
        text = None if self.text is None else np.array([""], object)
        return Items(np.zeros(2, np.int64), self.feature[:0], self.value[:0], text)

    def _texts(self, chosen: np.ndarray) -> np.ndarray | None:
        return None if self.text is None else self.text[chosen]


Scorer = Callable[[Items], np.ndarray]


@kernel
def _variant_entries(
    offsets: np.ndarray, gone: np.ndarray, source: np.ndarray, toggled: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    room = 0
    for item in source:
        room += offsets[item + 1] - offsets[item]
    ends, entries, filled = np.zeros(len(source) + 1, np.int64), np.empty(room, np.int64), 0
    for variant in range(len(source)):
        for entry in toggled[variant]:
            gone[entry] = not gone[entry]
        for entry in range(offsets[source[variant]], offsets[source[variant] + 1]):
            if not gone[entry]:
                entries[filled] = entry
                filled += 1
        for entry in toggled[variant]:
            gone[entry] = not gone[entry]
        ends[variant + 1] = filled
    return ends, entries[:filled]


@dataclass(frozen=True)
class Explanations:
    removed: np.ndarray  # by entry: whether it is in its item's explanation
    status: np.ndarray
    support: np.ndarray  # the place, within the item, of its strongest supporting feature; -1 if none
    ways: np.ndarray  # how many smallest sets there are, up to MOST_WAYS; 0 if they were not counted
    flipped_score: np.ndarray  # the model's own score without the explanation; NaN if there is none

    @classmethod
    def blank(cls, items: Items) -> "Explanations":
        count = len(items)
        return cls(
            np.zeros(len(items.feature), bool),
            np.full(count, NOT_FOUND, np.int8),
            np.full(count, -1),
            np.zeros(count, np.int64),
            np.full(count, np.nan),
        )

    @classmethod
    def joined(cls, parts: list["Explanations"]) -> "Explanations":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    @property
    def explained(self) -> np.ndarray:
        return self.status <= IRREDUCIBLE

    def take(self, items: Items, chosen: np.ndarray) -> "Explanations":
        by_item = (getattr(self, each.name)[chosen] for each in fields(self)[1:])
        return Explanations(self.removed[items.entries(chosen)], *by_item)

    def overwrite(self, items: Items, chosen: np.ndarray, other: "Explanations") -> None:
        self.removed[items.entries(chosen)] = other.removed
        for each in fields(self)[1:]:
            getattr(self, each.name)[chosen] = getattr(other, each.name)
