"""The findings in words."""

from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.classifier.items import STATUSES
from whyboard.engines.common.false_discovery import LEVEL
from whyboard.specs.classifier.cases import Cases, Inputs
from whyboard.specs.classifier.diagnosis import Diagnosis, Groups, pipeline
from whyboard.specs.classifier.model import Cut, Fitted, Scored
from whyboard.specs.classifier.rows import Labels
from whyboard.specs.classifier.splitting import Parts
from whyboard.specs.settings import listed
from whyboard.specs.sources.table import Table
from whyboard.specs.wording import count, digits, percent, series

# A smaller group is not named in words: it says little, and its features could point to a person.
FEWEST_TO_NAME = 5


def class_name(labels: Labels, positive: bool) -> str:
    """A class as it reads in a sentence: "spam", but "readmitted = 1"."""
    name = labels.name(positive)
    if len(name) > 40:
        return "positive" if positive else "negative"
    bare = name.lower() in ("true", "false", "yes", "no") or not name[0].isalpha() or len(name) == 1
    return f"{labels.column} {'= ' * (name[0] not in '<>=≤≥')}{name}" if bare else name


def worst_groups(counts: np.ndarray, excess: np.ndarray, most: int) -> np.ndarray:
    """The groups to look at first: those with the most errors beyond what their predictions lead one to expect."""
    worth = np.flatnonzero((excess >= 0.5) & (counts >= FEWEST_TO_NAME))
    return worth[np.argsort(-excess[worth], kind="stable")[:most]]


@pipeline.stage
def headline(summary: pd.DataFrame, labels: Labels, diagnosed: Scored, beside: Scored | None) -> str:
    row = next(summary.itertuples())
    which = count(len(diagnosed.rows), f"{diagnosed.name} row" if beside else "row")
    auc = f" (AUC {row.auc:.2f})" if np.isfinite(row.auc) else ""
    return (
        f"The model is right on {percent(row.accuracy)} of {which}{auc}. For “{class_name(labels, True)}” it "
        f"raises {count(row.fp, 'false alarm')} and misses {row.fn:,} of {row.tp + row.fn:,}."
    )


def _in_words(groups: Groups, place: int, labels: Labels) -> str:
    row = groups.table.iloc[place]
    return (
        f"“{groups.describe(place)}” (predicted {class_name(labels, row.prediction)}) has "
        f"{count(row['count'], 'item')} and {count(row.fp + row.fn, 'error')}"
    )


def _group_findings(groups: Groups, labels: Labels) -> list[str]:
    table, lines = groups.table, []
    largest = np.flatnonzero((table.status == "explained") & (table["count"] >= FEWEST_TO_NAME))[:1]
    for place in largest:
        row = table.iloc[place]
        verdict = "" if row.q_value <= LEVEL else ", which cannot be told from 1"
        lines.append(
            f"The largest explained group: {_in_words(groups, place, labels)}. Its odds ratio is "
            f"{digits(row.odds_ratio)} ({digits(row.low)} to {digits(row.high)}){verdict}."
        )
    for rank, place in enumerate(worst_groups(table["count"].to_numpy(), table.excess_errors.to_numpy(), 3)):
        lines.append(
            f"{'Next' if rank else 'Look here first'}: {_in_words(groups, place, labels)}, "
            f"{table.excess_errors.iloc[place]:,.0f} more than expected of that prediction."
        )
    flagged = int((table.q_value <= LEVEL).sum())
    lines.append(
        f"Of {count(len(table), 'group')}, {flagged:,} differ{'s' * (flagged == 1)} from the other items in true "
        f"labels, with false discoveries held to {percent(LEVEL)}."
    )
    return lines


@pipeline.stage
def text_of_search(diagnosis: Diagnosis, baseline_score: float, cut: Cut, labels: Labels) -> list[str]:
    status = diagnosis.found.status
    tally = ", ".join(f"{n:,} {name}" for name, n in zip(STATUSES, np.bincount(status, minlength=4)) if n)
    lines = [f"The search is proven for {percent(diagnosis.proven)} of items: {tally}."]
    lines.append(
        f"With every feature removed, an item scores {baseline_score:.3f} and is predicted "
        f"{class_name(labels, baseline_score >= cut.value)}."
    )
    if (stuck := ~diagnosis.found.explained).any():
        lines.append(
            f"The {count(int(stuck.sum()), 'item')} with no explanation, grouped by their strongest supporting "
            f"feature, hold {(diagnosis.outcome[stuck] % 2).sum():,} of the {(diagnosis.outcome % 2).sum():,} errors."
        )
    return lines


@pipeline.stage
def text(
    headline: str,
    by_explanation: Groups,
    text_of_search: list[str],
    cut: Cut,
    fitted: Fitted,
    diagnosed: Scored,
    beside: Scored | None,
    labels: Labels,
    inputs: Inputs,
    cases: Cases,
    parts: Parts,
    data_table: Table,
    exclude: Any,
    built_in: bool,
) -> list[str]:
    lines = [headline, *_group_findings(by_explanation, labels), *text_of_search]
    lines.append(f"The model is {fitted.name}. The threshold is {cut.value:.3f}, {cut.origin}.")
    if beside and np.isfinite(beside.ranking.auc):
        lines.append(
            f"On the {count(len(beside.rows), beside.name + ' row')}, the AUC is {beside.ranking.auc:.3f}."
        )
    if not beside:
        lines.append(
            "Every row is diagnosed. If the model was trained on some of them, leave those out with `split`."
        )
    if diagnosed.truth.all() or not diagnosed.truth.any():
        lines.append(
            "The diagnosed rows hold only one class, so they have no AUC, and odds ratios say nothing."
        )
    if diagnosed.ranking.auc < 0.4:
        lines.append(
            "The scores run against the labels. Check that `positive` is the class that the model scores."
        )
    if labels.guessed:
        lines.append(
            f"{labels.name(True)!r}, the rarer class, is taken as positive; `positive` picks the other."
        )
    if left_out := listed(exclude):
        effect = "left out of training" if built_in else "removed from every item"
        lines.append(f"{count(len(left_out), 'feature')} {effect}: {series(left_out)}.")
    lines += [*labels.notes, *fitted.notes, *inputs.notes, *cases.notes, *parts.notes, *data_table.notes]
    lines.append("An explanation says what the model relies on, not what would change the true outcome.")
    return lines
