"""Inside one group: which features set its errors apart, and the patterns that they form."""

from dataclasses import dataclass

import numpy as np

from whyboard.engines.classifier.items import Items
from whyboard.engines.classifier.outcomes import ratio


@dataclass(frozen=True)
class Patterns:
    tags: np.ndarray  # the columns shown
    having: np.ndarray  # by column: the items that have it
    wrong: np.ndarray  # by column: the errors among those
    hidden: int  # columns that are not shown
    present: np.ndarray  # patterns by columns
    counts: np.ndarray  # patterns by outcomes
    pattern: np.ndarray  # by member


def find_patterns(
    items: Items, tag: np.ndarray, outcome: np.ndarray, members: np.ndarray, most: int
) -> Patterns:
    """Columns descend by the Gini impurity of right against wrong that splitting on each alone removes."""
    member = np.repeat(np.arange(len(members)), items.sizes[members])
    tag, outcome = tag[items.entries(members)], outcome[members]
    is_wrong = outcome % 2 == 1
    having = np.bincount(tag)
    wrong = np.bincount(tag[is_wrong[member]], minlength=len(having))
    surplus = wrong - having * is_wrong.sum() / max(len(members), 1)
    gain = np.nan_to_num(ratio(surplus**2, having * (len(members) - having)))
    seen = np.flatnonzero(having)
    shown = seen[np.lexsort((-having[seen], -gain[seen].round(12)))][:most]
    bit = np.zeros(len(having))
    bit[shown] = 2.0 ** np.arange(len(shown))
    codes, pattern = np.unique(np.bincount(member, bit[tag], len(members)).astype(int), return_inverse=True)
    counts = np.bincount(4 * pattern + outcome, minlength=4 * len(codes)).reshape(-1, 4)
    present = (codes[:, None] >> np.arange(len(shown))) & 1 == 1
    return Patterns(shown, having[shown], wrong[shown], len(seen) - len(shown), present, counts, pattern)
