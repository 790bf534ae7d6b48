"""Searches over one item's terms. A term adds `worth` if all its `kept` bits stay and its `gone` bits go.

Every search returns the best set as a bit mask (0 if none) and how many sets of that size reach `need`.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from whyboard.engines.classifier.items import TIE
from whyboard.engines.common.kernel import kernel

Terms = tuple[np.ndarray, np.ndarray, np.ndarray]  # kept, gone, worth


@kernel
def count_bits(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@kernel
def toggles(terms: Terms, removed: int, change: np.ndarray) -> float:
    """The sum without the set `removed`. Fills `change` with what switching each single bit would add."""
    kept, gone, worth = terms
    total = 0.0
    for bit in range(len(change)):
        change[bit] = 0.0
    for term in range(len(worth)):
        unmet = (kept[term] & removed) | (gone[term] & ~removed)
        if unmet == 0:
            total += worth[term]
            bits = kept[term] | gone[term]
            while bits:
                change[trailing_zeros(bits)] -= worth[term]
                bits &= bits - 1
        elif unmet & (unmet - 1) == 0:
            change[trailing_zeros(unmet)] += worth[term]
    return total


@kernel
def among_all(terms: Terms, bits: int, need: float) -> tuple[int, int]:
    """Score all 2**bits sets: a product of (1 - r) expands into signed coefficients, which one pass sums."""
    kept, gone, worth = terms
    cells = 1 << bits
    table = np.zeros(cells)
    # A term with few free bits is cheaper to add to the finished table than to expand.
    direct = np.empty(len(worth), np.bool_)
    for term in range(len(worth)):
        direct[term] = 2 * count_bits(kept[term]) + count_bits(gone[term]) > bits
        if not direct[term]:
            part = kept[term]
            while True:
                table[gone[term] | part] += -worth[term] if count_bits(part) & 1 else worth[term]
                if part == 0:
                    break
                part = (part - 1) & kept[term]
    for bit in range(bits):
        half = 1 << bit
        for start in range(0, cells, 2 * half):
            for cell in range(np.uint64(start), np.uint64(start + half)):
                table[cell + np.uint64(half)] += table[cell]
    for term in range(len(worth)):
        if direct[term]:
            part = free = (cells - 1) & ~(kept[term] | gone[term])
            while True:
                table[gone[term] | part] += worth[term]
                if part == 0:
                    break
                part = (part - 1) & free
    best, smallest, ways = 0, bits + 1, 0
    for mask in range(1, cells):
        if table[mask] >= need:
            size = count_bits(mask)
            if size < smallest:
                best, smallest, ways = mask, size, 1
            elif size == smallest:
                ways += 1
                if table[mask] > table[best] + TIE:
                    best = mask
    return best, ways


@kernel
def among_size(terms: Terms, bits: int, size: int, need: float) -> tuple[int, int]:
    """Score all sets of one size: each set one smaller, with every higher bit at once."""
    change = np.empty(bits)
    best, ways, highest = 0, 0, -np.inf
    stem = (1 << (size - 1)) - 1
    while stem < 1 << (bits - 1):
        total = toggles(terms, stem, change)
        for bit in range(bits):
            if 1 << bit > stem and total + change[bit] >= need:
                ways += 1
                if total + change[bit] > highest + TIE:
                    best, highest = stem | 1 << bit, total + change[bit]
        if stem == 0:
            break
        lowest = stem & -stem  # Gosper's step to the next mask with as many bits
        stem = (stem + lowest) | ((stem ^ (stem + lowest)) >> 2) // lowest
    return best, ways


@kernel
def greedily(terms: Terms, bits: int, need: float) -> tuple[int, int]:
    """Remove the most helpful feature until the sum is reached, then put back all that can be spared."""
    change = np.empty(bits)
    removed, reached = 0, False
    while True:
        total = toggles(terms, removed, change)
        reached = reached or (removed != 0 and total >= need)
        best = -1
        for bit in range(bits):
            is_removed = (removed >> bit) & 1 == 1
            spare = is_removed and removed != 1 << bit and total + change[bit] >= need
            if (spare if reached else not is_removed) and (best < 0 or change[bit] > change[best] + TIE):
                best = bit
        if best < 0:
            return removed if reached else 0, 0
        removed ^= 1 << best
