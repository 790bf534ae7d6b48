"""The diagnosed rows cut up by any column, feature or not. Each slice can be stated as a filter."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from whyboard.specs.classifier.cases import Inputs
from whyboard.specs.classifier.model import Scored, pipeline
from whyboard.specs.classifier.rows import Labels
from whyboard.specs.sources.guessing import named_like
from whyboard.specs.sources.table import Table

MOST_SLICES, NUMBER_SLICES = 8, 5
FEWEST_ROWS = 5  # a rarer value joins the others, so that no identifier is shown


@dataclass(frozen=True)
class Slices:
    names: list[str]
    conditions: list[Any]  # for `where`
    code: np.ndarray  # by diagnosed row


@dataclass(frozen=True)
class Slicer:
    table: Table
    rows: np.ndarray
    columns: list[str]
    first: str  # the column to show until another is chosen
    _made: dict[str, Slices] = field(default_factory=dict)

    def by(self, column: str) -> Slices:
        if column not in self._made:
            numeric = self.table.kind(column) == "number"
            made = (
                _by_number(self.table.numbers(column)) if numeric else _by_category(self.table.text(column))
            )
            # The slices are cut on all rows, so that their filters mean the same for training rows.
            used, code = np.unique(made.code[self.rows], return_inverse=True)
            self._made[column] = Slices(
                [made.names[n] for n in used], [made.conditions[n] for n in used], code
            )
        return self._made[column]


def _by_number(numbers: np.ndarray) -> Slices:
    seen = numbers[~np.isnan(numbers)]
    distinct = np.unique(seen)
    lows = distinct
    if len(distinct) > MOST_SLICES:
        lows = np.unique(np.quantile(seen, np.arange(NUMBER_SLICES) / NUMBER_SLICES, method="lower"))
        lows = lows if len(lows) > 2 else np.union1d(lows, distinct[1])
    highs = np.append(distinct[np.searchsorted(distinct, lows[1:]) - 1], distinct[-1:])
    bounds = [[int(x) if x.is_integer() else x for x in pair] for pair in zip(lows.tolist(), highs.tolist())]
    names = [f"{low:.6g}" if low == high else f"{low:.6g} to {high:.6g}" for low, high in bounds]
    conditions = [[low] if low == high else {"min": low, "max": high} for low, high in bounds]
    code = np.where(np.isnan(numbers), len(lows), np.searchsorted(lows, numbers, side="right") - 1)
    return Slices([*names, "(missing)"], [*conditions, {"missing": True}], code)


def _by_category(text: pd.Series) -> Slices:
    counts = text.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    common = counts[counts >= FEWEST_ROWS].index[: MOST_SLICES - (len(counts) > MOST_SLICES)].sort_values()
    code = common.get_indexer(text)
    code = np.where(text.isna(), len(common) + 1, np.where(code < 0, len(common), code))
    conditions = [*([name] for name in common), {"not": list(common)}, {"missing": True}]
    return Slices([*common, "(others)", "(missing)"], conditions, code)


@pipeline.stage
def slicer(data_table: Table, diagnosed: Scored, labels: Labels, inputs: Inputs, group: str | None) -> Slicer:
    private = {inputs.text, None if group is None else data_table.column(group)}
    columns = [name for name in data_table.columns if name not in private and name != labels.column]
    first = named_like(columns, "^(sex|gender)$", "^age$") or next(
        (n for n in columns if n in inputs.order), labels.column
    )
    made = Slicer(data_table, diagnosed.rows, [*columns, labels.column], first)
    made.by(first)
    return made
