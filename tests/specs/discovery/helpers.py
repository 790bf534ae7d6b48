import numpy as np
import pandas as pd

import whyboard as wb


def collider(rows=2000, seed=0):
    """A → C ← B and C → D."""
    a, b, c, d = np.random.default_rng(seed).normal(size=(4, rows))
    c += 0.8 * a + 0.6 * b
    return pd.DataFrame({"A": a, "B": b, "C": c, "D": d + 0.7 * c})


COLLIDER = {"A --> C", "B --> C", "C --> D"}
# With 164 rows, one search just finds the link between B and C.
WEAK_CHAIN = pd.DataFrame([[1, 0.6, 0.156], [0.6, 1, 0.26], [0.156, 0.26, 1]], columns=list("ABC"))


def once(data=None, **settings):
    return wb.DiscoverySpec(data=data, **{"resamples": 0} | settings).results


def lines(edges):
    return {f"{a} {mark} {b}" for a, b, mark in zip(edges.source, edges.target, edges.mark)}


def joined(edges):
    return {frozenset(pair) for pair in zip(edges.source, edges.target)}
