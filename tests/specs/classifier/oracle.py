"""Brute force, on the user's own DataFrame and model."""

from itertools import combinations

import numpy as np
import pandas as pd


def without(row, names, baseline):
    return {**row, **{name: baseline[name] for name in names}}


def same(a, b):
    return (pd.isna(a) and pd.isna(b)) or (not pd.isna(a) and not pd.isna(b) and a == b)


def check_against_brute_force(items, frame, score, baseline, threshold, proven=True):
    """Every subset of every row's features is scored with `score`, a function of a DataFrame."""
    rows, owners, sets = [], [], []
    for row, cells in zip(items.row, frame.iloc[items.row].to_dict("records")):
        present = [name for name in frame if not same(cells[name], baseline[name])]
        for size in range(len(present) + 1):
            for names in combinations(present, size):
                rows.append(without(cells, names, baseline))
                owners.append(row)
                sets.append(frozenset(names))
    types = {name: kind for name, kind in frame.dtypes.items() if kind.kind not in "iu"}
    table = pd.DataFrame({"row": owners, "names": sets, "score": score(pd.DataFrame(rows).astype(types))})
    for item, (_, tried) in zip(items.itertuples(), table.groupby("row")):
        scores = dict(zip(tried.names, tried.score))
        own = scores[frozenset()]
        assert abs(own - item.score) < 1e-6
        assert (own >= threshold) == item.prediction
        sign = -1 if item.prediction else 1
        flips = [names for names, value in scores.items() if (value >= threshold) != item.prediction]
        smallest = [names for names in flips if len(names) == min(map(len, flips))]
        found = frozenset(item.explanation)
        if item.status in ("minimum", "irreducible"):
            assert found in flips
            assert abs(scores[found] - item.flipped_score) < 1e-6
            assert not any(found - {name} in flips for name in found)
        else:
            assert not found
        if item.status == "minimum":
            assert found in smallest
        if item.status == "unflippable":
            assert not flips
        if proven:
            assert item.status == ("minimum" if flips else "unflippable")
            assert all(sign * (scores[found] - scores[names]) > -1e-6 for names in smallest)
        gains = {min(names): sign * (value - own) for names, value in scores.items() if len(names) == 1}
        assert gains.get(item.support, 0) >= max([0, *gains.values()]) - 1e-6


def mixed_table(seed, rows=160, missing=True):
    """Numbers, flags and categories, with interactions, so that greedy search is not enough."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(50, 15, rows).round(1),
            "dose": rng.integers(0, 4, rows).astype(float),
            "drug": (rng.random(rows) < 0.4).astype(int),
            "smoker": (rng.random(rows) < 0.4).astype(int),
            "ward": rng.choice(["ICU", "day", "general"], rows, p=[0.25, 0.25, 0.5]),
            "colour": rng.choice(["red", "green", "blue", "grey"], rows),
        }
    )
    terms = [
        (frame.age - 50) / 15,
        frame.dose - 1.5,
        frame.drug ^ frame.smoker,
        frame.ward == "ICU",
        frame.colour == "red",
    ]
    label = np.column_stack(terms).astype(float) @ rng.normal(0, 1.5, 5) + rng.normal(0, 1, rows)
    if missing:
        for name in ("age", "ward"):
            frame[name] = frame[name].mask(rng.random(rows) < 0.15)
    return frame, label > np.median(label)


def usual_baseline(frame):
    def usual(column):
        if column.dtype.kind not in "iufb":
            return min(column.mode())
        return 0 if column.isin([0, 1]).all() else column.median()

    return {name: usual(column) for name, column in frame.items()}
