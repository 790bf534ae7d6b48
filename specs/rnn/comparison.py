"""Two models side by side."""

import numpy as np
import pandas as pd

from whyboard.engines.common.job import Job
from whyboard.specs.rnn.findings import rank_correlation
from whyboard.specs.stages import Pipeline, Results
from whyboard.specs.wording import count, digits

comparison = Pipeline("rnn comparison")


@comparison.table("features")
def shares(first: Results, second: Results, job: Job) -> pd.DataFrame:
    """Each feature's share of all importance in either analysis; NaN where that one lacks it."""
    sides = {}
    for name, results in {"first": first, "second": second}.items():
        total = results.table("importance", job).groupby("feature").importance.sum()
        sides[name] = total / (total.sum() or 1)
    table = pd.DataFrame(sides)
    table = table.assign(change=table["second"].fillna(0) - table["first"].fillna(0))
    return table.iloc[np.argsort(-table[["first", "second"]].max(axis=1), kind="stable")].reset_index()


@comparison.table("summary")
def both(first: Results, second: Results, job: Job) -> pd.DataFrame:
    rows = [
        {
            "analysis": name,
            "model": results.get("model_words", job),
            "target": results.get("series", job).target_name,
        }
        | results.table("summary", job).to_dict("records")[0]
        for name, results in {"first": first, "second": second}.items()
    ]
    return pd.DataFrame(rows)


@comparison.stage
def headline(shares: pd.DataFrame) -> str:
    tops = [shares.feature[shares[side].idxmax()] for side in ("first", "second")]
    start = f"Both rely most on {tops[0]}"
    if tops[0] != tops[1]:
        start = f"The first relies most on {tops[0]} and the second on {tops[1]}"
    alike = rank_correlation(shares["first"], shares["second"])
    return start + f"; their rankings of the features correlate {alike:.2f}" * bool(np.isfinite(alike)) + "."


@comparison.stage
def text(headline: str, both: pd.DataFrame) -> list[str]:
    scores = [
        f"The {row.analysis} ({row.model}) has an RMSE of {digits(row.rmse, 3)} on {count(row.scored, 'window')}."
        for row in both.itertuples()
        if row.scored
    ]
    return [headline, *scores]
