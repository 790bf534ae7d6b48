"""The first stages: the table, its labels and the cohort."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.sources.columns import as_text, cell_text
from whyboard.specs.sources.table import Table, match_name
from whyboard.specs.sources.tables import read_table
from whyboard.specs.stages import Pipeline
from whyboard.specs.wording import count

pipeline = Pipeline("classifier")

MOST_ROWS, MOST_CLASSES = 20_000_000, 10_000
EVIDENT = [("0", "1"), ("-1", "1"), ("no", "yes"), ("n", "y"), ("negative", "positive"), ("neg", "pos")]
UNKNOWN = ("na", "n/a", "#n/a", "nan", "null", "<na>", "?")  # not "none", which is often a class


@dataclass(frozen=True)
class Labels:
    column: str
    truth: np.ndarray
    known: np.ndarray
    doubtful: pd.Series  # by position: labels such as "NA", which may or may not be a class
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    guessed: bool  # the positive class is merely the rarer one
    notes: tuple[str, ...]

    def name(self, positive: bool) -> str:
        return " or ".join(self.positive if positive else self.negative)


@pipeline.stage
def data_table(data: Any) -> Table:
    table = read_table(data)
    if len(table) > MOST_ROWS:
        raise WhyboardError(
            f"{table.name} has {len(table):,} rows, and the limit is {MOST_ROWS:,}. Take a sample."
        )
    return table


def class_key(value: Any) -> str:
    """True, 1 and 1.0 name the same class, as do "Spam" and "spam."."""
    text = " ".join(cell_text(value).casefold().split()).removesuffix(".")
    return {"true": "1", "false": "0"}.get(text, text)


def evident_positive(classes: list[str]) -> str | None:
    """Such as "yes", if the other class is "no"."""
    return max(classes, key=class_key) if tuple(sorted(map(class_key, classes))) in EVIDENT else None


def read_classes(table: Table, column: str) -> tuple[pd.Series, dict[str, str]]:
    """Each row's class under its commonest spelling, and the spellings that were replaced."""
    text = as_text(pd.Series(table.numbers(column))) if table.kind(column) == "number" else table.text(column)
    counts = text.value_counts()
    if len(counts) > MOST_CLASSES:
        raise WhyboardError(
            f"Column {column!r} of {table.name} holds {len(counts):,} different labels, and the limit is "
            f"{MOST_CLASSES:,}. Check that `label` names the column of true classes."
        )
    spellings = counts.sort_index().sort_values(ascending=False, kind="stable").index.tolist()
    usual = {class_key(each): each for each in reversed(spellings)}
    if len(usual) < 2 or table.declared(column) == "text":
        return text, {}
    # Among many classes, short codes such as "Aa" and "aa" may well differ.
    binary = len(usual.keys() - UNKNOWN) == 2
    merged = {
        each: usual[key]
        for each in spellings
        if usual[key := class_key(each)] != each and (binary or len(key) > 3)
    }
    return (text.map(merged).fillna(text).astype("str") if merged else text), merged


@pipeline.stage
def labels(data_table: Table, label: str | None, positive: Any) -> Labels:
    if label is None:
        raise WhyboardError(
            f"`label` is not set. Name the column of true labels: {listing(data_table.columns)}."
        )
    column = data_table.column(label)
    text, merged = read_classes(data_table, column)
    counts = text.value_counts().sort_index()
    classes, place = counts.index.tolist(), f"Column {column!r} of {data_table.name}"
    if len(classes) < 2:
        raise WhyboardError(f"{place} holds only one class, {listing(classes) or 'or none'}. Two are needed.")
    asked = () if positive is None else positive if isinstance(positive, tuple) else (positive,)
    wanted = list(dict.fromkeys(_class_named(each, classes, column) for each in asked))
    doubtful = [each for each in classes if class_key(each) in UNKNOWN and each not in wanted]
    doubtful = [] if data_table.declared(column) or len(classes) - len(doubtful) < 2 else doubtful
    classes = [each for each in classes if each not in doubtful]
    if not wanted and len(classes) > 2:
        raise WhyboardError(
            f"{place} holds {len(classes):,} classes: {listing(classes)}. Set `positive` to the one, or the "
            "list, that counts as positive."
        )
    guessed = not wanted and not evident_positive(classes)
    wanted = wanted or [evident_positive(classes) or counts[classes].idxmin()]
    if not (others := tuple(each for each in classes if each not in wanted)):
        raise WhyboardError(
            f"`positive` lists every class of column {column!r}, which leaves only one class."
        )
    alike = [each for each in others if class_key(each) in map(class_key, wanted)]
    if 0 < len(alike) < len(others) and data_table.declared(column) != "text":
        raise WhyboardError(
            f"{place} also holds {listing(alike)}. If that is the positive class, list it under `positive`; if "
            "not, set the column to `text` under `types`."
        )
    notes = [f"In {column!r}, {old!r} is taken for {new!r}." for old, new in list(merged.items())[:4]]
    notes += [f"In {column!r}, {listing(others, 4)} all count as negative."] * (len(others) > 1)
    truth, known = text.isin(wanted).to_numpy(), text.notna().to_numpy()
    return Labels(
        column, truth, known, text[text.isin(doubtful)], tuple(wanted), others, guessed, tuple(notes)
    )


def _class_named(value: Any, classes: list[str], column: str) -> str:
    alike = [each for each in classes if class_key(each) == class_key(value)]
    return (
        alike[0] if len(alike) == 1 else match_name("class", cell_text(value), classes, f"column {column!r}")
    )


@pipeline.stage
def cohort(data_table: Table, labels: Labels, where: Mapping[str, Any]) -> np.ndarray:
    keep = data_table.mask(where)
    if not keep.any():
        raise WhyboardError("No row passes `where`. Widen the cohort.")
    if len(blank := data_table.cells.index[keep & ~labels.known]):
        raise WhyboardError(
            f"Column {labels.column!r} has {count(len(blank), 'missing label')}, the first in row {blank[0]}. Fill "
            f'them in, or leave those rows out: where = {{ "{labels.column}" = {{ missing = false }} }}'
        )
    if len(unclear := labels.doubtful[keep[labels.doubtful.index]]):
        raise WhyboardError(
            f"The label {unclear.iloc[0]!r} (row {data_table.cells.index[unclear.index[0]]}) may mean that the class "
            f'is unknown. Leave such rows out: where = {{ "{labels.column}" = {{ not = ["{unclear.iloc[0]}"] }} }}. If '
            "it is a class, set the column to `category` under `types`."
        )
    return keep
