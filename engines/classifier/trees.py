"""Tree ensembles: one walk of each tree, forking only where the item and the baseline part ways.

Each leaf reached is a term: "with these features kept and those removed, add this". The terms give the
ensemble's sum for every removal set without another walk.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whyboard.engines.classifier.encoded import Changes
from whyboard.engines.classifier.items import (
    IRREDUCIBLE,
    MINIMUM,
    MOST_WAYS,
    NOT_FOUND,
    TIE,
    UNFLIPPABLE,
    Explanations,
    Items,
)
from whyboard.engines.classifier.subsets import Terms, among_all, among_size, count_bits, greedily, toggles
from whyboard.engines.common.kernel import kernel

MOST_BITS = 62  # features of one item that matter to some tree; beyond, it is left to the general search
ALWAYS_TABLE, LARGEST_TABLE = 11, 20  # bits
MOST_VISITS = 3e6  # of terms, in trying one item's sets size by size

NODE = np.dtype(
    [
        ("column", "i4"),  # -1 for a leaf
        ("left", "i4"),
        ("right", "i4"),
        ("first_member", "i4"),  # of a split by category: where its flags begin in `members`
        ("categories", "i4"),  # how many flags it has; 0 for a split by number
        ("missing_left", "?"),
        ("zero_missing", "?"),
        ("number", "f8"),  # a leaf's value, or the largest number that goes left
    ],
    align=True,
)


@dataclass(frozen=True)
class Trees:
    nodes: np.ndarray
    roots: np.ndarray
    members: np.ndarray  # whether a category goes left
    batch: ClassVar[int] = 4_096  # items a task

    def search(
        self, items: Items, changes: Changes, sign: np.ndarray, need: np.ndarray, found: Explanations
    ) -> np.ndarray:
        """Fill `found` with sets that bring `sign` times the sum up to `need`. Returns each item's own sum."""
        model = self.nodes, self.members, _routes(self.nodes, self.members, changes.baseline), self.roots
        cells = changes.offsets, changes.column, changes.value, changes.place
        outputs = found.removed, found.status, found.support, found.ways
        return _search(model, len(changes.baseline), cells, items.offsets, sign, need, outputs)


@kernel(inline=True)
def _child(node: np.void, members: np.ndarray, value: float) -> int:
    if np.isnan(value) or (node["zero_missing"] and abs(value) <= 1e-35):
        left = node["missing_left"]
    elif node["categories"]:
        left = 0 <= value < node["categories"] and members[node["first_member"] + int(value)]
    else:
        left = value <= node["number"]
    return node["left"] if left else node["right"]


@kernel
def _routes(nodes: np.ndarray, members: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Each node's column and the baseline's child: all that most steps of a walk need, packed for the cache."""
    routes = np.empty((len(nodes), 2), np.int32)
    for at in range(len(nodes)):
        routes[at, 0] = column = nodes[at]["column"]
        routes[at, 1] = _child(nodes[at], members, baseline[column]) if column >= 0 else -1
    return routes


@kernel
def _walk(
    model: tuple, value_of: np.ndarray, place_of: np.ndarray, bit_of: np.ndarray, sign: float, terms: Terms
) -> tuple[int, int, float]:
    """Returns the numbers of terms and of bits (-1 if too many), and a bound on the sum of any set."""
    nodes, members, routes, roots = model
    stack = np.empty((MOST_BITS + 2, 3), np.int64)
    count, bits, bound = 0, 0, 0.0
    for root in roots:
        at, kept, gone, depth, highest = np.int64(root), 0, 0, 0, -np.inf
        while True:
            column, usual = routes[at, 0], routes[at, 1]
            if column < 0:
                worth = sign * nodes[at]["number"]
                terms[0][count], terms[1][count], terms[2][count] = kept, gone, worth
                count, highest = count + 1, max(highest, worth)
                if depth == 0:
                    break
                depth -= 1
                at, kept, gone = stack[depth, 0], stack[depth, 1], stack[depth, 2]
                continue
            place = place_of[column]
            own = usual if place < 0 else _child(nodes[at], members, value_of[column])
            at = usual
            if own != usual:
                if bit_of[place] < 0:
                    if bits == MOST_BITS:
                        return 0, -1, 0.0
                    bit_of[place] = bits
                    bits += 1
                flag = 1 << bit_of[place]
                if not (kept | gone) & flag:
                    stack[depth, 0], stack[depth, 1], stack[depth, 2] = usual, kept, gone | flag
                    depth, kept = depth + 1, kept | flag
                if kept & flag:
                    at = own
        bound += highest
    return count, bits, bound


@kernel
def _smallest(terms: Terms, bits: int, need: float) -> tuple[int, int, int]:
    """The set, the number of ways, and the status."""
    tried = np.int64(0)
    if bits > ALWAYS_TABLE:
        allowed = min(MOST_VISITS, bits * 2.0**bits / 8)
        visits = float(len(terms[2]))
        while tried == 0 or (tried < bits and visits <= allowed):
            tried += 1
            best, ways = among_size(terms, bits, tried, need)
            if best:
                return best, ways, MINIMUM
            allowed -= visits
            visits *= (bits - tried) / tried
    if bits <= LARGEST_TABLE:
        best, ways = among_all(terms, bits, need)
        return best, ways, MINIMUM if best else UNFLIPPABLE
    best, ways = greedily(terms, bits, need)
    return best, ways, NOT_FOUND if best == 0 else MINIMUM if count_bits(best) == tried + 1 else IRREDUCIBLE


@kernel
def _search(
    model: tuple,
    width: int,
    cells: tuple,
    offsets: np.ndarray,
    sign: np.ndarray,
    need: np.ndarray,
    out: tuple,
) -> np.ndarray:
    starts, columns, values, places = cells
    removed, status, support, ways = out
    room = len(model[0]) // 2 + len(model[3])
    kept, gone, worth = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    value_of, place_of, own = np.empty(width), np.full(width, -1), np.full(len(sign), np.nan)
    for item in range(len(sign)):
        for cell in range(starts[item], starts[item + 1]):
            value_of[columns[cell]], place_of[columns[cell]] = values[cell], places[cell]
        bit_of = np.full(offsets[item + 1] - offsets[item], -1)
        count, bits, bound = _walk(model, value_of, place_of, bit_of, sign[item], (kept, gone, worth))
        for cell in range(starts[item], starts[item + 1]):
            place_of[columns[cell]] = -1
        if bits < 0:
            continue
        terms, change = (kept[:count], gone[:count], worth[:count]), np.empty(bits)
        own[item] = sign[item] * toggles(terms, np.int64(0), change)
        best, status[item], strongest = 0, UNFLIPPABLE, 0.0
        if bound >= need[item]:
            best, number, status[item] = _smallest(terms, bits, need[item])
            ways[item] = min(number, MOST_WAYS)
        for place in range(len(bit_of)):
            if bit_of[place] >= 0:
                removed[offsets[item] + place] = (best >> bit_of[place]) & 1
                if change[bit_of[place]] > strongest + TIE:
                    support[item], strongest = place, change[bit_of[place]]
    return own
