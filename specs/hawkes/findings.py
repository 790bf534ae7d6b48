"""The findings in words."""

from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import listing
from whyboard.engines.hawkes.design import Design
from whyboard.specs.hawkes.health import pipeline
from whyboard.specs.hawkes.log import Log
from whyboard.specs.wording import count, digits, percent, span

LITTLE_OBSERVED = 0.25


def links(edges: pd.DataFrame) -> pd.DataFrame:
    """The edges by which one type brings on another."""
    return edges[(edges.cause != edges.effect) & (edges.strength > 0)]


def describe_edge(edge: Any, clock: bool) -> str:
    return (
        f"each {edge.cause} brings on {digits(edge.strength)} more {edge.effect}, typically "
        f"{span(edge.lag, clock)} later, which accounts for {percent(edge.share)} of them"
    )


@pipeline.stage
def headline(cohort: Log, edges: pd.DataFrame) -> str:
    between = links(edges)
    among = f"among {count(len(cohort.types), 'event type')} in {count(cohort.events.sequences, 'sequence')}"
    if between.empty:
        return f"No event type was found to bring on another, {among}."
    clearest = describe_edge(between.iloc[0], cohort.clock)
    return f"{count(len(between), 'link')} {among}. The clearest: {clearest}."


@pipeline.stage
def text(
    headline: str,
    cohort: Log,
    design: Design,
    edges: pd.DataFrame,
    evaluation: pd.DataFrame,
    feedback: dict,
    explosion: str,
    misfit: str,
) -> list[str]:
    between = links(edges)
    lines = [headline]
    lines += [f"Also, {describe_edge(edge, cohort.clock)}." for edge in between.iloc[1:5].itertuples()]
    if loops := int((edges.cause == edges.effect).sum()):
        lines.append(f"{count(loops, 'event type')} also bring{'s' * (loops == 1)} on more of the same type.")
    for score in evaluation.itertuples():
        lines.append(
            f"Against the reference, self-loops aside: {score.correct} correct, {score.extra} extra and "
            f"{score.missed} missed (F1 {score.f1:.2f})."
        )
    if judged := [f"{len(pairs)} {verdict}" for verdict, pairs in feedback.items() if pairs]:
        lines.append(f"Edges judged by you: {', '.join(judged)}.")
    if waiting := sum(not set(pair) <= set(cohort.types) for pairs in feedback.values() for pair in pairs):
        lines.append(f"Of those, {waiting} had no effect, since the cohort lacks the cause or the effect.")
    lines.append(
        f"The fit covers {count(len(cohort.events.time), 'event')}, and looks for effects within "
        f"{span(design.window, cohort.clock)}."
    )
    if (tied := float(np.mean(cohort.events.gaps() == 0))) > 0:
        lines.append(
            f"{percent(tied)} of events share their time with the one before; those never excite each other."
        )
    if len(thin := edges[edges.observed < LITTLE_OBSERVED]):
        lines.append(
            f"Sequences end so soon after the cause that the strength is mostly extrapolated for "
            f"{listing(thin.cause + ' → ' + thin.effect, 3)}. If they were watched for longer, set `end`."
        )
    lines += [warning for warning in (explosion, misfit) if warning]
    lines += cohort.notes
    lines.append(
        "A link means that one event predicts more of another. An unrecorded common cause can do that too, "
        "and p-values are not adjusted for the selection of edges."
    )
    return lines
