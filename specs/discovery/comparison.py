"""What differs between the consensus graphs of two analyses."""

import numpy as np
import pandas as pd

from whyboard.specs.stages import Pipeline, Results
from whyboard.specs.wording import count, series

comparison = Pipeline("discovery comparison")
CHANGES = ["only first", "only second", "other marks", "same"]


def _by_pair(results: Results) -> dict[tuple[str, ...], tuple[str, float]]:
    """Each pair that a resample joined: its edge in the consensus, if any, and its frequency."""
    shown = set(zip(results.edges.source, results.edges.target))
    return {
        tuple(sorted((a, b))): (f"{a} {mark} {b}" * ((a, b) in shown), frequency)
        for a, b, mark, frequency, _ in results.pairs.itertuples(index=False)
    }


@comparison.table("edges")
def edges(first: Results, second: Results) -> pd.DataFrame:
    sides, rows = (_by_pair(first), _by_pair(second)), []
    for pair in sorted({pair for side in sides for pair, (edge, _) in side.items() if edge}):
        (one, one_share), (other, other_share) = (side.get(pair, ("", 0.0)) for side in sides)
        change = CHANGES[[not other, not one, one != other, True].index(True)]
        rows.append((*pair, change, one, other, one_share, other_share))
    columns = ["source", "target", "change", "first", "second", "first_frequency", "second_frequency"]
    frame = pd.DataFrame(rows, columns=columns)
    return frame.iloc[np.argsort([CHANGES.index(c) for c in frame.change], kind="stable")].reset_index(
        drop=True
    )


@comparison.stage
def headline(edges: pd.DataFrame) -> str:
    first, second, turned, same = (int((edges.change == change).sum()) for change in CHANGES)
    parts = [
        (same, "in both"),
        (turned, "in both but with other marks"),
        (first, "only in the first"),
        (second, "only in the second"),
    ]
    found = [
        f"{count(number, 'edge')} {'is' if number == 1 else 'are'} {where}"
        for number, where in parts
        if number
    ]
    return f"{series(found)}." if found else "Neither has an edge."


@comparison.stage
def text(headline: str, edges: pd.DataFrame) -> list[str]:
    changed = edges[edges.change != "same"].head(20)
    return [
        headline,
        *(f"{a or 'No edge'} becomes {b or 'no edge'}." for a, b in zip(changed["first"], changed.second)),
    ]
